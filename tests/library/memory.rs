use ap::{Applied, ApplyOptions, Error, FileUpdate};
use serde_json::json;

use super::{failure, patch};

const ONE_TO_TWO: &str = "@ FILE|a.txt|@ REPLACE|@ snippet|one|@ content|two";

fn apply(answer: &str, files: &[(&str, &str)]) -> Result<Applied, Error> {
    ap::apply(answer, files.iter().copied(), &ApplyOptions::default())
}

fn write(path: &str, content: impl Into<Vec<u8>>, renamed_from: Option<&str>) -> FileUpdate {
    FileUpdate::Write { path: path.into(), content: content.into(), renamed_from: renamed_from.map(String::from) }
}

fn delete(path: &str) -> FileUpdate {
    FileUpdate::Delete { path: path.into() }
}

#[test]
fn only_changed_files_come_back_and_keep_their_form() {
    let answer = format!("\u{feff}{}", patch(ONE_TO_TWO).replace('\n', "\r\n"));
    let applied = apply(&answer, &[("a.txt", "\u{feff}zero\r\none\r\n"), ("b.txt", "one\n")]).unwrap();
    assert_eq!(applied.updates, [write("a.txt", "\u{feff}zero\r\ntwo\r\n", None)]);
}

#[test]
fn a_second_round_changes_nothing_and_says_so() {
    let answer = "--- a/a.txt\n+++ b/a.txt\n@@ -1,3 +1,3 @@\n first\n-one\n+two\n last\n";
    let applied = apply(answer, &[("a.txt", "first\ntwo\nlast\n")]).unwrap();
    assert_eq!(applied.updates, []);
    assert_eq!((applied.remarks[0].code, applied.remarks[0].edit), ("applied-already", Some(1)));
}

#[test]
fn folders_come_back_as_their_files() {
    let answer = patch("@ FILE|old|@ RENAME|new|@ FILE|gone|@ DELETE|@ FILE|empty/|@ CREATE");
    let applied = apply(&answer, &[("old/deep/a", "a\n"), ("gone/b", "b\n"), ("older", "c\n")]).unwrap();
    let moved = write("new/deep/a", "a\n", Some("old/deep/a"));
    let created = FileUpdate::CreateFolder { path: "empty".into() };
    assert_eq!(applied.updates, [delete("gone/b"), delete("old/deep/a"), moved, created]);
}

#[test]
fn a_mode_is_set_and_cleared_though_the_files_have_none() {
    let answer = "diff --git a/on b/on\nold mode 100644\nnew mode 100755\n\
                  diff --git a/off b/off\nold mode 100755\nnew mode 100644\n";
    let updates = apply(answer, &[("on", "a\n"), ("off", "b\n")]).unwrap().updates;
    let set = |path: &str, executable| FileUpdate::SetExecutable { path: path.into(), executable };
    assert_eq!(updates, [set("on", true), set("off", false)]);
}

#[test]
fn a_refusal_serialises_and_asks_for_the_whole_patch() {
    let answer = patch(&format!("@ FILE|new.txt|@ CREATE|@ content|new|{ONE_TO_TWO}"));
    let error = apply(&answer, &[("a.txt", "one\nother\none\n")]).unwrap_err();
    let (told, value) = (error.to_string(), json!(error));
    assert!(told.contains("Edit 2, a.txt") && told.ends_with("Send the whole patch again, corrected.\n"), "{told}");
    assert_eq!((&value["status"], &value["for_model"]), (&json!("refused"), &json!(told)));
    assert_eq!((&value["errors"][0]["edit"], &value["errors"][0]["path"]), (&json!(2), &json!("a.txt")));
    assert_eq!(value["errors"][0]["places"], json!([{ "line": 1, "lines": ["one"] }, { "line": 3, "lines": ["one"] }]));
}

#[test]
fn an_amendment_is_not_applied_without_what_it_amends() {
    let answer = patch(&format!("@ AMEND|{ONE_TO_TWO}"));
    assert_eq!(failure(apply(&answer, &[("a.txt", "one\n")])).0, "nothing-to-amend");
}

#[test]
fn an_absolute_path_in_the_answer_is_no_relative_one() {
    for body in [
        "@ FILE|/a.txt|@ REPLACE|@ snippet|one|@ content|two",
        "@ FILE|/a.txt|@ DELETE",
        "@ FILE|/x|@ CREATE|@ content|x",
    ] {
        assert_eq!(failure(apply(&patch(body), &[("a.txt", "one\n")])).0, "bad-path", "{body}");
    }
}

#[test]
fn the_answer_may_spell_out_a_root_that_is_given() {
    let options = ApplyOptions { root: Some("/home/me/shop".into()), ..ApplyOptions::default() };
    let create = |path| ap::apply(&patch(&format!("@ FILE|{path}|@ CREATE|@ content|x")), [("src/a", "")], &options);
    for path in ["/home/me/shop/src/x", "shop/src/x", "src/x"] {
        assert_eq!(create(path).unwrap().updates, [write("src/x", "x\n", None)], "{path}");
    }
    for path in ["/src/x", "/home/me/shop2/x", "/home/me/shop/../x"] {
        assert_eq!(failure(create(path)).0, "bad-path", "{path}");
    }
}

#[test]
fn files_are_given_once_and_by_plain_paths() {
    for (path, cause) in [("/x", "absolute"), ("../x", "climbs"), ("./x", "plain form is `x`"), ("a.txt", "twice")] {
        let (code, message) = failure(apply(&patch(ONE_TO_TWO), &[("a.txt", "one\n"), (path, "")]));
        assert!(code == "bad-file-path" && message.contains(cause), "{code}: {message}");
    }
}

#[test]
fn a_syntax_error_is_refused_or_the_file_is_named_as_unparsed() {
    let edit = |line: &str| {
        let answer = patch(&format!("@ FILE|a.js|@ REPLACE|@ snippet|let a = 1;|@ content|{line}|{ONE_TO_TWO}"));
        apply(&answer, &[("a.js", "let a = 1;\n"), ("a.txt", "one\n")])
    };
    assert_eq!(failure(edit("let a = f(1;")).0, "breaks-syntax");
    if cfg!(feature = "parsers") {
        assert_eq!(failure(edit("let a = = 2;")).0, "breaks-syntax");
        assert!(edit("let a = 2;").unwrap().unparsed.is_empty());
    } else {
        assert_eq!(edit("let a = = 2;").unwrap().unparsed, ["a.js"]);
    }
}

#[test]
fn a_legacy_encoding_is_named_by_its_label() {
    let with = |label: &str| {
        let options = ApplyOptions { encoding: Some(label.into()), ..ApplyOptions::default() };
        ap::apply(&patch(&format!("{ONE_TO_TWO} я")), [("a.txt", b"\xe0\none\n")], &options)
    };
    assert_eq!(with("windows-1251").unwrap().updates, [write("a.txt", b"\xe0\ntwo \xff\n", None)]);
    assert_eq!(failure(with("klingon")).0, "unknown-encoding");
}
