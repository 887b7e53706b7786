//! Saying the project's rules, each as often as it asks.

use serde::Serialize;

use crate::agent::{Agent, AgentError, Kind};
use crate::context::{ProjectRule as Rule, Strictness, count_tokens};
use crate::model::Message;

/// A line of `/rules`.
#[derive(Debug, Serialize)]
pub struct RuleCost {
    pub path: String,
    pub patterns: Vec<String>,
    pub strictness: &'static str,
    pub holds: bool,
    /// How often it was added to a conversation.
    pub times: usize,
    pub tokens: usize,
}

impl Agent {
    pub fn rule_costs(&self) -> Vec<RuleCost> {
        let notes = self.steering.notes();
        let cost = |(path, rule): (&String, &Rule)| {
            let (times, tokens) = notes.costs.get(path).copied().unwrap_or_default();
            let (patterns, holds) = (rule.patterns.clone(), rule.holds_for(notes.in_play.iter().map(String::as_str)));
            RuleCost { path: path.clone(), patterns, strictness: rule.strictness.name(), holds, times, tokens }
        };
        self.library.rules.iter().map(cost).collect()
    }

    pub fn system_prompt(&self) -> String {
        let pack = self.conversation.opening();
        format!("{}\n\n{}", self.mode.system_prompt(pack).trim_end(), self.steering.notes().system_rules)
            .trim_end()
            .into()
    }

    /// Only where the history starts afresh, since a changed system message empties the provider's cache.
    pub fn settle_system_rules(&self) {
        let instructions = self.library.instructions_beside(self.environment.session.worktree.root());
        let rules = instructions + &self.recite(Strictness::System);
        self.steering.notes().system_rules = rules;
    }

    /// A rule that has come to hold in mid-turn is said at once.
    pub fn tell_new_rules(&mut self) -> Result<(), AgentError> {
        match self.say_rules(|rule, is_told| !is_told && rule.strictness != Strictness::ToolCall).trim_end() {
            "" => Ok(()),
            rules => self.conversation.push(Kind::Passing, Message::user(rules)),
        }
    }

    pub fn recite(&self, strictness: Strictness) -> String {
        self.say_rules(|rule, _| rule.strictness == strictness)
    }

    /// The text of the rules that hold and are due, which is booked as their cost.
    fn say_rules(&self, is_due: impl Fn(&Rule, bool) -> bool) -> String {
        let (mut notes, mut text) = (self.steering.notes(), String::new());
        for (path, rule) in self.library.rules.iter().filter(|(_, rule)| !rule.text.is_empty()) {
            if is_due(rule, notes.told.contains(path)) && rule.holds_for(notes.in_play.iter().map(String::as_str)) {
                let said = format!("The user's rule for {}:\n{}\n\n", rule.patterns.join(", "), rule.text);
                notes.told.insert(path.clone());
                let cost = notes.costs.entry(path.clone()).or_default();
                *cost = (cost.0 + 1, cost.1 + count_tokens(&said));
                text += &said;
            }
        }
        text
    }
}
