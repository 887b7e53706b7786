//! `ap chat`: the loop with a web chat, run from the clipboard.

mod keyboard;
mod review;
mod session;
mod transport;

use review::{AnswerReview, NextStep};
use session::{ChatSession, ask_for_words};
use transport::{Transport, UserEvent};

use super::context::ContextArgs;
use super::guards::GuardArgs;
use super::{Failure, Status, amend, place, question, undo};
use crate::chat::PendingFollowup;
use crate::ops::{Input, ReadOptions, Relation, Submission};
use crate::plan::Options;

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

/// Sends prompts, and waits for answers and keys.
struct ChatLoop {
    session: ChatSession,
    context: ContextArgs,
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
        let guard_settings = guards.with_settings(workspace.root(), false)?;
        let options = Options { encoding: context.encoding, ..Options::default() };
        let transport = Transport::new();
        let session = ChatSession { workspace, options, guard_settings, transport, yes };
        let mut chat = ChatLoop { session, context, unclear: None };
        let status = chat.send_pack(None)?;
        if status != Status::Done {
            return Ok(status);
        } else if !chat.context.since_last {
            // It was meant for another chat.
            PendingFollowup::clear(chat.session.workspace.state())?;
        } else if !chat.session.transport.has_sent() {
            chat.send_followup()?;
        }
        chat.run()
    }
}

impl ChatLoop {
    fn run(&mut self) -> Result<Status, Failure> {
        let mut next = NextStep::Wait;
        loop {
            let step = match next {
                NextStep::Quit => return Ok(Status::Done),
                NextStep::Take(answer) => self.take(answer, None),
                NextStep::Wait => {
                    let keys = self.keys();
                    let event = self.session.transport.wait(
                        &self.session.workspace,
                        self.session.transport.waiting_line(),
                        &keys,
                    )?;
                    self.act_on(event)
                }
            };
            // No failure of one round ends the chat.
            next = step.unwrap_or_else(|failure| {
                self.session.print(failure);
                NextStep::Wait
            });
        }
    }

    fn keys(&self) -> Vec<(char, &'static str)> {
        let mut keys = vec![('m', "say more"), ('u', "undo")];
        if self.unclear.is_some() {
            keys = vec![('a', "add it to the kept edits"), ('s', "take it by itself")];
        } else if amend::last(&self.session.workspace).is_ok() {
            keys.extend([('l', "retry the last patch"), ('e', "edit it")]);
        }
        keys.extend([('r', "recopy"), ('q', "quit")]);
        keys
    }

    fn act_on(&mut self, event: UserEvent) -> Result<NextStep, Failure> {
        match event {
            UserEvent::Answer(answer) => return Ok(NextStep::Take(answer)),
            UserEvent::Key(key @ ('a' | 's')) => {
                let answer = self.unclear.take().expect("these keys are offered for it");
                return self.take(answer, Some(key == 'a'));
            }
            UserEvent::Key('l') => return self.review(&amend::last(&self.session.workspace)?),
            UserEvent::Key('e') => self.edit_kept()?,
            UserEvent::Key('m') => self.say_more()?,
            UserEvent::Key('r') => self.session.transport.send_again(&self.session.workspace)?,
            UserEvent::Key('u') => {
                let reverted = place::lock(&self.session.workspace)?.undo(None)?;
                undo::RevertArgs::default().tell(&self.session.workspace, reverted, true)?;
                self.send_followup()?;
            }
            UserEvent::Key(_) => return Ok(NextStep::Quit),
        }
        Ok(NextStep::Wait)
    }

    fn take(&mut self, answer: Input, amends: Option<bool>) -> Result<NextStep, Failure> {
        let reading = ReadOptions { format: None, needs_end: true, amends };
        let submission = Submission::new(&self.session.workspace, answer, reading, &self.session.options)?;
        self.unclear = (submission.relation == Relation::Unclear).then(|| submission.input.clone());
        self.review(&submission)
    }

    /// However the review ends, the follow-up for the chat is on the clipboard afterwards.
    fn review(&mut self, submission: &Submission) -> Result<NextStep, Failure> {
        PendingFollowup::clear(self.session.workspace.state())?;
        let next = AnswerReview::run(&mut self.session, submission).unwrap_or_else(|failure| {
            self.session.print(failure);
            NextStep::Wait
        });
        if matches!(next, NextStep::Wait) {
            self.send_followup()?;
        }
        Ok(next)
    }

    fn edit_kept(&mut self) -> Result<(), Failure> {
        let submission = amend::last(&self.session.workspace)?;
        if submission.patch().is_cut_off() {
            return Err(Failure::refused("cut-off", "the kept patch was cut off, and the model has to finish it"));
        }
        self.session.edit(&submission).unwrap_or_else(|failure| self.session.print(failure));
        self.send_followup()
    }

    /// After what waits for the chat, and what has changed in the files.
    fn say_more(&mut self) -> Result<(), Failure> {
        let Some(words) = ask_for_words() else { return Ok(()) };
        self.context.go_on_with(words);
        self.send_pack(PendingFollowup::load(self.session.workspace.state())?).map(drop)
    }

    fn send_followup(&mut self) -> Result<(), Failure> {
        let Some(waiting) = PendingFollowup::load(self.session.workspace.state())? else { return Ok(()) };
        self.session.transport.send(&self.session.workspace, waiting.text())
    }

    /// The reply that waits goes before the pack's first part.
    fn send_pack(&mut self, mut waiting: Option<PendingFollowup>) -> Result<Status, Failure> {
        let (transport, workspace) = (&mut self.session.transport, &self.session.workspace);
        self.context.pack_for(workspace, &mut |text| match waiting.take() {
            Some(reply) => Ok(transport.put(workspace, reply.text() + "\n" + &text)? + ", after the last reply"),
            None => transport.put(workspace, text),
        })
    }
}
