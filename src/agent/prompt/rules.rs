//! Saying the project's rules, each as often as it asks.

use serde::Serialize;

use crate::agent::notes::NoteStore;
use crate::agent::state::AgentState;
use crate::agent::{Library, Session};
use crate::context::{ProjectRule, Strictness, count_tokens};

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

/// Knows which rules hold, and which the model has been told.
pub struct Rules<'a> {
    library: &'a Library,
    session: &'a Session,
    notes: &'a NoteStore,
}

impl<'a> From<AgentState<'a>> for Rules<'a> {
    fn from(state: AgentState<'a>) -> Self {
        Self { library: state.library, session: &state.environment.session, notes: state.notes }
    }
}

impl Rules<'_> {
    pub fn costs(&self) -> Vec<RuleCost> {
        let notes = self.notes.lock();
        let cost = |(path, rule): (&String, &ProjectRule)| {
            let (times, tokens) = notes.costs.get(path).copied().unwrap_or_default();
            let (patterns, holds) = (rule.patterns.clone(), rule.holds_for(notes.in_play.iter().map(String::as_str)));
            RuleCost { path: path.clone(), patterns, strictness: rule.strictness.name(), holds, times, tokens }
        };
        self.library.rules.iter().map(cost).collect()
    }

    /// Only where the history starts afresh, since a changed system message empties the provider's cache.
    pub fn settle_system_rules(&self) {
        let rules = self.library.instructions_beside(self.session.worktree.root()) + &self.recite(Strictness::System);
        self.notes.lock().system_rules = rules;
    }

    /// A rule that has come to hold in mid-turn is said at once.
    pub fn untold(&self) -> String {
        self.say_rules(|rule, is_told| !is_told && rule.strictness != Strictness::ToolCall)
    }

    pub fn recite(&self, strictness: Strictness) -> String {
        self.say_rules(|rule, _| rule.strictness == strictness)
    }

    /// The text of the rules that hold and are due, which is booked as their cost.
    fn say_rules(&self, is_due: impl Fn(&ProjectRule, bool) -> bool) -> String {
        let (mut notes, mut text) = (self.notes.lock(), String::new());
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
