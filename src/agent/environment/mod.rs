mod workplace;

use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use workplace::arrange;
pub use workplace::{Arrangement, Workplace};

use super::permissions::{MAX_PROBE_BYTES, Permissions, Visible};
use super::{AgentError, Cost, Session, SteeringError, TurnEnd};
use crate::config::Config;
use crate::model::{Model, Usage, without_keys};
use crate::process::{Cancel, Sandbox, Shell};
use crate::secrets::ProjectSecrets;
use crate::validate::Checks;

/// If it takes longer to find out what a command would show, the user is asked.
const PROBE_TIME: Duration = Duration::from_secs(10);

/// What the user allows one run of `ap agent`.
#[derive(Debug, Clone, Copy, Default)]
pub struct Limits {
    pub requests: Option<u64>,
    /// Input and output together.
    pub tokens: Option<u64>,
    pub dollars: Option<f64>,
    /// For the project's files in the first request, in tokens.
    pub budget: Option<usize>,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Spent {
    pub requests: u64,
    pub usage: Usage,
    pub cost: Cost,
}

impl Spent {
    fn add(&mut self, usage: Usage, dollars: Option<f64>) {
        self.usage += usage;
        self.cost.add(dollars);
    }
}

/// What an agent works with, and shares with any agent that it starts.
#[derive(Debug)]
pub struct Environment {
    pub session: Session,
    /// The checkout's settings as they were at the start. The worktree's copy is the model's to edit, and is never read.
    pub config: Config,
    pub checks: Checks,
    pub permissions: Permissions,
    pub arrangement: Arrangement,
    pub sandbox: Sandbox,
    pub cancel: Cancel,
    pub limits: Limits,
    spent: Mutex<Spent>,
    /// The part that the front end has not taken yet. Unlike the whole, it counts a side question as a request.
    newly_spent: Mutex<Spent>,
    doubt: Mutex<Option<String>>,
}

impl Environment {
    pub fn new(
        session: Session,
        config: Config,
        checks: Checks,
        permissions: Permissions,
        limits: Limits,
        in_place: bool,
    ) -> Result<Self, AgentError> {
        let (arrangement, sandbox) = arrange(&session, &config, in_place)?;
        Ok(Self {
            session,
            config,
            checks,
            permissions,
            arrangement,
            sandbox,
            cancel: Cancel::default(),
            limits,
            spent: Mutex::default(),
            newly_spent: Mutex::default(),
            doubt: Mutex::default(),
        })
    }

    pub fn workplace(&self) -> Result<Workplace, AgentError> {
        let is_overlaid = matches!(self.arrangement, Arrangement::Overlay);
        let overlay = is_overlaid.then(|| self.session.worktree.overlay(&self.sandbox)).transpose()?;
        Ok(Workplace::new(self.command_folder(), self.sandbox.clone(), overlay))
    }

    /// What commands know as the project's root.
    pub fn command_folder(&self) -> &Path {
        match self.arrangement {
            Arrangement::Overlay | Arrangement::InPlace => &self.session.checkout,
            Arrangement::Apart(_) => self.session.worktree.root(),
        }
    }

    /// Whether a script needs no permission, since it only reads what the model may see anyway.
    pub fn is_only_read_by(&self, script: &str) -> bool {
        let run = |script: &str| {
            let workplace = self.workplace().ok()?;
            let shell = Shell::new(script, &workplace.folder);
            let (output_limit, time_limit) = (2 * MAX_PROBE_BYTES, PROBE_TIME);
            let shell = Shell { sandbox: Some(workplace.sandbox()), output_limit, time_limit, ..shell };
            let finished = shell.run(&self.cancel, &mut |_| {}).ok()?;
            (finished.end.is_success() && finished.output.len() < MAX_PROBE_BYTES).then_some(finished.output)
        };
        let (worktree, checkout) = (&self.session.worktree, &self.session.checkout);
        let (folder, secrets) = (self.command_folder(), &self.secrets());
        let visible = Visible { worktree: worktree.root(), top: worktree.top(), checkout, folder, secrets, run: &run };
        cfg!(unix) && visible.is_only_read_by(script)
    }

    pub fn is_in_place(&self) -> bool {
        matches!(self.arrangement, Arrangement::InPlace)
    }

    pub fn spent(&self) -> MutexGuard<'_, Spent> {
        self.spent.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What has been spent since the last call.
    pub fn take_newly_spent(&self) -> Spent {
        std::mem::take(&mut self.newly_spent())
    }

    fn newly_spent(&self) -> MutexGuard<'_, Spent> {
        self.newly_spent.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Why the checks that ran last may not have tested the changes.
    pub fn doubt(&self) -> MutexGuard<'_, Option<String>> {
        self.doubt.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Read anew each time, since the user may add a key while the agent works.
    pub fn secrets(&self) -> ProjectSecrets {
        ProjectSecrets::at(&self.session.checkout)
    }

    /// [`Self::masked_output`] for many pieces.
    pub fn output_mask(&self) -> impl Fn(&str) -> String + use<> {
        let secrets = self.secrets();
        move |output| secrets.mask_output(&without_keys(output)).into_owned()
    }

    /// What a program printed, as a model may see it. The program may have loaded the project's secret files.
    pub fn masked_output(&self, output: &str) -> String {
        self.output_mask()(output)
    }

    /// Any other text that may quote a file. Unlike output, it keeps a mere setting that a secret file holds too.
    pub fn masked_text(&self, text: &str) -> String {
        self.secrets().mask_excerpt(&without_keys(text)).into_owned()
    }

    /// Why no further request may be sent.
    pub fn stop(&self) -> Option<TurnEnd> {
        let spent = *self.spent();
        let is_reached = |limit: Option<u64>, used| limit.is_some_and(|limit| used >= limit);
        if self.cancel.is_cancelled() {
            Some(TurnEnd::Interrupted)
        } else if is_reached(self.limits.requests, spent.requests) {
            Some(TurnEnd::MaxTurns)
        } else if is_reached(self.limits.tokens, spent.usage.total()) {
            Some(TurnEnd::MaxTokens)
        } else {
            self.is_out_of_money().then_some(TurnEnd::MaxCost)
        }
    }

    pub fn is_out_of_money(&self) -> bool {
        self.limits.dollars.is_some_and(|limit| self.spent().cost.dollars >= limit)
    }

    /// A limit on the cost would never be reached by a model without a price.
    pub fn require_price(&self, model: &Model) -> Result<(), SteeringError> {
        if self.limits.dollars.is_some() && model.cost(Usage::default()).is_none() {
            return Err(SteeringError::NoPrice(model.choice.name.clone()));
        }
        Ok(())
    }

    /// Adds a reply to what the run and the session have spent.
    pub fn charge(&self, usage: Usage, dollars: Option<f64>) -> Result<(), AgentError> {
        self.spent().add(usage, dollars);
        let mut newly = self.newly_spent();
        newly.add(usage, dollars);
        newly.requests += 1;
        self.session.record().cost.add(dollars);
        // That a price is unknown can wait for the record's next save.
        if dollars.is_some_and(|dollars| dollars > 0.0) { self.session.update(|_| {}) } else { Ok(()) }
    }
}
