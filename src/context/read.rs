//! Turns a chosen path into what a prompt shows of it.

use std::borrow::Cow;
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use bytes::Bytes;
use encoding_rs::{Encoding, UTF_8};
use rayon::prelude::*;
use regex::bytes::Regex;
use same_file::Handle;
use xxhash_rust::xxh3::xxh3_64;

use super::block::PromptBlock;
use super::choose::{Chosen, EntryKind, is_apignored};
use super::layout::is_prompt;
use super::{ContextError, File, PackRequest, Reason, Tally};
use crate::plan::{RelPath, Tree, slashed};
use crate::secrets::{ProjectSecrets, TextKind, is_secret_file};
use crate::text::{DecodeError, Form, decode};
use crate::workspace::Workspace;

const MAX_MIB: u64 = 8;
const MAX_NAMED_MIB: u64 = 256;
/// A large binary file shows itself in this much.
const HEAD_BYTES: u64 = 64 << 10;

const LOCK_ENDINGS: &[&str] =
    &[".lock", ".lockb", ".lockfile", "-lock.json", "-lock.yaml", ".lock.json", ".lock.hcl", "-shrinkwrap.json"];
const LOCK_NAMES: &[&str] = &["go.sum", "go.work.sum", "Package.resolved"];
const MINIFIED_ENDINGS: &[&str] = &[".min.js", ".min.mjs", ".min.css", ".js.map", ".mjs.map", ".ts.map", ".css.map"];
const MINIFIABLE: &[&str] = &["cjs", "css", "html", "js", "json", "mjs", "svg", "xml"];

pub struct FileReader<'a> {
    workspace: &'a Workspace,
    request: &'a PackRequest<'a>,
    grep: Option<Regex>,
    /// None if nothing is to be masked.
    pub secrets: Option<ProjectSecrets>,
}

impl<'a> FileReader<'a> {
    pub fn new(workspace: &'a Workspace, request: &'a PackRequest<'a>) -> Result<Self, ContextError> {
        let secrets = request.masks.then(|| ProjectSecrets::of(workspace));
        Ok(Self { workspace, request, grep: request.selection.grep_regex()?, secrets })
    }

    /// In parallel, and keeping their order.
    pub fn read_all(&self, chosen: Vec<Chosen>) -> Vec<File> {
        let unwatched = Tally::default();
        let tally = self.request.tally.unwrap_or(&unwatched);
        tally.expect(chosen.len());
        chosen.into_par_iter().inspect(|_| tally.count_one()).filter_map(|chosen| self.read(chosen)).collect()
    }

    /// The file, shown whole or left out. There is none if it does not match `grep`.
    pub fn read(&self, chosen: Chosen) -> Option<File> {
        let text = self.text(&chosen);
        let matches = self.grep.as_ref().is_none_or(|grep| match &text {
            // A match in the real text would confirm a model's guess at a secret.
            Ok(text) if self.request.selection.is_untrusted => {
                grep.is_match(self.masked(&chosen.path, &UTF_8.decode_without_bom_handling(text).0).0.as_bytes())
            }
            Ok(text) => grep.is_match(text),
            // It might have matched, so it is named.
            Err(reason) => matches!(reason, Reason::Unreadable(_) | Reason::TooLarge(_) | Reason::Malformed(_)),
        });
        let Chosen { path, is_named, is_rule, is_selected, .. } = chosen;
        let is_selected = is_selected && (matches || self.request.follows(&path));
        let mut file = File { path, is_named, is_rule, is_selected, ..File::default() };
        if !is_selected && !is_rule {
            return None;
        }
        match text {
            Ok(text) if !is_named && is_minified(&file.path, &text) => file.leave_out(Reason::Minified),
            Ok(text) if !is_named && is_prompt(&text) => file.leave_out(Reason::Prompt),
            Ok(text) => self.show(&mut file, &text),
            Err(reason) => file.leave_out(reason),
        }
        Some(file)
    }

    fn show(&self, file: &mut File, text: &[u8]) {
        file.digest = xxh3_64(text);
        let (text, is_lossy) = UTF_8.decode_without_bom_handling(text);
        let (text, masks) = self.masked(&file.path, &text);
        let note = if is_lossy { "(not UTF-8: do not quote or rewrite a line that has \u{fffd})\n" } else { "" };
        let label = extension(&file.path).filter(|it| it.bytes().all(|byte| byte.is_ascii_alphanumeric()));
        let block = PromptBlock::fenced(&["### ", &file.path, "\n", note].concat(), label.unwrap_or_default(), &text);
        // The text is in the cache now. But where most of it will be left out, it is counted later, if at all.
        let counts = self.request.count && self.request.budget.is_none() && self.request.seen.is_none();
        (file.whole, file.masks, file.is_lossy) = ((block.counted(counts), masks), masks, is_lossy);
    }

