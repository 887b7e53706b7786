//! The simple commands in a shell script, as far as they can be known without running it.

use super::command::SimpleCommand;

#[derive(Debug, Default)]
pub struct Script {
    pub commands: Vec<SimpleCommand>,
    /// It does more than run those: it sets variables, defines functions or redirects to files.
    pub does_more: bool,
    /// It has a redirection other than `2>&1` and `2>/dev/null`.
    pub redirects: bool,
    /// It redirects a command's input.
    pub feeds_input: bool,
}

impl Script {
    /// Notes a part that could run anything.
    pub(super) fn unknown(&mut self) {
        self.does_more = true;
        self.commands.push(SimpleCommand(vec![None]));
    }
}
