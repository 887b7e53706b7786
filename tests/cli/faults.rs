//! Each file operation of a commit fails in turn, or is the last thing that the process does.
//!
//! Only a debug build can inject faults.
#![cfg(debug_assertions)]

use std::fs;
use std::process::Stdio;

use crate::support::{Project, Run, patch};

/// Windows never exchanges names.
const FILE_SYSTEMS: &[&str] =
    if cfg!(windows) { &["usual", "other-device"] } else { &["usual", "no-exchange", "other-device"] };
/// On Windows the process aborts, with `STATUS_STACK_BUFFER_OVERRUN`.
const KILLED: i32 = if cfg!(windows) { 0xC000_0409_u32.cast_signed() } else { -1 };

/// Every kind of step, with names that are used twice.
fn change() -> String {
    patch(
        "@ FILE\na.txt\n@ REPLACE\n@ snippet\na\n@ content\nA\n\
         @ FILE\nb.txt\n@ REPLACE\n@ snippet\nb\n@ content\nB\n\
         @ FILE\nb.txt\n@ RENAME\nnew/b.txt\n\
         @ FILE\nc.txt\n@ RENAME\nb.txt\n\
         @ FILE\nold\n@ DELETE\n\
         @ FILE\nnew/d.txt\n@ CREATE\n@ content\nd",
    )
}

fn old_tree() -> Project {
    Project::new(&[("a.txt", "a\n"), ("b.txt", "b\n"), ("c.txt", "c\n"), ("old/e.txt", "e\n")])
}

fn new_tree() -> Project {
    let project = old_tree();
    project.pipe(&["apply"], change()).expect(0);
    assert_eq!(project.files().into_keys().collect::<Vec<_>>(), ["a.txt", "b.txt", "new/b.txt", "new/d.txt"]);
    project
}

fn faulty(project: &Project, command: &str, fault: &str, file_system: &str) -> Run {
    let mut command = project.command(&[command]);
    Run::of(command.env("AP_FAULT", fault).env("AP_FAULT_FILE_SYSTEM", file_system), Some(change().as_bytes()))
}

/// Runs `check` for operation 1, 2 and so on, until the command no longer gets that far.
fn each_operation(mut check: impl FnMut(usize) -> bool) {
    let count = (1..).take_while(|&at| check(at)).count();
    assert!(count > 5, "only {count} operations met a fault");
}

fn sweep(kind: &str, file_systems: &[&str], command: &str, start: fn() -> Project, end: fn() -> Project) {
    let (before, after) = (start().files(), end().files());
    for file_system in file_systems {
        let mut successes = 0;
        each_operation(|at| {
            let (project, context) = (start(), format!("{kind}:{at} on {file_system}"));
            let run = faulty(&project, command, &format!("{kind}:{at}"), file_system);
            assert!([0, if kind == "kill" { KILLED } else { 3 }].contains(&run.status), "{context}: {run:?}");
            for (path, bytes) in project.files().iter().filter(|(path, _)| !path.contains(".ap-")) {
                assert!(before.values().chain(after.values()).any(|whole| whole == bytes), "{context}: {path} is torn");
            }
            if kind != "fail" {
                faulty(&project, "log", "", file_system).expect(0);
            }
            assert_eq!(&project.files(), if run.status == 0 { &after } else { &before }, "{context}");
            assert_eq!(project.path("new").exists(), project.path("new/d.txt").exists(), "{context}");
            assert!(!project.path(".ap/state/rescued").exists(), "{context}");
            if run.status != 0 {
                faulty(&project, command, "", file_system).expect(0);
                assert_eq!(project.files(), after, "{context}, and again");
            }
            // One failure has a way round it: a file that cannot be linked is copied.
            successes = if run.status == 0 { successes + 1 } else { 0 };
            successes < 2
        });
    }
}

#[test]
fn an_apply_survives_the_failure_of_each_operation() {
    sweep("fail", FILE_SYSTEMS, "apply", old_tree, new_tree);
}

#[test]
fn an_apply_survives_a_disk_that_fails_for_good() {
    sweep("fail-from", &["usual"], "apply", old_tree, new_tree);
}

