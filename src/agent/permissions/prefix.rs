//! The first words of a command that say what it does, such as `cargo test`. A grant can cover all that start so.

use super::command::{SimpleCommand, base_name};

/// What these do depends on all their arguments, so no start of them is safe to grant.
#[rustfmt::skip]
const OPEN_ENDED: &[&str] = &[
    ".", "awk", "base64", "cat", "chmod", "chown", "cp", "curl", "cut", "dd", "del", "eval", "find", "grep", "head",
    "kill", "killall", "ln", "mv", "nc", "pkill", "rd", "rg", "rm", "rmdir", "rsync", "scp", "sed", "source", "ssh",
    "tail", "tar", "tee", "trap", "type", "wget",
    // Windows
    "copy", "findstr", "move", "reg", "ren", "robocopy", "set", "taskkill", "xcopy",
];

/// The next word is their subcommand or their script.
#[rustfmt::skip]
const DISPATCHERS: &[&str] = &[
    "apt", "apt-get", "aws", "az", "bash", "bazel", "brew", "bun", "bundle", "bunx", "cargo", "cmd", "composer",
    "conda", "dash", "deno", "docker", "dotnet", "fish", "gcloud", "gem", "gh", "git", "go", "gradle", "gradlew",
    "helm", "java", "just", "ksh", "kubectl", "lua", "make", "mix", "mvn", "node", "npm", "npx", "pdm", "perl", "php",
    "pip", "pipenv", "pipx", "pnpm", "podman", "poetry", "powershell", "pwsh", "py", "python", "rake", "ruby", "sh",
    "swift", "terraform", "uv", "uvx", "yarn", "zsh",
];

/// Subcommands that are followed by what to run.
const LAUNCHERS: &[&str] = &["-m", "compose", "dlx", "exec", "run", "tool", "x"];

/// `npm run build -- --watch` gives `npm run build`, and `git -C x push` gives nothing.
pub fn of(command: &SimpleCommand) -> Option<SimpleCommand> {
    let word = |index: usize| command.0.get(index)?.as_deref().filter(|word| !word.contains('*'));
    let operand = |index: usize| word(index).filter(|word| !word.starts_with(['-', '+']));
    let mut count = 0;
    loop {
        // `python3.12` is `python`.
        let program = base_name(operand(count)?);
        #[cfg(windows)]
        let program = &*super::cmd::program_name(program);
        let family = program.trim_end_matches(|it: char| it.is_ascii_digit() || it == '.');
        if OPEN_ENDED.contains(&program) || SimpleCommand(command.0[count..].to_vec()).is_runner() {
            return None;
        } else if !DISPATCHERS.contains(&family) {
            return Some(SimpleCommand(command.0[..=count].to_vec()));
        } else if family != "cargo" && word(count + 1).is_some_and(|next| LAUNCHERS.contains(&next)) {
            count += 2;
        } else {
            return operand(count + 1).map(|_| SimpleCommand(command.0[..count + 2].to_vec()));
        }
    }
}
