//! `ap context`

mod arguments;
mod deliver;
mod summary;
mod task;

use std::env;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use arguments::ContextArgs;
use deliver::Copier;

use super::progress::{self, Spinner};
use super::{Failure, Status, clipboard, output};
use crate::chat::ChatMemory;
use crate::context::{Pack, PackPart, PackRequest, Reason, Seen, Tally, pack};
use crate::report::{Paint, grouped, visible};
use crate::workspace::Workspace;

impl ContextArgs {
    pub fn run(mut self) -> Result<Status, Failure> {
        progress::silence_if(self.quiet);
        self.pack(&self.workspace()?, None)
    }

    pub fn workspace(&self) -> Result<Workspace, Failure> {
        find(self, &current_folder()?)
    }

    /// Packs for a command that goes on running, and that copies the prompt itself.
    pub fn pack_for(&mut self, workspace: &Workspace, copier: Copier) -> Result<Status, Failure> {
        self.copy = true;
        self.pack(workspace, Some(copier))
    }

    fn pack(&mut self, workspace: &Workspace, copier: Option<Copier>) -> Result<Status, Failure> {
        let (current, is_last) = (current_folder()?, copier.is_none());
        let root = workspace.root();
        let folder = if self.place.dir.is_some() { root } else { &current };
        self.tell_paths_from_revisions(root, folder);
        let profile = self.load_profile(root)?;

        let no_pack =
            || Failure::refused("no-pack", "there is no earlier pack").help("Run `ap context` without --since-last.");
        let seen = if self.since_last { Some(ChatMemory::load(workspace.state())?.ok_or_else(no_pack)?) } else { None };
        let request = self.request(root, folder, profile, seen.as_ref())?;
        let task = self.task.text(root, request.masks)?;
        let outputs = self.task.outputs(root, folder, request.masks)?;
        let request = PackRequest { task: task.as_deref(), outputs, ..request };
        let output = same_file::Handle::stdout();
        let tally = Arc::<Tally>::default();
        let seen_so_far = seen.as_ref().map(|memory| memory as &dyn Seen);
        let request = PackRequest { seen: seen_so_far, output: output.as_ref().ok(), tally: Some(&tally), ..request };
        let spinner = spinner(tally.clone());
        let pack = pack(workspace, &request)?;
        let parts = self.split.map_or_else(|| Ok(vec![pack.whole()]), |limit| pack.split(limit))?;
        drop(spinner);

        if self.list {
            return list(self, &pack, &parts);
        } else if !has_news(&pack, &request) {
            return nothing(self, &pack);
        }
        let chosen = chosen_parts(&parts, self.part)?;
        let places = match copier {
            Some(copier) => deliver::deliver(self, &chosen, parts.len(), copier)?,
            None => deliver::deliver(self, &chosen, parts.len(), &mut |text| clipboard::copy(&text).map(String::from))?,
        };
        // Earlier parts must come out the same until the last has gone.
        if self.part.is_none_or(|part| part == parts.len() || !self.since_last) {
            remember(workspace, &pack, &request);
        }
        report(self, &pack, &parts, &chosen, &places)?;
        // The process is about to end, which frees thousands of files at once.
        if is_last {
            std::mem::forget(parts);
            std::mem::forget(pack);
        }
        Ok(Status::Done)
    }
}

fn current_folder() -> Result<PathBuf, Failure> {
    let current = env::current_dir().and_then(dunce::canonicalize);
    current.map_err(|error| Failure::environment("no-folder", format_args!("there is no current folder: {error}")))
}

