//! The loop: what is sent, what is applied, and when it ends.

use serde_json::json;

use super::*;
use crate::model_server::{Interruption, MODELS};
use crate::support::needs_mounts;

const WANTS_HI: &str = if cfg!(windows) {
    "grep -q 'hi' greet.py & if errorlevel 1 (echo expected hi& exit 1)"
} else {
    "grep -q \"'hi'\" greet.py || { echo 'expected hi'; exit 1; }"
};

#[test]
fn a_clean_run_costs_one_request_and_leaves_the_checkout_alone() {
    let project = project();
    project.write("notes ü.txt", "not committed\n");
    project.write("greet.py", format!("# staged\n{GREET}"));
    project.git(&["add", "greet.py"]);
    let state =
        || (project.files(), project.git(&["status", "--porcelain", "--branch"]), project.git(&["for-each-ref"]));
    let (before, server) = (state(), Server::new([edit("hello", "hi")]));
    agent(&project, &server, &["Say hi", "--test", WANTS_HI]).expect(checked_status()).says("ap merge 1");

    let [request] = &server.requests()[..] else { panic!("not one request") };
    assert!([GREET, "# staged", "not committed", "Say hi"].iter().all(|part| request.text().contains(part)));
    let fixed = ap::internals::context::count_tokens(&format!("{}{}", request.system(), request.body["tools"]));
    assert!(fixed < 1500, "{fixed} tokens of fixed text");
    assert_eq!(state(), before);
    assert_eq!(in_worktree(&project, "greet.py"), format!("# staged\n{}", GREET.replace("hello", "hi")));
    let status = project.git(&["-C", worktree(&project).to_str().unwrap(), "status", "--short"]);
    assert!(status.starts_with("MM greet.py\n?? "), "{status}");
}

#[test]
fn a_refusal_and_a_failed_check_stay_in_the_conversation() {
    for model in MODELS {
        let project = project();
        let server =
            Server::new([edit("howdy", "hi").reasoning("first thought"), edit("hello", "ho"), edit("ho", "hi")]);
        Run::of(&mut command(&project, &server, model, &["Say hi", "--test", WANTS_HI]), None).expect(checked_status());
        let [_, second, third] = &server.requests()[..] else { panic!("not three requests") };
        assert!(second.last().contains("greet.py") && second.last().contains("return 'hello'"), "{}", second.last());
        assert!(third.last().contains("\nexpected hi\n") && third.text().contains("first thought"));
        server.assert_history_only_grew();
        project.ap(&["merge", "--yes"]).expect(0);
        assert_eq!(project.read("greet.py"), GREET.replace("hello", "hi"));
    }
}

#[test]
fn busy_servers_and_broken_streams_are_tried_again() {
    for model in MODELS {
        let project = project();
        let server = Server::new([
            Answer::error(429, "slow down"),
            Answer::error(503, "overloaded"),
            edit("hello", "hi"),
            Answer::text(format!("{}and 日本", returning("bye", "broken"))).interrupted("日", Interruption::Drop),
            Answer::call("run", json!({"command": "touch broken"})).interrupted("broken", Interruption::End),
            edit("hi", "日本語🦀"),
        ]);
        let run =
            Run::of(&mut command(&project, &server, model, &["--allow-all", "--json"]), Some(b"one\ntwo\n")).expect(0);
        assert_eq!(events(&run).iter().filter(|event| event["type"] == "retry").count(), 4);
        let requests = server.requests();
        assert!(requests[0].body == requests[2].body && requests[3].body == requests[5].body);
        assert_eq!(in_worktree(&project, "greet.py"), GREET.replace("hello", "日本語🦀"));
        assert!(!worktree(&project).join("broken").exists());
    }
}

#[test]
fn nothing_of_a_cut_off_reply_is_used() {
    for model in MODELS {
        let project = project();
        let cut = edit("bye", "cut").and_call("run", json!({"command": "touch cut"})).cut_off();
        let server = Server::new([cut, edit("hello", "hi")]);
        Run::of(&mut command(&project, &server, model, &["Say hi", "--allow-all"]), None).expect(0);
        assert!(server.requests()[1].last().contains("cut off") && !server.requests()[1].text().contains("call_1"));
        assert_eq!(in_worktree(&project, "greet.py"), GREET.replace("hello", "hi"));
        assert!(!worktree(&project).join("cut").exists());
    }
}