    /// The text as it is shown, and how many masks are in it.
    fn masked<'t>(&self, path: &str, text: &'t str) -> (Cow<'t, str>, usize) {
        self.secrets.as_ref().map_or((text.into(), 0), |secrets| secrets.mask_as(text, &[TextKind::of(path)]))
    }

    fn text(&self, chosen: &Chosen) -> Result<Bytes, Reason> {
        let real = match &chosen.kind {
            EntryKind::Unfit(reason) => return Err(reason.clone()),
            EntryKind::File => self.workspace.root().join(&chosen.path),
            EntryKind::Link => self.follow(chosen)?,
        };
        let name = chosen.path.rsplit('/').next().unwrap_or_default();
        let ends_in = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
        if self.request.masks && is_secret_file(&chosen.path) {
            return Err(Reason::Secret);
        } else if !chosen.is_named && (ends_in(LOCK_ENDINGS) || LOCK_NAMES.contains(&name)) {
            return Err(Reason::Lock);
        } else if !chosen.is_named && ends_in(MINIFIED_ENDINGS) {
            return Err(Reason::Minified);
        } else if !chosen.is_named && name.ends_with(".svg") {
            return Err(Reason::Picture);
        }
        let bytes = self.bytes(&real, if chosen.is_named { MAX_NAMED_MIB } else { MAX_MIB })?;
        let stated = || self.request.encoding.or_else(|| self.workspace.charset(&RelPath::new(&chosen.path).ok()?));
        Ok(decode_file(bytes, stated)?.0)
    }

    fn bytes(&self, real: &Path, max_mib: u64) -> Result<Bytes, Reason> {
        let mut file = fs::File::open(real)?;
        let size = file.metadata()?.len();
        let is_output = |output: &Handle| Handle::from_path(real).is_ok_and(|it| it == *output);
        // Any other prompt shows by its first line, but the shell empties that of `> prompt.md` before ap starts.
        if size == 0 && self.request.output.is_some_and(is_output) {
            return Err(Reason::Prompt);
        }
        let mut bytes = vec![0; size.min(HEAD_BYTES) as usize];
        file.read_exact(&mut bytes)?;
        // Not even UTF-16 has three NULs in a row.
        if memchr::memchr(0, &bytes).is_some() && bytes.contains_str([0; 3]) {
            return Err(Reason::Binary);
        } else if size > max_mib << 20 {
            return Err(Reason::TooLarge(max_mib));
        } else if size > HEAD_BYTES {
            bytes.reserve_exact((size - HEAD_BYTES) as usize);
            file.take(size - HEAD_BYTES).read_to_end(&mut bytes)?;
        }
        Ok(bytes.into())
    }

    fn follow(&self, link: &Chosen) -> Result<PathBuf, Reason> {
        let root = self.workspace.root();
        let real = dunce::canonicalize(root.join(&link.path)).map_err(|_| Reason::BrokenLink)?;
        let target = slashed(real.strip_prefix(root).map_err(|_| Reason::LinkLeaves)?);
        match () {
            () if real.is_dir() => Err(Reason::LinkToFolder),
            () if RelPath::new(&target).is_err() => Err(Reason::LinkLeaves),
            () if self.request.masks && is_secret_file(&target) => Err(Reason::Secret),
            () if !self.request.selection.no_apignore && is_apignored(root, &target) => Err(Reason::Secret),
            () if real.is_file() => Ok(real),
            () => Err(Reason::Special),
        }
    }
}

/// [`decode`], where looking up the stated encoding takes time. It cannot change how UTF-8 reads.
pub fn decode_file(
    bytes: Bytes,
    stated: impl FnOnce() -> Option<&'static Encoding>,
) -> Result<(Bytes, Form), DecodeError> {
    match decode(bytes.clone(), None) {
        Ok((text, form)) if Encoding::utf8_valid_up_to(&text) == text.len() => Ok((text, form)),
        _ => decode(bytes, stated()),
    }
}

fn extension(path: &str) -> Option<&str> {
    Path::new(path).extension()?.to_str()
}

fn is_minified(path: &str, text: &[u8]) -> bool {
    let has_long_lines = || text.len() > 500 * (1 + memchr::memchr2_iter(b'\n', b'\r', text).count());
    text.len() > 4000 && extension(path).is_some_and(|it| MINIFIABLE.contains(&it)) && has_long_lines()
}

impl From<io::Error> for Reason {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::NotFound => Self::Missing,
            kind => Self::Unreadable(kind.to_string()),
        }
    }
}

impl From<DecodeError> for Reason {
    fn from(error: DecodeError) -> Self {
        match error {
            DecodeError::Binary => Self::Binary,
            DecodeError::Malformed(encoding) => Self::Malformed(encoding),
        }
    }
}
