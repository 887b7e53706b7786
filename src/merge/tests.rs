use super::*;

/// Either side may be ours.
fn both_ways(path: &str, base: &str, ours: &str, theirs: &str) -> Result<String, Vec<Conflict>> {
    let [base, ours, theirs] = [base, ours, theirs].map(str::as_bytes);
    let result = merge(path, base, ours, theirs);
    assert_eq!(result.as_ref().ok(), merge(path, base, theirs, ours).as_ref().ok());
    result.map(|text| String::from_utf8(text).unwrap())
}

/// Each letter is a line.
fn merged(base: &str, ours: &str, theirs: &str) -> Result<String, Vec<Conflict>> {
    let [base, ours, theirs] =
        [base, ours, theirs].map(|text| text.chars().flat_map(|letter| [letter, '\n']).collect::<String>());
    both_ways("a.txt", &base, &ours, &theirs).map(|text| text.replace('\n', ""))
}

#[test]
fn changes_on_adjacent_lines_merge() {
    assert_eq!(merged("abcd", "aBcd", "abCd").unwrap(), "aBCd");
    assert_eq!(merged("abcd", "axbcd", "aBcd").unwrap(), "axBcd");
    assert_eq!(merged("abcd", "abxcd", "acd").unwrap(), "axcd");
    assert_eq!(merged("abcd", "AbCd", "aBcD").unwrap(), "ABCD");
}

#[test]
fn the_same_change_is_made_once() {
    assert_eq!(merged("abcd", "axbcD", "axbcd").unwrap(), "axbcD");
    assert_eq!(merged("abbcd", "abcD", "abcd").unwrap(), "abcD");
}

#[test]
fn every_conflict_is_named() {
    assert_eq!(merged("abcde", "xaBcDe", "a1c2e"), Err(vec![2..3, 4..5]));
    assert!(merged("ab", "axb", "ayb").is_err());
    assert!(merged("abcd", "abxcd", "ad").is_err());
}

#[test]
fn a_lost_final_newline_never_joins_two_lines() {
    assert!(both_ways("a.txt", "a\n", "a\nb\n", "A").is_err());
}

#[test]
fn utf_16_merges_as_text_and_binary_does_not() {
    let wide =
        |text: &str| Form::Utf16 { big_endian: false, bom: true }.encode(text.as_bytes().to_vec().into()).to_bytes();
    assert_eq!(merge("a.txt", &wide("a\nb\n"), &wide("A\nb\n"), &wide("a\nB\n")).unwrap(), wide("A\nB\n"));
    assert!(both_ways("a.txt", "a\n\0\nb\n", "A\n\0\nb\n", "a\n\0\nB\n").is_err());
}

#[test]
fn a_line_never_joins_the_block_above_its_own() {
    for (path, above, block, added) in [
        ("a.py", "if guest:\n    look()\n", "if admin:\n    log()\n", "    wipe()\n"),
        ("a.py", "if guest:\r\n\tlook()\r\n\r\n", "if admin:\r\n\tlog()\r\n", "\twipe()\r\n"),
        ("a.yml", "guest:\n- look\n", "admin:\n- log\n", "- wipe\n"),
        ("a.toml", "[guest]\nlook = 1\n", "[admin] # all\nlog = 1\n", "wipe = 1\n"),
        ("a.conf", "", "[admin]\nlog = 1\n", "wipe = 1\n"),
        ("a.md", "## Do\nlook\n", "## Never\nlog\n", "wipe\n"),
        ("a.c", "case 1:\n  look();\n", "case 2:\n  log();\n", "  wipe();\n"),
    ] {
        let (base, row) = ([above, block].concat(), above.lines().count() + 2);
        let conflicts = both_ways(path, &base, &[&base, added].concat(), above).unwrap_err();
        assert_eq!((conflicts.len(), &conflicts[0]), (1, &(row..row + 1)), "{base}");
    }
}

#[test]
fn a_line_never_joins_a_block_that_the_other_side_wrote() {
    let (base, ours) = ("if a:\n    x()\n    y()\n", "if a:\n    x()\n    y()\n    mine()\n");
    assert!(both_ways("a.py", base, ours, "if a:\n    x()\nif b:\n    z()\n").is_err());
    assert!(both_ways("a.py", base, ours, "if b:\n    z()\n").is_err());
}

#[test]
fn a_line_follows_its_block_under_a_rewritten_header() {
    let base = "def f():\n    x()\n";
    assert_eq!(both_ways("a.py", base, "def f():\n    y()\n", "def g():\n    x()\n").unwrap(), "def g():\n    y()\n");
    let merged = both_ways("a.py", base, "def f():\n    x()\n    y()\n", "def g():\n    x()\n");
    assert_eq!(merged.unwrap(), "def g():\n    x()\n    y()\n");
    let merged = both_ways("a.py", "if a:\n  x()\n  y()\n", "if a:\n  x()\n  y()\n  z()\n", "if a:\n  x()\n");
    assert_eq!(merged.unwrap(), "if a:\n  x()\n  z()\n");
}

#[test]
fn two_sound_sides_never_give_a_file_that_does_not_parse() {
    assert!(both_ways("a.py", "if a:\n    x()\n    y()\n", "if a:\n    x()\n", "if a:\n    y()\n").is_err());
    assert!(both_ways("a.toml", "a = 1\nb = 2\n", "c = 3\na = 1\nb = 2\n", "a = 1\nb = 2\nc = 4\n").is_err());
    // An error that one side has is not the merge's.
    assert_eq!(both_ways("a.py", "a = 1\nb = 2\n", "a = (\nb = 2\n", "a = 1\nb = 3\n").unwrap(), "a = (\nb = 3\n");
}

#[test]
fn a_decorator_never_passes_to_the_next_declaration() {
    for (path, decorator, first, second) in [
        ("a.py", "@cache\n", "def g():\n    pass\n\n", "def f():\n    run()\n"),
        ("a.rs", "#[derive(Debug)]\n", "struct B;\n\n", "struct A;\n"),
    ] {
        let base = [first, second].concat();
        assert!(both_ways(path, &base, &[decorator, &base].concat(), second).is_err(), "{base}");
    }
    let renamed = both_ways("a.py", "def f():\n    x()\n", "@cache\ndef f():\n    x()\n", "def g():\n    x()\n");
    assert_eq!(renamed.unwrap(), "@cache\ndef g():\n    x()\n");
}

#[test]
fn a_name_that_both_sides_define_is_a_conflict() {
    let (base, new) = ("def f():\n    run()\n", |name, value| format!("def {name}():\n    return {value}\n"));
    assert!(both_ways("a.py", base, &(new("g", 1) + base), &[base, &new("g", 2)].concat()).is_err());
    assert!(both_ways("a.py", base, &(new("g", 1) + base), &[base, &new("h", 2)].concat()).is_ok());
}

#[test]
fn a_branch_never_loses_its_conditional() {
    let (base, ours) = ("#ifdef X\nint a;\n#endif\n", "#ifdef X\nint a;\n#else\nint y;\n#endif\n");
    assert!(both_ways("a.c", base, ours, "int a;\n").is_err());
}
