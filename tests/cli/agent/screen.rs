//! The chat as a terminal shows it.

use std::fs::File;
use std::io::{Read, Write};
use std::process::Child;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use nix::sys::termios::{LocalFlags, tcgetattr};
use serde_json::json;

use super::*;

/// `ap agent` on a pseudo-terminal, whose output a terminal emulator takes.
struct Chat {
    child: Child,
    keys: File,
    output: Receiver<Vec<u8>>,
    terminal: vt100::Parser,
}

impl Chat {
    fn start(project: &Project, server: &Server, arguments: &[&str]) -> Self {
        let size = nix::pty::Winsize { ws_row: 200, ws_col: 100, ws_xpixel: 0, ws_ypixel: 0 };
        let ends = nix::pty::openpty(&size, None).unwrap();
        let [input, output, errors] = [(); 3].map(|()| ends.slave.try_clone().unwrap());
        let mut command = command(project, server, MODEL, arguments);
        let child = command.env("TERM", "xterm").stdin(input).stdout(output).stderr(errors).spawn().unwrap();
        let (keys, (sender, output)) = (File::from(ends.master), mpsc::channel());
        let (mut screen, mut chunk) = (keys.try_clone().unwrap(), [0; 4096]);
        std::thread::spawn(move || {
            while let Ok(count @ 1..) = screen.read(&mut chunk) {
                let _ = sender.send(chunk[..count].to_vec());
            }
        });
        Self {
            child,
            keys,
            output,
            terminal: vt100::Parser::new(size.ws_row.try_into().unwrap(), size.ws_col.try_into().unwrap(), 0),
        }
    }

    fn text(&self) -> String {
        Vec::from_iter(self.terminal.screen().contents().lines().map(str::trim_end)).join("\n")
    }

    /// Waits until the screen matches the regular expression.
    #[track_caller]
    fn shows(&mut self, pattern: &str) -> &mut Self {
        let (pattern, deadline) = (regex::Regex::new(pattern).unwrap(), Instant::now() + Duration::from_secs(90));
        while !pattern.is_match(&self.text()) {
            match self.output.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(bytes) if Instant::now() < deadline => self.terminal.process(&bytes),
                _ => panic!("no {pattern} in\n{}", self.text()),
            }
        }
        self
    }

    fn press(&mut self, keys: &str) -> &mut Self {
        self.keys.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Types at the next empty prompt, and waits until that prompt is gone.
    #[track_caller]
    fn say(&mut self, keys: &str) -> &mut Self {
        let before = self.shows("\n>$").text();
        self.press(keys);
        while self.text() == before {
            self.terminal.process(&self.output.recv_timeout(Duration::from_secs(90)).unwrap());
        }
        self
    }

    /// Gives all that is left on the screen.
    #[track_caller]
    fn leave(&mut self) -> String {
        self.shows("\n>$").press("\x04");
        assert!(self.child.wait().unwrap().success());
        assert!(tcgetattr(&self.keys).unwrap().local_flags.contains(LocalFlags::ECHO | LocalFlags::ICANON));
        self.text()
    }
}

impl Drop for Chat {
    fn drop(&mut self) {
        let _ = self.child.kill();
    }
}

#[test]
fn a_turn_leaves_rendered_prose_a_line_for_each_call_and_one_diff() {
    let reply = format!("## Done\n\n- it says **hi** &#27;[2J\n\n```\n{}```\n\nSee `greet`.", returning("hello", "hi"));
    let calls = Answer::call("read", json!({"path": "greet.py"})).and_call("run", json!({"command": "seq 100"}));
    let (project, server) = (project(), Server::new([calls, Answer::text(reply)]));
    let screen = Chat::start(&project, &server, &["--allow-all"]).say("Say hi\r").shows("tokens in").leave();
    assert!(screen.contains("read greet.py · 6 lines\nrun seq 100\n  … 95 earlier lines\n  96\n"), "{screen}");
    assert!(screen.contains("Done\n\n• it says hi ␛[2J\n\nSee greet.\n"), "{screen}");
    assert_eq!(screen.matches("return 'hi'").count(), 1, "{screen}");
    assert!(!screen.contains("REPLACE") && !screen.contains("stops)"), "{screen}");
}

