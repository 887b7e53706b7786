//! Results go to standard output, and all else to standard error.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use super::Failure;
pub use super::stderr::{note, remark};
use crate::report::{visible, visible_json};

pub const BUFFER_BYTES: usize = 128 << 10;

static HAS_PRINTED_JSON: AtomicBool = AtomicBool::new(false);

/// Prints a result, dropping its colours unless a terminal wants them.
pub fn print(text: &str) -> Result<(), Failure> {
    print_bytes(&adapted(text))
}

/// The text with its colours only if standard output wants them.
pub fn adapted(text: &str) -> Vec<u8> {
    match anstream::AutoStream::choice(&io::stdout()) {
        anstream::ColorChoice::Never => anstream::adapter::strip_bytes(text.as_bytes()).into_vec(),
        _ => text.into(),
    }
}

/// Prints a result that must arrive byte for byte.
pub fn print_bytes(bytes: &[u8]) -> Result<(), Failure> {
    let mut stdout = io::stdout().lock();
    written(stdout.write_all(bytes).and_then(|()| stdout.flush()))
}

/// Prints users' texts: byte for byte, except that they cannot steer a terminal.
pub fn print_texts<'a>(texts: impl IntoIterator<Item = &'a str>) -> Result<(), Failure> {
    let is_terminal = io::stdout().is_terminal();
    let mut stdout = BufWriter::with_capacity(BUFFER_BYTES, io::stdout().lock());
    let mut texts = texts.into_iter().map(|text| if is_terminal { visible(text) } else { text.into() });
    written(texts.try_for_each(|text| stdout.write_all(text.as_bytes())).and_then(|()| stdout.flush()))
}

/// The same for a text that need not be UTF-8.
pub fn print_raw_text(bytes: &[u8]) -> Result<(), Failure> {
    if io::stdout().is_terminal() { print_texts([&*String::from_utf8_lossy(bytes)]) } else { print_bytes(bytes) }
}

pub fn print_json(value: &serde_json::Value) -> Result<(), Failure> {
    print_serialized(&format!("{value:#}\n"))
}

pub fn print_json_line(value: &serde_json::Value) -> Result<(), Failure> {
    print_serialized(&format!("{value}\n"))
}

fn print_serialized(json: &str) -> Result<(), Failure> {
    HAS_PRINTED_JSON.store(true, Ordering::Relaxed);
    print_bytes(visible_json(json).as_bytes())
}

pub fn has_printed_json() -> bool {
    HAS_PRINTED_JSON.load(Ordering::Relaxed)
}

/// Once files have changed, the exit status must say so, whatever fails in telling of it.
pub fn after_change(told: Result<(), Failure>) {
    if let Err(failure) = told {
        note(&format!("the command is done, but then: {}", failure.message));
    }
}

/// A reader that has seen enough, such as `head`, is no failure.
fn written(result: io::Result<()>) -> Result<(), Failure> {
    match result {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::environment("output", format_args!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}
