//! The flags that choose some of a patch's edits, and the questions of `-i`.

use std::collections::{BTreeMap, BTreeSet};

use super::question::Keyboard;
use super::{Failure, output, place};
use crate::chat::{Followup, Skipped};
use crate::ops::{self, EditSelection, Job, Numbers, Pick};
use crate::patch::Patch;
use crate::plan::{self, Options, Plan};
use crate::report::{Ending, counted, diff, followup};
use crate::workspace::Workspace;

const ANSWERS: &str = "y           apply this edit
n [REASON]  skip it; the reason goes into `ap followup`
a           apply it and all the rest
q [REASON]  skip it and all the rest, and apply those chosen so far
Ctrl-C      stop, and write nothing
";

#[derive(Debug, Clone, Default, clap::Args)]
pub struct FilterArgs {
    /// Take only these edits, by the numbers that `ap diff` shows, such as 1,3-5
    #[arg(long, value_name = "NUMBERS", value_delimiter = ',')]
    pick: Vec<Numbers>,
    /// Leave out these edits
    #[arg(long, value_name = "NUMBERS", value_delimiter = ',')]
    skip: Vec<Numbers>,
    /// Take only the edits to paths that match, as in .gitignore; may be repeated
    #[arg(long, value_name = "GLOB")]
    only: Vec<String>,
}

#[derive(Debug, Clone, Default, clap::Args)]
pub struct PickArgs {
    #[command(flatten)]
    filter: FilterArgs,
    /// Show each edit and ask
    #[arg(short, long)]
    pub interactive: bool,
    /// Why edits are left out, for `ap followup`
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    reason: Option<String>,
}

/// The edits that the user turned down, and the others.
#[derive(Default)]
pub struct Declined {
    skipped: Vec<Skipped>,
    chosen: Option<Pick>,
}

impl FilterArgs {
    pub fn is_set(&self) -> bool {
        !(self.pick.is_empty() && self.skip.is_empty() && self.only.is_empty())
    }

    /// Fills `options.skip`, and gives the plan for the whole patch.
    pub fn narrow(&self, workspace: &Workspace, patch: &Patch<'_>, options: &mut Options) -> Result<Plan, Failure> {
        let whole = ops::plan(workspace, patch, options)?;
        // The numbers of a patch that cannot be read mean nothing, and it is refused anyway.
        if patch.faults.is_empty() {
            options.skip =
                EditSelection { pick: &self.pick, skip: &self.skip, only: &self.only }.left_out(patch, &whole)?;
        }
        Ok(whole)
    }
}

impl PickArgs {
    /// As `-i`.
    pub fn one_by_one() -> Self {
        Self { interactive: true, ..Self::default() }
    }

    /// Fills `options.skip`. Without a flag that chooses, it costs nothing.
    pub fn choose(
        &self,
        workspace: &Workspace,
        keyboard: &dyn Fn() -> Keyboard,
        text: &str,
        patch: &Patch<'_>,
        options: &mut Options,
    ) -> Result<Declined, Failure> {
        if !self.interactive && !self.filter.is_set() {
            return Ok(Declined::default());
        }
        let whole = self.filter.narrow(workspace, patch, options)?;
        let mut reasons = BTreeMap::new();
        if self.interactive && whole.refusals.iter().all(|refusal| refusal.edit.is_some()) {
            let job = Job { text, patch, options, partial: false };
            if job.prepare(workspace, &place::lock(workspace)?)?.recorded.is_none() {
                reasons = interview(workspace, &mut keyboard(), job, &whole)?;
                options.skip.extend(reasons.keys());
            }
        }
        let chosen = Pick::new(text, (1..=whole.edits.len()).filter(|number| !options.skip.contains(number)));
        let taken = chosen.taken_before(workspace.state(), &place::lock(workspace)?)?;
        let is_open = |edit: &&plan::Outcome| {
            options.skip.contains(&edit.number)
                && edit.status != plan::EditStatus::Done
                && !taken.contains(&edit.number)
        };
        let skipped = whole.edits.iter().filter(is_open).map(|edit| {
            let given = reasons.remove(&edit.number).filter(|reason| !reason.is_empty());
            Skipped::new(edit, given.or_else(|| self.reason.clone()))
        });
        Ok(Declined { skipped: skipped.collect(), chosen: Some(chosen) })
    }
}

/// The edits that were turned down, with the reasons.
fn interview(
    workspace: &Workspace,
    keyboard: &mut Keyboard,
    job: Job<'_>,
    whole: &Plan,
) -> Result<BTreeMap<usize, String>, Failure> {
    let open = whole.edits.iter().filter(|edit| edit.status != plan::EditStatus::Done).map(|edit| edit.number);
    let mut open = open.filter(|number| !job.options.skip.contains(number));
    let (mut accepted, mut declined) = (BTreeSet::new(), BTreeMap::new());
    while let Some(number) = open.next() {
        let plan = ops::plan_one(workspace, job.patch, job.options, number, &accepted)?;
        if let Some(refusal) = plan.refusals.first() {
            let cause = refusal.cause.to_string();
            output::note(&format!("edit {number} is skipped: {cause}"));
            declined.insert(number, cause);
            continue;
        }
        output::remark(&format!("\n{}", diff::colored(&ops::preview(workspace, &plan)?)));
        loop {
            let (word, reason) = keyboard.ask(&format!("Apply edit {number} of {}? [y,n,a,q,?]", whole.edits.len()))?;
            match word.as_str() {
                "y" | "yes" => accepted.extend([number]),
                "n" | "no" => declined.extend([(number, reason)]),
                "a" | "all" => return Ok(declined),
                "q" | "quit" => {
                    declined.extend([number].into_iter().chain(open.by_ref()).map(|it| (it, reason.clone())))
                }
                _ => {
                    output::remark(ANSWERS);
                    continue;
                }
            }
            break;
        }
    }
    Ok(declined)
}

impl Declined {
    /// A line for each, for a message to the chat.
    pub fn listed(&self) -> String {
        followup::listed(&self.skipped)
    }

    /// Leaves them for `ap followup`, unless the run has a refusal to tell of instead.
    pub fn record(&self, workspace: &Workspace, ending: Ending, is_quiet: bool) -> Result<(), Failure> {
        if let (Some(chosen), Ending::Applied(number)) = (&self.chosen, ending) {
            chosen.record(workspace.state(), number)?;
        }
        if self.skipped.is_empty() || !ending.is_success() {
            return Ok(());
        }
        Followup::Skipped { edits: &self.skipped, others_applied: ending.number().is_some() }
            .record(workspace.state())?;
        if !is_quiet {
            let count = counted(self.skipped.len(), "edit");
            output::remark(&format!("Skipped {count}. `ap followup` prints a message for the chat.\n"));
        }
        Ok(())
    }
}