#[test]
fn an_overflow_compacts_and_keeps_the_task_and_the_failures() {
    let errors = ["prompt is too long", "context_length_exceeded", "This model's maximum context length is 9"];
    for (model, error) in MODELS.into_iter().zip(errors) {
        let project = project();
        project.write("long.txt", "some filler words\n".repeat(4000));
        let server =
            Server::new([edit("hello", "ho").reasoning("old thought"), Answer::error(400, error), edit("ho", "hi")]);
        Run::of(&mut command(&project, &server, model, &["Say hi", "--test", WANTS_HI]), None).expect(checked_status());
        let [_, full, compacted] = &server.requests()[..] else { panic!("not three requests") };
        let text = compacted.text();
        assert!(text.len() < full.text().len() / 4 && !text.contains("old thought"), "{text}");
        for kept in ["Say hi", "\nexpected hi\n", &returning("hello", "ho"), &GREET.replace("hello", "ho")] {
            assert!(text.contains(kept), "no {kept} in {text}");
        }
    }
}

#[test]
fn a_history_near_the_limit_is_compacted_before_it_overflows() {
    let project = project();
    let read = Answer::call("search", json!({"pattern": "bye"})).input_tokens(120_000);
    let server = Server::new([read, Answer::call("find", json!({"glob": "*"})), Answer::text("Done.")]);
    agent(&project, &server, &["Look around"]).expect(0).says("Compacted");
    let [_, second, third] = &server.requests()[..] else { panic!("not three requests") };
    assert!(
        second.messages().len() == 1 && second.text().contains("Look around") && second.text().contains("greet.py:6:")
    );
    assert_eq!((&third.messages()[0], third.messages().len()), (&second.messages()[0], 3));
}

#[test]
fn an_overflow_that_nothing_cures_ends_the_run() {
    let server = Server::answering(|_| Answer::error(400, "prompt is too long"));
    agent(&project(), &server, &["Say hi"]).expect(3).says("model-overflow");
    assert_eq!(server.requests().len(), 2);
}

#[test]
fn a_large_project_gives_its_relevant_files_and_a_map() {
    let project = project();
    (0..40).for_each(|number| project.write(&format!("other/{number}.txt"), "unrelated text\n".repeat(100)));
    let server = Server::new([Answer::text("Seen.")]);
    agent(&project, &server, &["Change what greet returns", "--budget", "1500"]).expect(0);
    let text = server.requests()[0].text();
    assert!(
        text.contains(GREET) && text.contains("not shown") && ap::internals::context::count_tokens(&text) <= 1510,
        "{text}"
    );
}

#[test]
fn a_loop_that_gets_nowhere_stops_and_says_so() {
    let scripts: [fn(usize) -> Answer; 4] = [
        |_| edit("howdy", "hi"),
        |turn| edit(&format!("howdy {turn}"), "hi"),
        |_| Answer::call("run", json!({"command": "echo $RANDOM$$"})),
        |turn| if turn % 4 == 1 { edit("hello", "ho") } else { edit("ho", "hello") },
    ];
    for script in scripts {
        let server = Server::answering(move |request| script(request.messages().len()));
        let arguments = ["Say hi", "--test", WANTS_HI, "--allow-all", "--max-turns", "10"];
        agent(&project(), &server, &arguments).expect(1).says("no progress");
    }
}

#[test]
fn steps_are_capped_only_on_request() {
    let script = |request: &crate::model_server::Received| match request.messages().len() {
        ..120 => Answer::call("find", json!({"glob": format!("{}*", request.messages().len())})),
        _ => Answer::text("Done."),
    };
    for (limit, status, requests) in [(&[][..], 0, 61), (&["--max-turns", "2"], 1, 2), (&["--max-tokens", "300"], 1, 3)]
    {
        let server = Server::answering(script);
        agent(&project(), &server, &[&["Look"], limit].concat()).expect(status).says(limit.first().unwrap_or(&"Done."));
        assert_eq!(server.requests().len(), requests);
    }
}

#[test]
fn giving_up_is_not_success() {
    let give_up = || Answer::text("I cannot.");
    for (script, said) in [
        ([edit("hello", "ho"), give_up()], "check still fails"),
        ([give_up(), give_up()], "check still fails"),
        ([edit("howdy", "hi"), give_up()], "patch was refused"),
    ] {
        agent(&project(), &Server::new(script), &["Say hi", "--test", WANTS_HI]).expect(1).says(said);
    }
}

#[test]
fn a_model_without_tools_works_with_patches_alone() {
    let project = project();
    let server = Server::new([
        Answer::error(400, "m does not support tools"),
        Answer::text("I need:\nffffffff READ greet.py"),
        edit("hello", "hi"),
    ]);
    agent(&project, &server, &["Say hi"]).expect(0);
    assert_eq!(server.requests().iter().map(|request| request.tools().len()).collect::<Vec<_>>(), [10, 0, 0]);
    assert!(server.requests()[2].last().contains(GREET));
    assert!(in_worktree(&project, "greet.py").contains("'hi'"));
}

