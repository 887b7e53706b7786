//! `ap trust` and `ap permissions`.

use std::fs;

use serde_json::json;

use crate::support::Project;

const SETTINGS: &str = "[permissions]\nallow = ['make']\ndeny = ['git push']\n";

#[test]
fn a_projects_allow_list_holds_only_while_it_is_trusted() {
    let project = Project::new(&[(".ap/config.toml", SETTINGS)]);
    let holding = || {
        let listed = project.ap(&["permissions", "--json"]).expect(0).json();
        let rules = listed["rules"].as_array().unwrap().iter().filter(|rule| rule["holds"] == true);
        rules.map(|rule| rule["rule"].as_str().unwrap()).collect::<Vec<_>>().join(", ")
    };
    project.ap(&["trust", "--show"]).expect(0).says("not trusted:\n  allow: make\n");
    assert_eq!(holding(), "git push");
    project.ap(&["trust"]).expect(0).says("is trusted");
    project.write(".ap/config.toml", format!("# only a comment\n{SETTINGS}"));
    assert_eq!(holding(), "git push, make");

    project.write(".ap/config.toml", format!("{SETTINGS}[mcp.new]\ncommand = 'server'\n"));
    assert_eq!(holding(), "git push");
    project.ap(&["trust"]).expect(0).says("MCP server new");
    project.ap(&["trust", "--revoke"]).expect(0).says("not trusted");
    assert_eq!(holding(), "git push");
}

#[test]
fn grants_are_listed_and_revoked_by_number_or_text() {
    let project = Project::new(&[]);
    let root = dunce::canonicalize(project.root()).unwrap();
    let projects = json!({ root.to_str().unwrap(): { "grants": ["make", "rm a"] }, "/other": { "grants": ["ls"] } });
    let file = project.home().join(".config/ap/decisions.json");
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(&file, json!({ "version": 1, "grants": ["git status"], "projects": projects }).to_string()).unwrap();

    let list = || project.ap(&["permissions"]).expect(0).stdout;
    assert_eq!(list(), "  1  workspace  make\n  2  workspace  rm a\n  3  global     git status\n");
    project.ap(&["permissions", "revoke", "1", "ls"]).expect(2).says("no grant `ls`");
    project.ap(&["permissions", "revoke", "2", "git status"]).expect(0);
    assert_eq!(list(), "  1  workspace  make\n");
    project.ap(&["permissions", "revoke", "--all"]).expect(0).says("Revoked make");
    assert!(list().starts_with("No rules") && fs::read_to_string(file).unwrap().contains("\"ls\""));
}

#[test]
fn a_rule_that_could_never_match_is_refused_with_its_line() {
    for rule in ["", "a && b", "Bash(git push)", "\"open"] {
        let project = Project::new(&[(".ap/config.toml", &format!("[permissions]\ndeny = ['{rule}']\n"))]);
        project.ap(&["permissions"]).expect(2).says("line 2").says("is not a rule");
    }
}
