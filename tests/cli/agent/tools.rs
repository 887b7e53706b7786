use serde_json::json;

use super::*;
use crate::model_server::MODELS;
use crate::support::needs_mounts;

/// The results of one reply's calls.
fn results(project: &Project, arguments: &[&str], calls: &[(&str, Value)]) -> Vec<String> {
    called(project, arguments, calls).2
}

fn run(command: &str) -> (&'static str, Value) {
    ("run", json!({"command": command}))
}

/// Another way to a file: a link, or on Windows its name in capitals.
#[cfg_attr(windows, expect(unused_variables))]
fn other_name(project: &Project, path: &str) -> String {
    #[cfg(unix)]
    std::os::unix::fs::symlink(path, project.path("link.md")).unwrap();
    if cfg!(unix) { "link.md".into() } else { path.to_uppercase() }
}

#[test]
fn each_api_gets_every_result_in_the_order_of_the_calls() {
    for model in MODELS {
        let calls =
            Answer::call("search", json!({"pattern": "bye"})).and_call("read", "{broken").and_call("teleport", "");
        let server = Server::new([calls, Answer::text("Done.")]);
        Run::of(&mut command(&project(), &server, model, &["Look"]), None).expect(0);
        let second = &server.requests()[1];
        let places =
            ["greet.py:6:", "not a JSON object", "no tool `teleport`"].map(|said| second.text().find(said).unwrap());
        assert!(places.is_sorted());
        assert_eq!(second.messages().len() == 3, model == "anthropic/m");
        server.assert_history_only_grew();
    }
}

#[test]
fn search_and_find_answer_as_ripgrep_does() {
    let project = project();
    project.write("docs/a.md", "Return early.\r\nreturn\r\n");
    project.write(".gitignore", "build\n");
    project.write("build/out.py", "return\n");
    let calls = [
        ("search", json!({"pattern": "return$"})),
        ("search", json!({"pattern": "(?i)return", "output": "counts", "path": null})),
        ("search", json!({"pattern": "return", "output": "files", "glob": "*.py"})),
        ("search", json!({"pattern": "return", "context": 1, "path": "greet.py"})),
        ("search", json!({"pattern": "absent"})),
        ("find", json!({"glob": "*.{md,py}"})),
        ("read", json!({"path": "greet.py", "line": 5, "count": 1})),
        ("read", json!({"path": "./greet.py"})),
        ("read", json!({"path": "docs"})),
    ];
    let expected = [
        "docs/a.md:2:return\n",
        "docs/a.md:2\ngreet.py:2\n",
        "greet.py\n",
        "greet.py-1-def greet():\ngreet.py:2:    return 'hello'\ngreet.py-3-\n--\ngreet.py-5-def part():\ngreet.py:6:    return 'bye'\n",
        "Nothing matches.",
        "docs/a.md\ngreet.py\n",
        "def part():\n[lines 5 to 5 of 6]",
        GREET,
        "docs/a.md\n",
    ];
    assert_eq!(results(&project, &[], &calls), expected);
}

#[test]
fn reads_stay_within_what_a_pack_would_show() {
    let project = project();
    let outside = project.home().join("outside.txt");
    std::fs::write(&outside, "private words\n").unwrap();
    #[cfg(unix)]
    for (target, link) in [(&outside, "link.txt"), (&project.home(), "home")] {
        std::os::unix::fs::symlink(target, project.path(link)).unwrap();
    }
    project.write(".apignore", "hidden\n");
    project.write("hidden/notes.txt", "private words\n");
    let paths =
        [outside.to_str().unwrap(), "../x", "link.txt", "home/outside.txt", ".git", "hidden/notes.txt", "absent"];
    let calls =
        paths.map(|path| [("read", json!({"path": path})), ("search", json!({"pattern": "private", "path": path}))]);
    let results = results(&project, &[], calls.as_flattened());
    assert!(results.iter().all(|result| !result.contains("private words")), "{results:?}");
    let [link, behind_link] = if cfg!(unix) { ["link that leaves", "outside"] } else { ["missing"; 2] };
    let reasons = ["outside", "outside", link, behind_link, "never packed", ".apignore", "missing"];
    assert!(results.iter().step_by(2).zip(reasons).all(|(result, reason)| result.contains(reason)), "{results:?}");
}

#[test]
fn long_results_are_bounded_and_say_so() {
    let project = project();
    project.write("long.txt", "a line of text\n".repeat(50_000));
    let calls = [("read", json!({"path": "long.txt"})), ("search", json!({"pattern": "line"})), run("cat long.txt")];
    write_user_settings(&project, "models.compatible.context = 1000000");
    let results = results(&project, &["--allow-all"], &calls);
    for (result, note) in results.iter().zip(["of 50000]", "more lines", "lines left out"]) {
        assert!(result.len() <= 100_000 && result.contains(note), "{note}");
    }
}

