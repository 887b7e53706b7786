//! Inputs are written on one line, with `|` for a line break and `§` for the ID.

mod answers;
mod ap;
mod foreign;

use crate::patch::{Action, LineEdit, Locator, Patch, Value, read};

pub fn input(text: &str) -> String {
    text.replace('|', "\n").replace('§', "7c1e90ab ")
}

fn value(value: &Value<'_>) -> String {
    format!("[{}]", if value.verbatim { &value.lines } else { value.trimmed_lines() }.join("|"))
}

fn locator(locator: &Locator<'_>) -> String {
    match locator {
        Locator::Start => "^".into(),
        Locator::End => "$".into(),
        Locator::Text(text) => value(text),
    }
}

fn lines(edit: &LineEdit<'_>) -> String {
    let anchors: String = edit.anchors.iter().map(|anchor| format!("in{}", value(anchor))).collect();
    let tail = edit.tail.as_ref().map_or(String::new(), |tail| format!("..{}", locator(tail)));
    let extras = [
        edit.scope_end.then(|| " scope".into()),
        (edit.leading_blank_lines > 0).then(|| format!(" above={}", edit.leading_blank_lines)),
        (edit.trailing_blank_lines > 0).then(|| format!(" below={}", edit.trailing_blank_lines)),
        edit.position.map(|position| format!(" {position:?}")),
        edit.final_newline.map(|newline| format!(" newline={newline}")),
    ];
    let extras: String = extras.into_iter().flatten().collect();
    format!("{:?} {anchors}{}{tail}{}{extras}", edit.verb, locator(&edit.snippet), value(&edit.content))
}

/// Each edit with its path, then the code of each slip after `~`. With faults, only their codes after `!`.
pub fn outline(patch: &Patch<'_>) -> String {
    if !patch.faults.is_empty() {
        return patch.faults.iter().map(|fault| format!("!{}", fault.kind.code())).collect::<Vec<_>>().join(" ");
    }
    let edits = patch.edits().map(|(_, file, edit)| {
        let action = match &edit.action {
            Action::Lines(edit) => lines(edit),
            Action::Create { content, final_newline: true } => format!("Create {}", value(content)),
            Action::Create { content, .. } => format!("Create {} newline=false", value(content)),
            Action::Recreate { content } => format!("Recreate {}", value(content)),
            Action::CodeBlock { content, if_missing } => format!("{if_missing:?}? {}", value(content)),
            Action::Remove { expected } => format!("Remove{}", expected.as_ref().map(value).unwrap_or_default()),
            Action::Rename { to } => format!("Rename {to}"),
            other => format!("{other:?}"),
        };
        let ending = file.line_ending.map_or(String::new(), |ending| format!(" {ending:?}"));
        format!("{}{ending}: {action}", file.path)
    });
    edits.chain(patch.slips.iter().map(|slip| format!("~{}", slip.kind.code()))).collect::<Vec<_>>().join("; ")
}

/// Each input must give its outline, however the text was saved.
#[track_caller]
pub fn check(cases: &[(&str, &str)]) {
    let mut misses = Vec::new();
    for (text, expected) in cases {
        let text = input(text);
        let saved = [format!("{text}\n"), format!("\u{feff}{text}\n").replace('\n', "\r\n"), text];
        let found = saved.iter().map(|text| (text, outline(&read(text, None)))).find(|(_, found)| found != expected);
        misses.extend(found.map(|(text, found)| format!("{text:?}\n  expected {expected}\n     found {found}")));
    }
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}
