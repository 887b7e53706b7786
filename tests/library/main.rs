//! The public interface, as a program that embeds it sees it. These tests run with any features.

#[cfg(feature = "workspace")]
mod disk;
mod memory;

use ap::Error;

/// An AP patch. `|` ends a line, and `@` is its ID.
fn patch(body: &str) -> String {
    format!("@ AP 3.2|{body}|@ END|").replace('|', "\n").replace('@', "1a2b3c4d")
}

/// The code of the first error, and the words for the model or the user.
fn failure<T: std::fmt::Debug>(result: Result<T, Error>) -> (&'static str, String) {
    match result.unwrap_err() {
        Error::Refused { errors, for_model, .. } => (errors[0].code, for_model),
        Error::Failed { code, message, .. } => (code, message),
    }
}