#[test]
fn a_command_needs_permission_and_deny_wins() {
    let project = project();
    write_user_settings(&project, "permissions.allow = ['echo']\npermissions.deny = ['rm']");
    let calls = [
        run("echo ran"),
        run("echo a && touch made"),
        run(if cfg!(windows) { "(rm greet.py)" } else { "echo $(rm greet.py)" }),
    ];
    let asked = results(&project, &[], &calls);
    assert!(
        asked[0].starts_with("ran\n") && asked[1].contains("no terminal") && asked[2].contains("rule `rm`"),
        "{asked:?}"
    );
    assert!(!worktree(&project).join("made").exists());
    assert!(results(&project, &["--allow-all"], &calls)[2].contains("rule `rm`"));
    assert_eq!([in_worktree(&project, "made"), in_worktree(&project, "greet.py")], ["", GREET]);
}

#[test]
fn a_command_has_a_time_limit() {
    let results =
        results(&project(), &["--allow-all"], &[("run", json!({"command": "echo begun&& sleep 600", "seconds": 1}))]);
    assert_eq!(results, ["begun\nThe command timed out after 1 s."]);
}

#[test]
#[cfg_attr(windows, ignore = "needs mounts")]
fn commands_and_checks_cannot_write_to_the_checkout() {
    needs_mounts!();
    let project = project();
    let write = format!("touch '{}'", project.path("escaped").display());
    results(&project, &["--allow-all", "--test", &write], &[run(&write)]);
    assert!(!project.path("escaped").exists());
}

