//! An agent from its first turn to the end of the run.

use std::sync::Arc;

use super::recap::recap;
use super::side::{Side, TypedLine};
use super::view::View;
use crate::agent::{Agent, AgentError, Session, TurnEnd};
use crate::cli::{Failure, Status, output, place};
use crate::workspace::Workspace;

const RESOLVE: &str =
    "Resolve the conflicts between your work and mine, and leave no conflict marker. Change nothing else.";

/// An agent with its front end.
pub struct Running {
    pub agent: Agent,
    pub view: Arc<View>,
    pub checkout: Workspace,
    pub side: Arc<Side>,
}

impl Running {
    /// A review that does not finish stops the merge that it comes before.
    pub fn review(&mut self) -> Result<(), Failure> {
        let ending = self.attend(|agent| agent.review());
        self.view.tell_spending(&self.agent.environment);
        match ending? {
            TurnEnd::Done => Ok(()),
            ending => Err(Failure::refused(
                "not-reviewed",
                format_args!("nothing was merged, since the review stopped: {ending}"),
            )),
        }
    }

    /// Has the agent resolve the conflicts between its work and the user's.
    pub fn resolve(&mut self) -> Result<(), Failure> {
        match self.new_turn(|agent| agent.turn(RESOLVE))? {
            TurnEnd::Done | TurnEnd::Unverified(_) => Ok(()),
            ending => Err(Failure::refused(
                "merge-conflict",
                format_args!("nothing was merged, since the agent stopped: {ending}"),
            )),
        }
    }

    /// A turn that starts from the user's files as they are now.
    pub fn new_turn(
        &mut self,
        work: impl FnOnce(&mut Agent) -> Result<TurnEnd, AgentError>,
    ) -> Result<TurnEnd, AgentError> {
        self.turn(|agent| agent.take_in_edits().and_then(|()| work(agent)))
    }

    /// One turn. Ctrl-C ends the turn and not the program.
    pub fn turn(
        &mut self,
        work: impl FnOnce(&mut Agent) -> Result<TurnEnd, AgentError>,
    ) -> Result<TurnEnd, AgentError> {
        let environment = self.agent.environment.clone();
        let _interrupts = environment.cancel.on_interrupt()?;
        environment.session.update(|record| record.is_unfinished = true)?;
        let ending = self.attend(work);
        // Ctrl-C also reaches any git that is running.
        let ending = ending
            .or_else(|error| if environment.cancel.is_cancelled() { Ok(TurnEnd::Interrupted) } else { Err(error) })?;
        environment.session.update(|record| record.is_unfinished = ending != TurnEnd::Done)?;
        let doubt = environment.doubt().take().filter(|_| ending == TurnEnd::Done);
        let ending = doubt.map_or(ending, TurnEnd::Unverified);
        self.view.ended(&self.agent, &ending);
        Ok(ending)
    }

    /// Work that Esc or Ctrl-C stops, and during which the user can type.
    pub fn attend<T>(&mut self, work: impl FnOnce(&mut Agent) -> Result<T, AgentError>) -> Result<T, AgentError> {
        let cancel = self.agent.environment.cancel.clone();
        cancel.reset();
        let _interrupts = cancel.on_interrupt()?;
        let Self { agent, view, side, .. } = self;
        view.starting(agent.mode.edits());
        let at_once = |line| if let TypedLine::Line(line) = side.take(line) { Some(line) } else { None };
        let result = view.terminal.during(&cancel, &at_once, || work(agent));
        view.flush();
        result
    }

    pub fn recap(&self) -> Result<(), Failure> {
        let unmerged = self.agent.environment.session.count_unmerged(&self.checkout, &place::lock(&self.checkout)?)?;
        let width = self.view.terminal.screen().map_or(100, |screen| screen.width());
        output::remark(&recap(&self.agent.conversation, unmerged, width));
        Ok(())
    }

    /// Says where the work is. A session in which nothing was said or changed is not kept.
    pub fn close(self) -> Result<(), Failure> {
        let Self { agent, view, checkout, .. } = self;
        let session = &agent.environment.session;
        // The title outlasts `/clear`.
        let is_silent = agent.conversation.messages().is_empty() && session.record().title.is_empty();
        let (number, start) = (session.number, session.record().start.clone());
        if is_silent && session.save_edits()? == start {
            drop(agent);
            return Ok(Session::discard(checkout.root(), number)?);
        }
        for plan in agent.open_plans()? {
            let file = session.worktree.root().join(&plan);
            view.notice(&format!(
                "Edit {} if you like. `ap agent --resume {number} --plan {plan}` carries it out.",
                file.display()
            ));
        }
        if let [first, ..] = session.ignored_files()?.as_slice() {
            view.notice(&format!(
                "No merge brings over the ignored files that commands wrote, such as {}.",
                first.display()
            ));
        }
        view.closed(&agent.environment, session.count_unmerged(&checkout, &place::lock(&checkout)?)?);
        // Its servers and its debugger still use the worktree.
        let environment = agent.environment.clone();
        drop(agent);
        Ok(environment.session.put_away_if_unchanged(&place::lock(&checkout)?)?)
    }
}

pub fn status(ending: &TurnEnd) -> Status {
    if *ending == TurnEnd::Done { Status::Done } else { Status::Refused }
}
