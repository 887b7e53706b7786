//! An error as the user sees it.

mod mapping;

use std::fmt::Display;

use super::{Status, stderr};
use crate::report::{Paint, visible};

/// An error that ends a command.
#[derive(Debug)]
pub struct Failure {
    pub status: Status,
    /// Stable, for scripts.
    pub code: &'static str,
    pub message: String,
    pub help: Option<String>,
}

impl Failure {
    pub fn refused(code: &'static str, message: impl Display) -> Self {
        Self { status: Status::Refused, code, message: message.to_string(), help: None }
    }

    pub fn usage(code: &'static str, message: impl Display) -> Self {
        Self { status: Status::Usage, ..Self::refused(code, message) }
    }

    pub fn environment(code: &'static str, message: impl Display) -> Self {
        Self { status: Status::Environment, ..Self::refused(code, message) }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub fn print(&self) -> Status {
        let mut text = format!("{} {}\n", Paint::Bad.on(format_args!("error[{}]:", self.code)), visible(&self.message));
        if let Some(help) = &self.help {
            text += &format!("{} {}\n", Paint::Note.on("help:"), visible(help));
        }
        stderr::remark(&text);
        self.status
    }
}
