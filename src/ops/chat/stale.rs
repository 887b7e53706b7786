//! Keeps a patch from wiping out lines that changed after the model saw the file.

use std::io;

use bytes::Bytes;
use encoding_rs::Encoding;
use foldhash::{HashMap, HashSet};

use super::{Files, veto};
use crate::context::{Known, Memory, Secrets};
use crate::patch::{Action, Patch};
use crate::plan::{self, Entry, Excerpt, FileChange, Options, Plan, RelPath, Repair, Stamp, Step, Tree, Veto};
use crate::syntax::{Language, new_error};
use crate::text::{Content, Difference, Form, Lines, Rows, differences, is_blank, merge};
use crate::workspace::{Error, Workspace};

const PLACES_SHOWN: usize = 3;

/// What a model takes to have become of a file, once its patch is applied.
pub struct Lesson {
    from: Option<RelPath>,
    to: Option<RelPath>,
    text: Option<Bytes>,
}

/// Without this, a model's own earlier edit would count as lines that it never saw.
pub fn learn(workspace: &Workspace, lessons: &[Lesson]) -> Result<(), Error> {
    let Some(mut memory) = (if lessons.is_empty() { None } else { Memory::load(workspace.state())? }) else {
        return Ok(());
    };
    for Lesson { from, to, text } in lessons {
        if let Some(from) = from.as_ref().filter(|_| from != to) {
            memory.moved(from.as_str(), to.as_ref().map(RelPath::as_str));
        }
        if let Some((to, text)) = to.as_ref().zip(text.as_ref()) {
            memory.add_version(to.as_str(), text);
        }
    }
    memory.save(workspace.state())
}

/// A file that is not as the model knows it.
struct Stale {
    /// Its place in the plan's files.
    index: usize,
    path: RelPath,
    now: Lines,
    form: Form,
    was_shown: bool,
    /// What the model knows of it, if that is kept.
    seen: Option<Bytes>,
    /// From `seen` to `now`.
    changes: Vec<Difference>,
}

/// Merges or refuses the edits that would wipe out unseen lines.
pub fn reconcile(files: Files, memory: &Memory, patch: &Patch, plan: &mut Plan) -> Result<Vec<Lesson>, Error> {
    let actions: Vec<&Action> = patch.edits().map(|(.., edit)| &edit.action).collect();
    let (mut lessons, mut stale) = (Vec::new(), Vec::new());
    for (index, file) in plan.files.iter().enumerate() {
        let known = file.from.as_ref().and_then(|path| Some((path, memory.known(path.as_str())?)));
        let found = known.and_then(|(path, known)| Stale::find(files, index, file, path, known));
        let is_rewritten = file.edits.iter().any(|number| matches!(actions[number - 1], Action::Recreate { .. }));
        let is_known = file.from.is_none() || (known.is_some() && (found.is_none() || is_rewritten));
        lessons.push(Lesson {
            from: file.from.clone(),
            to: file.to.clone(),
            text: is_known.then(|| result(files, file)).flatten(),
        });
        stale.extend(found);
    }

    let mut meant = meant(files, patch, &stale)?;
    let mut refused = Vec::new();
    for file in &stale {
        let meant = meant.remove(&file.path);
        plan.stale.extend(file.was_shown.then(|| file.path.clone()));
        let sweeping =
            plan.files[file.index].edits.iter().copied().find(|&it| file.is_swept(actions[it - 1], plan, it));
        if let Some(number) = sweeping.filter(|_| !files.options.force) {
            match meant.as_ref().and_then(|meant| file.merged(meant)).filter(|_| !files.options.strict) {
                Some(merged) => file.rewrite(plan, number, merged),
                None if file.loses_nothing(result(files, &plan.files[file.index])) => continue,
                None => refused.push((number, file)),
            }
        }
        lessons[file.index].text = meant.or(lessons[file.index].text.take());
    }
    for (number, file) in refused {
        veto(plan, number, file.objection(), file.excerpts());
    }
    lessons.retain(|lesson| lesson.text.is_some() || lesson.from.as_ref().is_some_and(|_| lesson.from != lesson.to));
    Ok(lessons)
}

