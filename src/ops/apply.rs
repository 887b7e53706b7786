//! Applying a patch: ask the history, plan, and commit.

use xxhash_rust::xxh3::Xxh3Default;

use super::amend::KeptPatch;
use super::chat::{self, MemoryUpdate};
use super::{KeepReason, RequestedFiles, recorded, requested_files, shortened};
use crate::chat::{Followup, PendingFollowup};
use crate::patch::{self, FaultKind, Patch};
use crate::plan::{Cause, ChangeSet, EditStatus, Entry, Options, Plan, ReadError, Refusal, RelPath, Step, Tree};
use crate::report::{Ending, Findings};
use crate::secrets::masks_in;
use crate::workspace::{Error, Locked, Note, Workspace};

/// Where a partial apply leaves the edits that were refused.
pub const FAILED_FILE: &str = "afailed.ap";

/// A patch, and how to apply it.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    /// What the patch was read from.
    pub text: &'a str,
    pub patch: &'a Patch<'a>,
    pub options: &'a Options,
    /// Applies the edits that have a place, and leaves the rest in [`FAILED_FILE`].
    pub partial: bool,
}

/// A job that is planned, and not yet written.
pub struct Prepared<'a> {
    job: Job<'a>,
    /// With `partial`, it may have both changes and refusals.
    pub plan: Plan,
    /// The apply in the history that has done this job, if the files are still as it left them.
    pub recorded: Option<u64>,
    updates: Vec<MemoryUpdate>,
}

/// What the patch would do to the project's files. It takes no lock and writes nothing.
pub fn plan(workspace: &Workspace, patch: &Patch<'_>, options: &Options) -> Result<Plan, Error> {
    Ok(chat::plan(workspace, patch, options, true)?.0)
}

impl<'a> Job<'a> {
    /// The one way from a patch to the files: asks the history, places and verifies the edits, and commits them.
    ///
    /// `may_write` sees the plan first. If it says no, nothing is written, and no note is left for `ap followup`.
    pub fn run<E: From<Error>>(
        self,
        workspace: &Workspace,
        locked: &Locked<'_>,
        may_write: impl FnOnce(&Plan) -> Result<bool, E>,
    ) -> Result<(Prepared<'a>, Ending), E> {
        let prepared = self.prepare(workspace, locked)?;
        let ending = if may_write(&prepared.plan)? { prepared.commit(workspace, locked)? } else { prepared.ending() };
        Ok((prepared, ending))
    }

    /// The first half of [`Self::run`], for a caller that lets go of the lock before it writes.
    pub fn prepare(self, workspace: &Workspace, locked: &Locked<'_>) -> Result<Prepared<'a>, Error> {
        // Only a `Submission` joins an amendment to what it amends, and alone it would lose those edits.
        if self.patch.amends {
            let cause = Cause::Unreadable(FaultKind::NothingToAmend);
            let refusals = vec![Refusal { edit: None, path: None, span: 0..0, cause, excerpts: Vec::new() }];
            let plan = Plan { refusals, ..Plan::default() };
            return Ok(Prepared { job: self, plan, recorded: None, updates: Vec::new() });
        }
        if let Some(number) = locked.applied(self.digest(None, false))? {
            return Ok(self.recorded(number));
        }
        let (mut plan, mut updates) = self.plan(workspace, self.options)?;
        if let Some(folder) = &plan.folder
            && let Some(number) = locked.applied(self.digest(Some(folder), false))?
        {
            return Ok(self.recorded(number));
        }
        let recorded = recorded::still_applied(workspace, locked, self.patch, &plan, self.options)?;
        let options = Options { recorded, ..self.options.clone() };
        if !options.recorded.is_empty() {
            (plan, updates) = self.plan(workspace, &options)?;
        }
        shortened::refuse(locked, self.patch, &mut plan, &options)?;
        if self.partial && !plan.refusals.is_empty() {
            (plan, updates) = self.without_refused(workspace, plan, options)?;
            // A second run must not go on to change duplicates of what the first one changed.
            if locked.applied(self.digest(plan.folder.as_ref(), true))?.is_some() {
                (plan.changes, plan.files) = Default::default();
            }
        }
        Ok(Prepared { job: self, plan, recorded: None, updates })
    }

    fn plan(&self, workspace: &Workspace, options: &Options) -> Result<(Plan, Vec<MemoryUpdate>), Error> {
        let may_have_masks = masks_in(self.text.as_bytes()).next().is_some();
        chat::plan(workspace, self.patch, options, may_have_masks)
    }

    fn recorded(self, number: u64) -> Prepared<'a> {
        Prepared { job: self, plan: Plan::default(), recorded: Some(number), updates: Vec::new() }
    }

