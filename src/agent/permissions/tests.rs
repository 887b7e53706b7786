use super::*;

fn permissions(allow: &[&str], deny: &[&str], allow_all: bool) -> Permissions {
    let rules = |texts: &[&str]| texts.iter().map(|text| CommandPattern::try_from(text.to_string()).unwrap()).collect();
    Permissions { root: PathBuf::new(), allow: rules(allow), deny: rules(deny), allow_all, session: Mutex::default() }
}

fn judge(permissions: &Permissions, script: &str) -> Verdict {
    permissions.judge(Permission::Command(script), &permissions.session())
}

#[cfg(unix)]
#[test]
fn a_script_is_allowed_only_if_all_in_it_is() {
    let permissions =
        permissions(&["cargo test", "echo *", "cat", "npm run test:*", "env", "find", "bash"], &[], false);
    for script in [
        "cargo test",
        "cargo 'test' --lib a 2>&1 | cat >/dev/null",
        "echo \"$(cat a)\" $HOME *.rs && (npm run test:unit) # rm",
        "cargo test \\\n  --lib\necho '$(rm a)' \"a\nb\"",
        "find . -name '*.rs'; bash -c 'echo a'; cat <a",
    ] {
        assert_eq!(judge(&permissions, script), Verdict::Allow, "{script}");
    }
    for script in [
        "cargo testify",
        "cargo",
        "cargo $WHAT",
        "./cargo test",
        "npm run build",
        "echo a && rm a",
        "echo a | rm a",
        "echo a & rm a",
        "echo a\nrm a",
        "echo $(rm a)",
        "echo \"`rm a`\"",
        "cat <(rm a)",
        "cat <<E\n`rm a`\nE",
        "echo ${a:-$(rm a)}",
        "echo a >file",
        "echo a >&file",
        "PATH=. cargo test",
        "echo() { cat; }",
        "env rm a",
        "find . -exec rm {} +",
        "bash -c 'rm a'",
        "echo 'rm a' | bash",
        "echo 'a",
    ] {
        assert_eq!(judge(&permissions, script), Verdict::Ask, "{script}");
    }
}

#[cfg(unix)]
#[test]
fn deny_wins_however_the_command_is_put() {
    let deny = ["git push", "rm -rf"];
    for script in [
        "git push",
        "true && /usr/bin/git -C . 'pu'sh",
        "echo $(g\\it push)",
        "A=1 timeout 5 env git push",
        "git >/dev/null push",
        "true | git 2>&1 push",
        "sudo sh -ec 'eval git push'",
        "for a in b; do rm -f -r $a; done",
        "find . -exec rm -fr {} +",
    ] {
        for allow_all in [false, true] {
            assert!(matches!(judge(&permissions(&["*"], &deny, allow_all), script), Verdict::Deny(_)), "{script}");
        }
    }
    for script in ["git $WHAT", "$GIT push", "git pu{s,}h", "echo push | xargs git", "gi\\\nt push"] {
        assert_eq!(judge(&permissions(&["*"], &deny, false), script), Verdict::Ask, "{script}");
        assert!(matches!(judge(&permissions(&[], &deny, true), script), Verdict::Deny(_)), "{script}");
    }
    for script in ["git status", "echo git push", "rm -f a", "A=1 make >log", "cat >a <<'E'\n`git push`\nE"] {
        assert_eq!(judge(&permissions(&[], &deny, true), script), Verdict::Allow, "{script}");
    }
}

#[cfg(unix)]
#[test]
fn a_grant_covers_what_was_asked_and_no_more() {
    let permissions = permissions(&[], &["git push"], false);
    for script in ["make  'all' && rm a", "A=1 ls $B", "git push"] {
        permissions.grant(Permission::Command(script), Scope::Session).unwrap();
    }
    for script in ["rm a; make all", "A=1 ls $B"] {
        assert_eq!(judge(&permissions, script), Verdict::Allow, "{script}");
    }
    for script in ["rm a b", "make", "ls", "A=2 ls $B", "make all >b"] {
        assert_eq!(judge(&permissions, script), Verdict::Ask, "{script}");
    }
    assert!(matches!(judge(&permissions, "git push"), Verdict::Deny(_)));
}

