//! `ap apply --test` on real repositories.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Stdio;

#[cfg(unix)]
use rustix::process::{Pid, Signal, kill_process};

use crate::support::{Project, Run, needs_mounts, patch};

/// Runs a script that must succeed. On Windows, it must be a line that `cmd` understands.
pub fn sh(project: &Project, script: &str) -> String {
    let (shell, option) = if cfg!(windows) { ("cmd", "/c") } else { ("sh", "-ec") };
    Run::of(project.program(shell).args([option, script]), None).expect(0).stdout
}

pub fn replace(path: &str, old: &str, new: &str) -> String {
    format!("@ FILE\n{path}\n@ REPLACE\n@ snippet\n{old}\n@ content\n{new}\n")
}

pub fn create(path: &str, text: &str) -> String {
    format!("@ FILE\n{path}\n@ CREATE\n@ content\n{text}\n")
}

pub fn rename(from: &str, to: &str) -> String {
    format!("@ FILE\n{from}\n@ RENAME\n{to}\n")
}

pub fn delete(path: &str) -> String {
    format!("@ FILE\n{path}\n@ DELETE\n")
}

fn test(project: &Project, edits: &str, check: &str) -> Run {
    project.pipe(&["apply", "--test", check], patch(edits))
}

fn edit() -> String {
    replace("a.txt", "old", "new")
}

fn project() -> Project {
    Project::new(&[
        ("a.txt", "old\n"),
        ("src/b.txt", "b\n"),
        ("far/c.txt", "c\n"),
        (".gitignore", "build/\ndeps/\n.env\n"),
    ])
    .committed()
}

fn repository_state(project: &Project) -> String {
    sh(
        project,
        "cd \"$(git rev-parse --git-dir)\"; cat HEAD; test ! -e index || cksum index; git for-each-ref; git config -l --local",
    )
}

