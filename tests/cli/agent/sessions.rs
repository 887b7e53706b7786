use std::process::{Child, Stdio};
use std::sync::Barrier;

use serde_json::json;

use super::*;
use crate::model_server::MODELS;
use crate::support::needs_mounts;

pub fn spawn(mut command: Command) -> Child {
    command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
}

pub fn states(project: &Project) -> Vec<String> {
    let sessions = project.ap(&["sessions", "--json"]).expect(0).json();
    sessions
        .as_array()
        .unwrap()
        .iter()
        .map(|it| format!("{} {}", it["session"], it["state"].as_str().unwrap()))
        .collect()
}

#[test]
fn a_killed_session_resumes_with_its_model_history_and_check() {
    for model in MODELS {
        let project = project();
        let server = Server::new([edit("hello", "ho").reasoning("a thought"), Answer::hang(), edit("ho", "hi")]);
        let mut child = spawn(command(&project, &server, model, &["Say hi", "--test", "grep hi greet.py"]));
        server.wait_for_requests(2);
        assert_eq!(states(&project), ["1 running"]);
        for refused in [&["merge", "--yes"][..], &["discard", "1"], &["agent", "--resume"]] {
            project.ap(refused).expect(1).says("session-busy");
        }
        child.kill().unwrap();
        child.wait().unwrap();
        assert_eq!(states(&project), ["1 unfinished"]);

        let verdict = if has_mounts() { "check passed" } else { "exited with status 0, but" };
        project.ap(&["agent", "--resume"]).expect(checked_status()).says(verdict);
        assert_eq!(server.requests()[2].body, server.requests()[1].body);
        assert_eq!(
            (states(&project), in_worktree(&project, "greet.py")),
            (vec!["1 unmerged".into()], GREET.replace("hello", "hi"))
        );
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs mounts")]
fn a_kill_during_a_command_or_a_check_repeats_no_command_and_no_edit() {
    needs_mounts!();
    let project = project();
    let append = patch("@ FILE\ngreet.py\n@ INSERT_AFTER\n@ snippet\n$\n@ content\n# end");
    let server = Server::new([
        Answer::call("run", json!({"command": "echo once >> runs; kill -9 $PPID"})),
        Answer::text(append),
    ]);
    let check = "test -n \"$SECOND\" || kill -9 $PPID";
    agent(&project, &server, &["Go", "--allow-all", "--test", check]).expect(-1);
    project.ap(&["agent", "--resume", "1", "--allow-all"]).expect(-1);
    assert!(server.requests()[1].last().contains("interrupted"));
    Run::of(project.command(&["agent", "--resume"]).env("SECOND", "1"), None).expect(0).says("check passed");
    assert_eq!(
        [in_worktree(&project, "runs"), in_worktree(&project, "greet.py")],
        ["once\n".into(), format!("{GREET}# end\n")]
    );
    assert_eq!(server.requests().len(), 2);
}

#[test]
fn a_resumed_session_takes_a_new_task_and_becomes_the_latest() {
    let project = project();
    let server = Server::new([edit("hello", "hi"), edit("hello", "other"), edit("bye", "ciao")]);
    agent(&project, &server, &["First"]).expect(0);
    agent(&project, &server, &["Second"]).expect(0);
    project.ap(&["agent", "--resume", "1", "More"]).expect(0);
    let last = server.requests().pop().unwrap();
    assert!(last.text().contains("First") && last.last().starts_with("More\n") && !last.text().contains("Second"));
    project.ap(&["merge", "--yes"]).expect(0);
    assert_eq!(project.read("greet.py"), GREET.replace("hello", "hi").replace("bye", "ciao"));
}

#[test]
fn sessions_run_at_once_and_merge_one_after_the_other() {
    let (project, both) = (project(), Barrier::new(2));
    let server = Server::answering(move |request| {
        both.wait();
        if request.text().contains("Say hi") { edit("hello", "hi") } else { edit("bye", "ciao") }
    });
    let children = ["Say hi", "Say ciao"].map(|task| spawn(command(&project, &server, MODEL, &[task])));
    server.wait_for_requests(2);
    assert!(children.into_iter().all(|mut child| child.wait().unwrap().success()));
    for number in ["1", "2"] {
        project.ap(&["merge", number, "--yes"]).expect(0);
    }
    assert_eq!(project.read("greet.py"), GREET.replace("hello", "hi").replace("bye", "ciao"));
}

#[test]
fn only_discard_deletes_work_and_numbers_are_never_reused() {
    let project = project();
    for task in ["One", "Two", "Three"] {
        agent(&project, &Server::new([edit("bye", task)]), &[task]).expect(0);
    }
    project.ap(&["merge", "2", "--yes"]).expect(0);
    project.git(&["clean", "-xfdq", "--exclude=.ap"]);
    project.git(&["gc", "--quiet", "--prune=now"]);
    assert_eq!(states(&project), ["3 unmerged", "2 merged", "1 unmerged"]);
    project.ap(&["discard", "--merged"]).expect(0).says("session 2");
    let third = worktree(&project);
    project.pipe(&["discard", "3"], "y\n").expect(1).says("unmerged changes to 1 file").says("--yes");
    assert!(third.exists());
    project.ap(&["discard", "3", "--yes"]).expect(0);
    assert!(!third.exists() && project.git(&["worktree", "list"]).lines().count() == 2);
    project.ap(&["merge", "3"]).expect(2).says("no session 3");
    agent(&project, &Server::new([Answer::text("Hi.")]), &["Four"]).expect(0);
    assert_eq!(states(&project), ["4 unchanged", "1 unmerged"]);
    project.ap(&["sessions"]).expect(0).says("One");
    project.ap(&["discard"]).expect(0).says("session 4");
}

#[test]
fn a_record_of_another_version_is_reported_and_hides_no_other() {
    let (project, server) = (project(), Server::answering(|_| edit("bye", "ciao")));
    agent(&project, &server, &["One"]).expect(0);
    agent(&project, &server, &["Two"]).expect(0);
    let record = worktree(&project).join("../../session.json");
    std::fs::write(&record, std::fs::read_to_string(&record).unwrap().replace("\"version\":1", "\"version\":2"))
        .unwrap();
    assert_eq!(states(&project), ["2 unreadable", "1 unmerged"]);
    project.ap(&["merge", "--yes"]).expect(3).says("another version");
    project.ap(&["discard", "2"]).expect(1).says("cannot be read");
    project.ap(&["discard", "2", "--yes"]).expect(0);
    project.ap(&["merge", "--yes"]).expect(0);
}

#[test]
fn a_project_needs_no_git_and_may_lie_below_a_repositorys_top() {
    let plain = Project::new(&[("greet.py", GREET)]);
    let nested = Project::new(&[("app/greet.py", GREET), ("greet.py", GREET)]).committed();
    for (project, folder) in [(&plain, "."), (&nested, "app")] {
        agent(project, &Server::new([edit("hello", "hi")]), &["Say hi", "--dir", folder, "--test", "grep hi greet.py"])
            .expect(checked_status());
        project.ap(&["merge", "--yes", "--dir", folder]).expect(0);
        assert!(project.read(&format!("{folder}/greet.py")).contains("'hi'"));
    }
    assert!(!plain.path(".git").exists() && nested.read("greet.py") == GREET);
}
