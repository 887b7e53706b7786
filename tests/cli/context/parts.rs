//! Files that are shown in part: naming parts, patching them, and sending only what changed.

use ap::internals::context::count_tokens;
use serde_json::json;

use super::{function, read_back, token};
use crate::support::{Project, Run, patch};

/// A class whose methods all end in the same line, between two functions.
fn shop() -> String {
    let methods: String = (0..30).map(|number| function(&format!("step_{number}"), "    ")).collect();
    format!("import os\nimport sys\n\n{}class Shop:\n{methods}{}", function("first", ""), function("last", ""))
}

fn project() -> Project {
    Project::new(&[("src/shop.py", &shop()), ("src/tiny.py", "def tiny():\n    return step_7_total\n")])
}

fn shown(project: &Project, arguments: &[&str]) -> String {
    read_back(&project.ap(&[&["context"], arguments].concat()).expect(0).stdout).remove("src/shop.py").unwrap()
}

fn declared(text: &str) -> Vec<&str> {
    text.lines().filter_map(|line| line.trim().strip_prefix("def ")?.split('(').next()).collect()
}

fn apply(project: &Project, edits: &str) -> Run {
    project.pipe(&["apply"], patch(&format!("@ FILE\nsrc/shop.py\n{edits}")))
}

#[test]
fn a_symbol_comes_whole_with_the_imports_its_header_and_marks_for_the_gaps() {
    let expected = format!(
        "import os\nimport sys\n[lines 3-13 not shown]\nclass Shop:\n[lines 15-84 not shown]\n{}\n[lines 94-324 not shown]\n",
        function("step_7", "    ").trim_end()
    );
    for name in ["src/shop.py#step_7", "src/shop.py#Shop.step_7", "shop.py#Shop::step_7"] {
        assert_eq!(shown(&project(), &[name]), expected);
    }
}

#[test]
fn symbols_are_found_in_each_language() {
    let cases = [
        (
            "a.rs",
            "Cart::total",
            "impl<T> Sum for Cart<T> {\n    /// Doc.\n    #[inline]\n    pub(crate) fn total<A>(&self) -> u8 {\n        WANTED\n    }\n}",
        ),
        ("a.go", "Cart.Total", "func (c *Cart) Total() int {\n\treturn WANTED\n}"),
        ("a.ts", "total", "export const total = async (a: Cart): Promise<number> => {\n  return WANTED\n}"),
        (
            "a.ts",
            "Cart.total",
            "export class Cart<T> extends Base {\n  @cached()\n  async total<A>(): number {\n    return WANTED\n  }\n}",
        ),
        (
            "A.java",
            "Cart.total",
            "public class Cart {\n    @Override\n    public List<Item> total(int a) {\n        return WANTED;\n    }\n}",
        ),
        ("a.c", "total", "static struct cart *\ntotal(int a)\n{\n  return WANTED;\n}"),
        ("a.rb", "total", "class Cart\n  def total\n    WANTED\n  end\nend"),
        ("a.py", "LIMITS", "LIMITS: dict = {\n    1: WANTED,\n}"),
        ("a.md", "Getting started", "# Getting started\nWANTED\n# Other"),
    ];
    for (path, symbol, text) in cases {
        let project = Project::new(&[(path, &format!("{text}\n\n{}", "other(1);\n".repeat(20)))]);
        let prompt = project.ap(&["context", &format!("{path}#{symbol}")]).expect(0).stdout;
        assert!(prompt.contains("WANTED") && !prompt.contains("other(1)"), "{path}: {prompt}");
    }
}

#[test]
fn lines_are_named_by_number() {
    let project = project();
    assert_eq!(declared(&shown(&project, &["src/shop.py:85-100", "src/shop.py#last"])), ["step_7", "step_8", "last"]);
    assert!(shown(&project, &["src/shop.py:88"]).contains(function("step_7", "    ").trim_end()));
    assert_eq!(shown(&project, &["src/shop.py#last", "src/shop.py"]), shop());
    let files = project.ap(&["context", "shop.py:1-4", "--json"]).expect(0).json()["files"].take();
    assert_eq!((&files[0]["shown"], &files[0]["lines"]), (&json!("parts"), &json!([[1, 4]])));
}

#[test]
fn a_part_or_a_name_that_is_missing_or_not_unique_is_an_error() {
    let project = project();
    project.ap(&["context", "src/shop.py#stop_7"]).expect(2).says("no-such-symbol").says("nearest names are step_7");
    project.ap(&["context", "src/shop.py:900-910"]).expect(2).says("no-such-line").says("ends at line 324");
    project.ap(&["context", "src/shop.py:9-3"]).expect(2).says("no-such-path");
    project.write("old/shop.py", "old\n");
    project.ap(&["context", "shop.py"]).expect(2).says("several-files").says("old/shop.py, src/shop.py");
    project.write("odd.py#last", "odd\n");
    project.ap(&["context", "odd.py#last"]).expect(0).says("### odd.py#last");
}

