//! It still parses.

use crate::plan::Cause;
use crate::syntax::{self, Language};
use crate::text::Content;

/// A syntax error that the file did not have, with its row. Only the result of a file's last patch has to parse.
pub fn syntax_error(language: Language, before: &[u8], after: &Content) -> Option<(Cause, usize)> {
    let error = syntax::new_error_in_edited(language, before, after)?;
    Some((Cause::BreaksSyntax(error.problem), error.row))
}