#[test]
fn a_paste_during_a_turn_is_one_message_and_escape_interrupts() {
    let (project, server) = (project(), Server::new([Answer::hang(), Answer::text("Next.")]));
    let mut chat = Chat::start(&project, &server, &[]);
    chat.say("Long task\r").shows(r"Working \(\d+ s, Esc stops\)");
    server.wait_for_requests(1);
    chat.press("\x1b[200~one\rtwo\r/quit\x1b[201~").shows(r"stops\)\n> \[2 lines\] /quit$");
    chat.press("\r").shows("queued: one␊two␊/quit").press("half").shows("> half$").press("\x1b");
    chat.shows(r"(?s)Stopped: interrupted.*Next\..*tokens in.*\n> half$").press("\x15");
    assert!(!chat.leave().contains("queued"));
    let requests = server.requests();
    assert!(requests.len() == 2 && requests[1].last().contains("one\ntwo\n/quit"));
    assert!(requests[1].last().split_once("Long task").unwrap().1.trim().starts_with("I stopped you here."));
}

#[test]
fn escape_stops_the_turn_at_a_question_and_swallows_no_key_at_the_prompt() {
    let (project, server) = (project(), Server::new([Answer::call("run", json!({"command": "touch ran"}))]));
    let mut chat = Chat::start(&project, &server, &[]);
    chat.say("Go\r").shows("lobally:$").press("\x1b").shows("(?s)Stopped: interrupted.*\n>$").press("\x1b");
    // Sooner, the two keys would be Alt-U.
    std::thread::sleep(Duration::from_secs(2));
    chat.press("use").shows("\n> use$").press("\x15").leave();
    assert!(server.requests().len() == 1 && !worktree(&project).join("ran").exists());
}

#[test]
fn the_prompt_takes_several_lines_and_completes_commands_and_paths() {
    let (project, server) = (project(), Server::new([Answer::text("Seen.")]));
    project.write("my notes/plan.txt", "a plan\n");
    project.write("my notes/p\x1b[2J", "");
    project.write("a/b c/deep.txt", "");
    project.write("a/dee\x1b[2J", "");
    let mut chat = Chat::start(&project, &server, &[]);
    chat.say("/mode orc\t\r").shows(r"\* orchestrator").say("/dif\t\r").shows("No changes");
    chat.say("/udno\r").shows("did you mean /undo");
    chat.say("one\x1b\rtwo\\\rsee @my\tp\t and @dee\t\r").shows("Seen").leave();
    let requests = server.requests();
    assert!(requests.len() == 1 && requests[0].last().contains("one\ntwo\\\nsee @my\\ notes/plan.txt"));
    assert!(requests[0].last().contains("and @a/b\\ c/deep.txt"));
}

#[test]
fn the_model_hears_of_commands_and_checks_until_the_chat_is_cleared() {
    let (project, server) = (project(), Server::answering(|_| Answer::text("Noted.")));
    let mut chat = Chat::start(&project, &server, &["--test", "echo check-$((6 * 7)); false"]);
    chat.say("!echo shell-$((6 * 7)) | tee made\r").shows("(?s)shell-42.*\n>$");
    chat.say("/test\r").shows("(?s)check-42.*next message").say("Why?\r").shows("1 request");
    chat.say("/clear\r")
        .shows("anew")
        .say("Afresh\r")
        .shows("(?s)1 request.*1 request")
        .say("/clear\r")
        .shows("(?s)anew.*anew")
        .leave();
    let [before, after] = [0, 1].map(|index| server.requests()[index].text());
    assert!(["I ran a command", "shell-42", "check-42", "def greet"].iter().all(|text| before.contains(text)));
    assert!(after.contains("def greet") && !after.contains("I ran") && !after.contains("Why?"));
    assert_eq!(in_worktree(&project, "made"), "shell-42\n");
}

#[test]
fn a_resumed_chat_says_where_it_left_off() {
    let (project, server) = (project(), Server::new([edit("hello", "hi")]));
    agent(&project, &server, &["Say hi"]).expect(0);
    let screen = Chat::start(&project, &server, &["--resume"]).leave();
    assert!(screen.contains("So far: 1 message, 1 unmerged file.\n> Say hi\nHere it is.\n"), "{screen}");
}

