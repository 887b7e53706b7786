//! What the history knows of single edits, so that a patch which is sent again with more in it still applies.
//!
//! An apply stores digests: one for each edit, and one for each piece of evidence that its result is still in the
//! files. They are part of the stored format.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use bstr::ByteSlice;
use bytes::Bytes;
use foldhash::{HashMap, HashSet};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64, xxh3_64_with_seed};

use crate::locate::{Finder, Pattern};
use crate::patch::{Action, Edit, FileBlock, LineEdit, Locator, Patch, Value, Verb};
use crate::plan::{Cause, EditStatus, Entry, MAX_FILE_BYTES, MAX_PARSED_EDITS, Options, Plan, RelPath, Tree};
use crate::text::{self, Lines};
use crate::workspace::{Error, Locked, Workspace};

/// What shows that an edit's result is still in the files.
#[derive(Clone, Copy, PartialEq)]
enum Evidence {
    /// The file has the very bytes that the apply left, by their hash.
    File(u64),
    /// Its snippet and its content have as many matches as the apply left.
    Matches(usize, usize),
    /// The same within lines, for a snippet and a content of one line.
    Parts(usize, usize),
    /// The same without what a formatter changes.
    Unformatted(usize, usize),
    /// What it moved or deleted is gone.
    Gone,
}

impl Evidence {
    fn digest(self, edit: u64) -> u64 {
        let words: [u64; 3] = match self {
            Self::File(hash) => [1, hash, 0],
            Self::Matches(snippet, content) => [2, snippet as u64, content as u64],
            Self::Gone => [3, 0, 0],
            Self::Parts(snippet, content) => [4, snippet as u64, content as u64],
            Self::Unformatted(snippet, content) => [5, snippet as u64, content as u64],
        };
        xxh3_64_with_seed(words.map(u64::to_le_bytes).as_flattened(), edit)
    }
}

/// The digests to store for the edits that the plan writes.
pub fn digests(patch: &Patch<'_>, plan: &Plan, options: &Options) -> Vec<u64> {
    let edits = identified(patch, plan);
    let mut digests = Vec::new();
    for file in plan.files.iter().filter(|_| !edits.is_empty()) {
        let texts =
            file.bytes.as_ref().map(|it| [it.old.clone(), it.new.to_bytes()].map(|it| HashedText::new(it, options)));
        let finders = texts.as_ref().map(|texts| texts.each_ref().map(|text| Finder::new(&text.lines)));
        for &number in &file.edits {
            let (identity, action) = edits[number - 1];
            let moved_to = &plan.edits[number - 1].moved_to;
            let is_destination = moved_to.is_some() && (*moved_to == file.to || *moved_to == file.from);
            let mut evidence = Vec::from_iter(is_move_or_removal(action).then_some(Evidence::Gone));
            evidence.extend(texts.as_ref().map(|[_, new]| Evidence::File(new.hash)));
            if let (Action::Lines(edit), Some([old, new]), Some([old_text, new_text])) = (action, &finders, &texts) {
                // Counts that the edit did not change would also fit a file that was put back.
                let before = counts(edit, old_text, old);
                evidence.extend(counts(edit, new_text, new).into_iter().filter(|after| !before.contains(after)));
            }
            digests.push(identity);
            digests.extend(evidence.into_iter().map(|piece| piece.digest(seed(identity, is_destination))));
        }
    }
    digests
}

