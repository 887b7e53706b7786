//! Valid code that the grammars do not know.

use bstr::ByteSlice;

use super::grammar::Fault;
use crate::syntax::Language;
use crate::syntax::literals::{first_word, is_among, words};

/// How many rows an error may span and still point at its cause.
pub const NEAR: usize = 40;

/// Whether the lines at a fault hold something that the grammar is known to stumble on.
pub fn explain(language: Language, fault: &Fault, lines: &[&[u8]]) -> bool {
    let near = |margin| {
        lines[fault.rows.start.saturating_sub(margin).min(lines.len())..lines.len().min(fault.rows.end + margin)].iter()
    };
    let marks = marks(language);
    near(1).any(|line| marks.iter().any(|mark| line.contains_str(mark)))
        || language.has_preprocessor() && near(8).any(|line| line.starts_with(b"#"))
        // Outside a function, any word may be a macro.
        || language.has_macros() && (!fault.in_body || near(1).any(|line| may_hold_macro(line)))
}

fn marks(language: Language) -> &'static [&'static str] {
    match language {
        Language::Yaml => &["{{", "{%", "<%"],
        _ => &[],
    }
}

fn may_hold_macro(line: &[u8]) -> bool {
    let name = first_word(line);
    let is_call =
        !name.is_empty() && !is_among(name, "if for while switch") && line[name.len()..].trim_ascii().starts_with(b"(");
    let is_loop = is_call
        && (!line.ends_with(b";") && !line.ends_with(b")") || name.contains_str("each") || name.contains_str("for"));
    let takes_type =
        ["*)", "*,", "(struct ", ", struct ", "(unsigned ", ", unsigned "].iter().any(|mark| line.contains_str(mark));
    let is_macro_name =
        |word: &[u8]| word.starts_with(b"_") || word.iter().filter(|it| it.is_ascii_uppercase()).count() > 1;
    is_loop || takes_type || line.ends_with(b"\\") || words(line).any(|word| word != b"NULL" && is_macro_name(word))
}
