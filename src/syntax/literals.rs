//! Literals whose ends depend on what stands around them.

use super::delimited::Delimited;
use super::words::{first_word, is_among, is_word_byte, last_word, run_of};
use crate::text::trim_end;

/// Reads what starts at an offset of a line.
pub type LiteralReader = fn(&[u8], usize) -> Option<Literal>;

pub enum Literal {
    /// The byte opens nothing here, whatever the language's spans say.
    Ordinary,
    /// A literal that ends at this offset.
    Whole(usize),
    /// A raw string or a comment, whose text starts at `text` and runs to `close`.
    Open { span: &'static Delimited, text: usize, close: Vec<u8> },
    /// The lines below are text, up to one that holds this tag.
    Heredoc { tag: Vec<u8>, end: usize },
}

/// Keeps a line of look-alikes from being searched to its end again and again.
const LONGEST_REGEX: usize = 2000;
static RAW: Delimited = Delimited::string(b"\"").raw().multiline();
static COMMENT: Delimited = Delimited::comment(b"--", b"]]");

/// `'x'` or `'\n'`, but no lifetime, label or digit separator.
pub fn character(line: &[u8], at: usize) -> Option<Literal> {
    let rest = &line[at + 1..];
    let length = match *rest.first()? {
        b'\\' => 2 + rest.iter().skip(2).take(10).position(|&byte| byte == b'\'')?,
        lead => (lead.leading_ones() as usize).max(1),
    };
    (rest.get(length) == Some(&b'\'')).then_some(Literal::Whole(at + length + 2))
}

/// The mark in "don't", as text in JSX or YAML has it.
pub fn apostrophe(line: &[u8], at: usize) -> Option<Literal> {
    let word = last_word(&line[..at]);
    (!word.is_empty() && !awaits_value(word)).then_some(Literal::Ordinary)
}

fn awaits_value(word: &[u8]) -> bool {
    is_among(word, "return case typeof in of void yield await throw else from import when if unless and or")
}

pub fn regex(line: &[u8], at: usize) -> Option<Literal> {
    let before = trim_end(&line[..at]);
    let divides = match before {
        [.., b')' | b']' | b'}' | b'"' | b'\'' | b'`' | b'<'] | [.., b'+', b'+'] => true,
        [.., last, b'!'] if is_word_byte(*last) || *last == b')' => true,
        [.., last] if is_word_byte(*last) => !awaits_value(last_word(before)),
        _ => false,
    };
    if divides || matches!(line[at + 1..], [b'/' | b'*', ..]) {
        return None;
    }
    let mut in_class = false;
    let mut bytes = line.iter().enumerate().skip(at + 1).take(LONGEST_REGEX);
    while let Some((offset, byte)) = bytes.next() {
        match byte {
            b'\\' => drop(bytes.next()),
            b'[' | b']' => in_class = *byte == b'[',
            b'/' if !in_class => return Some(Literal::Whole(offset + 1)),
            _ => {}
        }
    }
    None
}

pub fn rust_raw(line: &[u8], at: usize) -> Option<Literal> {
    let hashes = line[..at].iter().rev().take_while(|&&byte| byte == b'#').count();
    matches!(last_word(&line[..at - hashes]), b"r" | b"br" | b"cr").then(|| Literal::Open {
        span: &RAW,
        text: at + 1,
        close: [b"\"", &line[at - hashes..at]].concat(),
    })
}

pub fn cpp_raw(line: &[u8], at: usize) -> Option<Literal> {
    if !matches!(last_word(&line[..at]), b"R" | b"LR" | b"uR" | b"UR" | b"u8R") {
        return None;
    }
    let paren = at + line[at..].iter().take(18).position(|&byte| byte == b'(')?;
    Some(Literal::Open { span: &RAW, text: paren + 1, close: [b")", &line[at + 1..paren], b"\""].concat() })
}

pub fn c_sharp_raw(line: &[u8], at: usize) -> Option<Literal> {
    let is_verbatim = matches!(line[..at], [.., b'@'] | [.., b'@', b'$']);
    // The quote that is doubled in a verbatim string reads as the end of one and the start of the next.
    let quotes = if is_verbatim || line[..at].ends_with(b"\"") { 1 } else { run_of(b'"', &line[at..]) };
    (is_verbatim || quotes >= 3 || line[..at].ends_with(b"\"")).then(|| Literal::Open {
        span: &RAW,
        text: at + quotes,
        close: vec![b'"'; quotes],
    })
}

/// `[==[ text ]==]`, and the same after `--` as a comment.
pub fn lua_long(line: &[u8], at: usize) -> Option<Literal> {
    let (span, start) = if line[at..].starts_with(b"--") { (&COMMENT, at + 2) } else { (&RAW, at) };
    let rest = line[start..].strip_prefix(b"[")?;
    let level = run_of(b'=', rest);
    (rest.get(level) == Some(&b'[')).then(|| Literal::Open {
        span,
        text: start + level + 2,
        close: [b"]", &rest[..level], b"]"].concat(),
    })
}

/// Ruby's `%w[a b]`, `%r!a!` and `%q(a)`, in which the same brackets may nest.
pub fn ruby_percent(line: &[u8], at: usize) -> Option<Literal> {
    const fn between(open: &'static [u8], close: &'static [u8]) -> Delimited {
        Delimited { close, nests: true, ..Delimited::string(open).multiline() }
    }
    static SPANS: [Delimited; 5] =
        [between(b"(", b")"), between(b"[", b"]"), between(b"{", b"}"), between(b"!", b"!"), between(b"|", b"|")];
    if line[..at].last().is_some_and(|&byte| is_word_byte(byte) || byte == b')') {
        return None;
    }
    let open = at + 1 + usize::from(b"qQwWiIrx".contains(line.get(at + 1)?));
    let span = SPANS.iter().find(|span| line[open..].starts_with(span.open))?;
    Some(Literal::Open { span, text: open + 1, close: span.close.to_vec() })
}

/// Ruby reads nothing below `__END__`.
pub fn ruby_data(line: &[u8], _: usize) -> Option<Literal> {
    (line == b"__END__").then(|| Literal::Open { span: &COMMENT, text: line.len(), close: b"\0".to_vec() })
}

pub fn php_attribute(line: &[u8], at: usize) -> Option<Literal> {
    line[at..].starts_with(b"#[").then_some(Literal::Ordinary)
}

/// The page between `?>` and the next `<?`.
pub fn php_markup(line: &[u8], at: usize) -> Option<Literal> {
    line[at..].starts_with(b"?>").then(|| Literal::Open { span: &RAW, text: at + 2, close: b"<?".to_vec() })
}

/// Ruby's `<<~TAG` and PHP's `<<<TAG`.
pub fn heredoc(line: &[u8], at: usize) -> Option<Literal> {
    let rest = line[at..].strip_prefix(b"<<")?;
    let marks = rest.iter().take(2).take_while(|byte| b"<-~'\"".contains(byte)).count();
    let tag = first_word(&rest[marks..]);
    let is_tag = tag.first()?.is_ascii_uppercase() || marks > 0 && tag[0].is_ascii_alphabetic();
    is_tag.then(|| tagged(line, at + 2 + marks, tag))
}

pub fn shell_heredoc(line: &[u8], at: usize) -> Option<Literal> {
    let rest = line[at..].strip_prefix(b"<<")?;
    let is_shift = line[..at].iter().rev().take(80).filter(|byte| b"()".contains(byte)).take(2).eq(b"((");
    let marks = rest.iter().take(4).take_while(|byte| b"- '\"\\".contains(byte)).count();
    let tag = first_word(&rest[marks..]);
    let is_tag = tag.first()?.is_ascii_alphabetic() || tag[0] == b'_';
    (is_tag && !is_shift && !line[..at].ends_with(b"<")).then(|| tagged(line, at + 2 + marks, tag))
}

fn tagged(line: &[u8], start: usize, tag: &[u8]) -> Literal {
    let end = start + tag.len();
    let is_quoted = matches!(line[start - 1], b'\'' | b'"') && line.get(end) == Some(&line[start - 1]);
    Literal::Heredoc { tag: tag.to_vec(), end: end + usize::from(is_quoted) }
}
