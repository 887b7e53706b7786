//! What only Windows has: `cmd`, backslashes, files that are held open, and no executable bit.
#![cfg(windows)]

use std::fs::{self, File};
use std::os::windows::fs::OpenOptionsExt;
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};
use std::{env, thread};

use serde_json::json;

use crate::agent::{GREET, agent, called, command, edit, worktree, write_user_settings};
use crate::model_server::{Answer, Server};
use crate::staged::{create, delete, rename, replace, sh};
use crate::support::{Project, Run, patch};

const FILE_SHARE_READ: u32 = 1;

fn project() -> Project {
    Project::new(&[("a.txt", "old\n"), ("src/b.txt", "old\n"), ("src/sub/private.txt", "old\n")])
}

fn change(path: &str) -> String {
    patch(&replace(path, "old", "new"))
}

fn hold(path: &Path, share_mode: u32) -> File {
    File::options().read(true).share_mode(share_mode).open(path).unwrap()
}

fn make_read_only(path: &Path) {
    let mut permissions = fs::metadata(path).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(path, permissions).unwrap();
    assert!(File::options().write(true).open(path).is_err());
}

/// The file's 8.3 name, or its own where the disk keeps none.
fn short_name(project: &Project, name: &str) -> String {
    let listing = sh(project, "dir /a /x");
    let before = listing.lines().find_map(|line| line.strip_suffix(&format!(" {name}"))).unwrap();
    before.split_whitespace().last().filter(|short| short.contains('~')).unwrap_or(name).into()
}

fn wait_until(what: &str, is_so: impl Fn() -> bool) {
    let started = Instant::now();
    while !is_so() {
        assert!(started.elapsed() < Duration::from_secs(60), "{what}");
        thread::sleep(Duration::from_millis(20));
    }
}

