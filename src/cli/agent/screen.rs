//! The terminal while the agent works. What is final scrolls up, and below it a footer is drawn again and again:
//! the end of what is arriving, a spinner, and what the user is typing.

use std::collections::VecDeque;
use std::io::{self, IsTerminal};
use std::time::Instant;

use console::Term;

use super::prose::StreamedReply;
use super::typing::stop_key;
use crate::cli::output;
use crate::report::{Paint, counted, one_line, visible};

const FRAMES: [char; 10] = ['⠋', '⠙', '⠹', '⠸', '⠼', '⠴', '⠦', '⠧', '⠇', '⠏'];
const MAX_WIDTH: usize = 120;
const KEPT_LINES: usize = 30;
const FOOTER_LINES: usize = 5;

pub struct Screen {
    term: Term,
    /// The footer's rows as they stand on the terminal.
    drawn: Vec<String>,
    /// When the work began. Without work there is no footer.
    started: Option<Instant>,
    pub activity: String,
    pub reply: StreamedReply,
    growing: String,
    reasoning: String,
    /// The last lines of the command that runs, and the number of all of them.
    output: (VecDeque<String>, usize),
    /// The rows for what the user types.
    pub input: Vec<String>,
}

impl Screen {
    /// There is none unless all output goes to a terminal that can move its cursor.
    pub fn open() -> Option<Self> {
        let is_dumb = std::env::var("TERM").is_ok_and(|name| name == "dumb");
        (io::stdout().is_terminal() && io::stderr().is_terminal() && !is_dumb).then(|| Self {
            term: Term::buffered_stderr(),
            drawn: Vec::new(),
            started: None,
            activity: String::new(),
            reply: StreamedReply::default(),
            growing: String::new(),
            reasoning: String::new(),
            output: Default::default(),
            input: Vec::new(),
        })
    }

    pub fn width(&self) -> usize {
        usize::from(self.term.size().1).saturating_sub(1).min(MAX_WIDTH)
    }

    /// Shows or hides the footer, and gives the former state.
    pub fn set_started(&mut self, started: Option<Instant>) -> Option<Instant> {
        self.draw(Vec::new());
        std::mem::replace(&mut self.started, started)
    }

    /// Takes the footer away for other output. The next tick brings it back.
    pub fn make_way<T>(&mut self, print: impl FnOnce() -> T) -> T {
        self.draw(Vec::new());
        print()
    }

    pub fn push_reasoning(&mut self, piece: &str) {
        self.activity = "Thinking".into();
        self.reasoning += piece;
    }

    pub fn push_output(&mut self, text: &str) {
        let (lines, count) = &mut self.output;
        for line in text.lines() {
            // A progress bar draws over itself.
            lines.push_back(Paint::Faint.on(format_args!("  {}", visible(line.rsplit('\r').next().unwrap_or(line)))));
            *count += 1;
            lines.drain(..lines.len().saturating_sub(KEPT_LINES));
        }
    }

    /// Prints the end of the command's output: more of it if the command failed.
    pub fn end_output(&mut self, has_failed: bool) {
        let (mut lines, count) = std::mem::take(&mut self.output);
        // One more line takes no more room than saying that it is left out.
        let kept = if has_failed || count == FOOTER_LINES + 1 { KEPT_LINES } else { FOOTER_LINES };
        lines.drain(..lines.len().saturating_sub(kept));
        if count > lines.len() {
            lines.push_front(Paint::Faint.on(format_args!("  … {}", counted(count - lines.len(), "earlier line"))));
        }
        self.print(&String::from_iter(lines.into_iter().map(|line| line + "\n")));
    }

    pub fn end_reply(&mut self) {
        (self.growing, self.reasoning) = Default::default();
        let rest = self.reply.finish(self.width());
        self.print(&rest);
    }

    /// Prints what has become final, and brings the footer up to date.
    pub fn tick(&mut self) {
        let Some(started) = self.started else { return };
        if !self.reply.is_empty() {
            let rendered = self.reply.advance(self.width());
            self.print(&rendered.complete);
            self.activity = if rendered.has_patch { "Writing a patch" } else { "Writing" }.into();
            (self.growing, self.reasoning) = (rendered.growing, String::new());
        }
        let (height, width) = self.term.size();
        let mut rows = Vec::from_iter(self.growing.lines().map(String::from));
        rows.extend(self.last_reasoning());
        rows.extend(self.output.0.iter().skip(self.output.0.len().saturating_sub(FOOTER_LINES)).cloned());
        rows.push(self.spinner(started));
        rows.extend(self.input.iter().cloned());
        // Rows that have scrolled off, or that wrap, could not be erased.
        rows.drain(..rows.len().saturating_sub(usize::from(height).saturating_sub(2).max(1)));
        self.draw(rows.iter().map(|row| cut(row, usize::from(width).saturating_sub(1))).collect());
    }

    fn last_reasoning(&self) -> Vec<String> {
        let last = self.reasoning.trim_end().lines().last().map(one_line).unwrap_or_default();
        let rows = textwrap::wrap(&last, self.width().saturating_sub(1));
        let recent = rows.iter().skip(rows.len().saturating_sub(FOOTER_LINES)).filter(|row| !row.is_empty());
        recent.map(|row| Paint::Faint.on(row)).collect()
    }

    fn spinner(&self, started: Instant) -> String {
        let elapsed = started.elapsed();
        let frame = FRAMES[(elapsed.as_millis() / 100) as usize % FRAMES.len()];
        let time = match elapsed.as_secs() {
            seconds @ ..60 => format!("{seconds} s"),
            seconds => format!("{} min {} s", seconds / 60, seconds % 60),
        };
        let key = stop_key();
        let activity = cut(&one_line(&self.activity), self.width().saturating_sub(32));
        format!("{} {activity} {}", Paint::Note.on(frame), Paint::Faint.on(format_args!("({time}, {key} stops)")))
    }

    fn print(&mut self, text: &str) {
        if !text.is_empty() {
            let _ = self.make_way(|| output::print(text));
        }
    }

    /// Leaves the cursor at the end of the last row.
    fn draw(&mut self, rows: Vec<String>) {
        if rows == self.drawn {
            return;
        }
        // Only the rows from the first one that differs are written again, which keeps them from flickering.
        let same = rows.iter().zip(&self.drawn).take_while(|(new, old)| new == old).count();
        let kept = same.min(rows.len().min(self.drawn.len()).saturating_sub(1));
        let write = || {
            self.term.move_cursor_up(self.drawn.len().saturating_sub(kept + 1))?;
            self.term.clear_to_end_of_screen()?;
            self.term.write_str(&String::from_utf8_lossy(&output::adapted(&rows[kept..].join("\n"))))?;
            self.term.flush()
        };
        // The work goes on without its terminal.
        let _ = write();
        self.drawn = rows;
    }
}

/// The start of a coloured row that fits in `width` columns.
fn cut(row: &str, width: usize) -> String {
    let row = row.replace('\t', "    ");
    let start = textwrap::core::Word::from(&row).break_apart(width.max(1)).next().map_or("", |piece| piece.word);
    let blanks = if start.len() == row.trim_end_matches(' ').len() && row.ends_with(' ') { " " } else { "" };
    format!("{start}{}{blanks}", anstyle::Reset)
}
