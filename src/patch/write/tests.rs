use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::{Loss, write, write_with_comments};
use crate::patch::read::tests::{input, outline};
use crate::patch::{Action, Edit, FileBlock, LineEdit, Locator, Patch, Value, Verb, read};

/// Lines that a reader could mistake for something else.
const LINES: [&str; 20] = [
    "",
    "",
    " ",
    "x",
    "  y ",
    "```",
    "```sh",
    "# remark",
    "> quote",
    "END",
    "content",
    "</think>",
    "<think>",
    "é",
    "7c1e90ab END",
    "#7c1e90ac snippet",
    "  7c1e90ab content",
    "e40b7d19 AP 3.2",
    "<<<<<<< SEARCH",
    "--- a/f",
];

fn value(verbatim: bool) -> impl Strategy<Value = Value<'static>> {
    prop::collection::vec(prop::sample::select(&LINES[..]), 0..5).prop_map(move |lines| {
        let lines = lines.into_iter().map(|line| if verbatim { line } else { line.trim_end() }.into()).collect();
        let value = Value { lines, verbatim, span: 0..0 };
        let lines =
            if verbatim { &value.lines } else { value.trimmed_lines() }.iter().map(|line| line.to_string().into());
        Value { lines: lines.collect(), verbatim, span: 0..0 }
    })
}

fn action(verbatim: bool) -> impl Strategy<Value = Action<'static>> {
    let non_blank = move || value(verbatim).prop_filter("a locator has text", |value| !value.is_blank());
    let locator = move || prop_oneof![6 => non_blank().prop_map(Locator::Text), 1 => Just(Locator::Start), 1 => Just(Locator::End)];
    let verb = prop::sample::select(&[Verb::Replace, Verb::InsertAfter, Verb::InsertBefore, Verb::Delete][..]);
    let parts = (
        verb,
        prop::collection::vec(non_blank(), 0..3),
        locator(),
        prop::option::of(locator()),
        value(verbatim),
        0..3usize,
    );
    let lines = parts.prop_map(|(verb, anchors, snippet, tail, content, blanks)| {
        let content = if verb == Verb::Delete { Value::default() } else { content };
        let (scope_end, trailing_blank_lines) = (blanks == 1, blanks);
        Action::Lines(LineEdit {
            verb,
            anchors,
            snippet,
            tail,
            content,
            scope_end,
            trailing_blank_lines,
            ..LineEdit::default()
        })
    });
    prop_oneof![
        5 => lines,
        1 => value(verbatim).prop_map(|content| Action::Create { content, final_newline: true }),
        1 => value(verbatim).prop_map(|content| Action::Recreate { content }),
        1 => Just(Action::CreateFolder),
        1 => Just(Action::Rename { to: "FILE".into() }),
    ]
}

fn patch() -> impl Strategy<Value = Patch<'static>> {
    let path = || prop::sample::select(&["a.py", "my notes.md", "END", "content x", "FILE\ta.txt", "#a#"][..]);
    let block = any::<bool>().prop_flat_map(move |verbatim| (path(), prop::collection::vec(action(verbatim), 1..4)));
    prop::collection::vec(block, 1..3).prop_map(|blocks| {
        let files = blocks.into_iter().enumerate().map(|(round, (path, actions))| {
            let edits = actions.into_iter().map(|action| Edit { span: 0..0, action }).collect();
            FileBlock { path: path.into(), round, ordered: true, edits, ..FileBlock::default() }
        });
        Patch { files: files.collect(), id: Some("7c1e90ab"), ..Patch::default() }
    })
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::with_cases(500) })]

    #[test]
    fn a_written_patch_reads_back_to_the_same_edits(patch in patch()) {
        let written = write(&patch, &|_| true);
        let again = read(&written.text, None);
        // A folder with a file's name is written with a slash.
        let outline = |patch| outline(patch).replace("/: CreateFolder", ": CreateFolder").replace("/ ", " ");
        prop_assert_eq!(outline(&again), outline(&patch), "{}", written.text);
        prop_assert!(written.losses.is_empty() && again.closed);
        prop_assert!(again.edits().map(|(_, file, _)| file.round).eq(patch.edits().map(|(_, file, _)| file.round)));
    }
}

#[test]
fn what_ap_cannot_express_is_named() {
    let diff = "diff --git a/f b/f|new mode 100755|--- a/f|+++ b/f|@@ -0,0 +1 @@|+a|@@ -2 +3 @@|-x|+y|@@ -4,0 +6 @@|+b|\
                @@ -9 +11 @@|-v|+w|\\ No newline at end of file";
    let written = write(&read(&input(diff), None), &|_| true);
    assert_eq!(written.losses, [(2, Loss::Position), (3, Loss::Locator), (4, Loss::FinalNewline), (5, Loss::Mode)]);
    assert_eq!(outline(&read(&written.text, None)), "f: InsertBefore ^[a]; f: Replace [x][y]; f: Replace [v][w]");
}

#[test]
fn edits_that_are_left_out_count_as_applied() {
    let text = input("§AP 3.2|§FILE|a|§DELETE|§snippet|x|§RENAME|b|§DELETE|§snippet|y|§FILE|c|§DELETE");
    let written = write(&read(&text, None), &|number| number == 3);
    assert_eq!(written.text, input("§AP 3.2||§FILE|b||§DELETE|§snippet|y||§END|"));
}

#[test]
fn comments_are_kept_and_stay_comments() {
    let messy = "Here:|```|# Summary: s|# Plan: p|§ap 3.2|§FILE a.py|# first|§replace|# how|§content|y|#§anchor|f|§snippet|x|\
                 §scope_end|# second|§INSERT_BEFORE|§snippet|v|§content|w||# §DELETE|#§snippet|z|```";
    let clean = "# Summary: s|# Plan: p||§AP 3.2||§FILE|a.py||# first|§REPLACE|# how|§snippet|x|§scope_end 1|§content|y|\
                 |#§anchor|f||# second|§INSERT_BEFORE|§snippet|v|§content|w||#§DELETE|#§snippet|z||§END|";
    for text in [messy, clean].map(input) {
        assert_eq!(write_with_comments(&read(&text, None), &text).text, input(clean));
    }
}

#[test]
fn odd_edits_are_written_so_that_they_read_back() {
    for text in [
        "diff --git a/f b/f|deleted file mode 100644|3f+2+ ,|@@ -+@@|-x",
        "diff --git a/f b/g|deleted file mode 100644|rename from f|rename to g",
        "*** Begin Patch|*** Update File: ## notes|@@|-x |+y|*** End Patch",
        "*** Begin Patch|*** Update File: 20240131 REPLACE|@@|-x|+y|*** End Patch",
        "*** Begin Patch|*** Update File: a|*** Move to: 20240131 FILE list.txt|@@|-x|+y|*** End Patch",
        "§AP 3.2|§FILE|a|§DELETE|§END|§GREP §undone|§GREP 20240131 END|§END",
        "§AP 3.2|§FILE|a|§INSERT_AFTER|§snippet|\t\r\t|$|b|§content|c|§END",
    ] {
        let written = write(&read(&input(text), None), &|_| true).text;
        let again = read(&written, None);
        assert_eq!((&again.faults[..], write(&again, &|_| true).text), (&[][..], written.clone()), "{text}");
    }
}
