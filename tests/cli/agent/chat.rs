use std::io::Write;
use std::process::Stdio;

#[cfg(unix)]
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use super::*;

#[test]
fn piped_lines_are_messages_and_commands_in_turn() {
    let project = project();
    let server = Server::new([edit("hello", "hi"), edit("bye", "ciao"), edit("hi", "ho"), Answer::text("Yes.")]);
    let lines =
        "Say hi\n\nSay ciao\nSay ho\n/undo\n/undo\n/diff\n/etc/hosts is fine?\n/merge --yes\n/help\n/quit\nunread\n";
    let run = piped(&project, &server, &["--json"], lines).expect(0);
    assert_eq!(project.read("greet.py"), GREET.replace("hello", "hi"));
    let diff = events(&run).into_iter().find(|event| event["type"] == "diff").unwrap().to_string();
    assert!(diff.contains("greet.py") && !diff.contains("ciao"), "{diff}");
    let last = server.requests().pop().unwrap();
    assert!(
        last.text().contains("I took back") && last.last().contains("/etc/hosts") && run.stdout.contains("/compact")
    );
    server.assert_history_only_grew();
}

#[test]
fn input_saved_on_windows_reads_like_clean_input() {
    let text = "\u{feff}/help\r\nGrüße\r\n";
    let utf_16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.as_bytes(), &utf_16] {
        let server = Server::new([Answer::text("Hi.")]);
        piped(&project(), &server, &[], bytes).expect(0).says("/merge");
        assert!(server.requests()[0].last().contains("\nGrüße\n"));
    }
}

#[test]
fn a_failed_line_sets_the_status_and_the_chat_goes_on() {
    let (project, server) = (project(), Server::new([Answer::error(400, "bad request"), edit("hello", "hi")]));
    let run = piped(&project, &server, &["--allow-all"], "/undo\n/nope\n/model gpt\nOne\nTwo\n/merge\n").expect(1);
    run.says("nothing-to-undo")
        .says("no command /nope")
        .says("unknown-model")
        .says("bad request")
        .says("not-confirmed");
    assert_eq!([project.read("greet.py"), in_worktree(&project, "greet.py")], [GREET, &GREET.replace("hello", "hi")]);
}

#[test]
fn a_chat_in_which_nothing_was_said_leaves_no_session() {
    let project = project();
    piped(&project, &Server::new([]), &[], "/model\n/compact\n/diff\n").expect(0).says(MODEL);
    assert_eq!(project.ap(&["sessions", "--json"]).json(), json!([]));
}

#[test]
fn the_history_survives_a_change_of_api_a_compaction_and_a_resume() {
    let project = project();
    let first = Answer::call("read", json!({"path": "greet.py"})).reasoning("a thought");
    let server = Server::new([first, Answer::text("Read."), Answer::text("Two."), Answer::text("Three.")]);
    piped(&project, &server, &[], format!("Read it\n/model anthropic/big {}\nSecond\n/compact\n", server.url))
        .expect(0);
    project.pipe(&["agent", "--resume"], "Third\n").expect(0);
    let [.., switched, resumed] = &server.requests()[..] else { panic!("too few requests") };
    assert_eq!(switched.messages()[1]["content"][0]["input"], json!({"path": "greet.py"}));
    assert!(!switched.text().contains("a thought"));
    assert_eq!((&resumed.body["model"], resumed.messages().len()), (&json!("big"), 1));
    assert!(["Read it", "Second", "Third"].iter().all(|said| resumed.text().contains(said)));
}

#[cfg(unix)]
#[test]
fn ctrl_c_stops_the_turn_and_keeps_the_session() {
    let project = project();
    let command_then_patch = Answer::call("run", json!({"command": "kill -INT $PPID; sleep 600"}))
        .and_call("patch", json!({"patch": returning("bye", "unwanted")}));
    let server = Server::new([Answer::hang(), command_then_patch, edit("hello", "hi")]);
    let mut command = command(&project, &server, MODEL, &["--allow-all"]);
    command.stdin(Stdio::piped());
    let mut child = super::sessions::spawn(command);
    child.stdin.take().unwrap().write_all(b"One\nTwo\nThree\n").unwrap();
    server.wait_for_requests(1);
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    assert!(child.wait().unwrap().success());
    assert_eq!(in_worktree(&project, "greet.py"), GREET.replace("hello", "hi"));
    assert!(server.requests()[2].text().contains("The command was interrupted"));
    let [first, second] = [0, 1].map(|at| server.requests()[at].messages()[0]["content"].as_str().unwrap().to_owned());
    assert!(second.starts_with(&format!("{first}\n\nI stopped you here.")) && second.ends_with("\n\nTwo"));
}

#[test]
fn a_commit_is_named_after_the_patches_that_it_holds() {
    let summed_up = |summary: &str, old, new| Answer::text(format!("# Summary: {summary}\n{}", returning(old, new)));
    let answers = [
        summed_up("Greet briefly", "hello", "hi"),
        summed_up("Shout", "hi", "HI"),
        summed_up("Part in Italian", "bye", "ciao"),
        summed_up("Greet in German", "hi", "hallo"),
        summed_up("Part in German", "ciao", "ade"),
    ];
    let lines = "a\nb\n/undo\nc\n/merge -y --commit\nd\n/merge -y --commit\ne\n/merge -y --commit -m 'My own words'\n";
    let project = project();
    piped(&project, &Server::new(answers), &[], lines).expect(0);
    let log = project.git(&["log", "-3", "--format=%B"]);
    assert_eq!(log, "My own words\n\nGreet in German\n\nGreet briefly\n\n- Part in Italian\n\n");
}

#[test]
fn a_merge_with_wrong_options_merges_nothing() {
    let (project, server) = (project(), Server::new([edit("hello", "hi")]));
    let lines = "Say hi\n/merge -y --comit\n/merge -y --commit -m 'open\n/merge --help\n/merge -y --dry-run\n";
    piped(&project, &server, &[], lines).expect(2).says("'--commit'").says("quote is not closed").says("--skip");
    assert_eq!(project.read("greet.py"), GREET);
}
