use std::fs;

use proptest::prelude::*;

use super::{packed, read_back, seeded, token};
use crate::support::{Project, Run};

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn every_file_can_be_read_back_exactly_also_from_parts(
        files in prop::collection::btree_map(
            "([a-c é#`]{1,3}/){0,2}[d-f`\\[(é ]{1,4}\\.(md|py|c\\+\\+)"
                .prop_filter("Windows drops a last blank", |path| cfg!(unix) || !path.contains(" /")),
            "(`{1,6}|~~~|\n|\n\n|\r\n|\r|### a|## Task|\\(no final newline\\)| |\t|/|\u{1b}|\u{feff}|語|[a-z]{1,9}){0,400}".prop_map(|text| format!(".{text}")),
            1..8,
        )
    ) {
        let project = Project::new(&[("empty", "")]);
        files.iter().for_each(|(path, text)| project.write(path, text));
        let mut files = files;
        files.insert("empty".into(), String::new());
        prop_assert_eq!(&read_back(&project.ap(&["context"]).expect(0).stdout), &files);

        let split = project.ap(&["context", "--split", "250", "--no-guide", "--json"]).expect(0).json();
        let mut joined = String::new();
        for part in split["parts"].as_array().unwrap() {
            let text = part["text"].as_str().unwrap();
            prop_assert_eq!(&part["tokens"], ap::internals::context::count_tokens(text));
            prop_assert!(part["tokens"].as_u64().unwrap() <= 250);
            joined += text;
        }
        prop_assert_eq!(&read_back(&joined), &files);
    }
}

#[test]
fn the_prompt_has_a_stable_order_and_ends_with_the_task() {
    let project = Project::new(&[
        ("src/b.py", "b = 1\n"),
        ("src/a.py", "a = 1\n"),
        ("src/AGENTS.md", "Near rule.\n"),
        ("web/AGENTS.md", "Far rule.\n"),
        ("AGENTS.md", "Root rule.\n"),
        (".ap/rules/style.md", "Style rule.\n"),
    ]);
    let run = project.ap(&["context", "src/*.py", "-m", "Add logging"]).expect(0);
    let landmarks = [
        "src/\n  AGENTS.md\n  a.py\n  b.py\n",
        "a = 1",
        "b = 1",
        ap::internals::context::GUIDE,
        "Style",
        "Root",
        "Near",
    ];
    assert!(landmarks.map(|it| run.stdout.find(it).expect(it)).is_sorted(), "{}", run.stdout);
    assert!(run.stdout.ends_with("## Task\n\nAdd logging\n\n") && !run.stdout.contains("Far rule"));
    assert_eq!(project.ap(&["context", "src/*.py", "-m", "Add logging"]).stdout, run.stdout);
    let tokens = ap::internals::context::count_tokens(&run.stdout);
    run.says(&format!("Packed 5 files, {tokens} tokens")).says("whole: ");
}

#[test]
fn what_is_left_out_is_named_with_its_reason() {
    let minified = "var a=1;".repeat(600);
    let project = Project::new(&[
        ("a.py", "a\n"),
        ("Cargo.lock", "locked\n"),
        ("app.js", &minified),
        ("logo.png", "PNG\0"),
        (".env", "KEY=hush\n"),
        (".gitignore", "target/\ndist/\n"),
        ("target/deep/x", ""),
        ("dist/y", ""),
    ]);
    let run = project.ap(&["context"]).expect(0);
    assert!(read_back(&run.stdout).keys().eq([".gitignore", "a.py"]));
    let run = run.says(".env [secret, withheld]").says("logo.png [binary]");
    let run = run.says("not code: logo.png (binary file), Cargo.lock (lock file), app.js (minified file)\n");
    run.says("ignored by git's rules: dist/, target/\n");
    assert_eq!(packed(&project, &["Cargo.lock", "app.js", "dist/y", ".env"]), ["Cargo.lock", "app.js", "dist/y"]);
    project.ap(&["context", "--list"]).expect(0).says("-  logo.png  (binary)").says("  a.py\n");
    project.ap(&["context", "logo.png"]).expect(1).says("nothing-to-pack").says("logo.png (binary file)");
}

