//! Follows `docs/guide.md` from top to bottom, in the project that it uses.

use regex::Regex;

use super::examples::shell;
use super::{read, source};
use crate::agent::write_user_settings;
use crate::model_server::{Answer, Server};
use crate::support::{Project, needs_mounts};

/// Each command in a `console` block, with the output that is shown for it.
fn steps(page: &str) -> Vec<(&str, &str)> {
    // A block whose output holds a fence has four backticks.
    let blocks = Regex::new(r"(?s)````console\n.*?\n````|```console\n.*?\n```").unwrap();
    let bodies = blocks.find_iter(page).map(|block| block.as_str().trim_end_matches('`'));
    let steps = bodies.flat_map(|body| body.split("\n$ ").skip(1));
    steps.map(|step| step.split_once('\n').unwrap()).collect()
}

/// Without what differs between runs, or with each change to the prompt's wording: times, commits and its size.
fn steady(output: &str) -> String {
    let varying = Regex::new(r"in [\d.]+ s|Committed as \w+|[\d,]+ tokens").unwrap();
    format!("{}\n", varying.replace_all(output.trim_end(), "_"))
}

/// A line of `...` stands for any lines.
fn is_shown_as(real: &str, shown: &str) -> bool {
    let pattern = |line: &str| if line == "...\n" { r"(?:.*\n)*".to_owned() } else { regex::escape(line) };
    let lines: String = steady(shown).split_inclusive('\n').map(pattern).collect();
    Regex::new(&format!("^{lines}$")).unwrap().is_match(&steady(real))
}

fn shop() -> Project {
    let project = Project::new(&[]);
    let mut copy = project.program("cp");
    copy.arg("-R").arg(source("fixtures/guide/shop/.")).arg(".");
    assert!(copy.status().unwrap().success());
    std::os::unix::fs::symlink(source("fixtures/guide/answers"), project.path("../answers")).unwrap();
    project.committed()
}

#[test]
fn each_step_prints_what_the_guide_shows() {
    needs_mounts!();
    let project = shop();
    let server = Server::new([Answer::text(read("fixtures/guide/answers/agent.md"))]);
    write_user_settings(&project, &format!("model = 'compatible/m'\nmodels.compatible.base-url = '{}'", server.url));
    let page = read("docs/guide.md");
    let steps = steps(&page);
    assert!(steps.len() >= 20, "only {} commands were found", steps.len());
    for (command, shown) in steps {
        let real = shell(&project, command).stdout;
        assert!(is_shown_as(&real, shown), "`{command}` now prints\n{real}");
    }
}

#[test]
fn only_marked_lines_may_be_left_out() {
    assert!(is_shown_as("a\nb\nPassed in 0.3 s\n", "a\n...\nPassed in 0.1 s"));
    assert!(!is_shown_as("a\nb\nc\n", "a\nc"));
    assert!(!is_shown_as("a\nb\nc\n", "...\nb"));
}
