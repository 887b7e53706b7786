//! A scripted model on loopback that speaks all three APIs, chosen by each request's path.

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
    input_tokens: Option<u64>,
    error: Option<(u16, String)>,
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
        Self { error: Some((status, message.into())), ..Self::default() }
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
        &all[usize::from(all[0]["role"] == "system")..]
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

type Log = Arc<(Mutex<Vec<Received>>, Condvar)>;

pub struct Server {
    pub url: String,
    log: Log,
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
        let server = Self { url: format!("http://{}/v1", listener.local_addr().unwrap()), log: Log::default() };
        let (log, answer) = (server.log.clone(), Arc::new(answer));
        thread::spawn(move || {
            for connection in listener.incoming().flatten() {
                let (log, answer) = (log.clone(), answer.clone());
                // A client may leave at any time.
                thread::spawn(move || serve(&connection, &log, &*answer).ok());
            }
        });
        server
    }

    pub fn requests(&self) -> Vec<Received> {
        self.log.0.lock().unwrap().clone()
    }

    pub fn wait_for_requests(&self, count: usize) {
        let (requests, arrived) = &*self.log;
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

fn serve(mut connection: &TcpStream, log: &Log, answer: &dyn Fn(&Received) -> Answer) -> io::Result<()> {
    connection.set_nodelay(true)?;
    let request = receive(connection)?;
    let number = {
        let mut requests = log.0.lock().unwrap();
        requests.push(request.clone());
        log.1.notify_all();
        requests.len()
    };
    let answer = answer(&request);
    if let Some((status, message)) = &answer.error {
        let body = json!({"error": {"message": message}}).to_string();
        let head =
            format!("HTTP/1.1 {status} No\r\nretry-after: 0\r\nconnection: close\r\ncontent-type: application/json");
        return write!(connection, "{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len());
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
        _ => connection.write_all(b"0\r\n\r\n"),
    }
}

fn receive(connection: &TcpStream) -> io::Result<Received> {
    let mut reader = BufReader::new(connection);
    let head: Vec<_> = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let path = head.first().and_then(|line| line.split(' ').nth(1)).ok_or(io::ErrorKind::UnexpectedEof)?.to_owned();
    let headers: BTreeMap<_, _> =
        head.iter().filter_map(|line| line.split_once(": ")).map(|(name, value)| (name.into(), value.into())).collect();
    let length: &String = &headers["content-length"];
    let body = serde_json::from_reader(reader.take(length.parse().unwrap()))?;
    Ok(Received { path, headers, body })
}
