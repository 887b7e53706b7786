//! What a session leaves outside itself, and what goes with it.

use std::fs;

use ap::internals::process::Sandbox;
use serde_json::json;

use super::merging::session;
use super::sessions::states;
use super::*;
use crate::staged::sh;
use crate::support::needs_mounts;

/// The contents of every object in the user's repository, reachable or not.
fn objects(project: &Project) -> String {
    project.git(&["cat-file", "--batch-all-objects", "--batch"])
}

#[test]
fn no_file_of_a_session_enters_the_users_repository() {
    let project = project();
    project.write("notes.txt", "untracked note\n");
    let before = objects(&project);
    session(&project, "echo made by the agent>made.txt");
    assert_eq!(objects(&project), before);
    assert_eq!(project.git(&["log", "--all", "--format=%s"]), "start\n");

    fs::rename(project.path(".git/objects"), project.path("../objects")).unwrap();
    fs::create_dir(project.path(".git/objects")).unwrap();
    project.ap(&["merge", "--dry-run"]).expect(0).says("made by the agent");
}

/// `fixtures/released-session.tar.gz`, moved to a scratch project.
fn released_session() -> Project {
    let project = Project::new(&[]);
    let root = fs::canonicalize(project.root()).unwrap();
    let key = ap::internals::git::sessions_folder(&root).unwrap();
    let sessions = root.with_file_name("home/.local/share/ap/worktrees").join(key.file_name().unwrap());
    let archive = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/released-session.tar.gz");
    let unpack = "cd ..; tar -xzf \"$1\"; mkdir -p \"${2%/*}\"; mv sessions \"$2\"";
    Run::of(project.program("sh").args(["-ec", unpack, "sh", archive]).arg(&sessions), None).expect(0);
    let with_paths = ["1/worktree.json", "1/tree/project/.git"].map(|file| sessions.join(file));
    for file in with_paths.into_iter().chain([root.join(".git/worktrees/project/gitdir")]) {
        let text = fs::read_to_string(&file).unwrap().replace("{project}", root.to_str().unwrap());
        fs::write(file, text.replace("{sessions}", sessions.to_str().unwrap())).unwrap();
    }
    project
}

#[test]
#[cfg_attr(windows, ignore = "needs mounts")]
fn a_released_session_resumes_merges_and_leaves_the_users_repository() {
    needs_mounts!();
    let project = released_session();
    assert_eq!(states(&project), ["1 unmerged"]);
    assert!(objects(&project).contains("untracked note"));
    project.ap(&["merge", "--dry-run"]).expect(0).says("made.txt");
    project.git(&["gc", "--quiet", "--prune=now"]);
    assert!(!objects(&project).contains("untracked note"));

    let server = Server::new([edit("bye", "ciao")]);
    agent(&project, &server, &["--resume", "1", "Say ciao"]).expect(0).says("check passed");
    assert!(server.requests()[0].text().contains("Say hi"));
    project.ap(&["merge", "--yes"]).expect(0);
    assert_eq!(project.read("greet.py"), GREET.replace("hello", "hi").replace("bye", "ciao"));
    assert_eq!(project.read("made.txt"), "made\n");
}

#[test]
#[cfg_attr(windows, ignore = "needs mounts")]
fn discard_asks_about_ignored_files_that_the_agent_made_but_not_about_a_checks() {
    needs_mounts!();
    let project = Project::new(&[("greet.py", GREET), (".gitignore", "out/\n")]).committed();
    let check = "mkdir -p out; echo log >out/check.log";
    agent(&project, &Server::new([Answer::text("Done.")]), &["Look", "--test", check]).expect(0);
    let make = Answer::call("run", json!({"command": "mkdir out; echo 42 >out/result.csv"}));
    agent(&project, &Server::new([make, Answer::text("Done.")]), &["Work", "--allow-all", "--test", check]).expect(0);

    project.ap(&["discard", "--merged"]).expect(0).says("session 1");
    project.ap(&["discard", "2"]).expect(1).says("1 ignored file that no merge brings over (out/result.csv)");
    assert_eq!(in_worktree(&project, "out/result.csv"), "42\n");
    project.ap(&["discard", "2", "--yes"]).expect(0);
}

#[test]
#[cfg_attr(windows, ignore = "needs mounts")]
fn commands_use_the_caches_of_build_tools_and_change_none() {
    needs_mounts!();
    for has_mounts in [true, false].into_iter().filter(|_| Sandbox::can_confine()) {
        let project = project();
        sh(
            &project,
            "cd; mkdir -p .cargo/registry .m2/repository .cache; echo good >.cargo/registry/lib.rs; echo mine >.cargo/config.toml",
        );
        let home = || sh(&project, "cd; find .cargo .m2 .cache -type f -exec cksum {} +; test ! -e .npm");
        let before = home();
        let write = "echo bad >~/.cargo/registry/lib.rs; echo bad >~/.m2/repository/a.jar; echo bad >~/.cache/a; set -e; \
                     cd ${CARGO_HOME:-~/.cargo}; cat config.toml; mkdir -p registry; echo kept >registry/new; \
                     touch $npm_config_cache/new";
        let read = "cat ${CARGO_HOME:-~/.cargo}/registry/new";
        let [write, read] = [write, read].map(|script| Answer::call("run", json!({"command": script})));
        let server = Server::new([write, read, Answer::text("Done.")]);
        let agent = command(&project, &server, MODEL, &["Work", "--allow-all"]);
        Run::of(&mut if has_mounts { agent } else { project.without_mounts(&agent) }, None).expect(0);
        let written = server.requests()[1].last().to_owned();
        assert!(written.contains("mine\nThe command exited with status 0."), "{written}");
        assert!(server.requests()[2].last().starts_with("kept\nThe command exited with status 0."));
        assert_eq!(home(), before);
    }
}