/// The file's text as the plan leaves it.
fn result(files: Files, file: &FileChange) -> Option<Bytes> {
    Some(files.decode(file.from.as_ref().or(file.to.as_ref())?, file.bytes.as_ref()?.new.to_bytes())?.0)
}

/// What the patch makes of the stale files as the model knows them.
fn meant(files: Files, patch: &Patch, stale: &[Stale]) -> Result<HashMap<RelPath, Bytes>, Error> {
    let seen =
        stale.iter().filter_map(|file| Some((&file.path, file.form.encode(file.seen.clone()?.into()).to_bytes())));
    let tree = AsSeen { tree: files.workspace, seen: seen.collect() };
    if tree.seen.is_empty() {
        return Ok(HashMap::default());
    }
    // An edit that needs the present text must not keep the other files from being merged.
    let mut options = Options { parse_all: false, ..files.options.clone() };
    let mut plan = plan::plan(patch, &tree, &options)?;
    let failed: HashSet<RelPath> =
        plan.refusals.iter().filter_map(|it| plan.edits[it.edit? - 1].path.clone()).collect();
    if !failed.is_empty() {
        let in_failed = plan.edits.iter().filter(|edit| edit.path.as_ref().is_some_and(|path| failed.contains(path)));
        options.skip.extend(in_failed.map(|edit| edit.number));
        plan = plan::plan(patch, &tree, &options)?;
    }
    let is_meant = |file: &&FileChange| {
        file.from.as_ref().is_some_and(|path| tree.seen.contains_key(path) && !failed.contains(path))
            && file.to.as_ref().is_some_and(|path| !failed.contains(path))
    };
    Ok(plan.files.iter().filter(is_meant).filter_map(|file| file.from.clone().zip(result(files, file))).collect())
}

fn changes(old: &Lines, new: &Lines) -> Vec<Difference> {
    differences(&old.iter().collect::<Vec<_>>(), &new.iter().collect::<Vec<_>>())
}

impl Stale {
    fn find(files: Files, index: usize, file: &FileChange, path: &RelPath, known: &Known) -> Option<Self> {
        let was_shown = !known.versions.is_empty();
        let bytes = match &file.bytes {
            Some(bytes) => bytes.old.clone(),
            None if file.to.is_none() && was_shown => files.bytes(path)?,
            None => return None,
        };
        let (text, form) = files.decode(path, bytes)?;
        if known.versions.iter().any(|version| version.is(&text)) || (text.is_empty() && !was_shown) {
            return None;
        }
        let (real, now) = (String::from_utf8_lossy(&text), Lines::new(text.clone()));
        let secrets = Secrets::of([(path.as_str(), &*real)]);
        // After an undo the file descends from an earlier version, which is then the nearest.
        let candidates = known.versions.iter().rev().map(|version| {
            let shown = String::from_utf8(version.shown(files.workspace.state())?).ok()?;
            let seen = Some(Bytes::from(secrets.unmask(&shown))).filter(|seen| version.is(seen))?;
            Some((changes(&Lines::new(seen.clone()), &now), seen))
        });
        let size = |(changes, _): &(Vec<Difference>, Bytes)| {
            changes.iter().map(|it| it.old.len() + it.new.len()).sum::<usize>()
        };
        let (changes, seen) = candidates.map_while(|candidate| candidate).min_by_key(size).unzip();
        Some(Self { index, path: path.clone(), now, form, was_shown, seen, changes: changes.unwrap_or_default() })
    }

    /// Whether the edit removes lines that it does not quote, where the model does not know them.
    fn is_swept(&self, action: &Action, plan: &Plan, number: usize) -> bool {
        let rows = match action {
            Action::Recreate { .. } => None,
            Action::Remove { expected: None } => {
                return self.seen.is_none() || self.changes.iter().any(|it| !it.new.is_empty());
            }
            Action::Lines(edit) if edit.removes_range() => plan.edits[number - 1].rows.as_ref(),
            _ => return false,
        };
        let is_inside =
            |change: &Difference| rows.is_none_or(|rows| change.new.start < rows.end && rows.start < change.new.end);
        self.seen.is_none() || self.changes.iter().any(is_inside)
    }

