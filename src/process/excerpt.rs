//! Any amount of output in a fixed space: its start, its first error and its end.

use std::collections::VecDeque;
use std::fmt::Write;
use std::sync::LazyLock;

use regex::Regex;

/// How compilers and test runners open a failure. A test named `error` or a count of `0 failed` is none.
static ERROR: LazyLock<Regex> = LazyLock::new(|| {
    let signs = [
        r"^\W*(?i:error|fatal|panic|fail|failed|failure)[ !\[\n]",
        r"\b(?i:error|fatal|panic|failure)( ?\[?[A-Z]+\d+\]?)?:\s",
        r"\w(Error|Exception)(:\s|\n)",
        r"\b(FAIL|FAILED|FAILURES?|ERRORS?)\b",
        r"panicked at|undefined reference|Segmentation fault|command not found|[Aa]ssertion.* failed",
        r"^(Traceback |not ok |E   )",
    ];
    Regex::new(&signs.join("|")).expect("the pattern is valid")
});

/// Lines kept above the first error, where compilers say which function or file it is in.
const LEAD_IN: usize = 2;

#[derive(Debug)]
pub struct OutputExcerpt {
    limit: usize,
    /// The start and the first error, with a note for what lay between.
    kept: String,
    /// How many more bytes of lines go straight to `kept`.
    room: usize,
    has_error: bool,
    omitted: usize,
    tail: VecDeque<String>,
    tail_bytes: usize,
}

impl OutputExcerpt {
    pub fn new(limit: usize) -> Self {
        let (kept, tail) = Default::default();
        Self { limit, kept, room: limit / 8, has_error: false, omitted: 0, tail, tail_bytes: 0 }
    }

    pub fn push(&mut self, lines: &str) {
        lines.split_inclusive('\n').for_each(|line| self.push_line(line));
    }

    fn push_line(&mut self, line: &str) {
        let line = shortened(line, self.limit / 8);
        self.tail_bytes += line.len();
        self.tail.push_back(line);
        while self.kept.len() + self.tail_bytes > self.limit && self.tail.len() > 1 {
            self.shed();
        }
    }

    /// Takes the oldest line off the tail, to keep or to forget.
    fn shed(&mut self) {
        if !self.has_error {
            // Lines are looked at once, as they come within reach, but for those that start there.
            let unseen = if self.kept.is_empty() && self.omitted == 0 { 0 } else { LEAD_IN };
            if self.tail.iter().take(LEAD_IN + 1).skip(unseen).any(|line| ERROR.is_match(line)) {
                self.has_error = true;
                self.room = self.limit / 2;
                self.note_omitted();
            }
        }
        let Some(line) = self.tail.pop_front() else { return };
        self.tail_bytes -= line.len();
        if line.len() <= self.room {
            self.room -= line.len();
            self.kept += &line;
        } else {
            self.room = 0;
            self.omitted += 1;
        }
    }

    fn note_omitted(&mut self) {
        if self.omitted > 0 {
            let _ = writeln!(self.kept, "[… {} lines left out …]", std::mem::take(&mut self.omitted));
        }
    }

    pub fn finish(mut self) -> String {
        self.note_omitted();
        self.kept.extend(self.tail);
        self.kept
    }
}

/// The two ends of a line that is too long.
fn shortened(line: &str, limit: usize) -> String {
    if line.len() <= limit {
        return line.into();
    }
    let is_boundary = |at: &usize| line.is_char_boundary(*at);
    let start = (0..limit / 2).rfind(is_boundary).unwrap_or(0);
    let end = (line.len() - limit / 3..line.len()).find(is_boundary).unwrap_or(line.len());
    format!("{} […] {}", &line[..start], &line[end..])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn excerpt(lines: impl IntoIterator<Item = String>) -> String {
        let mut excerpt = OutputExcerpt::new(2000);
        lines.into_iter().for_each(|line| excerpt.push(&(line + "\n")));
        excerpt.finish()
    }

    #[test]
    fn short_output_is_whole() {
        assert_eq!(excerpt(["a".into(), "error: b".into()]), "a\nerror: b\n");
    }

    #[test]
    fn the_first_error_is_kept_wherever_it_stands() {
        for at in (0..40).chain([500, 900, 960, 998]) {
            let text = excerpt((0..1000).map(|row| match row {
                _ if row == at => "a.c:3:1: error: the first".into(),
                _ if row > at + 1 && row % 7 == 0 => "error: a later one".into(),
                _ => format!("test error::case_{row} ... ok"),
            }));
            assert!(text.contains(&format!("error: the first\ntest error::case_{} ", at + 1)), "{at}: {text}");
            assert!(text.ends_with("case_999 ... ok\n") && text.len() < 2100, "{at}: {text}");
            let counts =
                text.lines().map(|line| line.strip_prefix("[… ").map_or("1", |note| note.split(' ').next().unwrap()));
            assert_eq!(counts.map(|count| count.parse::<usize>().unwrap()).sum::<usize>(), 1000);
        }
    }

    #[test]
    fn failures_are_told_from_talk_of_them() {
        for line in ["error[E0308]: types\n", "a.ts(1,2): error TS2322: no\n", "--- FAIL: TestA\n", "KeyError: 'a'\n"] {
            assert!(ERROR.is_match(line), "{line}");
        }
        for line in ["Compiling thiserror v2\n", "ok. 3 passed; 0 failed\n", "cc -Werror error.c\n", "error.c\n"] {
            assert!(!ERROR.is_match(line), "{line}");
        }
    }

    #[test]
    fn a_long_line_keeps_its_ends() {
        let text = excerpt([format!("start{}end", "é".repeat(5000))]);
        assert!(text.starts_with("starté") && text.ends_with("éend\n") && text.len() < 250);
    }
}
