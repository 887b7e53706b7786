//! `ap apply --commit` on real repositories.

use crate::staged::{create, delete, rename, replace, sh};
use crate::support::{Project, Run, patch};

fn project() -> Project {
    let files =
        [("a.txt", "one\ntwo\nthree\n"), ("src/b", "b\n"), ("far/c", "c\n"), ("d", "d\n"), (".gitignore", ".env\n")];
    Project::new(&files).committed()
}

fn commit(project: &Project, edits: &str) -> Run {
    project.pipe(&["apply", "--commit"], format!("# Summary: Count --better\n{}", patch(edits)))
}

fn edit() -> String {
    replace("a.txt", "two", "2")
}

fn hook(project: &Project, name: &str, script: &str) {
    project.write(&format!(".git/hooks/{name}"), format!("#!/bin/sh\n{script}\n"));
    sh(project, "chmod +x .git/hooks/*");
}

#[test]
fn only_the_patchs_change_is_committed() {
    let project = project();
    project.write("a.txt", "staged\ntwo\nthree\n");
    project.write("far/c", "staged\n");
    project.git(&["add", "."]);
    project.write("a.txt", "staged\ntwo\nmine\n");
    project.write("untracked", "");
    let edits = [edit(), create("new/[n]", "n"), create(".env", "private"), rename("src", "lib"), delete("d")];
    commit(&project, &edits.concat()).expect(0).says("Committed as");
    commit(&project, &edits.concat()).expect(0).says("nothing is committed");

    let shown = project.git(&["show", "--format=%s by %an", "--name-status"]);
    assert_eq!(shown, "Count --better by test\n\nM\ta.txt\nD\td\nR100\tsrc/b\tlib/b\nA\tnew/[n]\n");
    let versions = [project.git(&["show", "HEAD:a.txt"]), project.git(&["show", ":a.txt"]), project.read("a.txt")];
    assert_eq!(versions, ["one\n2\nthree\n", "staged\n2\nthree\n", "staged\n2\nmine\n"]);
    assert_eq!(project.git(&["status", "--short"]), "MM a.txt\nM  far/c\n?? untracked\n");
}

#[test]
fn every_kind_of_checkout_is_clean_afterwards() {
    for setup in [
        "git checkout -q --detach",
        #[cfg(unix)]
        "mv \"$PWD\" ../main; cd ../main; git worktree add -q ../project",
        "git config core.autocrlf true && rm a.txt && git checkout -q .",
        "git sparse-checkout set --sparse-index src",
        "git config core.splitIndex true && git update-index --split-index",
    ] {
        let project = project();
        sh(&project, setup);
        project.pipe(&["apply", "--commit", "--test", "grep 2 a.txt"], patch(&edit())).expect(0);
        assert_eq!(project.git(&["show", "--format=%s", "--numstat"]), "Change a.txt\n\n1\t1\ta.txt\n", "{setup}");
        assert_eq!(project.git(&["status", "--short"]), "", "{setup}");
    }
}

#[test]
fn the_first_commit_can_be_made_from_a_folder() {
    let project = project();
    std::fs::rename(project.path(".git"), project.path("../old")).unwrap();
    sh(&project, "git init -q && git add d");
    let result =
        project.pipe(&["apply", "--commit", "--json", "--dir", "src"], patch(&create("n", "n"))).expect(0).json();
    assert_eq!(
        project.git(&["show", "--format=%H", "--name-only"]),
        format!("{}\n\nsrc/n\n", result["commit"].as_str().unwrap())
    );
    assert_eq!(project.git(&["status", "--short", "-uno"]), "A  d\n");
}

#[test]
#[cfg_attr(windows, ignore = "needs sh")]
fn hooks_and_signing_apply() {
    let project = project();
    hook(&project, "pre-commit", "git diff --cached --name-only >~/seen; echo formatted >>a.txt; git add a.txt");
    hook(&project, "commit-msg", "printf '\\nHooked: yes\\n' >>\"$1\"");
    hook(&project, "signer", r"cat >/dev/null; printf '\n[GNUPG:] SIG_CREATED \n' >&2; echo signed");
    sh(
        &project,
        "git config commit.gpgSign true; git config gpg.program \"$PWD/.git/hooks/signer\"; echo staged >d; git add d",
    );
    commit(&project, &edit()).expect(0);
    let made = sh(&project, "git cat-file commit HEAD; cat ~/seen; git status --short");
    assert!(made.ends_with("gpgsig signed\n\nCount --better\n\nHooked: yes\na.txt\nM  d\n"), "{made}");
}

#[test]
#[cfg_attr(windows, ignore = "needs sh")]
fn where_no_commit_can_be_made_nothing_changes() {
    let reject = "printf '#!/bin/sh\\necho too long; false' >.git/hooks/pre-commit; chmod +x .git/hooks/pre-commit";
    for (setup, edits, code) in [
        (reject, edit(), "commit-rejected"),
        ("echo mine >>d", replace("d", "mine", "new"), "commit-entangled"),
        ("echo mine >untracked", replace("untracked", "mine", "new"), "commit-entangled"),
        ("echo mine >src/untracked", rename("src", "lib"), "commit-entangled"),
        ("git rev-parse HEAD >.git/MERGE_HEAD", edit(), "commit-busy"),
        ("git init -q src", replace("src/b", "b", "new"), "commit-nested"),
        ("true", create(".env", "private"), "commit-empty"),
    ] {
        let project = project();
        sh(&project, setup);
        let state = || (project.files(), sh(&project, "git rev-parse HEAD; git ls-files -v --stage"));
        let before = state();
        commit(&project, &edits).expect(1).says(code);
        assert_eq!(state(), before, "{setup}");
        if setup == reject {
            project.ap(&["followup"]).expect(0).says("too long");
        }
    }
    let project = Project::new(&[("a.txt", "two\n")]);
    commit(&project, &edit()).expect(3).says("needs a git repository");
    assert_eq!(project.read("a.txt"), "two\n");
}

#[test]
fn settings_that_the_environment_gives_to_git_apply() {
    let project = project();
    project.write("a.txt", "one\r\ntwo\r\nthree\r\n");
    let mut command = project.command(&["apply", "--commit"]);
    command.envs([("GIT_CONFIG_COUNT", "1"), ("GIT_CONFIG_KEY_0", "core.autocrlf"), ("GIT_CONFIG_VALUE_0", "true")]);
    Run::of(&mut command, Some(patch(&edit()).as_bytes())).expect(0);
    assert_eq!(project.git(&["show", "HEAD:a.txt"]), "one\n2\nthree\n");
}
