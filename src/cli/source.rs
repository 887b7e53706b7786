//! Where a command's patch comes from, and how it is read and planned.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use encoding_rs::Encoding;

use super::place::ProjectArgs;
use super::{Failure, clipboard};
use crate::ops::Input;
use crate::patch::{self, Format, Patch};
use crate::plan::Options;
use crate::workspace::Workspace;

/// The name that the published patcher's users save a patch under.
const USUAL_FILE: &str = "afix.ap";

#[derive(Debug, Clone, Default, clap::Args)]
pub struct InputArgs {
    /// A patch or a whole chat answer, or - for standard input [default: piped input, else afix.ap]
    #[arg(value_name = "PATCH")]
    pub patch: Option<PathBuf>,
    /// Read the clipboard
    #[arg(long, conflicts_with = "patch")]
    pub paste: bool,
    /// The format of the edits [default: as the text shows]
    #[arg(long, value_enum)]
    format: Option<FormatName>,
    #[command(flatten)]
    pub place: ProjectArgs,
    /// Refuse every slip, instead of repairing those with one clear meaning
    #[arg(short, long)]
    strict: bool,
    /// Accept a result that does not parse, and content that looks like a placeholder
    #[arg(short, long)]
    force: bool,
    /// The encoding of files that are not UTF-8, such as windows-1251
    #[arg(long, value_name = "LABEL", value_parser = encoding)]
    encoding: Option<&'static Encoding>,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum FormatName {
    Ap,
    #[value(aliases = ["unified", "udiff"])]
    Diff,
    #[value(alias = "sr")]
    SearchReplace,
    #[value(alias = "begin-patch")]
    Envelope,
}

pub fn encoding(label: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(label.as_bytes()).ok_or("it is no label of the WHATWG Encoding Standard")
}

/// The named file, else piped input, else the usual file.
pub fn input(patch: Option<&Path>) -> Result<Input, Failure> {
    let piped = || Input::read("standard input", io::stdin().lock());
    Ok(match patch {
        Some(path) if path == Path::new("-") => piped()?,
        Some(path) => Input::open(path)?,
        None => match (!io::stdin().is_terminal()).then(piped).transpose()? {
            Some(input) if !input.text.is_empty() => input,
            _ if Path::new(USUAL_FILE).exists() => Input::open(Path::new(USUAL_FILE))?,
            _ => {
                let failure =
                    Failure::usage("no-patch", format_args!("no patch was given, and there is no {USUAL_FILE}"));
                return Err(failure.help("Name a file, pipe the text in, or read the clipboard with --paste."));
            }
        },
    })
}

impl InputArgs {
    pub fn input(&self) -> Result<Input, Failure> {
        if self.paste {
            return Ok(Input::read("the clipboard", clipboard::paste()?.as_bytes())?);
        }
        input(self.patch.as_deref())
    }

    pub fn read<'a>(&self, input: &'a Input) -> Patch<'a> {
        let mut patch = patch::read(&input.text, self.format());
        if self.paste {
            patch.require_end();
        }
        patch
    }

    pub fn format(&self) -> Option<Format> {
        self.format.map(|name| match name {
            FormatName::Ap => Format::Ap,
            FormatName::Diff => Format::Diff,
            FormatName::SearchReplace => Format::SearchReplace,
            FormatName::Envelope => Format::Envelope,
        })
    }

    pub fn options(&self, workspace: &Workspace) -> Options {
        let current = Some(Path::new(".")).filter(|_| self.place.dir.is_none());
        let beside = self.patch.as_deref().and_then(Path::parent).filter(|folder| !folder.as_os_str().is_empty());
        let folders = current.into_iter().chain(beside).filter_map(|folder| workspace.below_root(folder)).collect();
        Options { strict: self.strict, force: self.force, encoding: self.encoding, folders, ..Options::default() }
    }
}
