//! Instructions, commands, skills and modes that users have written for other tools, or for all their projects.

#[cfg(unix)]
use std::os::unix::fs::symlink;

use serde_json::json;

use super::*;

fn write_personal(project: &Project, path: &str, text: &str) {
    let path = project.home().join(path);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, text).unwrap();
}

fn first_request(project: &Project, arguments: &[&str]) -> String {
    let server = Server::new([Answer::text("Done.")]);
    agent(project, &server, arguments).expect(0);
    server.requests()[0].body.to_string()
}

#[test]
fn claude_md_is_a_rule_and_is_not_doubled_by_a_link_a_copy_or_an_import() {
    let ways = ["alone", "in .claude", "link", "link back", "copy", "import", "import back", "ignored", "ignored link"];
    for way in ways.into_iter().filter(|way| cfg!(unix) || !way.contains("link")) {
        let project = Project::new(&[("src/a.py", GREET)]);
        match way {
            "alone" | "ignored" | "link back" | "import back" | "copy" => project.write("CLAUDE.md", "Use tabs.\n"),
            "in .claude" => project.write(".claude/CLAUDE.md", "Use tabs.\n"),
            _ => project.write("AGENTS.md", "Use tabs.\n"),
        }
        match way {
            #[cfg(unix)]
            "link" | "ignored link" => symlink("AGENTS.md", project.path("CLAUDE.md")).unwrap(),
            #[cfg(unix)]
            "link back" => symlink("CLAUDE.md", project.path("AGENTS.md")).unwrap(),
            "copy" => project.write("AGENTS.md", "Use tabs.\n"),
            "import" => project.write("CLAUDE.md", "@AGENTS.md\n"),
            "import back" => project.write("AGENTS.md", "@CLAUDE.md\n"),
            _ => {}
        }
        project.write(".gitignore", if way.starts_with("ignored") { "CLAUDE.md\n" } else { "" });
        let project = project.committed();
        let packs = [["context", "src"], ["context", "."]].map(|arguments| project.ap(&arguments).expect(0).stdout);
        for prompt in packs.into_iter().chain([first_request(&project, &["Go"])]) {
            assert_eq!(prompt.matches("Use tabs.").count(), 1, "{way}: {prompt}");
        }
    }
}

#[test]
fn imports_bring_in_the_projects_files_and_nothing_private() {
    let imports =
        "See @docs/style.md, `not @docs/code.md`, @.env @dump.sql @hidden.md @../outside.md @out/own.md @me\n";
    let project = Project::new(&[
        ("src/a.py", GREET),
        ("src/CLAUDE.md", "Nested rule\n"),
        ("other/CLAUDE.md", "LEAK\n"),
        ("CLAUDE.md", imports),
        ("docs/style.md", "Style rule @../deep.md @../CLAUDE.md\n"),
        ("deep.md", "Deep rule @docs/style.md\n"),
        ("docs/code.md", "LEAK\n"),
        (".env", "A=LEAK\n"),
        ("dump.sql", "LEAK\n"),
        ("hidden.md", "LEAK\n"),
        (".gitignore", "dump.sql\n"),
        (".apignore", "hidden.md\n"),
    ]);
    write_personal(&project, "own.md", "LEAK\n");
    project.write("../outside.md", "LEAK\n");
    #[cfg(unix)]
    symlink(project.home(), project.path("out")).unwrap();
    let prompt = project.committed().ap(&["context", "src/a.py", "src"]).expect(0).stdout;
    let rules = prompt.split_once("## Rules of this project").unwrap().1;
    assert!(["Nested rule", "Style rule", "Deep rule"].iter().all(|rule| rules.matches(rule).count() == 1), "{prompt}");
    assert!(!prompt.contains("LEAK"), "{prompt}");
}

