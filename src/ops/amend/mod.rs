//! An answer, joined to the kept patch if it goes on from that.

mod kept;
mod pairing;

use std::collections::BTreeSet;

pub use kept::{KeepReason, KeptPatch};
use pairing::{EditSummary, Pairing, summaries};

use super::Input;
use crate::chat::PendingFollowup;
use crate::patch::{Answer, Fault, FaultKind, Format, Patch, read_answers};
use crate::plan::{MAX_PARSED_EDITS, Options, Plan};
use crate::workspace::{Error, Workspace};

/// How an answer is to be taken.
#[derive(Debug, Clone, Copy, Default)]
pub struct ReadOptions {
    /// The one format that counts.
    pub format: Option<Format>,
    /// See [`Patch::require_end`].
    pub needs_end: bool,
    /// Whether it amends the kept patch, if the user says so.
    pub amends: Option<bool>,
}

/// What an answer is to the kept patch.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Relation {
    Unrelated,
    /// It takes its place.
    Replaces,
    Amends,
    /// It lacks the word `AMEND`, but can only be meant as an amendment.
    PlainlyAmends,
    /// It may replace or amend the kept patch, and is refused.
    Unclear,
    /// It says `AMEND`, and there is nothing that it could amend. It is refused.
    Orphaned,
    /// It says `AMEND`, and rewords the insert with this number, which was kept. It is refused.
    Rewords(usize),
}

/// All that is to be applied as one patch.
#[derive(Debug, Clone)]
pub struct Submission {
    /// The newest answer stands first in its text, so that its lines keep their numbers.
    pub input: Input,
    answers: Vec<Answer>,
    pub relation: Relation,
}

impl Submission {
    /// Takes the lock for a moment, and writes nothing.
    pub fn new(workspace: &Workspace, input: Input, reading: ReadOptions, options: &Options) -> Result<Self, Error> {
        let answers = vec![Answer::new(0..input.text.len(), reading.format, reading.needs_end)];
        let alone = Self { input, answers, relation: Relation::Unrelated };
        let kept = match reading.amends {
            Some(false) => return Ok(alone.related_as(Relation::Replaces)),
            _ => KeptPatch::load(workspace.state())?,
        };
        // The usual case costs no second reading of the patch.
        let may_amend = reading.amends.is_some() || alone.input.text.contains("AMEND");
        if kept.is_none() && !may_amend {
            return Ok(alone);
        }
        let patch = read_answers(&alone.input.text, &alone.answers);
        let (amends, only_asks) = (reading.amends.is_some() || patch.amends, patch.only_asks());
        match kept {
            _ if only_asks => Ok(alone),
            Some(kept) if amends && !matches!(kept.reason, KeepReason::Unusable | KeepReason::Dismissed) => {
                match alone.reworded_insert(&kept) {
                    Some(number) => Ok(alone.related_as(Relation::Rewords(number))),
                    None => alone.joined(workspace, &kept, options),
                }
            }
            Some(_) if amends => Ok(alone.related_as(Relation::Orphaned)),
            Some(kept) => alone.guess(workspace, &kept, options),
            None if !amends => Ok(alone),
            // The patch that it amends has been applied.
            None if workspace.lock()?.log(1)?.first().is_some_and(|last| !last.undone) => {
                Ok(alone.related_as(Relation::Amends))
            }
            None => Ok(alone.related_as(Relation::Orphaned)),
        }
    }

    /// The kept patch, as it was last tried.
    pub fn last(workspace: &Workspace) -> Result<Option<Self>, Error> {
        Ok(KeptPatch::load(workspace.state())?.map(|KeptPatch { text, answers, .. }| Self {
            input: Input { name: "the kept patch".into(), text },
            answers,
            relation: Relation::Replaces,
        }))
    }

