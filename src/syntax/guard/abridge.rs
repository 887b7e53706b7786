//! Cuts a file down to what its changes can have broken, since parsing is most of the cost of an edit.
//!
//! Whole statements that did not change are left out. What stays is each change, the statement before and after it, and the
//! blocks around it:
//!
//! ```text
//! class Cart:                    class Cart:
//!     def add(self, item):           def total(self):
//!         …                              b = 2
//!     def total(self):      ->           c = 3      <- changed
//!         a = 1                          return c
//!         b = 2
//!         c = 3
//!         return c
//! ```

use std::iter::once;
use std::ops::Range;

use crate::syntax::brackets::closer_of;
use crate::syntax::lexer::{Lexer, Token, lines};
use crate::syntax::{Language, first_word, is_word_byte};
use crate::text::{Content, Lines, Rows, indent, trim_end};

/// Both texts without the same unchanged statements. A chunk of `new` is unchanged if it is a slice of `old`.
pub fn abridged(language: Language, old: &[u8], new: &Content) -> Option<(Vec<u8>, Vec<u8>)> {
    if !language.has_braces() && language != Language::Python {
        return None;
    }
    let (mut short_old, mut short_new) = (Vec::new(), Vec::new());
    let (mut walk, mut old_end) = (Abridger::new(language), 0);
    for (chunk, place) in new.chunks_in(old) {
        let Some(start) = place.filter(|&start| start >= old_end) else {
            walk.pass_change(b"", chunk);
            short_new.extend_from_slice(chunk);
            continue;
        };
        walk.pass_change(&old[old_end..start], b"");
        short_old.extend_from_slice(&old[old_end..start]);
        old_end = start + chunk.len();

        let mut next = 0;
        for cut in walk.cuts_in(&Lines::new(chunk.clone())).into_iter().chain(once(chunk.len()..chunk.len())) {
            short_old.extend_from_slice(&chunk[next..cut.start]);
            short_new.extend_from_slice(&chunk[next..cut.start]);
            next = cut.end;
        }
    }
    short_old.extend_from_slice(&old[old_end..]);
    (short_new.len() < new.len()).then_some((short_old, short_new))
}

/// Goes down the new text, and down the old one from a change until the two are in the same blocks again.
struct Abridger {
    new: Nesting,
    /// While it is there nothing is cut: a line that is in another block now, or no longer in a comment, has changed too.
    old: Option<Nesting>,
}

impl Abridger {
    fn new(language: Language) -> Self {
        Self { new: Nesting::new(language), old: None }
    }

    fn pass_change(&mut self, removed: &[u8], added: &[u8]) {
        let old = self.old.get_or_insert_with(|| {
            self.new.blocks.iter_mut().for_each(|block| block.is_shared = true);
            self.new.clone()
        });
        lines(removed).for_each(|line| _ = old.read(line));
        lines(added).for_each(|line| _ = self.new.read(line));
    }

    /// Passes an unchanged line that may not be cut, or else leaves it unread.
    fn pass_if_diverged(&mut self, line: &[u8]) -> bool {
        let Some(old) = &mut self.old else { return false };
        if old.shared_depth().is_some_and(|depth| self.new.shared_depth() == Some(depth)) {
            self.old = None;
            self.new.forget_starts();
            return false;
        }
        old.read(line);
        self.new.read(line);
        true
    }

    /// The bytes that a run of unchanged lines can do without, in order.
    fn cuts_in(&mut self, text: &Lines) -> Vec<Range<usize>> {
        let (mut cuts, mut is_first) = (Vec::<Range<usize>>::new(), true);
        for row in 0..text.count() {
            let (line, bytes) = (text.line(row), text.span(row..row + 1));
            if self.pass_if_diverged(line) {
                continue;
            }
            match self.new.read_at(line, bytes.start) {
                LineKind::Comment => cuts.push(bytes),
                // The statement after a change stays.
                LineKind::Start(_) if is_first => {
                    is_first = false;
                    self.new.forget_starts();
                }
                LineKind::Start(sibling) if sibling < bytes.start => {
                    cuts.truncate(cuts.partition_point(|cut| cut.start < sibling));
                    cuts.push(sibling..bytes.start);
                }
                LineKind::Start(_) | LineKind::Other => {}
            }
        }
        cuts
    }
}

