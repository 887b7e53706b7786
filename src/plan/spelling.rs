//! The file that a path in a patch means.

use std::borrow::Cow;

use super::overlay::{Node, Overlay, Resolved};
use super::{PathError, Reading, RelPath};
use crate::patch::{Action, Patch};

pub struct Speller<'a> {
    patch: &'a Patch<'a>,
    /// The name of the project's folder.
    name: &'a str,
    pub folder: Option<RelPath>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    /// A file whose lines will show whether it is the right one. Links are followed.
    Lines,
    /// What a link there points at.
    Contents,
    /// The name itself, which may be a link.
    Name,
    New,
}

impl<'a> Speller<'a> {
    /// Paths start at the root, unless the edited files are all missing there and all in one of `folders`.
    pub fn new(patch: &'a Patch<'a>, name: &'a str, folders: &[RelPath], overlay: &mut Overlay<'_>) -> Reading<Self> {
        let mut speller = Self { patch, name, folder: None };
        if folders.is_empty() {
            return Ok(speller);
        }
        let edited = edited_paths(patch);
        for folder in std::iter::once(None).chain(folders.iter().cloned().map(Some)) {
            speller.folder = folder;
            let mut found = 0;
            for path in &edited {
                found += usize::from(speller.existing(path, Wanted::Lines, overlay)?.is_some());
            }
            if found > 0 && (speller.folder.is_none() || found == edited.len()) {
                return Ok(speller);
            }
        }
        Ok(Self { folder: None, ..speller })
    }

    /// Where the path leads, and whether it had to be spelled in another way for that.
    pub fn resolve(
        &self,
        written: &str,
        wanted: Wanted,
        overlay: &mut Overlay<'_>,
    ) -> Reading<Result<(Resolved, bool), PathError>> {
        let as_written = self.existing_as(written, wanted, overlay)?;
        if let Some(resolved) = as_written {
            return Ok(Ok((resolved, false)));
        }
        // What is deleted or moved has no lines to vouch for it, and `a.txt (old)` may have been a name.
        if let Some(bare) = without_remark(written).filter(|_| wanted != Wanted::Name) {
            return Ok(self.resolve(bare, wanted, overlay)?.map(|(resolved, _)| (resolved, true)));
        }
        if wanted != Wanted::New
            && let Some(resolved) = self.existing(written, wanted, overlay)?
        {
            return Ok(Ok((resolved, true)));
        }
        let clean = cleaned(written);
        if let Some((home @ ("~" | "$HOME" | "${HOME}" | "%USERPROFILE%" | "%APPDATA%"), _)) = clean.split_once('/')
            && self.existing_as(home, Wanted::Contents, overlay)?.is_none()
        {
            return Ok(Err(PathError::Home));
        }
        let path = match self.without_prefix(&clean) {
            Some((prefix, rest)) if wanted == Wanted::New && self.is_stray(prefix, rest, overlay)? => rest,
            _ => &clean,
        };
        Ok(self.spelled(path, wanted, overlay)?.map(|resolved| (resolved, path != written)))
    }

    fn spelled(&self, path: &str, wanted: Wanted, overlay: &mut Overlay<'_>) -> Reading<Result<Resolved, PathError>> {
        let path = RelPath::new(path).and_then(|path| match &self.folder {
            Some(folder) => RelPath::new(&format!("{folder}/{path}")),
            None => Ok(path),
        });
        match path {
            Ok(path) => overlay.resolve(&path, wanted != Wanted::Name),
            Err(error) => Ok(Err(error)),
        }
    }

    fn existing_as(&self, path: &str, wanted: Wanted, overlay: &mut Overlay<'_>) -> Reading<Option<Resolved>> {
        Ok(self.spelled(path, wanted, overlay)?.ok().filter(|resolved| !matches!(resolved.node, Node::Missing)))
    }

    fn existing(&self, written: &str, wanted: Wanted, overlay: &mut Overlay<'_>) -> Reading<Option<Resolved>> {
        let clean = cleaned(written);
        let mut stripped = self.without_prefix(&clean);
        if let Some((prefix, _)) = stripped.filter(|_| wanted != Wanted::Lines)
            && self.existing_as(prefix, Wanted::Contents, overlay)?.is_some()
        {
            stripped = None;
        }
        for path in [written, &clean].into_iter().chain(stripped.map(|(_, rest)| rest)) {
            if let Some(resolved) = self.existing_as(path, wanted, overlay)? {
                return Ok(Some(resolved));
            }
        }
        Ok(None)
    }

