//! A merge and an agent are killed at each of their steps: before and after each run of git, and at each file
//! operation of the writer. Only a debug build can inject the latter.
#![cfg(debug_assertions)]

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::sessions::states;
use super::*;

const KILLED: i32 = -1;

const GIT_THAT_KILLS: &str = r#"#!/bin/sh
step() {
    echo >>"$HOME/steps"
    [ "$(wc -l <"$HOME/steps")" -ne "$KILL_AT" ] || { kill -9 $PPID; exit 1; }
}
step
PATH=${PATH#*:} git "$@"
status=$?
step
exit $status
"#;

type Files = BTreeMap<String, Vec<u8>>;

#[derive(Debug, Clone, Copy)]
enum Kill {
    AroundGit(usize),
    InWriter(usize),
}

impl Kill {
    /// Whether the command got as far as that step.
    fn ends(self, project: &Project, mut command: Command) -> bool {
        match self {
            Self::InWriter(step) => command.env("AP_FAULT", format!("kill:{step}")),
            Self::AroundGit(step) => {
                let git = project.home().join("git");
                fs::write(&git, GIT_THAT_KILLS).unwrap();
                fs::set_permissions(git, fs::Permissions::from_mode(0o755)).unwrap();
                let path = format!("{}:{}", project.home().display(), std::env::var("PATH").unwrap());
                command.env("PATH", path).env("KILL_AT", step.to_string())
            }
        };
        let run = Run::of(&mut command, None);
        assert!([0, KILLED].contains(&run.status), "{self:?}: {run:?}");
        run.status == KILLED
    }
}

/// Runs `check` for step 1, 2 and so on, until the command no longer gets that far.
fn each_step(kill: fn(usize) -> Kill, check: impl Fn(Kill) -> bool) {
    let count = (1..).map(kill).take_while(|&kill| check(kill)).count();
    assert!(count > 5, "only {count} steps were killed");
}

fn files(texts: &[(&str, &str)]) -> Files {
    texts.iter().map(|&(path, text)| (path.into(), text.into())).collect()
}

const START: [(&str, &str); 3] = [(".gitignore", "*.gen\n"), ("a.txt", "one\n"), ("old/b.txt", "b\n")];
const END: [(&str, &str); 3] = [(".gitignore", "*.gen\n"), ("a.txt", "one\nadded\n"), ("new/c.gen", "c\n")];

/// A model whose edit would show if it were made twice, and which writes a file that git ignores.
fn model() -> Server {
    let edits = "@ FILE\na.txt\n@ INSERT_AFTER\n@ snippet\n$\n@ content\nadded\n\
                 @ FILE\nold\n@ DELETE\n\
                 @ FILE\nnew/c.gen\n@ CREATE\n@ content\nc";
    Server::answering(move |_| Answer::text(patch(edits)))
}

fn killed_merge(kill: Kill) -> bool {
    let project = Project::new(&START).committed();
    agent(&project, &model(), &["Work"]).expect(0);
    fs::write(worktree(&project).join("by-hand"), "mine\n").unwrap();
    project.write("a.txt", "mine\none\n");
    let (before, mut after) = (project.files(), files(&END));
    after.extend(files(&[("a.txt", "mine\none\nadded\n"), ("by-hand", "mine\n")]));

    let is_killed = kill.ends(&project, project.command(&["merge", "--yes"]));
    // Every other time it is the second merge that finds what the first one left.
    if matches!(kill, Kill::AroundGit(step) | Kill::InWriter(step) if step % 2 == 0) {
        let found = (states(&project).concat(), project.files());
        let clear = [("1 unmerged".into(), before.clone()), ("1 merged".into(), after.clone())];
        assert!(clear.contains(&found), "{kill:?}: {found:?}");
    }
    project.ap(&["merge", "--yes"]).expect(0);
    assert_eq!((states(&project).concat(), project.files()), ("1 merged".into(), after), "{kill:?}");
    project.ap(&["undo"]).expect(0);
    assert_eq!(project.files(), before, "{kill:?}");
    is_killed
}

#[test]
fn a_merge_survives_a_kill_at_each_file_operation() {
    each_step(Kill::InWriter, killed_merge);
}

#[test]
fn a_merge_survives_a_kill_at_each_run_of_git() {
    each_step(Kill::AroundGit, killed_merge);
}

fn killed_agent(kill: Kill) -> bool {
    let (project, server) = (Project::new(&START).committed(), model());
    let is_killed = kill.ends(&project, command(&project, &server, MODEL, &["Work"]));
    assert_eq!(project.files(), files(&START), "{kill:?}");
    if !states(&project).is_empty() {
        project.ap(&["merge", "--yes"]).expect(0);
        assert!([files(&START), files(&END)].contains(&project.files()), "{kill:?}: {:?}", project.files());
        project.ap(&["agent", "--resume"]).expect(0);
    }
    // It was killed before it had saved the task.
    if states(&project).is_empty() {
        agent(&project, &server, &["Work"]).expect(0);
    }
    project.ap(&["merge", "--yes"]).expect(0);
    assert_eq!(project.files(), files(&END), "{kill:?}");
    let sessions = fs::read_dir(worktree(&project).ancestors().nth(3).unwrap()).unwrap();
    assert_eq!(sessions.filter(|entry| entry.as_ref().unwrap().path().is_dir()).count(), 1, "{kill:?}");
    is_killed
}

#[test]
fn an_agent_survives_a_kill_at_each_file_operation() {
    each_step(Kill::InWriter, killed_agent);
}

#[test]
fn an_agent_survives_a_kill_at_each_run_of_git() {
    each_step(Kill::AroundGit, killed_agent);
}
