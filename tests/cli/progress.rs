//! Long work says what it is doing, on a terminal only.
#![cfg(unix)]

use std::fs::{self, File};
use std::process::Command;
use std::sync::mpsc;
use std::time::Duration;

use crate::staged::{replace, sh};
use crate::support::{ERASE_LINE, Project, Run, needs_mounts, patch};

/// Ends once the test has seen what it waits for, or has failed to.
const STALL: &str = "for i in $(seq 600); do test -e ~/go && break; sleep 0.05; done";

fn project() -> Project {
    let project = Project::new(&[("a.txt", "one\n")]).committed();
    project.write("../p.ap", patch(&replace("a.txt", "one", "1")));
    project
}

/// Calls `release` once the screen has `text`. Gives what is left on the screen at the end.
fn shows(command: Command, text: &str, release: impl FnOnce() + Send) -> String {
    let (seen, sight) = mpsc::channel();
    let screen = std::thread::scope(|scope| {
        scope.spawn(move || {
            let _ = sight.recv_timeout(Duration::from_secs(30));
            release();
        });
        Run::watching_terminal(command, move |screen| _ = screen.contains(text).then(|| seen.send(())))
    });
    let screen = screen.expect(0).says(text).stdout;
    let left: String = screen.split_inclusive('\n').filter_map(|line| line.rsplit(ERASE_LINE).next()).collect();
    assert!(!left.contains(text), "{screen:?}");
    left
}

fn go(project: &Project) {
    fs::write(project.home().join("go"), "").unwrap();
}

/// The command, with a git that stalls when it lists files.
fn with_slow_git(project: &Project, arguments: &[&str]) -> Command {
    let script = format!("#!/bin/sh\ncase $* in *ls-files*) {STALL}; esac\nPATH=${{PATH#*:}} exec git \"$@\"");
    sh(project, &format!("cat >~/git <<'END'\n{script}\nEND\nchmod +x ~/git"));
    let mut command = project.command(arguments);
    command.env("PATH", format!("{}:{}", project.home().display(), std::env::var("PATH").unwrap()));
    command
}

#[test]
fn a_run_says_that_it_waits_for_another() {
    for arguments in [&["apply", "../p.ap"][..], &["check", "../p.ap"], &["log"]] {
        let project = project();
        let turn = File::open(project.root()).unwrap();
        turn.lock().unwrap();
        shows(project.command(arguments), "Waiting for another run", || turn.unlock().unwrap());
    }
}

#[test]
fn a_pack_and_a_worktree_say_that_they_are_being_made() {
    for (arguments, text, result) in [
        (&["context"][..], "Finding files", "### a.txt"),
        (&["agent", "--model", "ollama/m"], "Preparing the worktree", "Session 1"),
    ] {
        let project = project();
        assert!(shows(with_slow_git(&project, arguments), text, || go(&project)).contains(result));
    }
}

#[test]
fn a_silent_check_gets_a_line_that_makes_way_for_its_output() {
    let project = project();
    let command = project.command(&["apply", "../p.ap", "--test", &format!("echo first; {STALL}; echo last")]);
    assert!(shows(command, "Running the check", || go(&project)).contains("\nfirst\nlast\n"));
}

#[test]
fn a_script_gets_no_progress() {
    needs_mounts!();
    let project = project();
    let arguments = |flag| ["apply", "../p.ap", "--dry-run", "--test", "sleep 0.8", flag];
    for flag in ["--quiet", "--json"] {
        let screen = Run::on_terminal(project.command(&arguments(flag))).expect(0).stdout;
        assert!(!screen.contains(ERASE_LINE), "{screen:?}");
    }
    assert!(!project.ap(&arguments("--verbose")).expect(0).stderr.contains("Running"));
}