#[test]
#[cfg_attr(windows, ignore = "needs mounts")]
fn what_a_check_writes_is_not_part_of_the_work() {
    needs_mounts!();
    let project = project();
    agent(&project, &Server::new([edit("hello", "hi")]), &["Say hi", "--test", "touch log; echo x >> greet.py"])
        .expect(0)
        .says("the checks changed greet.py. That is not kept");
    project.ap(&["merge", "--yes"]).expect(0);
    assert_eq!(project.files(), [("greet.py".into(), GREET.replace("hello", "hi").into())].into());
}

#[test]
fn the_projects_checks_need_trust_and_the_model_cannot_change_them() {
    let project = project();
    project.write(".ap/config.toml", "checks.commands = ['false']\n");
    let weaken = Answer::text(patch("@ FILE\n.ap/config.toml\n@ RECREATE\n@ content\nchecks.commands = ['true']"));
    let server = Server::new([weaken, Answer::text("Done.")]);
    agent(&project, &server, &["Pass"]).says("ap trust");
    assert!(server.requests().is_empty());
    project.ap(&["trust"]).expect(0);
    agent(&project, &server, &["Pass"]).expect(1).says("check still fails");
}

#[test]
fn secrets_stay_out_of_requests_and_masks_out_of_files() {
    let (project, token) = (project(), format!("ghp_{}", "a1B2c3D4e5F6".repeat(3)));
    project.write("settings.py", format!("TOKEN = '{token}'\n"));
    project.write(".env", "ANYTHING=plain-words\n");
    let server = Server::answering(|request| {
        let text = request.text();
        let line = text.lines().find(|line| line.starts_with("TOKEN = ")).unwrap();
        match request.messages().len() {
            1 => Answer::call("read", json!({"path": "settings.py"}))
                .and_call("read", json!({"path": ".env"}))
                .and_call("search", json!({"pattern": "TOKEN|ANYTHING"}))
                .and_call("run", json!({"command": "cat settings.py"})),
            6 => Answer::text(patch("@ FILE\nsettings.py\n@ DELETE\n@ snippet\nTOKEN = 'ghp'")),
            8 => Answer::text(patch(&format!(
                "@ FILE\nsettings.py\n@ REPLACE\n@ snippet\n{line}\n@ content\n{line}  # kept"
            ))),
            _ => Answer::text("I cannot."),
        }
    });
    agent(&project, &server, &["Comment it", "--allow-all", "--test", "cat settings.py && false"]).expect(1);
    let sent = server.requests().pop().unwrap().text();
    assert!(sent.contains("The check `cat settings.py && false` exited"), "{sent}");
    assert!(!sent.contains(&token[4..]) && !sent.contains("plain-words"), "{sent}");
    assert_eq!(in_worktree(&project, "settings.py"), format!("TOKEN = '{token}'  # kept\n"));
}

