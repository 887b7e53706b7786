//! Just enough of an editor to talk to the real `ap lsp` about one patch.

use std::io::BufReader;
use std::path::Path;
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use gen_lsp_types::Uri;
use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

use crate::support::Project;

pub struct Editor {
    server: Child,
    messages: Receiver<Message>,
    /// Notifications that came before a response.
    unread: Vec<Notification>,
    uri: Uri,
    version: i32,
    pub text: String,
}

impl Editor {
    pub fn open(project: &Project, path: &str, text: &str) -> Self {
        let mut server = project.command(&["lsp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut output, (sender, messages)) = (BufReader::new(server.stdout.take().unwrap()), mpsc::channel());
        std::thread::spawn(
            move || while Message::read(&mut output).unwrap().is_some_and(|it| sender.send(it).is_ok()) {},
        );
        let uri = Uri::from_file_path(project.path(path)).unwrap();
        let mut editor = Self { server, messages, unread: Vec::new(), uri, version: 1, text: text.into() };
        editor.ask("initialize", json!({"capabilities": {}, "rootUri": Uri::from_file_path(project.root()).unwrap()}));
        editor.tell("initialized", json!({}));
        let item = json!({"uri": editor.uri, "languageId": "ap", "version": 1, "text": text});
        editor.tell("textDocument/didOpen", json!({"textDocument": item}));
        editor
    }

    /// Sends `didOpen`, `didChange`, `didSave` or `didClose` for a file that is not the patch.
    pub fn buffer(&mut self, event: &str, file: &Path, text: &str) {
        let uri = Uri::from_file_path(file).unwrap();
        let document = json!({"uri": uri, "languageId": "python", "version": 1, "text": text});
        let parameters = json!({"textDocument": document, "contentChanges": [{"text": text}]});
        self.tell(&format!("textDocument/{event}"), parameters);
    }

    fn tell(&mut self, method: &str, parameters: Value) {
        Message::from(Notification::new(method.into(), parameters)).write(self.server.stdin.as_mut().unwrap()).unwrap();
    }

    fn next(&self) -> Message {
        self.messages.recv_timeout(Duration::from_secs(60)).expect("the server is silent")
    }

    pub fn ask(&mut self, method: &str, parameters: Value) -> Value {
        let request = Message::from(Request::new(1.into(), method.into(), parameters));
        request.write(self.server.stdin.as_mut().unwrap()).unwrap();
        loop {
            match self.next() {
                Message::Response(response) => return response.response_result.unwrap(),
                Message::Notification(notification) => self.unread.push(notification),
                Message::Request(request) => self.edit(&request.params["edit"]["changes"][self.uri.as_str()]),
            }
        }
    }

    /// Asks with the cursor at the end of the first line that starts so.
    pub fn ask_at(&mut self, method: &str, start: &str) -> Value {
        let (row, line) = self.text.lines().enumerate().find(|(_, line)| line.starts_with(start)).unwrap();
        let at = json!({"line": row, "character": line.encode_utf16().count()});
        let parameters = json!({
            "textDocument": {"uri": self.uri}, "position": at, "range": {"start": at, "end": at},
            "context": {"diagnostics": [], "triggerKind": 1}, "options": {"tabSize": 4, "insertSpaces": true},
        });
        self.ask(&format!("textDocument/{method}"), parameters)
    }

    pub fn change(&mut self, text: &str) {
        (self.text, self.version) = (text.into(), self.version + 1);
        let document = json!({"uri": self.uri, "version": self.version});
        self.tell("textDocument/didChange", json!({"textDocument": document, "contentChanges": [{"text": text}]}));
    }

    /// Makes edits whose lines are ASCII up to their columns, or end there.
    pub fn edit(&mut self, edits: &Value) {
        let mut text = self.text.clone();
        for edit in edits.as_array().unwrap().iter().rev() {
            let offset = |end: &str| {
                let [row, column] = ["line", "character"].map(|it| edit["range"][end][it].as_u64().unwrap() as usize);
                self.text.split_inclusive('\n').take(row).map(str::len).sum::<usize>() + column
            };
            text.replace_range(offset("start")..offset("end"), edit["newText"].as_str().unwrap());
        }
        self.change(&text);
    }

    pub fn action(&mut self, line: &str, title: &str) -> Value {
        let actions = self.ask_at("codeAction", line);
        let found = actions.as_array().unwrap().iter().find(|it| it["title"].as_str().unwrap().starts_with(title));
        found.unwrap_or_else(|| panic!("no {title:?} in {actions}")).clone()
    }

    /// Runs a code action, and gives the server's message if it was a command.
    pub fn run(&mut self, action: &Value) -> String {
        if action["edit"].is_object() {
            self.edit(&action["edit"]["changes"][self.uri.as_str()]);
            return String::new();
        }
        self.ask("workspace/executeCommand", action.clone());
        self.unread.iter().rfind(|it| it.method == "window/showMessage").unwrap().params["message"].to_string()
    }

    /// Waits until the diagnostics of the present text have these codes.
    pub fn diagnostics(&mut self, codes: &[&str]) -> Value {
        loop {
            let notification = match self.unread.is_empty().then(|| self.next()) {
                Some(Message::Notification(notification)) => notification,
                Some(other) => panic!("{other:?}"),
                None => self.unread.remove(0),
            };
            eprintln!("{}", notification.params);
            let found = &notification.params["diagnostics"];
            let fits =
                found.as_array().is_some_and(|found| found.iter().map(|it| &it["code"]).eq(codes.iter().copied()));
            if fits && notification.params["version"] == self.version {
                return found.clone();
            }
        }
    }

    pub fn quit(mut self) {
        self.ask("shutdown", Value::Null);
        self.tell("exit", Value::Null);
        assert!(self.server.wait().unwrap().success());
        assert_eq!(self.messages.iter().count(), 0, "the server spoke after its shutdown");
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        self.server.wait().unwrap();
    }
}
