//! The questions that are asked only on a terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::process::Child;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::json;

use super::*;

/// A program on a pseudo-terminal.
struct Terminal {
    child: Child,
    keys: File,
    output: Receiver<u8>,
}

impl Terminal {
    fn start(mut command: Command) -> Self {
        let ends = nix::pty::openpty(None, None).unwrap();
        let [input, output, errors] = [(); 3].map(|()| ends.slave.try_clone().unwrap());
        let child =
            command.env("TERM", "xterm").env("PAGER", "").stdin(input).stdout(output).stderr(errors).spawn().unwrap();
        let (keys, (sender, output)) = (File::from(ends.master), mpsc::channel());
        let screen = std::io::BufReader::new(keys.try_clone().unwrap());
        std::thread::spawn(move || screen.bytes().map_while(Result::ok).try_for_each(|byte| sender.send(byte)));
        Self { child, keys, output }
    }

    /// Waits for the text, and then types.
    #[track_caller]
    fn on(mut self, text: &str, keys: &str) -> Self {
        let mut seen = Vec::new();
        while !seen.ends_with(text.as_bytes()) {
            let byte = self.output.recv_timeout(Duration::from_secs(60));
            seen.push(byte.unwrap_or_else(|_| panic!("no {text:?} in {}", String::from_utf8_lossy(&seen))));
        }
        self.keys.write_all(keys.as_bytes()).unwrap();
        self
    }

    fn status(mut self) -> Option<i32> {
        self.child.wait().unwrap().code()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill();
    }
}

#[test]
fn a_command_is_asked_about_until_it_is_granted() {
    let (project, append) = (project(), json!({"command": "sh ./append"}));
    project.write("append", "echo ran >> runs\n");
    let calls = || (0..4).fold(Answer::default(), |reply, _| reply.and_call("run", &append));
    let server = Server::new([calls(), Answer::text("Done."), calls(), Answer::text("Done.")]);
    let terminal = Terminal::start(command(&project, &server, MODEL, &["Append"]));
    let terminal = terminal.on("sh ./append", "").on("lobally: ", "\r").on("said no", "").on("lobally: ", "y\r");
    assert_eq!(terminal.on("asks for", "").on("lobally: ", "w\r").status(), Some(0));
    assert_eq!(in_worktree(&project, "runs"), "ran\n".repeat(3));
    agent(&project, &server, &["Append"]).expect(0);
    assert_eq!(in_worktree(&project, "runs"), "ran\n".repeat(4));
}

#[test]
fn a_merge_and_a_discard_ask_and_the_default_is_no() {
    let (project, server) = (project(), Server::new([edit("hello", "hi")]));
    let chat = Terminal::start(command(&project, &server, MODEL, &["--allow-all"]));
    let chat = chat.on("> ", "Say hi\r").on("tokens in", "").on("> ", "/merge\r").on("[y/N] ", "\r");
    assert_eq!(chat.on("session is kept", "").on("> ", "\x04").status(), Some(0));
    assert_eq!(Terminal::start(project.command(&["discard"])).on("[y/N] ", "\r").status(), Some(1));
    assert_eq!(project.read("greet.py"), GREET);

    let merge = Terminal::start(project.command(&["merge"])).on("[y/N] ", "");
    project.write("greet.py", GREET.replace("bye", "ciao"));
    assert_eq!(merge.on("", "y\r").on("changed-meanwhile", "").status(), Some(1));
    assert_eq!(Terminal::start(project.command(&["merge"])).on("[y/N] ", "y\r").status(), Some(0));
    assert_eq!(project.read("greet.py"), GREET.replace("hello", "hi").replace("bye", "ciao"));
}

#[test]
fn learn_mode_applies_only_what_the_user_has_seen_and_approved() {
    let (project, server) = (project(), Server::new([edit("bye", "ciao"), edit("hello", "hi")]));
    let terminal =
        Terminal::start(command(&project, &server, MODEL, &["Teach me", "--mode", "learn"])).on("[y/N] ", "");
    assert_eq!(in_worktree(&project, "greet.py"), GREET);
    assert_eq!(terminal.on("", "n\r").on("declined", "").on("[y/N] ", "y\r").status(), Some(0));
    assert_eq!(in_worktree(&project, "greet.py"), GREET.replace("hello", "hi"));
}

#[test]
fn a_side_question_can_be_typed_during_a_turn_and_other_lines_wait() {
    let (project, server) = (project(), Server::new([Answer::hang(), Answer::text("Aside."), Answer::text("Next.")]));
    let chat = Terminal::start(command(&project, &server, MODEL, &[])).on("> ", "Long task\r");
    server.wait_for_requests(1);
    let chat = chat.on("", "Afterwards\r").on("queued", "/btw how far?\r").on("Aside.", "");
    rustix::process::kill_process(rustix::process::Pid::from_child(&chat.child), rustix::process::Signal::INT).unwrap();
    assert_eq!(chat.on("Next.", "").on("tokens in", "").on("> ", "\x04").status(), Some(0));
    let last = server.requests().pop().unwrap();
    assert!(last.last().contains("Afterwards") && !last.text().contains("how far"));
}

#[test]
fn nothing_from_a_model_a_command_a_file_or_a_server_steers_the_terminal() {
    let (project, steering) = (project(), "\x1b]0;title\x07\x1b[2J\u{9b}2J\u{202e}");
    project.write("shown", steering);
    let reply = Answer::text(format!("{steering}\n{}", returning("hello", steering)))
        .reasoning(steering)
        .and_call(steering, json!({steering: steering}))
        .and_call("run", json!({"command": "cat shown; touch \"$(cat shown)\"; false"}));
    let answers = [Answer::error(503, steering), reply, edit(&steering.repeat(9), "x"), Answer::error(400, steering)];
    let server = Server::new(answers);
    let commands = [
        (command(&project, &server, MODEL, &[steering, "--allow-all"]), 3),
        (project.command(&["sessions"]), 0),
        (project.command(&["merge", "--dry-run"]), 1),
        (project.command(&["merge", "--yes", "--skip", "*title*"]), 0),
    ];
    // Colours, and the erasing of the spinner.
    let colour = regex::Regex::new("\x1b\\[([0-9;]*m|[0-9]+A|0J)").unwrap();
    for (command, status) in commands {
        let screen = Run::on_terminal(command).expect(status).says("␛]0;title").stdout;
        assert!(!colour.replace_all(&screen, "").contains(['\x1b', '\x07', '\u{9b}', '\u{202e}']), "{screen:?}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn no_command_or_check_can_reach_the_terminal() {
    let (project, probe) = (project(), "if (: </dev/tty) 2>/dev/null; then echo reached; else echo apart; fi");
    let server = Server::new([Answer::call("run", json!({ "command": probe })), Answer::text("Done.")]);
    let agent = command(&project, &server, MODEL, &["Go", "--test", &format!("{probe} | grep apart"), "--allow-all"]);
    // Only so does the terminal become that of `ap`, which the same probe shows.
    let owning = ["setsid", "--wait", "--ctty", "sh", "-c", &format!("{probe}; \"$0\" \"$@\"")];
    assert_eq!(Terminal::start(project.wrapped(&owning, &agent)).on("reached\r\n", "").status(), Some(0));
    assert!(server.requests()[1].last().starts_with("apart"));
}
