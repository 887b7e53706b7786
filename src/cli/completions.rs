//! `ap completions`

use clap_complete::Shell;

use super::{Failure, Status, output};

/// Print the script that lets a shell complete ap's commands and flags
#[derive(clap::Args)]
#[command(after_help = "Examples:
  ap completions bash > ~/.local/share/bash-completion/completions/ap
  ap completions fish > ~/.config/fish/completions/ap.fish")]
pub struct CompletionsArgs {
    /// The shell that is to read it
    shell: Shell,
}

impl CompletionsArgs {
    /// `all` describes the whole command line.
    pub fn run(self, all: &clap::Command) -> Result<Status, Failure> {
        // The generator would offer hidden commands too.
        let shown = all.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
        let mut command = clap::Command::new("ap").version(env!("CARGO_PKG_VERSION")).subcommands(shown);
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "ap", &mut script);
        output::print_bytes(&script)?;
        Ok(Status::Done)
    }
}
