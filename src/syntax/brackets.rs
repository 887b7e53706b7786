use super::Language;
use super::lexer::{Lexer, Token, lines};

/// Counts brackets line by line, leaving out those in strings and comments. In prose none count.
#[derive(Debug, Clone)]
pub struct Brackets {
    lexer: Option<Lexer>,
    open: [i32; 3],
}

impl Brackets {
    pub fn new(language: Language) -> Self {
        Self { lexer: (!language.is_prose()).then(|| Lexer::new(language)), open: [0; 3] }
    }

    pub fn feed(&mut self, line: &[u8]) {
        let Some(lexer) = &mut self.lexer else { return };
        lexer.scan(line, |token| match token {
            Token::Bracket(b'(') => self.open[0] += 1,
            Token::Bracket(b')') => self.open[0] -= 1,
            Token::Bracket(b'[') => self.open[1] += 1,
            Token::Bracket(b']') => self.open[1] -= 1,
            Token::Bracket(b'{') => self.open[2] += 1,
            Token::Bracket(_) => self.open[2] -= 1,
            Token::Text(_) | Token::Comment(_) => {}
        });
    }

    /// Opened less closed so far, for `()`, `[]` and `{}`.
    pub fn open(&self) -> [i32; 3] {
        self.open
    }

    fn is_in_code(&self) -> bool {
        self.lexer.as_ref().is_none_or(Lexer::is_in_code)
    }
}

/// Whether the two texts differ in their bracket balance, or only one leaves a string or a comment open.
/// Far quicker than [`new_error`](super::new_error).
pub fn balance_differs(language: Language, old: &[u8], new: &[u8]) -> bool {
    let balance = |text| {
        let mut brackets = Brackets::new(language);
        lines(text).for_each(|line| brackets.feed(line));
        (brackets.open(), brackets.is_in_code())
    };
    !language.is_prose() && balance(old) != balance(new)
}

pub(super) fn closer_of(opener: u8) -> u8 {
    match opener {
        b'(' => b')',
        b'[' => b']',
        _ => b'}',
    }
}

/// Follows `#if`, `#else` and `#endif`. Each branch may open the same bracket, so only the first counts.
#[derive(Default)]
pub(super) struct Branches {
    /// How many conditionals are open in the branch that is left out, with its own.
    skipped: usize,
    /// Whether a backslash carries a directive on to the next line.
    in_directive: bool,
}

impl Branches {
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
