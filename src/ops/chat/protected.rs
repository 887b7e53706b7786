//! Keeps a patch from overwriting or deleting a file that the model cannot have read.

use std::path::Path;

use bstr::ByteSlice;

use super::folders::is_litter;
use super::{ProjectFiles, veto};
use crate::chat::ChatMemory;
use crate::context::{self, Selection, is_prompt};
use crate::ops::exposure::{LIST, endings_below, is_withheld, withheld_test};
use crate::patch::{Action, Patch};
use crate::plan::{Cause, EditStatus, FileChange, Outcome, Plan, RelPath, Repair, Rule, Veto};

/// An edit's number, and why it is refused.
pub type EditRefusal = (usize, Veto);

/// What each edit does, and the path that the patch gives it.
struct Edits<'a>(Vec<(&'a str, &'a Action<'a>)>);

impl<'a> Edits<'a> {
    fn of(patch: &'a Patch<'a>) -> Self {
        Self(patch.edits().map(|(_, file, edit)| (&*file.path, &edit.action)).collect())
    }

    /// The first of the file's edits that fits.
    fn find(&self, file: &FileChange, fits: impl Fn(usize, &Action) -> bool) -> Option<usize> {
        file.edits.iter().copied().find(|&number| fits(number, self.0[number - 1].1))
    }
}

/// Refuses what would take away a secret file or one that `.apignore` hides, or lines of it that the patch does not
/// quote. An edit that only adds lines, or quotes exactly what it replaces, loses nothing unseen.
pub fn keep_withheld(files: ProjectFiles, patch: &Patch, plan: &mut Plan) {
    if files.options.force && !files.options.is_untrusted {
        return;
    }
    let (root, edits) = (files.workspace.root(), Edits::of(patch));
    let mut is_withheld = withheld_test(root);
    let objection =
        |file| withheld_loss(root, &edits, &plan.edits, file, &mut is_withheld).or_else(|| weakened_list(file));
    let objections = plan.files.iter().filter_map(objection).collect();
    refuse(plan, objections);
}

fn withheld_loss(
    root: &Path,
    edits: &Edits,
    outcomes: &[Outcome],
    file: &FileChange,
    is_withheld: &mut impl FnMut(&str) -> bool,
) -> Option<EditRefusal> {
    let from = file.from.as_ref()?;
    // `PASSWORD=` may match the start of a line, whose value the model does not know of.
    let is_loose = |number: usize| {
        let Outcome { repairs, rule, count, .. } = &outcomes[number - 1];
        let is_short_edit = *rule == Rule::PartOfLine || count.is_some();
        is_short_edit || repairs.iter().any(|repair| *repair != Repair::PathSpelling)
    };
    let number = edits.find(file, |number, action| match action {
        Action::Remove { .. } | Action::Rename { .. } => file.from != file.to,
        Action::Recreate { .. } | Action::CodeBlock { .. } => loses_lines(file),
        Action::Lines(edit) => (edit.removes_range() || is_loose(number)) && loses_lines(file),
        _ => false,
    })?;
    let endings = endings_below(&root.join(from.as_str()));
    let inside = endings.iter().map(|ending| format!("{from}{ending}"));
    // `.env` may be a link to a file with an ordinary name.
    let written = RelPath::new(edits.0[number - 1].0).ok().map(|path| path.to_string());
    let lost = inside.chain(written).find(|path| is_withheld(path))?;
    let message =
        format!("{lost} is withheld from models, and this edit would overwrite, delete or move what it holds");
    let help = "Leave it in place. You may add lines at its end, or tell the user what to change. \
                --force applies the edit anyway.";
    Some((number, Veto { code: "unseen-file", message, help: help.into() }))
}

/// Refuses a change to `.apignore` that does more than add patterns. Otherwise one patch could uncover a file, and the
/// next overwrite it.
fn weakened_list(file: &FileChange) -> Option<EditRefusal> {
    let list = file.from.iter().chain(&file.to).find(|path| path.file_name().eq_ignore_ascii_case(LIST))?;
    let exceptions = |text: &[u8]| text.lines().filter(|line| line.starts_with(b"!")).count();
    let only_adds = file.bytes.as_ref().is_some_and(|bytes| {
        let new = bytes.new.to_bytes();
        let keeps_lines = bytes.old.lines().zip(new.lines()).filter(|(old, new)| old == new).count();
        keeps_lines == bytes.old.lines().count() && exceptions(&new) == exceptions(&bytes.old)
    });
    if only_adds && (file.from.is_none() || file.from == file.to) {
        return None;
    }
    let message = format!("only the user may change {list} in a way that could uncover a file");
    let help = "Tell the user what to change in it. --force applies the edit anyway.";
    Some((*file.edits.first()?, Veto { code: "unseen-file", message, help: help.into() }))
}