    fn without_prefix<'p>(&self, path: &'p str) -> Option<(&'p str, &'p str)> {
        let parts = path.strip_prefix("./").unwrap_or(path).split_once('/');
        parts.filter(|&(prefix, rest)| !rest.is_empty() && (prefix == "a" || prefix == "b" || prefix == self.name))
    }

    /// Whether the first folder of a new path is a slip, and not a folder that is to be made.
    fn is_stray(&self, prefix: &str, rest: &str, overlay: &mut Overlay<'_>) -> Reading<bool> {
        if self.existing_as(prefix, Wanted::Contents, overlay)?.is_some() {
            return Ok(false);
        }
        // A new package may share the project's name. Then other paths lack it, or it has an `__init__.py`.
        let rests =
            || self.patch.files.iter().map(|file| Some(self.without_prefix(&cleaned(&file.path))?.1 == "__init__.py"));
        if prefix == self.name && rests().all(|is_package| is_package == Some(false)) {
            return Ok(true);
        }
        let next_folder = rest.split_once('/').map(|(folder, _)| folder.to_owned());
        let edited = edited_paths(self.patch).into_iter().map(cleaned);
        let alike =
            edited.filter_map(|path| Some(self.without_prefix(&path).filter(|it| it.0 == prefix)?.1.to_owned()));
        for path in next_folder.into_iter().chain(alike) {
            if self.existing_as(&path, Wanted::Contents, overlay)?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// The paths that must exist before the patch.
fn edited_paths<'p>(patch: &'p Patch<'_>) -> Vec<&'p str> {
    let mut seen = foldhash::HashSet::default();
    let mut edited = Vec::new();
    for (_, file, edit) in patch.edits() {
        let makes = matches!(edit.action, Action::Create { .. } | Action::CreateFolder);
        if seen.insert(&*file.path) && !makes {
            edited.push(&*file.path);
        }
        if let Action::Rename { to } = &edit.action {
            seen.insert(to);
        }
    }
    edited
}

/// The path before a remark such as `# new file` or `(new)`.
fn without_remark(written: &str) -> Option<&str> {
    let (path, remark) = written.trim().split_once([' ', '\t'])?;
    let (remark, name) = (remark.trim_start(), cleaned(path));
    let has_extension =
        name.rsplit_once('.').is_some_and(|(_, end)| end.starts_with(char::is_alphabetic) && !end.contains('/'));
    let is_remark = match remark.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')) {
        // File managers call copies `a.txt (1)` and `a.txt (copy)`.
        Some(aside) if has_extension => aside.contains(char::is_alphabetic) && !aside.contains("copy"),
        Some(aside) => ["new", "new file"].iter().any(|words| aside.eq_ignore_ascii_case(words)),
        None if ["- ", "– ", "— "].iter().any(|dash| remark.starts_with(dash)) => {
            has_extension && !remark.contains(['.', '/'])
        }
        None if remark.starts_with("# ") => has_extension || !remark.contains(['.', '/']),
        None => ["// ", "<- ", "<-- ", "← "].iter().any(|mark| remark.starts_with(mark)),
    };
    // A folder or an extension further on shows that the name goes on.
    let extension = remark.rsplit_once('.').map(|(_, end)| end).filter(|end| !end.is_empty());
    let goes_on = remark.contains('/') && !remark.starts_with("//")
        || extension.is_some_and(|end| end.chars().all(char::is_alphanumeric));
    (is_remark && !goes_on).then_some(path)
}

/// The path without quotes or emphasis around it, and with `/` between its names.
pub fn cleaned(written: &str) -> Cow<'_, str> {
    let mut path = written.trim();
    let wrappers = [("`", "`"), ("\"", "\""), ("'", "'"), ("“", "”"), ("**", "**")];
    while let Some(inner) = wrappers.iter().find_map(|(open, close)| path.strip_prefix(open)?.strip_suffix(close)) {
        path = inner;
    }
    if path.contains('\\') { path.replace('\\', "/").into() } else { path.into() }
}