#[cfg(windows)]
#[test]
fn a_grant_covers_what_cmd_was_asked_and_no_more() {
    let permissions = permissions(&[], &[], false);
    permissions.grant(Permission::Command(r#"make "a & b" && del c"#), Scope::Session).unwrap();
    assert_eq!(judge(&permissions, r#"del "c" & make "a & b""#), Verdict::Allow);
    for line in ["make 'a & b'", "make a & b", "del c d"] {
        assert_eq!(judge(&permissions, line), Verdict::Ask, "{line}");
    }
    let offered = |line| permissions.prefixes_for(Permission::Command(line)).join(", ");
    assert_eq!([r".\gradlew.bat test -i", "Python.exe -c a", "ERASE a"].map(offered), [r".\gradlew.bat test", "", ""]);
}

#[cfg(unix)]
#[test]
fn a_grant_of_first_words_is_offered_only_where_those_say_what_runs() {
    let permissions = permissions(&[], &[], false);
    let offered = |script| permissions.prefixes_for(Permission::Command(script)).join(", ");
    for (script, prefixes) in [
        ("cargo test --lib a 2>&1 | tail -20", "cargo test"),
        ("cargo run --release && pytest -k $NAME", "cargo run, pytest"),
        ("npm run build -- --watch", "npm run build"),
        ("uv run python3.12 -m pytest a.py", "uv run python3.12 -m pytest"),
        ("python 'my tool.py' a", "python 'my tool.py'"),
    ] {
        assert_eq!(offered(script), prefixes);
    }
    for script in [
        "git -C a push",
        "python -c a",
        "rm a",
        "sudo ls",
        "uv run rm a",
        "make all >a",
        "make '*'",
        "pytest; cat .env",
    ] {
        assert_eq!(offered(script), "", "{script}");
    }
    permissions.grant_prefixes(vec!["cargo test".into()], Scope::Session).unwrap();
    assert_eq!(judge(&permissions, "cargo test other | head -n 3 | wc -l"), Verdict::Allow);
    for script in
        ["cargo build", "cargo test; rm a", "cargo test | tail .env", "cargo test | tail <.env", "cargo test >a"]
    {
        assert_eq!(judge(&permissions, script), Verdict::Ask, "{script}");
    }
}

#[test]
fn tools_and_hosts_are_under_the_same_lists() {
    let permissions = permissions(&["mcp:docs/*", "web:*.example"], &["mcp:*/delete*"], false);
    let judge = |action| permissions.judge(action, &Grants::default());
    assert_eq!(judge(Permission::Tool { server: "docs", tool: "search" }), Verdict::Allow);
    assert_eq!(judge(Permission::Tool { server: "mail", tool: "search" }), Verdict::Ask);
    assert!(matches!(judge(Permission::Tool { server: "docs", tool: "delete_all" }), Verdict::Deny(_)));
    assert_eq!(
        [judge(Permission::Web("A.example")), judge(Permission::Web("a.example.test"))],
        [Verdict::Allow, Verdict::Ask]
    );
}

/// The grammar is not bash, so bash is the judge: no script that is let through may run the command `bad`.
#[cfg(unix)]
#[test]
fn bash_agrees_on_what_a_permitted_script_runs() {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed, TestRunner};

    const PIECES: &[&str] = &[
        "ok", "ok ", "ok ", " ok ", "bad", "bad", " bad", " bad ", "b", "ad", " ", " ", "\n", "\\\n", "\\", "\\ ",
        "\r", "\t", ";", "&&", "||", "|", "&", "#", "'", "\"", "''", "`", "$(", "(", ")", "{ ", ";}", "${a:-", "}",
        "$", "$a", "<(", "<<E\n", "\nE\n", "<<<", ">&2", "2>&1", ">&-", "!", "=", "a=", "$'", "[", "]", "time ",
        "eval ", "$(bad)", "`bad`", "\"bad\"",
    ];
    let scripts = prop::collection::vec(prop::sample::select(PIECES), 1..8).prop_map(|pieces| pieces.concat());
    let (listed, open) = (permissions(&["ok"], &[], false), permissions(&[], &["bad"], true));
    let folder = tempfile::tempdir().unwrap();
    let config = Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let agrees = |script: String| {
        if judge(&listed, &script) == Verdict::Allow || judge(&open, &script) == Verdict::Allow {
            let mut bash = std::process::Command::new("bash");
            bash.args([
                "-c",
                "PATH=; exec 9>&1 >/dev/null; ok() { :; }; bad() { echo ran >&9; }; eval -- \"$0\"",
                &script,
            ]);
            prop_assert!(bash.current_dir(folder.path()).output().unwrap().stdout.is_empty());
        }
        Ok(())
    };
    TestRunner::new(config).run(&scripts, agrees).unwrap();
}
