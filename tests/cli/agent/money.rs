//! What a run costs, and what keeps that low.

use serde_json::json;

use super::*;
use crate::model_server::MODELS;

/// The scripted server counts 100 tokens in and 20 out, so a reply costs $0.30.
fn priced_project() -> Project {
    let project = project();
    write_user_settings(&project, "[models.\"compatible/m\"]\nprice = { input = 1000, output = 10000 }\n");
    project
}

fn look() -> Answer {
    Answer::call("read", json!({"path": "greet.py"}))
}

#[test]
fn the_cost_of_each_turn_is_shown_and_that_of_the_session_outlasts_a_run() {
    let (project, server) = (priced_project(), Server::answering(|_| Answer::text("Yes.")));
    let second = "1 request, 100 tokens in (40 cached), 20 out, $0.30 ($0.60 for the session)";
    piped(&project, &server, &[], "One\nTwo\n").expect(0).says(second);
    let run = agent(&project, &server, &["--resume", "Three", "--json"]).expect(0);
    let end = events(&run).into_iter().find(|event| event["type"] == "end").unwrap();
    let cents = |cost: &Value| (cost["dollars"].as_f64().unwrap() * 100.0).round();
    assert_eq!((cents(&end["cost"]), cents(&end["session_cost"])), (30.0, 90.0));

    let mut unpriced = command(&project, &server, "compatible/other", &["--resume", "Four"]);
    Run::of(&mut unpriced, None).expect(0).says("at least $0.90 for the session");
}

#[test]
fn subagents_and_side_questions_are_paid_for_too() {
    let delegate = Answer::call("delegate", json!({"mode": "ask", "task": "Look"}));
    let server = Server::new([
        delegate,
        Answer::text("Seen."),
        Answer::text("Done."),
        Answer::text("Aside."),
        Answer::text("Yes."),
    ]);
    piped(&priced_project(), &server, &[], "Go\n/btw why?\nMore\n")
        .expect(0)
        .says("3 requests, 300 tokens in (120 cached), 60 out, $0.90\n")
        .says("$0.30 ($1.20 for the session)")
        .says("$0.30 ($1.50 for the session)");
}

#[test]
fn the_limit_stops_a_run_which_can_go_on_later() {
    let (project, server) = (priced_project(), Server::new([look(), look(), Answer::text("Done.")]));
    agent(&project, &server, &["Look", "--max-cost", "0.5"]).expect(1).says("--max-cost is reached");
    assert_eq!(server.requests().len(), 2);
    agent(&project, &server, &["--resume", "--max-cost", "0.5"]).expect(0).says("$0.90 for the session");
}

#[test]
fn the_limit_holds_for_side_questions() {
    let server = Server::answering(|_| Answer::text("Yes."));
    piped(&priced_project(), &server, &["--max-cost", "0.1"], "One\n/btw why?\n").says("--max-cost is reached");
    assert_eq!(server.requests().len(), 1);
}

#[test]
fn without_a_price_no_cost_is_shown_and_no_limit_is_promised() {
    let (project, server) = (project(), Server::new([Answer::text("Yes.")]));
    agent(&project, &server, &["Go", "--max-cost", "1"]).expect(2).says("price of compatible/m is not known");
    for amount in ["0", "NaN", "two"] {
        agent(&project, &server, &["Go", "--max-cost", amount]).expect(2).says("above 0");
    }
    assert!(server.requests().is_empty());
    assert!(!agent(&project, &server, &["Go"]).expect(0).stderr.contains('$'));
}

#[test]
fn a_side_question_starts_with_the_bytes_of_the_conversation() {
    for model in MODELS {
        let answers =
            [look().reasoning("Hm."), Answer::text("Done."), look(), Answer::text("Aside."), Answer::text("Yes.")];
        let (project, server) = (project(), Server::new(answers));
        Run::of(&mut command(&project, &server, model, &[]), Some(b"Go\n/btw why?\nMore\n")).expect(0).says("Aside.");
        let [_, main, side, again, next] = &server.requests()[..] else { panic!("not five requests") };
        let list = if main.body.get("input").is_some() { "input" } else { "messages" };
        for request in [side, again] {
            // Cut back to the same number of messages, it is the same request.
            let mut start = request.body.clone();
            start[list].as_array_mut().unwrap().truncate(main.body[list].as_array().unwrap().len());
            assert_eq!(start.to_string(), main.body.to_string(), "{model}");
        }
        assert!(side.last().contains("why?") && again.last().contains("No tool runs") && !next.text().contains("why?"));
    }
}
