//! The chat: a message or a command on each line, typed or piped.

use std::sync::mpsc::channel;

use rustyline::error::ReadlineError;
use serde_json::json;

use super::running::{self, Running};
use super::side::Input;
use crate::agent::{AUTO, Agent, AgentError, Ending, file_diffs, first_model};
use crate::cli::{Failure, Status, merge, place, question};
use crate::report::diff;

struct Command {
    /// Its name, and then its arguments.
    usage: &'static str,
    help: &'static str,
    run: fn(&mut Running, &str) -> Result<Status, Failure>,
}

const COMMANDS: &[Command] = &[
    Command { usage: "/diff", help: "show what is not merged yet", run: Running::diff },
    Command { usage: "/undo", help: "take back the last change in the worktree", run: Running::undo },
    Command { usage: "/merge [--yes] [--review]", help: "bring the changes into your files", run: Running::merge },
    Command { usage: "/model [PROVIDER/NAME [URL]]", help: "show or change the model", run: Running::model },
    Command { usage: "/compact", help: "shorten the history now", run: Running::compact },
    Command { usage: "/mode [NAME]", help: "list the modes, or change to one", run: Running::mode },
    Command { usage: "/attach FILE", help: "send an image with the next message", run: Running::attach },
    Command { usage: "/btw QUESTION", help: "ask on the side, also while a task runs", run: Running::btw },
    Command { usage: "/rules", help: "show the rules, and the tokens that each has cost", run: Running::rules },
    Command { usage: "/pin [--agent] PATH", help: "keep a file in view, in this chat or mode", run: Running::pin },
    Command { usage: "/unpin PATH", help: "remove a pinned or automatic source", run: Running::unpin },
    Command { usage: "/sources", help: "list the sources", run: Running::sources },
    Command { usage: "/artifacts", help: "list what this session created or changed", run: Running::artifacts },
    Command { usage: "/help", help: "show this", run: Running::help },
];
const QUIT: [&str; 2] = ["/quit", "/exit"];

impl Running {
    /// Piped input ends with the status of its last line that failed, so that a script can tell.
    pub(super) fn chat(&mut self, mut status: Status) -> Result<Status, Failure> {
        if question::has_terminal() {
            return self.typed_chat().map_err(|error| Failure::environment("terminal", error));
        }
        for input in self.side.clone().piped() {
            let ended = match input {
                Input::Line(line) => self.take_line(line.trim()),
                Input::Answered(status) => Some(status),
                Input::Failed(error) => {
                    return Err(Failure::environment("input", format_args!("cannot read the input: {error}")));
                }
            };
            let Some(ended) = ended else { break };
            status = if ended == Status::Done { status } else { ended };
        }
        Ok(status)
    }

    fn typed_chat(&mut self) -> rustyline::Result<Status> {
        let mut editor = question::editor()?;
        let history = self.agent.environment.session.folder().with_file_name("history");
        // The chat works as well without its history.
        let _ = editor.load_history(&history);
        self.view.notice("/help lists the commands. Ctrl-C stops a turn, and Ctrl-D leaves.");
        let (sender, typed_ahead) = channel();
        self.typed = Some(sender);
        loop {
            let ahead =
                typed_ahead.try_iter().find_map(|it| if let Input::Line(line) = it { Some(line) } else { None });
            let line = match ahead.map_or_else(|| editor.readline("> "), Ok) {
                Err(ReadlineError::Interrupted) => continue,
                Err(ReadlineError::Eof) => return Ok(Status::Done),
                line => line?,
            };
            editor.add_history_entry(crate::model::without_keys(&line))?;
            let _ = editor.append_history(&history);
            if self.take_line(line.trim()).is_none() {
                return Ok(Status::Done);
            }
        }
    }

    /// Gives nothing if the line ends the chat. An error does not end it.
    fn take_line(&mut self, line: &str) -> Option<Status> {
        let (name, arguments) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        // `/etc/hosts is read twice` is a message.
        let is_command = name.strip_prefix('/').is_some_and(|word| !word.contains(['/', '.']));
        let result = match COMMANDS.iter().find(|command| command.usage.split(' ').next() == Some(name)) {
            _ if line.is_empty() => Ok(Status::Done),
            _ if QUIT.contains(&name) => return None,
            Some(command) if !arguments.is_empty() && command.usage == name => {
                Err(Failure::usage("bad-command", format_args!("{name} takes no arguments")))
            }
            Some(command) => (command.run)(self, arguments.trim()),
            None if is_command => self.skill(&name[1..], arguments.trim()),
            None => self.say(|agent| agent.turn(line)),
        };
        Some(result.unwrap_or_else(|failure| self.view.report(&failure)))
    }

