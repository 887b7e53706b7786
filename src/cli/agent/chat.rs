//! The chat: a message or a command on each line, typed or piped.

use std::io::{self, BufRead, BufReader};

use ap::agent::{Ending, file_diffs};
use ap::report::diff;
use encoding_rs_io::DecodeReaderBytesBuilder;
use rustyline::error::ReadlineError;
use serde_json::json;

use super::Running;
use crate::cli::{Failure, Status, merge, place, question};

struct Command {
    /// Its name, and then its arguments.
    usage: &'static str,
    help: &'static str,
    run: fn(&mut Running, &str) -> Result<Status, Failure>,
}

const COMMANDS: &[Command] = &[
    Command { usage: "/diff", help: "show what is not merged yet", run: Running::diff },
    Command { usage: "/undo", help: "take back the last change in the worktree", run: Running::undo },
    Command { usage: "/merge [--yes]", help: "bring the changes into your files", run: Running::merge },
    Command { usage: "/model [PROVIDER/NAME [URL]]", help: "show or change the model", run: Running::model },
    Command { usage: "/compact", help: "shorten the history now", run: Running::compact },
    Command { usage: "/help", help: "show this", run: Running::help },
];
const QUIT: [&str; 2] = ["/quit", "/exit"];

impl Running {
    /// Piped input ends with the status of its last line that failed, so that a script can tell.
    pub(super) fn chat(&mut self, mut status: Status) -> Result<Status, Failure> {
        if question::has_terminal() {
            return self.typed_chat().map_err(|error| Failure::environment("terminal", error));
        }
        let input = DecodeReaderBytesBuilder::new().strip_bom(true).build(io::stdin());
        for line in BufReader::new(input).split(b'\n') {
            let line =
                line.map_err(|error| Failure::environment("input", format_args!("cannot read the input: {error}")))?;
            let Some(ended) = self.take_line(String::from_utf8_lossy(&line).trim()) else { break };
            status = if ended == Status::Done { status } else { ended };
        }
        Ok(status)
    }

    fn typed_chat(&mut self) -> rustyline::Result<Status> {
        let mut editor = question::editor()?;
        let history = self.agent.desk.session.folder().with_file_name("history");
        // The chat works as well without its history.
        let _ = editor.load_history(&history);
        self.view.notice("/help lists the commands. Ctrl-C stops a turn, and Ctrl-D leaves.");
        loop {
            let line = match editor.readline("> ") {
                Err(ReadlineError::Interrupted) => continue,
                Err(ReadlineError::Eof) => return Ok(Status::Done),
                line => line?,
            };
            editor.add_history_entry(ap::model::without_keys(&line))?;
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
            None if is_command => {
                Err(Failure::usage("unknown-command", format_args!("there is no command {name}"))
                    .help("/help lists them"))
            }
            None => self.say(line),
        };
        Some(result.unwrap_or_else(|failure| {
            self.view.failure(&failure);
            failure.print()
        }))
    }

    fn say(&mut self, words: &str) -> Result<Status, Failure> {
        // Else the clean-up after a check would take the user's own edits for the check's.
        self.agent.desk.session.save_edits()?;
        let ending = self.turn(Some(words))?;
        if ending != Ending::Interrupted {
            return Ok(super::status(&ending));
        }
        // The user stopped it on purpose, so `--resume` must not take it up again.
        self.agent.desk.session.update(|record| record.is_unfinished = false)?;
        Ok(Status::Done)
    }

    fn diff(&mut self, _: &str) -> Result<Status, Failure> {
        self.agent.desk.session.save_edits()?;
        let files = file_diffs(self.agent.desk.session.unmerged(&place::lock(&self.checkout)?)?);
        let text = if files.is_empty() { "No changes.\n".into() } else { diff::colored(&files) };
        self.view.result(&json!({"type": "diff", "files": diff::json(&files)}), &text);
        Ok(Status::Done)
    }

    fn undo(&mut self, _: &str) -> Result<Status, Failure> {
        let undone = self.agent.desk.session.undo()?;
        let [before, after] =
            undone.ok_or_else(|| Failure::refused("nothing-to-undo", "this session has no change to undo"))?;
        let paths = self.agent.announce(&before, &after)?.join(", ");
        self.agent.note(&format!("I took back the last change. These files are as they were before it: {paths}"))?;
        Ok(Status::Done)
    }

    fn merge(&mut self, arguments: &str) -> Result<Status, Failure> {
        if !matches!(arguments, "" | "--yes" | "-y") {
            return Err(Failure::usage("bad-command", "/merge takes only --yes"));
        }
        let options = merge::Options { yes: !arguments.is_empty(), json: self.view.is_json, ..Default::default() };
        options.merge(&self.checkout, &self.agent.desk.session)
    }

    fn model(&mut self, arguments: &str) -> Result<Status, Failure> {
        let mut words = arguments.split_whitespace();
        if let Some(name) = words.next() {
            let mut choice = self.agent.model().choice.switched_to(name);
            choice.base_url = words.next().map(String::from).or(choice.base_url);
            self.agent.switch_model(choice.clone())?;
            self.agent.desk.session.update(|record| record.model = choice)?;
        }
        let (model, used) = (self.agent.model(), self.agent.tokens());
        let event = json!({"type": "model", "model": model.choice.name, "context": model.context, "used": used});
        let name = ap::report::visible(&model.choice.name);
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
        let text: String = rows.map(|(usage, help)| format!("{usage:30}{help}\n")).collect();
        self.view.result(&json!({"type": "help", "text": text}), &text);
        Ok(Status::Done)
    }
}
