//! What the model is told and shown beside the text of files.

use serde_json::json;

use super::*;
use crate::model_server::MODELS;

const PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0";
const PNG_BASE64: &str = "iVBORw0KGgoAAAA=";

#[test]
fn the_system_shell_branch_and_checks_are_told_once_and_again_when_they_change() {
    let (project, server) = (project(), Server::answering(|_| Answer::text("Yes.")));
    project.git(&["switch", "-qc", "topic/a"]);
    piped(&project, &server, &["--test", "true || make check"], "One\nTwo\n/compact\nThree\n").expect(0);
    project.git(&["switch", "-q", "--detach"]);
    piped(&project, &server, &["--resume"], "Four\n").expect(0);

    let [first, second, compacted, detached] = &server.requests()[..] else { panic!("not four requests") };
    let system = format!("System: {} ", std::env::consts::OS);
    let shell = if cfg!(windows) { "cmd" } else { "sh" };
    let facts: [&str; 2] = [&system, &format!("{shell}. Branch: topic/a. Checks: `true || make check`.")];
    assert!(
        facts.iter().all(|fact| first.last().contains(fact) && compacted.text().contains(fact)),
        "{}",
        first.last()
    );
    assert!(!second.last().contains(&system));
    assert!(detached.last().contains(&system) && !detached.last().contains("Branch"));
    assert_eq!(first.system(), detached.system());
}

#[test]
fn a_linked_worktree_has_its_own_branch() {
    let (project, server) = (project(), Server::new([Answer::text("Yes.")]));
    project.git(&["worktree", "add", "-qb", "other", "../linked"]);
    Run::of(command(&project, &server, MODEL, &["Go"]).current_dir(project.path("../linked")), None).expect(0);
    assert!(server.requests()[0].last().contains("Branch: other."));
}

#[test]
fn an_image_is_read_on_every_api_and_a_withheld_one_is_not() {
    let project = project();
    project.write(".gitignore", "out/\n");
    project.write(".apignore", "private.png\n");
    ["ui/shot.PNG", "private.png"].iter().for_each(|path| project.write(path, PNG));
    project.write("text.png", "words");
    std::fs::write(project.path("../outside.png"), PNG).unwrap();
    #[cfg(unix)]
    std::os::unix::fs::symlink(project.path("../outside.png"), project.path("link.png")).unwrap();
    let read = |paths: &[&str]| {
        paths.iter().fold(Answer::default(), |reply, path| reply.and_call("read", json!({"path": path})))
    };
    for model in MODELS {
        let refused = read(&["private.png", "link.png", "text.png", "../outside.png"]);
        let server = Server::new([refused, read(&["ui/shot.PNG", "greet.py"]), Answer::text("Seen.")]);
        Run::of(&mut command(&project, &server, model, &["Look"]), None).expect(0);
        let [_, refused, shown] = &server.requests()[..] else { panic!("not three requests") };
        assert!(!refused.text().contains(PNG_BASE64) && refused.text().contains("not a PNG"), "{model}");
        assert!(shown.last().contains(PNG_BASE64), "{model}");
    }
}

#[test]
fn a_screenshot_that_a_command_wrote_to_an_ignored_folder_is_read() {
    let project = project();
    project.write(".gitignore", "out/\n");
    project.write("drawn", PNG);
    let calls =
        [("run", json!({"command": "mkdir out && cp drawn out/a.png"})), ("read", json!({"path": "out/a.png"}))];
    let reply = calls.iter().fold(Answer::default(), |reply, (name, arguments)| reply.and_call(name, arguments));
    let server = Server::new([reply, Answer::text("Seen.")]);
    agent(&project, &server, &["Look", "--allow-all"]).expect(0);
    assert!(server.requests()[1].last().contains(PNG_BASE64));
}

#[test]
fn a_model_without_vision_is_told_so() {
    let project = project();
    project.write("shot.png", PNG);
    write_user_settings(&project, "[models.compatible]\nvision = false\n");
    let (_, _, results) = called(&project, &[], &[("read", json!({"path": "shot.png"}))]);
    assert!(results.len() == 1 && results[0].contains("cannot see images"), "{results:?}");
}

#[test]
fn a_mode_that_cannot_edit_reads_numbered_lines() {
    let project = project();
    let key = format!(
        "-----BEGIN PRIVATE KEY-----\n{}-----END PRIVATE KEY-----",
        "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSj\n".repeat(3)
    );
    project.write("keyed.py", format!("KEY = '''\n{key}\n'''\nlast = 1\n"));
    let calls = [("read", json!({"path": "greet.py", "line": 5})), ("read", json!({"path": "keyed.py"}))];
    let (_, _, results) = called(&project, &["--mode", "ask"], &calls);
    assert!(results[0].starts_with("5:def part():\n6:    return 'bye'\n"), "{results:?}");
    assert!(results[1].ends_with("8:last = 1\n") && !results[1].contains("MIIE"), "{results:?}");
    assert!(called(&project, &[], &calls).2[0].starts_with("def part():\n"));
}

#[test]
fn each_result_has_a_summary_without_secrets() {
    let project = project();
    let token = format!("ghp_{}", "a1B2c3".repeat(6));
    let calls = [
        ("read", json!({"path": "greet.py"})),
        ("search", json!({"pattern": "return"})),
        ("find", json!({"glob": "*.py"})),
        ("run", json!({"command": "echo a && exit 3"})),
        ("checkpoint", json!({"action": "restore", "name": token})),
    ];
    let (run, ..) = called(&project, &["--json", "--allow-all"], &calls);
    let results = events(&run).into_iter().filter(|event| event["type"] == "tool_result");
    let summaries = Vec::from_iter(results.map(|event| event["summary"].as_str().unwrap().to_owned()));
    assert_eq!(summaries[..4], ["6 lines", "2 matching lines", "1 file", "The command exited with status 3."]);
    assert!(summaries[4].starts_with("No checkpoint") && !summaries[4].contains(&token));
}
