//! Results go to standard output, and all else to standard error.

use std::io::{self, Write};

use super::Failure;

/// Prints a result, dropping its colours unless a terminal wants them.
pub fn print(text: &str) -> Result<(), Failure> {
    let mut adapted = anstream::AutoStream::new(Vec::new(), anstream::AutoStream::choice(&io::stdout()));
    written(adapted.write_all(text.as_bytes()))?;
    print_bytes(&adapted.into_inner())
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
