//! Lasting worktrees and their checkpoints.

use std::fs;
use std::path::Path;

use tempfile::TempDir;

use super::*;
use crate::plan::RelPath;

const INIT: &str = "git init -q -b main && git config user.name test && git config user.email test@example.invalid";

fn sh(folder: &Path, script: &str) -> String {
    let mut command = crate::process::command("sh");
    let output =
        command.args(["-ec", script]).current_dir(folder).env("GIT_CONFIG_GLOBAL", "/dev/null").output().unwrap();
    assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn project(script: &str) -> (TempDir, PathBuf) {
    let scratch = TempDir::new().unwrap();
    let root = scratch.path().join("my project");
    fs::create_dir(&root).unwrap();
    sh(&root, script);
    (scratch, root)
}

fn create(scratch: &TempDir, root: &Path, provided: &ExtraPaths) -> (Worktree, ObjectId) {
    Worktree::create(root, &scratch.path().join("session"), provided, "agent").unwrap()
}

fn described(worktree: &Worktree, from: &ObjectId, to: &ObjectId) -> Vec<String> {
    let side = |blob: Option<Blob>| blob.map_or("-".into(), |blob| String::from_utf8(blob.bytes).unwrap());
    let changes = worktree.changes(from, to).unwrap().into_iter();
    changes.map(|change| format!("{} {} {}", change.path.display(), side(change.old), side(change.new))).collect()
}

#[test]
fn checkpoints_hold_exact_bytes_in_every_kind_of_project() {
    let committed = format!("{INIT}; git add .; git commit -qm start");
    for setup in [
        "true".into(),
        INIT.into(),
        format!("git init -q -b main --object-format=sha256; {committed}"),
        format!("{committed}; git config core.autocrlf true; git update-index --split-index; git checkout -q --detach"),
        format!("{committed}; git clone -q --depth 1 \"file://$PWD\" ../shallow; rm -rf .git; mv ../shallow/.git ."),
        "git init -q ..; echo '*' >../.gitignore".into(),
    ] {
        let files = r"printf 'a\r\n' >crlf; printf old >gone; mkdir d; printf 1 >d/f; echo '* text' >.gitattributes; echo out >.gitignore";
        let (scratch, root) = project(&format!("{files}; {setup}; printf mine >untracked; touch out"));
        let (worktree, start) = create(&scratch, &root, &ExtraPaths::default());
        let in_store = |command: &str| sh(&scratch.path().join("session/checkpoints"), &format!("git {command}"));
        assert_eq!(sh(worktree.root(), "cat untracked crlf; test ! -e out"), "minea\r\n", "{setup}");
        assert_eq!(worktree.checkpoint("agent", "nothing", &[]).unwrap(), start);

        sh(worktree.root(), r"printf 'b\r\n' >crlf; rm -r gone d; ln -s . d; printf 2 >./-new; touch out");
        let changed = worktree.checkpoint("agent", "Change\n\nwhy", &[]).unwrap();
        assert_eq!(
            described(&worktree, &start, &changed),
            ["-new - 2", "crlf a\r\n b\r\n", "d - .", "d/f 1 -", "gone old -"]
        );
        assert_eq!(in_store(&format!("log -1 --format='%an %s' {changed}")), "agent Change\n");

        let worktree = Worktree::open(&scratch.path().join("session")).unwrap();
        sh(worktree.root(), "touch unsaved");
        let restored = worktree.restore(&start, "agent").unwrap();
        assert_eq!(
            sh(worktree.root(), "cat crlf gone d/f; test ! -e unsaved; test ! -e ./-new; test -e out"),
            "a\r\nold1"
        );
        assert!(described(&worktree, &start, &restored).is_empty());
        let log = in_store(&format!("log --reverse --format=%s {start}..{restored}"));
        assert_eq!(log, format!("Change\nSave the files before a restore\nRestore {}\n", start.short()));
        let saved = in_store(&format!("rev-parse {restored}^")).trim().to_owned().try_into().unwrap();
        assert_eq!(described(&worktree, &changed, &saved), ["unsaved - "]);
    }
}

#[test]
fn the_users_repository_is_left_as_it_was_and_the_checkpoints_do_not_need_it() {
    let (scratch, root) = project(&format!(
        "{INIT}; echo 1 >a; git add a; git commit -qm start; echo 2 >a; git stash -q; echo 3 >a; git add a; echo 4 >a
         for hook in post-checkout reference-transaction post-index-change; do
           printf '#!/bin/sh\\nexit 1' >.git/hooks/$hook; chmod +x .git/hooks/$hook
         done"
    ));
    let state = || sh(&root, "cksum .git/index .git/HEAD .git/config a; git for-each-ref; git stash list");
    let before = state();
    let (worktree, start) = create(&scratch, &root, &ExtraPaths::default());
    sh(worktree.root(), "echo 5 >a");
    let changed = worktree.checkpoint("agent", "Change", &[]).unwrap();
    worktree.restore(&start, "agent").unwrap();
    assert_eq!(state(), before);

    sh(&root, "git -c core.hooksPath=/dev/null -c gc.reflogExpire=now gc -q --prune=now");
    assert_eq!(described(&worktree, &start, &changed), ["a 4\n 5\n"]);
    worktree.remove().unwrap();
    assert_eq!(sh(&root, "git worktree list").lines().count(), 1);
    assert!(!scratch.path().join("session").exists());
}

#[test]
fn provided_paths_are_there_but_in_no_checkpoint() {
    let (scratch, top) = project(&format!(
        "{INIT}; printf 'modules/\\n.env\\n*.gen\\n' >.gitignore; mkdir -p app/modules; cd app; printf m >modules/m; printf e >.env"
    ));
    let path = |path| RelPath::new(path).unwrap();
    let provided = ExtraPaths { link: vec![path("modules"), path("absent")], copy: vec![path(".env")] };
    let (worktree, start) = create(&scratch, &top.join("app"), &provided);
    assert_eq!(sh(worktree.root(), "cat modules/m .env; test ! -L absent; printf 1 >a.gen; git ls-files"), "me");
    let named = worktree.checkpoint("agent", "Generate", &[&path("a.gen")]).unwrap();
    assert_eq!(described(&worktree, &start, &named), ["a.gen - 1"]);
    sh(worktree.root(), "printf 2 >a.gen");
    assert_eq!(described(&worktree, &named, &worktree.checkpoint("agent", "Again", &[]).unwrap()), ["a.gen 1 2"]);
}
