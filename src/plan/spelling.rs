//! The file that a path in a patch means.

use std::borrow::Cow;

use super::overlay::{Node, Overlay, Resolved};
use super::{PathError, ReadResult, RelPath, Tree};
use crate::patch::{Action, Patch};

pub struct PathResolver<'a> {
    patch: &'a Patch<'a>,
    tree: &'a dyn Tree,
    pub folder: Option<RelPath>,
    /// Those that the patch as a whole shows to be slips.
    stray_prefixes: Vec<Prefix>,
}

/// A first folder that models put before a path by mistake.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Prefix {
    /// `a/` or `b/`
    Diff,
    /// The name of the project's folder.
    Project,
}

/// A path that the patch does not make itself.
struct EditedPath<'p> {
    path: &'p str,
    wanted: WantedPath,
    /// RECREATE and a code block also do for a new file.
    may_be_new: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WantedPath {
    /// A file whose lines will show whether it is the right one. Links are followed.
    Lines,
    /// What a link there points at.
    Contents,
    /// The name itself, which may be a link.
    Name,
    New,
}

impl<'a> PathResolver<'a> {
    pub fn new(
        patch: &'a Patch<'a>,
        tree: &'a dyn Tree,
        folders: &[RelPath],
        overlay: &mut Overlay<'_>,
    ) -> ReadResult<Self> {
        let mut resolver = Self { patch, tree, folder: None, stray_prefixes: Vec::new() };
        if !folders.is_empty() {
            resolver.choose_folder(folders, overlay)?;
        }
        for prefix in [Prefix::Diff, Prefix::Project] {
            if resolver.is_stray(prefix, overlay)? {
                resolver.stray_prefixes.push(prefix);
            }
        }
        Ok(resolver)
    }

    /// Paths start at the root, unless the edited files are all missing there and all in one of `folders`.
    fn choose_folder(&mut self, folders: &[RelPath], overlay: &mut Overlay<'_>) -> ReadResult<()> {
        let edited = edited_paths(self.patch);
        for folder in std::iter::once(None).chain(folders.iter().cloned().map(Some)) {
            self.folder = folder;
            let (mut has_any, mut has_all) = (false, true);
            for EditedPath { path, may_be_new, .. } in &edited {
                let exists = self.existing(path, WantedPath::Lines, overlay)?.is_some();
                (has_any, has_all) = (has_any || exists, has_all && (exists || *may_be_new));
            }
            if has_any && (self.folder.is_none() || has_all) {
                return Ok(());
            }
        }
        self.folder = None;
        Ok(())
    }

    /// Where the path leads, and whether it had to be spelled in another way for that.
    pub fn resolve(
        &self,
        written: &str,
        wanted: WantedPath,
        overlay: &mut Overlay<'_>,
    ) -> ReadResult<Result<(Resolved, bool), PathError>> {
        let clean = cleaned(written);
        let unprefixed = self.split_prefix(&clean).filter(|(prefix, _)| self.stray_prefixes.contains(prefix));
        if unprefixed.is_none()
            && let Some(resolved) = self.existing_as(written, wanted, overlay)?
        {
            return Ok(Ok((resolved, false)));
        }
        // An edit's snippet confirms a guess at its file. A deletion or a rename has none, and `a.txt (old)` may be a
        // real name.
        if let Some(bare) = without_remark(written).filter(|_| wanted != WantedPath::Name) {
            return Ok(self.resolve(bare, wanted, overlay)?.map(|(resolved, _)| (resolved, true)));
        }
        if unprefixed.is_none()
            && wanted != WantedPath::New
            && let Some(resolved) = self.existing(written, wanted, overlay)?
        {
            return Ok(Ok((resolved, true)));
        }
        if let Some((home @ ("~" | "$HOME" | "${HOME}" | "%USERPROFILE%" | "%APPDATA%"), _)) = clean.split_once('/')
            && self.existing_as(home, WantedPath::Contents, overlay)?.is_none()
        {
            return Ok(Err(PathError::Home));
        }
        let path = unprefixed.map_or(&*clean, |(_, rest)| rest);
        let resolved = match self.tree.inside(path).map(|inside| RelPath::new(&inside)) {
            Some(Ok(inside)) => return Ok(overlay.resolve(&inside, wanted != WantedPath::Name)?.map(|it| (it, true))),
            Some(Err(error)) => Err(error),
            None => self.spelled(path, wanted, overlay)?,
        };
        Ok(resolved.map(|resolved| (resolved, path != written)))
    }