#[test]
fn grep_shows_the_declarations_that_match() {
    let project = project();
    let run = project.ap(&["context", "--grep", "step_(7|21)_total"]).expect(0);
    let files = read_back(&run.stdout);
    assert_eq!(
        (declared(&files["src/shop.py"]), declared(&files["src/tiny.py"])),
        (vec!["step_7", "step_21"], vec!["tiny"])
    );
    let summary = Vec::from_iter(run.stderr.lines().map(|line| line.split(" (").next().unwrap()));
    assert_eq!(summary, ["Packed 2 files", "  whole: src/tiny.py", "  in part: src/shop.py"]);
    assert_eq!(declared(&shown(&project, &["--grep", "step_2(", "-F"])), ["step_2"]);
    assert_eq!(shown(&project, &["--grep", "step_7", "--whole"]), shop());
}

#[test]
fn an_edit_goes_to_the_twin_that_was_shown() {
    let replace = "@ snippet\n        return value\n@ content\n        return -value";
    let edits = [
        format!("@ REPLACE\n{replace}"),
        // The first match below this anchor lies in a gap.
        format!("@ REPLACE\n@ anchor\nclass Shop:\n{replace}"),
        "@ INSERT_BEFORE\n@ snippet\n        return value\n@ content\n        return -value".into(),
    ];
    for edit in edits {
        let project = project();
        project.ap(&["context", "src/shop.py#step_7"]).expect(0);
        project.write("src/shop.py", format!("# Moved down since.\n{}", shop()));
        apply(&project, &edit).expect(0).says("the only one that the model was shown");
        let text = project.read("src/shop.py");
        assert_eq!(declared(text.split("return -value").next().unwrap()).last(), Some(&"step_7"), "{edit}");
    }
}

#[test]
fn a_hunk_with_a_wrong_number_goes_to_the_twin_that_was_shown() {
    let project = project();
    project.ap(&["context", "src/shop.py#step_7"]).expect(0);
    let diff = "--- a/src/shop.py\n+++ b/src/shop.py\n@@ -2,1 +2,1 @@\n-        return value\n+        return -value\n";
    project.pipe(&["apply"], diff).expect(0);
    assert_eq!(project.read("src/shop.py").lines().position(|line| line.contains("-value")), Some(92));
}

#[test]
fn twins_that_were_both_shown_stay_ambiguous() {
    let project = project();
    let edit = "@ DELETE\n@ snippet\n        return value";
    project.ap(&["context", "src/shop.py#step_7"]).expect(0);
    project.ap(&["context", "--since-last", "src/shop.py#step_9"]).expect(0);
    apply(&project, edit).expect(1).says("ambiguous");
    assert_eq!(project.read("src/shop.py"), shop());
}

#[test]
fn an_edit_whose_place_has_changed_does_not_go_to_its_twin_in_a_gap() {
    let text = shop().replace("step_2_total * 4", "step_7_total * 4");
    let project = Project::new(&[("src/shop.py", &text)]);
    project.ap(&["context", "src/shop.py#step_7"]).expect(0);
    let edit = |new: &str| format!("@ REPLACE\n@ snippet\n        value += step_7_total * 4\n@ content\n        {new}");
    apply(&project, &edit("first_try()")).expect(0);
    let before = project.read("src/shop.py");
    apply(&project, &edit("second_try()")).expect(1).says("no longer fits the place that was shown");
    assert_eq!(project.read("src/shop.py"), before);
}

#[test]
fn a_patch_that_quotes_a_gap_is_placed_as_ever() {
    let project = project();
    project.ap(&["context", "src/shop.py#step_7"]).expect(0);
    apply(
        &project,
        "@ REPLACE\n@ anchor\n    def step_2(value):\n@ snippet\n        return value\n@ content\n        return 2",
    )
    .expect(0);
    assert_eq!(declared(project.read("src/shop.py").split("return 2").next().unwrap()).last(), Some(&"step_2"));
}

#[test]
fn no_edit_wipes_out_a_gap_or_writes_its_mark_also_in_a_second_round() {
    let project = project();
    project.ap(&["context", "src/shop.py#step_7", "src/shop.py#step_9"]).expect(0);
    apply(
        &project,
        "@ REPLACE\n@ snippet\n    def step_7(value):\n@ scope_end\n@ content\n    def step_7(value):\n        pass",
    )
    .expect(0);
    let before = project.read("src/shop.py");
    for edit in [
        "@ RECREATE\n@ content\nimport os",
        "@ DELETE",
        "@ DELETE\n@ snippet\nclass Shop:\n@ scope_end",
        "@ DELETE\n@ snippet\n    def step_7(value):\n@ snippet_tail\n        value += step_9_total * 6",
        "@ INSERT_AFTER\n@ snippet\nimport sys\n@ content\n'''\n[lines 3-13 not shown]\n'''",
    ] {
        apply(&project, edit).expect(1).says("unseen-file");
    }
    project.pipe(&["apply"], patch("@ FILE\nsrc\n@ DELETE")).expect(1).says("unseen-file");
    assert_eq!(project.read("src/shop.py"), before);
    project.ap(&["context", "--since-last", "src/shop.py"]).expect(0);
    apply(&project, "@ RECREATE\n@ content\nimport os").expect(0);
}

