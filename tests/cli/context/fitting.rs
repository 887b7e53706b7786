use ap::internals::context::count_tokens;

use super::read_back;
use crate::support::Project;

fn module(topic: &str) -> String {
    let body = "    total = total + compute(value, 12345)\n".repeat(12);
    (0..3).map(|number| format!("def {topic}_{number}(value):\n{body}\n")).collect()
}

fn modules() -> Project {
    let project = Project::new(&[("main.py", &module("main")), ("web/session.py", &module("login"))]);
    (0..60).for_each(|number| project.write(&format!("lib/part{}/m{number}.py", number % 6), module("other")));
    project
}

#[test]
fn an_outline_has_signatures_and_says_not_to_patch() {
    let run = modules().ap(&["context", "main.py", "web", "--outline", "*.py"]).expect(0);
    let files = read_back(&run.stdout);
    assert_eq!(files["main.py"], module("main"));
    assert!(files["web/session.py"].contains("def login_2(value):") && !files["web/session.py"].contains("total"));
    run.says("### web/session.py\n(outline only: do not patch").says("outline only: web/session.py");
}

#[test]
fn an_outline_keeps_members_exported_constants_and_test_names() {
    let cases = [
        (
            "a.ts",
            "export const LIMIT = 3\nconst own = 4\ninterface Cart {\n  id: string\n  total(): number\n}\n",
            "export const LIMIT = 3\ninterface Cart {\n  id: string\n  total(): number\n}\n",
        ),
        (
            "a.test.js",
            "describe('cart', () => {\n  it('adds', async () => {\n    const a = add()\n  })\n})\n",
            "describe('cart', () => {\n  it('adds', async () => {\n",
        ),
        (
            "a.go",
            "const (\n\tLimit = 3\n\town = 4\n)\nvar own = 1\ntype Cart interface {\n\tTotal() int\n}\n",
            "const (\n\tLimit = 3\ntype Cart interface {\n\tTotal() int\n}\n",
        ),
        ("a.rs", "pub const LIMIT: u8 = 3;\nconst OWN: u8 = 4;\n", "pub const LIMIT: u8 = 3;\n"),
    ];
    for (path, text, outline) in cases {
        let prompt = Project::new(&[(path, text)]).ap(&["context", "--outline", "*"]).expect(0).stdout;
        assert_eq!(read_back(&prompt)[path], outline);
    }
}

#[test]
fn a_budget_holds_and_keeps_what_is_named_and_nearest() {
    let project = modules();
    for budget in [1700, 2500, 6000, 20_000] {
        let run =
            project.ap(&["context", ".", "main.py", "-m", "Log each login", "--budget", &budget.to_string()]).expect(0);
        let (tokens, files) = (count_tokens(&run.stdout), read_back(&run.stdout));
        assert!(tokens <= budget && tokens > budget * 8 / 10, "{tokens} of {budget}");
        assert_eq!((&files["main.py"], &files["web/session.py"]), (&module("main"), &module("login")));
        assert!(run.stderr.contains("over the budget: lib/"));
    }
    assert_eq!(project.ap(&["context", "--budget", "1m"]).stdout, project.ap(&["context"]).stdout);
    project.ap(&["context", "main.py", "--budget", "600"]).expect(1).says("over-budget");
}

#[test]
fn parts_are_numbered_and_tell_the_model_to_wait() {
    let project = modules();
    project.ap(&["context", "--split", "1k", "-o", "out.md"]).expect(0);
    let run = project.ap(&["context", "lib/part0", "--split", "2500", "-o", "out.md", "-m", "Tidy up"]).expect(0);
    run.says("in 3 parts, written to out.1.md \u{2026} out.3.md");
    assert!(!project.path("out.4.md").exists());
    let [first, last] = ["out.1.md", "out.3.md"].map(|path| project.read(path));
    assert!(first.starts_with("# Part 1 of 3") && first.contains("Wait for the last part"));
    assert!(last.starts_with("# Part 3 of 3") && last.trim_end().ends_with("Tidy up"));
    assert_eq!(project.ap(&["context", "lib/part0", "--split", "2500", "--part", "3", "-m", "Tidy up"]).stdout, last);
    project.ap(&["context", "--split", "2500", "--part", "99"]).expect(2).says("no-such-part");
    project.ap(&["context", "--split", "20"]).expect(2).says("split-too-small");
}