    pub fn patch(&self) -> Patch<'_> {
        let mut patch = read_answers(&self.input.text, &self.answers);
        patch.amends &= self.relation == Relation::Unrelated && !patch.only_asks();
        patch.settles_kept = self.relation != Relation::Unrelated;
        let kind = match self.relation {
            Relation::Unclear => FaultKind::UnclearAmendment,
            Relation::Orphaned => FaultKind::NothingToAmend,
            Relation::Rewords(number) => FaultKind::RewordsKeptInsert(number),
            _ => return patch,
        };
        // Its edits may need the kept ones, so what becomes of them alone says nothing.
        (patch.files, patch.faults) = (Vec::new(), vec![Fault { kind, span: 0..0 }]);
        patch
    }

    /// In the agent, no user can say whether an unclear answer is an amendment. So this drops the kept patch, and gives
    /// the message that asks the model for a whole one.
    pub fn start_over_if_unclear(&self, workspace: &Workspace) -> Result<Option<&'static str>, Error> {
        const START_OVER: &str = "Nothing was applied: this patch neither says AMEND nor has all the edits of the one \
                                  that was refused. Neither is kept. Send one whole patch, with all the edits that you mean.";
        if self.relation != Relation::Unclear {
            return Ok(None);
        }
        KeptPatch::dismiss(workspace.state())?;
        Ok(Some(START_OVER))
    }

    /// The text and the format of the newest answer.
    pub fn newest(&self) -> (&str, Option<Format>) {
        let newest = self.answers.last().expect("there is an answer");
        (&self.input.text[newest.span.clone()], newest.format)
    }

    /// With the newest answer as the user has edited it.
    pub fn revised(&self, input: Input, format: Option<Format>) -> Self {
        let (newest, earlier) = self.answers.split_last().expect("there is an answer");
        let answers = vec![Answer::new(0..input.text.len(), format, false)];
        let revised = Self { input, answers, relation: self.relation };
        revised.after(&self.input.text, newest.span.end, earlier.into())
    }

    fn related_as(self, relation: Relation) -> Self {
        Self { relation, ..self }
    }

    /// Adds earlier answers to a submission that has only one. Their text is `text[start..]`.
    fn after(mut self, text: &str, start: usize, mut earlier: Vec<Answer>) -> Self {
        if !earlier.is_empty() {
            self.input.text.push('\n');
            let moved = |offset: usize| offset - start + self.input.text.len();
            earlier.iter_mut().for_each(|answer| answer.span = moved(answer.span.start)..moved(answer.span.end));
            self.input.text.push_str(&text[start..]);
        }
        earlier.append(&mut self.answers);
        Self { answers: earlier, ..self }
    }

    fn summaries(&self) -> Vec<EditSummary> {
        summaries(&self.input.text, &self.patch())
    }

    fn plan(&self, workspace: &Workspace, options: &Options) -> Result<Plan, Error> {
        super::plan(workspace, &self.patch(), options)
    }

    /// The number of an insert that fitted, and that this answer has again in other words.
    fn reworded_insert(&self, kept: &KeptPatch) -> Option<usize> {
        let (old, new) = (summaries(&kept.text, &kept.patch()), self.summaries());
        let is_open =
            |old: &&EditSummary| !kept.failed.contains(&old.number) && !new.iter().any(|new| new.has_content_of(old));
        let fresh = Vec::from_iter(new.iter().filter(|new| !old.iter().any(|old| new.has_content_of(old))));
        old.iter().filter(is_open).find(|old| fresh.iter().any(|new| new.rewords(old))).map(|old| old.number)
    }

    /// The kept patch without the edits that this answer replaces, followed by this answer.
    ///
    /// A failed edit that the answer does not address stays and fails again, so that none is silently lost. Only an
    /// amendment with no edits gives up the failed ones.
    fn joined(&self, workspace: &Workspace, kept: &KeptPatch, options: &Options) -> Result<Self, Error> {
        let patch = kept.patch();
        let (old, new) = (summaries(&kept.text, &patch), self.summaries());
        let Pairing { repeated, corrected, replaced, .. } = Pairing::of(&new, &old, kept, &told(workspace)?);
        let is_cut_off = patch.is_cut_off();
        let mut dropped = &repeated | &corrected;
        if !is_cut_off {
            let gives_up = self.patch().faults.iter().any(|fault| fault.kind == FaultKind::NoEdit);
            dropped.extend(if gives_up { &kept.failed } else { &replaced });
        }
        let is_mended = kept.cut.is_subset(&dropped) && !(is_cut_off && new.is_empty());
        let without = |dropped: &BTreeSet<usize>| {
            let mut earlier = patch.answers_without(&kept.text, dropped);
            earlier.iter_mut().for_each(|answer| answer.is_mended |= is_mended);
            self.clone().related_as(Relation::Amends).after(&kept.text, 0, earlier)
        };
        let refused = |dropped: &BTreeSet<usize>| {
            let plan = without(dropped).plan(workspace, options)?;
            let numbers = plan.refusals.iter().filter_map(|it| it.edit?.checked_sub(old.len() - dropped.len()));
            Ok::<_, Error>(BTreeSet::from_iter(numbers.filter(|&number| number > 0)))
        };
        // A new edit that fails after a kept one, but fits without it, was written to replace it.
        for number in refused(&dropped)? {
            let redone = old.iter().filter(|old| new[number - 1].redoes(old)).map(|old| old.number);
            let fewer = &dropped | &BTreeSet::from_iter(redone);
            if fewer != dropped && !refused(&fewer)?.contains(&number) {
                dropped = fewer;
            }
        }
        Ok(without(&dropped))
    }

    /// What an answer that lacks the word `AMEND` is to the kept patch.
    fn guess(self, workspace: &Workspace, kept: &KeptPatch, options: &Options) -> Result<Self, Error> {
        let patch = kept.patch();
        let (old, new) = (summaries(&kept.text, &patch), self.summaries());
        let is_from_a_program = old.len().max(new.len()) > MAX_PARSED_EDITS;
        if new.is_empty() {
            return Ok(self);
        } else if is_from_a_program || matches!(kept.reason, KeepReason::Declined | KeepReason::Dismissed) {
            return Ok(self.related_as(Relation::Replaces));
        }
        let is_latest = kept.is_latest(workspace.state(), &workspace.lock()?)?;
        let may_join = is_latest && kept.reason != KeepReason::Unusable;
        let shares_a_file = new.iter().any(|new| old.iter().any(|old| new.path == old.path));
        if shares_a_file && !self.plan(workspace, options)?.refusals.is_empty() {
            let joined = self.joined(workspace, kept, options)?;
            if joined.plan(workspace, options)?.refusals.is_empty() {
                return Ok(if may_join { joined.related_as(Relation::PlainlyAmends) } else { self.unclear() });
            }
        }
        let told = told(workspace)?;
        let pairing = Pairing::of(&new, &old, kept, &told);
        if pairing.covered.len() + kept.failed.len() == old.len() {
            return Ok(self.related_as(Relation::Replaces));
        }
        let is_cut_off = !kept.cut.is_empty() && kept.cut.is_subset(&pairing.corrected);
        let is_plain = pairing.plain_corrections == new.len() || (is_cut_off && pairing.plain_corrections > 0);
        if may_join && is_plain && pairing.covered.is_empty() {
            return Ok(self.joined(workspace, kept, options)?.related_as(Relation::PlainlyAmends));
        }
        // Where no single edit is to blame, a correction can be any edit to a file that was spoken of.
        let has_no_culprit = kept.reason != KeepReason::Refused || !patch.faults.is_empty();
        let is_spoken_of = |edit: &EditSummary| names(&kept.text, &edit.path) || names(&told, &edit.path);
        let failed = || old.iter().filter(|old| kept.failed.contains(&old.number));
        let is_about_failure = |edit: &EditSummary| {
            (has_no_culprit && is_spoken_of(edit)) || failed().any(|failed| edit.bears_on(failed, &told))
        };
        let may_correct = !pairing.corrected.is_empty() || (is_latest && new.iter().any(is_about_failure));
        Ok(if may_correct { self.unclear() } else { self })
    }

    fn unclear(self) -> Self {
        self.related_as(Relation::Unclear)
    }
}

/// The last follow-up, if one waits.
fn told(workspace: &Workspace) -> Result<String, Error> {
    Ok(PendingFollowup::load(workspace.state())?.map(|waiting| waiting.message).unwrap_or_default())
}

/// Whether the text has the path, and not only a longer name that holds it.
fn names(text: &str, path: &str) -> bool {
    let is_in_name = |letter: char| letter.is_alphanumeric() || letter == '_';
    let stands_alone =
        |at: usize| !text[..at].ends_with(is_in_name) && !text[at + path.len()..].starts_with(is_in_name);
    text.match_indices(path).any(|(at, _)| stands_alone(at))
}
