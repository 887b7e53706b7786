//! An agent that another one starts: its own conversation, the same environment, and never more powers.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde::Deserialize;
use serde_json::json;

use crate::agent::mode::Powers;
use crate::agent::notes::Notes;
use crate::agent::permissions::Action;
use crate::agent::quote::clip;
use crate::agent::tools::{Arguments, Tool, ToolError, parse, spec};
use crate::agent::{Agent, AgentError, Consent, Conversation, Ending, Event, Receiver};
use crate::agent::{Steering, SteeringError};
use crate::model::{Message, ToolSpec};

/// The user's agent is at depth 0.
pub const MAX_DEPTH: usize = 3;
const DESCRIPTION_BYTES: usize = 600;

impl Agent {
    pub fn subagent(&self, mode: &str, receiver: Arc<dyn Receiver>) -> Result<Self, AgentError> {
        if Steering::would_cripple(self.library.mode(mode)?, &self.mode.powers) {
            return Err(SteeringError::Exceeds { parent: self.mode.name.clone(), child: mode.into() }.into());
        }
        self.agent_below(mode, self.mode.powers.clone(), receiver)
    }

    pub fn agent_below(&self, mode: &str, ceiling: Powers, receiver: Arc<dyn Receiver>) -> Result<Self, AgentError> {
        let own = &self.steering;
        if own.depth >= MAX_DEPTH {
            return Err(SteeringError::TooDeep.into());
        }
        let notes = {
            let notes = own.notes();
            let (pins, removed, images) = (notes.pins.clone(), notes.removed.clone(), notes.images.clone());
            Notes { is_auto: notes.is_auto, pins, removed, images, ..Notes::default() }
        };
        let fresh = Steering::new(own.library.clone(), own.toolbox.clone(), notes);
        let steering = Steering { ceiling, depth: own.depth + 1, defers_checks: own.defers_checks, ..fresh };
        Self::new(self.environment.clone(), steering, mode, Conversation::default(), receiver)
    }

    /// Lets a subagent work. Gives its ending, and its last words with the files that it changed.
    pub fn run_subagent(&self, mut child: Self, task: &str) -> Result<(Ending, String), AgentError> {
        let worktree = &self.environment.session.worktree;
        let before = (!child.mode.powers.only_read()).then(|| worktree.last_checkpoint()).transpose()?;
        let ending = child.turn(task);
        self.steering.notes().add_costs(&mut child.steering.notes());
        let ending = ending?;
        let mut report = child.last_words().to_owned();
        if let Some(before) = before {
            let files = self.environment.session.diffs_since(&before)?;
            let paths = Vec::from_iter(files.iter().map(|file| file.path()));
            self.note_in_play(paths.iter().copied());
            report += &match paths.as_slice() {
                [] => "\n\nNo file changed.".into(),
                paths => {
                    format!("\n\nThese files changed, so read them again before you patch them: {}", paths.join(", "))
                }
            };
        }
        if ending != Ending::Done {
            report += &format!("\n\nIt did not finish: {ending}.");
        }
        Ok((ending, report))
    }

    pub fn last_words(&self) -> &str {
        let mut replies =
            self.conversation.messages().iter().filter(|message| matches!(message, Message::Assistant(_)));
        replies.next_back().map_or("", Message::text)
    }

    /// A subagent's failure is its parent's to deal with, and does not end the turn.
    pub fn delegate(&self, mode: &str, task: &str, images: &[String]) -> Result<String, ToolError> {
        let run = || {
            let mut child = self.subagent(mode, Relay::to(&self.receiver, mode))?;
            child.attachments = images.iter().map(|path| self.image(path)).collect::<Result<_, _>>()?;
            self.run_subagent(child, task)
        };
        match run() {
            Ok((Ending::Done, report)) => Ok(report),
            Ok((_, report)) => Err(report.into()),
            Err(error) => Err(format!("The subagent failed: {error}.").into()),
        }
    }
}

pub struct Delegate {
    modes: Vec<Offer>,
}

/// A mode that can be delegated to.
struct Offer {
    name: String,
    description: String,
    only_reads: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Order {
    mode: String,
    task: String,
    #[serde(default)]
    images: Vec<String>,
}

impl Delegate {
    pub fn new(steering: &Steering, own_mode: &str, powers: &Powers) -> Result<Self, AgentError> {
        let mut modes = Vec::new();
        for profile in steering.library.modes.iter().filter(|it| it.name != own_mode) {
            if !Steering::would_cripple(profile, powers) {
                let description = clip(&profile.description, DESCRIPTION_BYTES).into_owned();
                let only_reads = steering.powers_of(profile, powers)?.only_read();
                modes.push(Offer { name: profile.name.clone(), description, only_reads });
            }
        }
        Ok(Self { modes })
    }
}

impl Tool for Delegate {
    fn spec(&self) -> ToolSpec {
        let modes: String =
            self.modes.iter().map(|Offer { name, description, .. }| format!("\n{name}: {description}")).collect();
        let description =
            format!("Get a report from a subagent that sees the project but not this chat. Modes:{modes}");
        let text = json!({"type": "string"});
        let properties = json!({"mode": text, "task": text, "images": {"type": "array", "items": text}});
        spec("delegate", &description, properties, &["mode", "task"])
    }

    fn only_reads(&self, arguments: &Arguments) -> bool {
        self.modes.iter().any(|mode| mode.only_reads && arguments.get("mode").is_some_and(|name| *name == mode.name))
    }

    fn run(&self, agent: &Agent, arguments: Arguments) -> Result<String, ToolError> {
        let Order { mode, task, images } = parse(arguments)?;
        if mode == agent.mode.name || task.trim().is_empty() {
            return Err("Give a task, and a mode other than your own.".into());
        }
        agent.delegate(&mode, &task, &images)
    }
}

/// Passes a subagent's events on under its name.
pub struct Relay {
    parent: Arc<dyn Receiver>,
    mode: String,
    number: usize,
}

impl Relay {
    pub fn to(parent: &Arc<dyn Receiver>, mode: &str) -> Arc<dyn Receiver> {
        static STARTED: AtomicUsize = AtomicUsize::new(1);
        Arc::new(Self { parent: parent.clone(), mode: mode.into(), number: STARTED.fetch_add(1, Ordering::Relaxed) })
    }
}

impl Receiver for Relay {
    fn event(&self, event: Event) {
        self.parent.event(Event::Subagent { mode: &self.mode, number: self.number, event: &event });
    }

    fn ask(&self, action: Action, prefixes: &[String]) -> Consent {
        self.parent.ask(action, prefixes)
    }

    fn approve(&self) -> bool {
        self.parent.approve()
    }
}
