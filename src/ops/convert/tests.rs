use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::as_ap;
use crate::plan::{self, MemoryTree, Options};
use crate::report::diff::{DiffKind, DiffSide, FileDiff};

fn convert(old: &str, new: &str) -> Result<String, String> {
    let side =
        |text: &str| Some(DiffSide { path: "f.txt".into(), kind: DiffKind::File, bytes: text.to_owned().into() });
    as_ap(&[FileDiff { old: side(old), new: side(new), edits: Vec::new() }], None, false).map_err(|error| error.what)
}

fn apply(patch: &str, old: &str) -> MemoryTree {
    let mut tree = MemoryTree::from_iter([("f.txt", old.to_owned())]);
    let options = Options { strict: true, ..Options::default() };
    let plan = plan::plan(&crate::patch::read(patch, None), &tree, &options).unwrap();
    assert!(plan.refusals.is_empty(), "{:?}\n{patch}", plan.refusals);
    tree.apply(&plan.changes);
    tree
}

/// Two texts of few different lines, so that duplicates are common, and the second made from the first.
fn texts(endings: &'static [&'static str]) -> impl Strategy<Value = (String, String)> {
    let line = move || {
        let texts =
            &["", " ", "a", "b", "c", "  a", "\tb ", "}", "^", "$", "# c", "```", "END", "> é", "1a2b3c4d END"][..];
        (prop::sample::select(texts), prop::sample::select(endings))
            .prop_map(|(text, ending)| format!("{text}{ending}"))
    };
    let pair = prop_oneof![
        5 => line().prop_map(|line| (line.clone(), line)),
        1 => line().prop_map(|line| (line, String::new())),
        1 => line().prop_map(|line| (String::new(), line)),
    ];
    prop::collection::vec(pair, 0..24)
        .prop_map(|pairs| pairs.into_iter().unzip())
        .prop_filter("a change", |(old, new)| old != new)
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Config::with_cases(400) })]

    #[test]
    fn any_change_of_lines_is_converted((old, new) in texts(&["\n"])) {
        let patch = convert(&old, &new).unwrap();
        prop_assert_eq!(apply(&patch, &old), MemoryTree::from_iter([("f.txt", new)]));
    }

    #[test]
    fn any_two_texts_are_converted_or_the_obstacle_is_named((old, new) in texts(&["\n", "\n", "\n", "\r\n", "\r", ""])) {
        match convert(&old, &new) {
            Ok(patch) => prop_assert_eq!(apply(&patch, &old), MemoryTree::from_iter([("f.txt", new)])),
            Err(what) => prop_assert!(what.contains("line endings") || what.contains("final newline"), "{what}"),
        }
    }
}

#[test]
fn a_patch_quotes_no_more_than_it_must() {
    let body = |old, new| {
        let patch = convert(old, new).unwrap();
        let lines: Vec<_> = patch.lines().skip(5).map(|line| line.trim_start_matches(&patch[..9])).collect();
        lines.join("|")
    };
    assert_eq!(body("a\nb\nc\n", "a\nx\nc\n"), "REPLACE|snippet|b|content|x||END");
    assert_eq!(body("a\nb\n", "a\nx\nb\n"), "INSERT_AFTER|snippet|a|content|x||END");
    assert_eq!(body("a\nb\nc\nb\nd\n", "a\nb\nc\nx\nd\n"), "REPLACE|snippet|b|d|content|x|d||END");
    assert_eq!(body("a\n1\n2\n3\n4\n5\n6\n7\n", "a\n"), "DELETE|snippet|1|snippet_tail|7||END");
}

#[test]
fn many_changes_among_equal_lines_are_converted() {
    let (old, new) = ("0\n".repeat(1200), (1..=400).map(|number| format!("0\n{number}\n0\n")).collect::<String>());
    assert_eq!(apply(&convert(&old, &new).unwrap(), &old), MemoryTree::from_iter([("f.txt", new)]));
}
