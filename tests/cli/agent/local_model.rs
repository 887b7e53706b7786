//! Against a real llama.cpp server, whose address is in `AP_TEST_LLAMA_URL`. They test the protocol
//! and not the model, so a grammar dictates the reply and the smallest model will do.

use serde_json::json;

use super::*;

fn run(project: &Project, model: &str, settings: &str, arguments: &[&str]) -> Run {
    let url = std::env::var("AP_TEST_LLAMA_URL").expect("AP_TEST_LLAMA_URL holds the server's address");
    write_user_settings(project, &format!("[models.'{model}']\n{settings}"));
    project.ap(&[&["agent", "--json", "--model", model, "--base-url", &url], arguments].concat())
}

fn dictating(reply: &str) -> String {
    format!("tools = false\nbody.grammar = {}\n", json!(format!("root ::= {}", json!(reply))))
}

fn count(run: &Run, kind: &str) -> usize {
    events(run).iter().filter(|event| event["type"] == kind).count()
}

#[test]
#[ignore = "needs llama.cpp"]
fn a_patch_from_a_real_server_is_applied_checked_and_merged() {
    for model in ["compatible/smol", "openai/smol"] {
        let project = project();
        let run = run(&project, model, &dictating(&returning("hello", "hé")), &["Greet", "--test", "grep hé greet.py"])
            .expect(0);
        assert!(count(&run, "text") > 10 && count(&run, "reply") == 1);
        project.ap(&["merge", "--yes"]).expect(0);
        assert_eq!(project.read("greet.py"), GREET.replace("hello", "hé"));
    }
}

#[test]
#[ignore = "needs llama.cpp"]
fn a_real_server_takes_the_tools_and_the_history_on_each_api() {
    for model in ["compatible/smol", "openai/smol", "anthropic/smol"] {
        let project = project();
        let script = Server::new([Answer::call("read", json!({"path": "greet.py"})), Answer::text("It greets.")]);
        agent(&project, &script, &["What is this?"]).expect(0);
        // A model this small starts calls that the server cannot parse.
        let no_call = if model == "anthropic/smol" { "{ type = 'none' }" } else { "'none'" };
        let settings = format!("max-output = 1\nbody = {{ temperature = 0, tool_choice = {no_call} }}");
        let run = run(&project, model, &settings, &["--resume", "1", "Say more", "--max-turns", "1"]);
        let reply = events(&run).into_iter().find(|event| event["type"] == "reply").expect(&run.stderr);
        assert!(reply["usage"]["input"].as_u64().unwrap() > 1000 && reply["usage"]["output"] != 0, "{reply}");
    }
}

#[test]
#[ignore = "needs llama.cpp"]
fn a_real_cut_off_applies_nothing_and_the_next_request_is_cached() {
    for model in ["compatible/smol", "openai/smol"] {
        let project = project();
        let settings = dictating(&returning("hello", "hi")) + "max-output = 70";
        let run = run(&project, model, &settings, &["Greet", "--max-turns", "2"]).expect(1);
        let last = events(&run).into_iter().rfind(|event| event["type"] == "reply").unwrap();
        assert!(last["stop"] == "cut_off" && last["usage"]["cached"].as_u64().unwrap() > 500, "{last}");
        assert_eq!((count(&run, "applied"), &events(&run).pop().unwrap()["unmerged"]), (0, &json!(0)));
    }
}

#[test]
#[ignore = "needs llama.cpp with a window of 4,096 tokens"]
fn a_real_overflow_is_compacted() {
    let project = project();
    project.write("long.txt", "some filler words\n".repeat(4000));
    let settings = dictating(&returning("hello", "hi")) + "context = 128000";
    let run = run(&project, "compatible/smol", &settings, &["Change greet"]).expect(0);
    assert!(count(&run, "compacted") > 0 && in_worktree(&project, "greet.py").contains("'hi'"));
}

#[test]
#[ignore = "needs llama.cpp with a window of 4,096 tokens"]
fn a_real_servers_window_is_known_before_it_overflows() {
    let project = project();
    project.write("long.txt", "some filler words\n".repeat(4000));
    let run = run(&project, "compatible/any", &dictating(&returning("hello", "hi")), &["Change greet"]).expect(0);
    assert!(count(&run, "compacted") == 0 && in_worktree(&project, "greet.py").contains("'hi'"));
}
