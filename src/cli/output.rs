//! Results go to standard output, and all else to standard error.

use std::io::{self, Write};

use super::Failure;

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

pub fn print_json(value: &serde_json::Value) -> Result<(), Failure> {
    print_bytes(format!("{value:#}\n").as_bytes())
}

/// Prints to standard error. If that fails there is nowhere left to say so.
pub fn remark(text: &str) {
    let _ = anstream::stderr().write_all(text.as_bytes());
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
