//! What holds for any file and any patch, through the library.

use ap::internals::patch;
use ap::internals::plan::{self, MemoryTree, Options, Plan};
use ap::internals::report::{Ending, Findings};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

use crate::support::patch;

pub fn config() -> Config {
    Config {
        cases: std::env::var("PROPTEST_CASES").map_or(400, |cases| cases.parse().unwrap()),
        rng_seed: RngSeed::Fixed(20),
        failure_persistence: None,
        ..Config::default()
    }
}

pub fn apply(tree: &mut MemoryTree, text: &str, options: &Options) -> Plan {
    let patch = patch::read(text, None);
    let plan = plan::plan(&patch, tree, options).unwrap();
    let findings = Findings::new("patch", text, &patch, &plan, Ending::Refused);
    assert!(findings.diagnostics().len() >= plan.refusals.len() && findings.json().is_object());
    tree.apply(&plan.changes);
    plan
}

fn tree(bytes: impl Into<Vec<u8>>) -> MemoryTree {
    [("f.txt", bytes.into())].into_iter().collect()
}

/// For each line of a file: its indentation, and what an edit does to it.
fn edited_lines() -> impl Strategy<Value = Vec<(&'static str, &'static str, usize)>> {
    let verbs = select(&["", "", "", "blank", "REPLACE", "INSERT_AFTER", "INSERT_BEFORE", "DELETE"]);
    vec((select(&["", "  ", "\t"]), verbs, 1..4usize), 1..25)
}

/// The old lines, the new lines with only the edits that `keep` accepts, and each edit.
fn scripted(lines: &[(&str, &str, usize)], keep: impl Fn(usize) -> bool) -> (Vec<String>, Vec<String>, Vec<String>) {
    let (mut old, mut new, mut edits) = (Vec::new(), Vec::new(), Vec::new());
    for (row, &(indent, verb, count)) in lines.iter().enumerate() {
        let line = if verb == "blank" { String::new() } else { format!("{indent}line {row} of old") };
        let content: Vec<String> = (0..count).map(|part| format!("{indent}fresh {row}.{part}")).collect();
        let is_edit = !matches!(verb, "" | "blank");
        if is_edit {
            let written = if verb == "DELETE" { String::new() } else { format!("@ content\n{}\n", content.join("\n")) };
            edits.push(format!("@ {verb}\n@ snippet\n{line}\n{written}"));
        }
        match verb {
            _ if !is_edit || !keep(edits.len()) => new.push(line.clone()),
            "REPLACE" => new.extend(content),
            "INSERT_AFTER" => new.extend([vec![line.clone()], content].concat()),
            "INSERT_BEFORE" => new.extend([content, vec![line.clone()]].concat()),
            _ => {}
        }
        old.push(line);
        // No deletion is to join two gaps.
        if verb == "blank" {
            [&mut old, &mut new].into_iter().for_each(|lines| lines.push(format!("below gap {row}")));
        }
    }
    (old, new, edits)
}

fn joined(lines: &[String], ending: &str) -> String {
    lines.iter().map(|line| format!("{line}{ending}")).collect()
}

/// Few different lines, so that twins, overlaps and repairs are common.
fn tangled_lines(most: usize) -> impl Strategy<Value = String> {
    let lines = [
        "a", "  a", "b = 1", "b=1", "", "}", "fn f() {", "def g():", "\tc ", "# a", "- a", "“é”", "\"é\"", "^", "$",
        "1: a",
    ];
    vec(select(lines.to_vec()), 0..most).prop_map(|lines| lines.iter().map(|line| format!("{line}\n")).collect())
}

