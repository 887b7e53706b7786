//! A patch that comes again, with the history and the pack that the first round left.

use crate::support::{Project, patch};

const FLASH: &str = "def flash(board):\n    board.reset()\n    board.write()\n    board.reset()\n";
const DROP_RESET: &str = "@ FILE\na.py\n@ DELETE\n@ anchor\ndef flash(board):\n@ snippet\n    board.reset()\n";

fn replace(path: &str, old: &str, new: &str) -> String {
    format!("@ FILE\n{path}\n@ REPLACE\n@ snippet\n{old}\n@ content\n{new}\n")
}

#[test]
fn a_patch_that_is_sent_again_with_more_in_it_applies() {
    let project = Project::new(&[("a.py", FLASH), ("b.py", "x = 1\ny = 1\n"), ("old.txt", "one\n"), ("junk.txt", "")]);
    let first = [
        DROP_RESET,
        &replace("b.py", "x = 1", "x = 2"),
        "@ FILE\nold.txt\n@ RENAME\nnew.txt\n@ REPLACE\n@ snippet\none\n@ content\ntwo\n",
        "@ FILE\njunk.txt\n@ DELETE\n",
        "@ FILE\nc.py\n@ CREATE\n@ content\nz = 1\n@ REPLACE\n@ snippet\nz = 1\n@ content\nz = 2\n",
    ]
    .concat();
    project.pipe(&["apply"], patch(&first)).expect(0);
    // The user goes on working in the files.
    project.write("a.py", project.read("a.py") + "# mine\n");

    let again = patch(&(first + &replace("b.py", "y = 1", "y = 2")));
    let run = project.pipe(&["apply", "--explain"], again).expect(0);
    assert_eq!(run.stderr.matches("is done by history").count(), 7, "{run:?}");
    assert_eq!(project.read("a.py"), "def flash(board):\n    board.write()\n    board.reset()\n# mine\n");
    assert_eq!(
        [project.read("b.py"), project.read("new.txt"), project.read("c.py")],
        ["x = 2\ny = 2\n", "two\n", "z = 2\n"]
    );
}

#[test]
fn a_patch_that_is_sent_again_after_a_formatter_is_not_doubled() {
    let insert = "@ FILE\na.py\n@ INSERT_AFTER\n@ snippet\n    board.write()\n@ content\n    log('a', n+1)\n";
    for edit in [insert.into(), replace("a.py", "    board.write()", "    board.write()\n    log('a', n+1)")] {
        for formatted in ["(\"a\", n + 1)", "(\n        'a',\n        n+1,\n    )"] {
            let project = Project::new(&[("a.py", FLASH)]);
            project.pipe(&["apply"], patch(&edit)).expect(0);
            let text = project.read("a.py").replace("('a', n+1)", formatted);
            project.write("a.py", &text);
            project.pipe(&["apply"], patch(&edit)).expect(0);
            assert_eq!(project.read("a.py"), text);
        }
    }
}

#[test]
fn an_edit_whose_result_was_taken_back_is_applied_again() {
    let project = Project::new(&[("a.py", FLASH), ("b.py", "x = 1\ny = 1\n")]).committed();
    for (take_back, more) in [("git", "x"), ("undo", "y")] {
        project.pipe(&["apply"], patch(DROP_RESET)).expect(0);
        match take_back {
            "git" => drop(project.git(&["checkout", "a.py"])),
            _ => drop(project.ap(&["undo"]).expect(0)),
        }
        let again = DROP_RESET.to_owned() + &replace("b.py", &format!("{more} = 1"), &format!("{more} = 2"));
        project.pipe(&["apply"], patch(&again)).expect(0);
        assert_eq!(project.read("a.py"), "def flash(board):\n    board.write()\n    board.reset()\n");
        project.ap(&["undo"]).expect(0);
    }
}

