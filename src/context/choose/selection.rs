//! What the user asked to pack.

use std::fs;
use std::path::{Path, PathBuf};

use regex::bytes::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};

use super::globs::{escape_glob, with_slashes};
use super::{Chooser, EntryKind, walk_selection};
use crate::context::ContextError;
use crate::context::checkout::Checkout;
use crate::plan::{PathError, RelPath};

const GLOB_MARKS: [char; 4] = ['*', '?', '[', '{'];

/// Which files to pack. With no path and no glob, it is all of them.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Selection {
    /// Files and folders from the root, which is the empty path. They are taken even if git ignores them.
    pub paths: Vec<String>,
    /// Those of the paths of which only parts are wanted.
    #[serde(default)]
    pub parts: Vec<(String, PartOfFile)>,
    pub globs: Vec<String>,
    pub exclude: Vec<String>,
    /// Only files whose text matches this regular expression.
    pub grep: Option<String>,
    /// Only files that differ from this revision, or are untracked.
    pub changed: Option<String>,
    /// Takes what `.apignore` hides too. It is not stored, so it holds for one pack.
    #[serde(skip)]
    pub no_apignore: bool,
    /// Whether a model made the selection, whose `grep` then sees only masked text.
    #[serde(skip)]
    pub is_untrusted: bool,
}

/// Lines count from 1.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum PartOfFile {
    /// `path#name`
    Symbol(String),
    /// `path:10-40`
    Lines(usize, usize),
    /// `path:10`, for the declaration around that line.
    Line(usize),
}

impl Selection {
    /// Adds a path, a part of a file, a glob or a file's bare name, as it was typed in `folder`. Both folders are
    /// canonical.
    pub fn add(&mut self, root: &Path, folder: &Path, typed: &str) -> Result<(), ContextError> {
        let typed = &*with_slashes(typed);
        let exists = |path: &str| fs::symlink_metadata(folder.join(path)).is_ok();
        let is_plain = |path: &str| exists(path) || !path.contains(GLOB_MARKS);
        if exists(typed) {
            self.add_path(root, folder, typed)
        } else if let Some((file, part)) = split_part(typed).filter(|(file, _)| is_plain(file)) {
            let path = if exists(file) { checked_path(root, folder, file)? } else { self.only_namesake(root, file)? };
            if root.join(&path).is_dir() || matches!(part, PartOfFile::Lines(first, last) if first > last) {
                return Err(ContextError::NoSuchPath(typed.into()));
            }
            // A file that is also named whole stays whole.
            if !self.paths.contains(&path) || self.parts.iter().any(|(other, _)| *other == path) {
                self.parts.push((path.clone(), part));
                self.paths.push(path);
            }
            Ok(())
        } else if let Some(excluded) = typed.strip_prefix('!') {
            self.exclude.push(glob_from_root(root, folder, excluded)?);
            Ok(())
        } else if is_plain(typed) {
            let path = self.only_namesake(root, typed)?;
            self.add_path(root, root, &path)
        } else {
            let glob = if typed.trim_end_matches('/').contains('/') { typed.into() } else { format!("**/{typed}") };
            self.globs.push(glob_from_root(root, folder, &glob)?);
            Ok(())
        }
    }

    /// Adds a path that is no glob. If nothing stands there, the pack says so.
    pub fn add_path(&mut self, root: &Path, folder: &Path, typed: &str) -> Result<(), ContextError> {
        let path = checked_path(root, folder, typed)?;
        self.parts.retain(|(other, _)| *other != path);
        self.paths.push(path);
        Ok(())
    }

    pub(crate) fn grep_regex(&self) -> Result<Option<Regex>, ContextError> {
        let build = |pattern: &str| {
            let built = RegexBuilder::new(pattern).multi_line(true).crlf(true).build();
            built.map_err(|error| ContextError::pattern(pattern, error))
        };
        self.grep.as_deref().map(build).transpose()
    }

