//! Shows, confirms and writes the merge of a session, for `ap merge` and the chat's `/merge`.

use serde_json::json;

use super::abridge::abridged;
use super::guards::{CommitMessageArgs, GuardResults};
use super::{Failure, Status, output, pager, place, question};
use crate::agent::Session;
use crate::config::Config;
use crate::context::Globs;
use crate::git::{CommitError, ObjectId};
use crate::ops::{GuardError, Guards, MergeConflict, WorktreeMerge};
use crate::plan::ChangeSet;
use crate::report::diff::{self, FileDiff};
use crate::report::{Ending, Paint, counted};
use crate::validate::Checks;
use crate::workspace::{Locked, Workspace};

const MAX_LISTED_FILES: usize = 50;

/// The number of the apply, and the git commit if one was made.
type MergeResult = (u64, Option<ObjectId>);

#[derive(clap::Args, Default)]
pub struct MergeOptions {
    /// Do not ask. Needed where there is no terminal
    #[arg(long, short)]
    pub yes: bool,
    /// Only show what the merge would do
    #[arg(long)]
    pub dry_run: bool,
    /// Leave these files out; may be repeated
    #[arg(long, value_name = "GLOB")]
    pub skip: Vec<String>,
    /// Commit the merged changes and nothing else, with the summaries of their patches as the message
    #[arg(long)]
    pub commit: bool,
    #[command(flatten)]
    pub given: CommitMessageArgs,
    /// Run no checks, though they have not passed on these very files
    #[arg(long)]
    pub no_test: bool,
    /// Print the result as JSON
    #[arg(long)]
    pub json: bool,
}

/// The checks that the settings ask for on every apply.
fn required_checks(checkout: &Workspace) -> Result<Vec<String>, Failure> {
    let config = Config::load(checkout.root())?;
    Ok(if config.always_checks() { Checks::choose(checkout.root(), &config, &[])?.commands } else { Vec::new() })
}

impl MergeOptions {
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
        let _turn = place::queue_for_guards(checkout)?;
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
        let commands = if self.no_test {
            Vec::new()
        } else {
            session.checks_to_repeat(&locked, &merge, required_checks(checkout)?)?
        };
        session.note_merge(&locked, &merge)?;
        drop(locked);
        let (number, commit) = self.write(checkout, session, &merge, commands)?;
        output::after_change(session.forget_summaries().map_err(Failure::from));
        let merged = Paint::Good.on(format_args!("Merged session {} as apply {number}.", session.number));
        output::remark(&format!("{merged} `ap undo` takes it back.\n"));
        commit.iter().for_each(|id| output::remark(&format!("{} as {}.\n", Paint::Good.on("Committed"), id.short())));
        output::after_change(self.report(session, &files, Some((number, commit)), &[]));
        Ok(Status::Done)
    }

    /// Gives the apply's number and the commit. Nothing is merged unless `commands` pass.
    fn write(
        &self,
        checkout: &Workspace,
        session: &Session,
        merge: &WorktreeMerge,
        commands: Vec<String>,
    ) -> Result<MergeResult, Failure> {
        let config = if commands.is_empty() { Config::default() } else { Config::load(checkout.root())? };
        let checks = Some(Checks::new(&config, commands)).filter(|checks| !checks.commands.is_empty());
        if checks.is_some() {
            output::note("the checks have not passed on these very files, so they run again");
        }
        let message = self.given.message.clone().filter(|message| !message.trim().is_empty());
        let message = message.unwrap_or_else(|| session.commit_message());
        let shared = config.provided().link;
        let guards = Guards {
            checks: checks.as_ref(),
            shared: &shared,
            commit: self.commit.then_some(&message),
            ..Guards::default()
        };
        let summary = format!("Session {}: {}", session.number, session.record().title);
        let write = |locked: &Locked, changes: &ChangeSet| merge.write(locked, changes, &summary).map(Ending::Applied);
        match GuardResults::run(guards, &merge.changes, &write, checkout, false) {
            Ok((ending, guarded)) => Ok((ending.number().expect("the writer gives one"), guarded.commit)),
            Err(error @ (GuardError::Check(_) | GuardError::NotStarted(_))) => Err(Failure::from(error).help(format!(
                "nothing was merged. `ap agent --resume {} 'Make the checks pass'` takes in your edits, and --no-test merges as it is",
                session.number
            ))),
            Err(error @ GuardError::Commit(CommitError::Rejected(_))) => Err(Failure::from(error).help("nothing was merged")),
            Err(error) => Err(error.into()),
        }
    }

    pub fn has_conflicts(&self, checkout: &Workspace, session: &Session) -> Result<bool, Failure> {
        Ok(!session.plan_merge(checkout, &place::lock(checkout)?, &Globs::new(&self.skip)?)?.conflicts.is_empty())
    }

    fn plan(
        &self,
        checkout: &Workspace,
        locked: &Locked,
        session: &Session,
    ) -> Result<(WorktreeMerge, Vec<FileDiff>), Failure> {
        let merge = session.plan_merge(checkout, locked, &Globs::in_project(&self.skip, session.worktree.root())?)?;
        if merge.conflicts.is_empty() {
            let files = checkout.preview(&merge.changes)?;
            return Ok((merge, files));
        }
        self.report(session, &[], None, &merge.conflicts)?;
        let lines: String =
            merge.conflicts.iter().map(|conflict| format!("\n  {}: {}", conflict.path, conflict.reason)).collect();
        let message = format!("nothing was merged, because of {}:{lines}", counted(merge.conflicts.len(), "conflict"));
        Err(Failure::refused("merge-conflict", message).help(format!(
            "`ap merge --resolve` hands this to the agent. Or make your file and the agent's agree, or leave it out with `--skip PATH`. The agent's files are in {}",
            session.worktree.root().display()
        )))
    }

    fn show(&self, files: &[FileDiff]) -> Result<(), Failure> {
        // Nobody is asked to read it.
        let text = if self.yes && !self.dry_run {
            let stat = diff::stat(files);
            let lines = Vec::from_iter(stat.split_inclusive('\n'));
            let stat = if lines.len() > MAX_LISTED_FILES { lines[lines.len() - 1] } else { &stat };
            format!("{}\n{stat}", abridged(files))
        } else {
            format!("{}\n{}", diff::colored(files), diff::stat(files))
        };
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
        merged: Option<MergeResult>,
        conflicts: &[MergeConflict],
    ) -> Result<(), Failure> {
        let (apply, commit) = merged.unzip();
        let result = json!({
            "type": "merge", "session": session.number, "apply": apply, "commit": commit.flatten(),
            "files": diff::json(files), "conflicts": conflicts,
        });
        if self.json { output::print_json_line(&result) } else { Ok(()) }
    }
}

fn sides(file: &FileDiff) -> [&Option<diff::DiffSide>; 2] {
    [&file.old, &file.new]
}
