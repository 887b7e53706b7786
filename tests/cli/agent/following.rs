//! A session and the checkout: what its commands see, the user's edits, and work in place.

use std::fs;

use serde_json::json;

use super::sessions::states;
use super::*;
use crate::staged::{replace, sh};
use crate::support::needs_mounts;
#[cfg(target_os = "linux")]
use crate::verdicts::{FINDS_ALL, SURROUNDINGS};

fn run(script: &str) -> Answer {
    Answer::call("run", json!({"command": script}))
}

fn done() -> Answer {
    Answer::text("Done.")
}

fn new_text() -> Answer {
    Answer::text(patch(&replace("a.txt", "old", "new")))
}

#[cfg(target_os = "linux")]
fn surrounded() -> Project {
    let project =
        Project::new(&[("a.txt", "old\n"), ("pkg/b.txt", "b\n"), (".gitignore", "deps/\n.env\n")]).committed();
    sh(&project, SURROUNDINGS);
    project
}

#[cfg(target_os = "linux")]
#[test]
fn commands_and_checks_see_the_sessions_files_with_all_else_that_the_checkout_has() {
    needs_mounts!();
    for is_root in [true, false] {
        let project = surrounded();
        project.write("pkg/deps/kept", "1\n");
        let files = project.files();
        let server = Server::new([
            run("rm -r pkg; echo more >>deps/lib/d"),
            run("test ! -e pkg/b.txt && mkdir -p pkg && echo file >pkg/b.txt"),
            new_text(),
        ]);
        let check = format!("{FINDS_ALL} && grep more deps/lib/d && grep file pkg/b.txt");
        let agent = command(&project, &server, MODEL, &["Work", "--allow-all", "--test", &check]);
        Run::of(&mut if is_root { agent } else { project.unprivileged(&agent) }, None).expect(0).says("check passed");
        assert_eq!(project.files(), files);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_that_a_patch_deleted_is_gone_for_the_check() {
    needs_mounts!();
    let project = surrounded();
    let server = Server::new([Answer::text(patch("@ FILE\na.txt\n@ DELETE\n@ FILE\npkg\n@ DELETE"))]);
    agent(&project, &server, &["Work", "--test", "test ! -e a.txt -a ! -e pkg -a -e .env"]).expect(0);
}

#[cfg(target_os = "linux")]
#[test]
fn what_the_user_has_built_since_does_not_pass_for_the_sessions_build() {
    needs_mounts!();
    let project = surrounded();
    project.write("Makefile", "deps/built: a.txt\n\tcp a.txt $@\n");
    let server = Server::new([new_text(), run("make -s && cat deps/built"), done()]);
    agent(&project, &server, &["Work"]).expect(0);
    sh(&project, "make");
    agent(&project, &server, &["--resume", "1", "Build", "--allow-all"]).expect(0);
    assert!(server.requests()[2].last().starts_with("new\n"), "{}", server.requests()[2].last());
}

#[cfg(target_os = "linux")]
#[test]
fn without_mounts_the_agent_claims_no_pass_and_the_merge_tests_in_place() {
    let project = surrounded();
    let check = "grep old $HOME/../project/a.txt";
    let server = Server::new([new_text()]);
    let agent = command(&project, &server, MODEL, &["Work", "--json", "--test", check]);
    let ended = Run::of(&mut project.without_mounts(&agent), None).expect(1).says(r#""ending":"unverified""#);
    assert!(!ended.stdout.contains(r#""passed":true"#));
    let merge = project.command(&["merge", "--yes"]);
    Run::of(&mut project.without_mounts(&merge), None).expect(1).says("check-failed");
    assert_eq!((project.read("a.txt"), states(&project)), ("old\n".into(), vec!["1 unmerged".into()]));
}

#[cfg(target_os = "linux")]
#[test]
fn a_check_that_cannot_start_ends_the_run_and_is_not_sent_to_the_model() {
    needs_mounts!();
    let (project, server) = (project(), Server::new([edit("hello", "hi")]));
    agent(&project, &server, &["Work", "--test", "no-such-program"]).expect(3).says("check-not-started");
    project.ap(&["agent", "--resume", "--test", "grep hi greet.py"]).expect(0).says("check passed");
    assert_eq!(server.requests().len(), 1);
}

#[cfg(target_os = "linux")]
#[test]
fn git_shows_the_model_all_uncommitted_work_and_no_untouched_file() {
    needs_mounts!();
    let project = Project::new(&[(".gitattributes", "*.bat eol=crlf\n*.big filter=store\n"), ("a.txt", "old\n")]);
    sh(&project, "printf 'x\\r\\n' >run.bat; echo data >x.big; echo 1 >mine");
    // Like that of LFS, the filter writes in the repository.
    project.git(&["config", "--global", "filter.store.clean", "tee .git/stored | cksum"]);
    project.git(&["config", "--global", "filter.store.required", "true"]);
    let project = project.committed();
    sh(&project, "echo 2 >mine; echo 1 >untracked");
    let script = "echo new >a.txt; git status --short; git stash || git diff --stat | tail -1";
    let (_, _, results) = called(&project, &["--allow-all"], &[("run", json!({"command": script}))]);
    assert!(results[0].starts_with(" M a.txt\n M mine\n?? untracked\n"), "{results:?}");
    assert!(results[0].contains("2 files changed"), "{results:?}");
}

#[test]
fn a_turn_takes_in_the_users_edits_and_tells_the_model() {
    let project = project();
    let server = Server::new([edit("hello", "hi"), edit("hey", "hey there")]);
    agent(&project, &server, &["Say hi"]).expect(0);
    project.ap(&["merge", "--yes"]).expect(0);
    project.write("greet.py", GREET.replace("hello", "hey"));
    project.write("added/new.txt", "mine\n");
    project.write(".env", "TOKEN=swordfish-1234\n");

    project.ap(&["agent", "--resume", "More"]).expect(0).says("Took in your changes to 3 files");
    let told = server.requests()[1].text();
    assert!(told.contains("+    return 'hey'") && told.contains("+mine") && !told.contains("swordfish"), "{told}");
    assert_eq!(project.ap(&["merge", "--yes", "--json"]).expect(0).json()["files"].as_array().unwrap().len(), 1);
    assert_eq!(project.read("greet.py"), GREET.replace("hello", "hey there"));
}

#[test]
fn going_back_in_a_session_never_reverts_the_users_edits() {
    let restore = Answer::call("checkpoint", json!({"action": "restore", "name": "start"}));
    for (replies, lines) in [(vec![done()], "Look\n/undo\n"), (vec![restore, done()], "Start over\n")] {
        let project = project();
        agent(&project, &Server::new([edit("hello", "hi")]), &["Say hi"]).expect(0);
        project.write("greet.py", GREET.replace("bye", "ciao"));
        project.write("new.txt", "mine\n");
        piped(&project, &Server::new(replies), &["--resume", "1"], lines).expect(0);
        project.ap(&["merge", "--yes"]).expect(0).says("nothing to merge");
    }
}

#[test]
fn work_whose_merge_is_undone_after_a_later_turn_is_unmerged_again() {
    let project = project();
    let server = Server::new([edit("hello", "hi"), done(), done()]);
    agent(&project, &server, &["Say hi"]).expect(0);
    project.ap(&["merge", "--yes"]).expect(0);
    project.write("new.txt", "mine\n");
    project.ap(&["agent", "--resume", "Look"]).expect(0);
    project.ap(&["undo"]).expect(0);
    project.ap(&["agent", "--resume", "Look again"]).expect(0);
    project.ap(&["merge", "--yes"]).expect(0);
    assert_eq!([project.read("greet.py"), project.read("new.txt")], [GREET.replace("hello", "hi"), "mine\n".into()]);
}

#[test]
fn a_conflict_is_handed_to_the_agent_and_no_marker_is_merged() {
    let project = project();
    let resolved = GREET.replace("hello", "hi, hey");
    let rewrite = patch(&format!("@ FILE\ngreet.py\n@ RECREATE\n@ content\n{resolved}"));
    let server = Server::new([edit("hello", "hi"), done(), Answer::text(rewrite)]);
    agent(&project, &server, &["Say hi"]).expect(0);
    project.write("greet.py", GREET.replace("hello", "hey"));
    project.ap(&["merge", "--yes"]).expect(1).says("--resolve");

    project.ap(&["merge", "--yes", "--resolve"]).expect(1).says("markers of a conflict");
    assert!(server.requests()[1].text().contains("greet.py: we changed the same place"));
    let marked = in_worktree(&project, "greet.py");
    assert!(marked.contains("'hi'") && marked.contains("'hey'"), "{marked}");
    project.ap(&["merge", "--yes", "--resolve"]).expect(0);
    assert_eq!(project.read("greet.py"), resolved);
}

#[cfg(target_os = "linux")]
#[test]
fn a_merge_repeats_the_checks_only_if_the_files_have_changed_since() {
    needs_mounts!();
    let project = project();
    let check = "grep hi greet.py && test ! -e breaks";
    agent(&project, &Server::new([edit("hello", "hi")]), &["Say hi", "--test", check]).expect(0);
    assert!(!project.ap(&["merge", "--yes"]).expect(0).stderr.contains("check:"));
    project.ap(&["undo"]).expect(0);

    project.write("breaks", "");
    project.ap(&["merge", "--yes"]).expect(1).says("check-failed");
    assert_eq!(project.read("greet.py"), GREET);
    fs::rename(project.path("breaks"), project.path("harmless")).unwrap();
    project.ap(&["merge", "--yes", "--commit"]).expect(0).says("Passed").says("Committed");
    assert_eq!(project.git(&["show", "--format=%s", "--name-only"]), "Say hi\n\ngreet.py\n");
}

#[cfg(target_os = "linux")]
#[test]
fn in_place_each_step_is_an_entry_of_the_history() {
    for has_mounts in [true, false] {
        let project = surrounded();
        let before = project.files();
        let make = run("(umask 077; mkdir made; echo 1 >made/key); echo c >pkg/b.txt");
        let server = Server::new([make, run("echo 2 >made/key"), new_text()]);
        let agent = command(&project, &server, MODEL, &["Work", "--in-place", "--allow-all", "--test", FINDS_ALL]);
        Run::of(&mut if has_mounts { agent } else { project.without_mounts(&agent) }, None)
            .expect(0)
            .says("check passed");
        let texts = || ["a.txt", "made/key", "pkg/b.txt"].map(|path| project.read(path)).concat();
        assert_eq!((texts(), sh(&project, "stat -c %a made/key")), ("new\n2\nc\n".into(), "600\n".into()));
        for expected in ["old\n2\nc\n", "old\n1\nc\n"] {
            project.ap(&["undo"]).expect(0);
            assert_eq!(texts(), expected);
        }
        project.ap(&["undo"]).expect(0);
        assert_eq!(project.files(), before);
        agent_resumes_without_redoing(&project);
    }
}

fn agent_resumes_without_redoing(project: &Project) {
    let before = project.files();
    agent(project, &Server::new([done()]), &["--resume", "1", "Look", "--in-place", "--test", "true"]).expect(0);
    assert_eq!(project.files(), before);
}

#[cfg(target_os = "linux")]
#[test]
fn a_formatter_changes_only_the_files_that_the_session_changed() {
    needs_mounts!();
    let project = surrounded();
    write_user_settings(&project, "checks.formatter = 'sed -i s/^/formatted-/ a.txt pkg/b.txt'");
    agent(&project, &Server::new([new_text()]), &["Work", "--test", "grep -x formatted-new a.txt"]).expect(0);
    project.ap(&["merge", "--yes"]).expect(0);
    assert_eq!([project.read("a.txt"), project.read("pkg/b.txt")], ["formatted-new\n", "b\n"]);
}

#[test]
fn a_session_that_changed_nothing_leaves_no_worktree_and_can_go_on() {
    let project = project();
    let server = Server::new([Answer::text("It greets."), edit("hello", "hi")]);
    agent(&project, &server, &["What does it do?"]).expect(0);
    assert!(!worktree(&project).exists());
    assert_eq!(project.git(&["worktree", "list"]).lines().count(), 1);
    project.ap(&["agent", "--resume", "Say hi"]).expect(0);
    project.ap(&["merge", "--yes"]).expect(0);
    assert_eq!(project.read("greet.py"), GREET.replace("hello", "hi"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_refused_write_names_the_sandbox_and_the_user_can_allow_it() {
    let project = project();
    fs::create_dir(project.home().join("out")).unwrap();
    let write = || called(&project, &["--allow-all"], &[("run", json!({"command": "touch ~/out/file"}))]).0;
    project.write(".ap/config.toml", "permissions.writable = ['~/out']");
    write().says("The sandbox may be the cause");
    assert!(!project.home().join("out/file").exists());
    write_user_settings(&project, "permissions.writable = ['~/out']");
    write();
    assert!(project.home().join("out/file").exists());
}

#[test]
fn a_huge_diff_is_shortened_unless_it_is_asked_for() {
    let project = project();
    project.write("lines", String::from_iter((1..=300).map(|number| format!("{number}\n"))));
    project.write("litter.cmd", "@for /l %%n in (1,1,100) do @copy lines file%%n >nul\r\n");
    let script = if cfg!(windows) { r".\litter.cmd" } else { "for n in $(seq 100); do cp lines file$n; done" };
    let litter = json!({"command": script});
    let shown = called(&project, &["--allow-all"], &[("run", litter)]).0.says("98 more files");
    assert!(shown.stdout.lines().count() < 500);
    assert!(project.ap(&["merge", "--dry-run"]).expect(0).stdout.lines().count() > 30_000);
    assert!(project.ap(&["merge", "--yes"]).expect(0).says("100 files changed").stdout.lines().count() < 500);
}

#[cfg(target_os = "linux")]
#[test]
fn a_chance_read_of_the_users_file_costs_another_run_and_a_server_the_verdict() {
    needs_mounts!();
    let reader = "read -r _ <~/ask; cat a.txt >/dev/null; echo >~/answer";
    let ask_once = "test -e $TMPDIR/asked || { touch $TMPDIR/asked; echo >~/ask; cat ~/answer; }";
    // The second check stands for one whose server answers from memory.
    for (test, status) in [("grep new a.txt", 0), ("true", 1)] {
        let project = surrounded();
        sh(&project, "mkfifo ~/ask ~/answer");
        write_user_settings(&project, "permissions.writable = ['~/ask']");
        let mut reader = project.program("sh").args(["-c", reader]).spawn().unwrap();
        let check = format!("{ask_once}; {test}");
        let ended = agent(&project, &Server::new([new_text()]), &["Work", "--test", &check]).expect(status);
        assert_eq!(ended.says("so it runs again").stderr.contains("check passed"), status == 0);
        reader.wait().unwrap();
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_pass_that_needed_the_sessions_own_ignored_files_is_not_merged_on_trust() {
    needs_mounts!();
    let project = surrounded();
    let server = Server::new([run("echo 2 >.env"), new_text()]);
    agent(&project, &server, &["Work", "--allow-all", "--test", "grep 2 .env"]).expect(0).says("such as .env");
    project.ap(&["merge", "--yes"]).expect(1).says("check-failed");
    project.ap(&["merge", "--yes", "--no-test"]).expect(0);
}

#[cfg(target_os = "linux")]
#[test]
fn without_mounts_a_check_that_needs_ignored_files_is_left_to_the_merge() {
    for check in ["deps/check", "grep dep deps/lib/d"] {
        let project = surrounded();
        sh(&project, "echo 'grep new a.txt' >deps/check; chmod +x deps/check");
        let server = Server::new([new_text(), done()]);
        Run::of(&mut project.without_mounts(&command(&project, &server, MODEL, &["Work", "--test", check])), None)
            .expect(1);
        Run::of(&mut project.without_mounts(&project.command(&["merge", "--yes"])), None).expect(0).says("Passed");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn what_a_check_wrote_does_not_hide_the_users_newer_ignored_file() {
    needs_mounts!();
    let project = surrounded();
    let server = Server::new([new_text(), Answer::text(patch(&replace("a.txt", "new", "newer"))), done()]);
    agent(&project, &server, &["Work", "--test", "echo check >deps/lib/d; sleep 0.02"]).expect(0);
    project.write("deps/lib/d", "reinstalled\n");
    agent(&project, &server, &["--resume", "1", "Go on", "--test", "grep reinstalled deps/lib/d"]).expect(0);
}

#[cfg(target_os = "linux")]
#[test]
fn the_checks_of_every_apply_guard_the_merge_of_a_failed_session() {
    let project = surrounded();
    write_user_settings(&project, "[checks]\ncommands = ['grep old a.txt']\nalways = true\n");
    agent(&project, &Server::new([new_text(), done()]), &["Work"]).expect(1);
    project.ap(&["merge", "--yes"]).expect(1).says("check-failed");
    assert_eq!(project.read("a.txt"), "old\n");
    project.ap(&["merge", "--yes", "--no-test"]).expect(0);
}
