//! An agent that another one starts: its own conversation, the same environment, and never more powers.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::Agent;
use crate::agent::diffs::Diffs;
use crate::agent::error::ToolError;
use crate::agent::files::WorktreeFiles;
use crate::agent::library::profile::REVIEW;
use crate::agent::mode::Powers;
use crate::agent::permissions::Permission;
use crate::agent::state::Subagents;
use crate::agent::toolbox::Toolbox;
use crate::agent::{AgentError, Consent, Conversation, Event, Receiver, SteeringError, TurnEnd};
use crate::model::Message;

impl Agent {
    /// Reviews what is not merged yet, apart from this conversation.
    pub fn review(&self) -> Result<TurnEnd, AgentError> {
        if self.part::<Diffs>().unmerged()?.is_empty() {
            return Ok(TurnEnd::Done);
        }
        let child = self.agent_below(REVIEW, Powers::default(), self.receiver.clone())?;
        Ok(self.run_subagent(child, "Review these changes before they are merged.")?.0)
    }

    pub(super) fn subagent(&self, mode: &str, receiver: Arc<dyn Receiver>) -> Result<Self, AgentError> {
        if Toolbox::would_cripple(self.library.mode(mode)?, &self.mode.powers) {
            return Err(SteeringError::Exceeds { parent: self.mode.name.clone(), child: mode.into() }.into());
        }
        self.agent_below(mode, self.mode.powers.clone(), receiver)
    }

    pub(super) fn agent_below(
        &self,
        mode: &str,
        ceiling: Powers,
        receiver: Arc<dyn Receiver>,
    ) -> Result<Self, AgentError> {
        let toolbox = self.toolbox.below(ceiling).ok_or(SteeringError::TooDeep)?;
        let (environment, library, notes) = (self.environment.clone(), self.library.clone(), self.notes.for_subagent());
        let child = Self::new(environment, library, toolbox, notes, mode, Conversation::default(), receiver)?;
        Ok(Self { jobs: self.jobs.clone(), defers_checks: self.defers_checks, ..child })
    }

    /// Lets a subagent work. Gives its ending, and its last words with the files that it changed.
    pub(super) fn run_subagent(&self, mut child: Self, task: &str) -> Result<(TurnEnd, String), AgentError> {
        let worktree = &self.environment.session.worktree;
        let before = (!child.mode.powers.only_read()).then(|| worktree.last_checkpoint()).transpose()?;
        let ending = child.turn(task);
        self.notes.lock().add_costs(&mut child.notes.lock());
        let ending = ending?;
        let mut report = child.last_words().to_owned();
        if let Some(before) = before {
            let files = self.environment.session.diffs_since(&before)?;
            let paths = Vec::from_iter(files.iter().map(|file| file.path()));
            self.notes.bring_into_play(paths.iter().copied());
            report += &match paths.as_slice() {
                [] => "\n\nNo file changed.".into(),
                paths => {
                    format!("\n\nThese files changed, so read them again before you patch them: {}", paths.join(", "))
                }
            };
        }
        if ending != TurnEnd::Done {
            report += &format!("\n\nIt did not finish: {ending}.");
        }
        Ok((ending, report))
    }

    pub(super) fn last_words(&self) -> &str {
        let mut replies =
            self.conversation.messages().iter().filter(|message| matches!(message, Message::Assistant(_)));
        replies.next_back().map_or("", Message::text)
    }
}

impl Subagents for Agent {
    fn delegate(&self, mode: &str, task: &str, images: &[String]) -> Result<String, ToolError> {
        let run = || {
            let mut child = self.subagent(mode, Relay::to(&self.receiver, mode))?;
            let files = self.part::<WorktreeFiles>();
            child.attachments = images.iter().map(|path| files.attachment(path)).collect::<Result<_, _>>()?;
            self.run_subagent(child, task)
        };
        match run() {
            Ok((TurnEnd::Done, report)) => Ok(report),
            Ok((_, report)) => Err(report.into()),
            Err(error) => Err(format!("The subagent failed: {error}.").into()),
        }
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

    fn ask(&self, action: Permission, prefixes: &[String]) -> Consent {
        self.parent.ask(action, prefixes)
    }

    fn approve(&self) -> bool {
        self.parent.approve()
    }
}
