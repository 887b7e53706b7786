mod chat;
mod failures;
mod view;

use std::sync::Arc;

use ap::agent::permissions::Permissions;
use ap::agent::{self, AgentError, Desk, Ending, Limits, Mode, Session};
use ap::config::Config;
use ap::model::{Choice, Model};
use ap::process::Cancel;
use ap::validate::Checks;
use ap::workspace::Workspace;

use super::place::Place;
use super::{Failure, Status, question};
use view::View;

const EXAMPLES: &str = "Examples:
  ap agent --model anthropic/NAME \"Reject empty user names\" --test 'cargo test'
  ap agent             chat
  ap agent --resume    go on with the latest session
  ap merge             bring its work into your files";

/// Let a model work on a task in a worktree of its own
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Agent {
    /// What to do [default: chat, or take a message from each line of piped input]
    #[arg(value_parser = not_blank)]
    task: Option<String>,
    /// A command that must pass; may be repeated [default: the checks in the settings]
    #[arg(long, value_name = "COMMAND", value_parser = not_blank)]
    test: Vec<String>,
    /// The provider is anthropic, openai, openrouter, deepseek, gemini, ollama or compatible
    #[arg(long, short, value_name = "PROVIDER/NAME")]
    model: Option<String>,
    /// The address of the model's server
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// Go on with a session [default: the latest]
    #[arg(long, value_name = "SESSION")]
    resume: Option<Option<String>>,
    /// Run commands without asking, unless a rule denies them. A merge still asks
    #[arg(long)]
    allow_all: bool,
    /// Stop after this many replies
    #[arg(long, value_name = "N")]
    max_turns: Option<u64>,
    /// Stop once this many tokens are used, input and output together
    #[arg(long, value_name = "N")]
    max_tokens: Option<u64>,
    /// The most tokens of project files in the first request [default: by the model's window]
    #[arg(long, value_name = "N")]
    budget: Option<usize>,
    #[command(flatten)]
    place: Place,
    /// Print each event as a line of JSON
    #[arg(long)]
    json: bool,
}

fn not_blank(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() { Err("it is empty") } else { Ok(text.into()) }
}

/// An agent with its front end.
struct Running {
    agent: agent::Agent,
    view: Arc<View>,
    checkout: Workspace,
}

impl Agent {
    pub fn run(self) -> Result<Status, Failure> {
        let view = Arc::new(View::new(self.json));
        self.converse(&view).inspect_err(|failure| view.failure(failure))
    }

    fn converse(mut self, view: &Arc<View>) -> Result<Status, Failure> {
        let checkout = self.place.workspace()?;
        let resumed = self.resumed(&checkout)?;
        let mut running = self.start(checkout, resumed, view.clone())?;
        let result = running.carry_out(self.task.as_deref());
        let closed = running.close();
        result.and_then(|status| closed.map(|()| status))
    }

    fn resumed(&mut self, checkout: &Workspace) -> Result<Option<Session>, Failure> {
        let Some(named) = self.resume.take() else { return Ok(None) };
        let number = named.as_ref().and_then(|named| named.parse().ok());
        match named.filter(|_| number.is_none()) {
            // In `--resume "Now add a test"` the words are the task.
            Some(words) if self.task.is_none() && !words.trim().is_empty() => self.task = Some(words),
            Some(named) => {
                return Err(Failure::usage("no-session", format_args!("`{named}` is not a session's number")));
            }
            None => {}
        }
        let session = Session::open(checkout.root(), number)?;
        session.save_edits()?;
        Ok(Some(session))
    }

