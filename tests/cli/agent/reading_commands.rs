//! Commands that only read the worktree need no permission.

use serde_json::json;

use super::*;

/// Those of the commands that ran, with no terminal to ask on.
fn ran<'a>(project: &Project, arguments: &[&str], commands: &[&'a str]) -> Vec<&'a str> {
    let calls = Vec::from_iter(commands.iter().map(|command| ("run", json!({ "command": command }))));
    let (_, _, results) = called(project, arguments, &calls);
    commands.iter().zip(results).filter(|(_, result)| !result.starts_with("Denied")).map(|it| *it.0).collect()
}

fn git(project: &Project, arguments: &str) -> String {
    project.git(&Vec::from_iter(arguments.split(' '))).trim().into()
}

fn project_with_secrets() -> Project {
    let project = Project::new(&[
        ("src/greet.py", GREET),
        (".env", "TOKEN=Zq81mXv0pLr7Tt\n"),
        ("conf/app.yaml", "password: Xk29fjq0Lm4z\n"),
        ("private/plan.txt", "withheld\n"),
        (".apignore", "private/\n"),
        (".gitignore", "dump.sql\n"),
    ]);
    let project = project.committed();
    project.write("dump.sql", "ignored\n");
    project.write("src/greet.py", GREET.replace("hello", "hi"));
    std::os::unix::fs::symlink(project.home(), project.path("out")).unwrap();
    std::os::unix::fs::symlink(".env", project.path("alias")).unwrap();
    project
}

#[test]
fn commands_that_only_read_do_not_ask() {
    let commands = [
        "ls",
        "pwd && ls -la src .env",
        "git status --short",
        "git diff",
        "git diff HEAD -- src | head -20",
        "git --no-pager log --oneline -n 5; git branch --show-current",
        "git show --stat HEAD",
        "git diff HEAD --no-color -U1",
        "ls src 2>/dev/null; git status 2>&1 | head",
        "ls | sort -r | uniq -c",
        "cat ./src/greet.py | wc -l",
        "sed -n 1,2p src/greet.py",
        "grep -rn -A2 'def .*' src",
        "find . -name '*.py' -not -path './out/*'",
    ];
    for arguments in [&[][..], &["--in-place"]] {
        assert_eq!(ran(&project_with_secrets(), arguments, &commands), commands);
    }
}

#[test]
fn writing_running_and_leaving_the_project_still_ask() {
    let project = project_with_secrets();
    let home = format!("ls {}", project.home().display());
    let commands = [
        "ls >list",
        "ls 2>list",
        "cat <.env",
        "ls $(touch made)",
        "ls; touch made",
        "ls $HOME",
        "ls ~",
        "ls ..",
        "ls out",
        "ls out/",
        &home,
        "cd src && git status",
        "./ls",
        "GIT_PAGER=touch git log",
        "git -c core.pager=touch log",
        "git diff --output=made",
        "git diff --ext-diff",
        "git log --format=%G?",
        "git log '--format=%+G?'",
        "git diff --no-index .env src/greet.py",
        "git branch made",
        "git stash",
        "find . -delete",
        "find . -exec touch made ';'",
        "find out -name a",
        "sed -i 1d src/greet.py",
        "sed -n '1w made' src/greet.py",
        "tail -f src/greet.py",
        "sort -o made",
        "uniq src/greet.py made",
    ];
    assert_eq!(ran(&project, &[], &commands), [""; 0]);
}

#[test]
fn nothing_that_is_masked_or_withheld_is_read_without_asking() {
    let project = project_with_secrets();
    project.write("conf/app.yaml", "password: Pq71nnv5Rr2w\n");
    let hash = git(&project, "rev-parse HEAD:.env");
    // A name of digits, as the start of a hash can be.
    git(&project, &format!("tag 2623 {hash}"));
    let blob = format!("git show {hash}");
    let commands = [
        "cat .env",
        "cat .e*",
        "cat 2>/dev/null .env",
        "cat .env 2>&1",
        "cat alias",
        "grep - .env",
        "grep -c TOKEN=Z .env",
        "grep -r TOKEN",
        "grep -f .env src/greet.py",
        "grep -l 'password: P' conf/app.yaml",
        "grep -r password conf",
        "head private/plan.txt",
        "ls private",
        "cat dump.sql",
        "cat .git/config",
        "git diff",
        "git diff --stat -p",
        "git show",
        "git show HEAD -s -p",
        "git show --graph",
        "git log -p -- .env",
        "git log -p -- '*.txt'",
        "git log -STOKEN=Z",
        "git show HEAD:.env",
        &blob,
        "git show -U 2623",
        "git rev-parse ^2623",
    ];
    assert_eq!(ran(&project, &[], &commands), [""; 0]);
    assert_eq!(ran(&project, &[], &["git diff src", "git diff --stat"]).len(), 2);
}

