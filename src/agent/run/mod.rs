//! The agent as a front end drives it. The work of a turn is done by the parts in the modules beside this one.

mod active_model;
pub mod aside;
mod attachments;
mod calls;
mod intake;
pub mod plan;
mod progress;
mod request;
pub mod routing;
mod skills;
mod subagent;
mod turn;
mod user;

use std::path::Path;
use std::sync::Arc;

use active_model::ActiveModel;
use aside::Aside;

use super::checkpoints::Checkpoints;
use super::jobs::Jobs;
use super::notes::NoteStore;
use super::prompt::images::Attachment;
use super::prompt::rules::{RuleCost, Rules};
use super::prompt::sources::{Source, Sources};
use super::state::AgentState;
use super::toolbox::Toolbox;
use super::tools::{self, tool::AnyTool};
use super::{AgentError, Conversation, Environment, Event, Kind, Library, Mode, Receiver, Session};
use crate::git::ObjectId;
use crate::model::{Message, Model, ModelChoice};

const NO_RESULT: &str = "This call was interrupted. It may have run in part, or not at all.";

pub struct Agent {
    pub environment: Arc<Environment>,
    pub library: Arc<Library>,
    pub mode: Mode,
    pub conversation: Conversation,
    pub receiver: Arc<dyn Receiver>,
    /// For the next message.
    pub attachments: Vec<Attachment>,
    /// Whether the checks must pass even if the model changes nothing.
    pub must_pass: bool,
    /// Whether a failing check is not yet the model's to mend.
    defers_checks: bool,
    active: ActiveModel,
    toolbox: Toolbox,
    /// Those of its mode.
    tools: Vec<AnyTool>,
    notes: NoteStore,
    jobs: Arc<Jobs>,
    /// Kept up to date with the conversation, once a front end has asked for it.
    aside: Option<Arc<Aside>>,
}

impl Agent {
    /// The session's own agent, which goes on where it was. It starts the MCP servers, and `warn` is told of what is
    /// left out.
    pub fn open(
        environment: Arc<Environment>,
        library: Library,
        mode: &str,
        receiver: Arc<dyn Receiver>,
        warn: impl FnMut(&str),
    ) -> Result<Self, AgentError> {
        let (conversation, notes) = (environment.session.conversation()?, NoteStore::open(&environment.session)?);
        let library = Arc::new(library);
        let toolbox = Toolbox::new(library.clone(), tools::start(&environment, warn)?);
        Self::new(environment, library, toolbox, notes, mode, conversation, receiver)
    }

    /// The mode that a session was last in, and whether its model is `auto`.
    pub fn saved_choices(session: &Session) -> Result<(String, bool), AgentError> {
        let store = NoteStore::open(session)?;
        let notes = store.lock();
        Ok((notes.mode.clone(), notes.is_auto))
    }

    /// An agent on the mode's model, or else on the session's.
    fn new(
        environment: Arc<Environment>,
        library: Arc<Library>,
        toolbox: Toolbox,
        notes: NoteStore,
        mode: &str,
        conversation: Conversation,
        receiver: Arc<dyn Receiver>,
    ) -> Result<Self, AgentError> {
        let (mode, tools) = toolbox.mode(library.mode(mode)?, &environment.config)?;
        let active = ActiveModel::connect(mode.choice(&environment.session), &environment.config)?;
        let agent = Self {
            environment,
            library,
            mode,
            conversation,
            receiver,
            attachments: Vec::new(),
            must_pass: false,
            defers_checks: false,
            active,
            toolbox,
            tools,
            notes,
            jobs: Arc::default(),
            aside: None,
        };
        agent.introduce_mode().map(|()| agent)
    }

    /// It reads the notes, so they must not be locked.
    fn state(&self) -> AgentState<'_> {
        AgentState {
            environment: &self.environment,
            library: &self.library,
            mode: &self.mode,
            model: self.model(),
            conversation: &self.conversation,
            notes: &self.notes,
            jobs: &self.jobs,
            receiver: &*self.receiver,
            subagents: self,
            room: self.room(),
        }
    }

    fn part<'a, P: From<AgentState<'a>>>(&'a self) -> P {
        self.state().into()
    }

    pub fn emit(&self, event: Event) {
        self.receiver.event(event);
    }

    pub fn model(&self) -> &Model {
        self.active.client.model()
    }

    pub fn switch_model(&mut self, choice: ModelChoice) -> Result<(), AgentError> {
        self.active = ActiveModel::connect(choice, &self.environment.config)?;
        Ok(())
    }

    pub fn set_auto(&self, is_auto: bool) -> Result<(), AgentError> {
        self.notes.lock().is_auto = is_auto;
        self.notes.save()
    }

    /// The history stays, and the prompt, the tools and perhaps the model change.
    pub fn switch_mode(&mut self, name: &str) -> Result<(), AgentError> {
        let (mode, tools) = self.toolbox.mode(self.library.mode(name)?, &self.environment.config)?;
        let choice = mode.choice(&self.environment.session);
        if choice != self.model().choice {
            self.switch_model(choice)?;
        }
        (self.mode, self.tools) = (mode, tools);
        self.introduce_mode()
    }

    fn introduce_mode(&self) -> Result<(), AgentError> {
        for text in &self.toolbox.remarks(self.library.mode(&self.mode.name)?, &self.environment.config) {
            self.emit(Event::Notice { text });
        }
        self.notes.lock().mode = self.mode.name.clone();
        self.notes.save()
    }

    /// Tells the model something with the next request, and asks for no reply.
    pub fn note(&mut self, text: &str) -> Result<(), AgentError> {
        self.close_calls()?;
        self.conversation.push(Kind::Plain, Message::user(text))
    }

    /// The APIs want a result for every call before anything else is said.
    fn close_calls(&mut self) -> Result<(), AgentError> {
        self.conversation.unanswered().to_vec().into_iter().try_for_each(|call| {
            self.conversation
                .push(Kind::Plain, Message::Tool { call_id: call.id, text: NO_RESULT.into(), failed: true })
        })
    }

    /// For side questions. It is up to date now, and again at each request.
    pub fn aside(&mut self) -> Arc<Aside> {
        let aside = Arc::new(Aside::new(self.prefix(), self.environment.clone()));
        self.aside.insert(aside).clone()
    }

    /// Tells the receiver that the files have gone back from one checkpoint to another. Gives the paths.
    pub fn announce(&self, before: &ObjectId, after: &ObjectId) -> Result<Vec<String>, AgentError> {
        self.part::<Checkpoints>().announce(before, after)
    }

    pub fn rule_costs(&self) -> Vec<RuleCost> {
        self.part::<Rules>().costs()
    }

    pub fn sources(&self) -> Result<Vec<Source>, AgentError> {
        self.part::<Sources>().list()
    }

    pub fn pin(&self, typed: &Path, for_agent: bool) -> Result<String, AgentError> {
        self.part::<Sources>().pin(typed, for_agent)
    }

    pub fn unpin(&self, typed: &Path) -> Result<String, AgentError> {
        self.part::<Sources>().unpin(typed)
    }
}
