//! Ways in which an apply, an undo or the history's upkeep could lose work.

use std::fs;
use std::io::Write;
#[cfg(unix)]
use std::os::unix::process::CommandExt;

use crate::staged::{create, delete, rename, replace, sh};
use crate::support::{Project, Run, patch};

pub fn apply(project: &Project, edits: &str) -> Run {
    project.pipe(&["apply"], patch(edits))
}

/// Makes the first apply look as if it were from 1970.
pub const AGE_FIRST_APPLY: &str = "cd .ap/state/history; mv 1-apply-1-* 1-apply-1-1000-0-0";

#[test]
fn a_folder_with_ignored_content_is_deleted_only_by_force() {
    for (ignored, hidden) in [
        ("*.db", "app/old/deep/x.db"),
        ("/app", "app/old/a.txt"),
        ("deep/", "app/old/deep/x"),
        ("", "app/old/.git/HEAD"),
    ] {
        for is_repository in [false, true] {
            let project = Project::new(&[("app/old/a.txt", "a\n"), (".gitignore", ignored)]);
            let project = if is_repository { project.committed() } else { project };
            project.write(hidden, "the only copy\n");
            let before = project.files();
            apply(&project, &delete("app/old")).expect(1).says(hidden).says("--force");
            apply(&project, &(rename("app/old", "moved") + &delete("moved"))).expect(1).says(hidden);
            assert_eq!(project.files(), before);
            project.pipe(&["apply", "--force"], patch(&delete("app/old"))).expect(0);
            project.ap(&["undo"]).expect(0);
            assert_eq!(project.files(), before);
        }
    }
}

#[test]
fn ignored_content_that_the_patch_names_is_no_obstacle() {
    let project = Project::new(&[("old/a.txt", ""), ("old/x.db", ""), ("old/y.db", ""), (".gitignore", "*.db")]);
    apply(&project, &[rename("old/x.db", "x.db"), delete("old/y.db"), delete("old")].concat()).expect(0);
    assert_eq!(project.files().into_keys().collect::<Vec<_>>(), [".gitignore", "x.db"]);
}

#[test]
#[cfg_attr(windows, ignore = "needs sh")]
fn a_large_apply_pushes_nothing_out_of_the_history() {
    let project = Project::new(&[("old/data", "the only copy\n")]);
    apply(&project, &create("a", "a")).expect(0);
    apply(&project, &delete("old")).expect(0);
    sh(&project, "cd .ap/state/history; mv 2-apply-2-* 2-apply-2-$(date +%s)-9000000000-0");
    apply(&project, &create("b", "b")).expect(0);
    project.ap(&["undo", "2"]).expect(0);
    project.ap(&["undo", "1"]).expect(0);
    assert_eq!(project.files().into_keys().collect::<Vec<_>>(), ["b", "old/data"]);
}

#[test]
#[cfg_attr(windows, ignore = "needs sh")]
fn pruning_says_what_it_drops() {
    let project = Project::new(&[]);
    apply(&project, &create("a", "a")).expect(0);
    sh(&project, AGE_FIRST_APPLY);
    apply(&project, &create("b", "b")).expect(0).says("dropped apply 1, since it keeps an apply for 90 days");
}

#[test]
#[cfg_attr(windows, ignore = "needs sh")]
fn writes_through_a_link_or_a_descriptor_do_not_reach_the_undo_copy() {
    for file_system in ["usual", "no-exchange"] {
        let project = Project::new(&[("edited", "one\n"), ("deleted", "two\n"), ("folder/inside", "three\n")]);
        let before = project.files();
        sh(&project, "ln edited deleted folder/inside ~");
        let open = before.keys().map(|path| fs::File::options().append(true).open(project.path(path)).unwrap());
        let open: Vec<_> = open.collect();
        let change = patch(&[replace("edited", "one", "1"), delete("deleted"), delete("folder")].concat());
        let mut command = project.command(&["apply"]);
        Run::of(command.env("AP_FAULT_FILE_SYSTEM", file_system), Some(change.as_bytes())).expect(0);
        sh(&project, "cd; echo linked | tee edited deleted inside");
        open.iter().for_each(|mut file| file.write_all(b"logged\n").unwrap());
        project.ap(&["show"]).expect(0).says("-one\n").says("-three\n");
        project.ap(&["undo"]).expect(0);
        assert_eq!(project.files(), before);
    }
}

#[test]
fn an_undo_moves_no_later_line_into_another_block() {
    let project = Project::new(&[("a.py", "if guest:\n    look()\n")]);
    apply(&project, &replace("a.py", "    look()", "    look()\nif admin:\n    log()")).expect(0);
    let mine = project.read("a.py") + "    wipe()\n";
    project.write("a.py", &mine);
    project.ap(&["undo"]).expect(1).says("history-conflict").says("line 5");
    assert_eq!(project.read("a.py"), mine);
}

