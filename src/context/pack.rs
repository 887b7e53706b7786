//! From a request to a prompt.

use std::borrow::Cow;
use std::path::Path;
use std::thread;

use foldhash::HashSet;
use rayon::prelude::*;

use super::activity::Activity;
use super::block::PromptBlock;
use super::checkout::Checkout;
use super::choose::{Chooser, Chosen, EntryKind, Globs, folders_of, walk_selection};
use super::instruction_files::instructed_folder;
use super::instructions::{self};
use super::layout::{BlockPosition, PromptLayout};
use super::rank::RankingSignals;
use super::read::FileReader;
use super::{
    CommandOutput, ContextError, File, PackPart, PackRequest, PassedOver, ProjectRule, RULES_FOLDER, Reason, Seen,
    Selection, Shown, budget, narrow, split,
};
use crate::secrets::ProjectSecrets;
use crate::workspace::Workspace;

#[derive(Debug)]
pub struct Pack {
    /// All that the selection means, shown or not, sorted by path.
    pub files: Vec<File>,
    pub passed_over: PassedOver,
    places: Vec<BlockPosition>,
}

impl Pack {
    /// The prompt as one message.
    pub fn whole(&self) -> PackPart<'_> {
        PackPart(self.places.iter().map(|place| Cow::Borrowed(place.block(&self.files))).collect())
    }

    /// The prompt as messages of at most `limit` tokens. The pack must have been counted.
    pub fn split(&self, limit: usize) -> Result<Vec<PackPart<'_>>, ContextError> {
        split::split(self.whole(), limit)
    }
}

pub fn pack(workspace: &Workspace, request: &PackRequest) -> Result<Pack, ContextError> {
    let (root, selection) = (workspace.root(), &request.selection);
    let chooser = Chooser::new(root, selection, request.rules)?;
    let (checkout, reader) = rayon::join(|| Checkout::open(root), || FileReader::new(workspace, request));
    let (reader, checkout) = (reader?, checkout?);
    let git = || checkout.as_ref().ok_or(ContextError::NoRepository);

    // Git works on the history while the files are read.
    let (read, activity) = thread::scope(|scope| {
        let ranked = checkout.as_ref().filter(|_| request.budget.is_some());
        let activity = ranked.map(|checkout| scope.spawn(|| Activity::of(checkout, request.ranks_uncommitted)));
        let read = choose(&chooser, checkout.as_ref(), request, root).map(|(it, passed)| (reader.read_all(it), passed));
        (read, activity.map(|thread| thread.join().expect("asking git does not panic")).unwrap_or_default())
    });
    let (mut files, passed_over) = read?;
    drop_idle_rules(&mut files);
    instructions::drop_duplicates(&mut files, root);
    instructions::add_imports(&mut files, &chooser, &reader, checkout.as_ref());
    narrow::to_selected_parts(&mut files, request)?;
    outline(&mut files, &request.outline)?;

    let mut attachments = Vec::new();
    if let Some(revision) = request.diff {
        attachments.push(diff(&files, &chooser, git()?, revision, reader.secrets.as_ref())?);
    }
    if let Some(count) = request.log {
        attachments.push(log(git()?, count, reader.secrets.as_ref())?);
    }
    attachments.extend(request.outputs.iter().map(output));
    if let Some(seen) = request.seen {
        narrow::to_news(&mut files, seen, request, workspace.state());
    }
    let attachments = attachments.into_iter().map(|block| block.counted(request.counts())).collect();
    let layout = PromptLayout { request, attachments };
    let mut depth = usize::MAX;
    if let Some(budget) = request.budget {
        if let Some(checkout) = checkout.as_ref().filter(|_| request.ranks_uncommitted && !activity.commits.is_empty())
        {
            files.iter_mut().for_each(|file| file.is_untracked = !checkout.tracks(&file.path));
        }
        let signals = |files: &[File]| RankingSignals::new(files, &request.clue_text(), &request.focus, &activity);
        depth = budget::fit(&mut files, &layout, budget, signals)?;
    } else if request.count {
        files.par_iter_mut().for_each(File::count);
    }
    Ok(Pack { places: layout.places(&files, depth), files, passed_over })
}

/// Sorted by path.
fn choose(
    chooser: &Chooser,
    checkout: Option<&Checkout>,
    request: &PackRequest,
    root: &Path,
) -> Result<(Vec<Chosen>, PassedOver), ContextError> {
    let (mut chosen, passed_over) = walk_selection(chooser, checkout);
    if let Some(revision) = &request.selection.changed {
        keep_changed(&mut chosen, chooser, checkout.ok_or(ContextError::NoRepository)?, revision)?;
    }
    if let Some(seen) = request.seen {
        add_followed(&mut chosen, checkout, request, seen, root)?;
        note_deleted(&mut chosen, chooser, request, seen, root);
    }
    chosen.sort_unstable_by(|a, b| a.path.cmp(&b.path));
    Ok((chosen, passed_over))
}

/// The paths that a selection's paths and globs mean, sorted. No file is read.
pub fn list(workspace: &Workspace, selection: &Selection) -> Result<Vec<String>, ContextError> {
    let (chosen, _) =
        walk_selection(&Chooser::new(workspace.root(), selection, false)?, Checkout::open(workspace.root())?.as_ref());
    let mut paths: Vec<String> = chosen.into_iter().map(|chosen| chosen.path).collect();
    paths.sort_unstable();
    Ok(paths)
}

