//! The one loop: ask the model, act on its reply, and tell it what failed.

pub mod aside;
mod calls;
pub mod plan;
pub mod progress;
mod request;
pub mod routing;
mod skills;
pub mod subagent;
mod user;

use std::sync::Arc;
use std::time::SystemTime;

use crate::agent::edit::Edited;
use crate::agent::library::Library;
use crate::agent::permissions::Action;
use crate::agent::prompt::{Attachment, Steering};
use crate::agent::tools::ToolError;
use crate::agent::{AgentError, Conversation, Ending, Environment, Event, Kind, Mode, Receiver};
use crate::git::ObjectId;
use crate::model::{Choice, Client, Fault, Message, Model, Reply, Stop, without_keys};
use progress::Watch;

const CUT_OFF: &str = "Your reply was cut off at the limit for output, so no patch was applied and no tool ran. \
                       Send less at once: apply the first files with the patch tool, or use shorter snippets.";
const BROKEN: &str = "Your reply did not end normally, so no patch was applied and no tool ran. Send it again.";
const EMPTY: &str = "Your reply was empty. Go on with the task, or say what you did if it is done.";
const NO_RESULT: &str = "This call was interrupted. It may have run in part, or not at all.";

pub struct Agent {
    pub environment: Arc<Environment>,
    pub mode: Mode,
    pub library: Arc<Library>,
    /// For the next message.
    pub attachments: Vec<Attachment>,
    pub steering: Steering,
    pub conversation: Conversation,
    pub receiver: Arc<dyn Receiver>,
    /// Whether the checks must pass even if the model changes nothing.
    pub must_pass: bool,
    pub client: Client,
    /// The model's window in tokens, less if a request has overflowed it.
    pub window: usize,
    pub offers_tools: bool,
}

/// What the steps of one turn know of each other.
struct Turn {
    /// The files that need no check: those before it, if they are known.
    start: Option<ObjectId>,
    /// The files that a check last failed on.
    failing: Option<ObjectId>,
    /// Whether the last patch in a reply's text was refused, with no change since.
    is_refused: bool,
    /// The text of the replies that the next one continues.
    paused: String,
    watch: Watch,
}

impl Agent {
    /// An agent on the mode's model, or else on the session's.
    pub fn new(
        environment: Arc<Environment>,
        steering: Steering,
        mode: &str,
        conversation: Conversation,
        receiver: Arc<dyn Receiver>,
    ) -> Result<Self, AgentError> {
        let (mode, remarks) = steering.mode(mode, &environment.config)?;
        let client = Client::new(Model::resolve(mode.choice(&environment.session), &environment.config)?)?;
        let (window, offers_tools) = (client.model().context, client.model().tools);
        let agent = Self {
            library: steering.library.clone(),
            attachments: Vec::new(),
            environment,
            mode,
            steering,
            conversation,
            receiver,
            must_pass: false,
            client,
            window,
            offers_tools,
        };
        agent.introduce_mode(&remarks).map(|()| agent)
    }

    pub fn model(&self) -> &Model {
        self.client.model()
    }

    pub fn switch_model(&mut self, choice: Choice) -> Result<(), AgentError> {
        self.client = Client::new(Model::resolve(choice, &self.environment.config)?)?;
        (self.window, self.offers_tools) = (self.model().context, self.model().tools);
        Ok(())
    }

    pub fn emit(&self, event: Event) {
        self.receiver.event(event);
    }

    /// Takes a message from the user, and works until the model has finished or must stop.
    pub fn turn(&mut self, words: &str) -> Result<Ending, AgentError> {
        let (start, words) = (self.environment.session.worktree.last_tree()?, &*without_keys(words));
        self.close_calls()?;
        let is_first = self.conversation.last_asked().is_none();
        let message = self.compose(words, is_first)?;
        self.conversation.push(Kind::Asked(words.into()), message)?;
        self.environment.session.update(|record| {
            record.used = SystemTime::now();
            if record.title.is_empty() {
                record.title = words.trim().lines().next().unwrap_or_default().into();
            }
        })?;
        self.work(Some(start), None)
    }

    /// Goes on with a turn that a crash, an error or a limit ended.
    pub fn resume(&mut self) -> Result<Ending, AgentError> {
        self.environment.session.update(|record| record.used = SystemTime::now())?;
        self.close_calls()?;
        // Its patch may not have been applied. If it was, applying it again changes nothing.
        let unheeded = match self.conversation.messages().last() {
            Some(Message::Assistant(reply)) if reply.stop != Stop::Refused => Some(reply.clone()),
            _ => None,
        };
        let session = &self.environment.session;
        let is_untouched = session.worktree.last_checkpoint()? == session.record().start;
        self.work(Some(session.worktree.last_tree()?).filter(|_| is_untouched), unheeded)
    }

    /// Tells the model something with the next request, and asks for no reply.
    pub fn note(&mut self, text: &str) -> Result<(), AgentError> {
        self.close_calls()?;
        self.conversation.push(Kind::Plain, Message::user(text))
    }

    /// Whether the lists, a grant or the user allow the action.
    pub fn permit(&self, action: Action) -> Result<(), ToolError> {
        let only_reads = |script: &str| self.environment.is_only_read_by(script);
        let denial = self.environment.permissions.denial(action, only_reads, &*self.receiver);
        denial.map_err(AgentError::from)?.map_or(Ok(()), |words| Err(ToolError::Failed(words)))
    }

