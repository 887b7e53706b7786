//! One file that changed after the model saw it.

use bytes::Bytes;

use super::ProjectFiles;
use crate::chat::KnownFile;
use crate::merge::merge;
use crate::patch::Action;
use crate::plan::{Excerpt, FileChange, Plan, RelPath, Repair, Rewrite, Step, Veto};
use crate::secrets::Secrets;
use crate::text::{Content, Difference, Form, Lines, Rows, differences, is_blank, overlap};

const PLACES_SHOWN: usize = 3;

/// A file that is not as the model knows it.
pub struct Stale {
    /// Its place in the plan's files.
    pub index: usize,
    pub path: RelPath,
    now: Lines,
    pub form: Form,
    pub was_shown: bool,
    /// What the model knows of it, if that is kept.
    pub seen: Option<Bytes>,
    /// From `seen` to `now`.
    changes: Vec<Difference>,
}

fn changes(old: &Lines, new: &Lines) -> Vec<Difference> {
    differences(&old.iter().collect::<Vec<_>>(), &new.iter().collect::<Vec<_>>())
}

impl Stale {
    /// With no `rewrite`, the file is being deleted.
    pub fn find(
        files: ProjectFiles,
        index: usize,
        rewrite: Option<&Rewrite>,
        path: &RelPath,
        known: &KnownFile,
    ) -> Option<Self> {
        let was_shown = !known.versions.is_empty();
        let bytes = match rewrite {
            Some(rewrite) => rewrite.old.clone(),
            None if was_shown => files.bytes(path)?,
            None => return None,
        };
        let (text, form) = files.decode(path, bytes)?;
        if known.versions.iter().any(|version| version.is(&text)) || (text.is_empty() && !was_shown) {
            return None;
        }
        let (real, now) = (String::from_utf8_lossy(&text), Lines::new(text.clone()));
        let secrets = Secrets::in_project(files.project_secrets(), [(path.as_str(), &*real)]);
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

    pub fn has_unseen_lines(&self) -> bool {
        self.seen.is_none() || self.changes.iter().any(|change| !change.new.is_empty())
    }

    /// Whether the edit removes lines that it does not quote, where the model does not know them.
    pub fn is_swept(&self, action: &Action, plan: &Plan, number: usize) -> bool {
        let rows = match action {
            Action::Recreate { .. } | Action::CodeBlock { .. } => None,
            Action::Remove { expected: None } => return self.has_unseen_lines(),
            Action::Lines(edit) if edit.removes_range() => plan.edits[number - 1].rows.as_ref(),
            _ => return false,
        };
        let is_inside = |change: &Difference| rows.is_none_or(|rows| overlap(&change.new, rows));
        self.seen.is_none() || self.changes.iter().any(is_inside)
    }

    pub fn merged(&self, meant: &Bytes) -> Option<Bytes> {
        merge(self.path.as_str(), self.seen.as_ref()?, self.now.bytes(), meant).ok().map(Bytes::from)
    }

    /// Whether the patch itself repeats all that changed, as when the user pasted the new lines into the chat.
    pub fn loses_nothing(&self, result: Option<Bytes>) -> bool {
        let Some(result) = result.filter(|_| self.seen.is_some()) else { return false };
        let edits = changes(&self.now, &Lines::new(result));
        let is_lost = |row: usize| {
            let next = edits.get(edits.partition_point(|edit| edit.old.end <= row));
            !is_blank(self.now.line(row)) && next.is_some_and(|edit| edit.old.contains(&row))
        };
        let is_revived = |row: usize| {
            edits.iter().any(|it| it.new.len() > it.old.len() && (it.old.start..=it.old.end).contains(&row))
        };
        let is_reverted = |change: &Difference| {
            if change.new.is_empty() { is_revived(change.new.start) } else { change.new.clone().any(is_lost) }
        };
        !self.changes.iter().any(is_reverted)
    }

    pub fn rewrite(&self, plan: &mut Plan, number: usize, merged: Bytes) {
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

    pub fn objection(&self) -> Veto {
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

    pub fn excerpts(&self) -> Vec<Excerpt> {
        self.changes.iter().take(PLACES_SHOWN).map(|change| Excerpt::new(&self.now, change.new.clone(), 2)).collect()
    }
}

/// The file's text as the plan leaves it.
pub(super) fn result(files: ProjectFiles, file: &FileChange) -> Option<Bytes> {
    let path = file.from.as_ref().or(file.to.as_ref())?;
    let (text, _) = files.decode(path, file.bytes.as_ref()?.new.to_bytes())?;
    Some(text)
}
