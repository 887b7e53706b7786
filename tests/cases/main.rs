//! Runs each case in `fixtures/cases` as a test of its own, named `file::case`.

mod case;
#[allow(dead_code, unused_imports, unused_macros, reason = "the tests in `cli` use the rest")]
#[path = "../cli/support.rs"]
mod support;

use libtest_mimic::{Arguments, Trial};

fn main() {
    libtest_mimic::run(&Arguments::from_args(), trials()).exit();
}

fn trials() -> Vec<Trial> {
    #[derive(serde::Deserialize)]
    #[serde(deny_unknown_fields)]
    struct CaseFile {
        case: Vec<case::Case>,
    }

    let mut trials = Vec::new();
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/cases")).unwrap() {
        let path = entry.unwrap().path();
        let text = std::fs::read_to_string(&path).unwrap();
        let file: CaseFile = toml::from_str(&text).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        for case in file.case {
            let name = format!("{}::{}", path.file_stem().unwrap().display(), case.name);
            let is_ignored = cfg!(windows) && case.needs_unix();
            let trial = Trial::test(name, move || case.judge().map_err(|flaw| format!("{}\n{flaw}", case.why).into()));
            trials.push(trial.with_ignored_flag(is_ignored));
        }
    }
    assert!(!trials.is_empty());
    trials.sort_by(|one, other| one.name().cmp(other.name()));
    trials
}
