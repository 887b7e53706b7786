//! `ap review`, with a script for an editor.
#![cfg(unix)]

use std::fs;

use crate::support::{Project, Run, patch};

const DIFF: &str = "--- a/a.txt\n+++ b/a.txt\n@@ -1,2 +1,2 @@\n one\n-two\n+TWO\n";

/// Each time it is opened, the editor saves what it sees and runs the next `sed` script on it.
fn review(project: &Project, input: &str, scripts: &[&str], flags: &[&str], answers: &str) -> (Run, Vec<String>) {
    let folder = tempfile::tempdir_in(project.home()).unwrap();
    let at = |name: &str| folder.path().join(name);
    scripts.iter().enumerate().for_each(|(round, script)| fs::write(at(&format!("sed{round}")), script).unwrap());
    let editor = "cd \"$(dirname \"$0\")\"; n=$(ls | grep -c seen); cp \"$1\" seen$n; sed -f sed$n seen$n > new && cp new \"$1\"";
    fs::write(at("my editor"), editor).unwrap();
    fs::write(at("input"), input).unwrap();
    let mut command = project.command(&["review"]);
    command
        .arg(at("input"))
        .args(flags)
        .env("EDITOR", "false")
        .env("VISUAL", format!("sh '{}'", at("my editor").display()));
    let run = Run::of(&mut command, Some(answers.as_bytes()));
    assert_eq!(fs::read_to_string(at("input")).unwrap(), input);
    (run, (0..).map_while(|round| fs::read_to_string(at(&format!("seen{round}"))).ok()).collect())
}

fn project() -> Project {
    Project::new(&[("a.txt", "one\ntwo\n")])
}

fn kept(run: &Run) -> &str {
    run.stderr.lines().find_map(|line| line.split_once("is kept in ")).unwrap().1
}

#[test]
fn any_format_opens_as_ap_and_is_applied_as_edited() {
    let project = project();
    let (run, seen) = review(
        &project,
        &format!("Here:\n\n```diff\n{DIFF}```\n"),
        &["s/TWO/2/", "s/^2$/22/;s/ 2$/ 22/"],
        &[],
        "e\ny\n",
    );
    run.expect(0).says("-two\n+2\n").says("Applied 1 edit");
    assert!(seen[0].contains(" AP 3.2\n") && !seen[0].contains("```"), "{}", seen[0]);
    assert_eq!(project.read("a.txt"), "one\n22\n");
}

#[test]
fn a_refusal_reopens_with_the_findings_beside_the_edit() {
    let project = project();
    let input = patch(
        "@ FILE\na.txt\n@ REPLACE\n@ snippet\none\n@ content\n#ap> text\n@ REPLACE\n@ snippet\ntwo too\n@ content\nTWO",
    );
    let (run, seen) = review(&project, &input, &["", "s/^two too$/two/"], &["--yes"], "");
    let run = run.expect(0);
    assert!(seen[1].find("#ap> text").unwrap() < seen[1].find("#ap>> error[").unwrap(), "{}", seen[1]);
    assert_eq!(project.read("a.txt"), "#ap> text\nTWO\n");
    assert!(!fs::read_to_string(kept(&run)).unwrap().contains("#ap>>"));
}

#[test]
fn the_users_edits_are_never_lost() {
    let mine = "s/TWO/MINE/";
    let (declined, unanswered, editor_fails) = ((&[mine][..], "n\n"), (&[mine][..], ""), (&[mine][..], "e\n"));
    let stays_refused = (&["s/TWO/MINE/;s/a.txt/b.txt/", ""][..], "");
    for (scripts, answers) in [declined, unanswered, editor_fails, stays_refused] {
        let project = project();
        let run = review(&project, DIFF, scripts, &[], answers).0.expect(1);
        assert_eq!(project.read("a.txt"), "one\ntwo\n");
        assert!(fs::read_to_string(kept(&run)).unwrap().contains("MINE"));
        review(&project, DIFF, &["s/b.txt/a.txt/"], &["--yes"], "").0.expect(0).says("earlier review");
        assert_eq!(project.read("a.txt"), "one\nMINE\n");
    }
}

#[test]
fn what_ap_cannot_express_opens_as_it_is() {
    let project = Project::new(&[("a.txt", "twin\ntwin\n")]);
    review(&project, "--- a/a.txt\n+++ b/a.txt\n@@ -2 +2 @@\n-twin\n+second\n", &[""], &["--yes"], "").0.expect(0);
    assert_eq!(project.read("a.txt"), "twin\nsecond\n");
}

#[test]
fn without_an_editor_it_says_what_to_set() {
    project().pipe(&["review"], DIFF).expect(3).says("VISUAL");
}

#[test]
fn an_editor_that_never_mends_the_patch_is_not_reopened_for_ever() {
    let project = project();
    let input = patch("@ FILE\na.txt\n@ REPLACE\n@ snippet\nabsent\n@ content\nnew");
    let (run, seen) = review(&project, &input, &["s/^new/new!/"; 30], &["--yes"], "");
    let run = run.expect(1).says("snippet-not-found");
    assert_eq!(seen.len(), 21);
    assert!(fs::read_to_string(kept(&run)).unwrap().contains(&format!("new{}", "!".repeat(21))));
}
