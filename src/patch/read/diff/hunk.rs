//! A hunk's header and its marked lines, for unified diffs and for `*** Begin Patch`.

use nom::character::complete::{char, space0, u32};
use nom::combinator::opt;
use nom::sequence::preceded;
use nom::{IResult, Parser};

use crate::patch::read::cursor::{Cursor, InputLine, split_margin};
use crate::patch::{Action, Edit, FaultKind, LineEdit, Locator, Patch, Position, SlipKind, Span, Value};

/// A first line, counted from 1, and a number of lines.
#[derive(Debug, Clone, Copy)]
pub struct Range {
    start: usize,
    pub count: usize,
}

impl Range {
    /// An empty range is numbered by the line above it.
    fn row(self) -> usize {
        if self.count == 0 { self.start } else { self.start.saturating_sub(1) }
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct HunkHeader<'a> {
    pub ranges: Option<(Range, Range)>,
    pub position: Option<Position>,
    pub anchor: Option<InputLine<'a>>,
    /// Whether the hunk has as many lines as the ranges say.
    pub counted: bool,
}

fn range<'a>(sign: char) -> impl Parser<&'a [u8], Output = Range, Error = ()> {
    preceded((space0, char(sign)), (u32, opt(preceded(char(','), u32))))
        .map(|(start, count)| Range { start: start as usize, count: count.unwrap_or(1) as usize })
}

impl<'a> HunkHeader<'a> {
    pub fn parse(line: InputLine<'a>) -> Option<Self> {
        let rest = line.text.strip_prefix("@@")?;
        let numbered: IResult<_, _, ()> = (range('-'), range('+')).parse(rest.as_bytes());
        if let Ok((_, (old, new))) = numbered {
            let position = Some(Position::Rows { old: old.row(), new: new.row() });
            // The heading that git adds is only the nearest one above, and the hunk may lie outside it.
            return Some(Self { ranges: Some((old, new)), position, ..Self::default() });
        }
        let text = rest.strip_prefix(' ').unwrap_or(rest);
        let is_anchor = !rest.contains("@@") && !matches!(text.trim(), "" | "..." | "…");
        let anchor = is_anchor.then_some(InputLine { text, start: line.end() - text.len() });
        Some(Self { anchor, ..Self::default() })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    Context,
    Removed,
    Added,
    /// A context line that lost its space.
    Empty,
    NoNewline,
    Unmarked,
}

impl Mark {
    #[inline]
    pub fn of(line: &InputLine<'_>) -> Self {
        match line.text.as_bytes() {
            [] => Self::Empty,
            [b' ', ..] => Self::Context,
            [b'-', ..] => Self::Removed,
            [b'+', ..] => Self::Added,
            [b'\\', b' ', ..] => Self::NoNewline,
            _ => Self::Unmarked,
        }
    }

    pub fn is_change(self) -> bool {
        matches!(self, Self::Removed | Self::Added)
    }

