use std::sync::{Arc, Mutex};

use super::*;
use crate::support::needs_mounts;

#[test]
fn modes_that_may_not_edit_apply_no_patch_and_run_no_command() {
    for mode in ["ask", "review", "orchestrator"] {
        let project = project();
        let calls = Answer::call("patch", json!({"patch": returning("hello", "hi")}))
            .and_call("run", json!({"command": "touch made"}));
        let server = Server::new([calls, edit("hello", "hi")]);
        agent(&project, &server, &["Say hi", "--mode", mode, "--allow-all"]).says("cannot change files");
        let last = server.requests().pop().unwrap();
        assert!(!last.tools().contains(&"patch") && last.last().contains("no tool `run`"), "{mode}");
        assert!(mode != "orchestrator" || last.tools() == ["delegate"]);
        project.ap(&["merge"]).expect(0).says("nothing to merge");
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs mounts")]
fn test_mode_changes_only_tests_also_by_a_command() {
    needs_mounts!();
    let project = project();
    let server = Server::new([
        edit("hello", "hi"),
        Answer::call("run", json!({"command": "echo broken > greet.py"})),
        Answer::text(creating("tests/greet.sh", "grep -q howdy greet.py")),
        Answer::call("run", json!({"command": "echo 'grep -q hello greet.py' > tests/greet.sh"})),
        Answer::text("They pass."),
    ]);
    agent(&project, &server, &["Test it", "--mode", "test", "--allow-all", "--test", "sh tests/greet.sh"]).expect(0);
    let requests = server.requests();
    assert!(requests[1].last().contains("may not change greet.py") && requests[2].last().contains("taken back"));
    assert!(requests[3].last().contains("sh tests/greet.sh"));
    assert_eq!(
        [in_worktree(&project, "greet.py"), in_worktree(&project, "tests/greet.sh")],
        [GREET, "grep -q hello greet.py\n"]
    );
}

#[test]
#[cfg_attr(windows, ignore = "needs sh")]
fn in_place_a_limited_mode_takes_back_nothing_that_the_user_may_have_saved() {
    let project = project();
    let save = Answer::call("run", json!({"command": "echo mine > notes.txt"}));
    let server = Server::new([edit("hello", "hi"), save, Answer::text("Done.")]);
    agent(&project, &server, &["Test it", "--mode", "test", "--in-place", "--allow-all"])
        .says("may not change notes.txt");
    assert_eq!([project.read("greet.py"), project.read("notes.txt")], [GREET, "mine\n"]);
    assert!(server.requests()[2].last().contains("The changes stay"));
}

#[test]
fn learn_mode_shows_an_edit_before_it_is_applied() {
    let (project, server) = (project(), Server::new([edit("hello", "hi")]));
    let run = agent(&project, &server, &["Say hi", "--mode", "learn", "--json"]).expect(0);
    let at = |kind: &str| events(&run).iter().position(|event| event["type"] == kind).unwrap();
    assert!(at("text") < at("proposed") && at("proposed") < at("applied"));
    assert!(server.requests()[0].system().contains("explain") && !server.requests()[0].tools().contains(&"run"));
}

#[test]
fn the_mode_changes_in_a_chat_and_outlasts_it() {
    let project = project();
    let server = Server::new([edit("hello", "hi"), edit("hi", "ho"), edit("hi", "ha")]);
    piped(&project, &server, &[], "Hi\n/mode nope\n/mode ask\nHo\n").expect(2).says("these exist: general, code");
    project.ap(&["agent", "--resume", "Ha"]).says("ask mode cannot");
    assert_eq!(in_worktree(&project, "greet.py"), GREET.replace("hello", "hi"));
}

#[test]
fn a_claude_agent_file_gets_exactly_its_tools_model_and_skills() {
    let project = project();
    let head = "name: scout\r\ndescription: Use for: looking\r\ntools: Grep, Read, Bash(git diff:*), TodoWrite\r\nmodel: haiku";
    project.write(".claude/agents/a b.md", format!("\u{feff}---\r\n{head}\r\nskills: [tone]\r\n---\r\nYou scout.\r\n"));
    project.write(".claude/skills/tone/SKILL.md", "---\ndescription: How to speak\n---\nBe terse.");
    project.write(".ap/agents/ask.md", "---\nname: ask\ntools: Edit\n---\nEdit freely.");
    write_user_settings(&project, "aliases.haiku = 'compatible/small'");
    let server = Server::new([edit("hello", "hi"), edit("hello", "hi")]);
    agent(&project, &server, &["Look", "--mode", "scout"]).says("Bash(git diff:*), TodoWrite");
    let request = &server.requests()[0];
    assert_eq!((request.tools(), models(&server)), (vec!["read", "search"], vec!["small".into()]));
    assert!(request.system().starts_with("You scout.") && request.system().contains("Be terse."));
    agent(&project, &server, &["Look", "--mode", "ask"]).says("ask mode cannot").says("project:ask");
}

#[test]
fn skills_load_on_demand_or_by_name_for_the_modes_that_see_them() {
    let project = project();
    project.write(".ap/skills/tone/SKILL.md", "---\ndescription: How to speak\n---\nBe terse on $ARGUMENTS.");
    project.write(".ap/skills/tone/words.txt", "Avoid utilize.");
    project.write(".ap/skills/audit/SKILL.md", "---\ndescription: Audits\nagent: ask\n---\nCount the defs.");
    project.write(".ap/skills/hidden/SKILL.md", "---\ndescription: For plans\nused-by: plan\n---\nThink.");
    let load = Answer::call("skill", json!({"name": "tone", "task": "cats"}))
        .and_call("skill", json!({"name": "tone", "file": "words.txt"}))
        .and_call("skill", json!({"name": "hidden"}));
    let server = Server::new([vec![load], texts(4)].concat());
    piped(&project, &server, &[], "Go\n/tone dogs\n/audit now\n/hidden\nAnd?\n").expect(2).says("used-by");
    let [first, loaded, named, audit, last] = &server.requests()[..] else { panic!("not five requests") };
    let all = first.body.to_string();
    assert!(all.contains("How to speak") && !all.contains("Be terse") && !all.contains("For plans"));
    assert!(["terse on cats", "Avoid utilize", "no skill `hidden`"].iter().all(|it| loaded.text().contains(it)));
    assert!(named.last().contains("terse on dogs") && last.text().contains("Answer 3."));
    assert!(audit.last().contains("Count the defs") && audit.tools().contains(&"web") && audit.messages().len() == 1);
}

#[test]
fn a_malformed_file_is_named_with_its_line() {
    let (project, server) = (project(), Server::new(texts(1)));
    project.write(".ap/agents/bad.md", "---\nname: bad\ntools: [Read\n---\n");
    project.write(".claude/skills/odd/SKILL.md", "---\nname: odd\n\nagent: nobody\n---\n");
    agent(&project, &server, &["Hi"]).expect(0).says(".ap/agents/bad.md:3:").says(".claude/skills/odd/SKILL.md:4:");
    agent(&project, &server, &["Hi", "--mode", "bad"]).expect(2).says("malformed-file");
    project.write(".ap/rules/r.md", "---\nfilePattern: *.py\nstrictness: always\n---\nText");
    std::fs::write(project.home().join("private.txt"), "private").unwrap();
    #[cfg(unix)]
    std::os::unix::fs::symlink(project.home().join("private.txt"), project.path(".ap/rules/link.md")).unwrap();
    let run = agent(&project, &server, &["Hi"]).expect(2).says(".ap/rules/r.md:3: `always`");
    assert_eq!(run.stderr.contains("link.md:1: cannot read"), cfg!(unix), "{run:?}");
    assert_eq!(server.requests().len(), 1);
}

#[test]
fn ask_mode_reads_a_page_only_with_permission_for_each_host() {
    let visits = Arc::new(Mutex::new(Vec::new()));
    let log = visits.clone();
    let port = crate::web_server::start(move |request| {
        log.lock().unwrap().push(request.uri().to_string());
        let other_host = request.headers()["host"].to_str().unwrap().replace("127.0.0.1", "localhost");
        let (status, name, value) = match request.uri().path() {
            "/old" => (302, "location", "/page".into()),
            "/away" => (302, "location", format!("http://{other_host}/other")),
            _ => (200, "content-type", "text/html".to_owned()),
        };
        let page = "<script>hidden()</script><p>Fish &amp; chips</p>";
        hyper::Response::builder().status(status).header(name, value).body(page.into())
    });
    let project = project();
    let read = |path: &str| {
        let call = Answer::call("web", json!({"url": format!("http://127.0.0.1:{port}/{path}")}));
        let server = Server::new([call, Answer::text("Read.")]);
        agent(&project, &server, &["Read", "--mode", "ask"]).expect(0);
        server.requests()[1].last()
    };
    assert!(read("page").contains("Denied") && visits.lock().unwrap().is_empty());
    write_user_settings(&project, "permissions.allow = ['web:127.0.0.1']");
    let page = read("old");
    assert!(page.contains("Fish & chips") && !page.contains("hidden"), "{page}");
    assert!(read("away").contains("Denied"));
    assert_eq!(*visits.lock().unwrap(), ["/old", "/page", "/away"]);
}

#[test]
fn a_review_sees_the_checkouts_diff_or_a_range_and_every_linter() {
    let project = project();
    project.write("first.txt", "lint2\n");
    project.write("second.txt", "lint3\n");
    project.write("greet.py", GREET.replace("hello", "committed"));
    project.git(&["add", "."]);
    project.git(&["commit", "--quiet", "--message=second"]);
    project.write("greet.py", GREET.replace("hello", "pending"));
    project.write(".env", "PASSWORD=swordfish\n");
    write_user_settings(
        &project,
        "checks.linters = ['cat first.txt && false', 'cp second.txt greet.py && cat greet.py']",
    );
    let server = Server::new(texts(2));
    agent(&project, &server, &["Review", "--mode", "review"]).expect(0).says("nothing left to merge");
    agent(&project, &server, &["Review HEAD~1..HEAD.", "--mode", "review"]).expect(0);
    let [pending, range] = [0, 1].map(|index| server.requests()[index].last());
    assert!(["-    return 'committed'\n+    return 'pending'", "lint2", "lint3"].iter().all(|it| pending.contains(it)));
    assert!(range.contains("-    return 'hello'\n+    return 'committed'") && !pending.contains("swordfish"));
}

#[test]
fn a_merge_waits_for_its_review() {
    let project = project();
    let finding = Answer::text(format!("greet.py:2: too short\n{}", returning("hi", "ho")));
    let server = Server::new([edit("hello", "hi"), Answer::error(400, "down"), finding]);
    agent(&project, &server, &["Say hi"]).expect(0);
    let failed = project.ap(&["merge", "--review", "--yes", "--json"]).expect(3);
    assert_eq!(event(&failed, "error")["code"], "model-rejected");
    assert_eq!(project.read("greet.py"), GREET);
    project.ap(&["merge", "--review", "--yes"]).expect(0).says("greet.py:2: too short");
    assert!(server.requests()[2].last().contains("+    return 'hi'"));
    assert_eq!(project.read("greet.py"), GREET.replace("hello", "hi"));
}