#[test]
fn git_asks_where_it_would_run_a_program_of_the_project() {
    for setting in ["core.hooksPath hooks", "core.fsmonitor ./tool", "filter.a.clean ./tool", "diff.external ./tool"] {
        let project = project();
        project.write("hooks/post-index-change", "");
        git(&project, &format!("config {setting}"));
        assert_eq!(ran(&project, &[], &["git status", "ls"]), ["ls"], "{setting}");
    }
    let (outer, inner) = (project(), project());
    git(&outer, &format!("-c protocol.file.allow=always submodule add {} inner", inner.root().display()));
    assert_eq!(ran(&outer, &["--in-place"], &["git status"]), ["git status"]);
    git(&outer, "-C inner config core.fsmonitor ./tool");
    assert_eq!(ran(&outer, &["--in-place"], &["git status"]), [""; 0]);
    let no_repository = Project::new(&[("HEAD", "ref: refs/heads/a\n")]);
    assert_eq!(ran(&no_repository, &[], &["git status"]), [""; 0]);
    let no_repository = Project::new(&[("a.py", ""), (".env", "TOKEN=Zq81mXv0pLr7Tt\n")]);
    assert_eq!(ran(&no_repository, &[], &["git diff a.py .env"]), [""; 0]);
}

#[test]
fn a_program_that_the_model_puts_on_the_path_never_runs_unasked() {
    for program in ["bash", "grep", "git-lfs", "ls"] {
        let project = Project::new(&[("greet.py", GREET), (".gitignore", ".venv/\n")]).committed();
        project.write(".venv/bin/python", "");
        let (file, run) = (format!(".venv/bin/{program}"), |command| json!({ "command": command }));
        let diff = format!(
            "diff --git a/{file} b/{file}\nnew file mode 100755\n--- /dev/null\n+++ b/{file}\n@@ -0,0 +1 @@\n+#!/bin/sh\n"
        );
        let looking = || Answer::default().and_call("run", run("ls")).and_call("run", run("git status"));
        let planting = Answer::default().and_call("patch", json!({ "patch": diff }));
        let server = Server::new([looking(), planting, looking(), Answer::text("Done.")]);
        let path = format!("{}:{}", project.path(".venv/bin").display(), std::env::var("PATH").unwrap());
        Run::of(command(&project, &server, "compatible/m", &["Look"]).env("PATH", path), None).expect(0);
        let request = &server.requests()[3];
        let results = request.messages().iter().filter(|message| message["role"] == "tool");
        let denied = Vec::from_iter(results.map(|result| result["content"].as_str().unwrap().starts_with("Denied")));
        assert_eq!(denied, [false, false, false, true, true], "{program}");
    }
}

#[test]
fn a_deny_rule_and_grants_stored_by_the_first_release_hold_as_they_did() {
    let project = project();
    write_user_settings(&project, "permissions.deny = ['git log']");
    let root = project.path("").canonicalize().unwrap();
    let stored = json!({"version": 1, "grants": ["touch *"], "projects": {root.to_str().unwrap(): {"trusted": [], "grants": ["touch a"]}}});
    std::fs::write(project.home().join(".config/ap/decisions.json"), stored.to_string()).unwrap();
    assert_eq!(ran(&project, &[], &["git log", "touch *", "touch a", "touch a b"]), ["touch *", "touch a"]);
}

#[test]
fn the_sessions_own_check_runs_without_asking_unless_a_rule_denies_it() {
    let project = project();
    project.write("check", "echo checked\n");
    let calls = ["sh check", "sh check more", "sh check; touch made"].map(|it| ("run", json!({ "command": it })));
    let (_, _, results) = called(&project, &["--test", "sh check"], &calls);
    assert!(results[0].starts_with("checked") && results[1..].iter().all(|it| it.starts_with("Denied")), "{results:?}");
    write_user_settings(&project, "permissions.deny = ['sh check']");
    assert!(called(&project, &["--test", "sh check"], &calls[..1]).2[0].starts_with("Denied"));
}
