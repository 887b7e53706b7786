//! Where a session that is resumed left off.

use super::prose::StreamedReply;
use crate::agent::{Conversation, Kind};
use crate::model::Message;
use crate::report::{Paint, counted, one_line};

const MESSAGES: usize = 3;
const REPLY_ROWS: usize = 8;

/// The user's last messages, the start of the last reply, and the files that wait for a merge.
pub fn recap(conversation: &Conversation, unmerged: usize, width: usize) -> String {
    let asked = |(kind, _): (&Kind, _)| if let Kind::Asked(words) = kind { Some(words.clone()) } else { None };
    let asked = Vec::from_iter(conversation.history().filter_map(asked));
    let files = counted(unmerged, "unmerged file");
    let mut rows = vec![Paint::Faint.on(format_args!("So far: {}, {files}.", counted(asked.len(), "message")))];
    for words in &asked[asked.len().saturating_sub(MESSAGES)..] {
        let words = one_line(words.trim().lines().next().unwrap_or_default());
        let parts = textwrap::wrap(&words, width.saturating_sub(4));
        rows.push(format!("> {}{}", parts[0], if parts.len() > 1 { " …" } else { "" }));
    }
    let mut last_turn = conversation.history().rev().take_while(|(kind, _)| !matches!(kind, Kind::Asked(_)));
    let reply = last_turn.find(|(_, message)| matches!(message, Message::Assistant(it) if !it.text.trim().is_empty()));
    let mut prose = StreamedReply::default();
    prose.push(reply.map_or("", |(_, reply)| reply.text()));
    let reply = prose.finish(width);
    rows.extend(reply.lines().take(REPLY_ROWS).map(String::from));
    rows.extend(reply.lines().nth(REPLY_ROWS).map(|_| Paint::Faint.on("…")));
    format!("{}{}\n", rows.join("\n"), anstyle::Reset)
}
