//! Files that the model saw only in part.
//!
//! The model cannot know that a snippet has a duplicate in a gap. So the patch is also planned with the gaps made
//! unmatchable, and if all of a file's edits then have a place, those places are the ones that it meant.

use std::collections::BTreeSet;

use bytes::Bytes;
use foldhash::HashMap;

use super::as_seen::AsSeen;
use super::{ProjectFiles, veto};
use crate::chat::ChatMemory;
use crate::context::{RowSet, is_gap_mark};
use crate::patch::{Action, LineEdit, Locator, Patch, Position};
use crate::plan::{self, EditStatus, Options, Outcome, Plan, RelPath, Repair, Veto, line_hash};
use crate::text::{Form, Lines, Rows, indent, is_blank, non_blank_range};
use crate::workspace::Error;

/// Put in front of a line, it leaves the indentation and the brackets as they are, so blocks end where they did.
const DISGUISE: &[u8] = b"ap_unseen ";

/// The edited files that have gaps.
pub struct PartialFiles(HashMap<RelPath, PartialFile>);

struct PartialFile {
    lines: Lines,
    form: Form,
    gaps: RowSet,
    /// Their hashes.
    shown_lines: BTreeSet<u32>,
    /// Whether the latest chat saw it in part. If only an earlier one did, the patch may come from either.
    is_current: bool,
}

impl PartialFiles {
    pub fn of(files: ProjectFiles, memory: Option<&ChatMemory>, plan: &Plan) -> Self {
        let partial = |path: &RelPath| {
            let given = files.options.shown_parts.get(path.as_str());
            let known = memory.and_then(|memory| memory.known(path.as_str())).filter(|known| known.has_gaps());
            if given.is_none() && known.is_none() {
                return None;
            }
            let (text, form) = files.decode(path, files.bytes(path)?)?;
            let lines = Lines::new(text);
            let part = given.cloned().or_else(|| Some(known?.shown_part(&lines, files.workspace.state())))?;
            let (gaps, shown_lines) = (RowSet::from_iter(part.gaps), part.lines);
            let is_current = given.is_some() || memory.is_some_and(|memory| memory.was_shown_in_part(path.as_str()));
            (!gaps.is_empty()).then(|| (path.clone(), PartialFile { lines, form, gaps, shown_lines, is_current }))
        };
        let edited = plan.edits.iter().flat_map(|edit| &edit.path);
        let paths: BTreeSet<&RelPath> = edited.chain(plan.files.iter().flat_map(|file| &file.from)).collect();
        Self(paths.into_iter().filter_map(partial).collect())
    }

    /// Plans again if an edit went into a gap, or was refused, although it has a place in the lines that were shown.
    pub fn prefer_shown_lines(&self, files: ProjectFiles, patch: &Patch, plan: &mut Plan) -> Result<(), Error> {
        let meant = self.meant_rows(files, patch, plan)?;
        if meant.is_empty() {
            return Ok(());
        }
        if !files.options.strict {
            *plan = plan::plan(&pinned(patch, &meant), files.workspace, files.options)?;
        }
        for (&number, &row) in &meant {
            let edit = &mut plan.edits[number - 1];
            if first_row(edit) == Some(row) {
                edit.repairs.push(Repair::OnlyShownMatch);
            } else if edit.status != EditStatus::Refused {
                let message = "it fits a place that was shown, but would go to one that was not".into();
                let help = "Add lines to the snippet until it fits only the place that you mean.".into();
                veto(plan, number, Veto { code: "ambiguous", message, help }, Vec::new());
            }
        }
        Ok(())
    }