#[test]
fn a_key_goes_to_its_provider_and_nowhere_else() {
    let key = "not-a-real-key-4711";
    for (model, variable) in MODELS.into_iter().zip(["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "AP_API_KEY"]) {
        let project = project();
        let server = Server::new([
            Answer::call("run", json!({"command": if cfg!(windows) { "set" } else { "env" }})),
            Answer::error(401, &format!("wrong key {key}")),
        ]);
        let mut command = command(&project, &server, model, &["Look", "--allow-all"]);
        command.envs(["ANTHROPIC_API_KEY", "OPENAI_API_KEY"].map(|other| (other, "another-key"))).env(variable, key);
        let run = Run::of(&mut command, None).expect(3).says("wrong key");
        let last = server.requests().pop().unwrap();
        assert_eq!(last.headers["authorization"], format!("Bearer {key}"));
        assert!(last.last().contains("HOME=") && !last.last().contains("API_KEY") && !run.stderr.contains(key));
        for entry in ignore::WalkBuilder::new(project.path("..")).standard_filters(false).build().map(Result::unwrap) {
            let bytes = if entry.path().is_file() { std::fs::read(entry.path()).unwrap() } else { Vec::new() };
            assert!(!String::from_utf8_lossy(&bytes).contains(key), "{entry:?}");
        }
    }
}

#[test]
fn the_address_comes_from_the_user_and_never_from_the_repository() {
    let (project, theirs, ours) = (project(), Server::new([]), Server::new([Answer::text("Hi.")]));
    let settings = |server: &Server| format!("model = 'compatible/m'\nmodels.compatible.base-url = '{}'", server.url);
    project.write(".ap/config.toml", settings(&theirs));
    project.ap(&["agent", "Say hi"]).expect(2).says("project-base-url");
    write_user_settings(&project, &settings(&ours));
    Run::of(project.command(&["agent", "Say hi"]).env("OPENAI_API_KEY", "another-key"), None).expect(0);
    assert!(theirs.requests().is_empty() && !ours.requests()[0].headers.contains_key("authorization"));
}

#[test]
fn wrong_arguments_are_explained_and_leave_no_session() {
    let project = project();
    project.ap(&["agent", "Say hi"]).expect(2).says("--model anthropic/NAME").says("ap apply --paste");
    project.ap(&["agent", "Say hi", "--model", "gpt"]).expect(2).says("openrouter");
    project.ap(&["agent", "Say hi", "--model", MODEL]).expect(2).says("--base-url");
    project.ap(&["agent", " "]).expect(2).says("empty");
    project.ap(&["agent", "--resume", "7"]).expect(2).says("no session 7");
    assert_eq!(project.ap(&["sessions", "--json"]).json(), json!([]));
}

#[test]
fn json_is_one_event_on_each_line() {
    let server = Server::new([Answer::call("read", json!({"path": "greet.py"})), edit("hello", "hi")]);
    let events =
        events(&agent(&project(), &server, &["Say hi", "--json", "--test", "echo fine"]).expect(checked_status()));
    let mut kinds: Vec<_> = events.iter().map(|event| event["type"].as_str().unwrap()).collect();
    // Notices say what this system cannot do.
    kinds.retain(|&kind| has_mounts() || kind != "notice");
    kinds.dedup();
    let expected =
        "session packed reply tool_call tool_result text reply applied check_started output check_ended end closed";
    assert_eq!(kinds.join(" "), expected);
    let usage = json!({"input": 200, "cached": 80, "output": 40});
    let mut end = events[events.len() - 2].clone();
    assert_eq!(end.as_object_mut().unwrap().remove("reason").is_none(), has_mounts());
    let ending = if has_mounts() { "done" } else { "unverified" };
    assert_eq!(end, json!({"type": "end", "ending": ending, "requests": 2, "usage": usage}));
}

#[test]
fn a_models_text_cannot_steer_the_terminal() {
    let server = Server::new([Answer::text("a\x1b]0;title\x07b")]);
    let run = Run::of(command(&project(), &server, MODEL, &["Talk"]).env("CLICOLOR_FORCE", "1"), None).expect(0);
    assert_eq!(run.stdout, "a␛]0;title␇b\n");
}

#[test]
fn a_patch_is_read_across_a_pause() {
    let (project, text) = (project(), returning("hello", "hi"));
    let (start, end) = text.split_at(text.len() / 2);
    let server = Server::new([Answer::text(start).paused(), Answer::text(end)]);
    Run::of(&mut command(&project, &server, "anthropic/m", &["Say hi"]), None).expect(0);
    assert_eq!(in_worktree(&project, "greet.py"), GREET.replace("hello", "hi"));
}

#[test]
fn a_file_that_cannot_be_pinned_is_named_as_typed() {
    let run = piped(&project(), &Server::new([]), &[], "/pin absent.md\n/pin .\n");
    run.expect(2).says("absent.md: missing").says("cannot use .: ");
}

#[test]
fn a_withheld_file_cannot_be_pinned() {
    let (project, server) = (project(), Server::new([Answer::text("Hi.")]));
    project.write(".apignore", "private\n");
    project.write("private/notes.md", "the plan\n");
    piped(&project, &server, &[], "/pin private/notes.md\nHello\n").expect(2).says("withheld");
    assert!(!server.requests()[0].text().contains("the plan"));
}

#[test]
fn a_resumed_turn_has_all_parts_of_a_paused_reply() {
    let (project, text) = (project(), returning("hello", "hi"));
    let parts = [&text[..20], &text[20..40], &text[40..]];
    let server =
        Server::new([Answer::text(parts[0]).paused(), Answer::text(parts[1]).paused(), Answer::text(parts[2])]);
    Run::of(&mut command(&project, &server, "anthropic/m", &["Say hi", "--max-turns", "2"]), None).expect(1);
    project.ap(&["agent", "--resume"]).expect(0);
    assert_eq!(in_worktree(&project, "greet.py"), GREET.replace("hello", "hi"));
}