#[test]
fn a_commit_moves_no_line_into_another_block() {
    let project = Project::new(&[("a.py", "if guest:\n    look()\n")]).committed();
    project.write("a.py", "if guest:\n    look()\nif admin:\n    log()\n");
    let change = patch(&replace("a.py", "    log()", "    log()\n    wipe()"));
    project.pipe(&["apply", "--commit"], change).expect(1).says("commit-entangled");
}

#[test]
fn an_undo_that_would_change_nothing_is_not_logged() {
    let project = Project::new(&[("a.txt", "one\n")]).committed();
    apply(&project, &replace("a.txt", "one", "two")).expect(0);
    project.git(&["stash"]);
    project.ap(&["undo"]).expect(1).says("nothing-to-do");
    project.git(&["stash", "pop"]);
    project.ap(&["undo"]).expect(0);
    assert_eq!(project.read("a.txt"), "one\n");
}

#[test]
fn reading_claims_no_folder_and_a_root_above_is_named() {
    let project = Project::new(&[("a.txt", "one\n"), ("app/a.txt", "one\n"), ("lib/b.txt", "")]);
    let in_folder = |folder: &str, edits: &str| {
        Run::of(project.command(&["apply"]).current_dir(project.path(folder)), Some(patch(edits).as_bytes()))
    };
    project.ap(&["context"]).expect(0);
    apply(&project, &replace("a.txt", "none", "other")).expect(1);
    project.write("answer.md", format!("Here it is.\n\n{}", patch(&create("a", "a"))));
    project.ap(&["fmt", "--write", "answer.md"]).expect(0).says("rewrote");
    assert_eq!(in_folder("app", &replace("a.txt", "one", "two")).expect(0).stderr, "");
    assert_eq!([project.read("a.txt"), project.read("app/a.txt")], ["one\n", "two\n"]);

    apply(&project, &replace("a.txt", "one", "two")).expect(0);
    let root = dunce::canonicalize(project.root()).unwrap();
    in_folder("lib", &replace("a.txt", "two", "three")).expect(0).says(&format!("root is {}\n", root.display()));
}

#[test]
fn a_formatted_answer_comes_back_with_its_prose() {
    let answer = format!("Here is why.\n\n```\n{}```\n", patch(&create("a", "a")));
    let project = Project::new(&[("answer.md", &answer)]);
    for _ in 0..2 {
        project.ap(&["fmt", "--write", "answer.md"]).expect(0);
        assert!(!project.read("answer.md").contains("why"));
    }
    project.ap(&["undo"]).expect(0).says("Format answer.md");
    assert_eq!(project.read("answer.md"), answer);

    project.write("../elsewhere/answer.md", &answer);
    project.ap(&["fmt", "--write", "../elsewhere/answer.md"]).expect(0).says("elsewhere takes it back");
    project.ap(&["undo", "--dir", "../elsewhere"]).expect(0);
    assert_eq!(project.read("../elsewhere/answer.md"), answer);
}

/// Gives the project to another user, and a way to run ap as that user. Only root can.
#[cfg(unix)]
fn given_away(project: &Project) -> Option<impl Fn(&[&str], &str) -> Run> {
    const USER: u32 = 54321;
    if !rustix::process::geteuid().is_root() {
        eprintln!("only root can run a program as another user");
        return None;
    }
    let program = project.home().join("ap");
    sh(project, &format!("cp '{}' ~/ap; chown -R {USER}:{USER} ..", env!("CARGO_BIN_EXE_ap")));
    Some(move |arguments: &[&str], edits: &str| {
        let mut command = project.program(program.to_str().unwrap());
        command.args(arguments).uid(USER).gid(USER);
        Run::of(&mut command, Some(patch(edits).as_bytes()))
    })
}

#[cfg(unix)]
#[test]
fn a_run_as_root_leaves_all_to_the_owner() {
    let project = Project::new(&[("a.txt", "one\n")]);
    let Some(as_owner) = given_away(&project) else { return };
    project.ap(&["context"]).expect(0);
    let change = patch(&(replace("a.txt", "one", "two") + &create("new/b.txt", "b")));
    project.pipe(&["apply", "--test", "true"], change).expect(0);
    apply(&project, &replace("a.txt", "none", "other")).expect(1);
    assert_eq!(sh(&project, "find . -user root"), "");
    as_owner(&["followup"], "").expect(0);
    as_owner(&["undo"], "").expect(0);
    as_owner(&["apply"], &replace("a.txt", "one", "three")).expect(0);
    assert_eq!(project.files().into_values().collect::<Vec<_>>(), [b"three\n"]);
}

#[cfg(unix)]
#[test]
fn what_pruning_cannot_delete_blocks_no_apply() {
    let project = Project::new(&[("old/cache/a.pyc", "")]);
    let Some(as_owner) = given_away(&project) else { return };
    sh(&project, "chown -R root old/cache");
    as_owner(&["apply"], &delete("old")).expect(0);
    sh(&project, AGE_FIRST_APPLY);
    as_owner(&["apply"], &create("a", "a")).expect(0).says("cannot delete all of").says("dropped apply 1");
    assert_eq!(as_owner(&["apply"], &create("b", "b")).expect(0).stderr, "");
}
