use std::sync::{Condvar, Mutex};
use std::time::Duration;

use super::*;

#[test]
fn an_orchestrators_subagent_edits_in_its_own_conversation_and_reports() {
    let project = project();
    let script = [delegate("code", "Make it hi"), edit("hello", "hi"), Answer::text("All done."), Answer::text("No.")];
    let server = Server::new(script);
    let arguments = ["Private words", "--mode", "orchestrator", "--json"];
    let run = agent(&project, &server, &arguments).expect(0);
    let [_, child, parent] = &server.requests()[..] else { panic!("not three requests") };
    assert!(child.last().contains("Make it hi") && child.last().contains(GREET) && !child.text().contains("Private"));
    assert!(parent.last().contains("Here it is") && parent.last().contains("patch them: greet.py"));
    assert_eq!(in_worktree(&project, "greet.py"), GREET.replace("hello", "hi"));
    assert_eq!((&event(&run, "subagent")["mode"], &event(&run, "end")["requests"]), (&json!("code"), &json!(3)));
}

#[test]
fn subagents_that_only_read_run_at_once() {
    let (arrived, all_here) = (Mutex::new(0), Condvar::new());
    let server = Server::answering(move |request: &Received| match request.messages().len() {
        _ if !request.tools().contains(&"delegate") => {
            *arrived.lock().unwrap() += 1;
            all_here.notify_all();
            let waited = all_here.wait_timeout_while(arrived.lock().unwrap(), Duration::from_secs(30), |it| *it < 2);
            Answer::text(if waited.unwrap().1.timed_out() { "alone" } else { "together" })
        }
        1 => delegate("ask", "One").and_call("delegate", json!({"mode": "review", "task": "Two"})),
        _ => Answer::text("Done."),
    });
    agent(&project(), &server, &["Look"]).expect(0);
    assert_eq!(server.requests()[3].text().matches("together").count(), 2);
}

#[test]
fn a_subagent_never_has_more_than_its_parent() {
    let project = project();
    project.write(".ap/agents/reader.md", "---\ntools: Read, Task\n---\nRead.");
    project.write(".ap/agents/writer.md", "---\ntools: Read, Edit, Task\n---\nWrite.");
    write_user_settings(&project, "modes.writer.files = ['*.txt']\nchecks.linters = ['echo lint$((1+1))']");
    let server = Server::new([vec![delegate("code", "Edit"), delegate("review", "Look")], texts(2)].concat());
    agent(&project, &server, &["Go", "--mode", "reader", "--allow-all"]).expect(0);
    let requests = server.requests();
    assert!(requests[1].last().contains("cannot start code mode") && !requests[2].text().contains("lint2"));
    assert_eq!(requests[2].tools(), ["read", "sources"]);

    let server = Server::new([vec![delegate("general", "Edit"), edit("hello", "hi")], texts(2)].concat());
    agent(&project, &server, &["Go", "--mode", "writer", "--allow-all"]).expect(0);
    let requests = server.requests();
    assert!(!requests[1].tools().contains(&"run") && requests[2].last().contains("may not change greet.py"));
    assert!(requests[3].last().contains("did not finish"));
    project.ap(&["merge"]).expect(0).says("nothing to merge");
}

#[test]
fn a_side_question_is_answered_while_the_task_runs_and_leaves_no_trace() {
    let (is_asked, asked) = (Mutex::new(false), Condvar::new());
    let server = Server::answering(move |request: &Received| {
        if request.last().contains("side question") {
            *is_asked.lock().unwrap() = true;
            asked.notify_all();
            return Answer::text(format!("Aside.\n{}", returning("bye", "unwanted")));
        }
        let waited = asked.wait_timeout_while(is_asked.lock().unwrap(), Duration::from_secs(30), |it| !*it);
        if waited.unwrap().1.timed_out() { Answer::error(400, "no side question came") } else { Answer::text("Main.") }
    });
    let project = project();
    let mut chat = Chat::start(&project, &server);
    chat.say("Long task\n");
    server.wait_for_requests(1);
    chat.say("/btw how far?\nNext\n/btw and now?\n");
    assert!(chat.end().contains("│ Aside."));
    let [_, side, next, later] = &server.requests()[..] else { panic!("not four requests") };
    assert!(side.text().contains("Long task") && side.text().contains("how far?") && later.text().contains("Next"));
    assert!(![next, later].iter().any(|it| it.text().contains("how far") || it.text().contains("Aside.")));
    project.ap(&["merge"]).expect(0).says("nothing to merge");
}

#[test]
fn an_orchestrator_does_not_end_well_on_work_that_fails_the_checks() {
    let server = Server::new([vec![delegate("code", "Say hi"), edit("hello", "ho")], texts(3)].concat());
    agent(&project(), &server, &["Go", "--mode", "orchestrator", "--test", "grep -q hi greet.py"]).expect(1);
    let last = server.requests().pop().unwrap();
    assert!(last.tools() == ["delegate"] && last.last().contains("grep -q hi"));
}
