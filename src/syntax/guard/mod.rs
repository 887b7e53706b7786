//! Whether an edit broke a file.
//!
//! A false alarm blocks a good patch, and no grammar knows all valid code. So an error counts only if
//! nothing suggests that the grammar is at fault.

pub(super) mod abridge;
mod conditionals;
mod data;
mod error;
mod gaps;
#[cfg(feature = "parsers")]
mod grammar;
mod make;
mod pairs;
mod python;

use error::ParseFault;
use foldhash::HashSet;

pub use error::SyntaxError;

use super::Language;
use super::lexer::lines;
use crate::text::{Content, trim};

/// Without the grammars, each text is treated as one that is too large to parse: only its brackets are checked.
#[cfg(not(feature = "parsers"))]
mod grammar {
    pub fn faults(_: super::Language, _: &[u8]) -> Option<Vec<super::ParseFault>> {
        None
    }
}

/// Whether the feature `parsers` brings a grammar for it.
pub fn has_grammar(language: Language) -> bool {
    use Language::{Bash, C, CSharp, Cpp, Go, Java, JavaScript, Python, Rust, Tsx, TypeScript, Yaml};
    matches!(language, Bash | C | Cpp | CSharp | Go | Java | JavaScript | Python | Rust | Tsx | TypeScript | Yaml)
}

/// [`new_error`] for a text that shares its unchanged chunks with `old`. Only a suspect one is parsed whole.
pub fn new_error_in_edited(language: Language, old: &[u8], new: &Content) -> Option<SyntaxError> {
    let abridged = has_grammar(language).then(|| abridge::abridged(language, old, new)).flatten();
    if abridged.is_some_and(|(old, new)| is_beyond_doubt(language, &with_line_feeds(&old), &with_line_feeds(&new))) {
        return None;
    }
    new_error(language, old, &new.to_bytes())
}

/// Stricter than [`new_error`], since a cut brings lines near each other that could excuse a fault.
fn is_beyond_doubt(language: Language, old: &[u8], new: &[u8]) -> bool {
    let Some(faults) = grammar::faults(language, new) else { return false };
    if conditionals::new_error(language, old, new).is_some() {
        return false;
    }
    if faults.is_empty() {
        return language != Language::Python || python::new_error(old, new).is_none();
    }
    // Hardly any C parses without a fault, for its macros.
    let are_old = |faults: Vec<ParseFault>| {
        let before = grammar::faults(language, old).unwrap_or_default();
        fresh_faults(&before, faults, old, new).iter().all(|fault| !fault.is_judged)
    };
    language.has_macros()
        && !pairs::has_more_errors(language, old, new)
        && (faults.iter().all(|fault| !fault.is_judged) || are_old(faults))
}

/// An error that `new` has and `old` did not.
pub fn new_error(language: Language, old: &[u8], new: &[u8]) -> Option<SyntaxError> {
    use Language::{CLike, Css, Json, Jsonc, Kotlin, Lua, Makefile, Php, Python, Ruby, Sql, Swift, Toml};
    let (old, new) = (&with_line_feeds(old)[..], &with_line_feeds(new)[..]);
    let unpaired = || pairs::new_error(language, old, new);
    match language {
        _ if old == new => None,
        Json | Jsonc | Toml => match data::error(language, old, new) {
            Some(error) if old.trim_ascii().is_empty() || data::error(language, old, old).is_none() => Some(error),
            Some(_) => unpaired(),
            None => None,
        },
        CLike | Css | Kotlin | Php | Sql | Swift => unpaired(),
        Makefile => make::new_error(old, new),
        Lua => unpaired().or_else(|| pairs::new_in_words(language, old, new)),
        Ruby => pairs::new_in_ruby(old, new),
        Python => by_grammar(language, old, new).or_else(|| python::new_error(old, new)),
        _ if has_grammar(language) => {
            conditionals::new_error(language, old, new).or_else(|| by_grammar(language, old, new))
        }
        _ => None,
    }
}

/// The text as parsers expect it: no BOM, and LF after every line.
fn with_line_feeds(text: &[u8]) -> Vec<u8> {
    let mut plain = Vec::with_capacity(text.len() + 1);
    for line in lines(text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)) {
        plain.extend_from_slice(line);
        plain.push(b'\n');
    }
    plain
}

fn by_grammar(language: Language, old: &[u8], new: &[u8]) -> Option<SyntaxError> {
    let unpaired = || match language {
        // In these two a bracket may stand alone.
        Language::Bash => pairs::new_in_words(language, old, new),
        Language::Yaml => None,
        _ => pairs::new_error(language, old, new),
    };
    let Some(faults) = grammar::faults(language, new) else { return unpaired().filter(|_| language != Language::Bash) };
    if faults.is_empty() {
        // The grammar takes a stray `}` or `fi` for the name of a command.
        return (language == Language::Bash).then(unpaired).flatten();
    }
    unpaired().or_else(|| new_fault(language, &grammar::faults(language, old)?, faults, old, new))
}

fn new_fault(
    language: Language,
    before: &[ParseFault],
    faults: Vec<ParseFault>,
    old: &[u8],
    new: &[u8],
) -> Option<SyntaxError> {
    let first = fresh_faults(before, faults, old, new).into_iter().next()?;
    let new: Vec<_> = lines(new).map(trim).collect();
    // What follows a construct that the grammar lacks may be that construct's doing.
    let is_real = !gaps::explain(language, &first, &new);
    is_real.then(|| SyntaxError::new(first.row.min(new.len().saturating_sub(1)), first.problem))
}

/// The faults of `new` that are like none of those `before`.
fn fresh_faults(before: &[ParseFault], mut faults: Vec<ParseFault>, old: &[u8], new: &[u8]) -> Vec<ParseFault> {
    if before.is_empty() {
        return faults;
    }
    // Past an error that spans many rows, the parser's findings say little.
    if before.iter().any(|fault| fault.rows.len() > gaps::NEAR) {
        return Vec::new();
    }
    let (old, new): (Vec<_>, Vec<_>) = (lines(old).map(trim).collect(), lines(new).map(trim).collect());
    let old_places: HashSet<_> = (0..old.len()).map(|row| around(&old, row)).collect();
    let old_lines: HashSet<_> = before.iter().filter_map(|fault| old.get(fault.row)).collect();
    let old_shapes: HashSet<_> = before.iter().map(|fault| fault.shape).collect();
    let is_old = |fault: &ParseFault| {
        old_shapes.contains(&fault.shape)
            || old_places.contains(around(&new, fault.row))
            || new.get(fault.row).is_some_and(|line| old_lines.contains(line))
    };
    faults.retain(|fault| !is_old(fault));
    faults
}

fn around<'a>(lines: &'a [&'a [u8]], row: usize) -> &'a [&'a [u8]] {
    &lines[row.saturating_sub(1).min(lines.len())..lines.len().min(row + 2)]
}
