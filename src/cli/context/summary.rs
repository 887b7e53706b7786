//! What a pack holds and what it leaves out, for a person or a script.

use std::collections::BTreeMap;
use std::io::{self, IsTerminal};

use serde_json::{Value, json};

use crate::context::{File, Pack, PackPart, Reason, Shown};
use crate::report::{Paint, counted, grouped, one_line};

/// A terminal gets this many names on a line, and a log all.
const NAMES_ON_A_TERMINAL: usize = 8;
/// Of the whole files and of those over the budget, which may be thousands, a log gets no more.
const FEW_NAMES: usize = 8;
/// Nobody is surprised that these are left out, so they share a line.
const NOT_CODE: [(Reason, &str); 4] = [
    (Reason::Binary, "binary file"),
    (Reason::Picture, "picture"),
    (Reason::Lock, "lock file"),
    (Reason::Minified, "minified file"),
];

fn passed_over(pack: &Pack) -> [(&'static str, &'static str, &[String]); 3] {
    let passed = &pack.passed_over;
    [
        ("ignored", "ignored by git's rules", &passed.ignored),
        ("apignored", "hidden by .apignore", &passed.apignored),
        ("excluded", "excluded", &passed.excluded),
    ]
}

/// Such as `3 files, 1,204 tokens`.
pub fn totals(pack: &Pack, parts: &[PackPart]) -> String {
    let mut text = counted(pack.files.iter().filter(|file| file.is_shown()).count(), "file");
    if let in_part @ 1.. = pack.files.iter().filter(|file| file.shown == Shown::Parts).count() {
        text += &format!(" ({} in part)", grouped(in_part));
    }
    match parts.iter().map(PackPart::tokens).sum() {
        0 => text += &format!(", {}", counted(parts.iter().flat_map(PackPart::texts).map(str::len).sum(), "byte")),
        tokens => text += &format!(", {}", counted(tokens, "token")),
    }
    if parts.len() > 1 {
        text += &format!(" in {} parts", parts.len());
    }
    text
}

/// A line for each thing that a user could be surprised by.
pub fn details(pack: &Pack) -> String {
    let most = if io::stderr().is_terminal() { NAMES_ON_A_TERMINAL } else { usize::MAX };
    let mut text = String::new();
    let mut line = |paint: Paint, label: &str, names: Vec<String>| {
        if !names.is_empty() {
            let names = at_most(names, most).join(", ");
            text += &format!("  {} {}\n", paint.on(format_args!("{label}:")), one_line(&names));
        }
    };
    let paths =
        |fits: fn(&File) -> bool| pack.files.iter().filter(|file| fits(file)).map(|file| file.path.clone()).collect();

    let size =
        |file: &File| if file.tokens() > 0 { grouped(file.tokens()) } else { counted(file.text().len(), "byte") };
    let largest_first = |shown: Shown| {
        let mut files = Vec::from_iter(pack.files.iter().filter(|file| file.shown == shown));
        files.sort_by_key(|file| std::cmp::Reverse((file.tokens(), file.text().len())));
        Vec::from_iter(files.iter().map(|file| format!("{} ({})", file.path, size(file))))
    };
    line(Paint::Faint, "whole", at_most(largest_first(Shown::Whole), FEW_NAMES));
    line(Paint::Note, "in part", largest_first(Shown::Parts));
    line(Paint::Note, "outline only", paths(|file| file.shown == Shown::Outline));
    let masked = pack.files.iter().filter(|file| file.masks > 0);
    line(Paint::Note, "secrets masked", masked.map(|file| format!("{} ({})", file.path, file.masks)).collect());
    line(
        Paint::Warning,
        "not UTF-8, shown with \u{fffd} (see --encoding)",
        paths(|file| file.is_lossy && file.is_shown()),
    );

    let mut left_out: BTreeMap<&Reason, Vec<String>> = BTreeMap::new();
    for (reason, file) in pack.files.iter().filter_map(|file| Some((file.reason()?, file))) {
        left_out.entry(reason).or_default().push(file.path.clone());
    }
    let not_code = NOT_CODE.iter().filter_map(|(reason, noun)| match left_out.remove(reason)?.as_slice() {
        [only] => Some(format!("{only} ({noun})")),
        several => Some(counted(several.len(), noun)),
    });
    line(Paint::Faint, "left out, not code", not_code.collect());
    for (reason, names) in left_out {
        let names = match reason {
            Reason::Seen => vec![counted(names.len(), "file")],
            Reason::Budget => at_most(names, FEW_NAMES),
            _ => names,
        };
        line(Paint::Warning, &format!("left out, {reason}"), names);
    }
    for (_, label, paths) in passed_over(pack) {
        line(Paint::Faint, label, paths.to_vec());
    }
    text
}