/// The numbers of the edits that an earlier apply wrote, and whose results still stand. `plan` knows their files.
pub fn still_applied(
    workspace: &Workspace,
    locked: &Locked<'_>,
    patch: &Patch<'_>,
    plan: &Plan,
    options: &Options,
) -> Result<BTreeSet<usize>, Error> {
    let stored = |digests: Vec<u64>| {
        let found = if digests.is_empty() { Vec::new() } else { locked.applied_edits(&digests)? };
        Ok::<HashSet<u64>, Error>(found.into_iter().map(|(digest, _)| digest).collect())
    };
    let edits = identified(patch, plan);
    let known = stored(edits.iter().map(|&(identity, _)| identity).collect())?;
    let mut texts: HashMap<&RelPath, Option<HashedText>> = HashMap::default();
    // For each edit, the digests of which each of its files has to have one.
    let mut wanted: Vec<(usize, Vec<Vec<u64>>)> = Vec::new();
    for (outcome, &(identity, action)) in plan.edits.iter().zip(&edits).filter(|(_, (id, _))| known.contains(id)) {
        let Some(path) = &outcome.path else { continue };
        let mut by_file = Vec::new();
        for (path, is_destination) in [(path, false)].into_iter().chain(outcome.moved_to.as_ref().map(|to| (to, true)))
        {
            let mut evidence = Vec::new();
            if is_move_or_removal(action) {
                // A move is only done if its target is there.
                let lacks_target =
                    plan.refusals.iter().any(|it| it.edit == Some(outcome.number) && it.cause != Cause::MaybeApplied);
                let is_gone =
                    outcome.status != EditStatus::Applied && workspace.entry(path).is_ok_and(|it| it == Entry::Missing);
                let is_failed_rename = lacks_target && matches!(action, Action::Rename { .. });
                if is_gone && !is_failed_rename {
                    evidence.push(Evidence::Gone);
                }
            } else if let Some(text) = texts.entry(path).or_insert_with(|| HashedText::read(workspace, path, options)) {
                evidence.push(Evidence::File(text.hash));
                if let Action::Lines(edit) = action {
                    evidence.extend(counts(edit, text, &Finder::new(&text.lines)));
                }
            }
            by_file.push(evidence.into_iter().map(|piece| piece.digest(seed(identity, is_destination))).collect());
        }
        wanted.push((outcome.number, by_file));
    }
    let found = stored(wanted.iter().flat_map(|(_, by_file)| by_file.concat()).collect())?;
    wanted.retain(|(_, by_file)| by_file.iter().all(|digests| digests.iter().any(|digest| found.contains(digest))));
    Ok(wanted.into_iter().map(|(number, _)| number).collect())
}

/// Keeps the evidence in a MOVE's destination apart from that in its source.
fn seed(identity: u64, is_destination: bool) -> u64 {
    identity ^ u64::from(is_destination)
}

fn is_move_or_removal(action: &Action<'_>) -> bool {
    matches!(action, Action::Rename { .. } | Action::Remove { .. })
}

struct HashedText {
    hash: u64,
    /// Empty if the bytes are no text.
    lines: Lines,
    unformatted: OnceCell<Vec<u8>>,
}

impl HashedText {
    fn new(bytes: Bytes, options: &Options) -> Self {
        let hash = xxh3_64(&bytes);
        let decoded = text::decode(bytes, options.encoding).map(|(text, _)| text);
        Self { hash, lines: Lines::new(decoded.unwrap_or_default()), unformatted: OnceCell::new() }
    }

    fn read(workspace: &Workspace, path: &RelPath, options: &Options) -> Option<Self> {
        let Entry::File(stamp) = workspace.entry(path).ok()? else { return None };
        let bytes = (stamp.size <= MAX_FILE_BYTES).then(|| workspace.read(path, &stamp).ok())??;
        Some(Self::new(bytes, options))
    }
}

/// How often the edit's snippet and its content occur.
fn counts(edit: &LineEdit<'_>, text: &HashedText, finder: &Finder<'_>) -> Vec<Evidence> {
    let snippet = if let Locator::Text(snippet) = &edit.snippet { Pattern::new(&snippet.lines) } else { None };
    let sides = [snippet, Pattern::new(&edit.content.lines)];
    let [old, new] = sides.map(|side| side.map_or(0, |pattern| finder.exact(pattern).len()));
    let mut evidence = vec![Evidence::Matches(old, new)];
    // Only an edit that adds lines can find its place again once a formatter has rewritten them.
    let length = |side: Option<Pattern<'_>>| side.map_or(0, |pattern| pattern.lines().len());
    if edit.verb != Verb::Replace || length(sides[1]) > length(sides[0]) {
        let file = text.unformatted.get_or_init(|| unformatted([&text.lines.bytes()[..]]));
        let needles = sides.map(|side| unformatted(side.into_iter().flat_map(Pattern::keys)));
        let [old, new] = needles.map(|needle| if needle.is_empty() { 0 } else { file.find_iter(&needle).count() });
        evidence.extend((new > 0).then_some(Evidence::Unformatted(old, new)));
    }
    let is_within_lines = edit.verb == Verb::Replace && sides.iter().flatten().all(|side| side.lines().len() == 1);
    if old + new > 0 || !is_within_lines {
        return evidence;
    }
    let count = |side: Pattern<'_>| finder.text().bytes().find_iter(text::trim(side.first())).count();
    let [old, new] = sides.map(|side| side.map_or(0, count));
    evidence.push(Evidence::Parts(old, new));
    evidence
}

