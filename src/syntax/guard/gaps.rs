//! Valid code that the grammars do not know.

use bstr::ByteSlice;

use super::ParseFault;
use crate::syntax::Language;
use crate::syntax::words::{first_word, is_among, words};

/// How many rows an error may span and still point at its cause.
pub const NEAR: usize = 40;

/// Whether the lines at a fault hold something that the grammar is known to stumble on.
pub fn explain(language: Language, fault: &ParseFault, lines: &[&[u8]]) -> bool {
    let near = |margin| {
        lines[fault.rows.start.saturating_sub(margin).min(lines.len())..lines.len().min(fault.rows.end + margin)].iter()
    };
    let next_code = lines
        .iter()
        .skip(fault.rows.end)
        .find(|line| !line.is_empty() && !language.is_comment(line) && !line.starts_with(b"/*"));
    !fault.is_judged
        || language.is_script() && next_code.is_some_and(|line| is_beyond_script(line))
        || near(1).any(|line| is_beyond(language, line))
        || language.has_preprocessor() && near(8).any(|line| line.starts_with(b"#"))
        || language == Language::Bash && fault.rows.len() > 3
}

fn holds(line: &[u8], marks: &[&str]) -> bool {
    marks.iter().any(|mark| line.contains_str(mark))
}

fn is_beyond(language: Language, line: &[u8]) -> bool {
    let holds = |marks: &[&str]| holds(line, marks);
    let is_template = holds(&["{%", "<%"]);
    is_template
        || match language {
            Language::Bash => is_beyond_bash(line),
            Language::C => may_hold_macro(line),
            Language::Cpp => may_hold_macro(line) || is_beyond_cpp(line),
            Language::CSharp => holds(&["extension", "?[", "allows ref"]),
            Language::Go => holds(&["new("]),
            Language::Java => holds(&["import module", "case ", "super(", "this("]),
            // Text in JSX may hold a bare `&`.
            Language::JavaScript | Language::Tsx => is_beyond_script(line) || holds(&["&"]) && !holds(&["&&"]),
            Language::TypeScript => is_beyond_script(line),
            Language::Python => holds(&["[*", ": *", " t\"", " t'", "(t\"", "(t'"]) || has_type_default(line),
            Language::Rust => is_beyond_rust(line),
            Language::Yaml => holds(&["{{"]) && !holds(&["${{"]),
            _ => false,
        }
}

fn is_beyond_bash(line: &[u8]) -> bool {
    // `${name}` is known, and much of `${name//a/b}` and `${name:$i:1}` is not.
    let has_operator = |at: usize| !line[at + 2 + first_word(&line[at + 2..]).len()..].starts_with(b"}");
    line.find_iter("${").any(has_operator)
        || holds(line, &["((", "))", "<<", "<>", ">&", "<&", "~", "=(", "@(", "\\", "`", "done }", "fi }", "esac }"])
        || first_word(line) == b"for" && !line.contains_str(" in ")
}

fn is_beyond_cpp(line: &[u8]) -> bool {
    holds(line, &["->*", ".*", "::*", "*[", "[[", "<<<", "...", "= {}", "unsigned("])
        || words(line).any(|word| is_among(word, "operator typename template decltype requires concept friend"))
        || line == b"};"
}

fn is_beyond_script(line: &[u8]) -> bool {
    matches!(line, [b'[' | b'(' | b'<', ..]) && !line.ends_with(b">")
        || line.starts_with(b"import") && holds(line, &["{ type ", "import type", " assert ", " defer ", " source "])
        || line.starts_with(b"export") && holds(line, &["type *", " with ", " assert ", "default function ("])
        || holds(line, &["import(", "accessor ", "using ", "abstract", "global {"])
        // The variance of a type parameter.
        || is_among(first_word(line), "in out") && line.ends_with(b",")
        || holds(line, &["<in ", "<out ", ", in ", ", out "])
}

fn is_beyond_rust(line: &[u8]) -> bool {
    holds(line, &["$", "try!", "str!", "macro "])
        || holds(line, &["safe fn", "safe static", "<-", "():", "const trait", "impl const"])
        || line.starts_with(b"#[") && !holds(line, &["derive", "test"])
        || line == b"where"
        || line.contains_str(" as ") && line.contains_str(" <= ")
        || line.contains_str("type ") && !line.contains(&b'=')
}

/// As in `class Box[T = int]:`.
fn has_type_default(line: &[u8]) -> bool {
    let parameters = line.split(|byte| b"(]".contains(byte)).next().and_then(|head| head.split_once_str("["));
    is_among(first_word(line), "class def async type") && parameters.is_some_and(|(_, inside)| inside.contains(&b'='))
}

fn may_hold_macro(line: &[u8]) -> bool {
    let name = first_word(line);
    let is_call =
        !name.is_empty() && !is_among(name, "if for while switch") && line[name.len()..].trim_ascii().starts_with(b"(");
    let is_loop = is_call
        && (!line.ends_with(b";") && !line.ends_with(b")") || name.contains_str("each") || name.contains_str("for"));
    let takes_type = holds(line, &["*)", "*,", "(struct ", ", struct ", "(unsigned ", ", unsigned "]);
    // `MAX`, `Py_BEGIN_CALL` and `PRIx64`, but not `HttpClient`.
    let is_capitals =
        |part: &[u8]| part.len() > 1 && part[0].is_ascii_uppercase() && !part.iter().any(u8::is_ascii_lowercase);
    let is_macro_name =
        |word: &[u8]| word.starts_with(b"_") || word.starts_with(b"PRI") || word.split_str("_").any(is_capitals);
    is_loop || takes_type || line.ends_with(b"\\") || words(line).any(|word| word != b"NULL" && is_macro_name(word))
}
