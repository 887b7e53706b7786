use super::amend::AmendArgs;
use super::editor::{declined, edit};
use super::guards::{CommitMessageArgs, GuardArgs, GuardResults, GuardSettings};
use super::pick::Declined;
use super::question::Keyboard;
use super::report::ReportArgs;
use super::source::InputArgs;
use super::{Failure, Status, followup, output, pager, place};
use crate::ops::{self, Job, Prepared, ReviewDraft, Submission};
use crate::patch::{Fault, FaultKind};
use crate::plan::Options;
use crate::report::{Ending, diff};
use crate::workspace::Workspace;

/// Edit a patch in your editor, see what it would do, and apply it
#[derive(clap::Args)]
#[command(after_help = "Examples:
  ap review answer.md
  ap review --last --test 'cargo test' --commit
  VISUAL='code --wait' ap review --paste")]
pub struct ReviewArgs {
    #[command(flatten)]
    source: InputArgs,
    #[command(flatten)]
    amend_args: AmendArgs,
    #[command(flatten)]
    guards: GuardArgs,
    #[command(flatten)]
    message: CommitMessageArgs,
    /// Apply it without asking, once it passes the check
    #[arg(short, long)]
    yes: bool,
}

/// The newest answer of a submission, in the user's editor.
pub struct AnswerEditor<'a> {
    pub workspace: &'a Workspace,
    pub submission: &'a Submission,
    pub options: &'a Options,
    pub guard_settings: &'a GuardSettings,
    pub yes: bool,
}

/// How a review ended.
pub struct Reviewed {
    pub status: Status,
    /// Whether the user changed the patch.
    pub is_edited: bool,
}

/// A script in an editor's place may change a patch for ever without mending it.
const MOST_REOPENINGS: usize = 20;

enum ReviewAnswer {
    Apply,
    Edit,
    Stop,
}

impl ReviewArgs {
    pub fn run(mut self) -> Result<Status, Failure> {
        if self.source.patch.is_none() && !self.source.paste && !self.amend_args.last {
            self.source.patch = self.guards.take_patch();
        }
        let workspace = &self.source.place.workspace()?;
        let options = &self.source.options(workspace);
        let submission = &self.amend_args.submission(&self.source, workspace, options)?;
        let patch = submission.patch();
        let is_past_editing = |fault: &Fault| match fault.kind {
            // The draft would get an END, which hides that a pasted answer stops short.
            FaultKind::CutOff(_) => self.source.paste || self.amend_args.last,
            FaultKind::UnclearAmendment
            | FaultKind::RewordsKeptInsert(_)
            | FaultKind::NothingToAmend
            | FaultKind::OnlyAsks => true,
            _ => false,
        };
        if patch.faults.iter().any(is_past_editing) {
            let job = Job { text: &submission.input.text, patch: &patch, options, partial: false };
            let (prepared, ending) = job.run(workspace, &place::lock(workspace)?, |_| Ok::<_, Failure>(true))?;
            let status = ReportArgs::new(false).tell(&prepared.findings(&submission.input.name, ending));
            followup::point_to(&patch, ending);
            return status;
        }
        let guard_settings = &self.guards.with_settings(workspace.root(), false)?.with_message(&self.message);
        AnswerEditor { workspace, submission, options, guard_settings, yes: self.yes }
            .run(Keyboard::beside(&self.source))
            .map(|reviewed| reviewed.status)
    }
}

impl AnswerEditor<'_> {
    pub fn run(&self, keyboard: Keyboard) -> Result<Reviewed, Failure> {
        let (text, format) = self.submission.newest();
        let draft = ReviewDraft::open(self.workspace, text, format, self.options)?;
        let path = draft.path().to_string_lossy();
        if draft.is_resumed {
            output::note(&format!("this goes on from your earlier review; to start again, delete {path}"));
        }
        let result = self.review(&draft, keyboard);
        let is_edited = draft.close().unwrap_or(true);
        if is_edited {
            output::note(&format!("your edited patch is kept in {path}"));
        }
        result.map(|status| Reviewed { status, is_edited })
    }

    fn review(&self, draft: &ReviewDraft<'_>, mut keyboard: Keyboard) -> Result<Status, Failure> {
        let Self { workspace, options, .. } = *self;
        let (mut refused, mut reopenings) = (None, 0);
        loop {
            edit(draft.path())?;
            let input = draft.read()?;
            if input.text.trim().is_empty() {
                return Err(declined("the patch is empty"));
            }
            let revised = self.submission.revised(input.clone(), draft.format);
            let patch = revised.patch();
            let job = Job { text: &revised.input.text, patch: &patch, options, partial: false };
            let prepared = job.prepare(workspace, &place::lock(workspace)?)?;
            let (ending, guarded) = match prepared.ending() {
                Ending::Refused if refused.as_ref() != Some(&input.text) && reopenings < MOST_REOPENINGS => {
                    reopenings += 1;
                    draft.annotate(&input.text, &prepared.plan)?;
                    refused = Some(input.text);
                    continue;
                }
                Ending::WouldApply => match self.confirm(&prepared, &mut keyboard)? {
                    ReviewAnswer::Apply => self.guard_settings.conclude(&prepared, &Declined::default(), workspace)?,
                    ReviewAnswer::Edit => continue,
                    ReviewAnswer::Stop => return Err(declined("the patch was turned down")),
                },
                ending => (ending, GuardResults::default()),
            };
            return guarded.tell(&ReportArgs::new(false), &prepared.findings(&input.name, ending));
        }
    }

    fn confirm(&self, prepared: &Prepared<'_>, keyboard: &mut Keyboard) -> Result<ReviewAnswer, Failure> {
        let text = diff::colored(&ops::preview(self.workspace, &prepared.plan)?) + "\n";
        if self.yes {
            return output::print(&text).map(|()| ReviewAnswer::Apply);
        }
        pager::page(&text)?;
        loop {
            let answer = keyboard.ask("Apply it? [y]es, [n]o, [e]dit again:");
            match answer.map_err(|failure| failure.help("To apply without a question, add --yes."))?.0.as_str() {
                "y" | "yes" => return Ok(ReviewAnswer::Apply),
                "n" | "no" | "q" => return Ok(ReviewAnswer::Stop),
                "e" | "edit" => return Ok(ReviewAnswer::Edit),
                _ => {}
            }
        }
    }
}
