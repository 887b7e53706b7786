use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use ap::ops::Input;
use ap::patch::{self, Patch};
use ap::plan::{self, MemoryTree, Options};
use ap::report::{Ending, Findings};

use super::{Failure, Status, output, source};

/// Print a patch as clean AP, with its comments and without the prose around it
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ap fmt answer.md > change.ap\n  ap fmt --write change.ap")]
pub struct Fmt {
    /// A patch or a whole chat answer, or - for standard input [default: piped input, else afix.ap]
    #[arg(value_name = "PATCH")]
    patch: Option<PathBuf>,
    /// Rewrite the file instead
    #[arg(short, long, requires = "patch", conflicts_with = "check")]
    write: bool,
    /// Print nothing, and fail if the patch is not clean
    #[arg(long)]
    check: bool,
}

impl Fmt {
    pub fn run(self) -> Result<Status, Failure> {
        let input = source::input(self.patch.as_deref())?;
        let patch = patch::read(&input.text, None);
        if !patch.faults.is_empty() {
            return Ok(tell_faults(&input, &patch));
        }
        let text = clean(&patch, &input.text)?;
        match self.patch.as_deref().filter(|path| self.write && *path != Path::new("-")) {
            _ if self.check && text != input.text => {
                let failure = Failure::refused("not-formatted", format_args!("{} is not clean AP", input.name));
                return Err(failure.help("`ap fmt --write` rewrites it."));
            }
            _ if self.check => {}
            Some(path) => overwrite(path, &text).map_err(|error| {
                Failure::environment("unwritable-patch", format_args!("cannot write {}: {error}", input.name))
            })?,
            None => output::print_texts([text.as_str()])?,
        }
        Ok(Status::Done)
    }
}

fn tell_faults(input: &Input, patch: &Patch<'_>) -> Status {
    if let Ok(plan) = plan::plan(patch, &MemoryTree::default(), &Options::default()) {
        output::remark(&Findings::new(&input.name, &input.text, patch, &plan, Ending::Refused).diagnostics());
    }
    Status::Refused
}

fn clean(patch: &Patch<'_>, source: &str) -> Result<String, Failure> {
    let written = patch::write_with_comments(patch, source);
    if let Some((number, loss)) = written.losses.iter().find(|(_, loss)| loss.changes_the_result()) {
        let failure = Failure::refused("inexpressible", format_args!("edit {number}: AP cannot express {loss}"));
        return Err(failure.help("Keep the patch as it is, or let `ap convert` place it in the files."));
    }
    let again = patch::read(&written.text, None);
    let edits = |patch| patch::write(patch, &|_| true).text;
    if !again.faults.is_empty() || edits(&again) != edits(patch) {
        let failure = Failure::refused("comment-in-the-way", "a comment cannot be kept without changing an edit");
        return Err(failure.help("Move the comments above the header."));
    }
    if let Some((_, loss)) = written.losses.first() {
        output::note(&format!("AP cannot express {loss}. `ap convert` checks the patch against the files."));
    }
    Ok(written.text)
}

/// The old text stays whole until the new one is.
fn overwrite(path: &Path, text: &str) -> io::Result<()> {
    let path = fs::canonicalize(path)?;
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    file.write_all(text.as_bytes())?;
    file.as_file().set_permissions(fs::metadata(&path)?.permissions())?;
    Ok(file.persist(&path).map(drop)?)
}
