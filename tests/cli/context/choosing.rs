use std::collections::BTreeSet;
use std::fs;

use proptest::prelude::*;

use super::{packed, read_back, seeded};
use crate::support::{Project, Run};

const FOLDER: &str = if cfg!(windows) { "((a|b|\\.c)/){0,3}" } else { "((a|b|B|\\.c)/){0,3}" };
const RULE: &str = "!?/?((a|b|\\*|\\*\\*|\\[ab\\]|\\.c)/){0,2}\
    (a|b|\\*|\\*\\*|\\*\\.o|x\\.\\?|\\{x,y\\}\\.o|\\[\\[:digit:\\]\\]\\*|\\[!x\\]\\.o|\\\\#x|#x|y\\.t|\\.\\*)/? ?";

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn the_packed_set_is_what_git_lists(
        files in prop::collection::vec((FOLDER, "x\\.o|y\\.o|x\\.t|y\\.t|1\\.t|#x|\\{x,y\\}\\.o|\\.dot", prop::bool::weighted(0.2)), 10..40),
        rules in prop::collection::vec(("((a|b)/){0,2}", prop::collection::vec(RULE, 1..5)), 1..5),
        (private, users) in (RULE, RULE),
    ) {
        let project = Project::new(&[]).committed();
        files.iter().for_each(|(folder, name, _)| project.write(&format!("{folder}{name}"), "text\n"));
        rules.iter().for_each(|(folder, lines)| project.write(&format!("{folder}.gitignore"), lines.join("\n")));
        let listed = |options: &[&str]| -> BTreeSet<String> {
            project.git(&[&["ls-files", "-z"], options].concat()).split_terminator('\0').map(String::from).collect()
        };
        let chosen = || -> BTreeSet<String> {
            let files = project.ap(&["context", "--list", "--json", "--no-count"]).expect(0).json()["files"].take();
            files.as_array().unwrap().iter().map(|file| file["path"].as_str().unwrap().into()).collect()
        };
        let untracked = listed(&["-o", "--exclude-standard"]);
        fs::rename(project.path(".git"), project.home().join("git")).unwrap();
        prop_assert_eq!(chosen(), untracked);

        fs::rename(project.home().join("git"), project.path(".git")).unwrap();
        project.write(".git/info/exclude", private);
        project.write("../home/ignore", users);
        project.git(&["config", "core.excludesFile", "~/ignore"]);
        let tracked: Vec<String> = files.iter().filter(|file| file.2).map(|file| format!(":(literal){}{}", file.0, file.1)).collect();
        project.git(&["add", "--force", "--"].into_iter().chain(tracked.iter().map(String::as_str)).collect::<Vec<_>>());
        prop_assert_eq!(chosen(), listed(&["-co", "--exclude-standard"]));
    }
}

fn sample() -> Project {
    let files = ["README.md", "app/[id]/page.ts", "src/a.py", "src/deep/b.py", "src/deep/c.txt", "tests/a.py"];
    Project::new(&files.map(|path| (path, path))).committed()
}

#[test]
fn paths_globs_and_exclusions_choose() {
    let project = sample();
    assert_eq!(packed(&project, &["*.py", "-x", "tests"]), ["src/a.py", "src/deep/b.py"]);
    assert_eq!(packed(&project, &["src/*.py", "./README.md"]), ["README.md", "src/a.py"]);
    assert_eq!(packed(&project, &["src/", "--exclude", "src/deep/*.{py,rs}"]), ["src/a.py", "src/deep/c.txt"]);
    assert_eq!(packed(&project, &["app/[id]/page.ts"]), ["app/[id]/page.ts"]);
    assert_eq!(packed(&project, &["app", "tests", "-x", "app/[id]"]), ["tests/a.py"]);
    assert_eq!(packed(&project, &["--grep", "^src.*y$"]), ["src/a.py", "src/deep/b.py"]);
    project.write("src/.apignore", "deep/\n.apignore\n");
    assert_eq!(packed(&project, &["src"]), ["src/a.py"]);
    assert_eq!(packed(&project, &["src", "src/deep/b.py"]), ["src/a.py"]);

    project.ap(&["context", "scr"]).expect(2).says("no file or folder `scr`");
    project.ap(&["context", "--grep", "("]).expect(2).says("bad-pattern");
    project.ap(&["context", ".git/config"]).expect(2).says("protected-path");
    project.ap(&["context", "*.rs"]).expect(1).says("nothing-to-pack");
}

#[test]
fn paths_are_typed_from_the_current_folder_and_shown_from_the_root() {
    let project = sample();
    let from = |folder: &str, arguments: &[&str]| -> Vec<String> {
        let mut command = project.command(&[&["context"], arguments].concat());
        read_back(&Run::of(command.current_dir(project.path(folder)), None).expect(0).stdout).into_keys().collect()
    };
    assert_eq!(from("src/deep", &[]), ["src/deep/b.py", "src/deep/c.txt"]);
    assert_eq!(from("src", &["*.py", "../tests/*", "-x", "deep/b.py"]), ["src/a.py", "tests/a.py"]);
    assert_eq!(from("../home", &["../project/tests"]), ["tests/a.py"]);
    assert_eq!(from("../home", &["--dir", "../project", "tests"]), ["tests/a.py"]);
}

