use ap::agent::{self, Session};
use ap::context::Globs;
use ap::report::diff::{self, FileDiff};
use ap::report::{Paint, counted};
use ap::workspace::{Locked, Workspace};
use serde_json::json;

use super::place::{self, Place};
use super::{Failure, Status, output, pager, question};

/// Bring an agent's work into your files, after showing the diff and asking
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ap merge            the latest session\n  ap merge 3 --yes\n  ap undo             take the merge back"
)]
pub struct Merge {
    /// The session's number in `ap sessions` [default: the latest]
    session: Option<u32>,
    /// First let the session's model review the changes, in review mode
    #[arg(long)]
    review: bool,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    place: Place,
}

#[derive(clap::Args, Default)]
pub struct Options {
    /// Do not ask. Needed where there is no terminal
    #[arg(long, short)]
    pub yes: bool,
    /// Only show what the merge would do
    #[arg(long)]
    pub dry_run: bool,
    /// Leave these files out; may be repeated
    #[arg(long, value_name = "GLOB")]
    pub skip: Vec<String>,
    /// Print the result as JSON
    #[arg(long)]
    pub json: bool,
}

impl Merge {
    pub fn run(self) -> Result<Status, Failure> {
        let checkout = self.place.workspace()?;
        let mut session = Session::open(checkout.root(), self.session)?;
        if self.review {
            let number = session.number;
            super::agent::Agent::review(&self.place, session, self.options.json)?;
            session = Session::open(checkout.root(), Some(number))?;
        }
        self.options.merge(&checkout, &session)
    }
}

impl Options {
    pub fn merge(&self, checkout: &Workspace, session: &Session) -> Result<Status, Failure> {
        let (_, files) = self.plan(checkout, &place::lock(checkout)?, session)?;
        if files.is_empty() {
            output::remark(&format!("Session {} has nothing to merge. `ap sessions` lists all.\n", session.number));
            return self.report(session, &files, None, &[]).map(|()| Status::Done);
        }
        if !self.json || (!self.yes && !self.dry_run && question::has_terminal()) {
            self.show(&files)?;
        }
        if self.dry_run {
            return self.report(session, &files, None, &[]).map(|()| Status::Done);
        }
        self.confirm(session, &files)?;
        // No lock was held while the user read, so the files may have moved on.
        let locked = place::lock(checkout)?;
        let (merge, now) = self.plan(checkout, &locked, session)?;
        if !now.iter().map(sides).eq(files.iter().map(sides)) {
            return Err(Failure::refused(
                "changed-meanwhile",
                "the files changed after the diff was shown, so nothing was merged",
            )
            .help("run the merge again"));
        }
        let number = session.commit_merge(&locked, &merge)?;
        let merged = Paint::Good.on(format_args!("Merged session {} as apply {number}.", session.number));
        output::remark(&format!("{merged} `ap undo` takes it back.\n"));
        output::after_change(self.report(session, &files, Some(number), &[]));
        Ok(Status::Done)
    }

    fn plan(
        &self,
        checkout: &Workspace,
        locked: &Locked,
        session: &Session,
    ) -> Result<(agent::Merge, Vec<FileDiff>), Failure> {
        let merge = session.plan_merge(checkout, locked, &Globs::new(&self.skip)?)?;
        if merge.conflicts.is_empty() {
            let files = checkout.preview(&merge.changes)?;
            return Ok((merge, files));
        }
        self.report(session, &[], None, &merge.conflicts)?;
        let lines: String =
            merge.conflicts.iter().map(|conflict| format!("\n  {}: {}", conflict.path, conflict.reason)).collect();
        let message = format!("nothing was merged, because of {}:{lines}", counted(merge.conflicts.len(), "conflict"));
        Err(Failure::refused("merge-conflict", message).help(format!(
            "make your file and the agent's agree there, or leave it out with `ap merge --skip PATH`. The agent's files are in {}",
            session.worktree.root().display()
        )))
    }

    fn show(&self, files: &[FileDiff]) -> Result<(), Failure> {
        let text = format!("{}\n{}", diff::colored(files), diff::stat(files));
        if self.json {
            output::remark(&text);
            Ok(())
        } else if self.yes {
            output::print(&text)
        } else {
            pager::page(&text)
        }
    }

    fn confirm(&self, session: &Session, files: &[FileDiff]) -> Result<(), Failure> {
        if session.record().is_unfinished {
            let warning = "this session stopped before its task was done, so its checks may not pass";
            output::remark(&format!("{} {}\n", Paint::Warning.on("note:"), warning));
        }
        if self.yes {
            Ok(())
        } else if !question::has_terminal() {
            self.report(session, files, None, &[])?;
            Err(Failure::refused("not-confirmed", "nothing was merged: there is no terminal to ask on")
                .help("give --yes"))
        } else if question::confirm(&format!("Merge session {} into your files?", session.number)) {
            Ok(())
        } else {
            Err(Failure::refused("not-confirmed", "nothing was merged, and the session is kept"))
        }
    }

    /// On one line, since it is also an event of `ap agent --json`.
    fn report(
        &self,
        session: &Session,
        files: &[FileDiff],
        apply: Option<u64>,
        conflicts: &[agent::Conflict],
    ) -> Result<(), Failure> {
        let result = json!({
            "type": "merge", "session": session.number, "apply": apply, "files": diff::json(files), "conflicts": conflicts,
        });
        if self.json { output::print_json_line(&result) } else { Ok(()) }
    }
}

fn sides(file: &FileDiff) -> [&Option<diff::Side>; 2] {
    [&file.old, &file.new]
}
