//! Starts the work that the command line asks for: a plan, a task, an unfinished turn or a chat.

use super::chat::slash_command;
use super::running::{Running, status};
use crate::agent::{Agent, PlanFile, TurnEnd};
use crate::cli::{Failure, Status, question};

impl Running {
    pub fn carry_out(&mut self, task: Option<&str>, plan: Option<PlanFile>) -> Result<Status, Failure> {
        let record = self.agent.environment.session.record().clone();
        if let Some(plan) = plan.or(self.agent.unfinished_plan().filter(|_| task.is_none() && record.is_unfinished)) {
            return Ok(status(&self.new_turn(|agent| agent.carry_out(&plan, task.unwrap_or_default()))?));
        }
        if task.is_none() && (!record.is_unfinished || self.agent.conversation.messages().is_empty()) {
            return self.chat(Status::Done);
        }
        self.agent.must_pass = !record.tests.is_empty();
        let ending = match task.map(|task| (task, slash_command(task, &self.agent.library.skills))) {
            Some((_, Some((name, words)))) => {
                self.find_skill(name)?;
                self.new_turn(|agent| agent.run_skill(name, words))
            }
            Some((task, None)) => self.attach_mentioned(task).and_then(|()| self.new_turn(|agent| agent.turn(task))),
            None => self.turn(Agent::resume),
        }?;
        self.agent.must_pass = false;
        if task.is_some() || question::has_terminal() || ending == TurnEnd::Interrupted {
            Ok(status(&ending))
        } else {
            self.chat(status(&ending))
        }
    }
}
