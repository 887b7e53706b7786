//! Help, completions and man pages, and the flags that the manual names.

use std::collections::BTreeMap;

use super::{assert_none, found, pages, read};
use crate::support::Project;

/// Each command's help, with that of the commands below it.
fn helps() -> BTreeMap<String, String> {
    fn listed(help: &str) -> Vec<&str> {
        let lists = found(r"(?s)Commands:\n(.*?)\n\n", help).into_iter();
        lists.flat_map(|list| found(r"(?m)^  (\w+)", list)).filter(|&name| name != "help").collect()
    }
    let project = Project::new(&[]);
    let help = |path: &[&str]| {
        let help = project.ap(&[path, &["--help"]].concat()).expect(0).stdout;
        assert!(path.is_empty() || help.contains("\nExample"), "{path:?} has no example");
        help
    };
    let with_those_below = |name: &str| {
        let own = help(&[name]);
        let below: String = listed(&own).into_iter().map(|below| help(&[name, below])).collect();
        (name.to_owned(), own + &below)
    };
    let mut helps = BTreeMap::from_iter(listed(&help(&[])).into_iter().map(with_those_below));
    helps.insert(String::new(), help(&[]));
    helps
}

fn has_flag(help: &str, flag: &str) -> bool {
    let defines = |line: &str| line.split([' ', ',']).filter(|it| !it.is_empty()).take(2).any(|word| word == flag);
    // A hidden alias, for scripts that call the published patcher.
    flag == "--json-report" || help.lines().any(|line| line.trim_start().starts_with('-') && defines(line))
}

/// What is wrong with the words after `ap`.
fn problems(helps: &BTreeMap<String, String>, line: &str) -> Vec<String> {
    let words = shlex::split(line).unwrap_or_default();
    let name = match words.first().map_or("", String::as_str) {
        patch if patch.contains('.') => "apply",
        // The first line of a stored file.
        "mirror" => return Vec::new(),
        other if !other.starts_with(|it: char| it.is_ascii_lowercase()) => return Vec::new(),
        name => name,
    };
    let Some(help) = helps.get(name) else { return vec![format!("there is no command `{name}`")] };
    let flags = words.iter().map(|word| word.trim_matches(['[', ']'])).filter(|it| it.starts_with('-') && *it != "-");
    flags.filter(|flag| !has_flag(help, flag)).map(|flag| format!("`ap {name}` has no {flag}")).collect()
}

#[test]
fn every_command_and_flag_that_is_named_exists() {
    /// Flags of other programs, which pages name on their own.
    const FOREIGN: &[&str] = &["--alias", "--password"];
    let (helps, mut wrong) = (helps(), Vec::new());
    let texts = pages(&["docs"]).into_iter().map(|page| (read(&page), page));
    for (text, page) in texts.chain(helps.iter().map(|(name, help)| (help.clone(), format!("ap {name} --help")))) {
        for line in found(r"(?m)(?:^(?:  |\$ )?|`|[|&] )ap ((?:[^`|&#<>\s]| \b| [-'\x22\[])+)", &text) {
            wrong.extend(problems(&helps, line).iter().map(|problem| format!("{page}: {problem}")));
        }
        let is_known = |flag: &&str| FOREIGN.contains(flag) || helps.values().any(|help| has_flag(help, flag));
        let unknown = found("`(--[a-z-]+)", &text).into_iter().filter(|flag| !is_known(flag));
        wrong.extend(unknown.map(|flag| format!("{page}: no command has {flag}")));
    }
    assert_none(&wrong);
    assert_eq!(problems(&helps, "undo --paste").len() + problems(&helps, "redact").len(), 2);
}

#[test]
fn every_command_has_an_example_a_row_a_man_page_and_completions() {
    let (project, page) = (Project::new(&[]), read("docs/commands.md"));
    project.ap(&["man", "man1"]).expect(0);
    let shells = ["bash", "zsh", "fish", "powershell", "elvish"];
    let scripts = shells.map(|shell| project.ap(&["completions", shell]).expect(0).stdout);
    for name in helps().into_keys().filter(|name| !name.is_empty()) {
        assert!(page.contains(&format!("| `ap {name}")), "docs/commands.md lacks {name}");
        assert!(project.read(&format!("man1/ap-{name}.1")).contains("Example"), "{name}");
        assert!(scripts.iter().all(|script| script.contains(&name)), "{name}");
    }
    assert!(scripts.iter().all(|script| script.contains("dry-run") && !script.contains("hold-clipboard")));
}

#[test]
fn the_help_leads_with_the_loop() {
    let help = Project::new(&[]).ap(&["--help"]).expect(0).stdout;
    assert!(help.find("ap apply --paste").unwrap() < help.find("Usage:").unwrap());
}