#[test]
fn a_snippet_that_the_packed_file_lacks_is_a_misquote() {
    let project = Project::new(&[("a.py", "def f():\n    limit = 2\n\n\ndef g():\n    limit = 3\n")]);
    let misquoted = patch(&replace("a.py", "    limit = 4", "    limit = 2"));
    project.pipe(&["apply"], &misquoted).expect(0).says("Applied already");
    project.ap(&["context"]).expect(0);
    project.pipe(&["apply"], &misquoted).expect(1).says("snippet-not-found");
}

#[test]
fn explain_names_the_rule_of_each_edit() {
    let project = Project::new(&[("a.py", FLASH), ("b.py", "x = 1\ny = 1\nz = 1\ny = 1\n")]);
    let text = patch(&[DROP_RESET, &replace("b.py", "z = 1", "z = 2"), "@ DELETE\n@ snippet\ny = 1\n"].concat());
    let run = project.pipe(&["check", "--explain"], &text).expect(0);
    run.says("edit 1 (a.py:2) is placed by below-anchor").says("edit 3 (b.py:4) is placed by below-previous-edit");
    assert_eq!(project.pipe(&["check", "--json"], &text).json()["edits"][1]["rule"], "only-match");
}

#[test]
fn only_a_patch_of_a_programs_size_goes_unparsed_and_says_so() {
    let project = Project::new(&[("a.py", &(0..300).map(|row| format!("a{row} = 1\n")).collect::<String>())]);
    let broken = |count: usize| {
        let edit = |row: usize| format!("@ REPLACE\n@ snippet\na{row} = 1\n@ content\na{row} = = 2\n");
        patch(&format!("@ FILE\na.py\n{}", (0..count).map(edit).collect::<String>()))
    };
    project.pipe(&["apply", "-n"], broken(256)).expect(1).says("breaks-syntax");
    project.pipe(&["check"], broken(257)).expect(1).says("breaks-syntax");
    project.pipe(&["apply", "-n"], broken(257)).expect(0).says("not parsed");
}

#[test]
fn a_chain_of_edits_past_the_limit_is_refused() {
    let project = Project::new(&[("a.txt", "step 0\n")]);
    let chain = |count: usize| {
        let edit = |step: usize| format!("@ REPLACE\n@ snippet\nstep {step}\n@ content\nstep {}\n", step + 1);
        patch(&format!("@ FILE\na.txt\n{}", (0..count).map(edit).collect::<String>()))
    };
    project.pipe(&["apply"], chain(258)).expect(1).says("too-many-dependent-edits");
    project.pipe(&["apply"], chain(257)).expect(0);
    assert_eq!(project.read("a.txt"), "step 257\n");
}

#[test]
fn a_correction_that_only_drops_a_written_line_is_not_applied_already() {
    let insert =
        |lines: &str| format!("@ FILE\na.py\n@ INSERT_AFTER\n@ snippet\n    board.write()\n@ content\n{lines}\n");
    let change = |lines: &str| replace("a.py", "    board.write()", lines);
    let grow = |lines: &str| change(&format!("    board.write()\n{lines}"));
    let (both, first, last) = ("    board.send(1)\n    board.dump()", "    board.send(1)", "    board.dump()");
    let rounds = [
        (change(both), change(first)),
        (change(both), change(last)),
        (grow(both), grow(first)),
        (insert(both), insert(first)),
    ];
    for (whole, shorter) in rounds {
        let project = Project::new(&[("a.py", FLASH)]);
        project.pipe(&["apply"], patch(&whole)).expect(0);
        let text = project.read("a.py");
        project.pipe(&["apply"], patch(&shorter)).expect(1).says("maybe-applied");
        assert_eq!(project.read("a.py"), text);
    }
}

#[test]
fn the_same_change_in_other_words_is_applied_already() {
    let project = Project::new(&[("a.py", "x = 1\ny = 1\n\nz = 1\n")]);
    let far = replace("a.py", "z = 1", "z = 2");
    project.pipe(&["apply"], patch(&(replace("a.py", "x = 1\ny = 1", "x = 2\ny = 2") + &far))).expect(0);
    let again = replace("a.py", "x = 1", "x = 2") + &replace("a.py", "y = 1", "y = 2");
    project.pipe(&["apply"], patch(&again)).expect(0).says("Applied already");
}