    pub(super) fn say(
        &mut self,
        work: impl FnOnce(&mut Agent) -> Result<Ending, AgentError>,
    ) -> Result<Status, Failure> {
        // Else the clean-up after a check would take the user's own edits for the check's.
        self.agent.environment.session.save_edits()?;
        let (side, aside, typed) = (self.side.clone(), self.agent.aside(), self.typed.clone());
        let ending = side.during(aside, typed.as_ref(), || self.new_turn(work))?;
        if ending != Ending::Interrupted {
            return Ok(running::status(&ending));
        }
        // The user stopped it on purpose, so `--resume` must not take it up again.
        self.agent.environment.session.update(|record| record.is_unfinished = false)?;
        Ok(Status::Done)
    }

    fn diff(&mut self, _: &str) -> Result<Status, Failure> {
        self.agent.environment.session.save_edits()?;
        let files = file_diffs(self.agent.environment.session.unmerged(&place::lock(&self.checkout)?)?);
        let text = if files.is_empty() { "No changes.\n".into() } else { diff::colored(&files) };
        self.view.result(&json!({"type": "diff", "files": diff::json(&files)}), &text);
        Ok(Status::Done)
    }

    fn undo(&mut self, _: &str) -> Result<Status, Failure> {
        let undone = self.agent.environment.session.undo()?;
        let [before, after] =
            undone.ok_or_else(|| Failure::refused("nothing-to-undo", "this session has no change to undo"))?;
        let paths = self.agent.announce(&before, &after)?.join(", ");
        self.agent.note(&format!("I took back the last change. These files are as they were before it: {paths}"))?;
        Ok(Status::Done)
    }

    fn merge(&mut self, arguments: &str) -> Result<Status, Failure> {
        let has = |flags: &[&str]| arguments.split_whitespace().any(|word| flags.contains(&word));
        if arguments.split_whitespace().any(|word| !["--yes", "-y", "--review"].contains(&word)) {
            return Err(Failure::usage("bad-command", "/merge takes only --yes and --review"));
        } else if has(&["--review"]) {
            self.agent.environment.session.save_edits()?;
            self.review()?;
        }
        let options = merge::MergeOptions { yes: has(&["--yes", "-y"]), json: self.view.is_json, ..Default::default() };
        options.merge(&self.checkout, &self.agent.environment.session)
    }

    fn model(&mut self, arguments: &str) -> Result<Status, Failure> {
        let mut words = arguments.split_whitespace();
        if let Some(name) = words.next() {
            let first = first_model(name, &self.agent.mode.name, &self.agent.environment.config)?;
            let mut choice = self.agent.model().choice.switched_to(&first);
            choice.base_url = words.next().map(String::from).or(choice.base_url);
            self.agent.switch_model(choice.clone())?;
            self.agent.environment.session.update(|record| record.model = choice)?;
            self.agent.set_auto(name == AUTO)?;
        }
        let (model, used) = (self.agent.model(), self.agent.tokens());
        let event = json!({"type": "model", "model": model.choice.name, "context": model.context, "used": used});
        let name = crate::report::visible(&model.choice.name);
        self.view.result(&event, &format!("{name}, with about {used} of {} tokens in use\n", model.context));
        Ok(Status::Done)
    }

    fn compact(&mut self, _: &str) -> Result<Status, Failure> {
        if self.agent.conversation.messages().is_empty() {
            self.view.notice("There is no history yet.");
        } else {
            self.agent.compact()?;
        }
        Ok(Status::Done)
    }

    fn help(&mut self, _: &str) -> Result<Status, Failure> {
        let rows = COMMANDS
            .iter()
            .map(|command| (command.usage, command.help))
            .chain([(QUIT[0], "leave, and keep the session")]);
        let mut text: String = rows.map(|(usage, help)| format!("{usage:30}{help}\n")).collect();
        for skill in self.agent.library.skills.iter().filter(|skill| skill.is_seen_by(&self.agent.mode.name)) {
            let help = crate::report::visible(skill.description.lines().next().unwrap_or_default());
            text += &format!("/{:28} {help}\n", skill.name);
        }
        self.view.result(&json!({"type": "help", "text": text}), &text);
        Ok(Status::Done)
    }
}