fn tangled_edit() -> impl Strategy<Value = String> {
    let verb = select(&["REPLACE", "REPLACE", "INSERT_AFTER", "INSERT_BEFORE"]);
    let extra =
        select(&["", "", "", "@ anchor\n", "@ snippet_tail\n", "@ scope_end\n", "@ include_leading_blank_lines 2\n"]);
    (verb, tangled_lines(3), extra, tangled_lines(2), tangled_lines(4)).prop_map(
        |(verb, snippet, extra, value, content)| {
            let value = if extra.contains("anchor") || extra.contains("tail") { value + "a\n" } else { String::new() };
            format!("@ {verb}\n@ snippet\n{snippet}b = 1\n{extra}{value}@ content\n{content}")
        },
    )
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn every_byte_that_no_edit_names_stays(above in vec(1u8.., 0..200), below in vec(1u8.., 0..200)) {
        let file = |middle: &str| [b"x", &above[..], b"\n", middle.as_bytes(), b"\n", &below[..]].concat();
        let mut files = tree(file("the target"));
        apply(&mut files, &patch("@ FILE\nf.txt\n@ REPLACE\n@ snippet\nthe target\n@ content\nits heir"), &Options::default());
        prop_assert_eq!(files, tree(file("its heir")));
    }

    #[test]
    fn edits_in_any_order_give_the_intended_text_once(
        lines in edited_lines(),
        ending in select(&["\n", "\r\n", "\r"]),
        turn in any::<Index>(),
    ) {
        let (old, new, mut edits) = scripted(&lines, |_| true);
        prop_assume!(!edits.is_empty());
        let turn = turn.index(edits.len());
        edits.rotate_left(turn);
        let (mut files, text) = (tree(joined(&old, ending)), patch(&format!("@ FILE\nf.txt\n{}", edits.concat())));
        for _run in 0..2 {
            apply(&mut files, &text, &Options::default());
            prop_assert_eq!(&files, &tree(joined(&new, ending)));
        }
    }

    #[test]
    fn a_part_lands_where_it_would_in_the_whole(lines in edited_lines(), picks in any::<u32>()) {
        let keep = |number: usize| picks >> number & 1 == 1;
        let (old, new, edits) = scripted(&lines, keep);
        let mut files = tree(joined(&old, "\n"));
        let options = Options { skip: (1..=edits.len()).filter(|&number| !keep(number)).collect(), ..Options::default() };
        apply(&mut files, &patch(&format!("@ FILE\nf.txt\n{}", edits.concat())), &options);
        prop_assert_eq!(files, tree(joined(&new, "\n")));
    }

    #[test]
    fn a_diff_with_true_numbers_gives_its_new_side(old in tangled_lines(20), new in tangled_lines(20)) {
        let diff = similar::TextDiff::from_lines(&old, &new).unified_diff().header("a/f.txt", "b/f.txt").to_string();
        let mut files = tree(old.clone());
        let plan = apply(&mut files, &diff, &Options::default());
        let is_excused = plan.refusals.iter().any(|it| ["maybe-applied", "no-edit"].contains(&it.cause.code()));
        prop_assert!(files == tree(new.clone()) || is_excused, "{diff}\n{files:?}\n{:?}", plan.refusals);
    }

    #[test]
    fn a_tangled_patch_is_applied_whole_or_not_at_all(
        text in tangled_lines(14),
        edits in vec(tangled_edit(), 1..4),
        name in select(&["f.txt", "f.py", "f.rs"]),
    ) {
        let before: MemoryTree = [(name, text.trim_end().to_owned())].into_iter().collect();
        let mut files = before.clone();
        let plan = apply(&mut files, &patch(&format!("@ FILE\n{name}\n{}", edits.concat())), &Options::default());
        prop_assert!(plan.refusals.is_empty() || files == before);
    }

    #[test]
    fn no_text_panics(text in "(\\PC|\n|1a2b3c4d (FILE|DELETE|snippet|content)\n|@@ -1 \\+1 @@\n|```\n|f.txt\n){0,40}") {
        let mut files = tree("a\n");
        let plan = apply(&mut files, &text, &Options::default());
        prop_assert!(plan.refusals.is_empty() || files == tree("a\n"));
    }
}