    /// For `app`, gives `backend` if the patch has a path such as `backend/app/main.py`.
    pub fn folder_above(&self, name: &str) -> Option<String> {
        let inner = format!("/{name}/");
        self.patch.files.iter().find_map(|file| {
            let clean = cleaned(&file.path);
            let path = self.tree.inside(&clean).map_or(clean, Cow::Owned);
            let unprefixed = self.split_prefix(&path).filter(|(prefix, _)| self.stray_prefixes.contains(prefix));
            let path = RelPath::new(unprefixed.map_or(&path, |(_, rest)| rest)).ok()?;
            let (above, _) = path.as_str().split_once(&inner)?;
            (above.split('/').next() != Some(name)).then(|| above.to_owned())
        })
    }

    fn spelled(
        &self,
        path: &str,
        wanted: WantedPath,
        overlay: &mut Overlay<'_>,
    ) -> ReadResult<Result<Resolved, PathError>> {
        let path = RelPath::new(path).and_then(|path| match &self.folder {
            Some(folder) => RelPath::new(&format!("{folder}/{path}")),
            None => Ok(path),
        });
        match path {
            Ok(path) => overlay.resolve(&path, wanted != WantedPath::Name),
            Err(error) => Ok(Err(error)),
        }
    }

    fn existing_as(&self, path: &str, wanted: WantedPath, overlay: &mut Overlay<'_>) -> ReadResult<Option<Resolved>> {
        Ok(self.spelled(path, wanted, overlay)?.ok().filter(|resolved| !matches!(resolved.node, Node::Missing)))
    }

    /// The first spelling of the path that exists. If `a/` is a real folder, it is dropped only for a line edit, whose
    /// snippet confirms the guess.
    fn existing(&self, written: &str, wanted: WantedPath, overlay: &mut Overlay<'_>) -> ReadResult<Option<Resolved>> {
        let (clean, slashed) = (cleaned(written), unwrapped(written).replace('\\', "/"));
        let mut unprefixed = self.split_prefix(&clean).map(|(_, rest)| rest);
        if let Some(rest) = unprefixed.filter(|_| wanted != WantedPath::Lines)
            && self.has_first_folder(&clean, rest, overlay)?
        {
            unprefixed = None;
        }
        for path in [written, &clean, &slashed].into_iter().chain(unprefixed) {
            if let Some(resolved) = self.existing_as(path, wanted, overlay)? {
                return Ok(Some(resolved));
            }
        }
        Ok(None)
    }