#[test]
fn since_last_sends_the_changed_declarations() {
    // The file was shown whole, shown in part, and left out.
    for first in [&["src"][..], &["src/shop.py#last", "src"], &["--budget", "1100", "-m", "tiny"]] {
        let project = project();
        project.ap(&[&["context"], first].concat()).expect(0);
        project.write("src/shop.py", shop().replace("step_12_total * 3", "changed"));
        let news = read_back(&project.ap(&["context", "--since-last"]).expect(0).stdout).remove("src/shop.py").unwrap();
        assert!(
            news.contains("changed") && declared(&news).contains(&"step_12") && news.len() < 900,
            "{first:?} {news}"
        );
        project.ap(&["context", "--since-last"]).expect(0).says("Nothing changed");
    }
}

#[test]
fn since_last_keeps_the_budget_and_adds_what_a_new_task_needs() {
    let project = project();
    (0..40)
        .for_each(|number| project.write(&format!("lib/m{number}.py"), shop().replace("step", &format!("m{number}x"))));
    project.ap(&["context", "--budget", "3000", "-m", "Change step_7"]).expect(0);
    project.ap(&["context", "--since-last"]).expect(0).says("Nothing changed");
    let prompt = project.ap(&["context", "--since-last", "-m", "Now change m31x_4"]).expect(0).stdout;
    assert!(prompt.contains("def m31x_4(") && !prompt.contains("def step_7(") && count_tokens(&prompt) <= 3000);
    (0..40).for_each(|number| project.write(&format!("lib/m{number}.py"), shop()));
    let run = project.ap(&["context", "--since-last"]).expect(0).says("over the budget");
    assert!((2000..=3000).contains(&count_tokens(&run.stdout)));
}

#[test]
fn a_notebook_loses_its_pictures_and_long_outputs_and_can_be_patched() {
    let text = Vec::from_iter((0..500).map(|epoch| format!("epoch {epoch}\n")));
    let outputs = json!([{"data": {"image/png": "iVBORw0K".repeat(5000)}}, {"name": "stdout", "text": text}]);
    let notebook = json!({"cells": [{"outputs": outputs, "source": ["rate = 1\n", "plot()"]}]});
    let project = Project::new(&[("a.ipynb", &format!("{notebook:#}\n")), ("flat.ipynb", &notebook.to_string())]);
    let files = read_back(&project.ap(&["context", "a.ipynb", "flat.ipynb"]).expect(0).stdout);
    for text in [&files["a.ipynb"], &files["flat.ipynb"]] {
        assert!(text.contains("rate = 1") && text.contains("epoch 499") && text.len() < 1500, "{text}");
    }
    let edit = "@ FILE\na.ipynb\n@ REPLACE\n@ snippet\n        \"rate = 1\\n\",\n@ content\n        \"rate = 2\\n\",";
    project.pipe(&["apply"], patch(edit)).expect(0);
    assert_eq!(project.read("a.ipynb"), format!("{notebook:#}\n").replace("rate = 1", "rate = 2"));
}

#[test]
fn the_task_comes_from_a_file_or_standard_input_and_is_masked() {
    let project = project();
    project.write("../task.txt", format!("\u{feff}Explain\r\nthis: {}\r\n", token()));
    let from_file = project.ap(&["context", "tiny.py", "--message-file", "../task.txt"]).expect(0).stdout;
    assert!(from_file.contains("## Task\n\nExplain\nthis: AP_MASKED_"));
    let piped = project.pipe(&["context", "tiny.py", "-m", "-"], format!("Explain\nthis: {}\n", token()));
    assert_eq!(piped.expect(0).stdout, from_file);
    project.pipe(&["context", "-m", "-"], "\n").expect(2).says("the task is empty");
    project.pipe(&["context", "-", "-m", "-"], "a\n").expect(2).says("both the paths and the task");
    project.ap(&["context", "--message-file", "gone.txt"]).expect(3).says("cannot read the task in gone.txt");
}

#[cfg(unix)]
#[test]
fn the_task_comes_from_the_editor() {
    let project = project();
    let mut command = project.command(&["context", "tiny.py", "-m", "Draft", "--edit"]);
    command.env("VISUAL", "echo ', edited' >>").env("TMPDIR", project.home());
    Run::of(&mut command, None).expect(0).says("## Task\n\nDraft, edited\n");
}

#[cfg(unix)]
#[test]
fn a_commands_output_is_packed_masked_and_its_traceback_is_followed() {
    let project = project();
    project.write("../log", format!("  File \"/srv/app/src/shop.py\", line 218, in x\nkey {}\n", token()));
    let prompt = project.ap(&["context", "--run", "cat ../log; exit 3", "--budget", "1100"]).expect(0).stdout;
    assert!(prompt.contains("(it exited with status 3)") && prompt.contains("key AP_MASKED_"));
    assert!(prompt.contains("def step_20(") && !prompt.contains(&token()), "{prompt}");
}