/// The edits that would overwrite or delete a file which the live packs did not show.
pub fn unshown_losses(files: ProjectFiles, memory: &ChatMemory, patch: &Patch, plan: &Plan) -> Vec<EditRefusal> {
    if files.options.force || memory.is_empty() {
        return Vec::new();
    }
    let edits = Edits::of(patch);
    let objection = |file: &FileChange| {
        let from = file.from.as_ref()?;
        // A diff quotes the file that it deletes.
        let number = edits.find(file, |_, action| match action {
            Action::Remove { expected: None } => file.to.is_none(),
            Action::Recreate { .. } | Action::CodeBlock { .. } => loses_lines(file),
            _ => false,
        })?;
        let inside = if file.is_folder { deleted_with(files, plan, from) } else { vec![from.clone()] };
        let holds_work = |path: &RelPath| files.bytes(path).is_some_and(|it| !it.is_empty() && !is_prompt(&it));
        let lost = inside.iter().find(|path| !was_shown(memory, path) && holds_work(path))?;
        let message = format!("{lost} was not shown whole, and this edit would wipe it out unseen");
        let help = match files.text(lost) {
            Some(_) => {
                "Use edits whose snippets quote all that they replace, or ask for the file. \
                 `ap context --since-last FILE` packs it, and --force applies the edit anyway."
            }
            None => "No pack can show it, so leave it in place and tell the user. --force applies the edit anyway.",
        };
        Some((number, Veto { code: "unseen-file", message, help: help.into() }))
    };
    plan.files.iter().filter_map(objection).collect()
}

/// The files that a pack of the folder would list, but for those that the patch moves out of it.
fn deleted_with(files: ProjectFiles, plan: &Plan, folder: &RelPath) -> Vec<RelPath> {
    let selection = Selection { paths: vec![folder.to_string()], ..Selection::default() };
    let listed = context::list(files.workspace, &selection).unwrap_or_default();
    let moved: Vec<&RelPath> = plan.files.iter().filter(|it| it.to.is_some()).flat_map(|it| &it.from).collect();
    let paths = listed.iter().filter(|path| !is_litter(Path::new(path))).flat_map(|path| RelPath::new(path));
    paths.filter(|path| moved.iter().all(|moved| path.below(moved).is_none())).collect()
}

fn was_shown(memory: &ChatMemory, path: &RelPath) -> bool {
    memory.known(path.as_str()).is_some_and(|known| !known.versions.is_empty() && !known.has_gaps())
}

fn loses_lines(file: &FileChange) -> bool {
    file.bytes.as_ref().is_some_and(|bytes| bytes.removed > 0)
}

/// An edit that is refused already keeps its reason.
pub fn refuse(plan: &mut Plan, objections: Vec<EditRefusal>) {
    for (number, objection) in objections {
        if plan.edits[number - 1].status != EditStatus::Refused {
            veto(plan, number, objection, Vec::new());
        }
    }
}

/// Where the planner advises to overwrite or delete a file that is protected here, gives other advice.
pub fn correct_advice(files: ProjectFiles, memory: Option<&ChatMemory>, plan: &mut Plan) {
    for refusal in &mut plan.refusals {
        let in_the_way = match &refusal.cause {
            Cause::Exists | Cause::OtherContent | Cause::NotWholeFile(_) => {
                refusal.path.as_deref().and_then(|path| RelPath::new(path).ok())
            }
            Cause::TargetExists(path) | Cause::NotAFolder(path) => Some(path.clone()),
            _ => None,
        };
        let Some(path) = in_the_way else { continue };
        let help = if is_withheld(files.workspace.root(), path.as_str()) {
            "It is withheld from models, so leave it in place. You may add lines at its end, or tell the user what \
             to change."
        } else if memory.is_some_and(|memory| !memory.is_empty() && !was_shown(memory, &path)) {
            "You have not seen what stands there. Ask for it, or choose another path."
        } else {
            continue;
        };
        let (code, message) = (refusal.cause.code(), refusal.cause.to_string());
        refusal.cause = Cause::Vetoed(Veto { code, message, help: help.into() });
    }
}
