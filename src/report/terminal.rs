//! Colours, and text that is safe to show on a terminal.

use std::borrow::Cow;
use std::fmt::Display;

use anstyle::{AnsiColor, Style};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Paint {
    Good,
    Bad,
    Warning,
    Note,
    Strong,
    Faint,
}

impl Paint {
    /// The text between escape codes, which the front end strips where they are not wanted.
    pub fn on(self, text: impl Display) -> String {
        let style = match self {
            Self::Good => AnsiColor::Green.on_default(),
            Self::Bad => AnsiColor::Red.on_default(),
            Self::Warning => AnsiColor::Yellow.on_default(),
            Self::Note => AnsiColor::Cyan.on_default(),
            Self::Strong => Style::new().bold(),
            Self::Faint => Style::new().dimmed(),
        };
        format!("{style}{text}{style:#}")
    }
}

/// The text with a picture for each character that could steer a terminal. Tabs and LFs stay.
pub fn visible(text: &str) -> Cow<'_, str> {
    if !text.contains(steers) {
        return text.into();
    }
    let picture = |character: char| match character {
        _ if !steers(character) => character,
        '\0'..='\x1f' => char::from_u32(0x2400 + character as u32).unwrap_or(char::REPLACEMENT_CHARACTER),
        _ => char::REPLACEMENT_CHARACTER,
    };
    text.chars().map(picture).collect::<String>().into()
}

/// The same with a picture for each LF too, so that a name cannot pass for two lines.
pub fn one_line(text: &str) -> String {
    visible(text).replace('\n', "␊")
}

/// The same JSON with an escape for each such character. A serializer escapes only those below a blank.
pub fn visible_json(json: &str) -> Cow<'_, str> {
    if !json.contains(steers) {
        return json.into();
    }
    let escaped = |it: char| if steers(it) { format!("\\u{:04x}", it as u32) } else { it.into() };
    json.chars().map(escaped).collect::<String>().into()
}

/// Control characters, and the marks that reorder text.
fn steers(character: char) -> bool {
    (character.is_control() && !matches!(character, '\t' | '\n'))
        || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
