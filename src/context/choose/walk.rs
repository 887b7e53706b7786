//! Visits the folders that a selection needs, in parallel.

use std::fs::{self, DirEntry, FileType};
use std::path::Path;
use std::sync::{Mutex, MutexGuard};

use gix_glob::pattern::Case;
use rayon::Scope;

use super::ignores::{ApIgnores, Ignores};
use super::{Chooser, Chosen, EntryKind, PassedOver};
use crate::context::Reason;
use crate::context::checkout::Checkout;
use crate::context::instruction_files::instructed_folder;
use crate::plan::{PathError, RelPath};

/// One of the lists of what was passed over.
type List = fn(&mut PassedOver) -> &mut Vec<String>;

struct TreeWalk<'a> {
    chooser: &'a Chooser<'a>,
    checkout: Option<&'a Checkout>,
    /// Paths start at the checkout's top, since ignore files above the root count too.
    top: &'a Path,
    /// The length of the way from the top to the root.
    prefix: usize,
    case: Case,
    found: Mutex<(Vec<Chosen>, PassedOver)>,
}

#[derive(Clone, Default)]
struct Folder {
    /// Empty, or ending in `/`.
    path: String,
    git: Ignores,
    ap: ApIgnores,
    is_selected: bool,
    /// An ignored folder is entered only for what is tracked or named in it.
    is_ignored: bool,
}

fn walk(chooser: &Chooser, checkout: Option<&Checkout>) -> (Vec<Chosen>, PassedOver) {
    let root = chooser.root;
    let top = checkout.map_or(root, |checkout| checkout.repo.top());
    let mut folder = Folder { is_selected: chooser.named.contains(""), ..Folder::default() };
    let outer =
        checkout.map_or_else(|| Vec::from_iter(ignore::gitignore::gitconfig_excludes_path()), Checkout::excludes);
    folder.git = outer.iter().fold(folder.git, |ignores, file| ignores.with(file, ""));
    for name in root.strip_prefix(top).into_iter().flatten() {
        folder.git = folder.git.with(&top.join(&folder.path).join(".gitignore"), &folder.path);
        folder.path = format!("{}{}/", folder.path, name.to_string_lossy());
    }
    let case =
        if checkout.map_or(cfg!(windows), |checkout| checkout.ignores_case) { Case::Fold } else { Case::Sensitive };
    let walk = TreeWalk { chooser, checkout, top, prefix: folder.path.len(), case, found: Mutex::default() };
    rayon::scope(|scope| walk.visit(folder, scope));
    walk.found.into_inner().expect("no visit panics")
}

