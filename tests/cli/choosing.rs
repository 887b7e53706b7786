//! `ap diff`, and applying a part of a patch.

use crate::support::{Project, Run, patch};

/// Edit 2 takes the second `twin` only because edit 1 stands above it.
fn project() -> Project {
    let project = Project::new(&[("src/a.txt", "twin\nmiddle\ntwin\n"), ("b.md", "b\n"), ("c.md", "c\n")]);
    let body = "@ FILE\nsrc/a.txt\n@ REPLACE\n@ snippet\nmiddle\n@ content\nMIDDLE\n@ REPLACE\n@ snippet\ntwin\n@ content\nTWIN\n\
                @ FILE\nb.md\n@ REPLACE\n@ snippet\nb\n@ content\nB\n@ FILE\nc.md\n@ DELETE";
    std::fs::write(project.home().join("p.ap"), patch(body)).unwrap();
    project
}

const PATCH: &str = "../home/p.ap";

/// The numbers of the edits that are in the files.
fn applied(project: &Project) -> Vec<usize> {
    let a = project.read("src/a.txt");
    assert!(a.starts_with("twin\n"));
    let marks =
        [a.contains("MIDDLE"), a.ends_with("TWIN\n"), project.read("b.md") == "B\n", !project.path("c.md").exists()];
    (1..=4).filter(|number| marks[number - 1]).collect()
}

#[test]
fn git_applies_the_diff_and_nothing_is_written() {
    let project = project();
    let diff = project.ap(&["diff", PATCH]).expect(0).stdout;
    project.ap(&["diff", PATCH, "--stat"]).expect(0).says("3 files changed, +3 -4");
    assert_eq!(project.ap(&["diff", PATCH, "--json"]).expect(0).json()["files"][0]["edits"], serde_json::json!([1, 2]));
    assert!(applied(&project).is_empty() && !project.path(".ap").exists());
    Run::of(project.program("git").arg("apply"), Some(diff.as_bytes())).expect(0);
    assert_eq!(applied(&project), [1, 2, 3, 4]);
}

#[test]
fn a_refused_patch_has_no_diff() {
    let project = project();
    project.write("b.md", "other\n");
    assert_eq!(project.ap(&["diff", PATCH]).expect(1).says("edit 3").stdout, "");
    project.ap(&["diff", PATCH, "--skip", "3"]).expect(0).says("+TWIN");
}

#[test]
fn a_part_lands_where_it_would_in_the_whole() {
    for (flags, expected) in [
        (&["--pick", "2"][..], &[2][..]),
        (&["--pick", "1,3-4"], &[1, 3, 4]),
        (&["--skip", "1"], &[2, 3, 4]),
        (&["--only", "*.md", "--skip", "3"], &[4]),
        (&["--only", "./src"], &[1, 2]),
        (&["--only", "*.txt", "--only", "b.md"], &[1, 2, 3]),
    ] {
        let project = project();
        for _ in 0..2 {
            project.ap(&[&["apply", PATCH], flags].concat()).expect(0);
            assert_eq!(applied(&project), expected, "{flags:?}");
        }
    }
}

#[test]
fn the_rest_can_follow_later() {
    let project = project();
    project.ap(&["apply", PATCH, "--pick", "1,3", "--reason", "not yet"]).expect(0).says("Skipped 2 edits");
    project.ap(&["followup"]).expect(0).says("edit 2 (src/a.txt, line 3): not yet").says("edit 4 (c.md): not yet");
    project.ap(&["apply", PATCH, "--pick", "2"]).expect(0);
    assert!(!project.ap(&["followup"]).expect(0).says("edit 4").stdout.contains("edit 1"));
    project.ap(&["apply", PATCH]).expect(0);
    assert_eq!(applied(&project), [1, 2, 3, 4]);
}

#[test]
fn an_edit_that_an_earlier_run_took_is_not_told_as_skipped() {
    for first in ["a.txt\n@ DELETE\n@ snippet\none", "gone.txt\n@ DELETE"] {
        let project = Project::new(&[("a.txt", "one\ntwo\n"), ("b.txt", "b\n"), ("gone.txt", "x\n")]);
        project.write("p.ap", patch(&format!("@ FILE\n{first}\n@ FILE\nb.txt\n@ REPLACE\n@ snippet\nb\n@ content\nB")));
        let pick = |number| project.ap(&["apply", "p.ap", "--pick", number]).expect(0);
        pick("1").says("Skipped 1 edit");
        assert_eq!(pick("2").stderr, "");
        project.ap(&["followup"]).expect(1).says("no-followup");

        project.ap(&["undo"]).expect(0);
        project.ap(&["undo"]).expect(0);
        pick("2");
        project.ap(&["followup"]).expect(0).says("edit 1");
    }
}

#[test]
fn a_choice_that_names_nothing_is_a_usage_error() {
    let project = project();
    for flags in [["--pick", "5"], ["--skip", "0"], ["--pick", "3-1"], ["--pick", "x"], ["--only", "*.py"]] {
        project.ap(&[&["apply", PATCH], &flags[..]].concat()).expect(2);
    }
    assert!(applied(&project).is_empty());
}

#[test]
fn interactive_asks_edit_by_edit() {
    for (answers, status, expected) in [
        ("n too loud\ny\n?\nn\ny\n", 0, &[2, 4][..]),
        ("y\nq too loud\n", 0, &[1]),
        ("n too loud\na\n", 0, &[2, 3, 4]),
        ("y\n", 1, &[]),
    ] {
        let project = project();
        project.pipe(&["apply", PATCH, "-i"], answers).expect(status).says("[edit 1]\n-middle\n+MIDDLE\n");
        assert_eq!(applied(&project), expected, "{answers:?}");
        if status == 0 {
            project.ap(&["followup"]).expect(0).says("too loud");
        }
    }
}

#[test]
fn an_edit_is_not_applied_without_one_that_it_needs() {
    let project = Project::new(&[("a.txt", "a\n")]);
    let body = "@ FILE\na.txt\n@ INSERT_AFTER\n@ snippet\na\n@ content\nb\n@ REPLACE\n@ snippet\nb\n@ content\nc";
    project.write("p.ap", patch(body));
    project.ap(&["apply", "p.ap", "--pick", "2"]).expect(1).says("needs-skipped-edit");
    project.pipe(&["apply", "p.ap", "-i"], "n\n").expect(0).says("edit 2 is skipped");
    assert_eq!(project.read("a.txt"), "a\n");
    project.pipe(&["apply", "p.ap", "-i"], "y\ny\n").expect(0);
    assert_eq!(project.read("a.txt"), "a\nc\n");
}
