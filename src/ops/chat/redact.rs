//! Takes the secrets out of a plan's refusals, so that no front end can show one.

use foldhash::HashMap;

use super::{ProjectFiles, headers};
use crate::ops::exposure::is_withheld;
use crate::plan::{Cause, Excerpt, Flaw, Plan, Refusal, RelPath, Veto};
use crate::secrets::Secrets;
use crate::syntax::Language;
use crate::text::{Lines, Rows};

/// Marks a line that the planner has cut short.
const CUT: char = '…';
const DUPLICATES_NAMED: usize = 8;

pub fn redact(files: ProjectFiles, plan: &mut Plan) {
    let quotes = |refusal: &Refusal| !refusal.excerpts.is_empty() || words(&refusal.cause).contains('`');
    if !plan.refusals.iter().any(quotes) {
        return;
    }
    let (root, texts) = (files.workspace.root(), files.touched(plan));
    let secrets = files.secrets_in(&texts);
    let texts: HashMap<&str, &str> = texts.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect();
    let touches_withheld = texts.keys().any(|path| is_withheld(root, path));
    let mut views: HashMap<&str, MaskedFile> = HashMap::default();

    for refusal in plan.refusals.iter_mut().filter(|refusal| quotes(refusal)) {
        let found = refusal.edit.and_then(|number| plan.edits[number - 1].path.as_ref()).map(RelPath::as_str);
        let on_disk = found.and_then(|path| texts.get_key_value(path));
        // A path that is not on disk may be a new name for a withheld file.
        let may_be_renamed = touches_withheld && found.is_some() && on_disk.is_none();
        if may_be_renamed || found.into_iter().chain(refusal.path.as_deref()).any(|path| is_withheld(root, path)) {
            refusal.excerpts.clear();
            // The other causes quote only the patch or a flag.
            if !matches!(
                refusal.cause,
                Cause::Unreadable(_) | Cause::EncodingUnknown | Cause::Unmeant(Flaw::Placeholder(_))
            ) {
                reword(&mut refusal.cause, without_quotes);
            }
        }
        let view = on_disk.map(|(path, text)| &*views.entry(path).or_insert_with(|| MaskedFile::of(files, path, text)));
        if let (Some(view), Some(path), Cause::Ambiguous(..)) = (view, found, &refusal.cause) {
            refusal
                .excerpts
                .iter_mut()
                .take(DUPLICATES_NAMED)
                .for_each(|duplicate| duplicate.headers = view.headers(path, duplicate));
        }
        refusal.excerpts.iter_mut().for_each(|excerpt| mask_excerpt(excerpt, view, &secrets));
        reword(&mut refusal.cause, |text| secrets.mask(text));
    }
}

/// A file as it is, and as a pack shows it. A line alone does not show that it lies in a key.
struct MaskedFile {
    real: Lines,
    masked: Lines,
}

impl MaskedFile {
    fn of(files: ProjectFiles, path: &str, text: &str) -> Self {
        let lines = |text: &str| Lines::new(text.as_bytes().to_vec().into());
        Self { real: lines(text), masked: lines(&files.project_secrets().mask_file(path, text)) }
    }

    /// The masked headers around the lines, unless an earlier edit has moved those.
    fn headers(&self, path: &str, excerpt: &Excerpt) -> Vec<String> {
        let is_in_place = excerpt.rows().all(|(row, line)| self.masked(row, line).is_some());
        if !is_in_place || excerpt.focus.start >= self.masked.count() {
            return Vec::new();
        }
        headers::enclosing(Language::of(path), &self.masked, excerpt.focus.start)
    }

    /// The line as a pack shows it, unless an earlier edit wrote or moved it.
    fn masked(&self, row: usize, line: &str) -> Option<String> {
        let real = (row < self.real.count()).then(|| self.real.line(row))?;
        let is_same = start_of_cut(line).map_or(real == line.as_bytes(), |start| real.starts_with(start.as_bytes()));
        is_same.then(|| Excerpt::new(&self.masked, row..row + 1, 0).lines.concat())
    }
}

fn mask_excerpt(excerpt: &mut Excerpt, view: Option<&MaskedFile>, secrets: &Secrets) {
    let mask = |line: &str| match start_of_cut(line) {
        // Its last word may be a part of a secret.
        Some(start) => format!("{}{CUT}", secrets.mask(start.trim_end_matches(|it: char| !it.is_whitespace()))),
        None => secrets.mask(line),
    };
    for (row, line) in (excerpt.first_row..).zip(&mut excerpt.lines) {
        *line = view.and_then(|view| view.masked(row, line)).unwrap_or_else(|| mask(line));
    }
    // The patch's masks have been turned back by now.
    excerpt.misquoted.iter_mut().for_each(|(_, line)| *line = mask(line));
}

fn start_of_cut(line: &str) -> Option<&str> {
    line.strip_suffix(CUT).map(|start| start.trim_end_matches('\u{fffd}'))
}

fn words(cause: &Cause) -> String {
    cause.to_string() + &cause.help()
}

/// Keeps the cause as it is unless its words change.
fn reword(cause: &mut Cause, change: impl Fn(&str) -> String) {
    let (message, help) = (change(&cause.to_string()), change(&cause.help()));
    if message.clone() + &help != words(cause) {
        *cause = Cause::Vetoed(Veto { code: cause.code(), message, help });
    }
}

/// A quoted line may hold backticks itself, so all from the first to the last goes.
fn without_quotes(text: &str) -> String {
    match text.find('`').zip(text.rfind('`')) {
        Some((first, last)) => format!("{}(withheld){}", &text[..first], &text[last + 1..]),
        None => text.into(),
    }
}
