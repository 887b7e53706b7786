//! Blocks that brackets close.

use super::{Block, BlockKind, RowStatement, header, indented};
use crate::syntax::Language;
use crate::syntax::brackets::closer_of;
use crate::syntax::branches::Branches;
use crate::syntax::code::{Code, depth};
use crate::syntax::words::{first_word, is_among};
use crate::text::Rows;

/// More of a header than this tells nothing new about its kind.
const LONGEST_HEADER: usize = 8192;

/// The state of a walk through one statement.
#[derive(Default)]
struct Walk {
    /// The closers that are due.
    due: Vec<u8>,
    /// How many of them are braces.
    braces: usize,
    /// The code up to the brace of the body.
    header: Vec<u8>,
    /// The row below the brace of the body.
    body: Option<usize>,
    /// Whether a bracket was closed that the statement did not open.
    has_left: bool,
}

pub fn statement(language: Language, rows: &dyn Rows, row: usize) -> Option<RowStatement> {
    let mut code = Code::at(language, rows, row)?;
    if language.has_preprocessor() && code.text().starts_with(b"#") {
        return Some(indented::continued(rows, row).into());
    }
    if is_label(code.text()) {
        return Some(indented::deeper(language, rows, row, BlockKind::Control).into());
    }
    let (mut walk, mut branches) = (Walk::default(), Branches::default());
    // Decorators belong to the statement, whose own text starts at `first`.
    let (mut first, mut last) = (row, row);
    walk.feed(code.text(), row, true);
    let is_closed = loop {
        let is_open = !walk.due.is_empty() || code.runs_on();
        let is_decorator = !is_open && header::past_decorators(language, &walk.header).is_empty();
        let ending = code.text().last().copied();
        if !is_open && (walk.has_left || walk.body.is_some() || ending == Some(b';')) {
            break true;
        }
        let Some(next) = next_counted(language, &mut code, &mut branches) else { break !is_open };
        if is_decorator {
            first = next;
        } else if !is_open {
            let is_deeper = depth(rows.line(next)) > depth(rows.line(first));
            let may_take_brace = ending != Some(b',') || last > first;
            if !walk.goes_on(language, code.text(), is_deeper, may_take_brace) {
                break true;
            }
        }
        walk.feed(code.text(), next, false);
        last = next;
    };
    let kind = header::kind(language, &walk.header, depth(rows.line(first)) == 0);
    let has_body = walk.body.is_some() || walk.header.contains(&b'{') || kind == BlockKind::Control;
    // Decorators above a plain statement open nothing.
    let end = if first == last && !has_body { row + 1 } else { last + 1 };
    Some(RowStatement { block: Block { kind, body: walk.body.unwrap_or(first + 1), end }, has_body, is_closed })
}

fn next_counted(language: Language, code: &mut Code, branches: &mut Branches) -> Option<usize> {
    loop {
        let row = code.next_filled()?;
        if !language.has_preprocessor() || branches.counts(code.line(), code.text()) {
            return Some(row);
        }
    }
}

/// `case 1:`, `default:` or `public:`.
fn is_label(code: &[u8]) -> bool {
    code.ends_with(b":") && is_among(first_word(code), "case default public protected private")
}

impl Walk {
    fn feed(&mut self, code: &[u8], row: usize, is_first: bool) {
        let mut brace = None;
        for (at, &byte) in code.iter().enumerate() {
            match byte {
                b'(' | b'[' | b'{' => {
                    // A brace after one of these starts a type, and the body is still to come.
                    let is_type = matches!(code[..at].trim_ascii_end(), [.., b':' | b'<' | b'|' | b'&']);
                    if self.due.is_empty() {
                        brace = (byte == b'{' && !is_type).then_some(at);
                    }
                    self.braces += usize::from(byte == b'{');
                    self.due.push(closer_of(byte));
                }
                // The first line may close what came before it, as `} else {` does.
                b')' | b']' | b'}' if self.due.is_empty() => self.has_left |= !is_first,
                b'}' if self.braces > 0 => {
                    while self.due.pop().is_some_and(|closer| closer != b'}') {}
                    self.braces -= 1;
                }
                b')' | b']' if self.due.last() == Some(&byte) => drop(self.due.pop()),
                _ => {}
            }
        }
        if self.body.is_none() {
            let brace = brace.filter(|_| !self.due.is_empty());
            self.body = brace.map(|_| row + 1);
            if self.header.len() < LONGEST_HEADER || brace.is_some() {
                self.header.push(b' ');
                self.header.extend_from_slice(brace.map_or(code, |at| &code[..=at]));
            }
        }
    }

    /// Whether the line `next` belongs to a statement that has no bracket open.
    fn goes_on(&self, language: Language, next: &[u8], is_deeper: bool, may_take_brace: bool) -> bool {
        let header = self.header.trim_ascii();
        match next[0] {
            _ if matches!(header[0], b'}' | b')' | b']') && !header.iter().any(u8::is_ascii_alphabetic) => false,
            b')' | b']' | b'}' => false,
            b'{' => is_deeper || may_take_brace && header[0] != b'{',
            b'>' => header.contains(&b'<'),
            _ if is_deeper || matches!(next, [b'-', b'>', ..] | [b':', b' ', ..]) => true,
            _ if is_among(first_word(next), "where throws extends implements requires") => may_take_brace,
            _ => language.has_macros() && header::is_return_type(header),
        }
    }
}
