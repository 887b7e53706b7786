//! The chat: a message or a command on each line, typed or piped.

use std::collections::BTreeSet;

use clap::Parser;
use rustyline::error::ReadlineError;
use serde_json::json;

use super::editor::{Completions, PROMPT, Prompt};
use super::running::{self, Running};
use super::side::TypedLine;
use crate::agent::{AUTO, Agent, AgentError, Skill, TurnEnd, file_diffs, first_model};
use crate::cli::session_merge::MergeOptions;
use crate::cli::{Failure, Status, output, place, question};
use crate::report::{counted, diff, one_line, visible};

struct Command {
    /// Its name, and then its arguments.
    usage: &'static str,
    help: &'static str,
    run: fn(&mut Running, &str) -> Result<Status, Failure>,
}

const COMMANDS: &[Command] = &[
    Command { usage: "/diff", help: "show what is not merged yet", run: Running::diff },
    Command { usage: "/undo", help: "take back the last change in the worktree", run: Running::undo },
    Command { usage: "/test", help: "run the checks", run: Running::test },
    Command { usage: "/merge [--commit] [OPTIONS]", help: "bring the changes into your files", run: Running::merge },
    Command { usage: "/model [PROVIDER/NAME [URL]]", help: "show or change the model", run: Running::model },
    Command { usage: "/compact", help: "shorten the history now", run: Running::compact },
    Command { usage: "/clear", help: "start a new conversation, and keep the files", run: Running::clear },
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
const INTERRUPTED: &str = "I stopped you here. Go on with that work only if what I say next calls for it.";
const QUIT: [&str; 2] = ["quit", "exit"];
const KEYS: [(&str, &str); 6] = [
    ("/quit, Ctrl-D", "leave, and keep the session"),
    ("@PATH", "show the model a file or an image"),
    ("!COMMAND", "run a command, and show the model its output"),
    ("Tab", "complete a command or a path"),
    ("Alt-Enter, or \\ and Enter", "start a new line"),
    (if cfg!(unix) { "Esc, Ctrl-C" } else { "Ctrl-C" }, "stop the turn"),
];

/// Bring the changes into your files, after showing the diff and asking
#[derive(Parser)]
#[command(name = "/merge", no_binary_name = true, mut_arg("json", |json| json.hide(true)))]
struct MergeLine {
    /// First let the model review the changes, in review mode
    #[arg(long)]
    review: bool,
    #[command(flatten)]
    options: MergeOptions,
}

impl Command {
    fn name(&self) -> &str {
        self.usage[1..].split(' ').next().unwrap_or_default()
    }
}

/// The name and the arguments of `/NAME ARGUMENTS`. `/etc/hosts is read twice` and `/* a comment */` are messages.
pub fn slash_command<'a>(line: &'a str, skills: &[Skill]) -> Option<(&'a str, &'a str)> {
    let line = line.trim().strip_prefix('/')?;
    let (name, arguments) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    // `/notes.txt` is a file, unless there are commands such as `/notes.add`.
    let is_file = name
        .split_inclusive('.')
        .next()
        .is_some_and(|start| start.ends_with('.') && !skills.iter().any(|skill| skill.name.starts_with(start)));
    (!name.contains(['/', '*']) && !is_file).then_some((name, arguments.trim()))
}

impl Running {
    /// Piped input ends with the status of its last line that failed, so that a script can tell.
    pub(super) fn chat(&mut self, mut status: Status) -> Result<Status, Failure> {
        if question::has_terminal() {
            return self.typed_chat().map_err(|error| Failure::environment("terminal", error));
        }
        for input in self.side.clone().piped() {
            let ended = match input {
                TypedLine::Line(line) => self.take_line(line.trim()),
                TypedLine::Answered(status) => Some(status),
                TypedLine::Failed(error) => {
                    return Err(Failure::environment("input", format_args!("cannot read the input: {error}")));
                }
            };
            let Some(ended) = ended else { break };
            status = if ended == Status::Done { status } else { ended };
        }
        Ok(status)
    }

    fn typed_chat(&mut self) -> rustyline::Result<Status> {
        let mut prompt = Prompt::new(self.agent.environment.session.folder().with_file_name("history"))?;
        let key = super::typing::stop_key();
        self.view.notice(&format!("/help lists the commands and keys. {key} stops a turn, and Ctrl-D leaves."));
        self.view.terminal.take_messages();
        loop {
            output::remark("\n");
            let queued = self.view.terminal.typing().queue.pop_front();
            let line = match queued {
                Some(line) => {
                    output::remark(&format!("{PROMPT}{}\n", visible(&line)));
                    line
                }
                None => {
                    let unsent = std::mem::take(&mut self.view.terminal.typing().unsent);
                    match prompt.read(&unsent, self.completions()) {
                        Err(ReadlineError::Interrupted) => continue,
                        Err(ReadlineError::Eof) => return Ok(Status::Done),
                        line => line?,
                    }
                }
            };
            prompt.remember(&line);
            if self.take_line(line.trim()).is_none() {
                return Ok(Status::Done);
            }
        }
    }

    fn skills(&self) -> impl Iterator<Item = &Skill> {
        self.agent.library.skills.iter().filter(|skill| skill.is_seen_by(&self.agent.mode.name))
    }

    /// With their slashes, and sorted.
    pub(super) fn command_names(&self) -> Vec<String> {
        let own = COMMANDS.iter().map(Command::name).chain(QUIT).map(|name| format!("/{name}"));
        BTreeSet::from_iter(own.chain(self.skills().map(|skill| format!("/{}", skill.name)))).into_iter().collect()
    }