#[test]
#[cfg_attr(windows, ignore = "needs sh")]
fn the_checkout_changes_only_if_the_check_passes_in_every_kind_of_repository() {
    needs_mounts!();
    let submodule =
        "git clone -q . ../lib; git -c protocol.file.allow=always submodule -q add ../lib lib; git commit -qm lib";
    // How to set it up, and what the check must then find.
    for (kind, setup, finds) in [
        (
            "dirty",
            "echo 1 >src/b.txt; git stash -q; echo staged >src/b.txt; git add .; echo mine >src/b.txt; echo u >'new file'; rm far/c.txt",
            "grep mine src/b.txt && test -f 'new file' -a ! -e far/c.txt && git show :src/b.txt | grep staged",
        ),
        ("detached", "git checkout -q --detach", "git diff --name-only | grep -x a.txt"),
        ("no commits", "rm -rf .git; git init -q; git add src", "test -f far/c.txt && git ls-files | grep src/b.txt"),
        ("submodule", &format!("{submodule}; echo mine >lib/src/b.txt"), "grep mine lib/src/b.txt && git status"),
        ("linked worktree", "mv \"$PWD\" ../main; cd ../main; git worktree add -q ../project", "git log | grep start"),
        (
            "autocrlf",
            "git config core.autocrlf true; rm src/b.txt; git checkout -q .",
            r"grep $'\r' src/b.txt && ! grep $'\r' far/c.txt",
        ),
        (
            "sparse",
            "git sparse-checkout set --sparse-index src",
            "test -f src/b.txt -a ! -e far && test \"$(git status -s)\" = ' M a.txt'",
        ),
        ("split index", "git update-index --split-index", "git ls-files | grep far/c.txt"),
    ] {
        let project = project();
        sh(&project, setup);
        let (files, state) = (project.files(), repository_state(&project));
        test(&project, &edit(), "grep new a.txt && echo broken >src/b.txt; exit 7").expect(1).says("status 7");
        assert_eq!(project.files(), files, "{kind}");

        test(&project, &edit(), &format!("grep new a.txt && ! grep broken src/b.txt && {finds}")).expect(0);
        assert_eq!((project.read("a.txt"), repository_state(&project)), ("new\n".into(), state), "{kind}");
        project.ap(&["undo"]).expect(0);
        assert_eq!(project.files(), files, "{kind}");
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs sh")]
fn a_project_may_be_a_folder_of_a_repository_or_a_submodule() {
    let project = project();
    sh(&project, "git clone -q . ../lib; git -c protocol.file.allow=always submodule -q add ../lib lib");
    let apply =
        |folder, edits: &str, check| project.pipe(&["apply", "--dir", folder, "--test", check], patch(edits)).expect(0);
    apply("src", &replace("b.txt", "b", "new"), "grep new b.txt && grep old ../a.txt");
    apply("lib", &edit(), "grep new a.txt && git diff --name-only | grep -x a.txt");
    test(&project, &replace("lib/far/c.txt", "c", "d"), "grep d lib/far/c.txt && grep new lib/a.txt src/b.txt")
        .expect(0);
}

#[test]
#[cfg_attr(windows, ignore = "needs mounts")]
fn the_files_that_a_check_rewrote_in_vain_are_named() {
    needs_mounts!();
    let project = project();
    project.write(".env", "old\n");
    let generate = "cp a.txt src/b.txt; echo fixed >a.txt; echo new >.env; touch far/c.txt log";
    test(&project, &edit(), generate).expect(0).says("the checks changed src/b.txt, a.txt. That is not kept");
    assert_eq!([project.read("a.txt"), project.read("src/b.txt")], ["new\n", "b\n"]);
}

#[test]
#[cfg_attr(windows, ignore = "needs mounts")]
fn each_trial_starts_from_the_checkout_but_for_caches() {
    needs_mounts!();
    let project = project();
    project.write(".env", "old\n");
    let rejected = [edit(), create("build/x", "x"), create("new/y", "y"), rename("far", "near"), delete("src/b.txt")];
    let litter = "test -f near/c.txt -a ! -e far -a ! -e src/b.txt && echo staged && rm .env && mkdir -p junk deps && \
                  touch build/CACHEDIR.TAG deps/CACHEDIR.TAG junk/file; rmdir src; ln -s \"$HOME\" src; chmod +x .gitignore; false";
    test(&project, &rejected.concat(), litter).expect(1).says("\nstaged\n");

    let list =
        "find . -name .git -prune -o -name .ap -prune -o -print | sort | xargs; test ! -x .gitignore -a ! -L src";
    test(&project, &create("z", "z"), list)
        .expect(0)
        .says("\n. ./.env ./.gitignore ./a.txt ./deps ./deps/CACHEDIR.TAG ./far ./far/c.txt ./src ./src/b.txt ./z\n");
    assert!(!project.home().join("b.txt").exists());
}

#[test]
#[cfg_attr(windows, ignore = "needs sh")]
fn the_folder_for_trials_can_be_deleted_and_leaves_no_trace_in_the_repository() {
    needs_mounts!();
    let project = project();
    for loss in ["true", "rm -rf ~/.local", "rm -rf ~/.local/share/ap/staging/*/upper"] {
        sh(&project, loss);
        project.pipe(&["apply", "--dry-run", "--test", "grep new a.txt && git status"], patch(&edit())).expect(0);
    }
    assert_eq!((project.read("a.txt"), project.git(&["worktree", "list"]).lines().count()), ("old\n".into(), 1));
}

#[test]
#[cfg_attr(windows, ignore = "needs sh")]
fn what_a_check_writes_to_a_linked_path_reaches_the_checkout() {
    needs_mounts!();
    let project = project();
    sh(&project, "mkdir deps .ap; echo old >deps/d; echo 1 >.env");
    project.write(".ap/config.toml", "[worktree]\nlink = ['deps', 'absent']\ncopy = ['.env']\n");
    test(&project, &edit(), "touch deps/made && echo 2 >.env").expect(0);
    assert!(project.path("deps/made").exists() && project.read(".env") == "1\n");
    test(&project, &replace("deps/d", "old", "new"), "grep new deps/d && exit 9").expect(1).says("status 9");
    assert_eq!(project.read("deps/d"), "old\n");
    project.write(".ap/config.toml", "[worktree]\nlink = ['../home']\n");
    test(&project, &create("3", "3"), "true").expect(2).says("line 2");
}

#[test]
fn a_projects_checks_run_only_while_trusted() {
    let project = project();
    project.write("change.ap", patch(&edit()));
    let apply = || project.ap(&["apply", "--test", "change.ap"]);
    apply().expect(2).says("no checks");
    project.write(".ap/config.toml", "[checks]\ncommands = ['touch ../home/ran', 'false', 'touch ../home/too-far']\n");
    apply().expect(1).says("check: touch ../home/ran").says("ap trust");
    assert!(!project.home().join("ran").exists());

    project.ap(&["trust"]).expect(0);
    apply().expect(1).says("`false` exited");
    assert!(project.home().join("ran").exists() && !project.home().join("too-far").exists());
    project.write(".ap/config.toml", "[checks]\ncommands = ['true']\n");
    apply().expect(1).says("ap trust");
    let result = project.ap(&["apply", "change.ap", "--json", "--test", "echo typed"]).expect(0).json();
    assert_eq!(result["checks"][0]["output"].as_str().unwrap().trim_end(), "typed");
}

#[test]
#[cfg_attr(windows, ignore = "needs sh")]
fn a_failure_reaches_the_chat_with_its_first_error_and_its_end() {
    let project = project();
    let check = "seq 50000; echo 'a.c:1: error: the cause'; seq 50000; echo \"key=[$OPENAI_API_KEY]\"; false";
    let mut apply = project.command(&["apply", "--quiet", "--test", check]);
    let run = Run::of(apply.env("OPENAI_API_KEY", "private"), Some(patch(&edit()).as_bytes())).expect(1);
    for told in [run, project.ap(&["followup"]).expect(0)] {
        let told = told.says("49999\n50000\na.c:1: error: the cause\n1\n").says("50000\nkey=[]\n");
        assert!(told.stdout.len() + told.stderr.len() < 14_000);
    }
    project.write(".ap/config.toml", "checks.timeout = 1");
    test(&project, &edit(), "sleep 60").expect(1).says("timed out after 1 s");
    project.ap(&["followup"]).expect(0).says("timed out");
}

#[test]
#[cfg_attr(windows, ignore = "needs sh")]
fn an_edit_made_during_the_check_is_not_overwritten() {
    needs_mounts!();
    let project = project();
    project.write("change.ap", patch(&edit()));
    sh(&project, "mkfifo ~/pipe");
    let mut editor = project.program("sh").args(["-c", "exec >~/pipe; echo mine >>a.txt"]).spawn().unwrap();
    project.ap(&["apply", "change.ap", "--test", "cat ~/pipe"]).expect(1).says("changed while");
    editor.wait().unwrap();
    assert_eq!(project.read("a.txt"), "old\nmine\n");
}

#[test]
fn a_patch_that_is_tested_in_place_is_rolled_back() {
    let test =
        |project: &Project, edits: &str, check| project.pipe(&["apply", "--in-place", "--test", check], patch(edits));
    let project = Project::new(&[("a.txt", "old\n"), ("b", "b\n"), ("c", "c\n")]);
    let (files, edits) = (project.files(), [edit(), create("new/n", "n"), rename("b", "moved"), delete("c")].concat());
    test(&project, &edits, "grep new a.txt && cat new/n moved && (cat c || exit 5)").expect(1).says("status 5");
    assert!(project.files() == files && !project.path("new").exists());
    project.ap(&["followup"]).expect(0).says("status 5");
    project.pipe(&["apply", "--dry-run", "--in-place", "--test", "true"], patch(&edits)).expect(2);
    test(&project, &edits, "true").expect(0);
    test(&project, &replace("a.txt", "new", "newer"), "echo other >a.txt && false").expect(1).says("still applied");
}

#[cfg(unix)]
#[test]
fn a_signal_during_a_check_ends_it_and_leaves_the_checkout() {
    needs_mounts!();
    for (has_git, signal) in [(true, Signal::INT), (true, Signal::KILL), (false, Signal::INT), (false, Signal::TERM)] {
        let project = if has_git { project() } else { Project::new(&[("a.txt", "old\n")]) };
        project.write("change.ap", patch(&edit()));
        sh(&project, "mkfifo ~/pipe");
        let files = project.files();
        let check = "exec 3>~/pipe; (sleep 20; echo survived >&3) & echo started; wait";
        let mut ap = project.command(&["apply", "change.ap", "--test", check]);
        let mut ap = ap.args((!has_git).then_some("--in-place")).stderr(Stdio::piped()).spawn().unwrap();
        let pipe = fs::File::open(project.home().join("pipe")).unwrap();
        let mut said = BufReader::new(ap.stderr.take().unwrap()).lines().map(Result::unwrap);
        assert!(said.any(|line| line == "started"));

        kill_process(Pid::from_child(&ap), signal).unwrap();
        // The pipe ends once every process of the check has.
        assert_eq!(std::io::read_to_string(pipe).unwrap(), "");
        assert_eq!(ap.wait().unwrap().code(), (signal != Signal::KILL).then_some(1));
        assert_eq!(project.files(), files);
        project.ap(&["apply", "change.ap", "--test", "grep new a.txt"]).expect(0);
    }
}

#[test]
fn what_a_check_prints_from_a_secret_file_stays_out_of_the_followup() {
    let project = project();
    project.write(".env", "DB_PASSWORD=swordfish\nLICENCE='ab12-cd34-ef56'\nMODE=debug\n");
    project.write("../home/error.txt", "cannot use swordfish or ab12-cd34-ef56 in debug\n");
    test(&project, &edit(), "cat ../home/error.txt && false").expect(1);
    let message = project.ap(&["followup"]).expect(0).says("cannot use AP_MASKED_").says("in debug").stdout;
    assert!(!message.contains("swordfish") && !message.contains("cd34"), "{message}");
}

#[test]
fn a_failed_check_tells_which_edits_it_ran_without() {
    let project = project();
    let edits = patch(&(edit() + &replace("src/b.txt", "bee", "B") + &replace("far/c.txt", "c", "C")));
    let arguments = ["apply", "--partial", "--skip", "3", "--reason", "-1 is wrong", "--test", "false"];
    project.pipe(&arguments, &edits).expect(1).says("without 1 refused edit");
    let followup = project.ap(&["followup"]).expect(0).says("With a part of your patch in place");
    followup.says("Edit 2, src/b.txt: the snippet matches nothing").says("edit 3 (far/c.txt, line 1): -1 is wrong");
    test(&project, &edit(), "false").expect(1);
    project.ap(&["followup"]).expect(0).says("With your patch in place");
}

#[test]
fn the_follow_up_names_files_as_the_model_knows_them() {
    let project = project();
    let file = Path::new("src").join("b.txt");
    let absolute = dunce::canonicalize(project.root()).unwrap().join(&file);
    project.write("../home/error.txt", format!("error in {}\n", absolute.display()));
    test(&project, &edit(), "cat ../home/error.txt && false").expect(1);
    project.ap(&["followup"]).expect(0).says(&format!("\nerror in {}\n", file.display()));
}
