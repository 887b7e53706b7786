//! A scripted model on loopback that speaks all three APIs, chosen by each request's path.
//! A request that a real server would reject fails the test.

mod strict;
mod wire;

use std::collections::{BTreeMap, VecDeque};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

/// A model for each API: Messages, Responses and Chat Completions.
pub const MODELS: [&str; 3] = ["anthropic/m", "openai/m", "compatible/m"];

/// What the server does with one request.
#[derive(Debug, Clone, Default)]
pub struct Answer {
    text: String,
    calls: Vec<(String, String)>,
    reasoning: Option<String>,
    cut_off: bool,
    paused: bool,
    stop_reason: Option<String>,
    input_tokens: Option<u64>,
    /// Events that take the place of all the above.
    events: Option<Vec<Value>>,
    /// A status and a body that take the place of the stream.
    plain: Option<(u16, Value)>,
    retry_after: Option<u32>,
    /// The stream is interrupted one byte into this text.
    interruption: Option<(String, Interruption)>,
}

#[derive(Debug, Clone, Copy)]
pub enum Interruption {
    /// The connection drops.
    Drop,
    /// The HTTP body ends as if all were well.
    End,
    /// An error event takes the place of the rest.
    Error,
    /// Nothing more comes until the client leaves.
    Hang,
}

impl Answer {
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn call(name: &str, arguments: impl ToString) -> Self {
        Self::default().and_call(name, arguments)
    }

    /// An HTTP error that asks to be retried at once, if at all.
    pub fn error(status: u16, message: &str) -> Self {
        Self::json(status, json!({"error": {"message": message}})).retry_after(0)
    }

    pub fn json(status: u16, body: Value) -> Self {
        Self { plain: Some((status, body)), ..Self::default() }
    }

    pub fn events(events: impl Into<Vec<Value>>) -> Self {
        Self { events: Some(events.into()), ..Self::default() }
    }

    pub fn retry_after(self, seconds: u32) -> Self {
        Self { retry_after: Some(seconds), ..self }
    }

    /// Stops with the server's own word.
    pub fn stopping(self, reason: &str) -> Self {
        Self { stop_reason: Some(reason.into()), ..self }
    }

    pub fn hang() -> Self {
        Self::text("…").interrupted("…", Interruption::Hang)
    }

    pub fn and_call(mut self, name: &str, arguments: impl ToString) -> Self {
        self.calls.push((name.into(), arguments.to_string()));
        self
    }

    pub fn reasoning(self, reasoning: &str) -> Self {
        Self { reasoning: Some(reasoning.into()), ..self }
    }

    /// Stops for the limit on output.
    pub fn cut_off(self) -> Self {
        Self { cut_off: true, ..self }
    }

    /// Only Messages can pause.
    pub fn paused(self) -> Self {
        Self { paused: true, ..self }
    }

    pub fn input_tokens(self, tokens: u64) -> Self {
        Self { input_tokens: Some(tokens), ..self }
    }

    pub fn interrupted(self, inside: &str, how: Interruption) -> Self {
        Self { interruption: Some((inside.into(), how)), ..self }
    }
}

#[derive(Debug, Clone)]
pub struct Received {
    pub path: String,
    pub headers: BTreeMap<String, String>,
    pub body: Value,
}

impl Received {
    /// The conversation in the API's own form, without the system prompt.
    pub fn messages(&self) -> &[Value] {
        let all = self.body.get("messages").unwrap_or(&self.body["input"]).as_array().unwrap();
        &all[usize::from(all.first().is_some_and(|first| first["role"] == "system"))..]
    }

    pub fn system(&self) -> &str {
        let places = [&self.body["system"], &self.body["instructions"], &self.body["messages"][0]["content"]];
        places.into_iter().find_map(Value::as_str).unwrap()
    }

    pub fn tools(&self) -> Vec<&str> {
        let tools = self.body["tools"].as_array().into_iter().flatten();
        tools.map(|tool| tool.get("function").unwrap_or(tool)["name"].as_str().unwrap()).collect()
    }

    /// Every string in the conversation.
    pub fn text(&self) -> String {
        self.messages().iter().map(strings).collect()
    }

    /// Every string in the last message.
    pub fn last(&self) -> String {
        strings(self.messages().last().unwrap())
    }
}

fn strings(value: &Value) -> String {
    match value {
        Value::String(text) => format!("{text}\n"),
        Value::Array(items) => items.iter().map(strings).collect(),
        Value::Object(fields) => fields.values().map(strings).collect(),
        _ => String::new(),
    }
}

#[derive(Default)]
struct State {
    /// The requests for a reply.
    requests: Mutex<Vec<Received>>,
    arrived: Condvar,
    /// The JSON at each other path, such as the list of models.
    pages: Mutex<BTreeMap<String, Value>>,
    visited: Mutex<Vec<String>>,
    broken_rules: Mutex<Vec<String>>,
}

pub struct Server {
    pub url: String,
    state: Arc<State>,
}

impl Drop for Server {
    fn drop(&mut self) {
        let broken = self.state.broken_rules.lock().unwrap().join("\n");
        assert!(broken.is_empty() || thread::panicking(), "a real server would have said:\n{broken}");
    }
}

impl Server {
    /// Gives the answers in turn, and then an error.
    pub fn new(answers: impl IntoIterator<Item = Answer>) -> Self {
        let answers = Mutex::new(VecDeque::from_iter(answers));
        Self::answering(move |_| {
            answers.lock().unwrap().pop_front().unwrap_or(Answer::error(400, "the script is over"))
        })
    }