/// What a line turned out to be.
enum LineKind {
    Comment,
    /// The start of a statement or an item, with the offset of the first one of its kind in its block.
    Start(usize),
    Other,
}

/// What is open at a line.
#[derive(Clone)]
struct Nesting {
    language: Language,
    lexer: Lexer,
    /// The file itself is the first.
    blocks: Vec<OpenBlock>,
    /// The last byte of the code above.
    last: u8,
    /// Whether a backslash carries a `#` directive on to the next line.
    in_directive: bool,
}

#[derive(Clone)]
struct OpenBlock {
    opener: Opener,
    first_statement: Option<StatementStart>,
    /// The first line after a comma, since the last statement.
    first_item: Option<StatementStart>,
    /// Whether its latest statement starts with `@`, and so goes on below.
    is_decorated: bool,
    /// Whether it was open before the latest change, and so is the same block in both texts.
    is_shared: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Opener {
    Bracket(u8),
    /// A body in Python, with its indentation.
    Indent(usize),
    /// A branch of an `#if`.
    Branch,
}

#[derive(Clone, Copy)]
struct StatementStart {
    offset: usize,
    indent: usize,
}

impl Nesting {
    fn new(language: Language) -> Self {
        let mut nesting =
            Self { language, lexer: Lexer::new(language), blocks: Vec::new(), last: b';', in_directive: false };
        nesting.open(Opener::Indent(0));
        nesting
    }

    /// How many brackets and branches are open, if that is all that is, and each was open before the latest change.
    fn shared_depth(&self) -> Option<usize> {
        let mut blocks = self.blocks.iter().filter(|block| !matches!(block.opener, Opener::Indent(_)));
        let depth = blocks.try_fold(0, |depth, block| block.is_shared.then_some(depth + 1));
        depth.filter(|_| self.lexer.is_in_code() && !self.in_directive)
    }

    /// No cut may reach back past this line.
    fn forget_starts(&mut self) {
        self.blocks.iter_mut().for_each(|block| (block.first_statement, block.first_item) = (None, None));
    }

    fn read(&mut self, line: &[u8]) -> LineKind {
        self.read_at(line, 0)
    }

    fn read_at(&mut self, line: &[u8], offset: usize) -> LineKind {
        let (indent, was_in_code) = (indent(line).len(), self.lexer.is_in_code());
        let Some(&first) = line.get(indent) else {
            self.in_directive = false;
            self.lexer.scan(line, |_| {});
            return LineKind::Other;
        };
        let start = StatementStart { offset, indent };
        if self.in_directive || was_in_code && first == b'#' && self.language.has_preprocessor() {
            return self.read_directive(line, start);
        }
        let is_python = self.language == Language::Python;
        let starts_line = was_in_code && self.last != b'\\' && !(is_python && first == b'#');
        if starts_line && is_python {
            self.follow_indent(indent);
        }
        let seen =
            if starts_line && may_start(&line[indent..]) { self.note_start(start, first) } else { LineKind::Other };
        match self.scan(trim_end(line)) {
            Some(last) => self.last = last,
            None if was_in_code && self.lexer.is_in_code() && self.last != b'\\' => return LineKind::Comment,
            None => {}
        }
        seen
    }

