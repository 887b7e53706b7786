//! What the user types while the agent works. The line editor cannot take it, since it cannot be called off when the
//! turn ends or a question comes up.

use std::collections::VecDeque;
use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use bstr::ByteSlice;

use crate::report::{Paint, counted, one_line};

const PASTE_START: &str = "\x1b[200~";
const PASTE_END: &str = "\x1b[201~";
/// After so long without a key, the user is taken to be looking at the screen.
const PAUSE: Duration = Duration::from_secs(1);

/// Esc is seen only where keys are read during a turn.
pub fn stop_key() -> &'static str {
    if cfg!(unix) && io::stdin().is_terminal() { "Esc" } else { "Ctrl-C" }
}

#[derive(Debug, PartialEq, Eq)]
pub enum Entered {
    Message(String),
    Escape,
}

#[derive(Default)]
pub struct Typing {
    /// The message that is not sent yet.
    pub unsent: String,
    /// Those that wait for the turn to end.
    pub queue: VecDeque<String>,
    /// A paste whose end has not arrived.
    pending: Vec<u8>,
    last_key: Option<Instant>,
}

impl Typing {
    /// Takes keys that came without a pause. So only a last Enter sends: any other is part of a paste, also on a
    /// terminal that does not mark pastes.
    pub fn take(&mut self, keys: &[u8]) -> Option<Entered> {
        self.last_key = Some(Instant::now());
        self.pending.extend(keys);
        if self.pending.rfind(PASTE_START) > self.pending.rfind(PASTE_END) {
            return None;
        }
        let keys = std::mem::take(&mut self.pending).to_str_lossy().replace("\r\n", "\n").replace('\r', "\n");
        if keys.chars().all(|key| key == '\x1b') {
            return Some(Entered::Escape);
        }
        let before_enter = keys.strip_suffix('\n').filter(|before| !before.ends_with('\x1b'));
        self.edit(&before_enter.unwrap_or(&keys).replace("\x1b\n", "\n"));
        before_enter?;
        if self.unsent.ends_with('\\') {
            self.unsent.pop();
            self.unsent.push('\n');
            return None;
        }
        let message = std::mem::take(&mut self.unsent);
        (!message.trim().is_empty()).then(|| Entered::Message(message.trim().into()))
    }

