//! Renames that git cannot see on the disk where it ignores letter case or has no modes, as on Windows.

use serde_json::json;

use crate::agent::{agent, worktree};
use crate::model_server::{Answer, Server};
use crate::staged::{create, rename, replace};
use crate::support::{Project, patch};

fn project() -> Project {
    let project = Project::new(&[("user.py", "old\n"), ("src/run", "run\n"), ("tool", "tool\n")]).committed();
    project.git(&["config", "core.fileMode", "false"]);
    project.git(&["update-index", "--chmod=+x", "src/run", "tool"]);
    project.git(&["commit", "--quiet", "--message=modes"]);
    project
}

#[track_caller]
fn assert_committed(project: &Project, expected: &[&str]) {
    let tree = project.git(&["ls-tree", "-r", "--format=%(objectmode) %(path)", "HEAD"]);
    assert_eq!(Vec::from_iter(tree.lines()), expected);
    assert_eq!(Vec::from_iter(project.files().into_keys()), Vec::from_iter(expected.iter().map(|line| &line[7..])));
    assert_eq!(project.git(&["status", "--short"]), "");
}

#[test]
fn a_commit_holds_a_change_of_case() {
    let project = project();
    let edits =
        [replace("user.py", "old", "new"), rename("user.py", "User.py"), rename("src", "Src"), create("Src/x", "x")];
    project.pipe(&["apply", "--commit"], patch(&edits.concat())).expect(0);
    assert_committed(&project, &["100755 Src/run", "100644 Src/x", "100644 User.py", "100755 tool"]);
    assert_eq!(project.git(&["show", "HEAD:User.py"]), "new\n");
}

#[test]
fn a_committed_rename_keeps_the_executable_bit() {
    let project = project();
    let edits = [replace("tool", "tool", "new"), rename("tool", "bin/tool"), rename("src", "lib")];
    project.pipe(&["apply", "--commit"], patch(&edits.concat())).expect(0);
    assert_committed(&project, &["100755 bin/tool", "100755 lib/run", "100644 user.py"]);
}

#[test]
fn the_agents_change_of_case_is_merged() {
    let project = project();
    let edits = patch(&[rename("user.py", "User.py"), rename("src", "Src"), rename("tool", "moved")].concat());
    agent(&project, &Server::new([Answer::text(format!("```\n{edits}```\n"))]), &["Rename"]).expect(0);
    project.ap(&["merge", "--yes", "--commit"]).expect(0);
    assert_committed(&project, &["100755 Src/run", "100644 User.py", "100755 moved"]);
    assert_eq!(project.read("User.py"), "old\n");
}

#[test]
fn the_users_change_of_case_reaches_the_agent() {
    let project = project();
    agent(&project, &Server::new([Answer::text("Seen."), Answer::text("Seen.")]), &["Look"]).expect(0);
    project.pipe(&["apply"], patch(&rename("user.py", "User.py"))).expect(0);
    let server = Server::new([Answer::call("run", json!({"command": "echo>made"})), Answer::text("Done.")]);
    agent(&project, &server, &["--resume", "Again", "--allow-all"]).expect(0);
    let names = std::fs::read_dir(worktree(&project)).unwrap().map(|entry| entry.unwrap().file_name());
    assert_eq!(Vec::from_iter(names.filter(|name| name.eq_ignore_ascii_case("user.py"))), ["User.py"]);
    project.ap(&["merge", "--yes"]).expect(0);
    assert_eq!(Vec::from_iter(project.files().into_keys()), ["User.py", "made", "src/run", "tool"]);
}
