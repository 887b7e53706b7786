use std::io;
use std::path::{Path, PathBuf};

use super::{Failure, Status, output, place, source};
use crate::ops::Input;
use crate::patch::{self, Patch};
use crate::plan::{self, ChangeSet, Entry, MemoryTree, Options, Step, Tree};
use crate::report::{Ending, Findings};
use crate::workspace::{self, Note, Workspace};

/// Print a patch as clean AP, with its comments and without the prose around it
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ap fmt answer.md > change.ap\n  ap fmt --write change.ap")]
pub struct FmtArgs {
    /// A patch or a whole chat answer, or - for standard input [default: piped input, else afix.ap]
    #[arg(value_name = "PATCH")]
    patch: Option<PathBuf>,
    /// Rewrite the file instead; `ap undo` takes that back
    #[arg(short, long, requires = "patch", conflicts_with = "check")]
    write: bool,
    /// Print nothing, and fail if the patch is not clean
    #[arg(long)]
    check: bool,
}

impl FmtArgs {
    pub fn run(self) -> Result<Status, Failure> {
        let input = source::input(self.patch.as_deref())?;
        let patch = patch::read(&input.text, None);
        if !patch.faults.is_empty() {
            return Ok(tell_faults(&input, &patch));
        }
        let text = clean(&patch, &input.text)?;
        match self.patch.as_deref().filter(|path| self.write && *path != Path::new("-")) {
            _ if self.check && text != input.text => {
                let failure = Failure::refused("not-formatted", format_args!("{} is not clean AP", input.name));
                return Err(failure.help("`ap fmt --write` rewrites it."));
            }
            _ if self.check => {}
            Some(path) => overwrite(path, &input, text)?,
            None => output::print_texts([text.as_str()])?,
        }
        Ok(Status::Done)
    }
}

fn tell_faults(input: &Input, patch: &Patch<'_>) -> Status {
    if let Ok(plan) = plan::plan(patch, &MemoryTree::default(), &Options::default()) {
        output::remark(&Findings::new(&input.name, &input.text, patch, &plan, Ending::Refused).diagnostics());
    }
    Status::Refused
}

fn clean(patch: &Patch<'_>, source: &str) -> Result<String, Failure> {
    let written = patch::write_with_comments(patch, source);
    if let Some((number, loss)) = written.losses.iter().find(|(_, loss)| loss.changes_the_result()) {
        let failure = Failure::refused("inexpressible", format_args!("edit {number}: AP cannot express {loss}"));
        return Err(failure.help("Keep the patch as it is, or let `ap convert` place it in the files."));
    }
    let again = patch::read(&written.text, None);
    let edits = |patch| patch::write(patch, &|_| true).text;
    if !again.faults.is_empty() || edits(&again) != edits(patch) {
        let failure = Failure::refused("comment-in-the-way", "a comment cannot be kept without changing an edit");
        return Err(failure.help("Move the comments above the header."));
    }
    if let Some((_, loss)) = written.losses.first() {
        output::note(&format!("AP cannot express {loss}. `ap convert` checks the patch against the files."));
    }
    Ok(written.text)
}

/// As an apply, since the prose around the patch is lost otherwise.
fn overwrite(file: &Path, input: &Input, text: String) -> Result<(), Failure> {
    let unwritable = |error: io::Error| {
        Failure::environment("unwritable-patch", format_args!("cannot write {}: {error}", input.name))
    };
    let file = dunce::canonicalize(file).map_err(unwritable)?;
    let here = Workspace::find(None, Path::new("."))?;
    let own = Workspace::find(None, file.parent().unwrap_or(&file))?;
    let is_here = file.starts_with(here.root());
    let workspace = if is_here { here } else { own }.with_listener(output::note);
    let locked = place::lock(&workspace)?;
    let path = workspace.below_root(&file).ok_or_else(|| unwritable(io::Error::other("no patch may write there")))?;
    let Entry::File(was) = workspace.entry(&path).map_err(unwritable)? else {
        return Err(unwritable(io::Error::other("it is not a regular file")));
    };
    if source::input(Some(&file))?.text != input.text {
        return Err(workspace::Error::Changed(path).into());
    }
    if workspace.read(&path, &was).map_err(unwritable)? == text {
        return Ok(());
    }
    let summary = format!("Format {path}");
    let step = Step::Replace { path, content: text.into_bytes().into(), was, mode: was.mode };
    locked.commit(
        &ChangeSet { steps: vec![step] },
        Note { patch: Note::FORMATTING, summary: Some(&summary), edits: &[] },
    )?;
    let elsewhere = if is_here { String::new() } else { format!(" in {}", workspace.root().display()) };
    output::note(&format!("rewrote {}. `ap undo`{elsewhere} takes it back", input.name));
    Ok(())
}
