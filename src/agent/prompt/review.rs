//! What a review is shown: a diff, and what the linters say.

use std::sync::{Mutex, PoisonError};

use xxhash_rust::xxh3::xxh3_64;

use crate::agent::checks::Checker;
use crate::agent::diffs::Diffs;
use crate::agent::library::profile::REVIEW;
use crate::agent::notes::NoteStore;
use crate::agent::quote::{clip, fenced, masked};
use crate::agent::state::{AgentState, TokenBudget};
use crate::agent::{AgentError, Environment, Event, Mode, Receiver};
use crate::context;
use crate::validate::Checks;

/// Puts together what a mode that reviews is shown.
pub struct Review<'a> {
    environment: &'a Environment,
    mode: &'a Mode,
    notes: &'a NoteStore,
    receiver: &'a dyn Receiver,
    room: TokenBudget,
    checker: Checker<'a>,
    diffs: Diffs<'a>,
}

impl<'a> From<AgentState<'a>> for Review<'a> {
    fn from(state: AgentState<'a>) -> Self {
        Self {
            environment: state.environment,
            mode: state.mode,
            notes: state.notes,
            receiver: state.receiver,
            room: state.room,
            checker: state.into(),
            diffs: state.into(),
        }
    }
}

impl Review<'_> {
    /// For a mode that reviews: the range that the words name, else the session's changes, else the checkout's.
    /// It comes with the changed lines, and is empty if the model has seen that diff.
    pub fn briefing(&self, words: &str) -> Result<(String, context::Places), AgentError> {
        if self.mode.name != REVIEW && !self.mode.has("diff") {
            return Ok(Default::default());
        }
        let words = words.split_whitespace().map(|word| word.trim_matches(|it| "`'\"(),;:?!".contains(it)));
        let mut ranges =
            words.map(|word| word.trim_end_matches('.')).filter(|word| word.contains("..") && !word.contains("../"));
        let named = ranges.find_map(|range| match self.diffs.range(range) {
            Ok(changes) => Some((format!("The changes in {range}"), changes)),
            Err(error) => {
                self.receiver.event(Event::Notice { text: &format!("`{range}` is not taken for a range: {error}") });
                None
            }
        });
        let (title, changes) = named.map_or_else(|| self.diffs.pending(), Ok)?;
        let diff = self.diffs.text(changes);
        let digest = xxh3_64(diff.as_bytes());
        if std::mem::replace(&mut self.notes.lock().reviewed, digest) == digest {
            return Ok(Default::default());
        }
        self.receiver.event(Event::Notice { text: &format!("Reviewing: {}", title.to_lowercase()) });
        let linted = if self.mode.has("diff") { self.lint()? } else { String::new() };
        let text = format!("## {title}\n\n{}{linted}", fenced(&clip(&diff, self.room.result_bytes())));
        Ok((text, context::changed_places(&diff)))
    }

    /// Runs every linter, and drops what one of them wrote.
    fn lint(&self) -> Result<String, AgentError> {
        // Reviews run side by side, and share the worktree.
        static WORKTREE: Mutex<()> = Mutex::new(());
        let linters = match Checks::linters(&self.environment.session.checkout, &self.environment.config) {
            Ok(linters) => linters,
            Err(error) => {
                self.receiver.event(Event::Notice { text: &format!("no linter ran (`ap trust` lets them): {error}") });
                return Ok("The linters were not run.\n\n".into());
            }
        };
        let (_alone, mut text) = (WORKTREE.lock().unwrap_or_else(PoisonError::into_inner), String::new());
        for command in &linters.commands {
            for outcome in self.checker.run_checks(&Checks { commands: vec![command.clone()], ..linters.clone() })?.0 {
                let output = fenced(&clip(
                    &self.environment.masked_output(&outcome.finished.output),
                    self.room.result_bytes() / 4,
                ));
                text += &format!("The linter `{}` {}:\n\n{output}", masked(command), outcome.finished.end);
            }
        }
        Ok(text)
    }
}