    /// The one file whose path ends in these names.
    fn only_namesake(&self, root: &Path, ending: &str) -> Result<String, ContextError> {
        let globs = vec![format!("**/{}", escape_glob(ending))];
        let search = Self { globs, no_apignore: self.no_apignore, ..Self::default() };
        let (found, _) = walk_selection(&Chooser::new(root, &search, false)?, Checkout::open(root)?.as_ref());
        let files = found.into_iter().filter(|it| !matches!(it.kind, EntryKind::Unfit(_))).map(|it| it.path);
        let mut paths: Vec<String> = files.filter(|path| Path::new(path).ends_with(ending)).collect();
        paths.sort_unstable();
        match paths.len() {
            0 => Err(ContextError::NoSuchPath(ending.into())),
            1 => Ok(paths.remove(0)),
            _ => Err(ContextError::SeveralFiles { name: ending.into(), paths }),
        }
    }
}

fn split_part(typed: &str) -> Option<(&str, PartOfFile)> {
    let line = |number: &str| number.parse().ok().filter(|&line: &usize| line > 0);
    let lines = |(path, lines): (_, &str)| match lines.split_once('-') {
        Some((first, last)) => Some((path, PartOfFile::Lines(line(first)?, line(last)?))),
        None => Some((path, PartOfFile::Line(line(lines)?))),
    };
    let symbol = || {
        let (path, symbol) = typed.rsplit_once('#').filter(|(_, it)| !it.is_empty() && !it.contains('/'))?;
        Some((path, PartOfFile::Symbol(symbol.into())))
    };
    typed.rsplit_once(':').and_then(lines).or_else(symbol).filter(|(path, _)| !path.is_empty())
}

fn checked_path(root: &Path, folder: &Path, typed: &str) -> Result<String, ContextError> {
    let path = from_root(root, &folder.join(typed)).ok_or_else(|| ContextError::outside(root, typed))?;
    if RelPath::new(&path) == Err(PathError::Protected) {
        return Err(ContextError::Private(typed.into()));
    }
    Ok(path)
}

/// A glob that was typed in `folder`, as one that starts at the root. One for a name at any depth stays as it is.
pub fn glob_from_root(root: &Path, folder: &Path, typed: &str) -> Result<String, ContextError> {
    let typed = &*with_slashes(typed);
    let (negation, glob) = typed.split_at(usize::from(typed.starts_with('!')));
    if !glob.trim_end_matches('/').contains('/') {
        return Ok(typed.into());
    }
    let plain = &glob[..glob.find(GLOB_MARKS).unwrap_or(glob.len())];
    let (start, rest) =
        glob.split_at(plain.trim_end_matches('/').rfind('/').map_or(plain.starts_with('/').into(), |at| at + 1));
    // Unless it is the way into the project, a leading slash stands for the root, as in `.gitignore`.
    let anchored = || from_root(root, &root.join(start.strip_prefix('/')?));
    let start = from_root(root, &folder.join(start)).or_else(anchored);
    let start = escape_glob(&start.ok_or_else(|| ContextError::outside(root, typed))?);
    Ok(format!("{negation}/{}", if start.is_empty() { rest.into() } else { format!("{start}/{rest}") }))
}

/// The way from the root, through no link. A link at its end stays, unless it leads to a folder inside.
fn from_root(root: &Path, path: &Path) -> Option<String> {
    let real =
        dunce::canonicalize(path).ok().filter(|real| real.starts_with(root) && (real.is_dir() || !path.is_symlink()));
    let real = real.or_else(|| real_parents(path))?;
    let names: Vec<_> = real.strip_prefix(root).ok()?.iter().map(|name| name.to_string_lossy()).collect();
    Some(names.join("/"))
}

fn real_parents(path: &Path) -> Option<PathBuf> {
    let parent = path.parent()?;
    Some(dunce::canonicalize(parent).ok().or_else(|| real_parents(parent))?.join(path.file_name()?))
}