#[test]
fn a_command_file_is_known_by_what_was_typed() {
    let (project, server) = (project(), Server::new([Answer::text("Seen.")]));
    project.write(".claude/commands/look.md", "Look at $ARGUMENTS in !`ls`");
    agent(&project, &server, &["/look the tests"]).expect(0).says("/look runs `ls`");
    project.ap(&["sessions"]).expect(0).says("/look the tests");
    Chat::start(&project, &server, &["--resume"]).shows("\n> /look the tests\nSeen").leave();
}

#[test]
fn a_script_shows_its_first_line_and_a_patch_does_not_list_its_files_again() {
    let calls = Answer::call("run", json!({"command": "seq 3\nseq 4 6\n"}))
        .and_call("patch", json!({"patch": returning("hello", "hi")}));
    let (project, server) = (project(), Server::new([calls, Answer::text("Done.")]));
    let mut chat = Chat::start(&project, &server, &["--allow-all"]);
    let screen = chat.say("Go\r").shows("tokens in").say("/undo\r").shows("last change, to 1 file").leave();
    assert!(screen.contains("run (2 lines) seq 3\n  1\n  2\n") && screen.contains("└ Applied.\n"), "{screen}");
}

#[test]
fn a_denial_carries_its_reason_and_first_words_can_be_granted() {
    let run = |command: &str| Answer::call("run", json!({ "command": command }));
    let answers = [run("sh note a"), run("sh note b"), run("sh note c | tail -1"), Answer::text("Done.")];
    let (project, server) = (project(), Server::new(answers));
    project.write("note", "echo $1 >> runs\n");
    let mut chat = Chat::start(&project, &server, &[]);
    chat.say("Go\r").shows("starts with `sh note`(?s).*lobally:$").press("yes, but\r").shows("but\nAllow.*:$");
    chat.press("No, use B instead\r").shows("(?s)note b.*lobally:$").press("w+\r").shows("tokens in").leave();
    assert!(server.requests()[1].last().contains("No, use B instead"));
    assert_eq!(in_worktree(&project, "runs"), "b\nc\n");
    project.ap(&["permissions"]).expect(0).says("workspace  sh note …");
    project.ap(&["permissions", "revoke", "sh note"]).expect(0);
    project.ap(&["permissions"]).expect(0).says("no grants");
}

#[test]
fn what_was_typed_before_a_question_does_not_answer_it() {
    let (release, released) = mpsc::channel::<()>();
    let (project, released) = (project(), std::sync::Mutex::new(released));
    let server = Server::answering(move |_| match released.lock().unwrap().recv() {
        Ok(()) => Answer::call("run", json!({"command": "touch ran"})),
        Err(_) => Answer::text("Done."),
    });
    let mut chat = Chat::start(&project, &server, &[]);
    chat.say("Go\r").shows("Esc stops").press("y").shows("> y$");
    release.send(()).unwrap();
    drop(release);
    chat.shows("lobally:$").press("\r").shows("(?s)said no.*tokens in.*\n> y$").press("\x15").leave();
}

#[test]
fn neither_an_unknown_command_nor_a_piped_shell_command_is_acted_on() {
    let (project, server) = (project(), Server::new([]));
    agent(&project, &server, &["/reveiw the cache"]).expect(2).says("there is no command /reveiw");
    agent(&project, &server, &["/diff"]).expect(2).says("only in the chat");
    piped(&project, &server, &[], "!touch made\n").expect(1).says("denied");
    assert!(server.requests().is_empty() && !worktree(&project).join("made").exists());
}

#[test]
fn a_mentioned_file_is_shown_whole_unless_it_is_withheld() {
    let (project, server) = (project(), Server::answering(|_| Answer::text("Seen.")));
    let functions =
        |name: &str| String::from_iter((0..200).map(|it| format!("def {name}{it}():\n    return {it}\n\n")));
    ["alpha", "beta", "gamma"].iter().for_each(|name| project.write(&format!("{name}.py"), functions(name)));
    project.write("filler.txt", "many words here\n".repeat(40_000));
    project.write(".env", "TOKEN=Zq81mXv0pLr7Tt\n");
    piped(&project, &server, &[], "See @alpha.py.\nAnd (@beta.py), @.env\n").expect(0).says(".env is not shown");
    let [first, second] = [0, 1].map(|index| server.requests()[index].last());
    assert!(first.contains(functions("alpha").trim_end()) && !first.contains("beta199"));
    assert!(second.contains(functions("beta").trim_end()) && !second.contains("Zq81") && !second.contains("gamma199"));
}
