//! Remarks for the user, which go to standard error so that they stay out of a pipe.

use std::io::{self, Write};

use crate::report::{Paint, visible};

/// Prints to standard error. If that fails there is nowhere left to say so.
pub fn remark(text: &str) {
    // Stripping on the way would take a write for each piece between two colours.
    let _ = match anstream::AutoStream::choice(&io::stderr()) {
        anstream::ColorChoice::Never => {
            io::stderr().write_all(&anstream::adapter::strip_bytes(text.as_bytes()).into_vec())
        }
        _ => anstream::stderr().write_all(text.as_bytes()),
    };
}

/// Tells the user something beside the result.
pub fn note(text: &str) {
    remark(&format!("{} {}\n", Paint::Warning.on("note:"), visible(text)));
}
