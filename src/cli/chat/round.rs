//! One answer: show it, check it, and do what the user's key says.

use super::courier::Event;
use super::{Session, ask_for_words};
use crate::cli::choosing::{Choosing, Declined};
use crate::cli::guarding::Guarding;
use crate::cli::question::Keyboard;
use crate::cli::review::Editing;
use crate::cli::telling::Telling;
use crate::cli::{Failure, output, place};
use crate::context::Followup;
use crate::ops::{self, Input, Job, Prepared, Setback, Submission};
use crate::plan::Plan;
use crate::report::{Ending, Paint, counted, diff, visible};
use crate::workspace::Workspace;

const FITS: [(char, &str); 6] =
    [('y', "apply"), ('c', "and commit"), ('p', "pick"), ('e', "edit"), ('m', "ask for more"), ('n', "no")];

pub enum Next {
    Wait,
    Take(Input),
    Quit,
}

pub struct Round<'a> {
    session: &'a mut Session,
    submission: &'a Submission,
    job: Job<'a>,
    prepared: Prepared<'a>,
    diff: String,
}

impl Round<'_> {
    pub fn run(session: &mut Session, submission: &Submission) -> Result<Next, Failure> {
        let (patch, options) = (submission.patch(), session.options.clone());
        let job = Job { text: &submission.input.text, patch: &patch, options: &options, partial: false };
        let prepared = job.prepare(&session.workspace, &place::lock(&session.workspace)?)?;
        let diff = diff_of(&session.workspace, &prepared.plan)?;
        let mut round = Round { session, submission, job, prepared, diff };
        if round.prepared.ending() != Ending::WouldApply {
            return round.conclude(&Guarding::default());
        }
        round.show()?;
        if round.session.yes {
            return round.conclude(&round.session.guarding);
        }
        let guarding = round.session.guarding.try_first(&round.prepared, &round.session.workspace)?;
        round.ask(&guarding)
    }

    fn show(&self) -> Result<(), Failure> {
        let (patch, changes) = (self.job.patch, &self.diff);
        let title = patch.summary.as_deref().map_or(String::new(), |it| Paint::Strong.on(visible(it)) + "\n");
        let findings = self.prepared.findings(&self.submission.input.name, Ending::WouldApply);
        let summary = findings.summary(false);
        output::print(&format!("{title}{changes}\n{}", summary.trim_end_matches(&findings.last_line())))
    }

    fn ask(&mut self, guarding: &Guarding) -> Result<Next, Failure> {
        let question = format!("Apply {}?", counted(self.job.patch.edits().count(), "edit"));
        loop {
            let tried = match self.session.courier.wait(&self.session.workspace, &question, &FITS)? {
                Event::Key('y') => return self.accept(guarding),
                Event::Key('c') => return self.accept(&guarding.clone().committing()),
                Event::Key('p') => self.pick(),
                Event::Key('e') => self.edit(),
                Event::Key('m') => match ask_for_words() {
                    Some(wish) => {
                        Followup::Wish(&wish).record(self.session.workspace.state())?;
                        return self.keep(Setback::NotEnough, Next::Wait);
                    }
                    None => continue,
                },
                Event::Key('n') => return self.keep(Setback::Declined, Next::Wait),
                Event::Key(_) => return self.keep(Setback::Declined, Next::Quit),
                // The user has asked for more in the chat itself.
                Event::Answer(answer) => return self.keep(Setback::NotEnough, Next::Take(answer)),
            };
            match tried {
                Err(failure) if matches!(failure.code, "declined" | "no-answer" | "no-editor") => _ = failure.print(),
                tried => return tried,
            }
        }
    }

    fn keep(&self, setback: Setback, next: Next) -> Result<Next, Failure> {
        let workspace = &self.session.workspace;
        self.prepared.keep(setback, workspace, &place::lock(workspace)?)?;
        Ok(next)
    }

    /// Plans anew, since a check gives the files new times. Only what was shown and checked is written.
    fn accept(&mut self, guarding: &Guarding) -> Result<Next, Failure> {
        let workspace = &self.session.workspace;
        let now = self.job.prepare(workspace, &place::lock(workspace)?)?;
        let old_bytes =
            |plan: &Plan| Vec::from_iter(plan.files.iter().map(|it| it.bytes.as_ref().map(|it| it.old.clone())));
        if old_bytes(&now.plan) == old_bytes(&self.prepared.plan) && diff_of(workspace, &now.plan)? == self.diff {
            return self.write(&now, &Declined::default(), guarding);
        }
        output::note("the files have changed since the diff was shown, so nothing was written yet");
        Round::run(self.session, self.submission)
    }

    fn conclude(&self, guarding: &Guarding) -> Result<Next, Failure> {
        self.write(&self.prepared, &Declined::default(), guarding)
    }

    fn write(&self, prepared: &Prepared<'_>, declined: &Declined, guarding: &Guarding) -> Result<Next, Failure> {
        let (ending, guarded) = guarding.conclude(prepared, declined, &self.session.workspace)?;
        if !prepared.patch().only_asks() {
            guarded.tell(&Telling::new(false), &prepared.findings(&self.submission.input.name, ending))?;
        }
        for ask in &self.job.patch.asks {
            output::remark(&format!("The model asks: {} {}\n", ask.keyword(), visible(ask.value())));
        }
        declined.record(&self.session.workspace, ending, true).map(|()| Next::Wait)
    }

    /// A part of the patch is checked anew.
    fn pick(&self) -> Result<Next, Failure> {
        let (workspace, mut options) = (&self.session.workspace, self.job.options.clone());
        let Job { text, patch, .. } = self.job;
        let declined = Choosing::one_by_one().choose(workspace, &Keyboard::standard, text, patch, &mut options)?;
        let prepared = Job { options: &options, ..self.job }.prepare(workspace, &place::lock(workspace)?)?;
        self.write(&prepared, &declined, &self.session.guarding)
    }

    fn edit(&self) -> Result<Next, Failure> {
        let Session { workspace, options, guarding, .. } = &*self.session;
        let editing = Editing { workspace, options, guarding, submission: self.submission, yes: false };
        editing.run(Keyboard::standard()).map(|_| Next::Wait)
    }
}

fn diff_of(workspace: &Workspace, plan: &Plan) -> Result<String, Failure> {
    Ok(diff::colored(&ops::preview(workspace, plan)?))
}