    /// Whether the line is on the old side, and on the new.
    pub fn sides(self) -> [bool; 2] {
        [!matches!(self, Self::Added | Self::NoNewline), !matches!(self, Self::Removed | Self::NoNewline)]
    }
}

/// Whether indented context lost its space, so that a blank of its indentation would be taken for the mark:
///
/// ```text
///     a = 1
/// +    b = 2
/// ```
///
/// Code is indented by even steps, so the sign is that every line of context would be left with an odd depth, and no
/// changed line has one.
fn is_context_unmarked(lines: &[InputLine<'_>]) -> bool {
    let depths = |wanted: fn(Mark) -> bool| {
        let texts = lines.iter().filter(move |line| wanted(Mark::of(line))).map(|line| &line.text[1..]);
        // The lines of a block comment stand one column in.
        let code = texts.filter(|text| !text.trim().is_empty() && !text.trim_start().starts_with('*'));
        code.map(|text| text.len() - text.trim_start_matches(' ').len())
    };
    let (mut context, mut changes) = (depths(|mark| mark == Mark::Context).peekable(), depths(Mark::is_change));
    context.peek().is_some()
        && context.all(|depth| depth % 2 == 1)
        && changes.clone().any(|depth| depth > 0)
        && changes.all(|depth| depth % 2 == 0)
}

pub struct Hunk<'a> {
    pub span: Span,
    pub position: Option<Position>,
    pub anchor: Option<InputLine<'a>>,
    pub old: Value<'a>,
    pub new: Value<'a>,
    /// Whether the file ends with a newline, before and after.
    final_newline: [bool; 2],
    pub has_changes: bool,
    counted: bool,
}

impl<'a> Hunk<'a> {
    /// An unmarked line is context: it then has to match the file, so a wrong guess is a refusal.
    pub fn new(patch: &mut Patch<'a>, header: &HunkHeader<'a>, start: usize, lines: &[InputLine<'a>]) -> Self {
        let end = lines.last().map_or(start, InputLine::end);
        let span = lines.first().map_or(start, |line| line.start)..end;
        let side = || Value { lines: Vec::with_capacity(lines.len()), verbatim: true, span: span.clone() };
        let (mut old, mut new, mut final_newline, mut above) = (side(), side(), [true; 2], [false; 2]);
        let mut has_changes = false;
        let may_lack_marks = !header.counted || lines.iter().any(|line| Mark::of(line) == Mark::Unmarked);
        let lacks_marks = may_lack_marks && is_context_unmarked(lines);
        for line in lines {
            let mark = if lacks_marks && Mark::of(line) == Mark::Context { Mark::Unmarked } else { Mark::of(line) };
            let text = match mark {
                Mark::NoNewline => {
                    final_newline = [final_newline[0] && !above[0], final_newline[1] && !above[1]];
                    continue;
                }
                Mark::Unmarked => {
                    patch.slip(SlipKind::UnmarkedContext, line.span());
                    line.text
                }
                Mark::Empty => line.text,
                _ => &line.text[1..],
            };
            has_changes |= mark.is_change();
            above = mark.sides();
            if mark != Mark::Added {
                old.lines.push(text.into());
            }
            if mark != Mark::Removed {
                new.lines.push(text.into());
            }
        }
        Self {
            span: start..end,
            position: header.position,
            anchor: header.anchor,
            old,
            new,
            final_newline,
            has_changes,
            counted: header.counted,
        }
    }

    pub fn starts_at_the_top(&self) -> bool {
        self.position == Some(Position::Rows { old: 0, new: 0 })
    }

    /// Moves the lines of the hunk below into this one.
    pub fn append(&mut self, below: &mut Self) {
        for (side, more) in [(&mut self.old, &mut below.old), (&mut self.new, &mut below.new)] {
            side.lines.append(&mut more.lines);
            side.span.end = more.span.end;
        }
        (self.span.end, self.final_newline) = (below.span.end, below.final_newline);
    }

    pub fn into_edit(self, anchors: Vec<Value<'a>>) -> Result<Edit<'a>, FaultKind> {
        if self.old.is_blank() && self.position.is_none() {
            return Err(FaultKind::MalformedHunk("nothing in it says where it goes"));
        }
        let [before, after] = self.final_newline;
        let edit = LineEdit {
            anchors,
            snippet: Locator::Text(self.old),
            content: self.new,
            position: self.position,
            counted: self.counted,
            final_newline: (before != after).then_some(after),
            ..LineEdit::default()
        };
        Ok(Edit { span: self.span, action: Action::Lines(edit) })
    }

    pub fn into_creation(self) -> Result<Edit<'a>, FaultKind> {
        let blanks_only = self.old.is_blank() && self.old.lines.len() <= self.new.lines.len();
        let action = Action::Create { content: self.new, final_newline: self.final_newline[1] };
        let fault = FaultKind::MalformedHunk("each line of a new file starts with `+`");
        blanks_only.then_some(Edit { span: self.span, action }).ok_or(fault)
    }

    pub fn into_removal(self) -> Result<Edit<'a>, FaultKind> {
        let action = Action::Remove { expected: (!self.old.lines.is_empty()).then_some(self.old) };
        let fault = FaultKind::MalformedHunk("each line of a deleted file starts with `-`");
        self.new.is_blank().then_some(Edit { span: self.span, action }).ok_or(fault)
    }
}

/// Whether a hunk starts at `text`, with no header of a file above it.
pub fn starts_hunk(text: &str, below: &Cursor<'_>) -> bool {
    let has_change = || below.clone().take(8).any(|line| split_margin(line.text).1.starts_with(['+', '-']));
    (text.trim_end() == "@@" || text.starts_with("@@ ")) && has_change()
}