fn at_most(mut names: Vec<String>, most: usize) -> Vec<String> {
    if names.len() > most {
        names[most - 1] = format!("{} and {} more (see --list)", names[most - 1], grouped(names.len() - most));
        names.truncate(most);
    }
    names
}

/// The lines that are shown of a file in parts, each range as its first and last.
fn shown_lines(file: &File) -> impl Iterator<Item = [usize; 2]> {
    file.rows.ranges().map(|rows| [rows.start + 1, rows.end])
}

/// A line for each path: its tokens, or a dash and why it is left out.
pub fn list(pack: &Pack) -> String {
    let row = |tokens: &str, path: &str, note: &str| {
        let note = if note.is_empty() { String::new() } else { Paint::Faint.on(format_args!("  ({note})")) };
        format!("{tokens:>9}  {}{note}\n", one_line(path))
    };
    let files = pack.files.iter().map(|file| {
        let tokens = if file.tokens() > 0 { grouped(file.tokens()) } else { String::new() };
        match &file.shown {
            Shown::No(reason) => row("-", &file.path, &reason.to_string()),
            Shown::Parts => {
                let ranges = Vec::from_iter(shown_lines(file).map(|[first, last]| format!("{first}-{last}")));
                row(&tokens, &file.path, &format!("lines {}", ranges.join(", ")))
            }
            Shown::Outline => row(&tokens, &file.path, "outline"),
            Shown::Whole if file.masks > 0 => {
                row(&tokens, &file.path, &format!("{} masked", counted(file.masks, "secret")))
            }
            Shown::Whole => row(&tokens, &file.path, if file.is_lossy { "not UTF-8" } else { "" }),
        }
    });
    let passed =
        passed_over(pack).into_iter().flat_map(|(_, label, paths)| paths.iter().map(move |path| row("-", path, label)));
    files.chain(passed).collect()
}

pub fn json(pack: &Pack, parts: &[PackPart]) -> Value {
    let tokens = |count: usize| (count > 0).then_some(count);
    let shown = pack.files.iter().filter(|file| file.is_shown()).map(|file| {
        let (path, tokens) = (&file.path, tokens(file.tokens()));
        let mut entry = json!({"path": path, "tokens": tokens, "masks": file.masks, "lossy": file.is_lossy});
        entry["shown"] = match file.shown {
            Shown::Whole => "whole".into(),
            Shown::Parts => {
                entry["lines"] = json!(Vec::from_iter(shown_lines(file)));
                "parts".into()
            }
            _ => "outline".into(),
        };
        entry
    });
    let left_out = pack.files.iter().filter_map(|file| Some((&file.path, file.reason()?.code())));
    let passed = passed_over(pack).into_iter().flat_map(|(code, _, paths)| paths.iter().map(move |path| (path, code)));
    json!({
        "version": 1,
        "tokens": tokens(parts.iter().map(PackPart::tokens).sum()),
        "files": shown.collect::<Value>(),
        "left_out": left_out.chain(passed).map(|(path, reason)| json!({"path": path, "reason": reason})).collect::<Value>(),
        "parts": parts.iter().map(|part| json!({"tokens": tokens(part.tokens())})).collect::<Value>(),
    })
}
