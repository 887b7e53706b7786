//! Runs the commands that the manual shows, and draws its pictures.

use std::fs;
use std::os::unix::fs::symlink;

use super::{assert_none, found, pages, read, source};
use crate::support::{Project, Run, patch};

/// A line with one of these needs a clipboard, a model or a person, or serves until it is stopped.
const NOT_RUN: &[&str] = &[
    "--copy",
    "--paste",
    "ap chat",
    "--last",
    "ap agent",
    "ap merge",
    "ap discard",
    "revoke",
    "ap review",
    "ap preview",
    "ap lsp",
    "ap mcp",
];

/// `fixtures/example/src/user.py`, which the README's first command changes in the checkout.
const USER: &str = "\
class User:
    def __init__(self, name):
        self.name = name

    def rename(self, name):
        self.name = name
";

/// The example project, with the answers and revisions that the pages speak of.
fn example() -> Project {
    let project = Project::new(&[
        ("src/user.py", USER),
        ("answer.md", &read("fixtures/example.ap")),
        ("vague.md", &read("fixtures/vague.md")),
        (".ap/config.toml", "[checks]\ncommands = ['true']\n"),
    ])
    .committed();
    project.git(&["tag", "v1.2"]);
    project.write("change.ap", project.ap(&["fmt", "answer.md"]).expect(0).stdout);
    project.write("change.diff", project.ap(&["diff", "answer.md"]).expect(0).stdout);
    project.git(&["add", "change.ap"]);
    project.git(&["commit", "--quiet", "--message=more"]);
    project.git(&["tag", "v1.3"]);
    project.ap(&["trust"]).expect(0);
    project
}

fn with_two_applies() -> Project {
    let project = Project::new(&[("a.txt", "one\ntwo\n")]);
    for word in ["one", "two"] {
        let edit = patch(&format!("@ FILE\na.txt\n@ REPLACE\n@ snippet\n{word}\n@ content\n{}", word.to_uppercase()));
        project.pipe(&["apply"], format!("# Summary: shout {word}\n{edit}")).expect(0);
    }
    project
}

/// Both streams come as `stdout`. The example has no crate, so its `cargo` passes without one.
pub(super) fn shell(project: &Project, line: &str) -> Run {
    let bin = project.home().join("bin");
    if fs::create_dir(&bin).is_ok() {
        symlink(env!("CARGO_BIN_EXE_ap"), bin.join("ap")).unwrap();
        symlink("/usr/bin/true", bin.join("cargo")).unwrap();
    }
    Run::of(project.program("sh").args(["-ec", &format!("PATH=~/bin:$PATH; exec 2>&1; {line}")]), None)
}

fn blocks<'a>(language: &str, page: &'a str) -> Vec<&'a str> {
    found(&format!("(?s)```{language}(\n.*?\n)```"), page)
}

#[test]
fn every_command_succeeds() {
    let (mut count, mut failures) = (0, Vec::new());
    for page in pages(&["docs"]) {
        for line in blocks("sh", &read(&page)).into_iter().flat_map(str::lines) {
            let command = line.replace("cargo run --release -- ", "ap ");
            if is_ours(&command) && !NOT_RUN.iter().any(|need| line.contains(need)) {
                let project = example();
                project.write("fixtures/example.ap", read("fixtures/example.ap"));
                project.write("fixtures/example/src/user.py", USER);
                let run = shell(&project, &command);
                failures.extend((run.status != 0).then(|| format!("{page}: {line}\n{}", run.stdout)));
                count += 1;
            }
        }
    }
    assert_none(&failures);
    assert!(count >= 10, "only {count} commands were found");
}

fn is_ours(line: &str) -> bool {
    line.starts_with("ap ") || line.contains("| ap ") || line.contains("&& ap ")
}

/// A page's `console` blocks are one session. Each may leave out the end of an output. The guide has its own test.
#[test]
fn every_output_is_real() {
    let mut count = 0;
    for page in pages(&["docs"]) {
        let text = read(&page);
        let steps = Vec::from_iter(blocks("console", &text).into_iter().flat_map(|block| block.split("\n$ ").skip(1)));
        if steps.is_empty() || page == "docs/guide.md" {
            continue;
        }
        let project = if page == "docs/history.md" { with_two_applies() } else { example() };
        for step in steps {
            let (line, shown) = step.split_once('\n').unwrap_or((step, ""));
            let real = shell(&project, line).stdout;
            assert!(real.starts_with(shown.trim_end()), "{page}: `{line}` now prints\n{real}");
            count += 1;
        }
    }
    assert!(count >= 5, "only {count} commands were found");
}

#[test]
fn the_pictures_are_of_real_output() {
    let project = example();
    for (name, arguments) in [("refusal", ["apply", "vague.md"]), ("diff", ["diff", "answer.md"])] {
        let screen = format!("$ ap {}\n{}", arguments.join(" "), Run::on_terminal(project.command(&arguments)).stdout);
        let picture = anstyle_svg::Term::new().palette(anstyle_svg::WIN10_CONSOLE).render_svg(&screen);
        let path = format!("docs/pictures/{name}.svg");
        if std::env::var_os("AP_DRAW").is_some() {
            fs::write(source(&path), &picture).unwrap();
        }
        assert!(read(&path) == picture, "{path} is out of date: run `AP_DRAW=1 cargo test --test cli pictures`");
    }
}
