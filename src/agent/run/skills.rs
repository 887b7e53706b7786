//! Skills that the user calls by name.

use super::Agent;
use crate::agent::mode::RUN;
use crate::agent::quote::fenced;
use crate::agent::{AgentError, Event, Kind, SteeringError, TurnEnd};
use crate::model::Message;

impl Agent {
    /// `/NAME TASK`: a turn on the skill's instructions, here or in the mode that it names.
    pub fn run_skill(&mut self, name: &str, task: &str) -> Result<TurnEnd, AgentError> {
        let library = self.library.clone();
        let skill = library.skill(name)?;
        if !skill.is_seen_by(&self.mode.name) {
            return Err(SteeringError::SkillHidden { name: name.into(), mode: self.mode.name.clone() }.into());
        }
        // Its first line names the session, and stands for it in a recap.
        let typed = format!("/{name} {}", task.lines().next().unwrap_or_default());
        let mut instructions = format!("{}\n\n{}", typed.trim_end(), skill.instructions(task));
        for command in skill.embedded_commands(task).iter().filter(|_| self.mode.has(RUN)) {
            self.emit(Event::Notice { text: &format!("/{name} runs `{command}`") });
            // Whoever wrote the file is trusted no more than the model.
            let (report, _) = self.report_on(command, true)?;
            instructions += &format!("\n\nThe output of !`{command}`:\n\n{}", fenced(&report).trim_end());
        }
        let Some(mode) = skill.runner(&self.mode.name) else { return self.turn(&instructions) };
        let child = self.subagent(mode, self.receiver.clone())?;
        let (ending, report) = self.run_subagent(child, &instructions)?;
        self.close_calls()?;
        let text = format!("I ran the skill {name} in {mode} mode. Its report:\n\n{report}");
        self.conversation.push(Kind::Plain, Message::user(text))?;
        Ok(ending)
    }
}
