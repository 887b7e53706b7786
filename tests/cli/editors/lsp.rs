use serde_json::{Value, json};

use super::lsp_client::Editor;
use super::source;
use crate::support::{Project, Run, patch};

const JOBS: &str =
    "def start(job):\n    log(job)\n    job.run(retries=3)\n\n\ndef stop(job):\n    log(job)\n    job.kill()\n";

fn project() -> Project {
    Project::new(&[("src/my jobs.py", JOBS), ("b.txt", "old\n")])
}

fn replace(snippet: &str, content: &str) -> String {
    format!("@ REPLACE\n@ snippet\n{snippet}\n@ content\n{content}\n")
}

fn of_jobs(edits: &str) -> String {
    patch(&format!("@ FILE\nsrc/my jobs.py\n{edits}"))
}

#[test]
fn diagnostics_follow_the_patch_and_its_files() {
    let project = project();
    let mut editor = Editor::open(&project, "a.ap", &of_jobs(&replace("é🦀 = 1", "x")));
    let range = json!({"start": {"line": 5, "character": 0}, "end": {"line": 5, "character": 7}});
    assert_eq!(editor.diagnostics(&["snippet-not-found"])[0]["range"], range);
    editor.change(&of_jobs(&replace("log(job)", "    x")));
    assert_eq!(editor.diagnostics(&["ambiguous"])[0]["relatedInformation"][1]["location"]["range"]["start"]["line"], 6);
    editor.change(&of_jobs(&replace("    job.kill()", "    job.kill() = = 1")));
    editor.diagnostics(&["breaks-syntax"]);
    editor.change(&of_jobs(&(replace("absent()", "x") + "@ REPLAC")));
    editor.diagnostics(&["unknown-directive", "snippet-not-found"]);
    editor.change(&of_jobs(&replace("    job.kill()", "    job.cancel()")));
    editor.diagnostics(&[]);
    project.write("src/my jobs.py", JOBS.replace("kill", "cancel"));
    editor.diagnostics(&["applied-already"]);
    editor.quit();
}

#[test]
fn a_check_that_is_under_way_sends_nothing_after_a_shutdown() {
    let edits: String = (0..2000).map(|number| replace(&format!("absent({number})"), "x")).collect();
    Editor::open(&project(), "a.ap", &of_jobs(&edits)).quit();
}

#[test]
fn a_secret_file_is_not_overwritten() {
    let project = Project::new(&[(".env", "A=1\n")]);
    let mut editor = Editor::open(&project, "a.ap", &patch("@ FILE\n.env\n@ RECREATE\n@ content\nA=2"));
    editor.diagnostics(&["unseen-file"]);
    let action = editor.action("A=2", "Apply the whole");
    assert!(editor.run(&action).contains("withheld"));
    assert_eq!(project.read(".env"), "A=1\n");
    editor.quit();
}

#[test]
fn a_locator_leads_to_its_lines_and_hover_shows_one_edit() {
    let second = "@ REPLACE\n@ anchor\ndef stop(job):\n@ snippet\n    log(job)\n@ content\n    note(job)";
    let project = project();
    // The patch lies outside the project, and its first edit fails.
    let mut editor = Editor::open(&project, "../home/a.ap", &of_jobs(&(replace("absent()", "x") + second)));
    for (line, row) in [("def stop", 5), ("    log", 6), ("src/", 0)] {
        let place = &editor.ask_at("definition", line)[0];
        assert!(place["uri"].as_str().unwrap().ends_with("src/my%20jobs.py"));
        assert_eq!(place["range"]["start"]["line"], row, "{line}");
    }
    let hover = editor.ask_at("hover", "    note")["contents"]["value"].to_string();
    assert!(hover.contains(r"def stop(job):\n-    log(job)\n+    note(job)"), "{hover}");
    assert!(editor.ask_at("hover", "absent").to_string().contains("matches nothing"));

    let outline = editor.ask_at("documentSymbol", "");
    assert_eq!(
        (&outline[0]["name"], &outline[0]["children"][1]["name"]),
        (&json!("src/my jobs.py"), &json!("REPLACE log(job)"))
    );
    let folds =
        json!([{"startLine": 1, "endLine": 14}, {"startLine": 3, "endLine": 7}, {"startLine": 8, "endLine": 14}]);
    assert_eq!(editor.ask_at("foldingRange", ""), folds);
}

