//! The real files, as the planner sees them.

use std::path::Path;
use std::{fs, io};

use bytes::Bytes;
use ec4rs::property::Charset;
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use super::{Workspace, survey};
use crate::plan::{Entry, RelPath, Stamp, Tree};

const NAMESAKES: usize = 5;
/// A refusal must stay quick in a huge tree.
const SEARCHED_ENTRIES: usize = 50_000;

impl Tree for Workspace {
    fn entry(&self, path: &RelPath) -> io::Result<Entry> {
        let at = self.at(path);
        Ok(match survey::look(&at)? {
            None => Entry::Missing,
            Some(found) if found.is_file() => Entry::File(survey::stamp(&found)),
            Some(found) if found.is_dir() => Entry::Folder,
            Some(found) if found.is_symlink() => Entry::Link(self.relative_target(path, &fs::read_link(at)?)),
            Some(_) => Entry::Special,
        })
    }

    fn read(&self, path: &RelPath, stamp: &Stamp) -> io::Result<Bytes> {
        match self.unsaved(path) {
            Some(text) => Ok(text.clone()),
            None => self.loans.read(path, &self.at(path), stamp),
        }
    }

    fn name(&self) -> &str {
        self.root().file_name().and_then(|name| name.to_str()).unwrap_or_default()
    }

    fn inside(&self, absolute: &str) -> Option<String> {
        // A look at `//server/share` would reach out to that server.
        let is_local = Path::new(absolute).is_absolute() && !absolute.replace('\\', "/").starts_with("//");
        is_local.then(|| self.without_root(Path::new(absolute)))?
    }

    fn charset(&self, path: &RelPath) -> Option<&'static Encoding> {
        Some(match ec4rs::properties_of(self.at(path)).ok()?.get::<Charset>().ok()? {
            Charset::Utf8 | Charset::Utf8Bom => UTF_8,
            Charset::Latin1 => WINDOWS_1252,
            Charset::Utf16Le => UTF_16LE,
            Charset::Utf16Be => UTF_16BE,
        })
    }

    fn namesakes(&self, file_name: &str) -> Vec<RelPath> {
        let walk = ignore::WalkBuilder::new(self.root())
            .hidden(false)
            .require_git(false)
            .filter_entry(|entry| entry.file_name() != ".git")
            .build();
        let mut found: Vec<_> = (walk.take(SEARCHED_ENTRIES).flatten())
            .filter(|entry| entry.file_name().eq_ignore_ascii_case(file_name) && entry.path().is_file())
            .filter_map(|entry| RelPath::new(&slashed(entry.path().strip_prefix(self.root()).ok()?)?).ok())
            .collect();
        found.sort();
        found.truncate(NAMESAKES);
        found
    }

    fn has_executable_bit(&self) -> bool {
        cfg!(unix)
    }

    fn ignores_case(&self) -> bool {
        let at = |name: &str| self.root().join(name);
        match [".ap", ".git"].into_iter().find(|name| at(name).exists()) {
            Some(name) => at(&name.to_uppercase()).exists() && !self.names(None).contains(&name.to_uppercase()),
            None => cfg!(any(windows, target_os = "macos")),
        }
    }

    fn names(&self, folder: Option<&RelPath>) -> Vec<String> {
        let entries = fs::read_dir(folder.map_or_else(|| self.root().into(), |folder| self.at(folder)));
        entries.into_iter().flatten().flatten().filter_map(|entry| entry.file_name().into_string().ok()).collect()
    }

    fn long_name(&self, path: &RelPath) -> Option<String> {
        let at = Some(self.at(path)).filter(|at| cfg!(windows) && !at.is_symlink())?;
        Some(fs::canonicalize(at).ok()?.file_name()?.to_str()?.into())
    }
}

impl Workspace {
    fn relative_target(&self, link: &RelPath, target: &Path) -> Option<String> {
        if !target.has_root() {
            return slashed(target);
        }
        Some(format!("{}./{}", "../".repeat(link.as_str().matches('/').count()), self.without_root(target)?))
    }

    /// The path may spell the root through a link, as /tmp is on macOS.
    fn without_root(&self, absolute: &Path) -> Option<String> {
        let is_root = |folder: &&Path| dunce::canonicalize(folder).is_ok_and(|real| real == self.root());
        slashed(absolute.strip_prefix(absolute.ancestors().filter(is_root).last()?).ok()?)
    }
}

fn slashed(path: &Path) -> Option<String> {
    Some(path.to_str()?.replace(std::path::MAIN_SEPARATOR, "/"))
}
