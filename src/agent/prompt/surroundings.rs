//! What a model must know to write commands that work here.

use std::env::consts::{ARCH, OS};

use crate::agent::mode::RUN;
use crate::agent::quote::masked;
use crate::agent::{Environment, Mode};
use crate::process::Shell;

/// Such as "System: linux x86_64. Shell: bash. Branch: main. Checks: `cargo test`."
pub fn describe(environment: &Environment, mode: &Mode) -> String {
    let mut facts = vec![format!("System: {OS} {ARCH}.")];
    facts.extend(mode.powers.has(RUN).then(|| format!("Shell: {}.", Shell::program())));
    facts.extend(environment.session.worktree.checkout_branch().map(|branch| format!("Branch: {branch}.")));
    if mode.powers.are_checked() {
        let checks = Vec::from_iter(environment.checks.commands.iter().map(|command| format!("`{}`", masked(command))));
        facts.push(if checks.is_empty() { "Checks: none.".into() } else { format!("Checks: {}.", checks.join(", ")) });
    }
    facts.join(" ") + "\n\n"
}
