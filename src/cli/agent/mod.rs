mod chat;
mod consent;
mod editor;
mod failures;
mod markdown;
mod prose;
mod recap;
mod running;
mod screen;
mod side;
mod steering;
mod task;
mod terminal;
mod typing;
mod view;

use std::path::PathBuf;
use std::sync::Arc;

use running::Running;
use side::Side;
use view::View;

use super::place::ProjectArgs as Place;
use super::progress::Spinner;
use super::{Failure, Status};
use crate::agent::permissions::Permissions;
use crate::agent::{
    self, AUTO, AgentError, Attachment, DEFAULT_MODE, Environment, Library, Limits, PlanFile, Session, first_model,
};
use crate::config::Config;
use crate::model::{Model, ModelChoice};
use crate::process::Cancel;
use crate::validate::Checks;
use crate::workspace::Workspace;

const EXAMPLES: &str = "Examples:
  ap agent --model anthropic/NAME \"Reject empty user names\" --test 'cargo test'
  ap agent             chat
  ap agent --resume    go on with the latest session
  ap merge             bring its work into your files";

/// Let a model work on a task in a worktree of its own
#[derive(clap::Args, Default)]
#[command(after_help = EXAMPLES)]
pub struct AgentArgs {
    /// What to do [default: chat, or take a message from each line of piped input]
    #[arg(value_parser = not_blank)]
    task: Option<String>,
    /// A command that must pass; may be repeated [default: the checks in the settings]
    #[arg(long, value_name = "COMMAND", value_parser = not_blank)]
    test: Vec<String>,
    /// The provider is anthropic, openai, openrouter, deepseek, gemini, ollama or compatible. Or `auto`
    #[arg(long, short, value_name = "PROVIDER/NAME")]
    model: Option<String>,
    /// The address of the model's server
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// general, code, ask, learn, plan, test, review, debug, orchestrator, or a custom one [default: general]
    #[arg(long, value_name = "NAME")]
    mode: Option<String>,
    /// Carry out .ap/plans/NAME.md, and tick it off
    #[arg(long, value_name = "NAME")]
    plan: Option<String>,
    /// Send an image with the first message; may be repeated
    #[arg(long, value_name = "FILE")]
    attach: Vec<PathBuf>,
    /// Go on with a session [default: the latest]
    #[arg(long, value_name = "SESSION")]
    resume: Option<Option<String>>,
    /// Work in your own files. Each step is an entry that `ap undo` takes back
    #[arg(long)]
    in_place: bool,
    /// Run commands without asking, unless a rule denies them. A merge still asks
    #[arg(long)]
    allow_all: bool,
    /// Stop after this many replies
    #[arg(long, value_name = "N")]
    max_turns: Option<u64>,
    /// Stop once this many tokens are used, input and output together
    #[arg(long, value_name = "N")]
    max_tokens: Option<u64>,
    /// Stop once this many dollars are spent. The model's price must be known
    #[arg(long, value_name = "DOLLARS", value_parser = dollars)]
    max_cost: Option<f64>,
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

fn dollars(text: &str) -> Result<f64, &'static str> {
    let amount = text.parse().ok().filter(|amount: &f64| amount.is_finite() && *amount > 0.0);
    amount.ok_or("give an amount above 0, such as 2.50")
}

impl AgentArgs {
    pub fn run(self) -> Result<Status, Failure> {
        let view = Arc::new(View::new(self.json));
        self.converse(&view).inspect_err(|failure| view.failure(failure))
    }

    /// `ap merge --review`.
    pub fn review(place: &Place, session: Session, json: bool) -> Result<(), Failure> {
        session.save_edits()?;
        let view = Arc::new(View::new(json));
        let reviewer = Self::default().start(place.workspace()?, Some(session), view.clone());
        reviewer.and_then(|mut reviewer| reviewer.review()).inspect_err(|failure| view.failure(failure))
    }

    /// `ap merge --resolve`. It fails unless the agent finishes.
    pub fn resolve(place: &Place, session: Session, json: bool) -> Result<(), Failure> {
        session.save_edits()?;
        let view = Arc::new(View::new(json));
        let resolver = Self::default().start(place.workspace()?, Some(session), view.clone());
        resolver.and_then(|mut resolver| resolver.resolve()).inspect_err(|failure| view.failure(failure))
    }