    /// By the number of each edit that the gaps misled, the row where it belongs.
    fn meant_rows(&self, files: ProjectFiles, patch: &Patch, plan: &Plan) -> Result<HashMap<usize, usize>, Error> {
        let actions: Vec<&Action> = patch.edits().map(|(.., edit)| &edit.action).collect();
        let is_doubtful = |edit: &&Outcome| {
            let Some(file) = self.file_of(edit).filter(|file| file.is_current) else { return false };
            let Action::Lines(lines) = actions[edit.number - 1] else { return false };
            !lines.everywhere
                && matches!(lines.snippet, Locator::Text(_))
                && (edit.status == EditStatus::Refused || file.is_in_gap(edit, lines))
        };
        let doubtful: BTreeSet<&RelPath> = plan.edits.iter().filter(is_doubtful).flat_map(|edit| &edit.path).collect();
        if doubtful.is_empty() {
            return Ok(HashMap::default());
        }
        let seen = doubtful.iter().map(|&path| (path, self.0[path].as_shown())).collect();
        let options = Options { force: true, ..files.options.clone() };
        let as_shown = plan::plan(patch, &AsSeen { tree: files.workspace, seen }, &options)?;
        // A patch that quotes a line in a gap knows more than the pack showed.
        let has_one_place = |edit: &&Outcome| !matches!(actions[edit.number - 1], Action::Lines(it) if it.everywhere);
        let as_shown: Vec<&Outcome> = as_shown.edits.iter().filter(has_one_place).collect();
        let failed = as_shown.iter().filter(|edit| edit.status == EditStatus::Refused).flat_map(|edit| &edit.path);
        let placed = &doubtful - &failed.collect();
        let misled = as_shown.into_iter().filter_map(|meant| {
            let real = &plan.edits[meant.number - 1];
            let gaps = &self.0[*placed.get(meant.path.as_ref()?)?].gaps;
            let row = first_row(meant).filter(|row| meant.status != EditStatus::Done && !gaps.contains(row))?;
            (first_row(real) != Some(row)).then_some((meant.number, row))
        });
        Ok(misled.collect())
    }

    pub fn objections(&self, patch: &Patch, plan: &Plan) -> Vec<(usize, Veto)> {
        let mut objections = copied_marks(patch, plan);
        if !self.0.is_empty() {
            objections.extend(self.wiping_edits(patch, plan).into_iter().chain(self.stray_edits(patch, plan)));
        }
        objections
    }

    /// Refuses the edits that quote only lines that were shown, and yet match in a gap. That happens when the place
    /// that the model meant has changed since, and only a duplicate is left.
    fn stray_edits(&self, patch: &Patch, plan: &Plan) -> Vec<(usize, Veto)> {
        let in_gaps = patch.edits().filter_map(|(number, _, edit)| {
            let (Action::Lines(lines), outcome) = (&edit.action, plan.edits.get(number - 1)?) else { return None };
            let file = self.file_of(outcome).filter(|file| file.is_current && file.is_in_gap(outcome, lines))?;
            Some((outcome, file.has_shown(lines)))
        });
        let (stray, informed): (Vec<_>, Vec<_>) = in_gaps.partition(|(_, quotes_only_shown)| *quotes_only_shown);
        let knows_gaps = |edit: &Outcome| informed.iter().any(|(other, _)| other.path == edit.path);
        let message = "its snippet no longer fits the place that was shown, only one that was not";
        let help = "Ask for the file as it is now. `ap context --since-last` packs what changed, and --force applies the \
                    edit anyway.";
        let veto = || Veto { code: "stale-file", message: message.into(), help: help.into() };
        let refused = stray.iter().filter(|(edit, _)| edit.status == EditStatus::Applied && !knows_gaps(edit));
        refused.map(|(edit, _)| (edit.number, veto())).collect()
    }

    /// The edits that would remove lines of a gap without quoting them.
    fn wiping_edits(&self, patch: &Patch, plan: &Plan) -> Vec<(usize, Veto)> {
        let objection = |(number, action): (usize, &Action)| {
            let edit = plan.edits.get(number - 1).filter(|edit| edit.status == EditStatus::Applied)?;
            let change = || plan.files.iter().find(|file| file.edits.contains(&number));
            let gaps = &self.file_of(edit).or_else(|| self.0.get(change()?.from.as_ref()?))?.gaps;
            let wipes = match action {
                Action::Recreate { .. } | Action::Remove { expected: None } => true,
                Action::Lines(lines) => lines.removes_range() && edit.rows.as_ref().is_none_or(|it| gaps.overlaps(it)),
                _ => false,
            };
            let message = "the file was shown only in part, and this edit would wipe out lines unseen";
            let help = "Edit only the lines that you saw, or ask for the file. `ap context --since-last FILE` packs it, \
                        and --force applies the edit anyway.";
            wipes.then(|| (number, Veto { code: "unseen-file", message: message.into(), help: help.into() }))
        };
        let edits = patch.edits().map(|(number, _, edit)| (number, &edit.action));
        edits.filter_map(objection).collect()
    }

