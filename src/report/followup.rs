//! Messages for a model, about what became of its patch.

use std::fmt::Write;

use crate::plan::Outcome;

const LINE_CHARACTERS: usize = 300;
const PATHS_NAMED: usize = 20;

// How the messages start, by which one is known if it is pasted in an answer's place.
pub const NOTHING_APPLIED: &str = "Nothing was applied";
pub const UNCHANGED: &str = "Nothing was applied: the files are unchanged.";
pub const PARTLY_APPLIED: &str = "These edits of your patch failed. The others are applied.";
pub const SHOWN: &str = "Here is what you asked to see.";
const FAILED_CHECK: &str = "Nothing was applied. With ";
const FAILED_LATER: &str = "Your patch is applied, and the check ";
const SOME_SKIPPED: &str = "I applied your patch, except for:";
const ALL_SKIPPED: &str = "Nothing was applied. I turned down:";
const AFTER_ALL: &str = "I applied your patch after all";
const EDITED: &str = "I edited your patch, and applied it";
const WISH: &str = "Nothing was applied yet. First:";
const UNDONE: &str = "I took back your patch";
const REDONE: &str = "I put back your patch";

/// Whether the text is one of these messages.
pub fn is_followup(text: &str) -> bool {
    let not_applied = [UNCHANGED, FAILED_CHECK, ALL_SKIPPED, WISH];
    let applied = [PARTLY_APPLIED, FAILED_LATER, SOME_SKIPPED, AFTER_ALL, EDITED];
    not_applied
        .iter()
        .chain(&applied)
        .chain(&[SHOWN, UNDONE, REDONE])
        .any(|opening| text.trim_start().starts_with(opening))
}

/// Starts the sentence that asks for an amendment. `id` is that of the model's patch.
pub(super) fn amend_with(id: Option<&str>) -> String {
    format!("Send an AP patch with the line `{} AMEND` below its header, and in it", id.unwrap_or("ID"))
}

/// An edit that the user chose not to apply.
#[derive(Debug, Clone)]
pub struct Skipped {
    /// Such as `edit 2 (src/a.py)`.
    what: String,
    reason: Option<String>,
}

impl Skipped {
    pub fn new(edit: &Outcome, reason: Option<String>) -> Self {
        let what = match (&edit.path, &edit.rows) {
            (Some(path), Some(rows)) => format!("edit {} ({path}, line {})", edit.number, rows.start + 1),
            (Some(path), None) => format!("edit {} ({path})", edit.number),
            (None, _) => format!("edit {}", edit.number),
        };
        Self { what, reason }
    }
}

/// A fence that nothing in the text can close.
pub fn fence_for(text: &str) -> String {
    let runs = memchr::memchr_iter(b'`', text.as_bytes()).scan((0, 0), |(next, length), at| {
        *length = if at == *next { *length + 1 } else { 1 };
        *next = at + 1;
        Some(*length)
    });
    "`".repeat(runs.max().unwrap_or(0).max(2) + 1)
}

/// The lines in a fence, with the long ones cut.
pub(super) fn quoted<'a>(lines: impl IntoIterator<Item = &'a str>) -> String {
    let mut text = String::new();
    for line in lines {
        match line.char_indices().nth(LINE_CHARACTERS) {
            Some((end, _)) => text.extend([&line[..end], " [cut]\n"]),
            None => text.extend([line, "\n"]),
        }
    }
    let fence = fence_for(&text);
    format!("{fence}\n{text}{fence}\n")
}

/// What a check printed, without colours. Whoever ran it has bounded it, around its first error.
#[cfg(feature = "workspace")]
pub fn check_output(output: &str) -> String {
    let plain = anstream::adapter::strip_str(output).to_string();
    if plain.trim().is_empty() { "It printed nothing.\n".into() } else { quoted(plain.trim_end().lines()) }
}

const AMEND_ON_TOP: &str = "I have kept your patch. Do not repeat it. Send an AP patch with an AMEND directive below its \
                            header, and in it only the further edits, against the files as your patch leaves them.\n";

pub fn wish(wish: &str) -> String {
    format!("{WISH}\n\n{}\n\n{AMEND_ON_TOP}", wish.trim())
}

pub fn applied(is_edited: bool) -> String {
    if is_edited {
        format!("{EDITED}. So some of its edits may be missing from the files, or differ.\n")
    } else {
        format!("{AFTER_ALL}, as you sent it. It needs no correction.\n")
    }
}

/// Tells of an undo or a redo.
pub fn reverted(summary: Option<&str>, paths: &[&str], is_undone: bool) -> String {
    let (opening, state) = if is_undone { (UNDONE, "no longer") } else { (REDONE, "again") };
    let summary = summary.map_or(String::new(), |summary| format!(" \"{summary}\""));
    let more = if paths.len() > PATHS_NAMED { " and others" } else { "" };
    format!(
        "{opening}{summary}. Its changes are {state} in {}{more}.\n",
        paths[..paths.len().min(PATHS_NAMED)].join(", ")
    )
}

/// `ending` finishes "the check …", such as `exited with status 1`. `left_out` tells of edits that it ran without.
#[cfg(feature = "workspace")]
pub fn failed_check(command: &str, ending: &str, output: &str, left_out: &str) -> String {
    let (tried, lacking) = match left_out {
        "" => ("your patch", String::new()),
        _ => ("a part of your patch", format!("It ran without these edits, which may be the cause:\n{left_out}\n")),
    };
    format!(
        "{FAILED_CHECK}{tried} in place, the check `{command}` {ending}:\n\n{}\n{lacking}\
         {AMEND_ON_TOP}",
        check_output(output)
    )
}

#[cfg(feature = "workspace")]
pub fn failed_after_apply(command: &str, ending: &str, output: &str) -> String {
    format!(
        "{FAILED_LATER}`{command}` {ending}:\n\n{}\n\
         Send a patch against the files as they are now.\n",
        check_output(output)
    )
}

pub fn skipped(edits: &[Skipped], others_applied: bool) -> String {
    let opening = if others_applied { SOME_SKIPPED } else { ALL_SKIPPED };
    format!(
        "{opening}\n\n{}\nIf these need another try, send a new patch for them alone, against the files as they are now.\n",
        listed(edits)
    )
}

pub fn listed(edits: &[Skipped]) -> String {
    let mut text = String::new();
    for Skipped { what, reason } in edits {
        let _ = writeln!(text, "- {what}{}", reason.as_ref().map_or(String::new(), |reason| format!(": {reason}")));
    }
    text
}