    fn completions(&self) -> Completions {
        let modes = self.agent.library.modes.iter().map(|mode| mode.name.clone()).collect();
        let root = self.agent.environment.session.worktree.root().into();
        Completions { commands: self.command_names(), modes, root }
    }

    /// Gives nothing if the line ends the chat. An error does not end it.
    fn take_line(&mut self, line: &str) -> Option<Status> {
        // `![…](…)` is Markdown.
        let script = line.strip_prefix('!').filter(|script| !script.starts_with('['));
        let result = match (slash_command(line, &self.agent.library.skills), script) {
            _ if line.is_empty() => Ok(Status::Done),
            (Some((name, _)), _) if QUIT.contains(&name) => return None,
            (Some((name, arguments)), _) => self.command(name, arguments),
            (_, Some(script)) => self.shell(script.trim()),
            _ => self.attach_mentioned(line).map_err(Failure::from).and_then(|()| self.say(|agent| agent.turn(line))),
        };
        Some(result.unwrap_or_else(|failure| self.view.report(&failure)))
    }

    fn command(&mut self, name: &str, arguments: &str) -> Result<Status, Failure> {
        // Many projects have a `/test` of their own.
        let gives_way = name == "test" && self.agent.library.skill(name).is_ok();
        match COMMANDS.iter().find(|command| command.name() == name && !gives_way) {
            Some(command) if !arguments.is_empty() && !command.usage.contains(' ') => {
                Err(Failure::usage("bad-command", format_args!("/{name} takes no arguments")))
            }
            Some(command) => (command.run)(self, arguments),
            None => self.find_skill(name).and_then(|()| self.say(|agent| agent.run_skill(name, arguments))),
        }
    }

    /// Piped text may come from anywhere, so a command in it needs permission as the model's do.
    fn shell(&mut self, script: &str) -> Result<Status, Failure> {
        if script.is_empty() {
            return Err(Failure::usage("bad-command", "! takes a shell command"));
        }
        let view = self.view.clone();
        let needs_permission = !question::has_terminal();
        self.on_current_files(|agent| view.with_whole_output(|| agent.run_for_user(script, needs_permission)))
    }

    fn test(&mut self, _: &str) -> Result<Status, Failure> {
        if self.agent.environment.checks.commands.is_empty() {
            return Err(Failure::usage("bad-command", "this session has no check to run")
                .help("start it with --test COMMAND, or set `checks.commands`; `!COMMAND` runs any command"));
        }
        let status = self.on_current_files(Agent::check_for_user)?;
        if status != Status::Done && !self.agent.environment.cancel.is_cancelled() {
            self.view.notice("The model sees a failure with your next message.");
        }
        Ok(status)
    }

    /// `work` tells whether it succeeded.
    fn on_current_files(
        &mut self,
        work: impl FnOnce(&mut Agent) -> Result<bool, AgentError>,
    ) -> Result<Status, Failure> {
        self.agent.environment.session.save_edits()?;
        let has_succeeded = self.attend(|agent| agent.take_in_edits().and_then(|()| work(agent)))?;
        Ok(if has_succeeded { Status::Done } else { Status::Refused })
    }

    fn clear(&mut self, _: &str) -> Result<Status, Failure> {
        self.agent.clear()?;
        self.view.notice("The conversation starts anew. The session's files stay as they are.");
        Ok(Status::Done)
    }

    pub(super) fn say(
        &mut self,
        work: impl FnOnce(&mut Agent) -> Result<TurnEnd, AgentError>,
    ) -> Result<Status, Failure> {
        // Else the clean-up after a check would take the user's own edits for the check's.
        self.agent.environment.session.save_edits()?;
        let (side, aside) = (self.side.clone(), self.agent.aside());
        let ending = side.during(aside, || self.new_turn(work))?;
        if ending != TurnEnd::Interrupted {
            return Ok(running::status(&ending));
        }
        // The user stopped it on purpose, so neither the model nor `--resume` must take it up again unasked.
        self.agent.note(INTERRUPTED)?;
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
        let paths = self.agent.announce(&before, &after)?;
        self.view.notice(&format!("Took back the last change, to {}.", counted(paths.len(), "file")));
        let paths = paths.join(", ");
        self.agent.note(&format!("I took back the last change. These files are as they were before it: {paths}"))?;
        Ok(Status::Done)
    }

    fn merge(&mut self, arguments: &str) -> Result<Status, Failure> {
        let words = shlex::split(arguments).ok_or_else(|| Failure::usage("bad-command", "a quote is not closed"))?;
        let MergeLine { review, mut options } = match MergeLine::try_parse_from(words) {
            Ok(line) => line,
            Err(error) if error.use_stderr() => {
                return Err(Failure::usage("bad-command", error.to_string().trim().trim_start_matches("error: ")));
            }
            Err(help) => {
                self.view.result(&json!({"type": "help", "text": help.to_string()}), &help.to_string());
                return Ok(Status::Done);
            }
        };
        if review {
            self.agent.environment.session.save_edits()?;
            self.review()?;
        }
        options.json = self.view.is_json;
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
        let name = visible(&model.choice.name);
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
        let rows = COMMANDS.iter().map(|command| (command.usage, command.help)).chain(KEYS);
        let mut text: String = rows.map(|(usage, help)| format!("{usage:30}{help}\n")).collect();
        for skill in self.skills() {
            let help = visible(skill.description.lines().next().unwrap_or_default());
            text += &format!("/{:28} {help}\n", format!("{} {}", skill.name, one_line(&skill.argument_hint)));
        }
        self.view.result(&json!({"type": "help", "text": text}), &text);
        Ok(Status::Done)
    }
}
