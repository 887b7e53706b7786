//! Markdown for a terminal.
//!
//! Text is made harmless after it is parsed, since the parser turns `&#27;` into an escape character.

use anstyle::{AnsiColor, Style};
use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TagEnd};
use textwrap::core::display_width;
use textwrap::{WordSeparator, WordSplitter};

use crate::report::{Paint, visible};

const CODE: Style = AnsiColor::Cyan.on_default();

pub fn parser(text: &str) -> Parser<'_> {
    Parser::new_ext(text, Options::ENABLE_TABLES)
}

/// Whole lines. Prose is wrapped at `width`, but code is not, so that it can be copied.
pub fn render(text: &str, width: usize) -> String {
    let mut renderer = Renderer { width, ..Renderer::default() };
    let mut events = parser(text).into_offset_iter();
    for (event, range) in events.by_ref() {
        renderer.take(event, &text[range]);
    }
    // The links that use them may have been printed already.
    let mut definitions = Vec::from_iter(events.reference_definitions().iter().map(|(_, it)| it.span.clone()));
    definitions.sort_by_key(|span| span.start);
    for span in definitions {
        renderer.row(&Paint::Faint.on(visible(&text[span])));
    }
    renderer.rows
}

#[derive(Default)]
struct Renderer {
    width: usize,
    rows: String,
    /// The paragraph or table cell so far.
    inline: String,
    styles: Vec<Style>,
    /// What starts each row: a part for each quote and list item that is open.
    margins: Vec<Margin>,
    /// For each open list, its next number if it is numbered.
    lists: Vec<Option<u64>>,
    /// What follows the text of each open link.
    link_ends: Vec<String>,
    table: Vec<Vec<String>>,
    is_in_code: bool,
}

struct Margin {
    first: Option<String>,
    rest: String,
}

impl Renderer {
    fn take(&mut self, event: Event, source: &str) {
        match event {
            // In `__init__.py` they are part of the name.
            Event::Start(Tag::Strong) | Event::End(TagEnd::Strong) if source.starts_with("__") => self.write("__"),
            Event::Start(tag) => self.open(tag),
            Event::End(tag) => self.close(tag),
            Event::Text(text) if self.is_in_code => self.inline += &visible(&text),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => self.write(&text),
            Event::Code(code) => self.inline += &format!("{CODE}{}{CODE:#}", visible(&code)),
            Event::SoftBreak | Event::HardBreak => self.inline.push('\n'),
            Event::Rule => {
                self.start_block();
                self.row(&Paint::Faint.on("─".repeat(self.width.min(40))));
            }
            _ => self.write(source),
        }
    }

    fn open(&mut self, tag: Tag) {
        let style = self.style();
        match tag {
            Tag::Emphasis => self.styles.push(style.italic()),
            Tag::Strong => self.styles.push(style.bold()),
            Tag::Link { link_type: LinkType::Autolink | LinkType::Email, .. } => self.link_ends.push(String::new()),
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => self.link_ends.push(format!(" ({dest_url})")),
            Tag::Heading { .. } => {
                self.start_block();
                self.styles.push(style.bold().underline());
            }
            Tag::BlockQuote(_) => {
                self.start_block();
                self.margins.push(Margin { first: None, rest: Paint::Faint.on("│ ") });
            }
            Tag::List(first) => {
                self.start_block();
                self.lists.push(first);
            }
            Tag::Item => self.start_item(),
            Tag::CodeBlock(_) => {
                self.start_block();
                self.is_in_code = true;
            }
            Tag::TableHead => {
                self.table.push(Vec::new());
                self.styles.push(style.bold());
            }
            Tag::TableRow => self.table.push(Vec::new()),
            Tag::TableCell => {}
            _ => self.start_block(),
        }
    }