    fn edit(&mut self, keys: &str) {
        let mut keys = keys.chars();
        while let Some(key) = keys.next() {
            match key {
                // The marks of a paste, arrows and function keys.
                '\x1b' => drop(keys.next().filter(|it| "[O".contains(*it)).and_then(|_| keys.find(|it| *it >= '@'))),
                '\x7f' | '\x08' => drop(self.unsent.pop()),
                // Ctrl-U and Ctrl-W.
                '\x15' => self.unsent.clear(),
                '\x17' => self.unsent.truncate(self.unsent.trim_end().trim_end_matches(|it| it != ' ').len()),
                _ if key.is_control() && !matches!(key, '\n' | '\t') => {}
                _ => self.unsent.push(key),
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.unsent.is_empty() && self.queue.is_empty()
    }

    pub fn is_going_on(&self) -> bool {
        !self.unsent.is_empty() && self.last_key.is_some_and(|time| time.elapsed() < PAUSE)
    }

    /// The queue, and the end of the message that is being typed.
    pub fn rows(&self, width: usize) -> Vec<String> {
        let queued = self.queue.iter().map(|message| Paint::Faint.on(format_args!("queued: {}", one_line(message))));
        let (earlier, last) = match self.unsent.rsplit_once('\n') {
            Some((earlier, last)) => (format!("[{}] ", counted(earlier.split('\n').count(), "line")), last),
            None => (String::new(), self.unsent.as_str()),
        };
        let (last, room) = (one_line(last), width.saturating_sub(earlier.len() + 4).max(1));
        let word = textwrap::core::Word::from(&last);
        let end = word.break_apart(room).last().map_or("", |piece| piece.word);
        queued.chain([format!("> {}{end}{}", Paint::Faint.on(earlier), word.whitespace)]).collect()
    }
}

#[cfg(unix)]
pub mod keyboard {
    use std::io::{self, IsTerminal, Write};

    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    use rustix::termios::{self, LocalModes, OptionalActions, SpecialCodeIndex, Termios};

    /// Keys that are less far apart were not typed one by one.
    const GAP: Timespec = Timespec { tv_sec: 0, tv_nsec: 10_000_000 };

    /// While it lives, keys arrive at once and are not echoed, and pastes are marked. Ctrl-C still sends its signal.
    #[derive(Default)]
    pub struct Unechoed(Option<Termios>);

    impl Unechoed {
        /// Is called again and again, since a shell resets the terminal after Ctrl-Z.
        pub fn ensure(&mut self) {
            let Some(mut mode) = is_ours().then(|| termios::tcgetattr(io::stdin()).ok()).flatten() else { return };
            if mode.local_modes.contains(LocalModes::ICANON) {
                self.0.get_or_insert_with(|| mode.clone());
                mode.local_modes -= LocalModes::ICANON | LocalModes::ECHO;
                mode.special_codes[SpecialCodeIndex::VMIN] = 1;
                mode.special_codes[SpecialCodeIndex::VTIME] = 0;
                set(&mode, "\x1b[?2004h");
            }
        }

        pub fn restore(&mut self) {
            if let Some(mode) = self.0.take().filter(|_| is_ours()) {
                set(&mode, "\x1b[?2004l");
            }
        }
    }

    fn set(mode: &Termios, paste_marks: &str) {
        // A terminal that has gone has no keys to mix with the output.
        let _ = termios::tcsetattr(io::stdin(), OptionalActions::Now, mode);
        let _ = io::stderr().write_all(paste_marks.as_bytes());
    }

    /// A job in the background is stopped if it touches the terminal.
    fn is_ours() -> bool {
        let is_foreground = termios::tcgetpgrp(io::stdin()).map_or(true, |group| group == rustix::process::getpgrp());
        io::stdin().is_terminal() && is_foreground
    }

    /// The keys that are waiting, and those that follow them without a pause.
    pub fn keys() -> Vec<u8> {
        let (stdin, mut keys, mut chunk) = (io::stdin(), Vec::new(), [0; 4096]);
        let mut patience = Timespec::default();
        while is_ours() && poll(&mut [PollFd::new(&stdin, PollFlags::IN)], Some(&patience)) == Ok(1) {
            let Ok(count @ 1..) = rustix::io::read(&stdin, &mut chunk) else { break };
            keys.extend(&chunk[..count]);
            patience = GAP;
        }
        keys
    }
}

/// The console echoes nothing while nobody reads it, and what is typed waits for the next prompt.
#[cfg(not(unix))]
pub mod keyboard {
    #[derive(Default)]
    pub struct Unechoed(());

    impl Unechoed {
        pub fn ensure(&mut self) {}

        pub fn restore(&mut self) {}
    }

    pub fn keys() -> Vec<u8> {
        Vec::new()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn typed(bursts: &[&[u8]]) -> Vec<Entered> {
        let mut typing = Typing::default();
        bursts.iter().filter_map(|keys| typing.take(keys)).collect()
    }

    #[test]
    fn a_paste_is_one_message_with_marks_or_without() {
        let message = || [Entered::Message("a\né".into())];
        assert_eq!(typed(&[b"\x1b[200~a\r", b"\xc3", b"\xa9\r\x1b[201~"]), []);
        assert_eq!(typed(&[b"\x1b[200~a\r", b"\xc3", b"\xa9\r\x1b[201~", b"\r"]), message());
        assert_eq!(typed(&["a\r\né\r\n".as_bytes()]), message());
        assert_eq!(typed(&[b"a\\", b"\r", "é\r".as_bytes()]), message());
        assert_eq!(typed(&[b"a", b"\x1b\r", "é\r".as_bytes()]), message());
    }

    #[test]
    fn keys_edit_and_only_escape_alone_interrupts() {
        let keys: [&[u8]; 7] = [b"gone\x15", b"one twx", b"\x7f", b"\x1b[D\x1bOA", b"o three \x17", b"\x1b", b"\n"];
        assert_eq!(typed(&keys), [Entered::Escape, Entered::Message("one two".into())]);
    }
}
