//! `--model auto`: the model for each request, from the table in the settings.

use crate::agent::SteeringError;
use crate::agent::library::profile::unaliased;
use crate::agent::prompt::images::has_images;
use crate::agent::tools::PATCH;
use crate::agent::{Agent, AgentError, Event, Kind};
use crate::config::{AutoSettings, Config, Route};
use crate::context::{self, Selection};
use crate::model::{Message, Model};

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

impl Agent {
    pub fn is_auto(&self) -> bool {
        self.steering.notes().is_auto
    }

    pub fn set_auto(&self, is_auto: bool) -> Result<(), AgentError> {
        self.steering.notes().is_auto = is_auto;
        self.save_notes()
    }

    /// The model is chosen before the project is packed, since its window sets the budget.
    pub fn route_message(&mut self, words: &str, is_first: bool) -> Result<(), AgentError> {
        let goes_by_size = |auto: &AutoSettings| auto.routes.iter().any(|route| route.min_context.is_some());
        if is_first && self.is_auto() && goes_by_size(table(&self.environment.config)?) {
            let selection = Selection { exclude: Self::unpacked(&[]), ..Selection::default() };
            let request = context::PackRequest { selection, task: Some(words), ..Default::default() };
            let tokens = context::pack(&self.environment.session.workspace()?, &request)?.whole().tokens();
            self.steering.notes().peak = tokens.min(self.environment.limits.budget.unwrap_or(usize::MAX));
        }
        self.route(0)
    }

    pub fn route_request(&mut self) -> Result<(), AgentError> {
        self.route(if self.is_auto() { self.failures() } else { 0 })
    }

    fn route(&mut self, failures: usize) -> Result<(), AgentError> {
        if !self.is_auto() || self.mode.model.is_some() {
            return Ok(());
        }
        let (environment, tokens) = (self.environment.clone(), self.tokens());
        let peak = tokens.max(self.steering.notes().peak);
        self.steering.notes().peak = peak;
        let images = !self.attachments.is_empty() || self.conversation.messages().iter().any(has_images);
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
        if choice != self.model().choice {
            let why = stronger.map_or(String::new(), |_| format!(", after {failures} failures"));
            self.emit(Event::Notice { text: &format!("moving to {}{why}", choice.name) });
            self.switch_model(choice)?;
        }
        Ok(())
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
