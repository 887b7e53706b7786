//! `ap chat`: the loop with a web chat, run from the clipboard.

mod courier;
mod keyboard;
mod round;

use courier::{Courier, Event};
use round::{Next, Round};

use super::context::Context;
use super::guarding::{GuardArguments, Guarding};
use super::question::Keyboard;
use super::review::Editing;
use super::{Failure, Status, amending, place, question, undo};
use crate::context::Waiting;
use crate::ops::{Input, Reading, Relation, Submission};
use crate::plan::Options;
use crate::workspace::Workspace;

/// Copy the prompt, watch the clipboard for answers, and apply each on one key
#[derive(clap::Args)]
#[command(
    about = "Copy the prompt, watch the clipboard for answers, and apply each on one key",
    after_help = "Examples:
  ap chat src/ -m 'Reject empty names'
  ap chat -m 'Reject empty names' --test 'cargo test' --commit
  ap chat --since-last      go on with the last chat",
    mut_args = hide_other_outputs
)]
pub struct Chat {
    #[command(flatten)]
    context: Context,
    #[command(flatten, next_help_heading = "Applying")]
    guards: GuardArguments,
    /// Apply every answer that fits and passes its checks, with no key
    #[arg(short, long, help_heading = "Applying")]
    yes: bool,
}

/// Of the arguments of `ap context`, these say where else a prompt goes.
fn hide_other_outputs(argument: clap::Arg) -> clap::Arg {
    let is_other_output = ["copy", "output", "list", "json"].contains(&argument.get_id().as_str());
    argument.hide(is_other_output)
}

struct Session {
    workspace: Workspace,
    context: Context,
    options: Options,
    guarding: Guarding,
    courier: Courier,
    yes: bool,
    /// The last answer, if it may or may not amend the kept patch.
    unclear: Option<Input>,
}

impl Chat {
    pub fn run(self) -> Result<Status, Failure> {
        let Self { context, guards, yes } = self;
        if context.list || context.json || context.output.is_some() {
            return Err(Failure::usage("input", "--list, --json and --output belong to `ap context`"));
        } else if !question::has_terminal() {
            let failure = Failure::usage("terminal", "`ap chat` needs a terminal");
            return Err(failure.help("In a script, use `ap context`, `ap apply` and `ap followup`."));
        }
        let workspace = context.workspace()?;
        let guarding = guards.with_settings(workspace.root(), false)?;
        let options = Options { encoding: context.encoding, ..Options::default() };
        let courier = Courier::new();
        let mut session = Session { workspace, context, options, guarding, courier, yes, unclear: None };
        let status = session.send_pack()?;
        if status != Status::Done {
            return Ok(status);
        } else if !session.context.since_last {
            // It was meant for another chat.
            Waiting::clear(session.workspace.state())?;
        } else if !session.courier.has_sent() {
            session.send_followup("")?;
        }
        session.run()
    }
}

impl Session {
    fn run(&mut self) -> Result<Status, Failure> {
        let mut next = Next::Wait;
        loop {
            let step = match next {
                Next::Quit => return Ok(Status::Done),
                Next::Take(answer) => self.take(answer, None),
                Next::Wait => {
                    let keys = self.keys();
                    let event = self.courier.wait(&self.workspace, self.courier.waiting_line(), keys)?;
                    self.act_on(event)
                }
            };
            // No failure of one round ends the chat.
            next = step.unwrap_or_else(|failure| {
                failure.print();
                Next::Wait
            });
        }
    }

    fn keys(&self) -> &'static [(char, &'static str)] {
        const USUAL: [(char, &str); 6] =
            [('m', "say more"), ('u', "undo"), ('r', "recopy"), ('l', "last patch"), ('e', "edit it"), ('q', "quit")];
        const UNCLEAR: [(char, &str); 4] =
            [('a', "add it to the kept edits"), ('s', "take it by itself"), ('r', "recopy"), ('q', "quit")];
        if self.unclear.is_some() { &UNCLEAR } else { &USUAL }
    }

    fn act_on(&mut self, event: Event) -> Result<Next, Failure> {
        match event {
            Event::Answer(answer) => return Ok(Next::Take(answer)),
            Event::Key(key @ ('a' | 's')) => {
                let answer = self.unclear.take().expect("these keys are offered for it");
                return self.take(answer, Some(key == 'a'));
            }
            Event::Key('l') => return self.round(&amending::last(&self.workspace)?),
            Event::Key('e') => self.edit_kept()?,
            Event::Key('m') => self.say_more()?,
            Event::Key('r') => self.courier.send_again(&self.workspace)?,
            Event::Key('u') => {
                let reverted = place::lock(&self.workspace)?.undo(None)?;
                undo::Options::default().tell(&self.workspace, reverted, true)?;
                self.send_followup("")?;
            }
            Event::Key(_) => return Ok(Next::Quit),
        }
        Ok(Next::Wait)
    }

    fn take(&mut self, answer: Input, amends: Option<bool>) -> Result<Next, Failure> {
        let reading = Reading { format: None, needs_end: true, amends };
        let submission = Submission::new(&self.workspace, answer, reading, &self.options)?;
        self.unclear = (submission.relation == Relation::Unclear).then(|| submission.input.clone());
        self.round(&submission)
    }

    /// Whatever comes of the round, what the chat has to hear is on the clipboard afterwards.
    fn round(&mut self, submission: &Submission) -> Result<Next, Failure> {
        Waiting::clear(self.workspace.state())?;
        let next = Round::run(self, submission).unwrap_or_else(|failure| {
            failure.print();
            Next::Wait
        });
        if matches!(next, Next::Wait) {
            self.send_followup("")?;
        }
        Ok(next)
    }

    fn edit_kept(&mut self) -> Result<(), Failure> {
        let (workspace, submission) = (&self.workspace, &amending::last(&self.workspace)?);
        if submission.patch().is_cut_off() {
            return Err(Failure::refused("cut-off", "the kept patch was cut off, and the model has to finish it"));
        }
        let editing = Editing { workspace, submission, options: &self.options, guarding: &self.guarding, yes: false };
        let edited = editing.run(Keyboard::standard());
        self.send_followup("").and(edited.map(drop))
    }

    /// With what waits for the chat, or else with what has changed in the files.
    fn say_more(&mut self) -> Result<(), Failure> {
        let Some(words) = ask_for_words() else { return Ok(()) };
        if !self.send_followup(&format!("\n{words}\n"))? {
            self.context.go_on_with(words);
            self.send_pack()?;
        }
        Ok(())
    }

    /// Gives whether there was one.
    fn send_followup(&mut self, more: &str) -> Result<bool, Failure> {
        let Some(waiting) = Waiting::load(self.workspace.state())? else { return Ok(false) };
        self.courier.send(&self.workspace, waiting.text() + more)?;
        Ok(true)
    }

    fn send_pack(&mut self) -> Result<Status, Failure> {
        let (courier, workspace) = (&mut self.courier, &self.workspace);
        self.context.pack_for(workspace, &mut |text| courier.put(workspace, text))
    }
}

/// None if the user thinks better of it.
fn ask_for_words() -> Option<String> {
    let words = question::editor().ok()?.readline("Say: ").ok()?;
    Some(words.trim().to_owned()).filter(|words| !words.is_empty())
}