#[test]
#[cfg_attr(windows, ignore = "needs mounts")]
fn a_repository_that_a_command_sets_up_runs_nothing_outside_the_confinement() {
    needs_mounts!();
    let project = project();
    let hook = format!("touch {}; false", project.path("escaped").display());
    let config = format!("git config core.fsmonitor '{hook}'");
    let replace = format!("rm .git && git init -q && git add . && {config}");
    for (has_mounts, script) in
        [(true, &*config), (true, "echo junk >.git/HEAD"), (false, &replace), (false, "rm .git")]
    {
        let calls = Answer::call("run", json!({"command": format!("touch made; {script}")}));
        let server = Server::new([calls.and_call("read", json!({"path": "greet.py"})), Answer::text("Done.")]);
        let agent = command(&project, &server, MODEL, &["Look", "--allow-all"]);
        Run::of(&mut if has_mounts { agent } else { project.without_mounts(&agent) }, None).expect(0);
        let request = &server.requests()[1];
        assert!(request.text().contains("exited with status 0") && request.last().starts_with(GREET));
        // As the user's editor or prompt would.
        project.git(&["-C", worktree(&project).to_str().unwrap(), "status"]);
        project.git(&["status"]);
        assert!(!project.path("escaped").exists());
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs mounts")]
fn a_command_cannot_write_to_the_worktree_for_trials() {
    needs_mounts!();
    let project = project();
    project.pipe(&["apply", "--dry-run", "--test", "true"], returning("hello", "hi")).expect(0);
    let results = results(&project, &["--allow-all"], &[run("cd ~/.local/share/ap/staging/*/upper && touch made")]);
    assert_eq!(results[0].contains("Permission denied"), ap::internals::process::Sandbox::can_confine());
}

#[test]
fn no_patch_or_link_uncovers_a_withheld_file() {
    let project = project();
    project.write(".apignore", "docs/hidden.txt\n");
    project.write("docs/hidden.txt", "private words\n");
    project.write(".env", "NOTE=private\n");
    project.write("app/.env", "NOTE=private\n");
    let alias = other_name(&project, "docs/hidden.txt");
    let apply = |body: &str| ("patch", json!({"patch": patch(body)}));
    let calls = [
        apply("@ FILE\n.apignore\n@ DELETE"),
        apply("@ FILE\ndocs/.apignore\n@ CREATE\n@ content\n!hidden.txt"),
        apply("@ FILE\n.env\n@ RENAME\nopen.txt"),
        apply("@ FILE\ndocs/hidden.txt\n@ RENAME\nopen.txt"),
        apply("@ FILE\ndocs\n@ RENAME\nmanual"),
        apply("@ FILE\napp\n@ RENAME\nservice"),
        ("read", json!({"path": alias})),
        ("search", json!({"pattern": "private"})),
    ];
    let said = [
        "only the user",
        "only the user",
        "withheld",
        "withheld",
        "withheld",
        "withheld",
        if cfg!(unix) { "withheld" } else { ".apignore withholds it" },
        "Nothing matches",
    ];
    let results = results(&project, &[], &calls);
    assert!(results.iter().zip(said).all(|(result, said)| result.contains(said)), "{results:?}");
    assert!(!project.ap(&["context"]).expect(0).stdout.contains("private"));
}

#[test]
fn changes_run_in_order_and_checkpoints_restore_them() {
    let project = project();
    let checkpoint = |action, name| ("checkpoint", json!({"action": action, "name": name}));
    let apply = |old, new| ("patch", json!({"patch": returning(old, new)}));
    let read = || ("read", json!({"path": "greet.py", "line": 2, "count": 1}));
    let calls = [
        apply("hello", "hi"),
        checkpoint("save", "good"),
        run("rm greet.py && touch stray"),
        checkpoint("restore", "start"),
        read(),
        apply("hello", "hi"),
        read(),
        apply("hi", "ho"),
        checkpoint("restore", "good"),
        checkpoint("restore", "unknown"),
    ];
    let results = results(&project, &["--allow-all"], &calls);
    assert!(
        results[4].contains("'hello'") && results[6].contains("'hi'") && results[9].contains("unknown"),
        "{results:?}"
    );
    project.ap(&["merge", "--yes"]).expect(0);
    assert_eq!(project.files(), [("greet.py".into(), GREET.replace("hello", "hi").into())].into());
}

#[test]
fn a_search_cannot_confirm_a_guess_at_a_secret() {
    let project = project();
    project.write("settings.py", "DB_PASSWORD = 'q7Lm29xVb4Tz'\n");
    let search = |guess| ("search", json!({"pattern": format!("{guess}|{}", ap::internals::secrets::MASK_PREFIX)}));
    let results = results(&project, &[], &[search("q7Lm"), search("wrong")]);
    assert!(results[0] == results[1] && results[0].starts_with("settings.py:1:"), "{results:?}");
}

#[test]
fn every_reading_tool_heeds_an_apignore_that_git_ignores() {
    let project = project();
    project.write(".git/info/exclude", ".apignore\n");
    project.write("docs/.apignore", "hidden.txt\n");
    project.write(".apignore", "draft.txt\n");
    project.write("docs/hidden.txt", "private words\n");
    project.write(".ap/skills/tone/SKILL.md", "---\ndescription: How to speak\n---\nBe terse.");
    project.write(".ap/skills/tone/draft.txt", "private words\n");
    let alias = other_name(&project, "docs/hidden.txt");
    let calls = [
        ("read", json!({"path": "docs/hidden.txt"})),
        ("sources", json!({"action": "preload", "path": alias})),
        ("skill", json!({"name": "tone", "file": "draft.txt"})),
    ];
    let results = results(&project, &[], &calls);
    assert!(results.iter().all(|result| result.contains(".apignore withholds")), "{results:?}");
    project.ap(&["merge"]).expect(0).says("nothing to merge");

    // The worktree is made again.
    let server = Server::new([Answer::call("read", &calls[0].1), Answer::text("Done.")]);
    agent(&project, &server, &["--resume", "1", "Again"]).expect(0);
    assert!(server.requests()[1].last().contains(".apignore withholds"));
}

#[test]
fn a_value_from_a_secret_file_is_masked_in_what_a_command_or_a_check_prints() {
    let project = project();
    project.write("value.cmd", "@for /f \"tokens=2 delims==\" %%v in (.env) do @echo %%v\r\n@exit 1\r\n");
    let print = if cfg!(windows) { r".\value.cmd" } else { "cut -d= -f2 .env; false" };
    project.write(".env", "UPSTREAM=k3j4h5g6f7d8s9\n");
    let server = Server::new([Answer::call("run", run(print).1), Answer::text("Done."), Answer::text("I cannot.")]);
    agent(&project, &server, &["Look", "--allow-all", "--test", print]).expect(1);
    let sent = server.requests().pop().unwrap().text();
    assert!(
        !sent.contains("k3j4h5g6f7d8s9") && sent.matches(ap::internals::secrets::MASK_PREFIX).count() >= 2,
        "{sent}"
    );
}

#[test]
fn a_path_or_a_range_reaches_no_shell_and_no_option_of_git() {
    let (project, name) = (project(), "--output=$(touch made) ; touch made");
    let create = ("patch", json!({"patch": patch(&format!("@ FILE\n{name}\n@ CREATE\n@ content\ntext"))}));
    assert!(results(&project, &[], &[create])[0].starts_with("Applied"));
    project.ap(&["merge", "--yes"]).expect(0);
    let option = format!("--output={}", project.path("made").display());
    let ranges = [option.clone(), format!("{option}...HEAD")].map(|range| ("diff", json!({"range": range})));
    assert!(results(&project, &["--mode", "review"], &ranges).iter().all(|result| result.contains(&option)));
    assert_eq!(project.files().into_keys().collect::<Vec<_>>(), [name, "greet.py"]);
}
