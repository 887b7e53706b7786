use super::progress::Spinner;
use super::source::InputArgs;
use super::{Failure, Status, output, place};
use crate::git::Repo;
use crate::ops;
use crate::ops::convert::{self, CommitChanges};
use crate::report::{Ending, Findings, diff};
use crate::workspace::Workspace;

/// Print a patch, or a commit, as minimal AP or as a unified diff
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ap convert answer.md --to diff | git apply\n  ap convert --git HEAD > last.ap")]
pub struct ConvertArgs {
    #[command(flatten)]
    source: InputArgs,
    /// Convert a commit, or the change from A to B for A..B
    #[arg(long, value_name = "REV", conflicts_with_all = ["patch", "paste", "format"])]
    git: Option<String>,
    /// The format to write
    #[arg(long, value_enum, default_value = "ap")]
    to: Target,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Target {
    Ap,
    Diff,
}

impl ConvertArgs {
    pub fn run(self) -> Result<Status, Failure> {
        let workspace = self.source.place.workspace()?;
        let changes = match &self.git {
            Some(revision) => Some(from_git(&workspace, revision)?),
            None => self.planned(&workspace)?,
        };
        let Some(CommitChanges { files, summary }) = changes else { return Ok(Status::Refused) };
        if files.is_empty() {
            let failure = Failure::refused("no-change", "there is no change to convert");
            return Err(failure.help("A patch is converted against the files as they were before it."));
        }
        match self.to {
            Target::Diff => output::print_raw_text(&diff::unified(&files))?,
            Target::Ap => {
                let text = convert::as_ap(&files, summary.as_deref(), self.source.options(&workspace).force)
                    .map_err(|error| Failure::refused("inexpressible", error).help("Use `--to diff`."))?;
                output::print_texts([text.as_str()])?;
            }
        }
        Ok(Status::Done)
    }

    /// What the patch would do, unless it is refused.
    fn planned(&self, workspace: &Workspace) -> Result<Option<CommitChanges>, Failure> {
        let input = self.source.input()?;
        let patch = self.source.read(&input);
        let _turn = place::lock(workspace)?;
        let plan = ops::plan(workspace, &patch, &self.source.options(workspace))?;
        if !plan.refusals.is_empty() {
            output::remark(&Findings::new(&input.name, &input.text, &patch, &plan, Ending::Refused).diagnostics());
            return Ok(None);
        }
        Ok(Some(CommitChanges { files: workspace.preview(&plan.changes)?, summary: patch.summary }))
    }
}

fn from_git(workspace: &Workspace, revision: &str) -> Result<CommitChanges, Failure> {
    let _spinner = Spinner::new("Reading the commits");
    let repo = Repo::discover(workspace.root())?;
    let repo = repo.ok_or_else(|| Failure::usage("no-repository", "--git needs a git repository"))?;
    Ok(convert::changes_of(&repo, revision)?)
}
