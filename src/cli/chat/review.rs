//! One answer: show it, check it, and do what the user's key says.

use super::transport::UserEvent;
use super::{ChatSession, ask_for_words};
use crate::chat::Followup;
use crate::cli::guards::GuardSettings;
use crate::cli::pick::{Declined, PickArgs};
use crate::cli::question::Keyboard;
use crate::cli::report::ReportArgs;
use crate::cli::{Failure, output, place};
use crate::ops::{self, Input, Job, KeepReason, Prepared, Submission};
use crate::plan::Plan;
use crate::report::{Ending, Paint, counted, diff, visible};
use crate::workspace::Workspace;

const FITS: [(char, &str); 6] =
    [('y', "apply"), ('c', "and commit"), ('p', "pick"), ('e', "edit"), ('m', "ask for more"), ('n', "no")];

pub enum NextStep {
    Wait,
    Take(Input),
    Quit,
}

pub struct AnswerReview<'a> {
    session: &'a mut ChatSession,
    submission: &'a Submission,
    job: Job<'a>,
    prepared: Prepared<'a>,
    diff: String,
}

impl AnswerReview<'_> {
    pub fn run(session: &mut ChatSession, submission: &Submission) -> Result<NextStep, Failure> {
        let (patch, options) = (submission.patch(), session.options.clone());
        let job = Job { text: &submission.input.text, patch: &patch, options: &options, partial: false };
        let prepared = job.prepare(&session.workspace, &place::lock(&session.workspace)?)?;
        let diff = diff_of(&session.workspace, &prepared.plan)?;
        let mut round = AnswerReview { session, submission, job, prepared, diff };
        if round.prepared.ending() != Ending::WouldApply {
            return round.conclude(&GuardSettings::default());
        }
        round.show()?;
        if round.session.yes {
            return round.conclude(&round.session.guard_settings);
        }
        let guard_settings = round.session.guard_settings.try_first(&round.prepared, &round.session.workspace)?;
        round.ask(&guard_settings)
    }

    fn show(&self) -> Result<(), Failure> {
        let (patch, changes) = (self.job.patch, &self.diff);
        let title = patch.summary.as_deref().map_or(String::new(), |it| Paint::Strong.on(visible(it)) + "\n");
        let findings = self.prepared.findings(&self.submission.input.name, Ending::WouldApply);
        let summary = findings.summary(false);
        output::print(&format!("{title}{changes}\n{}", summary.trim_end_matches(&findings.last_line())))
    }

    fn ask(&mut self, guard_settings: &GuardSettings) -> Result<NextStep, Failure> {
        let question = format!("Apply {}?", counted(self.job.patch.edits().count(), "edit"));
        loop {
            let tried = match self.session.transport.wait(&self.session.workspace, &question, &FITS)? {
                UserEvent::Key('y') => return self.accept(guard_settings),
                UserEvent::Key('c') => return self.accept(&guard_settings.clone().committing()),
                UserEvent::Key('p') => self.pick(),
                UserEvent::Key('e') => self.session.edit(self.submission).map(|()| NextStep::Wait),
                UserEvent::Key('m') => match ask_for_words() {
                    Some(wish) => {
                        Followup::Wish(&wish).record(self.session.workspace.state())?;
                        return self.keep(KeepReason::NotEnough, NextStep::Wait);
                    }
                    None => continue,
                },
                UserEvent::Key('n') => return self.keep(KeepReason::Declined, NextStep::Wait),
                UserEvent::Key(_) => return self.keep(KeepReason::Declined, NextStep::Quit),
                // The user has asked for more in the chat itself.
                UserEvent::Answer(answer) => return self.keep(KeepReason::NotEnough, NextStep::Take(answer)),
            };
            match tried {
                Err(failure) if matches!(failure.code, "declined" | "no-answer" | "no-editor") => _ = failure.print(),
                tried => return tried,
            }
        }
    }

    fn keep(&self, reason: KeepReason, next: NextStep) -> Result<NextStep, Failure> {
        let workspace = &self.session.workspace;
        self.prepared.keep(reason, workspace, &place::lock(workspace)?)?;
        Ok(next)
    }

    /// Plans anew, since a check gives the files new times. Only what was shown and checked is written.
    fn accept(&mut self, guard_settings: &GuardSettings) -> Result<NextStep, Failure> {
        let workspace = &self.session.workspace;
        let now = self.job.prepare(workspace, &place::lock(workspace)?)?;
        let old_bytes =
            |plan: &Plan| Vec::from_iter(plan.files.iter().map(|it| it.bytes.as_ref().map(|it| it.old.clone())));
        if old_bytes(&now.plan) == old_bytes(&self.prepared.plan) && diff_of(workspace, &now.plan)? == self.diff {
            return self.write(&now, &Declined::default(), guard_settings);
        }
        output::note("the files have changed since the diff was shown, so nothing was written yet");
        AnswerReview::run(self.session, self.submission)
    }

    fn conclude(&self, guard_settings: &GuardSettings) -> Result<NextStep, Failure> {
        self.write(&self.prepared, &Declined::default(), guard_settings)
    }

    fn write(
        &self,
        prepared: &Prepared<'_>,
        declined: &Declined,
        guard_settings: &GuardSettings,
    ) -> Result<NextStep, Failure> {
        let (ending, guarded) = guard_settings.conclude(prepared, declined, &self.session.workspace)?;
        let findings = prepared.findings(&self.submission.input.name, ending);
        if !prepared.patch().only_asks() {
            guarded.tell(&ReportArgs::new(false), &findings)?;
        }
        output::remark(&findings.requests());
        declined.record(&self.session.workspace, ending, true)?;
        if ending.number().is_some() {
            self.session.note_applied(false)?;
        }
        Ok(NextStep::Wait)
    }

    /// A part of the patch is checked anew.
    fn pick(&self) -> Result<NextStep, Failure> {
        let (workspace, mut options) = (&self.session.workspace, self.job.options.clone());
        let Job { text, patch, .. } = self.job;
        output::remark("For each edit, type y or n and press Enter. After n you can give the model a reason.\n");
        let declined = PickArgs::one_by_one().choose(workspace, &Keyboard::standard, text, patch, &mut options)?;
        let prepared = Job { options: &options, ..self.job }.prepare(workspace, &place::lock(workspace)?)?;
        self.write(&prepared, &declined, &self.session.guard_settings)
    }
}

fn diff_of(workspace: &Workspace, plan: &Plan) -> Result<String, Failure> {
    Ok(diff::colored(&ops::preview(workspace, plan)?))
}