fn keep_changed(
    chosen: &mut Vec<Chosen>,
    chooser: &Chooser,
    git: &Checkout,
    revision: &str,
) -> Result<(), ContextError> {
    let changes = git.changes(revision)?;
    chosen.retain_mut(|chosen| {
        let path = chosen.path.trim_end_matches('/');
        chosen.is_selected &= changes.has(path) || !git.tracks(path);
        (chosen.is_selected || chosen.is_rule) && !git.is_gone(path)
    });
    let deleted = changes.paths.iter().filter(|path| chooser.selects(path) && git.is_gone(path));
    chosen.extend(deleted.map(|path| Chosen::unfit(path.into(), Reason::Deleted)));
    Ok(())
}

/// Adds the files that the chat has come to know outside its selection.
fn add_followed(
    chosen: &mut Vec<Chosen>,
    checkout: Option<&Checkout>,
    request: &PackRequest,
    seen: &dyn Seen,
    root: &Path,
) -> Result<(), ContextError> {
    let listed: HashSet<&str> = chosen.iter().map(|chosen| chosen.path.as_str()).collect();
    let is_lacking = |path: &&str| !listed.contains(path) && request.follows(path) && root.join(path).is_file();
    let paths = Vec::from_iter(seen.paths().into_iter().filter(is_lacking).map(String::from));
    if !paths.is_empty() {
        let selection = Selection { paths, exclude: request.selection.exclude.clone(), ..Selection::default() };
        let (found, _) = walk_selection(&Chooser::new(root, &selection, false)?, checkout);
        // Of a named file, the lines that the chat never asked for would be sent too.
        chosen.extend(found.into_iter().map(|found| Chosen { is_named: false, ..found }));
    }
    Ok(())
}

/// Lists the deleted files that the chat knows of.
fn note_deleted(chosen: &mut Vec<Chosen>, chooser: &Chooser, request: &PackRequest, seen: &dyn Seen, root: &Path) {
    let is_wanted = |path: &str| chooser.selects(path) || (request.follows(path) && chooser.admits(path));
    let is_gone = |path: &&str| root.join(path).symlink_metadata().is_err() && is_wanted(path);
    chosen.retain(|chosen| !matches!(chosen.kind, EntryKind::Unfit(Reason::Missing | Reason::Deleted)));
    chosen.extend(seen.paths().into_iter().filter(is_gone).map(|path| Chosen::unfit(path.into(), Reason::Deleted)));
}

/// In `ap context main.rs src --outline '*.rs'` the named file is the one to work on, so it stays whole.
fn outline(files: &mut [File], patterns: &[String]) -> Result<(), ContextError> {
    let globs = Globs::among(patterns, || files.iter().map(|file| &file.path))?;
    let mut matching: Vec<&mut File> =
        files.iter_mut().filter(|file| file.is_shown() && !file.is_rule && globs.matches(&file.path)).collect();
    if matching.iter().any(|file| !file.is_named) {
        matching.retain(|file| !file.is_named);
    }
    matching.into_par_iter().for_each(|file| match file.outline() {
        Some(outline) => file.show_outline(outline),
        None => file.leave_out(Reason::NoOutline),
    });
    Ok(())
}

/// Instructions below the root come along only with a file in its folder, and a rule with one that it is for.
fn drop_idle_rules(files: &mut Vec<File>) {
    let is_idle = |file: &&File| {
        let selected = files.iter().filter(|file| file.is_selected).map(|file| file.path.as_str());
        let rule = (!file.is_selected && file.path.starts_with(RULES_FOLDER)).then(|| ProjectRule::parse(file.text()));
        matches!(rule, Some(Ok(rule)) if !rule.holds_for(selected))
    };
    let idle: Vec<String> = files.iter().filter(is_idle).map(|file| file.path.clone()).collect();
    files.retain(|file| !idle.contains(&file.path));
    let nested = |file: &File| {
        let folder = (!file.is_selected).then(|| instructed_folder(&file.path)).flatten();
        folder.filter(|folder| !folder.is_empty()).map(str::to_owned)
    };
    if files.iter().any(|file| nested(file).is_some()) {
        let selected = files.iter().filter(|file| file.is_selected);
        let folders: HashSet<String> = selected.flat_map(|file| folders_of(&file.path)).map(String::from).collect();
        files.retain(|file| nested(file).is_none_or(|folder| folder == RULES_FOLDER || folders.contains(&folder)));
    }
}

/// A file that may not be shown is not shown through its diff either.
fn diff(
    files: &[File],
    chooser: &Chooser,
    git: &Checkout,
    revision: &str,
    secrets: Option<&ProjectSecrets>,
) -> Result<PromptBlock, ContextError> {
    let changes = git.changes(revision)?;
    let may_show = |path: &&str| match files.binary_search_by(|file| file.path.as_str().cmp(path)).map(|at| &files[at])
    {
        _ if git.is_gone(path) => chooser.selects(path),
        Ok(file) => matches!(file.shown, Shown::Whole | Shown::Parts | Shown::Outline | Shown::No(Reason::NoOutline)),
        Err(_) => false,
    };
    let paths: Vec<&str> = changes.paths.iter().map(String::as_str).filter(may_show).collect();
    let head =
        format!("## Changes since {}\n(already made: the files above hold them)\n", crate::report::visible(revision));
    Ok(PromptBlock::fenced(&head, "diff", &git.diff_text(&changes, &paths, secrets)?))
}

fn output(CommandOutput { command, ending, output }: &CommandOutput) -> PromptBlock {
    PromptBlock::fenced(&format!("## Output of `{}`\n(it {ending})\n", crate::report::one_line(command)), "", output)
}

fn log(git: &Checkout, count: usize, secrets: Option<&ProjectSecrets>) -> Result<PromptBlock, ContextError> {
    let log = git.log(count)?;
    Ok(PromptBlock::fenced("## Latest commits\n", "", &secrets.map_or(Cow::from(&log), |it| it.mask_output(&log))))
}
