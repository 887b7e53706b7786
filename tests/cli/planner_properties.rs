//! What holds for the planner's verdicts. Each property also demands an apply, so that refusing does not pass it.

use ap::internals::plan::{EditStatus, MemoryTree, Options, Plan};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::properties::{apply, config};
use crate::support::patch;

/// One function: its last statement, and what an edit makes of that.
type Function = (&'static str, Option<&'static str>);

/// Few different statements, so that an edit's content often stands in another function.
fn functions() -> impl Strategy<Value = Vec<Function>> {
    let statement = || select(&["return None", "return total", "total += 1", "raise KeyError(total)", "log(total)"]);
    let function =
        (statement(), proptest::option::of(statement())).prop_map(|(old, new)| (old, new.filter(|&new| new != old)));
    vec(function, 2..7).prop_filter("something changes", |functions| functions.iter().any(|(_, new)| new.is_some()))
}

fn source(functions: &[Function], is_edited: bool) -> String {
    let function = |(number, &(old, new)): (usize, &Function)| {
        format!("def step_{number}():\n    total = load({number})\n    {}\n", new.filter(|_| is_edited).unwrap_or(old))
    };
    functions.iter().enumerate().map(function).collect::<Vec<_>>().join("\n\n")
}

fn project(text: String) -> MemoryTree {
    [("a.py", text), ("other.py", "LIMIT = 1\n".into())].into_iter().collect()
}

/// The number of each function that changes, with its old statement and its new one.
fn changes(functions: &[Function]) -> Vec<(usize, String, &'static str)> {
    functions.iter().enumerate().filter_map(|(number, &(old, new))| Some((number, old.into(), new?))).collect()
}

fn as_ap(changes: &[(usize, String, &str)]) -> String {
    let edit = |(number, old, new): &(usize, String, &str)| {
        format!("@ REPLACE\n@ anchor\ndef step_{number}():\n@ snippet\n    {old}\n@ content\n    {new}\n")
    };
    format!("@ FILE\na.py\n{}", changes.iter().map(edit).collect::<String>())
}

fn verdicts(plan: &Plan, count: usize) -> Vec<String> {
    let cause = |number| plan.refusals.iter().find(|it| it.edit == Some(number)).map(|it| it.cause.code());
    plan.edits[..count].iter().map(|it| format!("{:?} {:?} {:?}", it.status, it.rows, cause(it.number))).collect()
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn a_misquoted_first_run_never_passes(functions in functions(), which in any::<Index>()) {
        let (before, mut changes) = (project(source(&functions, false)), changes(&functions));
        let mut files = before.clone();
        apply(&mut files, &patch(&as_ap(&changes)), &Options::default());
        prop_assert_eq!(files, project(source(&functions, true)));

        let wrong = which.get_mut(&mut changes);
        wrong.1 = format!("{}_typo", wrong.1);
        // With no anchor, the content in any other function could pass for this edit's.
        let unanchored = as_ap(&changes).replace(&format!("@ anchor\ndef step_{}():\n", changes[which.index(changes.len())].0), "");
        for body in [as_ap(&changes)].into_iter().chain((changes.len() > 1).then_some(unanchored)) {
            let mut files = before.clone();
            prop_assert!(!apply(&mut files, &patch(&body), &Options::default()).refusals.is_empty());
            prop_assert_eq!(&files, &before);
        }
    }

    #[test]
    fn a_result_is_written_if_and_only_if_it_still_parses(
        length in 1..5usize,
        which in any::<Index>(),
        verb in select(&["REPLACE", "INSERT_AFTER", "INSERT_BEFORE", "DELETE"]),
        content in select(&["  7,", "  7", "  (7,", "  'a',", "  [8, 9],", "  8 9,"]),
    ) {
        let mut lines: Vec<String> = (0..length).map(|it| format!("  {it}{}", if it + 1 < length { "," } else { "" })).collect();
        let text = |lines: &[String]| format!("[\n{}]\n", lines.iter().map(|line| format!("{line}\n")).collect::<String>());
        let (before, row) = (text(&lines), which.index(length));
        let written = if verb == "DELETE" { String::new() } else { format!("@ content\n{content}\n") };
        let body = format!("@ FILE\na.json\n@ {verb}\n@ snippet\n{}\n{written}", lines[row]);
        match verb {
            "REPLACE" => lines[row] = content.into(),
            "DELETE" => drop(lines.remove(row)),
            _ => lines.insert(row + usize::from(verb == "INSERT_AFTER"), content.into()),
        }
        let after = text(&lines);
        let expected = if serde_json::from_str::<serde_json::Value>(&after).is_ok() { after } else { before.clone() };
        let mut files: MemoryTree = [("a.json", before)].into_iter().collect();
        apply(&mut files, &patch(&body), &Options::default());
        prop_assert_eq!(&files.files["a.json"], &expected);
    }

    #[test]
    fn the_four_formats_agree(functions in functions()) {
        let (before, after, changes) = (source(&functions, false), source(&functions, true), changes(&functions));
        let (mut blocks, mut hunks) = (String::new(), String::new());
        for (number, old, new) in &changes {
            let context = format!("    total = load({number})");
            blocks += &format!("a.py\n<<<<<<< SEARCH\n{context}\n    {old}\n=======\n{context}\n    {new}\n>>>>>>> REPLACE\n");
            hunks += &format!("@@\n {context}\n-    {old}\n+    {new}\n");
        }
        let diff = similar::TextDiff::from_lines(&before, &after).unified_diff().header("a/a.py", "b/a.py").to_string();
        let envelope = format!("*** Begin Patch\n*** Update File: a.py\n{hunks}*** End Patch\n");
        for text in [patch(&as_ap(&changes)), diff, blocks, envelope] {
            let mut files = project(before.clone());
            for _run in 0..2 {
                apply(&mut files, &text, &Options::default());
                prop_assert_eq!(&files, &project(after.clone()), "{}", text);
            }
        }
    }

    #[test]
    fn an_unrelated_edit_changes_no_verdict(functions in functions(), anchors in any::<u8>(), is_first in any::<bool>()) {
        let changes = changes(&functions);
        let mut body = as_ap(&changes);
        for number in (0..functions.len()).filter(|number| anchors >> number & 1 == 1) {
            body = body.replace(&format!("@ anchor\ndef step_{number}():\n"), "");
        }
        let unrelated = "@ FILE\nother.py\n@ REPLACE\n@ snippet\nLIMIT = 1\n@ content\nLIMIT = 2\n";
        let before = project(source(&functions, false));
        let alone = apply(&mut before.clone(), &patch(&body), &Options::default());
        let both = if is_first { format!("{unrelated}{body}") } else { format!("{body}{unrelated}") };
        let mut together = apply(&mut before.clone(), &patch(&both), &Options::default());
        prop_assert_eq!(together.edits[if is_first { 0 } else { changes.len() }].status, EditStatus::Applied);
        together.edits.rotate_left(usize::from(is_first));
        prop_assert_eq!(verdicts(&alone, changes.len()), verdicts(&together, changes.len()));
    }
}
