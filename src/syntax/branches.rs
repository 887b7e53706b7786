//! The conditionals of C's preprocessor.

/// Follows `#if`, `#else` and `#endif`. Each branch may open the same bracket, so only the first counts.
#[derive(Default)]
pub struct Branches {
    /// How many conditionals are open in the branch that is left out, with its own.
    skipped: usize,
    /// Whether a backslash carries a directive on to the next line.
    in_directive: bool,
}

impl Branches {
    /// Takes the next line and its masked `code`, and tells whether its brackets count.
    pub fn counts(&mut self, line: &[u8], code: &[u8]) -> bool {
        let directive = code.trim_ascii_start().strip_prefix(b"#");
        let is_directive = self.in_directive || directive.is_some();
        self.in_directive = is_directive
            && (line.ends_with(b"\\") || self.in_directive && !line.is_empty() && code.trim_ascii().is_empty());
        let Some(directive) = directive else { return !is_directive && self.skipped == 0 };
        match directive.trim_ascii() {
            [b'i', b'f', ..] if self.skipped > 0 => self.skipped += 1,
            b"if 0" => self.skipped = 1,
            [b'e', b'l', ..] if self.skipped == 0 => self.skipped = 1,
            [b'e', b'n', b'd', b'i', b'f', ..] => self.skipped = self.skipped.saturating_sub(1),
            _ => {}
        }
        false
    }
}
