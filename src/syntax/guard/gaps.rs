//! Valid code that the grammars do not know.

use bstr::ByteSlice;

use super::grammar::Fault;
use crate::syntax::Language;
use crate::syntax::literals::words;

/// How many rows an error may span and still point at its cause.
pub const NEAR: usize = 40;

/// Whether the lines at a fault hold something that the grammar is known to stumble on.
pub fn explain(language: Language, fault: &Fault, lines: &[&[u8]]) -> bool {
    let near = &lines[fault.rows.start.saturating_sub(1).min(lines.len())..lines.len().min(fault.rows.end + 1)];
    let marks = marks(language);
    near.iter()
        .any(|line| marks.iter().any(|mark| line.contains_str(mark)) || language.has_macros() && may_hold_macro(line))
}

fn marks(language: Language) -> &'static [&'static str] {
    match language {
        Language::Yaml => &["{{", "{%", "<%"],
        _ => &[],
    }
}

fn may_hold_macro(line: &[u8]) -> bool {
    line.starts_with(b"#")
        || line.ends_with(b"\\")
        || words(line)
            .any(|word| word.starts_with(b"_") || word.iter().filter(|byte| byte.is_ascii_uppercase()).count() > 1)
}
