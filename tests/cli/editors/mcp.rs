use serde_json::{Value, json};

use super::source;
use crate::support::{Project, Run, patch};

fn project() -> Project {
    let project = Project::new(&[("a.py", "def a():\n    return 1\n"), ("b.txt", "old\n")]);
    project.write("../home/outside.txt", "private\n");
    project
}

fn change(second_snippet: &str) -> String {
    let first = "@ FILE\na.py\n@ REPLACE\n@ snippet\n    return 1\n@ content\n    return 2";
    patch(&format!("{first}\n@ FILE\nb.txt\n@ REPLACE\n@ snippet\n{second_snippet}\n@ content\nnew"))
}

/// One session with one call. Gives the text of the result, as an error if it is one.
pub fn call(project: &Project, name: &str, arguments: Value) -> Result<String, String> {
    let start =
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
    let messages = [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": start}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": name, "arguments": arguments}}),
    ];
    let run = project.pipe(&["mcp"], messages.map(|message| format!("{message}\n")).concat()).expect(0);
    let result = &serde_json::from_str::<Value>(run.stdout.lines().nth(1).unwrap()).unwrap()["result"];
    let text = result["content"][0]["text"].as_str().unwrap().to_owned();
    assert!(!text.contains('\u{1b}'));
    if result["isError"] == true { Err(text) } else { Ok(text) }
}

#[test]
fn a_patch_is_checked_applied_and_undone() {
    let project = project();
    let before = project.files();
    assert!(call(&project, "apply", json!({"patch": change("absent")})).unwrap_err().contains("snippet-not-found"));
    assert!(call(&project, "check", json!({"patch": change("old")})).unwrap().contains("Would apply 2 edits"));
    assert_eq!(project.files(), before);
    assert!(call(&project, "apply", json!({"patch": change("old")})).unwrap().contains("`undo` is 1"));
    assert!(call(&project, "context", json!({"paths": ["*.py"]})).unwrap().contains("return 2"));
    call(&project, "undo", json!({"number": 1})).unwrap();
    assert_eq!(project.files(), before);
    assert!(call(&project, "guide", json!({})).unwrap().contains("INSERT_AFTER"));
}

#[test]
fn no_tool_leaves_the_root() {
    let project = project();
    let outside = project.home().join("outside.txt");
    let mut paths = vec!["../home/outside.txt", outside.to_str().unwrap()];
    #[cfg(unix)]
    paths.extend(std::os::unix::fs::symlink(project.home(), project.path("link")).map(|()| "link/outside.txt"));
    for path in paths {
        let read = call(&project, "context", json!({"paths": [path]}));
        assert!(!read.unwrap_or_default().contains("private"), "{path}");
        call(&project, "apply", json!({"patch": patch(&format!("@ FILE\n{path}\n@ DELETE"))})).unwrap_err();
    }
    assert!(outside.exists());
}

#[test]
fn no_tool_shows_a_secret() {
    let project = project();
    project.write(".apignore", "hidden.txt\n");
    for path in [".env", "hidden.txt", "settings.py"] {
        project.write(path, "DB_PASSWORD = 'q7Lm29xVb4Tz'\nport = 1\n");
        let near_miss = patch(&format!("@ FILE\n{path}\n@ REPLACE\n@ snippet\nport = 2\n@ content\nport = 3"));
        let refusal = call(&project, "check", json!({"patch": near_miss})).unwrap_err();
        let pack = call(&project, "context", json!({"paths": [path]})).unwrap_or_else(|error| error);
        for text in [refusal, pack] {
            assert!(!text.contains("q7Lm29xVb4Tz") && text.contains("port = 1") == (path == "settings.py"), "{text}");
        }
    }
}

#[test]
fn no_patch_and_no_undo_uncovers_a_withheld_file() {
    let project = project();
    project.write("notes.txt", "private\n");
    project.write("app/vault/plan.txt", "private\n");
    project.pipe(&["apply"], patch("@ FILE\n.apignore\n@ CREATE\n@ content\nvault/")).expect(0);
    project.pipe(&["apply"], patch("@ FILE\nnotes.txt\n@ RENAME\n.env")).expect(0);
    let before = project.files();
    for edits in [
        "@ FILE\n.apignore\n@ DELETE",
        "@ FILE\napp/.apignore\n@ CREATE\n@ content\n!vault/",
        "@ FILE\n.env\n@ RENAME\nopen.txt",
        "@ FILE\napp/vault\n@ RENAME\nopen",
        "@ FILE\napp\n@ RENAME\nbetween\n@ FILE\nbetween/vault\n@ RENAME\nopen",
    ] {
        for tool in ["check", "apply"] {
            let refusal = call(&project, tool, json!({"patch": patch(edits), "force": true})).unwrap_err();
            assert!(refusal.contains("only the user") || refusal.contains("withheld"), "{edits}: {refusal}");
        }
    }
    for arguments in [json!({}), json!({"number": 1})] {
        assert!(call(&project, "undo", arguments).unwrap_err().starts_with("Nothing was changed"));
    }
    assert_eq!(project.files(), before);
    project.pipe(&["apply", "--force", "--alone"], patch("@ FILE\napp\n@ RENAME\nservice")).expect(0);
    call(&project, "undo", json!({})).unwrap();
    assert_eq!(project.files(), before);
}

#[cfg(unix)]
#[test]
fn the_file_that_an_apignore_links_to_is_the_users_too() {
    let project = project();
    project.write(".gitignore", "b.txt\n");
    std::os::unix::fs::symlink(".gitignore", project.path(".apignore")).unwrap();
    let edit = patch("@ FILE\n.gitignore\n@ RECREATE\n@ content\nother");
    assert!(call(&project, "apply", json!({"patch": edit})).unwrap_err().contains("only the user"));
}

#[test]
fn grep_cannot_confirm_a_guess_at_a_secret() {
    let project = project();
    project.write("[id]/settings.py", "DB_PASSWORD = 'q7Lm29xVb4Tz'\r\nport = 1\r\n");
    let grep = |pattern: &str| call(&project, "context", json!({"grep": pattern})).unwrap();
    for rest in ["absent", ap::internals::secrets::MASK_PREFIX] {
        assert_eq!(grep(&format!("q7Lm|{rest}")), grep(&format!("wrong|{rest}")));
    }
    let found = grep("^port = 1$");
    assert!(found.contains("DB_PASSWORD") && !found.contains("a.py"), "{found}");
    assert!(!grep("return").contains("settings.py"));
}

#[test]
#[ignore = "needs editors/check"]
fn the_official_client_uses_every_tool() {
    let project = project();
    let mut node = project.program("node");
    node.arg(source("editors/test/mcp.mjs")).args([env!("CARGO_BIN_EXE_ap"), &change("old"), &change("absent")]);
    Run::of(&mut node, None).expect(0);
}

#[test]
fn an_apply_says_that_it_skipped_the_checks_of_every_apply() {
    let project = project();
    let apply = || call(&project, "apply", json!({"patch": change("old")})).unwrap();
    assert!(!apply().contains("not tested"));
    project.ap(&["undo"]).expect(0);
    project.write("../home/.config/ap/config.toml", "[checks]\ncommands = ['false']\nalways = true\n");
    assert!(apply().contains("not tested"));
}
