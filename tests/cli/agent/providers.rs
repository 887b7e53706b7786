//! What the agent makes of the ways of real servers.

use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc;
use std::thread;

use serde_json::json;

use super::*;
use crate::model_server::MODELS;

#[test]
fn nothing_of_a_filtered_reply_is_applied() {
    let (project, server) = (project(), Server::new([edit("hello", "half").stopping("content_filter: RECITATION")]));
    agent(&project, &server, &["Say hi"]).expect(1).says("RECITATION").says("declined");
    project.ap(&["merge", "--yes"]).expect(0).says("nothing to merge");
}

#[test]
fn a_reply_that_ended_for_an_unknown_reason_is_asked_for_again() {
    for model in MODELS {
        let broken = edit("bye", "half").and_call("run", json!({"command": "touch half"})).stopping("MALFORMED");
        let (project, server) = (project(), Server::new([broken, edit("hello", "hi")]));
        Run::of(&mut command(&project, &server, model, &["Say hi", "--allow-all"]), None).expect(0).says("MALFORMED");
        assert_eq!(in_worktree(&project, "greet.py"), GREET.replace("hello", "hi"));
        assert!(!worktree(&project).join("half").exists());
    }
}

#[test]
fn a_patch_that_was_dropped_with_its_reply_is_not_done() {
    let diff = "--- a/greet.py\n+++ b/greet.py\n@@ -2 +2 @@\n-    return 'hello'\n+    return 'hi'\n";
    for reason in ["MALFORMED", "length"] {
        let server = Server::new([Answer::text(diff).stopping(reason), Answer::text("Done, it says hi.")]);
        agent(&project(), &server, &["Say hi", "--json"]).expect(1).says("patch_refused");
    }
}

#[test]
fn a_patch_in_a_tool_call_that_was_not_applied_is_not_done() {
    let call = |old: &str| {
        let diff = format!("--- a/greet.py\n+++ b/greet.py\n@@ -2 +2 @@\n-    return '{old}'\n+    return 'hi'\n");
        Answer::call("patch", json!({"patch": diff}))
    };
    for model in MODELS {
        let run = |answers: Vec<Answer>| {
            let server = Server::new([answers, vec![Answer::text("Done, it says hi.")]].concat());
            Run::of(&mut command(&project(), &server, model, &["Say hi", "--json"]), None)
        };
        for lost in [call("hello").stopping("MALFORMED"), call("hello").cut_off(), call("not there")] {
            run(vec![lost.clone()]).expect(1).says("patch_refused");
            run(vec![lost, call("hello")]).expect(0);
        }
    }
}

#[test]
fn an_empty_reply_is_never_done() {
    for model in MODELS {
        let server = Server::answering(|_| Answer::text(""));
        Run::of(&mut command(&project(), &server, model, &["Say hi"]), None).expect(1).says("was empty");
    }
    let (project, server) = (project(), Server::new([Answer::text(""), edit("hello", "hi")]));
    agent(&project, &server, &["Say hi"]).expect(0);
    assert_eq!(in_worktree(&project, "greet.py"), GREET.replace("hello", "hi"));
}

#[test]
fn roles_alternate_after_an_undo_a_compaction_a_failure_and_a_refusal() {
    for model in MODELS {
        let server = Server::new([
            edit("hello", "hi"),
            Answer::text("Taken back."),
            Answer::error(400, "down"),
            edit("howdy", "hi").and_call("read", json!({"path": "greet.py"})),
            Answer::text("No.").stopping("refusal"),
            edit("hello", "ho"),
        ]);
        let project = project();
        Run::of(&mut command(&project, &server, model, &[]), Some(b"One\n/undo\nTwo\n/compact\nThree\n"));
        Run::of(&mut command(&project, &server, model, &["--resume", "1", "Four"]), None).expect(1);
        project.ap(&["agent", "--resume"]).expect(0);
        let requests = server.requests();
        assert!(requests[1].text().contains("I took back") && requests[1].last().contains("Two"));
        assert!(requests[3].text().contains("Three") && requests[3].last().contains("Four"));
        assert_eq!(in_worktree(&project, "greet.py"), GREET.replace("hello", "ho"));
    }
}

#[test]
fn a_spent_quota_and_a_policy_are_not_blamed_on_the_models_name() {
    for (status, code, help) in [(429, "insufficient_quota", "add credit"), (400, "cyber_policy", "policy forbids")] {
        let server = Server::new([Answer::json(status, json!({"error": {"code": code, "message": "No."}}))]);
        agent(&project(), &server, &["Say hi"]).expect(3).says(help);
    }
}

#[test]
fn the_first_request_fits_the_window_that_the_server_lists() {
    let project = project();
    project.write("long.txt", "some filler words\n".repeat(4000));
    let list = json!({"data": [{"id": "m", "max_model_len": 8192}]});
    let server = Server::new([Answer::text("Seen.")]).with_page("/v1/models", list);
    agent(&project, &server, &["What does greet return?"]).expect(0);
    assert!(ap::internals::context::count_tokens(&server.requests()[0].body.to_string()) < 8192);
}

/// Speaks SOCKS5 up to the request to connect, and gives the name of the host that it is for.
fn socks_handshake(mut client: &TcpStream) -> io::Result<String> {
    let mut take = move |count: usize| {
        let mut bytes = vec![0; count];
        client.read_exact(&mut bytes).map(|()| bytes)
    };
    let methods = take(2)?[1];
    take(methods.into())?;
    client.write_all(&[5, 0])?;
    let length = take(5)?[4];
    let host = take(length.into())?;
    let _port = take(2)?;
    client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])?;
    Ok(String::from_utf8(host).unwrap())
}

#[test]
fn a_socks_proxy_carries_the_requests() {
    let (project, server) = (project(), Server::new([edit("hello", "hi")]));
    let proxy = TcpListener::bind("127.0.0.1:0").unwrap();
    let proxy_url = format!("socks5h://{}", proxy.local_addr().unwrap());
    let (address, (tell, hosts)) = (server.url.split('/').nth(2).unwrap().to_owned(), mpsc::channel());
    // Whichever host is asked for, it connects to the scripted server.
    thread::spawn(move || {
        for mut client in proxy.incoming().flatten() {
            tell.send(socks_handshake(&client).unwrap()).unwrap();
            let mut server = TcpStream::connect(&address).unwrap();
            let (mut from, mut to) = (client.try_clone().unwrap(), server.try_clone().unwrap());
            thread::spawn(move || io::copy(&mut from, &mut to));
            thread::spawn(move || io::copy(&mut server, &mut client));
        }
    });
    let mut command = project.command(&["agent", "Say hi", "--model", MODEL, "--base-url", "http://model.invalid/v1"]);
    Run::of(command.env("ALL_PROXY", proxy_url), None).expect(0);
    assert_eq!(hosts.try_iter().last().as_deref(), Some("model.invalid"));
    assert_eq!(in_worktree(&project, "greet.py"), GREET.replace("hello", "hi"));
}
