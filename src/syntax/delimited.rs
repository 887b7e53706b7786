//! Comments and strings that fixed marks open and close.

/// A comment or a string with fixed marks at its ends.
#[derive(Debug, Clone, Copy)]
pub struct Delimited {
    pub open: &'static [u8],
    /// Empty where the end of the line closes it.
    pub close: &'static [u8],
    pub is_comment: bool,
    pub has_escapes: bool,
    pub is_multiline: bool,
    pub nests: bool,
    /// Whether it opens only where no word ends, as `#` in a shell script.
    pub stands_apart: bool,
    /// What opens code inside the string. Each ends in a bracket.
    pub holes: &'static [&'static [u8]],
}

impl Delimited {
    pub const fn string(mark: &'static [u8]) -> Self {
        Self {
            open: mark,
            close: mark,
            is_comment: false,
            has_escapes: true,
            is_multiline: false,
            nests: false,
            stands_apart: false,
            holes: &[],
        }
    }

    pub const fn comment(open: &'static [u8], close: &'static [u8]) -> Self {
        Self { close, is_comment: true, ..Self::string(open).raw().multiline() }
    }

    pub const fn raw(self) -> Self {
        Self { has_escapes: false, ..self }
    }

    pub const fn multiline(self) -> Self {
        Self { is_multiline: true, ..self }
    }

    pub(super) const fn apart(self) -> Self {
        Self { stands_apart: true, ..self }
    }

    pub(super) const fn with_holes(self, holes: &'static [&'static [u8]]) -> Self {
        Self { holes, ..self.multiline() }
    }
}
