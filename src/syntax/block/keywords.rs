//! Blocks that a word closes: `end`, `fi`, `done`.

use bstr::ByteSlice;

use super::{Block, BlockKind, RowStatement, braces, header, indented};
use crate::syntax::Language;
use crate::syntax::code::{Code, depth, net_brackets};
use crate::syntax::words::{first_word, is_among, is_word_byte, last_word, words};
use crate::text::Rows;

pub fn statement(language: Language, rows: &dyn Rows, row: usize) -> Option<RowStatement> {
    let mut code = Code::at(language, rows, row)?;
    let mut header = code.text().to_vec();
    let is_branch = is_among(first_word(&header), "else elif elsif elseif when rescue ensure")
        || language == Language::Bash && header.ends_with(b")") && !header.contains(&b'(');
    if is_branch {
        return Some(indented::deeper(language, rows, row, BlockKind::Control).into());
    }
    let (mut open, mut parens) = (nesting(language, &header), net_brackets(&header));
    if language == Language::Bash && open == 0 && parens > 0 {
        return braces::statement(language, rows, row);
    }
    let (mut last, mut body) = (row, row + 1);
    let is_closed = loop {
        let is_open = open > 0 || code.runs_on() || language == Language::Sql && !code.text().ends_with(b";");
        let awaits_brace = language == Language::Bash && last == row && header.ends_with(b"()");
        if !is_open && !awaits_brace {
            break true;
        }
        let Some(next) = code.next_filled() else { break !is_open };
        // Parameters on lines of their own, and a brace or a `do` on its own, are still the header.
        let in_parameters =
            parens > 0 && header.contains(&b'(') && !header.ends_with(b"{") && is_function(language, &header);
        if last + 1 == body && (in_parameters || matches!(code.text(), b"{" | b"do" | b"then")) {
            header.extend_from_slice(code.text());
            parens += net_brackets(code.text());
            body = next + 1;
        }
        open += nesting(language, code.text());
        last = next;
    };
    let kind = match language {
        Language::Sql => sql_kind(&header),
        _ => header::kind(language, &header, depth(rows.line(row)) == 0),
    };
    Some(RowStatement { block: Block { kind, body, end: last + 1 }, has_body: true, is_closed })
}

fn is_function(language: Language, header: &[u8]) -> bool {
    language != Language::Sql && is_among(first_word(header), "def function local")
}

fn sql_kind(header: &[u8]) -> BlockKind {
    let header = header.to_ascii_lowercase();
    let mut names = words(&header).take(5).filter(|_| first_word(&header) == b"create");
    let kind = names.find_map(|word| match word {
        b"function" | b"procedure" | b"trigger" => Some(BlockKind::Function),
        b"table" | b"type" | b"view" => Some(BlockKind::Type),
        _ => None,
    });
    kind.unwrap_or(BlockKind::Data)
}

/// Blocks opened less blocks closed in a line of masked code.
pub fn nesting(language: Language, code: &[u8]) -> isize {
    let mut net = match language {
        // Nothing pairs with the `)` of a case pattern.
        Language::Bash => code.iter().map(|&byte| isize::from(byte == b'{') - isize::from(byte == b'}')).sum(),
        _ => net_brackets(code),
    };
    let mut at = 0;
    while let Some(skipped) = code[at..].iter().position(|&byte| is_word_byte(byte)) {
        let (before, rest) = code.split_at(at + skipped);
        let (word, after) = rest.split_at(first_word(rest).len());
        at += skipped + word.len();
        net += match language {
            Language::Bash => bash_step(before, word, after),
            Language::Ruby => ruby_step(before, word, after),
            Language::Sql => sql_step(before, word, after),
            _ => isize::from(is_among(word, "function if do repeat")) - isize::from(is_among(word, "end until")),
        };
    }
    net
}

fn bash_step(before: &[u8], word: &[u8], after: &[u8]) -> isize {
    let before = before.trim_ascii_end();
    let is_command = matches!(before, [] | [.., b';' | b'&' | b'|' | b'(' | b')' | b'{' | b'!'])
        || is_among(last_word(before), "then do else");
    if !is_command || !matches!(after, [] | [b' ' | b'\t' | b';' | b')' | b'(' | b'<' | b'>' | b'|', ..]) {
        return 0;
    }
    isize::from(is_among(word, "if case for while until select")) - isize::from(is_among(word, "fi esac done"))
}

fn ruby_step(before: &[u8], word: &[u8], after: &[u8]) -> isize {
    if matches!(before, [.., b'.' | b':' | b'@']) || matches!(after, [b':' | b'?', ..]) {
        return 0;
    }
    match word {
        b"end" => -1,
        b"class" | b"module" | b"case" | b"begin" => 1,
        // `def area() = w * h` has no end.
        b"def" => {
            let name = after.trim_ascii_start();
            let rest = name[first_word(name).len()..].trim_start_with(|mark| matches!(mark, '?' | '!'));
            let rest =
                if rest.starts_with(b"(") { rest.split_once_str(")").map_or(rest, |(_, rest)| rest) } else { rest };
            isize::from(!rest.starts_with(b" = "))
        }
        b"do" => isize::from(!is_among(first_word(before), "while until for")),
        // After a statement these are modifiers.
        b"if" | b"unless" | b"while" | b"until" | b"for" => {
            isize::from(matches!(before.trim_ascii_end(), [] | [.., b'=' | b'(' | b';' | b',' | b'<']))
        }
        _ => 0,
    }
}

fn sql_step(before: &[u8], word: &[u8], after: &[u8]) -> isize {
    let next = first_word(after.trim_ascii_start()).to_ascii_lowercase();
    match &word.to_ascii_lowercase()[..] {
        b"begin" => isize::from(!after.starts_with(b";") && !is_among(&next, "transaction work")),
        b"case" => isize::from(!last_word(before.trim_ascii_end()).eq_ignore_ascii_case(b"end")),
        b"end" => -isize::from(!is_among(&next, "if loop while repeat")),
        _ => 0,
    }
}
