//! `--model auto`: the model for each request, from the table in the settings.

use crate::agent::library::profile::unaliased;
use crate::agent::library::unpacked;
use crate::agent::mode::PATCH;
use crate::agent::notes::NoteStore;
use crate::agent::prompt::images::has_images;
use crate::agent::state::AgentState;
use crate::agent::{AgentError, Conversation, Environment, Event, Kind, Mode, Receiver, SteeringError};
use crate::config::{AutoSettings, Config, Route};
use crate::context::{self, Selection};
use crate::model::{Message, Model, ModelChoice};

pub const AUTO: &str = "auto";
const DEFAULT_FAILURES: usize = 2;

fn table(config: &Config) -> Result<&AutoSettings, SteeringError> {
    Ok(config
        .get(|settings| Some(&settings.auto).filter(|auto| !auto.routes.is_empty()))
        .ok_or(SteeringError::NoRoute)?
        .0)
}

fn routed(config: &Config, mode: &str, tokens: usize, images: bool) -> Result<String, SteeringError> {
    let fits = |route: &&Route| {
        route.mode.as_ref().is_none_or(|wanted| wanted == mode)
            && route.min_context.is_none_or(|least| tokens >= least)
            && route.images.is_none_or(|wanted| wanted == images)
    };
    Ok(unaliased(&table(config)?.routes.iter().find(fits).ok_or(SteeringError::NoRoute)?.model, config))
}

/// The model that a name stands for when a session starts.
pub fn first_model(name: &str, mode: &str, config: &Config) -> Result<String, SteeringError> {
    if name == AUTO { routed(config, mode, 0, false) } else { Ok(unaliased(name, config)) }
}

/// Chooses models. Its methods give one only where that differs from the model in use.
pub struct Router<'a> {
    environment: &'a Environment,
    mode: &'a Mode,
    model: &'a Model,
    conversation: &'a Conversation,
    notes: &'a NoteStore,
    receiver: &'a dyn Receiver,
}

impl<'a> From<AgentState<'a>> for Router<'a> {
    fn from(state: AgentState<'a>) -> Self {
        Self {
            environment: state.environment,
            mode: state.mode,
            model: state.model,
            conversation: state.conversation,
            notes: state.notes,
            receiver: state.receiver,
        }
    }
}

impl Router<'_> {
    /// The model is chosen before the project is packed, since its window sets the budget.
    pub fn for_message(
        &self,
        words: &str,
        tokens: usize,
        has_attachments: bool,
    ) -> Result<Option<ModelChoice>, AgentError> {
        let is_first = self.conversation.last_asked().is_none();
        let goes_by_size = |auto: &AutoSettings| auto.routes.iter().any(|route| route.min_context.is_some());
        if is_first && self.is_auto() && goes_by_size(table(&self.environment.config)?) {
            let selection = Selection { exclude: unpacked(&[]), ..Selection::default() };
            let request = context::PackRequest { selection, task: Some(words), ..Default::default() };
            let tokens = context::pack(&self.environment.session.workspace()?, &request)?.whole().tokens();
            self.notes.lock().peak = tokens.min(self.environment.limits.budget.unwrap_or(usize::MAX));
        }
        self.route(tokens, has_attachments, 0)
    }

    pub fn for_request(&self, tokens: usize) -> Result<Option<ModelChoice>, AgentError> {
        self.route(tokens, false, self.failures())
    }

    fn is_auto(&self) -> bool {
        self.notes.lock().is_auto
    }

    fn route(&self, tokens: usize, has_attachments: bool, failures: usize) -> Result<Option<ModelChoice>, AgentError> {
        if !self.is_auto() || self.mode.model.is_some() {
            return Ok(None);
        }
        let environment = self.environment;
        let peak = tokens.max(self.notes.lock().peak);
        self.notes.lock().peak = peak;
        let images = has_attachments || self.conversation.messages().iter().any(has_images);
        let (auto, base) = (table(&environment.config)?, environment.session.record().model.clone());
        let routed = routed(&environment.config, &self.mode.name, peak, images)?;
        let ladder = Vec::from_iter(auto.stronger.iter().map(|name| unaliased(name, &environment.config)));
        let above = &ladder[ladder.iter().position(|name| *name == routed).map_or(0, |at| at + 1)..];
        let will_do = |name: &&String| {
            !images || Model::resolve(base.switched_to(name), &environment.config).is_ok_and(|it| it.vision)
        };
        let moves = failures / auto.failures.map_or(DEFAULT_FAILURES, usize::from);
        let stronger = above.iter().filter(will_do).take(moves).last();
        let choice = base.switched_to(stronger.unwrap_or(&routed));
        if choice == self.model.choice {
            return Ok(None);
        }
        let why = stronger.map_or(String::new(), |_| format!(", after {failures} failures"));
        self.receiver.event(Event::Notice { text: &format!("moving to {}{why}", choice.name) });
        Ok(Some(choice))
    }

    /// The refused patches and failed checks since the user last spoke.
    fn failures(&self) -> usize {
        let turn = Vec::from_iter(self.conversation.history().rev().take_while(|(kind, _)| kind.words().is_none()));
        let is_patch = |id: &String| {
            let mut replies =
                turn.iter().filter_map(|(_, it)| if let Message::Assistant(reply) = it { Some(reply) } else { None });
            replies.any(|reply| reply.calls.iter().any(|call| call.id == *id && call.name == PATCH))
        };
        let counts = |message: &Message| !matches!(message, Message::Tool { call_id, .. } if !is_patch(call_id));
        turn.iter().filter(|(kind, message)| **kind == Kind::Failure && counts(message)).count()
    }
}
