//! Commands that the model leaves running.

use std::sync::mpsc;
use std::time::Duration;

use serde_json::json;

use super::*;
use crate::support::needs_mounts;

/// Answers each line of the pipe `$TMPDIR/in`.
const ECHO_SERVER: &str =
    "mkfifo $TMPDIR/in; exec 3<>$TMPDIR/in; echo listening; while read -r line <&3; do echo \"got $line\"; done";

fn background(command: &str) -> (&'static str, Value) {
    ("run", json!({"command": command, "background": true}))
}

#[test]
#[cfg_attr(windows, ignore = "needs sh")]
fn a_server_answers_later_commands_and_its_output_is_read_once() {
    let calls = [
        background(ECHO_SERVER),
        ("run", json!({"command": "cat greet.py >/dev/null && echo ping >$TMPDIR/in"})),
        ("job", json!({"id": 1, "seconds": 60})),
        ("job", json!({"id": 1, "stop": true})),
        ("job", json!({"id": 2})),
        background("exit 4"),
    ];
    let (_, _, results) = called(&project(), &["--allow-all"], &calls);
    assert_eq!(results[0], "listening\nJob 1 is running.");
    assert_eq!(results[2..4], ["got ping\nJob 1 is running.", "Job 1 was stopped."]);
    assert!(results[4].starts_with("There is no job 2"));
    assert_eq!(results[5], "Job 2 exited with status 4.");
}

#[test]
#[cfg_attr(windows, ignore = "needs sh")]
fn a_job_needs_permission_and_is_confined_and_masked() {
    let project = project();
    project.write(".gitignore", ".env\n");
    project.write(".env", "DB_PASSWORD=correct-horse-battery-9\n");
    let script = format!(
        "echo >{0}/escaped; echo mine >made.txt; cut -d= -f2 {1}; echo \"key=$AP_API_KEY.\"",
        project.home().display(),
        project.path(".env").display()
    );
    let calls = [background(&script), ("job", json!({"id": 1}))];
    let (_, _, denied) = called(&project, &[], &calls);
    assert!(denied[0].starts_with("Denied") && denied[1].starts_with("There is no job"), "{denied:?}");
    let (_, _, limited) = called(&project, &["--allow-all", "--mode", "test"], &calls);
    assert!(limited[0].contains("cannot leave a command running"), "{limited:?}");

    let (run, _, results) = called(&project, &["--allow-all"], &calls);
    assert!(results.concat().contains("key=."), "{results:?}");
    assert!(![results.concat(), run.stderr].concat().contains("correct-horse"));
    assert_eq!(in_worktree(&project, "made.txt"), "mine\n");
    assert!(!project.path("made.txt").exists());
    assert!(!cfg!(target_os = "linux") || !project.home().join("escaped").exists());
}

#[test]
#[cfg_attr(windows, ignore = "needs sh")]
fn a_job_and_its_children_end_with_the_run() {
    let project = project();
    let pipe = project.path("../held");
    Run::of(project.program("mkfifo").arg(&pipe), None).expect(0);
    write_user_settings(&project, &format!("[permissions]\nwritable = [{pipe:?}]\n"));
    let (sender, closed) = mpsc::channel();
    let script = format!("exec 3>{}; (trap '' TERM; sleep 600) & echo up; echo held >&3; wait", pipe.display());
    // Reading ends only once every process that holds the pipe has.
    std::thread::spawn(move || sender.send(std::fs::read_to_string(pipe).unwrap()));
    let (_, _, results) = called(&project, &["--allow-all"], &[background(&script)]);
    assert_eq!(results[0], "up\nJob 1 is running.");
    assert_eq!(closed.recv_timeout(Duration::from_secs(60)).unwrap(), "held\n");
}

#[test]
#[cfg_attr(windows, ignore = "needs mounts")]
fn no_check_passes_on_a_server_that_has_the_old_code() {
    needs_mounts!();
    let (name, start) = background("echo $$ >$TMPDIR/pid; echo up; exec sleep 600");
    let start = || Answer::call(name, &start);
    let server = Server::new([start(), edit("hello", "hi"), start(), Answer::text("It runs again.")]);
    let check = "test -d /proc/$(cat $TMPDIR/pid)";
    agent(&project(), &server, &["Say hi", "--allow-all", "--test", check]).expect(0);
    let requests = server.requests();
    assert!(requests.len() == 4 && requests[2].last().contains("Stopped before the checks"));
}