#[test]
fn short_edits_are_known() {
    let project = Project::new(&[("a.txt", "an old one\n"), ("b.txt", "old\n"), ("c.txt", "other\n")]);
    let rename = |paths: &str| patch(&format!("@ FILE\n{paths}\n@ REPLACE_ALL\n@ snippet\nold\n@ content\nnew"));
    let mut editor = Editor::open(&project, "a.ap", &rename("a.txt\nc.txt"));
    editor.diagnostics(&["snippet-not-found"]);
    editor.change(&rename("a.txt\nb.txt"));
    editor.diagnostics(&[]);
    let hover = editor.ask_at("hover", "new")["contents"]["value"].to_string();
    assert!(hover.contains("+an new one") && hover.contains("+new"), "{hover}");
    assert_eq!(editor.ask_at("documentSymbol", "")[1]["children"][0]["name"], "REPLACE_ALL old");
    assert_eq!(editor.ask_at("foldingRange", "").as_array().unwrap().len(), 2);
}

#[test]
fn completion_knows_the_id_and_the_files() {
    let project = project();
    let mut editor = Editor::open(&project, "a.ap", "\n");
    let mut completions = |text: &str, line: &str| {
        editor.change(text);
        let items = editor.ask_at("completion", line);
        let text = |item: &Value| item["textEdit"]["newText"].as_str().unwrap().to_owned();
        items.as_array().unwrap().iter().map(text).collect::<Vec<_>>()
    };
    assert!(completions("\n", "")[0].ends_with(" AP 3.2"));
    assert_eq!(completions(&of_jobs("ins"), "ins"), ["1a2b3c4d INSERT_AFTER", "1a2b3c4d INSERT_BEFORE"]);
    assert_eq!(completions(&of_jobs("@ REP"), "1a2b3c4d REP"), ["1a2b3c4d REPLACE", "1a2b3c4d REPLACE_ALL"]);
    assert_eq!(completions("AP 3.0\nFILE\nb.txt\nREPLACE\nanc", "anc"), ["anchor"]);
    assert_eq!(completions(&patch("@ FILE\nsrc/m"), "src/m"), ["my jobs.py"]);
    assert!(completions(&patch("@ FILE\n../"), "../").is_empty());
}

#[test]
fn formatting_tidies_a_patch_and_loses_nothing() {
    let (project, tidy) = (project(), of_jobs(&replace("a", "b")));
    let mut editor = Editor::open(&project, "a.ap", &format!("# Why.\n{}", tidy.replace("REPLACE", "replace:")));
    let edits = editor.ask_at("formatting", "");
    editor.edit(&edits);
    assert_eq!(editor.text.replace("\n\n", "\n"), format!("# Why.\n{tidy}"));
    assert_eq!(editor.ask_at("formatting", ""), json!([]));
    for text in [format!("Here it is:\n{tidy}"), tidy.replace("1a2b3c4d END\n", "")] {
        editor.change(&text);
        assert_eq!(editor.ask_at("formatting", ""), Value::Null);
    }
}

#[test]
fn code_actions_mend_a_patch_in_each_dialect() {
    let edits = replace("job.run(retries=4)", "    job.run()")
        + &replace("log(job)", "    note(job)")
        + &replace("absent", "x");
    let plain = of_jobs(&edits);
    let quote = |line: &str| line.strip_prefix("1a2b3c4d ").map_or(format!(">{line}\n"), |it| format!("{it}\n"));
    let quoted = plain.lines().map(quote).collect::<String>().replace(">src", "src");
    for (text, mark) in [(plain.replace('\n', "\r\n"), ""), (plain, ""), (quoted, ">")] {
        let project = project();
        let mut editor = Editor::open(&project, "a.ap", &text);
        // Until the first edit is placed, the second has two places.
        for (line, title) in
            [("log", "Take line 7: add the anchor `def stop"), ("job.run", "Take the nearest"), ("absent", "Comment")]
        {
            let action = editor.action(&format!("{mark}{line}"), title);
            editor.run(&action);
        }
        let action = editor.action("", "Apply the whole");
        assert!(editor.run(&action).contains("Applied 2 edits"), "{}", editor.text);
        assert_eq!(
            project.read("src/my jobs.py"),
            JOBS.replace("retries=3", "").replace("log(job)\n    job.kill", "note(job)\n    job.kill")
        );
    }
}