#[test]
fn the_agents_commands_are_judged_as_cmd_reads_them() {
    let project = crate::agent::project();
    write_user_settings(&project, "[permissions]\nallow = ['echo']\ndeny = ['git branch']");
    let run = |line: &str| ("run", json!({"command": line}));
    let lines = [r#"echo "a & b" %"#, "echo 'x & md made & y'"];
    let (_, _, results) = called(&project, &[], &lines.map(run));
    assert!(results[0].starts_with("\"a & b\"") && results[1].starts_with("Denied"), "{results:?}");
    assert!(!worktree(&project).join("made").exists());

    let lines = ["git.exe branch x", "GIT branch x", "cmd /c git branch x", "set NoDefaultCurrentDirectory"];
    let (_, _, results) = called(&project, &["--allow-all"], &lines.map(run));
    assert!(results[..3].iter().all(|result| result.starts_with("Denied")), "{results:?}");
    assert!(results[3].contains("InExePath=1"), "{results:?}");
    assert_eq!(project.git(&["branch", "--list", "x"]), "");
}

#[test]
fn quotes_reach_a_check_as_they_were_typed() {
    let project = project();
    project.write("my tools/check.cmd", "@echo %* >seen\r\n");
    project.pipe(&["apply", "--test", r#""my tools\check.cmd" "a b" c"#], change("a.txt")).expect(0);
    assert_eq!(project.read("seen").trim(), r#""a b" c"#);
}

#[test]
fn a_check_of_which_cmd_would_run_a_part_does_not_pass() {
    let project = project();
    project.pipe(&["apply", "--test", "exit 0\nexit 1"], change("a.txt")).expect(3).says("only the first line");
    assert_eq!(project.read("a.txt"), "old\n");
}

#[test]
fn a_formatter_gets_names_that_cmd_would_expand() {
    let project = project();
    let edits = patch(&create("%OS% & b", "text"));
    let mut apply = project.command(&["apply", "--formatter", "git hash-object {files}", "--test", "exit 0"]);
    Run::of(apply.env("OS", "other"), Some(edits.as_bytes())).expect(0);
    assert_eq!(project.read("%OS% & b"), "text\n");
}

#[test]
fn an_editor_in_quotes_is_opened_on_the_patch() {
    let project = project();
    project.write("my tools/editor.cmd", "@if %1==\"a b\" copy /y edited.ap %2 >nul\r\n");
    project.write("edited.ap", patch(&replace("a.txt", "old", "edited")));
    project.write("answer.ap", change("a.txt"));
    let mut review = project.command(&["review", "answer.ap", "--yes"]);
    Run::of(review.env("EDITOR", r#""my tools\editor.cmd" "a b""#), None).expect(0);
    assert_eq!(project.read("a.txt"), "edited\n");
}

#[test]
fn a_folder_is_excluded_however_windows_spells_it() {
    let project = project();
    let absolute = project.root().join(r"src\sub").display().to_string();
    for exclude in [r".\src\sub\", r"src\sub", r"src\sub\*.txt", r"SRC\Sub\", r"**\sub\", &absolute] {
        let pack = project.ap(&["context", ".", "--exclude", exclude]).expect(0).stdout;
        assert!(pack.contains("src/b.txt") && !pack.contains("private.txt"), "{exclude}: {pack}");
    }
    let pack = project.ap(&["context", r".\src\**\*.txt", r"!src\sub\"]).expect(0).stdout;
    assert!(pack.contains("src/b.txt") && !pack.contains("private.txt"), "{pack}");
}

#[test]
fn a_read_only_file_stops_nothing() {
    let project = crate::agent::project();
    project.write("a.txt", "old\n");
    project.write("src/locked", "locked\n");
    make_read_only(&project.path("src/locked"));
    project.pipe(&["apply", "--test", "exit 0"], change("a.txt")).expect(0);
    agent(&project, &Server::new([edit("hello", "hi")]), &["Say hi"]).expect(0);
    let folder = worktree(&project);
    project.ap(&["merge", "--yes"]).expect(0);
    assert_eq!(project.read("greet.py"), GREET.replace("hello", "hi"));
    project.ap(&["discard", "--merged"]).expect(0);
    assert!(!folder.exists());

    project.pipe(&["apply", "--force"], patch(&delete("src"))).expect(0);
    project.ap(&["undo"]).expect(0);
    assert!(fs::metadata(project.path("src/locked")).unwrap().permissions().readonly());
}

#[test]
fn a_command_that_only_reads_creates_nothing() {
    let project = project();
    for arguments in [&["check"][..], &["diff"], &["apply", "--dry-run"], &["log"]] {
        project.pipe(arguments, change("a.txt")).expect(0);
        assert!(!project.path(".ap").exists(), "{arguments:?}");
    }
}

#[test]
fn a_file_that_is_held_open_for_a_moment_is_waited_for() {
    let project = project();
    let held = hold(&project.path("a.txt"), FILE_SHARE_READ);
    thread::scope(|scope| {
        let apply = scope.spawn(|| project.pipe(&["apply"], change("a.txt")));
        wait_until("the apply begins", || project.path(".ap/state/pending").exists() || apply.is_finished());
        thread::sleep(Duration::from_millis(200));
        drop(held);
        apply.join().unwrap().expect(0);
    });
    assert_eq!(project.read("a.txt"), "new\n");
}

#[test]
fn a_file_that_stays_open_fails_its_own_patch_and_no_other() {
    for (edits, share_mode) in
        [(replace("a.txt", "old", "new"), FILE_SHARE_READ), (delete("a.txt"), FILE_SHARE_READ), (delete("a.txt"), 0)]
    {
        let project = project();
        let before = project.files();
        let held = hold(&project.path("a.txt"), share_mode);
        let edits = patch(&[replace("src/b.txt", "old", "lost"), edits].concat());
        project.pipe(&["apply"], edits).expect(3).says("a.txt").says("has it open");
        project.pipe(&["apply"], change("src/b.txt")).expect(0);
        project.ap(&["undo"]).expect(0);
        drop(held);
        assert_eq!(project.files(), before);
    }
}

#[test]
fn a_change_of_mode_is_not_reported_as_made() {
    let project = project();
    for (modes, sign) in [("old mode 100644\nnew mode 100755", "+x"), ("old mode 100755\nnew mode 100644", "-x")] {
        let diff = format!("diff --git a/a.txt b/a.txt\n{modes}\n");
        project.pipe(&["apply"], &diff).expect(0).says(&format!("--chmod={sign}")).says("Nothing changed");
        assert_eq!(project.pipe(&["apply", "--json"], &diff).expect(0).json()["edits"][0]["status"], "skipped");
    }
    let script = "diff --git a/run b/run\nnew file mode 100755\n--- /dev/null\n+++ b/run\n@@ -0,0 +1 @@\n+true\n";
    let run = project.pipe(&["apply"], script).expect(0).says("--chmod=+x");
    assert!(!run.stdout.contains("755") && project.read("run") == "true\n");
}

#[test]
fn an_mcp_server_may_be_a_batch_file() {
    let project = crate::agent::project();
    fs::write(project.home().join("npx.cmd"), format!("@\"{}\" %*\r\n", env!("CARGO_BIN_EXE_ap"))).unwrap();
    write_user_settings(&project, "[mcp.own]\ncommand = 'npx'\nargs = ['mcp']");
    let server = Server::new([Answer::text("Done.")]);
    let path = format!("{};{}", project.home().display(), env::var("PATH").unwrap());
    let run = Run::of(command(&project, &server, crate::agent::MODEL, &["Look"]).env("PATH", path), None).expect(0);
    assert!(server.requests()[0].tools().iter().any(|tool| tool.starts_with("mcp__own__")), "{}", run.stderr);
}

#[test]
fn nothing_outlives_a_check_or_a_killed_ap() {
    for is_killed in [false, true] {
        let project = project();
        // It keeps `held` open until it is ended, or else until the project is deleted.
        project.write("linger.cmd", "@echo off\r\necho >started\r\n:again\r\nif exist started goto again\r\n");
        let awaited = if is_killed { "never" } else { "started" };
        let check =
            format!("@start /b cmd /c \"linger.cmd >held\"\r\n:again\r\n@if not exist {awaited} goto again\r\n");
        project.write("check.cmd", check);
        project.write("answer.ap", change("a.txt"));
        let mut apply = project.command(&["apply", "answer.ap", "--test", "check.cmd"]);
        let mut ap = apply.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        wait_until("the check starts", || project.path("started").exists());
        let is_free = || File::options().read(true).share_mode(0).open(project.path("held")).is_ok();
        if is_killed {
            assert!(!is_free());
            ap.kill().unwrap();
        }
        assert_eq!(ap.wait().unwrap().success(), !is_killed);
        wait_until("what the check started ends", is_free);
    }
}

#[test]
fn a_linked_file_needs_no_right_to_make_links() {
    let project = Project::new(&[("app/.env.local", "shared\n"), (".gitignore", ".env.local\n")]).committed();
    write_user_settings(&project, "[worktree]\nlink = ['app/.env.local']");
    called(&project, &["--allow-all"], &[("run", json!({"command": r"echo more>>app\.env.local"}))]);
    assert_eq!(project.read("app/.env.local"), "shared\nmore\r\n");
}

#[test]
fn files_in_folders_are_known_by_gits_names_for_them() {
    let project = project().committed();
    let calls = [("run", json!({"command": r"echo agent>src\b.txt& del src\sub\private.txt"}))];
    called(&project, &["--allow-all"], &calls);
    project.ap(&["merge", "--yes", "--commit"]).expect(0);
    assert_eq!(project.git(&["show", "--format=", "--name-status"]), "M\tsrc/b.txt\nD\tsrc/sub/private.txt\n");
    assert_eq!(project.git(&["status", "--short"]), "");
}

#[test]
fn a_job_is_read_and_stopped_and_ends_with_the_run() {
    let project = crate::agent::project();
    let held = project.home().join("held");
    let serve = format!("@echo up\r\n@sleep 600 >\"{}%1\"\r\n", held.display());
    project.write("serve.cmd", serve);
    let start = |line: &str| ("run", json!({"command": line, "background": true}));
    let calls =
        [start(r".\serve.cmd 1"), start(r".\serve.cmd 2"), ("job", json!({"id": 1, "stop": true})), start("exit 4")];
    let (_, _, denied) = called(&project, &[], &calls[..1]);
    assert!(denied[0].starts_with("Denied"), "{denied:?}");
    let (_, _, results) = called(&project, &["--allow-all"], &calls);
    let expected =
        ["up\nJob 1 is running.", "up\nJob 2 is running.", "Job 1 was stopped.", "Job 3 exited with status 4."];
    assert_eq!(results, expected);
    for name in ["held1", "held2"] {
        wait_until("the job ends", || File::options().read(true).share_mode(0).open(held.with_file_name(name)).is_ok());
    }
}

#[test]
fn the_agents_checks_are_repeated_by_the_merge_or_run_in_place() {
    let project = crate::agent::project();
    let check = "if exist breaks (exit 1) else (grep hi greet.py)";
    let server = Server::new([edit("hello", "hi"), edit("bye", "ciao")]);
    agent(&project, &server, &["Say hi", "--json", "--test", check]).expect(1).says(r#""ending":"unverified""#);
    project.write("breaks", "");
    project.ap(&["merge", "--yes"]).expect(1).says("check-failed");
    assert_eq!(project.read("greet.py"), GREET);
    fs::remove_file(project.path("breaks")).unwrap();
    project.ap(&["merge", "--yes"]).expect(0).says("Passed");

    agent(&project, &server, &["Say ciao", "--in-place", "--test", "grep ciao greet.py"])
        .expect(0)
        .says("check passed");
    assert_eq!(project.read("greet.py"), GREET.replace("hello", "hi").replace("bye", "ciao"));
}

#[test]
fn the_agent_runs_no_batch_file_of_the_project_for_a_bare_name() {
    let project = crate::agent::project();
    project.write("git.bat", "@echo the project's\r\n");
    let variable = "NoDefaultCurrentDirectoryInExePath";
    let calls = [format!("set {variable}"), "git version".into()].map(|line| ("run", json!({"command": line})));
    let (_, _, results) = called(&project, &["--allow-all"], &calls);
    assert!(results[0].starts_with(&format!("{variable}=1")), "{results:?}");
    // The `cmd` of Wine 8 ignores the variable.
    let by_hand = Run::of(project.program("cmd").args(["/c", "git", "version"]).env(variable, "1"), None);
    assert_eq!(results[1].lines().next(), by_hand.stdout.lines().next());
}

#[test]
fn no_other_name_of_a_withheld_file_uncovers_it() {
    let project = crate::agent::project();
    project.write(".apignore", "hidden notes.txt\n");
    project.write("hidden notes.txt", "private words\n");
    project.write(".env", "NOTE=private words\n");
    let withheld = [".env", "hidden notes.txt", ".apignore"];
    let names = withheld.map(|name| [short_name(&project, name), name.to_uppercase()]);
    let calls = names.as_flattened().iter().flat_map(|name| {
        [("read", json!({"path": name})), ("patch", json!({"patch": patch(&rename(name, "open.txt"))}))]
    });
    let (_, _, results) = called(&project, &[], &Vec::from_iter(calls));
    let uncovers = |result: &String| result.contains("private words") || result.starts_with("Applied");
    assert!(!results.iter().any(uncovers), "{names:?}: {results:#?}");
}

#[test]
fn a_short_name_means_the_file_that_has_it() {
    let project = Project::new(&[("long name.txt", "one\ntwo\n"), (".git/HEAD", "")]);
    let [file, git] = ["long name.txt", ".git"].map(|name| short_name(&project, name));
    project.pipe(&["apply"], patch(&create(&format!("{git}/hook"), "x"))).expect(1).says("leads into `.git`");
    let edits = [replace("long name.txt", "one", "1"), replace(&file, "two", "2")];
    project.pipe(&["apply"], patch(&edits.concat())).expect(0);
    assert_eq!(project.files(), [("long name.txt".into(), "1\n2\n".into())].into());
}
