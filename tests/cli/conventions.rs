//! What holds for every command.

use crate::support::{Project, patch};

/// Sets the title, clears the screen, and reverses what follows.
const STEERING: &str = "\x1b]0;title\x07\x1b[2J\u{9b}2J\u{202e}";

/// In an order in which each has something to show, with its exit status.
const COMMANDS: &[(&str, i32)] = &[
    ("--help", 0),
    ("context", 0),
    ("context --list", 0),
    ("context --json", 0),
    ("check bad.ap", 1),
    ("check bad.ap --json", 1),
    ("apply bad.ap", 1),
    ("followup", 0),
    ("followup --json", 0),
    ("diff good.ap", 0),
    ("diff good.ap --json", 0),
    ("fmt good.ap", 0),
    ("convert good.ap --to diff", 0),
    ("convert latin.ap --to diff", 0),
    ("diff latin.ap --stat", 0),
    ("apply good.ap --verbose", 0),
    ("log", 0),
    ("log --json", 0),
    ("show", 0),
    ("undo", 0),
    ("redo --json", 0),
    ("trust --show", 0),
    ("permissions", 0),
    ("sessions", 0),
    ("guide", 0),
    ("completions bash", 0),
    ("apply \x1b[2J.ap", 2),
    ("log \x1b[2J\u{9b}2J", 2),
];

fn hostile_project() -> Project {
    let replace = |snippet: &str| {
        let edit = patch(&format!("@ FILE\na.txt\n@ REPLACE\n@ snippet\n{snippet}\n@ content\nnew {STEERING}"));
        format!("# Summary: {STEERING}\n{edit}")
    };
    let project = Project::new(&[
        ("latin.ap", &patch("@ FILE\nlatin\u{202e}.txt\n@ DELETE")),
        ("a.txt", &format!("one {STEERING}\ntwo\n")),
        ("good.ap", &replace("two")),
        ("bad.ap", &replace(&format!("none {STEERING}"))),
        (".ap/config.toml", "[checks]\ncommands = [\"echo \\u001b[2J\"]\n"),
    ]);
    project.write("latin\u{202e}.txt", [b"caf\xe9 ", STEERING.as_bytes()].concat());
    #[cfg(unix)]
    project.write(&format!("named {STEERING}"), "");
    project
}

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

#[cfg(unix)]
#[test]
fn only_colours_reach_a_terminal_and_none_with_no_color() {
    let colour = regex::Regex::new("\x1b\\[[0-9;]*m").unwrap();
    for no_color in ["", "1"] {
        let (project, mut has_colour) = (hostile_project(), false);
        for &(line, status) in COMMANDS {
            let mut command = project.command(&words(line));
            command.env("NO_COLOR", no_color);
            let screen = crate::support::Run::on_terminal(command).expect(status).stdout;
            has_colour |= colour.is_match(&screen);
            let rest = colour.replace_all(&screen, "").replace(crate::support::ERASE_LINE, "");
            assert!(!rest.contains(['\x1b', '\x07', '\u{9b}', '\u{202e}']), "{line:?}: {screen:?}");
        }
        assert_eq!(has_colour, no_color.is_empty());
    }
}

#[test]
fn json_keeps_the_characters_that_it_escapes() {
    let diff = hostile_project().ap(&["diff", "good.ap", "--json"]).expect(0).json();
    assert!(diff["diff"].as_str().unwrap().contains(STEERING));
}

#[test]
fn a_closed_pipe_changes_neither_status_nor_remarks() {
    let (project, twin) = (hostile_project(), hostile_project());
    for &(line, status) in COMMANDS {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let closed = project.command(&words(line)).stdout(writer).output().unwrap();
        assert_eq!(closed.status.code(), Some(status), "{line:?}");
        assert_eq!(String::from_utf8_lossy(&closed.stderr), twin.ap(&words(line)).stderr, "{line:?}");
    }
}

#[test]
fn with_json_an_error_is_json_too() {
    let project = Project::new(&[]);
    for name in words("apply check diff log show undo redo merge sessions discard permissions trust context followup") {
        let result = project.ap(&[name, "--json", "--dir", "missing"]).expect(2).json();
        assert_eq!(result["errors"][0]["code"], "no-root", "{name}");
    }
    assert_eq!(project.ap(&["context", "--json"]).expect(1).json()["errors"][0]["code"], "nothing-to-pack");
}

#[test]
fn a_misspelt_setting_is_named_with_its_line() {
    let project = Project::new(&[(".ap/config.toml", "[checks]\ncomands = []\n")]);
    for line in ["trust", "permissions", "agent task", "context --profile p"] {
        project.ap(&words(line)).expect(2).says("config.toml, line 2: unknown field `comands`");
    }
    for table in words("worktree permissions mcp.a debuggers.a profiles.a models.a modes.a auto [auto.routes]") {
        project.write(".ap/config.toml", format!("[{table}]\n\nwrong = 1\n"));
        project.ap(&["trust"]).expect(2).says("config.toml, line 3: unknown field `wrong`");
    }
    project.write(".ap/config.toml", "\n[mcp.a]\ncommand = 'a'\nurl = 'b'\n");
    project.ap(&["trust"]).expect(2).says("line 2: a server has `command`");
}