    fn close(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Emphasis | TagEnd::Strong | TagEnd::TableHead => drop(self.styles.pop()),
            TagEnd::Link | TagEnd::Image => {
                let end = self.link_ends.pop().unwrap_or_default();
                self.write(&end);
            }
            TagEnd::Heading(_) => {
                self.styles.pop();
                self.end_paragraph();
            }
            TagEnd::BlockQuote(_) | TagEnd::Item => {
                self.end_paragraph();
                self.margins.pop();
            }
            TagEnd::List(_) => drop(self.lists.pop()),
            TagEnd::CodeBlock => {
                self.is_in_code = false;
                for line in std::mem::take(&mut self.inline).lines() {
                    self.row(&format!("{CODE}{line}{CODE:#}"));
                }
            }
            TagEnd::TableCell => {
                let cell = std::mem::take(&mut self.inline);
                self.table.last_mut().into_iter().for_each(|row| row.push(cell.clone()));
            }
            TagEnd::Table => self.end_table(),
            _ => self.end_paragraph(),
        }
    }

    fn style(&self) -> Style {
        self.styles.last().copied().unwrap_or_default()
    }

    fn write(&mut self, text: &str) {
        let style = self.style();
        self.inline += &format!("{style}{}{style:#}", visible(text));
    }

    fn start_block(&mut self) {
        self.end_paragraph();
        if self.lists.is_empty() && !self.rows.is_empty() && !self.rows.ends_with("\n\n") {
            self.rows.push('\n');
        }
    }

    fn start_item(&mut self) {
        let mark = match self.lists.last_mut() {
            Some(Some(number)) => {
                *number += 1;
                format!("{}. ", *number - 1)
            }
            _ => "• ".into(),
        };
        self.margins.push(Margin { rest: " ".repeat(display_width(&mark)), first: Some(mark) });
    }

    fn end_paragraph(&mut self) {
        let text = std::mem::take(&mut self.inline);
        if text.is_empty() {
            return;
        }
        let margin: usize = self.margins.iter().map(|margin| display_width(&margin.rest)).sum();
        // A path or an address stays in one piece.
        let options = textwrap::Options::new(self.width.saturating_sub(margin).max(20))
            .word_separator(WordSeparator::AsciiSpace)
            .word_splitter(WordSplitter::NoHyphenation)
            .break_words(false);
        textwrap::wrap(text.trim_end(), options).iter().for_each(|row| self.row(row));
    }

    fn end_table(&mut self) {
        let table = std::mem::take(&mut self.table);
        let width_of = |column: usize| table.iter().filter_map(|row| row.get(column)).map(|it| display_width(it)).max();
        let widths = Vec::from_iter((0..).map_while(width_of));
        for row in &table {
            let padded = |(cell, width): (&String, &usize)| cell.clone() + &" ".repeat(width - display_width(cell));
            let cells = Vec::from_iter(row.iter().zip(&widths).map(padded));
            self.row(cells.join(&Paint::Faint.on(" │ ")).trim_end());
        }
    }

    fn row(&mut self, text: &str) {
        for margin in &mut self.margins {
            self.rows += margin.first.take().as_ref().unwrap_or(&margin.rest);
        }
        self.rows.extend([text, "\n"]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plain(text: &str) -> String {
        anstream::adapter::strip_str(&render(text, 24)).to_string()
    }

    #[test]
    fn marks_become_layout_and_code_stays_as_it_is() {
        let text = "# Plan\n\n3. **one** that is long enough to wrap\n   - `a*b*`\n4. [docs](x.md)\n\n> said\n\n\
                    ```rust\n  let long_line = *a * *b * *c;\n```\n\n| a | b |\n|-|-|\n| 日本 | c |\n";
        let shown = "Plan\n\n3. one that is long\n   enough to wrap\n   • a*b*\n4. docs (x.md)\n\n│ said\n\n  \
                     let long_line = *a * *b * *c;\n\na    │ b\n日本 │ c\n";
        assert_eq!(plain(text), shown);
    }

    #[test]
    fn what_only_looks_like_markup_is_kept() {
        for text in ["__init__.py", "Vec<String>", "<div>\nx", "snake_case_name", "*.rs or *.py", "[1]: a.md"] {
            assert_eq!(plain(text), format!("{text}\n"));
        }
    }

    #[test]
    fn no_spelling_of_a_control_character_gets_through() {
        let colour = regex::Regex::new("\x1b\\[[0-9;]*m").unwrap();
        for form in ["X", "# X", "`X`", "```\nX", "[a](X)", "![X](a)", "<a X>", "<div>X", "|X|\n|-|", "[a]: b 'X'"] {
            for control in ["\x1b[2J", "&#27;[2J", "&#x9b;2J", "&#7;", "&#13;", "&#x202e;"] {
                let shown = render(&form.replace('X', control), 80);
                let shown = colour.replace_all(&shown, "");
                assert_eq!(visible(&shown), shown, "{form}");
            }
        }
    }
}