/// The text without whitespace, quotes, and the commas, semicolons and parentheses that formatters add and drop.
fn unformatted<'a>(pieces: impl IntoIterator<Item = &'a [u8]>) -> Vec<u8> {
    let mut text = bstr::concat(pieces);
    // Without a branch, which would be mispredicted at every word.
    let mut length = 0;
    for at in 0..text.len() {
        let byte = text[at];
        text[length] = byte;
        length += usize::from(!matches!(byte, 0..=b' ' | b'"' | b'\'' | b',' | b';' | b'(' | b')'));
    }
    text.truncate(length);
    text
}

/// Each edit's digest, which leaves out the patch's ID, layout and line numbers. None for a patch from a program.
fn identified<'p, 'a>(patch: &'p Patch<'a>, plan: &Plan) -> Vec<(u64, &'p Action<'a>)> {
    if plan.edits.len() > MAX_PARSED_EDITS {
        return Vec::new();
    }
    let folder = plan.folder.as_ref().map_or("", RelPath::as_str);
    let mut repeats: HashMap<u64, u64> = HashMap::default();
    let identify = |(_, block, edit): (usize, &'p FileBlock<'a>, &'p Edit<'a>)| {
        let mut hasher = Xxh3Default::new();
        hasher.update(format!("{folder}\0{}\0", block.path).as_bytes());
        describe(&edit.action, &mut hasher);
        // One edit that is written twice means two places.
        let repeat = repeats.entry(hasher.digest()).and_modify(|count| *count += 1).or_default();
        hasher.update(&repeat.to_le_bytes());
        (hasher.digest(), &edit.action)
    };
    patch.edits().map(identify).collect()
}

fn describe(action: &Action<'_>, hasher: &mut Xxh3Default) {
    let mut field = |name: &str, value: Option<&Value<'_>>| {
        hasher.update(name.as_bytes());
        for line in value.into_iter().flat_map(|it| if it.verbatim { &it.lines } else { it.trimmed_lines() }) {
            hasher.update(b"\n");
            hasher.update(line.as_bytes());
        }
        hasher.update(b"\0");
    };
    match action {
        Action::Lines(edit) => {
            if edit.everywhere {
                field("everywhere", None);
            }
            edit.anchors.iter().for_each(|anchor| field("anchor", Some(anchor)));
            for locator in [&edit.snippet].into_iter().chain(&edit.tail) {
                match locator {
                    Locator::Start => field("^", None),
                    Locator::End => field("$", None),
                    Locator::Text(lines) => field("locator", Some(lines)),
                }
            }
            field(if edit.scope_end { "block" } else { "lines" }, None);
            let verb = match edit.verb {
                Verb::Replace | Verb::Delete => "replace",
                Verb::InsertAfter => "after",
                Verb::InsertBefore => "before",
            };
            field(verb, Some(&edit.content));
            if let Some(destination) = &edit.destination {
                field(&format!("move to {}", destination.path.as_deref().unwrap_or_default()), None);
                describe(&Action::Lines(destination.insert.clone()), hasher);
            }
        }
        Action::Create { content, .. } | Action::Recreate { content } | Action::CodeBlock { content, .. } => {
            field("file", Some(content));
        }
        Action::Rename { to } => field(&format!("rename {to}"), None),
        Action::Remove { .. } => field("remove", None),
        Action::CreateFolder => field("folder", None),
        Action::SetExecutable(is_executable) => field(if *is_executable { "+x" } else { "-x" }, None),
    }
}