    fn file_of(&self, edit: &Outcome) -> Option<&PartialFile> {
        self.0.get(edit.path.as_ref()?)
    }
}

/// The edits that would copy the mark of a gap into a file.
fn copied_marks(patch: &Patch, plan: &Plan) -> Vec<(usize, Veto)> {
    let objection = |(number, action): (usize, &Action)| {
        plan.edits.get(number - 1).filter(|edit| edit.status == EditStatus::Applied)?;
        let (content, quoted) = match action {
            Action::Lines(edit) => {
                (&edit.content, if let Locator::Text(it) = &edit.snippet { &*it.lines } else { &[] })
            }
            Action::Create { content, .. } | Action::Recreate { content } => (content, &[][..]),
            _ => return None,
        };
        let mark = content.lines.iter().find(|line| is_gap_mark(line) && !quoted.contains(line))?;
        let message = format!("it would write `{}`, which only marks a gap in the prompt", mark.trim());
        let help = "Leave that line out. If you need the lines that it stands for, ask for them.".into();
        Some((number, Veto { code: "unseen-file", message, help }))
    };
    patch.edits().map(|(number, _, edit)| (number, &edit.action)).filter_map(objection).collect()
}

impl PartialFile {
    /// Whether the edit went into a gap by accident. A hunk with a correct line number did not, since it was made from
    /// the whole file. Nor did a REPLACE_ALL, which is meant for the gaps too.
    fn is_in_gap(&self, outcome: &Outcome, edit: &LineEdit) -> bool {
        let (Some(rows), Locator::Text(snippet)) = (&outcome.rows, &edit.snippet) else { return false };
        let names_its_row = match edit.position {
            Some(Position::Rows { old, .. }) => {
                (old..=old.saturating_add(non_blank_range(&snippet.lines).start)).contains(&rows.start)
            }
            _ => false,
        };
        self.gaps.contains(&rows.start) && !names_its_row && !edit.everywhere
    }

    /// Whether each line of the edit's snippet and anchors was shown.
    fn has_shown(&self, edit: &LineEdit) -> bool {
        let snippet = if let Locator::Text(snippet) = &edit.snippet { Some(snippet) } else { None };
        let mut lines = edit.anchors.iter().chain(snippet).flat_map(|value| &value.lines).map(|line| line.as_bytes());
        lines.all(|line| is_blank(line) || self.shown_lines.contains(&line_hash(line)))
    }

    /// Every line keeps its row, and no word in a gap can match.
    fn as_shown(&self) -> Bytes {
        let mut text = Vec::new();
        for row in 0..self.lines.count() {
            let line = &self.lines.bytes()[self.lines.span(row..row + 1)];
            let (blanks, rest) = line.split_at(indent(line).len());
            let has_word = rest.iter().any(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii());
            text.extend([blanks, if has_word && self.gaps.contains(&row) { DISGUISE } else { b"" }, rest].concat());
        }
        self.form.encode(Bytes::from(text).into()).to_bytes()
    }
}

fn first_row(edit: &Outcome) -> Option<usize> {
    edit.rows.as_ref().filter(|_| edit.status != EditStatus::Refused).map(|rows| rows.start)
}

/// The patch in which these edits name their rows, as a diff's hunks do. An anchor would search from itself again.
fn pinned<'a>(patch: &Patch<'a>, rows: &HashMap<usize, usize>) -> Patch<'a> {
    let mut patch = patch.clone();
    for (number, edit) in (1..).zip(patch.files.iter_mut().flat_map(|file| &mut file.edits)) {
        if let (Some(row), Action::Lines(edit)) = (rows.get(&number), &mut edit.action)
            && let Locator::Text(snippet) = &edit.snippet
        {
            let row = row.saturating_sub(if snippet.verbatim { non_blank_range(&snippet.lines).start } else { 0 });
            edit.position = Some(Position::Rows { old: row, new: row });
            edit.anchors.clear();
        }
    }
    patch
}