    /// The APIs want a result for every call before anything else is said.
    pub fn close_calls(&mut self) -> Result<(), AgentError> {
        self.conversation.unanswered().to_vec().into_iter().try_for_each(|call| {
            self.conversation
                .push(Kind::Plain, Message::Tool { call_id: call.id, text: NO_RESULT.into(), failed: true })
        })
    }

    fn work(&mut self, start: Option<ObjectId>, mut unheeded: Option<Reply>) -> Result<Ending, AgentError> {
        let paused = self.conversation.paused_text();
        let mut turn = Turn { start, failing: None, is_refused: false, paused, watch: Watch::default() };
        loop {
            let reply = match (unheeded.take(), self.environment.stop()) {
                (Some(reply), _) => reply,
                (None, Some(ending)) => return Ok(ending),
                (None, None) => match self.ask_model() {
                    Err(AgentError::Model(error)) if error.fault == Fault::Cancelled => return Ok(Ending::Interrupted),
                    reply => reply?,
                },
            };
            if let Some(ending) = self.act_on(&reply, &mut turn)? {
                return Ok(ending);
            }
        }
    }

    fn act_on(&mut self, reply: &Reply, turn: &mut Turn) -> Result<Option<Ending>, AgentError> {
        let before = self.environment.session.worktree.last_tree()?;
        let text = std::mem::take(&mut turn.paused) + &reply.text;
        match reply.stop {
            Stop::Done => self.carry_out_reply(reply, &text, before, turn),
            Stop::Refused => {
                self.emit(Event::Notice { text: &format!("the server's stop reason: {}", reply.stop_reason) });
                Ok(Some(Ending::Declined))
            }
            Stop::Paused => {
                turn.paused = text;
                Ok(turn.watch.observe(&reply.text, None::<()>))
            }
            Stop::CutOff | Stop::Broken | Stop::Empty => {
                let kept = if reply.stop == Stop::CutOff { self.keep_cut_off(&text)? } else { None };
                turn.is_refused |= kept.is_some();
                self.refuse(&match reply.stop {
                    Stop::CutOff => kept.unwrap_or_else(|| CUT_OFF.into()),
                    Stop::Empty => EMPTY.into(),
                    _ => format!("{BROKEN} The server's stop reason: {}", reply.stop_reason),
                })?;
                Ok(turn.watch.observe((&before, &reply.text), Some(&before)))
            }
        }
    }

    /// Applies the patch of a whole reply, and runs its calls. `before` names the files as the reply found them.
    fn carry_out_reply(
        &mut self,
        reply: &Reply,
        text: &str,
        before: ObjectId,
        turn: &mut Turn,
    ) -> Result<Option<Ending>, AgentError> {
        let edited = self.edit(text)?;
        let calls = self.run_calls(&reply.calls)?;
        let files = self.environment.session.worktree.last_tree()?;
        turn.is_refused &= files == before && !matches!(edited, Edited::Applied(_));
        match &edited {
            Edited::Refused(message) => {
                self.refuse(message)?;
                turn.is_refused = true;
            }
            Edited::Forbidden(message) => self.refuse(message)?,
            Edited::NoPatch | Edited::Applied(_) => {}
        }
        let is_refused = matches!(edited, Edited::Refused(_));
        if let Some(asked) = self.asked_files(text)? {
            let ending = turn.watch.observe((&files, &asked), None::<()>);
            return self.conversation.push(Kind::Plain, Message::user(asked)).map(|()| ending);
        } else if reply.calls.is_empty() && !is_refused {
            return self.settle(files, matches!(edited, Edited::Applied(_)), turn);
        }
        // A change is known by the files that it leaves, so that going back and forth is seen as a repeat.
        let idle = (files == before).then_some((calls.gist, is_refused.then_some(&reply.text)));
        Ok(turn.watch.observe((&files, idle), (idle.is_some() && calls.all_failed).then_some(&files)))
    }

    /// The model has finished. The turn ends, unless a check fails in a way that the model has not been told.
    fn settle(&mut self, files: ObjectId, has_patched: bool, turn: &mut Turn) -> Result<Option<Ending>, AgentError> {
        if turn.is_refused {
            return Ok(Some(Ending::PatchRefused));
        } else if turn.failing.as_ref() == Some(&files) && !has_patched {
            return Ok(Some(Ending::ChecksFail));
        } else if !self.mode.powers.are_checked()
            || self.steering.defers_checks
            || (turn.start.as_ref() == Some(&files) && !has_patched && !self.must_pass)
        {
            return Ok(Some(Ending::Done));
        }
        let failure = self.check()?;
        if self.environment.cancel.is_cancelled() {
            return Ok(Some(Ending::Interrupted));
        }
        let Some(message) = failure else { return Ok(Some(Ending::Done)) };
        let ending = turn.watch.observe(&files, Some(progress::without_numbers(&message)));
        self.conversation.push(Kind::Failure, Message::user(message))?;
        turn.failing = Some(files);
        Ok(ending)
    }

    fn refuse(&mut self, message: &str) -> Result<(), AgentError> {
        self.emit(Event::Refused { message });
        self.conversation.push(Kind::Failure, Message::user(message))
    }
}
