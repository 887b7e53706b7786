//! Sessions with real debuggers, confined as the agent's are.

use std::fs;
use std::path::Path;

use super::*;
use crate::process::{Cancel, Sandbox, Shell};

/// Both programs define `twice` in lines 2 to 4, and call it with 1, 2 and 3.
const PYTHON: &str = "\
import os, sys
def twice(number):
    result = number * 2
    return result
def main():
    pair = {'left': 7}
    for number in (1, 2, 3):
        print(twice(number), flush=True)
    os._exit(len(sys.argv))
main()
";
const C: &str = "\
#include <stdio.h>
int twice(int number) {
    int result = number * 2;
    return result; }
int main(int count, char **arguments) {
    struct { int left; } pair = { 7 };
    for (int number = 1; number <= 3; number++)
        printf(\"%d\\n\", twice(number));
    return count;
}
";

#[track_caller]
fn shows(result: Result<String, DebugError>, expected: &str) -> String {
    let text = result.unwrap_or_else(|error| error.to_string());
    assert!(text.contains(expected), "no {expected:?} in\n{text}");
    text
}

fn debug(root: &Path, program: &str, source: &str) {
    let root = &dunce::canonicalize(root).unwrap();
    let adapter = Adapter::choose(&[], program, root).unwrap();
    let private = tempfile::tempdir().unwrap();
    let sandbox = Sandbox::confined(&[root], &[root], private.path()).unwrap();
    let start = || DebugSession::new(&adapter, root, Some(&sandbox), &Cancel::default()).unwrap();
    let second_call = Breakpoint { file: source.into(), line: 3, condition: Some("number == 2".into()) };

    let mut session = start();
    shows(
        session.launch(&adapter, program, &["a b".into()], &[second_call]),
        &format!(" at {source}:3\nStopped (breakpoint"),
    );
    shows(session.stack(), &format!("#1 main at {source}:8\n"));
    shows(session.step(Motion::Over), &format!("{source}:4\n"));
    shows(session.variables(0, None), "result = 4 (int)\n");
    shows(session.evaluate(0, "result + 38"), "42 (int)");
    shows(session.evaluate(0, "missing"), "`evaluate` failed");
    shows(session.evaluate(99, "1"), "no frame 99");
    let pair = shows(session.evaluate(1, "pair"), "[reference ");
    let reference = pair.trim_end_matches(']').rsplit(' ').next().unwrap().parse().ok();
    shows(session.variables(1, reference), " = 7 (int)");
    shows(session.step(Motion::Out), "in main at");
    shows(
        session.set_breakpoints(&[Breakpoint { file: source.into(), line: 8, condition: Some("number == 3".into()) }]),
        ":8",
    );
    shows(session.step(Motion::Continue), &format!("{source}:8\n"));
    shows(session.step(Motion::Into), &format!("{source}:3\n"));
    shows(session.set_breakpoints(&[]), "");
    assert!(shows(session.step(Motion::Continue), "exited with status 2").contains("6\n"));
    shows(session.stack(), "not stopped");

    shows(start().launch(&adapter, &format!("missing-{program}"), &[], &[]), "missing-");
}

#[test]
#[ignore = "needs debugpy"]
fn debugpy_is_driven() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("my app.py"), PYTHON).unwrap();
    debug(folder.path(), "my app.py", "my app.py");
}

#[test]
#[ignore = "needs lldb"]
fn lldb_is_driven() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("app.c"), C).unwrap();
    assert!(
        Shell::new("cc -g -o app app.c", folder.path()).run(&Cancel::default(), &mut |_| {}).unwrap().end.is_success()
    );
    debug(folder.path(), "app", "app.c");
}

#[test]
#[ignore = "needs debugpy and pytest"]
fn a_failing_test_is_debugged_under_pytest() {
    let (folder, private) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let root = &dunce::canonicalize(folder.path()).unwrap();
    fs::write(root.join("app.py"), "def twice(number):\n    result = number + 2\n    return result\n").unwrap();
    let tests =
        "import app\ndef test_two():\n    assert app.twice(2) == 4\ndef test_five():\n    assert app.twice(5) == 10\n";
    fs::write(root.join("test_app.py"), tests).unwrap();
    let adapter = Adapter::choose(&[], "python", root).unwrap();
    let sandbox = Sandbox::confined(&[root], &[root], private.path()).unwrap();
    let mut session = DebugSession::new(&adapter, root, Some(&sandbox), &Cancel::default()).unwrap();

    let arguments = ["-m", "pytest", "-k", "five"].map(String::from);
    let breakpoint = Breakpoint { file: "app.py".into(), line: 3, condition: None };
    shows(session.launch(&adapter, "python", &arguments, &[breakpoint]), "in twice at app.py:3");
    shows(session.variables(0, None), "result = 7 (int)");
    shows(session.stack(), "#1 test_five at test_app.py:5");
    let end = shows(session.step(Motion::Continue), "exited with status 1");
    assert!(end.contains("1 failed, 1 deselected"), "{end}");
}

#[test]
fn a_python_command_is_launched_and_permitted_as_it_was_given() {
    let root = Path::new("/project");
    let launch = |line: &str| {
        let words: Vec<String> = line.split(' ').map(String::from).collect();
        let adapter = Adapter::choose(&[], &words[0], root).unwrap();
        assert_eq!(adapter.plain_command(&words[0], &words[1..]), line);
        adapter.launch_request(root, &words[0], &words[1..])
    };
    let module = launch("python -m pytest -x").unwrap();
    assert!(module["module"] == "pytest" && module["args"][0] == "-x" && module["program"].is_null(), "{module}");
    let file = launch("env/bin/python3 app.py -m").unwrap();
    assert!(file["python"] == "/project/env/bin/python3" && file["program"] == "/project/app.py", "{file}");
    for line in ["python", "python -m", "python -c pass"] {
        assert!(matches!(launch(line), Err(DebugError::PythonArguments)), "{line}");
    }
}
