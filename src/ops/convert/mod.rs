//! Changed files as a small AP patch, proved by applying it in memory.

mod commits;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

pub use commits::{CommitChanges, changes_of};

use crate::patch::{self, Action, Edit, FileBlock, Patch, Value};
use crate::plan::{self, MemoryTree, Options};
use crate::report::diff::{DiffKind, DiffSide, FileDiff};
use crate::text::{self, Form, LineEnding, Lines, Rows};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{path}: AP cannot express {what}")]
pub struct Inexpressible {
    pub path: String,
    pub what: String,
}

/// A patch that `--strict` applies to the old files to give the new ones, byte for byte. With `force`
/// it may need `--force` as well.
pub fn as_ap(files: &[FileDiff], summary: Option<&str>, force: bool) -> Result<String, Inexpressible> {
    let options = Options { strict: true, force, ..Options::default() };
    // Paths are freed before they are used again.
    let mut files: Vec<_> = files.iter().collect();
    files.sort_by_key(|file| (file.new.is_some(), file.old.is_none()));
    let texts: Vec<_> =
        files.iter().map(|file| [&file.old, &file.new].map(|side| FileText::of(side.as_ref()?))).collect();
    let mut blocks = Vec::new();
    for (file, texts) in files.iter().zip(&texts) {
        let found = first_that_holds(file, texts, &options);
        blocks.extend(found.map_err(|what| Inexpressible { path: file.path().into(), what })?);
    }
    prove(blocks, summary, &files, &options)
        .map_err(|why| Inexpressible { path: "the change".into(), what: format!("its parts together: {why}") })
}

/// A file's text, if it is not binary.
struct FileText {
    text: String,
    form: Form,
    lines: Lines,
}

impl FileText {
    fn of(side: &DiffSide) -> Option<Self> {
        let (bytes, form) = text::decode(side.bytes.clone(), None).ok()?;
        // Lines that are not UTF-8 do no harm unless an edit quotes them, which the proof then shows.
        let text = String::from_utf8_lossy(&bytes).into_owned();
        Some(Self { lines: Lines::new(text.clone().into()), text, form })
    }

    fn lines(&self) -> Vec<&str> {
        let line = |row| &self.text[self.lines.span(row..row + 1).start..][..self.lines.line(row).len()];
        (0..self.lines.count()).map(line).collect()
    }

    fn whole(&self) -> Value<'_> {
        Value { lines: self.lines().into_iter().map(Cow::Borrowed).collect(), verbatim: true, span: 0..0 }
    }

    /// The ending that all its lines have.
    fn ending(&self) -> Option<LineEnding> {
        let mut endings = (0..self.lines.count()).filter_map(|row| self.lines.ending(row));
        let first = endings.next().unwrap_or(LineEnding::Lf);
        endings.all(|other| other == first).then_some(first)
    }

    fn lacks_final_newline(&self) -> bool {
        !self.text.is_empty() && !self.text.ends_with(['\n', '\r'])
    }
}

fn block<'a>(
    path: &'a str,
    line_ending: Option<LineEnding>,
    actions: impl IntoIterator<Item = Action<'a>>,
) -> FileBlock<'a> {
    let edits = actions.into_iter().map(|action| Edit { span: 0..0, action }).collect();
    FileBlock { path: path.into(), line_ending, ordered: true, edits, ..FileBlock::default() }
}

fn creation<'a>(path: &'a str, text: &'a FileText) -> FileBlock<'a> {
    let ending = text.ending().filter(|ending| *ending != LineEnding::Lf);
    block(path, ending, [Action::Create { content: text.whole(), final_newline: true }])
}

type ConvertedBlocks<'a> = Vec<FileBlock<'a>>;

