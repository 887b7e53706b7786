//! The model client by itself, against the scripted server.

use std::cell::Cell;

use ap::internals::config::Config;
use ap::internals::model::{
    Client, ErrorClass, Image, Message, Model, ModelChoice, ModelError, Progress, Reply, Request, Stop, Usage,
};
use serde_json::json;

use crate::model_server::{Answer, Interruption, MODELS, Server};

pub fn client(server: &Server, name: &str, settings: &str) -> Client {
    let config =
        Config { user: toml::from_str(&format!("[models.'{name}']\n{settings}")).unwrap(), ..Config::default() };
    Client::new(Model::resolve(ModelChoice { name: name.into(), base_url: Some(server.url.clone()) }, &config).unwrap())
        .unwrap()
}

pub fn request<'a>(system: &'a str, messages: &'a [Message]) -> Request<'a> {
    Request { system, messages, tools: &[], wants_patch: true, cache_key: "key" }
}

pub fn send(client: &Client, system: &str, messages: &[Message]) -> Result<Reply, ModelError> {
    client.send(&request(system, messages), &|| false, &mut |_| {})
}

#[test]
fn a_reply_streams_and_goes_back_with_its_reasoning() {
    for name in MODELS {
        let text = "naïve: 日本語 🦀🦀🦀\nmore";
        let first = Answer::text(text).reasoning("a thought").and_call("read", json!({"path": "é"}));
        let server = Server::new([first, Answer::text("done")]);
        let (client, mut streamed) = (client(&server, name, ""), String::new());
        let mut messages = vec![Message::user("hi")];
        let mut collect = |progress: Progress| {
            if let Progress::Text(text) = progress {
                streamed += text;
            }
        };
        let reply = client.send(&request("system", &messages), &|| false, &mut collect).unwrap();
        assert_eq!((&*reply.text, &*streamed, reply.stop), (text, text, Stop::Done));
        assert_eq!(reply.usage, Usage { input: 100, cached: 40, cache_written: 0, output: 20 });
        assert_eq!(reply.calls[0].arguments, r#"{"path":"é"}"#);

        let result = Message::Tool { call_id: reply.calls[0].id.clone(), text: "result".into(), failed: false };
        messages.extend([Message::Assistant(reply), result]);
        let stored: Vec<Message> = serde_json::from_str(&serde_json::to_string(&messages).unwrap()).unwrap();
        send(&client, "system", &stored).unwrap();
        server.assert_history_only_grew();
        let second = &server.requests()[1];
        assert!(second.text().contains("a thought") && second.last().contains("call_1_0\n"), "{second:?}");
    }
}

#[test]
fn reasoning_goes_only_where_its_signature_holds() {
    let server = Server::answering(|_| Answer::text("said").reasoning("a thought"));
    let reply = send(&client(&server, "anthropic/m", ""), "system", &[Message::user("hi")]).unwrap();
    let messages = [Message::user("hi"), Message::Assistant(reply), Message::user("more")];
    for (name, system) in [("anthropic/m", "changed"), ("anthropic/other", "system"), ("openai/m", "system")] {
        send(&client(&server, name, ""), system, &messages).unwrap();
        let sent = server.requests().pop().unwrap().text();
        assert!(sent.contains("said") && !sent.contains("a thought"), "{sent}");
    }
}

#[test]
fn each_api_gets_images_and_limits_in_its_own_form() {
    let message = Message::User { text: "see".into(), images: vec![Image::new(b"GIF89a").unwrap()] };
    let url = "data:image/gif;base64,R0lGODlh";
    let expected = [
        ("/messages/0/content/0/source/data", "R0lGODlh", "max_tokens", "/output_config/effort"),
        ("/input/0/content/0/image_url", url, "max_output_tokens", "/reasoning/effort"),
        ("/messages/1/content/0/image_url/url", url, "max_tokens", "/reasoning_effort"),
    ];
    for (name, (image_at, image, limit, effort)) in MODELS.into_iter().zip(expected) {
        let server = Server::new([Answer::text("seen")]);
        send(&client(&server, name, "max-output = 99\neffort = 'low'"), "system", std::slice::from_ref(&message))
            .unwrap();
        let body = &server.requests()[0].body;
        assert_eq!((body.pointer(image_at), &body[limit]), (Some(&json!(image)), &json!(99)));
        assert_eq!((body.pointer(effort), body.get("tools")), (Some(&json!("low")), None));
        assert_eq!(body.get("cache_control").is_some(), name == "anthropic/m");
    }
}

#[test]
fn an_unfinished_stream_is_never_a_reply() {
    for name in MODELS {
        for (how, said) in
            [(Interruption::Drop, "broke off"), (Interruption::End, "broke off"), (Interruption::Error, "Overloaded")]
        {
            let server = Server::new([Answer::text("one\ntwo").interrupted("two", how)]);
            let error = send(&client(&server, name, "retries = 0"), "system", &[Message::user("hi")]).unwrap_err();
            assert!(error.class == ErrorClass::Transient && error.message.contains(said), "{name} {how:?}: {error}");
        }
    }
}

#[test]
fn retries_are_counted_and_only_for_what_may_pass() {
    for (status, requests, class) in
        [(503, 3, ErrorClass::Transient), (400, 1, ErrorClass::Rejected), (401, 1, ErrorClass::Unauthorized)]
    {
        let server = Server::answering(move |_| Answer::error(status, "no"));
        let error =
            send(&client(&server, "compatible/m", "retries = 2"), "system", &[Message::user("hi")]).unwrap_err();
        assert_eq!((error.class, server.requests().len()), (class, requests));
    }
}

#[test]
fn a_silent_server_times_out() {
    let server = Server::new([Answer::hang()]);
    let client = client(&server, "compatible/m", "idle-timeout = 1\nretries = 0");
    let error = send(&client, "system", &[Message::user("hi")]).unwrap_err();
    assert!(error.message.contains("timed out"), "{error}");
}

#[test]
fn a_request_can_be_cancelled_in_mid_stream() {
    let server = Server::new([Answer::text("one\ntwo").interrupted("two", Interruption::Hang)]);
    let seen = Cell::new(false);
    let mut watch = |progress: Progress| seen.set(seen.get() || matches!(progress, Progress::Text("one\n")));
    let sent =
        client(&server, "openai/m", "").send(&request("system", &[Message::user("hi")]), &|| seen.get(), &mut watch);
    assert_eq!(sent.unwrap_err().class, ErrorClass::Cancelled);
}
