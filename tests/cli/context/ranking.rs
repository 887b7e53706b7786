//! What a budget takes first.

use std::collections::BTreeSet;

use ap::internals::context::count_tokens;

use super::{function, read_back};
use crate::support::Project;

fn module(topic: &str, functions: usize) -> String {
    (0..functions).map(|number| function(&format!("{topic}_{number}"), "")).collect()
}

/// Modules that are all alike, so that one signal decides.
fn project() -> Project {
    let project = Project::new(&[]);
    ('a'..='t').for_each(|name| project.write(&format!("src/{name}{name}.py"), module(&format!("{name}{name}"), 12)));
    project.committed()
}

fn prompt(project: &Project, budget: usize, task: &str) -> String {
    project.ap(&["context", "--budget", &budget.to_string(), "-m", task]).expect(0).stdout
}

fn paths(project: &Project, budget: usize, task: &str) -> Vec<String> {
    read_back(&prompt(project, budget, task)).into_keys().collect()
}

#[test]
fn a_huge_file_shows_the_declaration_that_the_task_is_about_and_its_caller() {
    let project = project();
    let wanted = "def expire_cookie(jar):\n    drop_stale(jar)\n\n";
    let used = "def drop_stale(jar):\n    jar.clear()\n\n";
    project.write("src/core.py", [module("one", 200), wanted.into(), module("two", 200), used.into()].concat());
    project.write("src/hh.py", module("hh", 12) + "def logout(jar):\n    expire_cookie(jar)\n");
    let prompt = prompt(&project, 4000, "Cookies expire too late");
    assert!([wanted.trim(), "def logout"].iter().all(|it| prompt.contains(it)), "{prompt}");
}

#[test]
fn more_budget_never_shows_less() {
    let project = project();
    project.write("src/core.py", module("cc_core", 60));
    let mut before = BTreeSet::new();
    for budget in (0..14).map(|step| 900 + step * step * 200) {
        let run = project.ap(&["context", "--budget", &budget.to_string(), "-m", "cc 3 and gg_7", "--json"]).expect(0);
        let json = run.json();
        let mut shown = BTreeSet::new();
        for file in json["files"].as_array().unwrap() {
            let path = file["path"].as_str().unwrap().to_owned();
            let whole = vec![[1, project.read(&path).lines().count()]];
            let ranges: Vec<[usize; 2]> = serde_json::from_value(file["lines"].clone()).unwrap_or(whole);
            shown.extend(ranges.iter().flat_map(|[first, last]| *first..=*last).map(|line| (path.clone(), line)));
        }
        assert!(shown.is_superset(&before) && count_tokens(json["parts"][0]["text"].as_str().unwrap()) <= budget);
        before = shown;
    }
    assert!(before.len() > 2500);
}

#[test]
fn tests_locales_and_other_projects_code_come_last() {
    let project = project();
    let text = "def checkout(cart):\n    return cart.checkout_total\n";
    project.write("src/cart.py", text);
    let last = ["env/lib/cart.py", "locale/de/cart.po", "tests/test_other.py", "vendor/cart.py"];
    last.iter().for_each(|path| project.write(path, text.repeat(12)));
    project.write("env/pyvenv.cfg", "home = /usr\n");
    project.write("tests/test_cart.py", "def test_checkout():\n    assert checkout(cart)\n");
    project.git(&["add", "."]);
    project.git(&["commit", "-m", "More"]);
    let first = |path: &str| {
        let budgets = [800, 1000, 2000, 8000, 20_000];
        budgets
            .into_iter()
            .position(|budget| paths(&project, budget, "Round the checkout total").contains(&path.into()))
    };
    assert!(first("src/cart.py") == Some(0) && first("tests/test_cart.py").is_some_and(|step| step <= 2));
    let shown = paths(&project, 20_000, "Round the checkout total");
    assert!(shown.iter().all(|path| !["env", "locale", "vendor"].iter().any(|it| path.starts_with(it))), "{shown:?}");
}

#[test]
fn a_large_file_is_not_crowded_out_by_hundreds_of_small_ones() {
    let project = Project::new(&[("core.py", &(module("one", 300) + "def expire_cookie(jar):\n    jar.clear()\n"))]);
    (0..300).for_each(|number| project.write(&format!("s/m{number}.py"), "# About a cookie that may expire.\nx = 1\n"));
    assert!(prompt(&project, 2000, "Let expire_cookie log").contains("def expire_cookie"));
}

#[test]
fn a_huge_line_does_not_hold_up_the_rest() {
    let project = project();
    project.write("src/cc_data.py", format!("CC = {:?}\n", "cc total ".repeat(9000)));
    assert!(count_tokens(&prompt(&project, 4000, "The cc data")) > 3000);
}

#[test]
fn uncommitted_changes_come_first() {
    let project = project();
    project.write("src/pp.py", module("pp", 12).replace("pp_9_total * 2", "1"));
    let prompt = prompt(&project, 900, "Finish it");
    assert!(prompt.contains("def pp_9(") && read_back(&prompt).len() == 1, "{prompt}");
}

#[test]
fn files_that_change_together_come_together() {
    let project = project();
    for (round, pair) in [["kk", "rr"], ["bb", "dd"]].repeat(4).into_iter().enumerate() {
        pair.iter().for_each(|it| project.write(&format!("src/{it}.py"), format!("{}# {round}\n", module(it, 12))));
        project.git(&["commit", "-am", "Work"]);
    }
    let run = project.ap(&["context", ".", "src/kk.py", "--budget", "2400"]).expect(0);
    assert!(read_back(&run.stdout).keys().eq(["src/kk.py", "src/rr.py"]), "{}", run.stderr);
}

#[test]
fn a_path_in_the_task_comes_first() {
    assert_eq!(paths(&project(), 1200, "Tidy up `nn.py`."), ["src/nn.py"]);
    for place in ["src/nn.py:75", "at nn.py:75:3", "C:\\work\\src\\nn.py(75,1)"] {
        assert!(prompt(&project(), 900, &format!("It fails: {place}")).contains("def nn_7("), "{place}");
    }
}