#[test]
fn an_apply_survives_a_kill_at_each_operation() {
    sweep("kill", FILE_SYSTEMS, "apply", old_tree, new_tree);
}

#[test]
fn an_undo_survives_a_kill_at_each_operation() {
    sweep("kill", &["usual"], "undo", new_tree, old_tree);
}

/// The operation at which a kill leaves the most to roll back.
fn last_operation(file_system: &str) -> usize {
    let is_killed = |at: &usize| faulty(&old_tree(), "apply", &format!("kill:{at}"), file_system).status == KILLED;
    (1..200).collect::<Vec<_>>().partition_point(is_killed)
}

#[test]
fn a_recovery_survives_a_kill_at_each_operation() {
    let before = old_tree().files();
    for file_system in FILE_SYSTEMS {
        let last = last_operation(file_system);
        each_operation(|at| {
            let project = old_tree();
            faulty(&project, "apply", &format!("kill:{last}"), file_system).expect(KILLED);
            let run = faulty(&project, "log", &format!("kill:{at}"), file_system);
            faulty(&project, "log", "", file_system).expect(0);
            assert_eq!(project.files(), before, "kill:{at} on {file_system}");
            run.status == KILLED
        });
    }
}

#[test]
fn a_recovery_keeps_what_was_written_after_the_crash() {
    let mine = ["a.txt", "c.txt", "new/d.txt", "old/mine.txt"];
    for at in 1..=last_operation("usual") {
        let project = old_tree();
        faulty(&project, "apply", &format!("kill:{at}"), "usual").expect(KILLED);
        let (a_was_replaced, old_was_deleted) = (project.read("a.txt") == "A\n", !project.path("old").exists());
        mine.iter().for_each(|path| project.write(path, format!("my {path}")));
        let run = project.ap(&["log"]).expect(0);
        mine.iter().for_each(|path| assert_eq!(project.read(path), format!("my {path}"), "kill:{at}"));
        let kept = |path: &str| {
            let line = run.stderr.lines().find(|line| line.trim_start().starts_with(&format!("{path} has changed")));
            line.unwrap().split_once("the old one is ").unwrap().1.trim_end_matches(')').to_owned()
        };
        assert!(!a_was_replaced || fs::read_to_string(kept("a.txt")).unwrap() == "a\n");
        assert!(!old_was_deleted || fs::read_to_string(kept("old") + "/e.txt").unwrap() == "e\n");
    }
}

#[test]
fn a_damaged_journal_is_reported_and_kept() {
    let project = old_tree();
    faulty(&project, "apply", &format!("kill:{}", last_operation("usual")), "usual").expect(KILLED);
    project.write(".ap/state/pending/record", "garbage");
    project.pipe(&["apply"], change()).expect(3).says("state-damaged");
    assert_eq!(project.read(".ap/state/pending/0"), "a\n");
}

#[cfg(unix)]
#[test]
fn a_file_that_is_saved_at_any_operation_of_an_apply_is_kept() {
    use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process, waitid};

    each_operation(|at| {
        let project = old_tree();
        project.write("change.ap", change());
        let mut command = project.command(&["apply", "change.ap"]);
        let run = command.env("AP_FAULT", format!("stop:{at}")).stdout(Stdio::null()).stderr(Stdio::piped());
        let child = run.spawn().unwrap();
        let id = Pid::from_child(&child);
        let event = waitid(WaitId::Pid(id), WaitIdOptions::STOPPED | WaitIdOptions::EXITED | WaitIdOptions::NOWAIT);
        let has_stopped = event.unwrap().unwrap().stopped();
        let was_replaced = project.read("a.txt") == "A\n";
        project.write("a.txt", "saved\n");
        if has_stopped {
            kill_process(id, Signal::CONT).unwrap();
        }
        let output = child.wait_with_output().unwrap();
        assert_eq!(project.read("a.txt"), "saved\n", "stop:{at}");
        assert_eq!(output.status.code(), Some(if was_replaced { 0 } else { 1 }), "stop:{at}: {output:?}");
        assert_eq!(project.read("b.txt"), if was_replaced { "c\n" } else { "b\n" }, "stop:{at}");
        has_stopped
    });
}
