//! The question for permission, and what its answers mean.

use crate::agent::Consent;
use crate::agent::permissions::{Permission, Scope};
use crate::report::{Paint, visible};

pub const CHOICES: &str = "Allow? [y]es, [N]o, or always: this [s]ession, [w]orkspace, [g]lobally: ";

/// `prefixes` are the first words that a wider grant would cover.
pub fn request(action: Permission, prefixes: &[String]) -> String {
    let asked = format!("The model asks for:\n  {}", action.to_string().replace('\n', "\n  "));
    let mut hints = String::new();
    if !prefixes.is_empty() {
        let prefixes = Vec::from_iter(prefixes.iter().map(|prefix| format!("`{prefix}`"))).join(" or ");
        hints = format!("s+, w+ or g+ allows every command that starts with {prefixes}.\n");
    }
    hints += "Other words are a no, and the model reads them.";
    format!("{}\n{}\n", Paint::Strong.on(visible(&asked)), Paint::Faint.on(visible(&hints)))
}

/// There is none if the answer is unclear, as `yes, but only once` is.
pub fn meaning(answer: &str, has_prefixes: bool) -> Option<Consent> {
    let (word, rest) = answer.split_once([' ', ',', ':', '.']).unwrap_or((answer, ""));
    let (word, rest) = (word.to_lowercase(), rest.trim());
    let scope = match word.trim_end_matches('+') {
        "s" | "session" => Some(Scope::Session),
        "w" | "workspace" => Some(Scope::Workspace),
        "g" | "global" | "globally" => Some(Scope::Global),
        _ => None,
    };
    match (word.as_str(), scope.filter(|_| rest.is_empty())) {
        ("y" | "yes", _) => rest.is_empty().then_some(Consent::Once),
        (_, Some(scope)) if word.ends_with('+') => has_prefixes.then_some(Consent::Prefix(scope)),
        (_, Some(scope)) => Some(Consent::Always(scope)),
        ("n", _) => Some(Consent::No(rest.into())),
        // In `no need for that`, the first word is part of the reason.
        ("no", _) if rest.is_empty() => Some(Consent::No(String::new())),
        _ => Some(Consent::No(answer.into())),
    }
}