    /// `answer` runs on a thread for each request, so it may wait.
    pub fn answering(answer: impl Fn(&Received) -> Answer + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { url: format!("http://{}/v1", listener.local_addr().unwrap()), state: Arc::default() };
        let (state, answer) = (server.state.clone(), Arc::new(answer));
        thread::spawn(move || {
            for connection in listener.incoming().flatten() {
                let (state, answer) = (state.clone(), answer.clone());
                // A client may leave at any time.
                thread::spawn(move || serve(&connection, &state, &*answer).ok());
            }
        });
        server
    }

    pub fn with_page(self, path: &str, page: Value) -> Self {
        self.state.pages.lock().unwrap().insert(path.into(), page);
        self
    }

    /// The paths that were asked for, other than for a reply.
    pub fn visited(&self) -> Vec<String> {
        self.state.visited.lock().unwrap().clone()
    }

    pub fn requests(&self) -> Vec<Received> {
        self.state.requests.lock().unwrap().clone()
    }

    pub fn wait_for_requests(&self, count: usize) {
        let State { requests, arrived, .. } = &*self.state;
        let waited =
            arrived.wait_timeout_while(requests.lock().unwrap(), Duration::from_secs(60), |all| all.len() < count);
        assert!(!waited.unwrap().1.timed_out(), "request {count} never came");
    }

    /// Asserts that each request starts with all of the one before it.
    #[track_caller]
    pub fn assert_history_only_grew(&self) {
        for pair in self.requests().windows(2) {
            assert_eq!((pair[0].system(), &pair[0].body["tools"]), (pair[1].system(), &pair[1].body["tools"]));
            assert_eq!(pair[0].messages(), &pair[1].messages()[..pair[0].messages().len()]);
        }
    }
}

fn serve(mut connection: &TcpStream, state: &State, answer: &dyn Fn(&Received) -> Answer) -> io::Result<()> {
    connection.set_nodelay(true)?;
    let request = receive(connection)?;
    if !matches!(&*request.path, "/v1/messages" | "/v1/responses" | "/v1/chat/completions") {
        state.visited.lock().unwrap().push(request.path.clone());
        let page = state.pages.lock().unwrap().get(&request.path).cloned();
        return send_json(connection, if page.is_some() { 200 } else { 404 }, &page.unwrap_or_default(), None);
    }
    let number = {
        let mut requests = state.requests.lock().unwrap();
        requests.push(request.clone());
        state.arrived.notify_all();
        requests.len()
    };
    if let Err(rule) = strict::check(&request) {
        state.broken_rules.lock().unwrap().push(format!("request {number}: {rule}"));
        return send_json(connection, 400, &json!({"error": {"message": rule}}), None);
    }
    let answer = answer(&request);
    if let Some((status, body)) = &answer.plain {
        return send_json(connection, *status, body, answer.retry_after);
    }
    let stream = wire::stream(&request.path, &answer, number);
    let mut bytes = stream.as_bytes().to_vec();
    if let Some((inside, how)) = &answer.interruption {
        let at = stream.find(inside).expect("the text to break in is within one event");
        bytes.truncate(at + 1);
        if let Interruption::Error = how {
            bytes.truncate(stream[..at].rfind("\n\n").unwrap() + 2);
            bytes.extend(b"event: error\ndata: {\"type\":\"error\",\"error\":{\"message\":\"Overloaded\"}}\n\n");
        }
    }
    let mut response =
        b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\nconnection: close\r\ntransfer-encoding: chunked\r\n\r\n"
            .to_vec();
    // Short chunks of an odd length end inside characters and inside events.
    for chunk in bytes.chunks(7) {
        response.extend([format!("{:x}\r\n", chunk.len()).as_bytes(), chunk, b"\r\n"].concat());
    }
    connection.write_all(&response)?;
    match answer.interruption {
        Some((_, Interruption::Drop)) => Ok(()),
        Some((_, Interruption::Hang)) => connection.read_exact(&mut [0]),
        // The client closes first, since Wine spins on a socket that only the other end has closed.
        _ => connection.write_all(b"0\r\n\r\n").and_then(|()| connection.read_exact(&mut [0])),
    }
}

fn send_json(mut connection: &TcpStream, status: u16, body: &Value, retry_after: Option<u32>) -> io::Result<()> {
    let wait = retry_after.map(|seconds| format!("retry-after: {seconds}\r\n")).unwrap_or_default();
    let head = format!("HTTP/1.1 {status} Status\r\n{wait}connection: close\r\ncontent-type: application/json");
    let body = body.to_string();
    connection.write_all(format!("{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len()).as_bytes())
}

fn receive(connection: &TcpStream) -> io::Result<Received> {
    let mut reader = BufReader::new(connection);
    let head: Vec<_> = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let path = head.first().and_then(|line| line.split(' ').nth(1)).ok_or(io::ErrorKind::UnexpectedEof)?.to_owned();
    let headers: BTreeMap<String, String> =
        head.iter().filter_map(|line| line.split_once(": ")).map(|(name, value)| (name.into(), value.into())).collect();
    let body = match headers.get("content-length") {
        Some(length) => serde_json::from_reader(reader.take(length.parse().unwrap()))?,
        None => Value::Null,
    };
    Ok(Received { path, headers, body })
}