#[test]
fn an_edit_a_file_or_all_is_applied_and_can_be_undone() {
    let edits = replace("def start(job):", "def begin(job):") + &replace("    job.kill()", "    job.end()");
    let (project, text) = (project(), of_jobs(&format!("{edits}@ FILE\nb.txt\n{}", replace("old", "new"))));
    let mut editor = Editor::open(&project, "a.ap", &text);
    let stale = editor.action("old", "Apply the whole");
    editor.change(&text);
    assert!(editor.run(&stale).contains("has changed"));

    let one = editor.action("    job.end", "Apply this edit");
    editor.run(&one);
    assert_eq!(project.read("src/my jobs.py"), JOBS.replace("kill", "end"));
    editor.diagnostics(&["applied-already"]);
    let file = editor.action("def begin", "Apply the edits to src/my jobs.py");
    editor.run(&file);
    assert_eq!((project.read("src/my jobs.py").contains("begin"), &*project.read("b.txt")), (true, "old\n"));
    editor.diagnostics(&["applied-already", "applied-already"]);
    let all = editor.action("old", "Apply the whole");
    editor.run(&all);
    assert_eq!(project.read("b.txt"), "new\n");
    project.ap(&["undo"]).expect(0);
    assert_eq!(project.read("b.txt"), "old\n");
}

#[test]
fn an_apply_says_that_it_skipped_the_checks_of_every_apply() {
    let project = project();
    project.write("../home/.config/ap/config.toml", "[checks]\ncommands = ['false']\nalways = true\n");
    let mut editor = Editor::open(&project, "a.ap", &of_jobs(&replace("    job.kill()", "    job.end()")));
    let all = editor.action("    job.end", "Apply the whole");
    assert!(editor.run(&all).contains("not tested"));
}

#[test]
fn the_history_vouches_for_an_applied_patch() {
    let (project, text) = (project(), of_jobs("@ DELETE\n@ snippet\njob.kill()"));
    project.pipe(&["apply"], &text).expect(0);
    Editor::open(&project, "a.ap", &text).diagnostics(&["applied-already"]);
}

#[test]
fn no_request_fails_on_a_half_typed_patch() {
    let project = project();
    let whole = format!("\u{feff}é\r{}", of_jobs(&(replace("log(job)", "é") + "@ RENAME\nc\n@ FILE\nb.txt\n@ DELETE")));
    let mut editor = Editor::open(&project, "a.ap", "");
    for end in (4..whole.len()).step_by(5).filter(|&end| whole.is_char_boundary(end)) {
        editor.change(&whole[..end]);
        let last = whole[..end].lines().last().unwrap();
        for method in
            ["hover", "definition", "completion", "codeAction", "documentSymbol", "foldingRange", "formatting"]
        {
            editor.ask_at(method, last);
        }
    }
    editor.change(&of_jobs(&replace("absent()", "x")));
    editor.diagnostics(&["snippet-not-found"]);
}

fn with_ap_on_path(project: &Project, program: &str) -> std::process::Command {
    let folder = std::path::Path::new(env!("CARGO_BIN_EXE_ap")).parent().unwrap().to_owned();
    let path = std::env::var_os("PATH").unwrap();
    let mut command = project.program(program);
    command.env("PATH", std::env::join_paths([folder].into_iter().chain(std::env::split_paths(&path))).unwrap());
    command
}

#[test]
#[ignore = "needs editors/check"]
fn vs_code_mends_and_applies_a_patch() {
    let edit = replace("    job.kill(\"é🦀\")", "    job.end(\"é🦀\")");
    let project = Project::new(&[("jobs.py", JOBS), ("a.ap", &patch(&format!("@ FILE\njobs.py\n{edit}")))]);
    let mut node = with_ap_on_path(&project, "node");
    Run::of(node.args(["editors/test/vscode.mjs", "editors/vscode/ap.vsix"].map(source)), None).expect(0);
    assert_eq!(project.read("jobs.py"), JOBS.replace("kill()", "end(\"é🦀\")\n    done = not job"));
}

#[test]
#[ignore = "needs editors/check"]
fn neovim_mends_and_applies_a_patch() {
    let project = project().committed();
    project.write("a.ap", of_jobs(&replace("    job.kill(\"é🦀\")", "    job.end(\"é🦀\")")));
    let mut neovim = with_ap_on_path(&project, "nvim");
    Run::of(neovim.env("GRAMMAR", source("grammar")).arg("-l").arg(source("editors/test/neovim.lua")), None).expect(0);
    assert_eq!(project.read("src/my jobs.py"), JOBS.replace("kill()", "end(\"é🦀\")"));
}