    fn split_prefix<'p>(&self, path: &'p str) -> Option<(Prefix, &'p str)> {
        match path.strip_prefix("./").unwrap_or(path).split_once('/')? {
            (_, "") => None,
            ("a" | "b", rest) => Some((Prefix::Diff, rest)),
            (first, rest) => (!first.is_empty() && first == self.tree.name()).then_some((Prefix::Project, rest)),
        }
    }

    /// Whether the folder exists that stands before `rest` in the path.
    fn has_first_folder(&self, path: &str, rest: &str, overlay: &mut Overlay<'_>) -> ReadResult<bool> {
        Ok(self.existing_as(&path[..path.len() - rest.len()], WantedPath::Contents, overlay)?.is_some())
    }

    /// Whether the prefix is a slip in every path that has it, and not a folder that exists or is to be made.
    fn is_stray(&self, prefix: Prefix, overlay: &mut Overlay<'_>) -> ReadResult<bool> {
        let rest_of = |path: &str| Some(self.split_prefix(path).filter(|it| it.0 == prefix)?.1.to_owned());
        let paths = self.patch.files.iter().map(|file| cleaned(&file.path));
        let prefixed: Vec<_> = paths.filter_map(|path| Some((rest_of(&path)?, path))).collect();
        if prefixed.is_empty() {
            return Ok(false);
        }
        // The files that exist decide: one that is found only without the prefix, and none that is found only with it.
        let (mut found_without, mut found_with) = (false, false);
        for EditedPath { path, wanted, .. } in edited_paths(self.patch) {
            let clean = cleaned(path);
            let Some(rest) = rest_of(&clean) else { continue };
            if self.existing_as(&clean, wanted, overlay)?.is_some() {
                found_with |= self.existing_as(&rest, wanted, overlay)?.is_none();
            } else {
                found_without |= self.existing(&clean, wanted, overlay)?.is_some();
            }
        }
        if found_with || found_without {
            return Ok(!found_with);
        }
        // With only new files, it is a slip before a folder that exists.
        let mut leads_to_a_folder = false;
        for (rest, path) in &prefixed {
            if self.has_first_folder(path, rest, overlay)? {
                return Ok(false);
            }
            if let Some((folder, _)) = rest.split_once('/') {
                leads_to_a_folder |= self.existing_as(folder, WantedPath::Contents, overlay)?.is_some();
            }
        }
        // A new package may share the project's name. Then other paths lack it, or it has an `__init__.py`.
        let is_package = prefixed.len() < self.patch.files.len() || prefixed.iter().any(|it| it.0 == "__init__.py");
        Ok(leads_to_a_folder || prefix == Prefix::Project && !is_package)
    }
}

fn edited_paths<'p>(patch: &'p Patch<'_>) -> Vec<EditedPath<'p>> {
    let mut seen = foldhash::HashSet::default();
    let mut edited = Vec::new();
    for (_, file, edit) in patch.edits() {
        let makes = matches!(edit.action, Action::Create { .. } | Action::CreateFolder);
        if seen.insert(&*file.path) && !makes {
            let wanted = if matches!(edit.action, Action::Lines(_)) { WantedPath::Lines } else { WantedPath::Name };
            let may_be_new = matches!(edit.action, Action::Recreate { .. } | Action::CodeBlock { .. });
            edited.push(EditedPath { path: &file.path, wanted, may_be_new });
        }
        if let Action::Rename { to } = &edit.action {
            seen.insert(to);
        }
        seen.extend(edit.action.destination().and_then(|it| it.path.as_deref()));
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

/// The path without quotes or emphasis around it.
fn unwrapped(written: &str) -> &str {
    let mut path = written.trim();
    let wrappers = [("`", "`"), ("\"", "\""), ("'", "'"), ("“", "”"), ("**", "**")];
    while let Some(inner) = wrappers.iter().find_map(|(open, close)| path.strip_prefix(open)?.strip_suffix(close)) {
        path = inner;
    }
    path
}

/// The path without quotes, emphasis or Markdown's escapes, and with `/` between its names.
pub fn cleaned(written: &str) -> Cow<'_, str> {
    let path = unwrapped(written);
    if !path.contains('\\') {
        return path.into();
    }
    // Markdown escapes every underscore, as in `\_\_init\_\_.py`, and `pkg\__init__.py` comes from Windows.
    let escapes = path.matches("\\_").count();
    let is_escaped = path.contains('/') || ['\\', '_'].into_iter().all(|mark| path.matches(mark).count() == escapes);
    if is_escaped { path.replace("\\_", "_").replace('\\', "/").into() } else { path.replace('\\', "/").into() }
}