#[test]
fn files_are_decoded_as_apply_decodes_them() {
    let project = Project::new(&[("bom.txt", "\u{feff}café\n"), (".editorconfig", "[stated.txt]\ncharset = latin1\n")]);
    project.write("wide.txt", "\u{feff}café\n".encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>());
    project.write("stated.txt", b"caf\xe9\n");
    project.write("unstated.txt", b"caf\xe9\n");
    let run = project.ap(&["context", "*.txt"]).expect(0).says("(see --encoding): unstated.txt");
    assert!(read_back(&run.stdout).values().eq(["café\n", "café\n", "caf\u{fffd}\n", "café\n"]));
    project.ap(&["context", "unstated.txt", "--encoding", "latin1"]).expect(0).says("café");
}

#[test]
fn secrets_reach_neither_the_prompt_nor_the_diff_nor_the_state() {
    let project = Project::new(&[("a.py", "password = 'old-hunter2'\n"), (".env", "A=first-hush\n")]).committed();
    project.write("a.py", format!("login('{}')\n", token()));
    project.write(".env", "A=second-hush\n");
    project.git(&["commit", "--allow-empty", "-m", &format!("Use {}", token())]);
    let run = project.ap(&["context", "--diff", "--log", "2"]).expect(0).says("secrets masked: a.py (1)");
    let state = fs::read_dir(project.path(".ap/state/pack")).unwrap();
    let state: String = state.map(|entry| fs::read_to_string(entry.unwrap().path()).unwrap()).collect();
    for secret in [&token(), "hunter2", "hush"] {
        assert!(!run.stdout.contains(secret) && !state.contains(secret), "{}", run.stdout);
    }
    run.says("-password = 'AP_MASKED_").says("Use AP_MASKED_");
    project.ap(&["context", "--no-mask"]).expect(0).says(&token()).says("second-hush");
}

#[test]
fn a_saved_prompt_is_not_packed_into_the_next() {
    let project = Project::new(&[("a.py", "a\n")]);
    for _ in 0..2 {
        let run = project.ap(&["context", "-o", "prompt.md"]).expect(0).says("written to prompt.md");
        assert!(run.stdout.is_empty() && read_back(&project.read("prompt.md")).keys().eq(["a.py"]));
    }
    let redirected = fs::File::create(project.path("out.md")).unwrap();
    assert!(project.command(&["context", "-q"]).stdout(redirected).status().unwrap().success());
    assert_eq!(project.read("out.md"), project.read("prompt.md"));
    project.ap(&["context", "-o", "absent/prompt.md"]).expect(3).says("cannot write absent/prompt.md");
}

#[cfg(target_os = "linux")]
#[test]
fn with_no_clipboard_and_no_terminal_copying_fails_and_remembers_nothing() {
    let project = Project::new(&[("a.py", "a\n")]);
    let mut detached = project.program("setsid");
    detached.args(["--wait", env!("CARGO_BIN_EXE_ap"), "context", "--copy"]);
    Run::of(&mut detached, None).expect(3).says("no-clipboard");
    project.ap(&["context", "--since-last"]).expect(1).says("no-pack");
}

#[test]
fn the_output_overwrites_only_an_earlier_prompt() {
    let names = ["a.py", "README.md", "notes.txt", "LICENSE", "out.2.md"];
    let project = Project::new(&names.map(|name| (name, "mine\n")));
    project.write("b.py", "two = 2\n".repeat(300));
    let before = project.files();
    for name in names {
        project.ap(&["context", "-o", name, "b.py"]).expect(2).says(&format!("would overwrite {name}"));
    }
    project.ap(&["context", "-o", "out.md", "--split", "900"]).expect(2).says("would overwrite out.2.md");
    assert_eq!(project.files(), before);
    project.write("empty.md", "");
    project.ap(&["context", "-o", "empty.md"]).expect(0);
}

#[test]
fn a_mask_in_lower_case_is_not_written() {
    let text = crate::support::patch("@ FILE\nnew.py\n@ CREATE\n@ content\nkey = 'ap_masked_0123abcd45'");
    Project::new(&[]).pipe(&["apply"], text).expect(1).says("unknown-mask");
    let text = crate::support::patch("@ FILE\nnew.py\n@ CREATE\n@ content\nswap_masked_bits = 1");
    Project::new(&[]).pipe(&["apply"], text).expect(0);
}
