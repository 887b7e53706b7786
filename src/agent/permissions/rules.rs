//! When a rule covers a command. An allow rule must fit to the letter, and a deny rule however it is put.

use super::command::{SimpleCommand, Word, base_name};
use crate::config::CommandPattern;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    No,
    /// It depends on words that are known only once the command runs.
    Perhaps,
    Yes,
}

/// The command starts with the rule's words.
pub fn allows(rule: &CommandPattern, command: &SimpleCommand) -> bool {
    let patterns = patterns(rule);
    let fits = |(pattern, word): (&String, &Word)| word.as_ref().is_some_and(|word| matches(pattern, word));
    // `env` or `xargs` alone would stand for every command.
    let is_blank_cheque = patterns.len() == 1 && patterns[0] != "*" && command.is_runner() && command.0.len() > 1;
    !is_blank_cheque && patterns.len() <= command.0.len() && patterns.iter().zip(&command.0).all(fits)
}

/// The command runs the rule's program, by any path, with the rule's other words in any order.
pub fn denies(rule: &CommandPattern, command: &SimpleCommand) -> Fit {
    let Some((program, patterns)) = patterns(rule).split_first() else { return Fit::No };
    let fit = |run: &[Word]| match run.split_first() {
        Some((Some(name), arguments)) if matches(program, name) || matches(base_name(program), base_name(name)) => {
            if patterns.iter().all(|pattern| is_among(pattern, arguments)) {
                Fit::Yes
            } else if arguments.contains(&None) || command.0[0].as_deref().map(base_name) == Some("xargs") {
                Fit::Perhaps
            } else {
                Fit::No
            }
        }
        Some((None, _)) => Fit::Perhaps,
        _ => Fit::No,
    };
    command.runs().map(fit).max().unwrap_or(Fit::No)
}

/// Whether the rule names a tool or a host, as `mcp:SERVER/TOOL` or `web:HOST`.
pub fn names(rule: &CommandPattern, name: &str) -> bool {
    matches!(rule.words.as_slice(), [pattern] if matches(pattern, name))
}

/// A last `*` adds nothing, since more words may always follow.
fn patterns(rule: &CommandPattern) -> &[String] {
    match rule.words.as_slice() {
        [before @ .., last] if last == "*" && !before.is_empty() => before,
        words => words,
    }
}

/// Letters such as `-rf` count also when apart, or in another order.
fn is_among(pattern: &str, arguments: &[Word]) -> bool {
    fn letters(word: &str) -> Option<&str> {
        word.strip_prefix('-').filter(|letters| !letters.is_empty() && letters.chars().all(char::is_alphanumeric))
    }
    let known = || arguments.iter().flatten();
    let is_set = |letter| known().filter_map(|word| letters(word)).any(|letters| letters.contains(letter));
    let is_named =
        |word: &String| matches(pattern, word) || word.strip_prefix(pattern).is_some_and(|rest| rest.starts_with('='));
    known().any(is_named) || letters(pattern).is_some_and(|letters| letters.chars().all(is_set))
}

fn matches(pattern: &str, word: &str) -> bool {
    // Only `*` is special in a rule.
    let literals = Vec::from_iter(pattern.split('*').map(crate::context::escape_glob));
    crate::context::matches_word(&literals.join("*"), word)
}