/// The project that the current folder is in, else the one that the first path is in.
fn find(arguments: &ContextArgs, current: &Path) -> Result<Workspace, Failure> {
    let here = arguments.place.workspace()?;
    let is_spelled_outside =
        |path: &&String| Path::new(path).starts_with("..") || !current.join(path).starts_with(here.root());
    let first = arguments.paths.first().filter(|_| arguments.place.dir.is_none()).filter(is_spelled_outside);
    let elsewhere = first.and_then(|path| dunce::canonicalize(path).ok()).filter(|path| !path.starts_with(here.root()));
    match elsewhere.as_deref().and_then(|path| path.ancestors().find(|folder| folder.is_dir())) {
        Some(folder) => Ok(Workspace::find(None, folder)?),
        None => Ok(here),
    }
}

fn spinner(tally: Arc<Tally>) -> Spinner {
    Spinner::changing(move || match tally.files() {
        None => "Finding files".into(),
        Some((read, all)) if read < all => format!("Reading file {} of {}", grouped(read), grouped(all)),
        Some(_) => "Laying out the prompt".into(),
    })
}

fn has_news(pack: &Pack, request: &PackRequest) -> bool {
    let is_news = |file: &crate::context::File| {
        (file.is_shown() && (file.is_selected || request.seen.is_some()))
            || matches!(file.reason(), Some(Reason::Deleted | Reason::Budget))
    };
    let has_attachment = request.log.is_some() || !request.outputs.is_empty();
    pack.files.iter().any(is_news) || has_attachment || (request.seen.is_some() && request.task.is_some())
}

fn nothing(arguments: &ContextArgs, pack: &Pack) -> Result<Status, Failure> {
    if arguments.since_last {
        if arguments.json {
            output::print_json(&summary::json(pack, &[]))?;
        }
        output::remark("Nothing changed since the last pack.\n");
        return Ok(Status::Done);
    }
    let failure = Failure::refused("nothing-to-pack", "no file that can be packed was chosen");
    if arguments.json {
        return Err(failure);
    }
    let status = failure.print();
    output::remark(&summary::details(pack));
    Ok(status)
}

fn list(arguments: &ContextArgs, pack: &Pack, parts: &[PackPart]) -> Result<Status, Failure> {
    if arguments.json {
        output::print_json(&summary::json(pack, parts))?;
    } else {
        output::print(&summary::list(pack))?;
        output::remark(&format!("{} {}\n", Paint::Strong.on("Would pack"), summary::totals(pack, parts)));
    }
    Ok(Status::Done)
}

fn chosen_parts<'a>(parts: &'a [PackPart<'a>], only: Option<usize>) -> Result<Vec<(usize, &'a PackPart<'a>)>, Failure> {
    let chosen: Vec<_> = (1..).zip(parts).filter(|(number, _)| only.is_none_or(|only| only == *number)).collect();
    if chosen.is_empty() {
        return Err(Failure::usage("no-such-part", format_args!("--part must be from 1 to {}", parts.len())));
    }
    Ok(chosen)
}

/// A project that cannot be written to can still be packed.
fn remember(workspace: &Workspace, pack: &Pack, request: &PackRequest) {
    let saved = ChatMemory::load(workspace.state()).and_then(|memory| {
        let mut memory = memory.unwrap_or_default();
        memory.add_pack(pack, request);
        memory.save(workspace.state())
    });
    if let Err(error) = saved {
        output::note(&format!("this pack will not be remembered: {error}"));
    }
}

fn report(
    arguments: &ContextArgs,
    pack: &Pack,
    parts: &[PackPart],
    chosen: &[(usize, &PackPart)],
    places: &[String],
) -> Result<(), Failure> {
    if arguments.json {
        let mut json = summary::json(pack, parts);
        for (number, part) in chosen.iter().filter(|_| places.is_empty()) {
            json["parts"][number - 1]["text"] = part.text().into();
        }
        return output::print_json(&json);
    }
    if !arguments.quiet {
        let places: String = places.iter().map(|place| format!(", {}", visible(place))).collect();
        let (totals, details) = (summary::totals(pack, parts), summary::details(pack));
        output::remark(&format!("{} {totals}{places}\n{details}", Paint::Good.on("Packed")));
    }
    Ok(())
}