    fn converse(mut self, view: &Arc<View>) -> Result<Status, Failure> {
        let checkout = self.place.workspace()?;
        let plan = self.plan.as_deref().map(PlanFile::named).transpose()?;
        let resumed = match (self.resumed(&checkout)?, &plan) {
            // A plan that is not merged yet is carried out in the session that wrote it.
            (None, Some(plan)) => {
                self.resume = plan.session(checkout.root())?.map(|number| Some(number.to_string()));
                self.resumed(&checkout)?
            }
            (resumed, _) => resumed,
        };
        let is_resumed = resumed.is_some();
        let mut running = self.start(checkout, resumed, view.clone())?;
        if is_resumed && !view.is_json {
            running.recap()?;
        }
        let result = running.carry_out(self.task.as_deref(), plan);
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
        let library = Library::load(root, &config)?;
        library.problems.iter().for_each(|problem| view.warning(&format!("{problem}; the file is left out")));
        let saved = resumed.as_ref().map(agent::Agent::saved_choices).transpose()?;
        let earlier_mode = saved.as_ref().map(|(mode, _)| mode).filter(|mode| self.plan.is_none() || *mode != "plan");
        let mode = self.mode.as_ref().or(earlier_mode).map_or(DEFAULT_MODE, String::as_str);
        library.mode(mode)?;
        let attachments = self.attach.iter().map(|path| Attachment::read(path)).collect::<Result<_, _>>()?;
        let (choice, is_auto) = self.choice(&config, &library, mode, earlier.as_ref().map(|record| &record.model))?;
        let is_auto = is_auto.or(saved.as_ref().map(|(_, is_auto)| *is_auto)).unwrap_or_default();
        let tests = earlier.filter(|_| self.test.is_empty()).map_or(self.test.clone(), |record| record.tests);
        let checks = Checks::choose(root, &config, &tests)?;
        let permissions = Permissions::new(root, &config, self.allow_all)?;
        let session = match resumed {
            Some(session) => session,
            None => new_session(&checkout, &config, choice.clone())?,
        };
        session.update(|record| (record.model, record.tests) = (choice, tests))?;
        let limits =
            Limits { requests: self.max_turns, tokens: self.max_tokens, dollars: self.max_cost, budget: self.budget };
        let environment = Arc::new(Environment::new(session, config, checks, permissions, limits, self.in_place)?);
        let mut warnings = Vec::new();
        let waiting = Spinner::new("Waiting for the servers");
        let mut agent =
            agent::Agent::open(environment, library, mode, view.clone(), |warning| warnings.push(warning.to_owned()))?;
        drop(waiting);
        warnings.iter().for_each(|warning| view.warning(warning));
        agent.attachments = attachments;
        agent.set_auto(is_auto)?;
        view.opened(&agent);
        Ok(Running { agent, side: Side::new(view.clone()).into(), view, checkout })
    }

    /// The session's model, and whether that is `auto`, unless it stays as it was.
    fn choice(
        &self,
        config: &Config,
        library: &Library,
        mode: &str,
        earlier: Option<&ModelChoice>,
    ) -> Result<(ModelChoice, Option<bool>), AgentError> {
        let modes_own = library.mode(mode)?.model(config);
        let configured = || ModelChoice::configured_name(config).or_else(|error| modes_own.ok_or(error));
        let named = self.model.clone().map(Ok).or_else(|| earlier.is_none().then(configured)).transpose()?;
        let name = named.as_ref().map(|name| first_model(name, mode, config)).transpose()?;
        let mut choice = match (name, earlier) {
            (Some(name), Some(earlier)) => earlier.switched_to(&name),
            (None, Some(earlier)) => earlier.clone(),
            (name, None) => ModelChoice { name: name.unwrap_or_default(), base_url: None },
        };
        choice.base_url = self.base_url.clone().or(choice.base_url);
        Ok((Model::resolve(choice, config)?.choice, named.map(|name| name == AUTO)))
    }
}

/// Ctrl-C waits for the copy and then removes it, since no command could find half a session.
fn new_session(checkout: &Workspace, config: &Config, model: ModelChoice) -> Result<Session, Failure> {
    // Locked, so that the copy holds no half of an apply.
    let (_locked, cancel) = (super::place::lock(checkout)?, Cancel::default());
    let _interrupts = cancel.on_termination().map_err(AgentError::from)?;
    let _spinner = Spinner::new("Preparing the worktree");
    let session = Session::create(checkout.root(), &config.provided(), model);
    if !cancel.is_cancelled() {
        return Ok(session?);
    }
    if let Ok(number) = session.map(|session| session.number) {
        Session::discard(checkout.root(), number)?;
    }
    Err(Failure::refused("interrupted", "interrupted before the session began"))
}