    /// Tells this job from others in the history, which stores it: the bytes that are hashed must not change.
    fn digest(&self, folder: Option<&RelPath>, is_partial: bool) -> u128 {
        let mut hasher = Xxh3Default::new();
        hasher.update(self.text.as_bytes());
        if folder.is_some() || is_partial || !self.options.skip.is_empty() {
            let folder =
                folder.map_or("None".into(), |folder| format!("Some(RelPath(\"{}\"))", escaped(folder.as_str())));
            let skipped: Vec<String> = self.options.skip.iter().map(usize::to_string).collect();
            hasher.update(format!("\0{folder}{is_partial}{{{}}}", skipped.join(", ")).as_bytes());
        }
        hasher.digest128()
    }

    /// Leaves out refused edits, and then those that needed them, until the rest has a plan.
    fn without_refused(
        &self,
        workspace: &Workspace,
        mut whole: Plan,
        mut options: Options,
    ) -> Result<(Plan, Vec<MemoryUpdate>), Error> {
        let mut updates = Vec::new();
        // An input that was cut off or misread has no part that can be trusted.
        while whole.refusals.iter().all(|refusal| refusal.edit.is_some()) {
            let before = options.skip.len();
            options.skip.extend(whole.numbers(EditStatus::Refused));
            if options.skip.len() == before {
                break;
            }
            let rest;
            (rest, updates) = self.plan(workspace, &options)?;
            for edit in rest.edits.into_iter().filter(|edit| edit.status != EditStatus::Skipped) {
                let index = edit.number - 1;
                whole.edits[index] = edit;
            }
            whole.refusals.extend(rest.refusals);
            (whole.changes, whole.files) = (rest.changes, rest.files);
        }
        Ok((whole, updates))
    }
}