    fn merged(&self, meant: &Bytes) -> Option<Bytes> {
        let seen = self.seen.clone()?;
        // Lines added to the end of a block that the other side removed would join whatever stands above.
        let strands = |added: &[Difference], other: &[Difference]| {
            let shrunk = other.iter().filter(|it| it.new.len() < it.old.len());
            let edges: HashSet<usize> = shrunk.flat_map(|it| [it.old.start, it.old.end]).collect();
            added.iter().any(|it| it.old.is_empty() && edges.contains(&it.old.start))
        };
        let edits = changes(&Lines::new(seen.clone()), &Lines::new(meant.clone()));
        if strands(&self.changes, &edits) || strands(&edits, &self.changes) {
            return None;
        }
        let merged = merge(&seen, self.now.bytes(), meant).ok()?;
        // Each side may be sound and the two together not.
        new_error(Language::of(self.path.as_str()), self.now.bytes(), &merged).is_none().then(|| merged.into())
    }

    /// Whether the patch itself repeats all that changed, as when the user pasted the new lines into the chat.
    fn loses_nothing(&self, result: Option<Bytes>) -> bool {
        let Some(result) = result.filter(|_| self.seen.is_some()) else { return false };
        let edits = changes(&self.now, &Lines::new(result));
        let is_lost = |row: usize| {
            let next = edits.get(edits.partition_point(|edit| edit.old.end <= row));
            !is_blank(self.now.line(row)) && next.is_some_and(|edit| edit.old.contains(&row))
        };
        let is_revived = |row: usize| {
            edits.iter().any(|it| it.new.len() > it.old.len() && (it.old.start..=it.old.end).contains(&row))
        };
        !self
            .changes
            .iter()
            .any(|it| if it.new.is_empty() { is_revived(it.new.start) } else { it.new.clone().any(is_lost) })
    }

    fn rewrite(&self, plan: &mut Plan, number: usize, merged: Bytes) {
        let edits = changes(&self.now, &Lines::new(merged.clone()));
        let new: Content = self.form.encode(merged.into());
        for step in &mut plan.changes.steps {
            if let Step::Replace { path, content, .. } = step
                && *path == self.path
            {
                *content = new.clone();
            }
        }
        if let Some(bytes) = &mut plan.files[self.index].bytes {
            bytes.added = edits.iter().map(|edit| edit.new.len()).sum();
            bytes.removed = edits.iter().map(|edit| edit.old.len()).sum();
            bytes.new = new;
        }
        plan.edits[number - 1].repairs.push(Repair::Merged);
    }

    fn objection(&self) -> Veto {
        let (code, message, remedy) = if self.was_shown {
            (
                "stale-file",
                "the file changed after it was shown, and this edit would wipe out the change",
                "--since-last",
            )
        } else {
            (
                "unseen-file",
                "the file was not shown whole, and this edit would wipe out lines unseen",
                "--since-last FILE",
            )
        };
        let help = format!(
            "Use edits whose snippets quote all that they replace, or ask for the file as it is now. \
             `ap context {remedy}` packs it, and --force overwrites it."
        );
        Veto { code, message: message.into(), help }
    }

    fn excerpts(&self) -> Vec<Excerpt> {
        self.changes.iter().take(PLACES_SHOWN).map(|change| Excerpt::new(&self.now, change.new.clone(), 2)).collect()
    }
}

/// A tree in which some files are as they were shown.
struct AsSeen<'a> {
    tree: &'a Workspace,
    seen: HashMap<&'a RelPath, Bytes>,
}

impl Tree for AsSeen<'_> {
    fn entry(&self, path: &RelPath) -> io::Result<Entry> {
        self.tree.entry(path)
    }

    fn read(&self, path: &RelPath, stamp: &Stamp) -> io::Result<Bytes> {
        self.seen.get(path).map_or_else(|| self.tree.read(path, stamp), |seen| Ok(seen.clone()))
    }

    fn name(&self) -> &str {
        self.tree.name()
    }

    fn charset(&self, path: &RelPath) -> Option<&'static Encoding> {
        self.tree.charset(path)
    }

    fn namesakes(&self, _: &str) -> Vec<RelPath> {
        Vec::new()
    }

    fn ignores_case(&self) -> bool {
        self.tree.ignores_case()
    }

    fn names(&self, folder: Option<&RelPath>) -> Vec<String> {
        self.tree.names(folder)
    }
}