#[test]
fn a_list_comes_from_standard_input() {
    let project = sample();
    for list in ["src/a.py\r\n./README.md\r\ngone.py\r\n", "src/a.py\0README.md\0gone.py\0"] {
        let run = project.pipe(&["context", "-"], list).expect(0).says("missing: gone.py");
        assert!(read_back(&run.stdout).keys().eq(["README.md", "src/a.py"]));
    }
    project.pipe(&["context", "-"], "").expect(1).says("is empty");
}

#[test]
fn a_profile_is_a_saved_choice() {
    let project = sample();
    project.write(".ap/config.toml", "[profiles.core]\npaths = ['src']\nexclude = ['*.txt']\n");
    assert_eq!(packed(&project, &["--profile", "core", "README.md"]), ["README.md", "src/a.py", "src/deep/b.py"]);
    project.ap(&["context", "--profile", "web"]).expect(2).says("The profiles are: core.");
}

#[test]
fn git_says_what_changed() {
    let project = sample();
    project.write("README.md", "committed\n");
    project.git(&["commit", "-am", "Reword the readme"]);
    project.write("src/a.py", "edited\n");
    project.write("tests/a.py", "tests/a.py");
    project.write("new.py", "new\n");
    fs::remove_file(project.path("src/deep/b.py")).unwrap();
    assert_eq!(packed(&project, &["--changed"]), ["new.py", "src/a.py"]);
    assert_eq!(packed(&project, &["--changed", "HEAD~"]), ["README.md", "new.py", "src/a.py"]);
    assert_eq!(packed(&project, &["--changed", "src/"]), ["src/a.py"]);
    let run = project.ap(&["context", "src", "--changed", "--diff", "HEAD~", "--log", "1"]).expect(0);
    assert!(!run.stdout.contains("committed") && !run.stdout.contains(" start\n"));
    run.says("+edited").says("b.py [deleted]").says("deleted file mode").says("Reword the readme");
    project.ap(&["context", "--changed=--output=x"]).expect(2).says("unknown-revision");
    Project::new(&[("a", "a")]).ap(&["context", "--diff"]).expect(2).says("no-repository");
}

#[cfg(unix)]
#[test]
fn links_that_leave_the_root_are_not_followed() {
    let project = Project::new(&[("a.py", "a\n"), (".env", "hush\n"), ("../home/private", "hush\n")]).committed();
    let links =
        [("inside", "a.py"), ("out", "../home/private"), ("home", "../home"), ("AGENTS.md", "out"), ("env", ".env")];
    for (link, target) in links {
        std::os::unix::fs::symlink(target, project.path(link)).unwrap();
    }
    let run = project.ap(&["context", ".", "out", "home"]).expect(0).says("leaves the project: AGENTS.md, home, out");
    assert!(read_back(&run.stdout).keys().eq(["a.py", "inside"]));
    project.ap(&["context", "home/private"]).expect(2).says("outside-root");
}

#[test]
fn another_repository_inside_is_packed_only_by_name() {
    let project = sample();
    project.write("vendor/x.py", "x\n");
    project.git(&["init", "--quiet", "vendor"]);
    project.ap(&["context"]).expect(0).says("another repository: vendor/");
    assert_eq!(packed(&project, &["vendor"]), ["vendor/x.py"]);
}

#[test]
fn since_last_packs_only_what_the_chat_has_not_seen() {
    let project = sample();
    project.ap(&["context", "src"]).expect(0);
    assert_eq!(project.ap(&["context", "--since-last"]).expect(0).says("Nothing changed").stdout, "");
    project.write("src/a.py", "edited\n");
    project.write("src/new.py", "new\n");
    fs::remove_file(project.path("src/deep/c.txt")).unwrap();
    project.ap(&["context", "--list"]).expect(0);
    let run = project.ap(&["context", "--since-last"]).expect(0).says("c.txt [deleted]");
    assert!(read_back(&run.stdout).keys().eq(["src/a.py", "src/new.py"]) && !run.stdout.contains("How to answer"));
    assert_eq!(packed(&project, &["--since-last", "*.py"]), ["tests/a.py"]);

    project.ap(&["context", "tests"]).expect(0);
    assert_eq!(packed(&project, &["--since-last", "src/a.py", "tests"]), ["src/a.py"]);
}

#[test]
fn a_list_may_quote_names_as_git_does() {
    let project = Project::new(&[("caf\u{e9}.txt", "espresso\n")]);
    project.pipe(&["context", "-"], "\"caf\\303\\251.txt\"\n").expect(0).says("espresso");
}
