use ap::internals::context::count_tokens;

use super::*;

fn listed(run: &Run) -> Vec<String> {
    let sources = event(run, "sources");
    let row = |it: &Value| format!("{} {}", it["origin"].as_str().unwrap(), it["path"].as_str().unwrap());
    sources["sources"].as_array().unwrap().iter().map(row).collect()
}

#[test]
fn a_pin_is_one_snapshot_until_a_compaction() {
    let project = project();
    project.write("my notes.md", "first edition\n");
    let revise = patch("@ FILE\nmy notes.md\n@ RECREATE\n@ content\nsecond edition");
    let server = Server::new([vec![Answer::text(revise), Answer::text(creating("new.md", "made"))], texts(2)].concat());
    let lines = "/pin my notes.md\nOne\nTwo\nThree\n/artifacts\n/compact\nFour\n/sources\n";
    let run = piped(&project, &server, &["--json"], lines).expect(0);
    let [.., third, fourth] = &server.requests()[..] else { panic!("too few requests") };
    assert_eq!(["first edition", "## Source"].map(|it| third.text().matches(it).count()), [1, 1]);
    assert!(run.stdout.contains("tokens: my notes.md"), "no notice names the source");
    assert!(fourth.text().contains("(a snapshot)\n```\nsecond edition") && !fourth.text().contains("first edition"));
    let made = json!([{"path": "my notes.md", "change": "changed"}, {"path": "new.md", "change": "created"}]);
    assert_eq!((&event(&run, "artifacts")["artifacts"], listed(&run)), (&made, vec!["chat my notes.md".into()]));
}

#[test]
fn a_changed_source_is_taken_anew_only_after_the_idle_time() {
    for (settings, is_renewed) in [("", false), ("models.compatible.snapshot-idle = 0", true)] {
        let (project, server) = (project(), Server::new(texts(3)));
        let spec = project.home().join("spec.txt");
        std::fs::write(&spec, "first edition").unwrap();
        write_user_settings(&project, settings);
        piped(&project, &server, &[], format!("/pin {}\nOne\nTwo\n", spec.display())).expect(0);
        std::fs::write(&spec, "second edition").unwrap();
        project.pipe(&["agent", "--resume"], "Three\n").expect(0);
        let text = server.requests()[2].text();
        assert_eq!((text.matches("first edition").count(), text.contains("second edition")), (1, is_renewed));
        server.assert_history_only_grew();
    }
}

#[test]
fn an_agents_pin_serves_all_chats_of_its_mode_alone() {
    let (project, server) = (project(), Server::new(texts(1)));
    project.write(".gitignore", "ignored.md\n");
    project.write("ignored.md", "house style");
    project.write(".env", "KEY=1");
    let chat = |mode, lines| piped(&project, &server, &["--json", "--mode", mode], lines);
    chat("ask", "/pin --agent ignored.md\n/pin greet.py\n/pin .env\n/pin gone.md\n")
        .expect(2)
        .says("secret")
        .says("gone.md");
    assert_eq!(listed(&chat("ask", "Hi\n/sources\n")), ["agent ignored.md"]);
    assert!(server.requests()[0].text().contains("house style") && listed(&chat("code", "/sources\n")).is_empty());
    chat("ask", "/unpin ignored.md\n").expect(0);
    assert!(listed(&chat("ask", "/sources\n")).is_empty());
}

#[test]
fn the_model_manages_automatic_sources_and_not_the_users_choices() {
    let project = project();
    for (name, text) in
        [("refunds", "Refunds take a week"), ("policy", "No refunds on sale"), ("pinned", "P"), ("other", "O")]
    {
        project.write(&format!("docs/{name}.md"), text);
    }
    let order = |action, name| json!({"action": action, "path": format!("docs/{name}.md")});
    let calls = [("drop", "pinned"), ("preload", "policy"), ("drop", "refunds"), ("preload", "other")];
    let calls =
        calls.into_iter().fold(Answer::default(), |all, (action, name)| all.and_call("sources", order(action, name)));
    let server = Server::new([Answer::text("A week."), calls, Answer::text("Done.")]);
    let run = piped(&project, &server, &["--json"], "/pin docs/pinned.md\nExplain refunds\n/sources\n").expect(0);
    assert_eq!(listed(&run), ["chat docs/pinned.md", "automatic docs/refunds.md", "automatic docs/policy.md"]);
    let run = project.pipe(&["agent", "--resume", "--json"], "/unpin docs/policy.md\nOn refunds\n/compact\n/sources\n");
    assert_eq!(listed(&run.expect(0)), ["chat docs/pinned.md", "automatic docs/other.md"]);
    let text = server.requests()[2].text();
    assert!(
        ["only the user can unpin", "only the user can bring", "## Source docs/other.md"]
            .iter()
            .all(|it| text.contains(it))
    );
    assert_eq!(text.matches("take a week").count(), 1);
}

#[test]
fn ten_sources_share_the_budget_and_large_ones_give_their_relevant_part() {
    let (project, server) = (project(), Server::new(texts(1)));
    let section = |number| {
        format!("## Part {number}\n{}\n", if number == 700 { "A zebra naps." } else { "Nothing of note is said here." })
    };
    project.write("manual.md", (0..2000).map(section).collect::<String>());
    let row =
        |number| format!("{number},\"{}, wild\",{},filler\n", if number == 4000 { "zebra" } else { "ant" }, number * 2);
    project.write("zoo.csv", format!("id,animal,weight,remark\n{}", (0..5000).map(row).collect::<String>()));
    (0..9).for_each(|number| project.write(&format!("{number}.txt"), "small"));
    let pins: String = (0..9).map(|number| format!("/pin {number}.txt\n")).collect();
    let lines = format!("/pin manual.md\n/pin zoo.csv\n{pins}What is the weight of a zebra?\n/sources\n");
    let run = piped(&project, &server, &["--json"], lines).expect(2).says("10 sources already");
    let text = server.requests()[0].text();
    for part in [
        "## Part 700\nA zebra naps.",
        "of 2000 sections",
        "id,animal,weight\n",
        "4000,\"zebra, wild\",8000\n",
        "3 of 4 columns",
    ] {
        assert!(text.contains(part), "{part}");
    }
    let sources = &text[text.find("## Source").unwrap()..text.find("## Task").unwrap()];
    assert!((7000..=10_000).contains(&count_tokens(sources)) && !text.contains("filler") && listed(&run).len() == 10);
}

#[test]
fn a_source_for_which_there_is_no_room_is_not_sent_empty() {
    let project = project();
    project.write("large.txt", "Nothing of note is said here.\n".repeat(9000));
    project.write("refunds.md", "They take a week.\n".repeat(900));
    let preload = Answer::call("sources", json!({"action": "preload", "path": "refunds.md"}));
    let server = Server::new([preload, Answer::text("Done.")]);
    let run =
        piped(&project, &server, &["--json", "--budget", "500"], "/pin large.txt\nOn refunds\n/sources\n").expect(0);
    let last = server.requests().pop().unwrap();
    assert!(last.last().contains("no room") && !last.text().contains("Source refunds.md"));
    assert_eq!(listed(&run), ["chat large.txt"]);
}
