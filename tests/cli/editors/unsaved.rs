//! The language server and the editor's unsaved buffers.

use super::lsp_client::Editor;
use crate::support::{Project, patch};

fn replace(path: &str, snippet: &str, content: &str) -> String {
    format!("@ FILE\n{path}\n@ REPLACE\n@ snippet\n{snippet}\n@ content\n{content}\n")
}

#[test]
fn a_patch_is_checked_against_the_unsaved_text() {
    let project = Project::new(&[("a.py", "saved = 1\n")]);
    let file = project.path("a.py");
    let mut editor = Editor::open(&project, "a.ap", &patch(&replace("a.py", "typed = 2", "typed = 3")));
    editor.diagnostics(&["snippet-not-found"]);
    editor.buffer("didOpen", &file, "saved = 1\n\ntyped = 2\n");
    editor.diagnostics(&[]);
    assert_eq!(editor.ask_at("definition", "typed = 2")[0]["range"]["start"]["line"], 2);
    let hover = editor.ask_at("hover", "typed = 3")["contents"]["value"].to_string();
    assert!(hover.contains(r" saved = 1\n \n-typed = 2\n+typed = 3"), "{hover}");
    editor.buffer("didChange", &file, "typed = 2\ntyped = 2\n");
    editor.diagnostics(&["ambiguous"]);
    editor.buffer("didClose", &file, "");
    editor.diagnostics(&["snippet-not-found"]);
    editor.quit();
}

#[test]
fn nothing_is_written_under_an_unsaved_buffer() {
    let project = Project::new(&[("src/a.py", "a = 1\n"), ("b.py", "b = 1\n")]);
    let (file, typed) = (project.path("src/a.py"), "a = 1\nmine = 1\n");
    let both = patch(&(replace("src/a.py", "a = 1", "a = 2") + &replace("b.py", "b = 1", "b = 2")));
    let mut editor = Editor::open(&project, "a.ap", &both);
    editor.buffer("didOpen", &file, typed);
    editor.buffer("didOpen", &project.path("new.py"), "mine = 1\n");
    let others = ["@ FILE\nsrc\n@ RENAME\nlib", "@ FILE\nsrc/a.py\n@ DELETE", "@ FILE\nnew.py\n@ CREATE\n@ content\nc"];
    for text in others.map(patch).iter().chain([&both]) {
        editor.change(text);
        let all = editor.action("", "Apply the whole");
        assert!(editor.run(&all).contains(".py has unsaved changes"), "{text}");
        assert_eq!([project.read("src/a.py"), project.read("b.py")], ["a = 1\n", "b = 1\n"]);
    }
    let other_file = editor.action("b = 1", "Apply this edit");
    editor.run(&other_file);
    assert_eq!(project.read("b.py"), "b = 2\n");

    project.write("src/a.py", typed);
    editor.buffer("didSave", &file, typed);
    let rest = editor.action("a = 1", "Apply this edit");
    editor.run(&rest);
    assert_eq!(project.read("src/a.py"), "a = 2\nmine = 1\n");
}

#[test]
fn a_buffer_that_was_only_opened_does_not_hide_its_file() {
    let files: [&[u8]; 3] = [b"\xef\xbb\xbf# \xc3\xa9\r\na = 1\r\n", b"# \xe9\na = 1\n", b"# \xc3\xa9\na = 1"];
    for bytes in files {
        let project = Project::new(&[]);
        project.write("a.py", bytes);
        let mut editor = Editor::open(&project, "a.ap", &patch(&replace("a.py", "a = 1", "a = 2")));
        editor.buffer("didOpen", &project.path("a.py"), "# é\na = 1\n");
        let all = editor.action("", "Apply the whole");
        assert!(editor.run(&all).contains("Applied 1 edit"));
        editor.diagnostics(&["applied-already"]);
    }
}

#[test]
fn a_path_in_a_message_is_no_link() {
    let project = Project::new(&[("[a](b).py", "a = 1\n")]);
    let mut editor = Editor::open(&project, "a.ap", &patch(&replace("[a](b).py", "a = 1", "a = 2")));
    editor.buffer("didOpen", &project.path("[a](b).py"), "a = 1\nb = 1\n");
    let all = editor.action("", "Apply the whole");
    assert!(editor.run(&all).contains("[a] (b).py has unsaved"));
}
