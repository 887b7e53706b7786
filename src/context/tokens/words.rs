//! Cuts a text into the words that o200k encodes one by one.

use super::layout::{LETTER, LOWER, NUMBER, SPACE, UPPER};

static PAGE_NUMBERS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/page-numbers"));
static PAGES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/pages"));

pub struct Words<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Iterator for Words<'a> {
    type Item = &'a [u8];

    #[inline]
    fn next(&mut self) -> Option<&'a [u8]> {
        let start = self.at;
        self.at = self.end(start)?;
        Some(&self.text.as_bytes()[start..self.at])
    }
}

impl<'a> Words<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, at: 0 }
    }

    /// Tries what o200k's pattern does, in its order: letters, digits, punctuation, blanks.
    #[inline]
    fn end(&self, start: usize) -> Option<usize> {
        let bytes = self.text.as_bytes();
        let (class, second) = self.class(start)?;
        if class & NUMBER != 0 {
            return Some((0..2).fold(second, |at, _| self.step(at, |class| class & NUMBER != 0).unwrap_or(at)));
        }
        if !matches!(bytes[start], b'\r' | b'\n') {
            // One character that is no letter may lead a word. A mark can also be the word.
            let from = if class & LETTER != 0 { start } else { second };
            let (capitals, word) = self.letters(from);
            let word = word.or((class & LOWER != 0).then_some(second)).or((capitals > from).then_some(capitals));
            if let Some(end) = word {
                return Some(self.past_contraction(end));
            }
        }
        let from = if bytes[start] == b' ' { second } else { start };
        let end = self.run(from, |class| class & (SPACE | LETTER | NUMBER) == 0);
        if end > from {
            return Some(end + bytes[end..].iter().take_while(|byte| matches!(byte, b'\r' | b'\n' | b'/')).count());
        }
        Some(self.blanks(start, second))
    }

    /// Where the capitals end, and where the word does if it has a character that counts as lowercase.
    #[inline]
    fn letters(&self, mut at: usize) -> (usize, Option<usize>) {
        let mut word = None;
        while let Some((class, next)) = self.class(at) {
            match class & (UPPER | LOWER) {
                0 => break,
                LOWER => return (at, Some(self.run(next, |class| class & LOWER != 0))),
                UPPER => {}
                _ => word = Some(next),
            }
            at = next;
        }
        (at, word)
    }

    #[inline]
    fn past_contraction(&self, end: usize) -> usize {
        let [b'\'', rest @ ..] = &self.text.as_bytes()[end..] else { return end };
        let follows =
            |ending: &&str| rest.get(..ending.len()).is_some_and(|it| it.eq_ignore_ascii_case(ending.as_bytes()));
        ["s", "t", "re", "ve", "m", "ll", "d", "ſ"].into_iter().find(follows).map_or(end, |it| end + 1 + it.len())
    }

    /// Blanks end after their last line break. Without one they leave their last character to what follows.
    #[inline]
    fn blanks(&self, start: usize, second: usize) -> usize {
        let end = self.run(second, |class| class & SPACE != 0);
        match self.text.as_bytes()[start..end].iter().rposition(|byte| matches!(byte, b'\r' | b'\n')) {
            Some(line_break) => start + line_break + 1,
            None if end == second || end == self.text.len() => end,
            None => end - self.text[..end].chars().next_back().map_or(0, char::len_utf8),
        }
    }

    #[inline]
    fn run(&self, mut at: usize, fits: impl Fn(u8) -> bool) -> usize {
        while let Some(next) = self.step(at, &fits) {
            at = next;
        }
        at
    }

    #[inline]
    fn step(&self, at: usize, fits: impl Fn(u8) -> bool) -> Option<usize> {
        self.class(at).and_then(|(class, next)| fits(class).then_some(next))
    }

    /// The class of the character at `at`, and where the next one starts.
    #[inline(always)]
    fn class(&self, at: usize) -> Option<(u8, usize)> {
        let byte = *self.text.as_bytes().get(at)?;
        if byte.is_ascii() {
            return Some((PAGES[usize::from(byte)], at + 1));
        }
        let character = self.text[at..].chars().next()?;
        let page = usize::from(PAGE_NUMBERS[character as usize >> 8]);
        Some((PAGES[page << 8 | character as usize & 255], at + character.len_utf8()))
    }
}
