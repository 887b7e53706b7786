use super::*;

fn rule(project: &Project, name: &str, head: &str) {
    project.write(&format!(".ap/rules/{name}.md"), format!("---\n{head}\n---\nObey {name}.\n"));
}

#[test]
fn each_rule_is_said_as_often_as_its_strictness_asks() {
    for model in crate::model_server::MODELS {
        let project = project();
        project.write(".ap/rules/plain.md", "Obey plain.");
        rule(&project, "often", "filePattern: \"**/*\"\nstrictness: user-message");
        rule(&project, "tools", "filePattern: *.py\nstrictness: tool-call");
        rule(&project, "idle", "filePattern: **/*.sql");
        let calls = Answer::call("find", json!({"glob": "*.py"})).and_call("read", json!({"path": "gone"}));
        let server = Server::new([vec![calls], texts(3)].concat());
        let run = Run::of(&mut command(&project, &server, model, &["--json"]), Some(b"One\nTwo\nThree\n/rules\n"));
        let last = server.requests().pop().unwrap();
        let said =
            ["idle", "often", "plain", "tools"].map(|it| last.body.to_string().matches(&format!("Obey {it}")).count());
        assert_eq!(said, [0, 3, 1, 2]);
        assert!(last.system().contains("Obey plain") && last.last().contains("Obey often.\n\nThree"));
        let costs = event(&run.expect(0), "rules")["rules"].clone();
        let once = ap::internals::context::count_tokens("The user's rule for **/*:\nObey often.\n\n");
        assert_eq!([&costs[0]["tokens"], &costs[1]["tokens"]], [0, 3 * once]);
        server.assert_history_only_grew();
    }
}

#[test]
fn a_rule_that_comes_into_play_is_added_at_the_end_until_a_compaction() {
    let project = project();
    rule(&project, "sql", "filePattern: [\"*.sql\", \"*.ddl\"]");
    let create = Answer::call("patch", json!({"patch": creating("db/a.sql", "select 1;")}));
    let server = Server::new([vec![create], texts(3)].concat());
    piped(&project, &server, &[], "One\n").expect(0);
    project.pipe(&["agent", "--resume"], "Two\n").expect(0);
    server.assert_history_only_grew();
    project.pipe(&["agent", "--resume"], "/compact\nThree\n").expect(0);
    let count = |it: &Received| (it.system().matches("Obey").count(), it.text().matches("Obey").count());
    assert_eq!(Vec::from_iter(server.requests().iter().map(count)), [(0, 0), (0, 1), (0, 1), (1, 0)]);
}

#[test]
fn a_pack_for_a_web_chat_takes_only_the_rules_for_its_files() {
    let project = project();
    rule(&project, "python", "filePattern: *.py");
    rule(&project, "sql", "filePattern: *.sql");
    let pack = project.ap(&["context", "greet.py"]).expect(0).stdout;
    assert!(pack.contains("Obey python") && !pack.contains("Obey sql"));
}