#[test]
#[cfg(unix)]
fn a_link_brings_in_no_withheld_file() {
    for link in [".ap/rules/r.md", ".claude/skills/s/SKILL.md", ".claude/commands/c.md", "CLAUDE.local.md"] {
        let files = [("private/plan.txt", "LEAK\n"), (".apignore", "private/\n"), (".gitignore", "CLAUDE.local.md\n")];
        let project = Project::new(&files).committed();
        std::fs::create_dir_all(project.path(link).parent().unwrap()).unwrap();
        symlink(project.path("private/plan.txt"), project.path(link)).unwrap();
        let server = Server::new([Answer::text("Done.")]);
        agent(&project, &server, &["Go"]).says("withheld");
        let sent = server.requests().iter().map(|request| request.body.to_string()).collect::<String>();
        assert!(!(sent + &project.ap(&["context", "."]).stdout).contains("LEAK"), "{link}");
    }
}

#[test]
fn personal_instructions_skills_and_modes_hold_in_every_project() {
    let project = project();
    write_personal(&project, "dotfiles/rules.md", "Be brief. @more.md\n");
    write_personal(&project, "dotfiles/more.md", "Write British English.\n");
    write_personal(&project, ".config/ap/agents/scout.md", "---\ndescription: Looks\n---\nYou are a scout.\n");
    write_personal(&project, ".config/ap/skills/ship/SKILL.md", "Ship my way.\n");
    write_personal(&project, ".config/ap/skills/ship/steps.md", "Tag first.\n");
    write_personal(&project, ".config/ap/commands/tidy.md", "Tidy my way.\n");
    #[cfg(windows)]
    for (name, text) in [("AGENTS.md", "Be brief. @more.md\n"), ("more.md", "Write British English.\n")] {
        write_personal(&project, &format!(".config/ap/{name}"), text);
    }
    #[cfg(unix)]
    for name in ["AGENTS.md", "CLAUDE.md"] {
        symlink("../../dotfiles/rules.md", project.home().join(".config/ap").join(name)).unwrap();
    }
    let request = first_request(&project, &["/ship", "--mode", "scout"]);
    for text in ["Be brief.", "British English", "You are a scout.", "Skill ship"] {
        assert_eq!(request.matches(text).count(), 1, "{text} in {request}");
    }
    let file = |file: &str| ("skill", json!({"name": "ship", "file": file}));
    let (_, _, results) = called(&project, &[], &[file("steps.md"), file("../../AGENTS.md")]);
    assert!(results[0] == "Tag first.\n" && results[1].starts_with("Cannot read"), "{results:?}");
    assert!(first_request(&project, &["/tidy"]).contains("Tidy my way."));
    project.write(".claude/commands/tidy.md", "Tidy the team's way.\n");
    assert!(!first_request(&project, &["/tidy"]).contains("Tidy my way."));
}

#[test]
#[cfg_attr(windows, ignore = "needs sh")]
fn claudes_commands_take_arguments_and_their_shell_commands_need_permission() {
    let project = project();
    let command = "---\r\nargument-hint: [issue] [level]\r\nallowed-tools: Bash(*)\r\ndescription: Fixes one\r\n---\r\n\
                   Fix #$1 at $2 level.\r\n- !`wc -l greet.py`\r\n- !`touch made`\r\n";
    project.write(".claude/commands/git/fix.md", command);
    project.write(".claude/commands/spec.plan.md", "Plan $ARGUMENTS now.");
    for task in ["/git:fix 7 'very high'", "/fix 7 'very high'"] {
        let request = first_request(&project, &[task]);
        assert!(
            ["Fix #7 at very high level.", "6 greet.py", "Denied"].iter().all(|it| request.contains(it)),
            "{request}"
        );
    }
    assert!(first_request(&project, &["/spec.plan a b"]).contains("Plan a b now."));
    assert!(!first_request(&project, &["Go"]).contains("Fixes one"));
    let run = piped(&project, &Server::new([]), &[], "/help\n/spec.plna\n").expect(2);
    run.says("/git:fix [issue] [level]").says("did you mean /spec.plan?");
}
