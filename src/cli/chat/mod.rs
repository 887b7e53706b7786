//! `ap chat`: the loop with a web chat, run from the clipboard.

mod keyboard;
mod review;
mod transport;

use review::{AnswerReview, NextStep};
use transport::{Transport, UserEvent};

use super::context::ContextArgs;
use super::guards::{GuardArgs, GuardSettings};
use super::question::Keyboard;
use super::review::AnswerEditor;
use super::{Failure, Status, amend, place, question, undo};
use crate::chat::PendingFollowup;
use crate::ops::{Input, ReadOptions, Relation, Submission};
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
pub struct ChatArgs {
    #[command(flatten)]
    context: ContextArgs,
    #[command(flatten, next_help_heading = "Applying")]
    guards: GuardArgs,
    /// Apply every answer that fits and passes its checks, with no key
    #[arg(short, long, help_heading = "Applying")]
    yes: bool,
}

/// Of the arguments of `ap context`, these say where else a prompt goes.
fn hide_other_outputs(argument: clap::Arg) -> clap::Arg {
    let is_other_output = ["copy", "output", "list", "json"].contains(&argument.get_id().as_str());
    argument.hide(is_other_output)
}

struct ChatSession {
    workspace: Workspace,
    context: ContextArgs,
    options: Options,
    guarding: GuardSettings,
    transport: Transport,
    yes: bool,
    /// The last answer, if it may or may not amend the kept patch.
    unclear: Option<Input>,
}

impl ChatArgs {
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
        let transport = Transport::new();
        let mut session = ChatSession { workspace, context, options, guarding, transport, yes, unclear: None };
        let status = session.send_pack()?;
        if status != Status::Done {
            return Ok(status);
        } else if !session.context.since_last {
            // It was meant for another chat.
            PendingFollowup::clear(session.workspace.state())?;
        } else if !session.transport.has_sent() {
            session.send_followup("")?;
        }
        session.run()
    }
}

impl ChatSession {
    fn run(&mut self) -> Result<Status, Failure> {
        let mut next = NextStep::Wait;
        loop {
            let step = match next {
                NextStep::Quit => return Ok(Status::Done),
                NextStep::Take(answer) => self.take(answer, None),
                NextStep::Wait => {
                    let keys = self.keys();
                    let event = self.transport.wait(&self.workspace, self.transport.waiting_line(), keys)?;
                    self.act_on(event)
                }
            };
            // No failure of one round ends the chat.
            next = step.unwrap_or_else(|failure| {
                failure.print();
                NextStep::Wait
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

    fn act_on(&mut self, event: UserEvent) -> Result<NextStep, Failure> {
        match event {
            UserEvent::Answer(answer) => return Ok(NextStep::Take(answer)),
            UserEvent::Key(key @ ('a' | 's')) => {
                let answer = self.unclear.take().expect("these keys are offered for it");
                return self.take(answer, Some(key == 'a'));
            }
            UserEvent::Key('l') => return self.round(&amend::last(&self.workspace)?),
            UserEvent::Key('e') => self.edit_kept()?,
            UserEvent::Key('m') => self.say_more()?,
            UserEvent::Key('r') => self.transport.send_again(&self.workspace)?,
            UserEvent::Key('u') => {
                let reverted = place::lock(&self.workspace)?.undo(None)?;
                undo::RevertArgs::default().tell(&self.workspace, reverted, true)?;
                self.send_followup("")?;
            }
            UserEvent::Key(_) => return Ok(NextStep::Quit),
        }
        Ok(NextStep::Wait)
    }

    fn take(&mut self, answer: Input, amends: Option<bool>) -> Result<NextStep, Failure> {
        let reading = ReadOptions { format: None, needs_end: true, amends };
        let submission = Submission::new(&self.workspace, answer, reading, &self.options)?;
        self.unclear = (submission.relation == Relation::Unclear).then(|| submission.input.clone());
        self.round(&submission)
    }

    /// Whatever comes of the round, what the chat has to hear is on the clipboard afterwards.
    fn round(&mut self, submission: &Submission) -> Result<NextStep, Failure> {
        PendingFollowup::clear(self.workspace.state())?;
        let next = AnswerReview::run(self, submission).unwrap_or_else(|failure| {
            failure.print();
            NextStep::Wait
        });
        if matches!(next, NextStep::Wait) {
            self.send_followup("")?;
        }
        Ok(next)
    }

    fn edit_kept(&mut self) -> Result<(), Failure> {
        let (workspace, submission) = (&self.workspace, &amend::last(&self.workspace)?);
        if submission.patch().is_cut_off() {
            return Err(Failure::refused("cut-off", "the kept patch was cut off, and the model has to finish it"));
        }
        let editing =
            AnswerEditor { workspace, submission, options: &self.options, guarding: &self.guarding, yes: false };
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
        let Some(waiting) = PendingFollowup::load(self.workspace.state())? else { return Ok(false) };
        self.transport.send(&self.workspace, waiting.text() + more)?;
        Ok(true)
    }

    fn send_pack(&mut self) -> Result<Status, Failure> {
        let (transport, workspace) = (&mut self.transport, &self.workspace);
        self.context.pack_for(workspace, &mut |text| transport.put(workspace, text))
    }
}

/// None if the user thinks better of it.
fn ask_for_words() -> Option<String> {
    let words = question::editor().ok()?.readline("Say: ").ok()?;
    Some(words.trim().to_owned()).filter(|words| !words.is_empty())
}