impl Prepared<'_> {
    /// All that there is to say about the run. `name` is what its input is called.
    pub fn findings<'f>(&'f self, name: &'f str, ending: Ending) -> Findings<'f> {
        Findings::new(name, self.job.text, self.job.patch, &self.plan, ending)
    }

    pub fn patch(&self) -> &Patch<'_> {
        self.job.patch
    }

    /// How things stand while nothing is written.
    pub fn ending(&self) -> Ending {
        match (self.plan.refusals.is_empty(), self.plan.changes.steps.is_empty()) {
            (false, _) => Ending::Refused,
            (true, true) => Ending::AppliedAlready(self.recorded),
            (true, false) => Ending::WouldApply,
        }
    }

    /// Writes the changes, if there are any, and leaves what `ap followup` has to say.
    pub fn commit(&self, workspace: &Workspace, locked: &Locked<'_>) -> Result<Ending, Error> {
        self.commit_changes(&self.plan.changes, workspace, locked)
    }

    /// The same, with the planned changes as a formatter has left them.
    pub fn commit_changes(
        &self,
        changes: &ChangeSet,
        workspace: &Workspace,
        locked: &Locked<'_>,
    ) -> Result<Ending, Error> {
        let ending = self.write(changes, workspace, locked)?;
        // The files are written by now, so a failure to save these notes is no failure of the apply.
        if !self.plan.changes.steps.is_empty() {
            let _ = chat::update_memory(workspace, &self.updates);
        }
        let _ = self.leave_followup(ending, workspace);
        if ending == Ending::Refused {
            let _ = self.keep(KeepReason::Refused, workspace, locked);
        } else if self.job.patch.settles_kept {
            let _ = KeptPatch::clear(workspace.state());
        }
        Ok(ending)
    }

    /// Keeps the patch for an amendment, and for `ap apply --last`. An answer with no edit replaces no kept patch.
    pub fn keep(&self, reason: KeepReason, workspace: &Workspace, locked: &Locked<'_>) -> Result<(), Error> {
        let Job { text, patch, options, .. } = self.job;
        if patch.files.is_empty() || patch.amends {
            return Ok(());
        }
        KeptPatch::new(text, patch, &self.plan, &options.skip, reason).save(workspace.state(), locked)
    }

    fn leave_followup(&self, ending: Ending, workspace: &Workspace) -> Result<(), Error> {
        let (state, patch) = (workspace.state(), self.job.patch);
        if patch.faults.iter().any(|fault| fault.kind == FaultKind::NoEdit) && PendingFollowup::load(state)?.is_some() {
            // Something else was on the clipboard, and the chat is still to be told.
            return Ok(());
        } else if self.plan.refusals.is_empty() || patch.only_asks() {
            PendingFollowup::clear(state)?;
        } else {
            let ending = if self.plan.changes.steps.is_empty() { Ending::Refused } else { ending };
            Followup::Refused(&chat::refusal_message(&self.findings("", ending))).record(state)?;
        }
        self.answer_asks(workspace)
    }

    /// Adds to the follow-up what the answer asked to see.
    pub fn answer_asks(&self, workspace: &Workspace) -> Result<(), Error> {
        if self.job.patch.asks.is_empty() {
            return Ok(());
        }
        let requested = RequestedFiles::new(workspace, &self.job.patch.asks, requested_files::USUAL_ROOM);
        PendingFollowup::add_shown(workspace.state(), &requested.message)?;
        requested.remember(workspace)
    }

    fn write(&self, changes: &ChangeSet, workspace: &Workspace, locked: &Locked<'_>) -> Result<Ending, Error> {
        let is_partial =
            self.job.partial && !self.plan.refusals.is_empty() && self.plan.refusals.iter().all(|it| it.edit.is_some());
        if is_partial {
            self.write_failed(workspace, locked)?;
        }
        if self.plan.changes.steps.is_empty() {
            return Ok(if is_partial { Ending::Partial(None) } else { self.ending() });
        }
        let patch = self.job.digest(self.plan.folder.as_ref(), is_partial);
        let edits = recorded::digests(self.job.patch, &self.plan, self.job.options);
        let number =
            locked.commit(changes, Note { patch, summary: self.job.patch.summary.as_deref(), edits: &edits })?;
        Ok(if is_partial { Ending::Partial(Some(number)) } else { Ending::Applied(number) })
    }

    /// An apply of its own, so that an older file is kept and an undo of the patch does not depend on it.
    fn write_failed(&self, workspace: &Workspace, locked: &Locked<'_>) -> Result<(), Error> {
        let is_refused = |number: usize| self.plan.edits[number - 1].status == EditStatus::Refused;
        let written = patch::write(self.job.patch, &is_refused);
        let losses = written.losses.iter().filter(|(_, loss)| loss.changes_the_result());
        let notes: String =
            losses.map(|(edit, loss)| format!("# Edit {edit} lacks what AP cannot express: {loss}.\n")).collect();
        let content = (notes + &written.text).into_bytes().into();
        let path = RelPath::new(FAILED_FILE).expect("it is a plain name");
        let step = match workspace.entry(&path).map_err(ReadError::of(&path))? {
            Entry::File(was) => Step::Replace { path, content, was, mode: was.mode },
            _ => Step::Create { path, content, mode: None },
        };
        let note = Note { patch: Note::ASIDE, summary: Some("Keep the refused edits"), edits: &[] };
        locked.commit(&ChangeSet { steps: vec![step] }, note)?;
        Ok(())
    }
}

fn escaped(name: &str) -> String {
    name.chars()
        .map(|letter| if letter == '\'' { letter.to_string() } else { letter.escape_debug().to_string() })
        .collect()
}