    /// Follows the brackets of a line, and gives its last byte of code.
    fn scan(&mut self, line: &[u8]) -> Option<u8> {
        let (mut end, mut is_paired) = (line.len(), true);
        let blocks = &mut self.blocks;
        self.lexer.scan(line, |token| match token {
            Token::Bracket(bracket @ (b'(' | b'[' | b'{')) => blocks.push(OpenBlock::new(Opener::Bracket(bracket))),
            Token::Bracket(bracket) => {
                let is_its_block =
                    |block: &mut OpenBlock| matches!(block.opener, Opener::Bracket(open) if closer_of(open) == bracket);
                is_paired &= blocks.pop_if(is_its_block).is_some();
            }
            Token::Comment(range) if range.end == line.len() => end = range.start,
            Token::Comment(_) | Token::Text(_) => {}
        });
        if !is_paired {
            self.forget_starts();
        }
        trim_end(&line[..end]).last().copied()
    }

    /// The brackets of a directive do not count, and a statement may go on past it.
    fn read_directive(&mut self, line: &[u8], start: StatementStart) -> LineKind {
        let is_continued = std::mem::replace(&mut self.in_directive, line.ends_with(b"\\"));
        self.lexer.scan(line, |_| {});
        if is_continued {
            return LineKind::Other;
        }
        let name = first_word(line[start.indent + 1..].trim_ascii_start());
        let ends_branch = name == b"endif" || name.starts_with(b"el");
        let seen = if ends_branch { LineKind::Other } else { self.note_start(start, b'#') };
        if ends_branch {
            self.close_branch();
        }
        if name.starts_with(b"if") || name.starts_with(b"el") {
            self.open(Opener::Branch);
        }
        seen
    }

    fn close_branch(&mut self) {
        let branch = self.blocks.iter().rposition(|block| block.opener == Opener::Branch);
        if branch != Some(self.blocks.len() - 1) {
            self.forget_starts();
        }
        self.blocks.truncate(branch.unwrap_or(self.blocks.len()));
    }

    fn follow_indent(&mut self, indent: usize) {
        let is_ended = |block: &mut OpenBlock| matches!(block.opener, Opener::Indent(own) if own > indent);
        while self.blocks.pop_if(is_ended).is_some() {}
        if matches!(self.innermost().opener, Opener::Indent(own) if own < indent) {
            self.open(Opener::Indent(indent));
        }
    }

    fn open(&mut self, opener: Opener) {
        self.blocks.push(OpenBlock::new(opener));
    }

    fn innermost(&mut self) -> &mut OpenBlock {
        self.blocks.last_mut().expect("the block of the file is never closed")
    }

    /// Takes a line that starts with the byte `first` for a statement or an item, if the code above has ended one.
    fn note_start(&mut self, start: StatementStart, first: u8) -> LineKind {
        let (language, last) = (self.language, self.last);
        let ends_operand = is_word_byte(last) || b")]\"'`".contains(&last);
        let block = self.innermost();
        let is_statement = match block.opener {
            Opener::Indent(_) if language == Language::Python => true,
            Opener::Bracket(b'(' | b'[') => false,
            _ if language == Language::Python => false,
            _ => b";{}".contains(&last) || ends_operand && (language == Language::Go || language.is_script()),
        };
        if !is_statement && last != b',' || std::mem::replace(&mut block.is_decorated, first == b'@') {
            return LineKind::Other;
        }
        if is_statement {
            block.first_item = None;
        }
        let sibling = if is_statement { &mut block.first_statement } else { &mut block.first_item };
        // A line at another depth may be the body of an `if` without braces, or carry on the line above.
        sibling.take_if(|sibling| sibling.indent != start.indent);
        LineKind::Start(sibling.get_or_insert(start).offset)
    }
}

impl OpenBlock {
    fn new(opener: Opener) -> Self {
        Self { opener, first_statement: None, first_item: None, is_decorated: false, is_shared: false }
    }
}

/// Whether a statement or an item can start so. `else` cannot, nor `.method()`.
fn may_start(code: &[u8]) -> bool {
    match first_word(code) {
        b"" => b"@#\"'".contains(&code[0]),
        b"else" | b"elif" | b"except" | b"catch" | b"finally" | b"while" | b"case" | b"default" | b"where" => false,
        _ => true,
    }
}
