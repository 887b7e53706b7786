//! What the agent is shown of a project that does not fit.

use ap::internals::context::count_tokens;

use super::*;

fn module(name: &str) -> String {
    let function = |number| {
        let body = String::from_iter((0..8).map(|line| format!("    value += {name}_{number}_total * {line}\n")));
        format!("def {name}_{number}(value):\n{body}    return value\n\n")
    };
    (0..110).map(function).collect()
}

fn large_project() -> Project {
    let project = Project::new(&[]);
    for name in ["cart", "mail", "pay", "search", "ship", "stock", "tax", "user"] {
        project.write(&format!("{name}.py"), module(name));
    }
    project.committed()
}

fn last_message(request: &Received) -> &str {
    request.messages().last().unwrap()["content"].as_str().unwrap()
}

#[test]
fn a_small_task_starts_small_and_a_later_message_adds_what_it_names() {
    let (project, server) = (large_project(), Server::new(texts(4)));
    piped(&project, &server, &[], "hi\nExplain tax_31\nAnd tax_31 again\nWhat of ship.py:600?\n").expect(0);
    let requests = server.requests();
    assert!(count_tokens(last_message(&requests[0])) < 300 && last_message(&requests[0]).contains("stock.py"));
    let second = last_message(&requests[1]);
    assert!(second.contains("def tax_31(") && count_tokens(second) < 500, "{second}");
    assert_eq!(last_message(&requests[2]), "And tax_31 again");
    assert!(last_message(&requests[3]).contains("def ship_54("));
}

#[test]
fn a_subagent_gets_a_pack_for_its_own_task() {
    let server = Server::new([delegate("ask", "Explain mail_5")].into_iter().chain(texts(2)));
    agent(&large_project(), &server, &["Explain tax_31", "--mode", "orchestrator"]).expect(0);
    let requests = server.requests();
    for (request, own, other) in
        [(&requests[0], "def tax_31(", "def mail_5("), (&requests[1], "def mail_5(", "def tax_31(")]
    {
        let pack = last_message(request);
        assert!(pack.contains(own) && !pack.contains(other) && count_tokens(&request.body.to_string()) < 16_000);
    }
}

#[test]
fn a_review_gets_the_declarations_of_its_diff() {
    let (project, server) = (large_project(), Server::new(texts(1)));
    project.write("user.py", module("user").replace("user_77_total * 6", "0"));
    agent(&project, &server, &["Look it over", "--mode", "review"]).expect(0);
    let requests = server.requests();
    let (pack, _) = last_message(&requests[0]).split_once("## The uncommitted changes").unwrap();
    assert!(pack.contains("def user_77(value):\n    value += user_77_total * 0\n"), "{pack}");
}

#[test]
fn a_compaction_keeps_what_was_read_and_halves_the_rest() {
    let read = Answer::call("read", json!({"path": "pay.py", "line": 441, "count": 10}));
    let search = Answer::call("search", json!({"pattern": "stock|search"}));
    let server = Server::new([read, search].into_iter().chain(texts(2)));
    piped(&large_project(), &server, &[], "Explain tax_31\n/compact\nGo on\n").expect(0);
    let requests = server.requests();
    let [before, after] = [2, 3].map(|index| count_tokens(&requests[index].body["messages"].to_string()));
    assert!(after < before * 6 / 10, "{before} became {after}");
    let compacted = requests[3].messages()[0]["content"].as_str().unwrap();
    let (files, _) = compacted.split_once("## Task").unwrap();
    assert!(files.contains("def pay_40(") && files.contains("def tax_31("));
}

#[test]
fn parts_are_patched_and_their_gaps_are_kept_until_they_are_read() {
    let rewrite = || Answer::text(patch("@ FILE\ntax.py\n@ RECREATE\n@ content\npass"));
    let edit = Answer::text(patch("@ FILE\ntax.py\n@ REPLACE\n@ snippet\n    return value\n@ content\n    return 0"));
    let read = Answer::call("read", json!({"path": "tax.py"}));
    let answers = [Answer::text("Hello."), edit, rewrite(), read, rewrite()];
    let (project, server) = (large_project(), Server::new(answers));
    piped(&project, &server, &[], "hi\nLet tax_31 return 0\nRewrite it\n").expect(0);
    let requests = server.requests();
    assert!(last_message(&requests[3]).contains("shown only in part"));
    assert!(last_message(&requests[4]).contains("tax_31_total * 7\n    return 0\n"));
    assert_eq!(in_worktree(&project, "tax.py"), "pass\n");
}