impl TreeWalk<'_> {
    fn visit<'s>(&'s self, mut folder: Folder, scope: &Scope<'s>) {
        let path = &folder.path[self.prefix..];
        let listed = fs::read_dir(self.top.join(&folder.path)).and_then(|entries| {
            let describe = |entry: DirEntry| Ok((entry.file_name(), entry.file_type()?));
            entries.map(|entry| entry.and_then(describe)).collect::<Result<Vec<_>, _>>()
        });
        let entries = match listed {
            Ok(entries) => entries,
            Err(error) => return self.take(Chosen::unfit(path.into(), Reason::Unreadable(error.kind().to_string()))),
        };
        let entry = |wanted: &str| entries.iter().find(|(name, _)| name == wanted).map(|(_, kind)| kind);
        if entry(".git").is_some() && self.is_foreign(path) {
            if folder.is_selected {
                self.take(Chosen::unfit(path.into(), Reason::Repository));
            }
            return;
        }
        let file = |name: &str| self.top.join(&folder.path).join(name);
        if entry(".gitignore").is_some_and(FileType::is_file) {
            folder.git = folder.git.with(&file(".gitignore"), &folder.path);
        }
        // Where the file system ignores case, any spelling is the list.
        if self.chooser.heeds_apignore && entries.iter().any(|(name, _)| name.eq_ignore_ascii_case(".apignore")) {
            folder.ap = folder.ap.entering(self.top, &folder.path);
        }
        for (name, kind) in &entries {
            if let Some(inner) = self.meet(&folder, &name.to_string_lossy(), name.to_str().is_some(), *kind) {
                scope.spawn(|scope| self.visit(inner, scope));
            }
        }
    }

    /// Whether a folder with a `.git` of its own is left out, as git leaves out the files of a submodule.
    fn is_foreign(&self, folder: &str) -> bool {
        let Chooser { named, leads, .. } = self.chooser;
        let path = folder.trim_end_matches('/');
        let is_asked_for = path.is_empty() || named.contains(path) || leads.contains(path);
        !is_asked_for && self.checkout.is_some_and(|checkout| !checkout.tracks_in(folder))
    }

    /// Decides on one entry, and returns it if it is a folder to visit.
    fn meet(&self, folder: &Folder, name: &str, is_unicode: bool, kind: FileType) -> Option<Folder> {
        let (chooser, is_folder) = (self.chooser, kind.is_dir());
        let slash = if is_folder { "/" } else { "" };
        let full = [&folder.path, name, slash].concat();
        let (from_top, shown) = (&full[..full.len() - slash.len()], &full[self.prefix..]);
        let path = &from_top[self.prefix..];

        let is_named = chooser.named.contains(path);
        let is_selected = folder.is_selected || is_named || chooser.globs.matches_entry(path, is_folder);
        let leads_to_rules = matches!(shown, ".ap/" | ".claude/");
        let is_rule = chooser.with_rules
            && (leads_to_rules || shown.starts_with(".ap/rules/") || instructed_folder(shown).is_some());
        let leads = is_folder && chooser.leads.contains(path);
        let is_searched = is_folder && !chooser.globs.is_empty();
        let checked = RelPath::new(path);
        if !(is_selected || is_rule || leads || is_searched) || checked == Err(PathError::Protected) {
            return None;
        }
        let pass = |list: List| {
            if is_selected || leads {
                list(&mut self.found().1).push(shown.into());
            }
            None
        };
        if chooser.exclude.matches_entry(path, is_folder) {
            return pass(|passed| &mut passed.excluded);
        }
        if folder.ap.hides(from_top, is_folder) {
            return pass(|passed| &mut passed.apignored);
        }
        let is_tracked =
            || self.checkout.is_some_and(|it| if is_folder { it.tracks_in(shown) } else { it.tracks(path) });
        let is_ignored = !is_named
            && (is_folder || !is_tracked())
            && (folder.is_ignored || folder.git.ignores(from_top, is_folder, self.case));
        if is_ignored && !(leads || is_rule || is_tracked()) {
            return pass(|passed| &mut passed.ignored);
        }

        let is_spellable = is_unicode && checked.is_ok();
        if is_folder && is_spellable {
            let (git, ap) = (folder.git.clone(), folder.ap.clone());
            return Some(Folder { path: full, git, ap, is_selected, is_ignored });
        }
        if is_selected || is_rule {
            let kind = if is_spellable { kind_of(kind) } else { EntryKind::Unfit(Reason::BadName) };
            self.take(Chosen { path: shown.into(), kind, is_named, is_rule, is_selected });
        }
        None
    }

    fn take(&self, chosen: Chosen) {
        self.found().0.push(chosen);
    }

    fn found(&self) -> MutexGuard<'_, (Vec<Chosen>, PassedOver)> {
        self.found.lock().expect("no visit panics")
    }
}

fn kind_of(file: FileType) -> EntryKind {
    match file {
        _ if file.is_file() => EntryKind::File,
        _ if file.is_symlink() => EntryKind::Link,
        _ => EntryKind::Unfit(Reason::Special),
    }
}

/// The paths in no set order, and what was passed over.
pub fn walk_selection(chooser: &Chooser, checkout: Option<&Checkout>) -> (Vec<Chosen>, PassedOver) {
    let (mut chosen, mut passed) = walk(chooser, checkout);
    let missing = chooser
        .named
        .iter()
        .filter(|path| chooser.root.join(path).symlink_metadata().is_err() && chooser.selects(path));
    chosen.extend(missing.map(|path| Chosen::unfit((*path).into(), Reason::Missing)));
    for paths in [&mut passed.ignored, &mut passed.apignored, &mut passed.excluded] {
        paths.sort_unstable();
    }
    (chosen, passed)
}