    /// All that can be wrong with the arguments is found before a worktree is made.
    fn start(&self, checkout: Workspace, resumed: Option<Session>, view: Arc<View>) -> Result<Running, Failure> {
        let (root, earlier) = (checkout.root(), resumed.as_ref().map(|session| session.record().clone()));
        let config = Config::load(root)?;
        let choice = self.choice(&config, earlier.as_ref().map(|record| &record.model))?;
        let tests = earlier.filter(|_| self.test.is_empty()).map_or(self.test.clone(), |record| record.tests);
        let checks = Checks::choose(root, &config, &tests)?;
        let permissions = Permissions::new(root, &config, self.allow_all)?;
        let session = match resumed {
            Some(session) => session,
            None => new_session(&checkout, &config, choice.clone())?,
        };
        session.update(|record| (record.model, record.tests) = (choice, tests))?;
        let conversation = session.conversation()?;
        let limits = Limits { requests: self.max_turns, tokens: self.max_tokens, budget: self.budget };
        let desk = Arc::new(Desk::new(session, config, checks, permissions, limits)?);
        let agent = agent::Agent::new(desk, Mode::code(), conversation, view.clone())?;
        view.opened(&agent);
        Ok(Running { agent, view, checkout })
    }

    fn choice(&self, config: &Config, earlier: Option<&Choice>) -> Result<Choice, AgentError> {
        let mut choice = match (&self.model, earlier) {
            (Some(name), Some(earlier)) => earlier.switched_to(name),
            (Some(name), None) => Choice { name: name.clone(), base_url: None },
            (None, Some(earlier)) => earlier.clone(),
            (None, None) => Choice { name: Choice::configured_name(config)?, base_url: None },
        };
        choice.base_url = self.base_url.clone().or(choice.base_url);
        Ok(Model::resolve(choice, config)?.choice)
    }
}

impl Running {
    fn carry_out(&mut self, task: Option<&str>) -> Result<Status, Failure> {
        let record = self.agent.desk.session.record().clone();
        if task.is_none() && (!record.is_unfinished || self.agent.conversation.messages().is_empty()) {
            return self.chat(Status::Done);
        }
        self.agent.must_pass = !record.tests.is_empty();
        let ending = self.turn(task)?;
        self.agent.must_pass = false;
        if task.is_some() || question::has_terminal() || ending == Ending::Interrupted {
            Ok(status(&ending))
        } else {
            self.chat(status(&ending))
        }
    }

    /// One turn on these words, or with none the rest of the last. Ctrl-C ends the turn and not the program.
    fn turn(&mut self, words: Option<&str>) -> Result<Ending, AgentError> {
        let desk = self.agent.desk.clone();
        desk.cancel.reset();
        let _interrupts = desk.cancel.on_interrupt()?;
        desk.session.update(|record| record.is_unfinished = true)?;
        let ending = match words {
            Some(words) => self.agent.turn(words, Vec::new()),
            None => self.agent.resume(),
        };
        // Ctrl-C also reaches any git that is running.
        let ending =
            ending.or_else(|error| if desk.cancel.is_cancelled() { Ok(Ending::Interrupted) } else { Err(error) })?;
        desk.session.update(|record| record.is_unfinished = ending != Ending::Done)?;
        self.view.ended(&self.agent, &ending);
        Ok(ending)
    }

    /// Says where the work is. A session in which nothing was said or changed is not kept.
    fn close(self) -> Result<(), Failure> {
        let Self { agent, view, checkout } = self;
        let (session, is_silent) = (&agent.desk.session, agent.conversation.messages().is_empty());
        let (number, start) = (session.number, session.record().start.clone());
        if is_silent && session.save_edits()? == start {
            drop(agent);
            return Ok(Session::discard(checkout.root(), number)?);
        }
        view.closed(session, session.unmerged(&super::place::lock(&checkout)?)?.len());
        Ok(())
    }
}

/// Ctrl-C waits for the copy and then removes it, since no command could find half a session.
fn new_session(checkout: &Workspace, config: &Config, model: Choice) -> Result<Session, Failure> {
    // Locked, so that the copy holds no half of an apply.
    let (_locked, cancel) = (super::place::lock(checkout)?, Cancel::default());
    let _interrupts = cancel.on_termination().map_err(AgentError::from)?;
    let session = Session::create(checkout.root(), &config.provided(), model);
    if !cancel.is_cancelled() {
        return Ok(session?);
    }
    if let Ok(number) = session.map(|session| session.number) {
        Session::discard(checkout.root(), number)?;
    }
    Err(Failure::refused("interrupted", "interrupted before the session began"))
}

fn status(ending: &Ending) -> Status {
    if *ending == Ending::Done { Status::Done } else { Status::Refused }
}