fn first_that_holds<'a>(
    file: &'a FileDiff,
    texts: &'a [Option<FileText>; 2],
    options: &Options,
) -> Result<ConvertedBlocks<'a>, String> {
    let ways: Box<dyn Iterator<Item = ConvertedBlocks<'a>>> = match (&file.old, &file.new, texts) {
        (None, None, _) => return Ok(Vec::new()),
        (Some(old), None, _) => return Ok(vec![block(&old.path, None, [Action::Remove { expected: None }])]),
        (None, Some(new), _) if new.kind == DiffKind::Folder => {
            return Ok(vec![block(&new.path, None, [Action::CreateFolder])]);
        }
        (Some(old), Some(new), _) if old.bytes == new.bytes && old.kind == new.kind => {
            return Ok(vec![block(&old.path, None, renaming(old, new))]);
        }
        (_, Some(new), _) if new.kind == DiffKind::Link => return Err("a symbolic link".into()),
        (old, Some(new), _) if old.as_ref().map_or(DiffKind::File, |old| old.kind) != new.kind => {
            return Err("a file's mode".into());
        }
        (None, Some(new), [_, Some(text)]) => Box::new([vec![creation(&new.path, text)]].into_iter()),
        (Some(old), Some(new), [Some(before), Some(after)]) => Box::new(ways_to_edit([old, new], [before, after])),
        _ => return Err("binary content".into()),
    };
    let mut refusal = String::new();
    for blocks in ways {
        match prove(blocks.clone(), None, &[file], options) {
            Ok(_) => return Ok(blocks),
            Err(why) => refusal = why,
        }
    }
    Err(obstacle(texts).map_or_else(|| format!("this change: {refusal}"), str::to_owned))
}

fn renaming<'a>(old: &DiffSide, new: &'a DiffSide) -> Option<Action<'a>> {
    (old.path != new.path).then(|| Action::Rename { to: new.path.as_str().into() })
}

/// From the smallest patch to the bluntest.
fn ways_to_edit<'a>(
    [old, new]: [&'a DiffSide; 2],
    [before, after]: [&'a FileText; 2],
) -> impl Iterator<Item = ConvertedBlocks<'a>> {
    let ending = after.ending().filter(|_| before.ending() != after.ending());
    let with =
        move |actions: Vec<Action<'a>>| vec![block(&old.path, ending, renaming(old, new).into_iter().chain(actions))];
    let by_lines = [0, 1, 3].into_iter().filter_map(move |context| {
        let edits = patch::edits_between(&before.lines(), &after.lines(), context)?;
        Some(with(edits.into_iter().map(Action::Lines).collect()))
    });
    let whole = std::iter::once_with(move || with(vec![Action::Recreate { content: after.whole() }]));
    // A new file gets a final newline and no byte order mark, but it would lose its mode.
    let anew = std::iter::once_with(move || {
        vec![block(&old.path, None, [Action::Remove { expected: None }]), creation(&new.path, after)]
    });
    by_lines.chain(whole).chain(anew.take(usize::from(new.kind == DiffKind::File)))
}

fn obstacle([before, after]: &[Option<FileText>; 2]) -> Option<&'static str> {
    let after = after.as_ref()?;
    if after.form != before.as_ref().map_or(Form::Plain, |before| before.form) {
        Some("a byte order mark or another encoding")
    } else if after.text.contains(char::REPLACEMENT_CHARACTER) {
        Some("text that is not UTF-8")
    } else if after.ending().is_none() {
        Some("mixed line endings")
    } else {
        let lacks = after.lacks_final_newline() || before.as_ref().is_some_and(FileText::lacks_final_newline);
        lacks.then_some("this change to the final newline")
    }
}

/// The blocks as text, if that text read anew turns the old files into the new.
fn prove(
    blocks: ConvertedBlocks<'_>,
    summary: Option<&str>,
    files: &[&FileDiff],
    options: &Options,
) -> Result<String, String> {
    let tree = |side: fn(&FileDiff) -> &Option<DiffSide>| -> MemoryTree {
        // The tree has no empty folders. One that moves or goes can stand there as an empty file.
        let files = files
            .iter()
            .filter(|file| file.old.is_some() || file.new.as_ref().is_some_and(|new| new.kind != DiffKind::Folder));
        let sides = files.filter_map(|file| side(file).as_ref());
        sides.map(|side| (side.path.as_str(), side.bytes.clone())).collect()
    };
    let patch = Patch { files: blocks, summary: summary.map(str::to_owned), ..Patch::default() };
    let written = patch::write(&patch, &|_| true);
    if let Some((_, loss)) = written.losses.first() {
        return Err(loss.to_string());
    }
    let (mut result, expected) = (tree(|file| &file.old), tree(|file| &file.new));
    let plan = plan::plan(&patch::read(&written.text, None), &result, options).map_err(|error| error.to_string())?;
    if let Some(refusal) = plan.refusals.first() {
        return Err(refusal.cause.to_string());
    }
    result.apply(&plan.changes);
    if result == expected { Ok(written.text) } else { Err("it would give other bytes".into()) }
}
