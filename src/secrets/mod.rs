//! Finds secrets, and puts masks in their place.
//!
//! A mask is a keyed hash of its secret. So a file and the user's key are enough to turn it back, and the
//! model's provider cannot test guesses against it.
//!
//! A value is secret if it has an issuer's shape (`shapes`), if a secret file or the environment holds it (`project`),
//! or if its name (`names`), its tie to that name and its own look (`looks`) together say so. The stronger one of
//! these three is, the less is asked of the others.

mod arguments;
mod assignment;
mod blocks;
mod calls;
mod entry;
mod files;
mod find;
mod key;
mod literals;
mod looks;
mod masking;
mod named;
mod names;
mod passwords;
mod place;
mod project;
mod search;
mod shapes;
mod stand_ins;
#[cfg(test)]
mod tests;

pub use files::is_secret_file;
pub use masking::{Secrets, mask, mask_file, masks_in};
pub use project::ProjectSecrets;

/// How every mask starts.
pub const MASK_PREFIX: &str = "AP_MASKED_";

/// What a text is, which decides what counts as a value in it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TextKind {
    /// A whole file of a program.
    Code,
    /// A whole env, ini or YAML file, where a value without quotes runs to the end of its line.
    Settings,
    /// A whole file of commands for a shell.
    Script,
    /// A whole file of a program's texts in some language, where a plain word is never a secret.
    Translations,
    /// Any other whole file.
    Document,
    /// Anything else: a command's output, search results, a part of a diff.
    Excerpt,
}

impl TextKind {
    pub fn of(path: &str) -> Self {
        match path {
            _ if files::is_translation(path) => Self::Translations,
            _ if files::is_source(path) => Self::Code,
            _ if files::is_settings(path) => Self::Settings,
            _ if files::is_script(path) => Self::Script,
            _ => Self::Document,
        }
    }
}
