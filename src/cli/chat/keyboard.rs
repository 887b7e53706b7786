//! Single keys and pasted texts, read so that the clipboard can be watched in between.

use std::io;
use std::time::Duration;

use system::RawMode;

const PASTE_START: &[u8] = b"\x1b[200~";
const PASTE_END: &[u8] = b"\x1b[201~";
/// A terminal that does not mark a paste sends it faster than anyone types.
const PAUSE: Duration = Duration::from_millis(40);
/// Over a slow line, a paste that has begun may stall for longer.
const PAUSE_IN_PASTE: Duration = Duration::from_millis(400);
const PAUSE_IN_MARKED_PASTE: Duration = Duration::from_secs(10);

#[derive(Debug, PartialEq, Eq)]
pub enum Typed {
    Nothing,
    Key(char),
    Paste(String),
    /// Ctrl-C, Ctrl-D, or the terminal is gone.
    End,
}

pub struct KeyReader(RawMode);

impl KeyReader {
    /// Drops what was typed before, since no key may apply a diff that was not yet shown.
    pub fn listen() -> io::Result<Self> {
        RawMode::listen().map(Self)
    }

    pub fn next(&mut self, mut patience: Duration) -> io::Result<Typed> {
        let mut bytes = Vec::new();
        while let Some(more) = self.0.read(patience)? {
            if more.is_empty() {
                return Ok(Typed::End);
            }
            bytes.extend(more);
            patience = match bytes.starts_with(PASTE_START) {
                true if !bytes.ends_with(PASTE_END) => PAUSE_IN_MARKED_PASTE,
                false if bytes.len() > PASTE_START.len() => PAUSE_IN_PASTE,
                _ => PAUSE,
            };
        }
        Ok(meaning(&bytes))
    }
}

/// The letters of a paste are never keys.
fn meaning(bytes: &[u8]) -> Typed {
    let marked = bytes.strip_prefix(PASTE_START).map(|text| text.strip_suffix(PASTE_END).unwrap_or(text));
    match (marked, bytes.trim_ascii_end()) {
        (None, [3 | 4]) => Typed::End,
        (None, &[key]) => Typed::Key(key.to_ascii_lowercase().into()),
        (None, [] | [0x1b, ..]) => Typed::Nothing,
        _ => Typed::Paste(String::from_utf8_lossy(marked.unwrap_or(bytes)).replace("\r\n", "\n").replace('\r', "\n")),
    }
}

#[cfg(unix)]
mod system {
    use std::io::{self, Write};
    use std::time::Duration;

    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    use rustix::termios::{InputModes, LocalModes, OptionalActions, SpecialCodeIndex, Termios, tcgetattr, tcsetattr};

    const MARK_PASTES: &[u8] = b"\x1b[?2004h";
    const STOP_MARKING: &[u8] = b"\x1b[?2004l";

    /// Gives keys as they are pressed, until it is dropped.
    pub struct RawMode {
        usual: Termios,
    }

    impl RawMode {
        pub fn listen() -> io::Result<Self> {
            let usual = tcgetattr(io::stdin())?;
            let mut raw = usual.clone();
            raw.local_modes -= LocalModes::ICANON | LocalModes::ECHO | LocalModes::ISIG | LocalModes::IEXTEN;
            raw.input_modes -= InputModes::ICRNL;
            raw.special_codes[SpecialCodeIndex::VMIN] = 1;
            raw.special_codes[SpecialCodeIndex::VTIME] = 0;
            tcsetattr(io::stdin(), OptionalActions::Flush, &raw)?;
            let _ = io::stderr().write_all(MARK_PASTES);
            Ok(Self { usual })
        }

        /// None if nothing comes in that time, and no bytes at the end of the input.
        pub fn read(&mut self, patience: Duration) -> io::Result<Option<Vec<u8>>> {
            let (stdin, patience) = (io::stdin(), Timespec::try_from(patience).map_err(io::Error::other)?);
            if rustix::io::retry_on_intr(|| poll(&mut [PollFd::new(&stdin, PollFlags::IN)], Some(&patience)))? == 0 {
                return Ok(None);
            }
            let mut bytes = vec![0; 1 << 16];
            let count = rustix::io::retry_on_intr(|| rustix::io::read(&stdin, &mut bytes[..]))?;
            bytes.truncate(count);
            Ok(Some(bytes))
        }
    }

    impl Drop for RawMode {
        fn drop(&mut self) {
            let _ = io::stderr().write_all(STOP_MARKING);
            let _ = tcsetattr(io::stdin(), OptionalActions::Now, &self.usual);
        }
    }
}

/// Here a key is followed by Enter, and answers come by the clipboard alone.
#[cfg(not(unix))]
mod system {
    use std::io;
    use std::sync::mpsc::{self, Receiver};
    use std::sync::{Mutex, PoisonError};
    use std::time::Duration;

    /// A line that is being read cannot be given up, so it is left for the next question.
    static PENDING: Mutex<Option<Receiver<String>>> = Mutex::new(None);

    pub struct RawMode {
        has_read: bool,
    }

    impl RawMode {
        pub fn listen() -> io::Result<Self> {
            PENDING.lock().unwrap_or_else(PoisonError::into_inner).take_if(|line| line.try_recv().is_ok());
            Ok(Self { has_read: false })
        }

        pub fn read(&mut self, patience: Duration) -> io::Result<Option<Vec<u8>>> {
            // The line is whole, and a further read would take the input of an editor.
            if std::mem::take(&mut self.has_read) {
                return Ok(None);
            }
            let mut pending = PENDING.lock().unwrap_or_else(PoisonError::into_inner);
            let reading = pending.get_or_insert_with(|| {
                let (sender, receiver) = mpsc::channel();
                std::thread::spawn(move || {
                    let mut line = String::new();
                    let _ = io::stdin().read_line(&mut line);
                    sender.send(line)
                });
                receiver
            });
            let Ok(line) = reading.recv_timeout(patience) else { return Ok(None) };
            (*pending, self.has_read) = (None, true);
            Ok(Some(line.into_bytes()))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_paste_is_never_a_key() {
        assert_eq!(meaning(b"Y"), Typed::Key('y'));
        assert_eq!(meaning(b"y\r\n"), Typed::Key('y'));
        assert_eq!(meaning(b"\x1b[200~y\x1b[201~"), Typed::Paste("y".into()));
        assert_eq!(meaning(b"yes\rno\r\n"), Typed::Paste("yes\nno\n".into()));
        assert_eq!(meaning(b"\x1b[C"), Typed::Nothing);
    }
}
