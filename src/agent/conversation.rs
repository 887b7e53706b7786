//! What has been said, saved as it is said.

use std::fs::{File, OpenOptions};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::AgentError;
use crate::model::{Call, Message, Stop};

/// Code runs at three to four bytes a token. Counting exactly would cost more than a short run takes.
pub(super) const BYTES_PER_TOKEN: usize = 3;
const TOKENS_PER_IMAGE: usize = 1600;

/// What a message is to a compaction.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// Holds these words of the user, which are always kept.
    Asked(String),
    /// Says why the reply before it failed. Both are kept.
    Failure,
    /// Is kept in brief, if there is room.
    Plain,
    /// Is not kept: whoever added it adds it again if it is still needed.
    Passing,
    /// Stands for all that came before it.
    Compaction,
}

impl Kind {
    /// The user's own words, if the message holds any.
    pub(super) fn words(&self) -> Option<&str> {
        if let Self::Asked(words) = self { Some(words) } else { None }
    }
}

#[derive(Serialize, Deserialize)]
struct LoggedMessage<M> {
    kind: Kind,
    message: M,
}

/// It only grows at its end. The default is one that is not saved.
#[derive(Debug, Default)]
pub struct Conversation {
    kinds: Vec<Kind>,
    messages: Vec<Message>,
    /// One line of JSON for each message.
    log: Option<(PathBuf, File)>,
}

impl Conversation {
    /// Continues the conversation in a file, or starts one there.
    pub fn open(path: &Path) -> Result<Self, AgentError> {
        let read = || -> io::Result<_> {
            let mut file = OpenOptions::new().read(true).write(true).create(true).truncate(false).open(path)?;
            let mut bytes = Vec::new();
            file.read_to_end(&mut bytes)?;
            // A crash can leave half a line.
            bytes.truncate(memchr::memrchr(b'\n', &bytes).map_or(0, |end| end + 1));
            file.set_len(bytes.len() as u64)?;
            let records = serde_json::Deserializer::from_slice(&bytes).into_iter::<LoggedMessage<Message>>();
            let records: serde_json::Result<_> = records.map(|read| read.map(|it| (it.kind, it.message))).collect();
            Ok((records?, OpenOptions::new().append(true).open(path)?))
        };
        let ((kinds, messages), file) = read().map_err(AgentError::at(path))?;
        Ok(Self { kinds, messages, log: Some((path.into(), file)) })
    }

    pub fn push(&mut self, kind: Kind, message: Message) -> Result<(), AgentError> {
        if let Some((path, file)) = &mut self.log {
            let line = format!("{}\n", serde_json::json!(LoggedMessage { kind: kind.clone(), message: &message }));
            file.write_all(line.as_bytes()).map_err(AgentError::at(&*path))?;
        }
        self.kinds.push(kind);
        self.messages.push(message);
        Ok(())
    }

    /// Forgets all. The file is kept beside the new one, under a number.
    pub fn start_anew(&mut self) -> Result<(), AgentError> {
        let Some((path, _)) = std::mem::take(self).log else { return Ok(()) };
        let mut names = (1..).map(|number| path.with_extension(format!("{number}.jsonl")));
        let moved = std::fs::rename(&path, names.find(|name| !name.exists()).expect("there are endless names"));
        *self = Self::open(&path)?;
        moved.map_err(AgentError::at(path))
    }

    /// The text of the message that shows the project's files.
    pub fn opening(&self) -> &str {
        let start = self.kinds.len() - self.messages().len();
        let opening = self.history().skip(start).find(|(kind, _)| matches!(kind, Kind::Asked(_) | Kind::Compaction));
        opening.map_or("", |(_, message)| message.text())
    }

    /// What the model sees: all since the last compaction.
    pub fn messages(&self) -> &[Message] {
        &self.messages[self.kinds.iter().rposition(|kind| *kind == Kind::Compaction).unwrap_or(0)..]
    }

    /// Everything, from the start.
    pub fn history(&self) -> impl DoubleEndedIterator<Item = (&Kind, &Message)> {
        self.kinds.iter().zip(&self.messages)
    }

    /// The user's latest words, if there are any.
    pub(super) fn last_asked(&self) -> Option<&str> {
        self.kinds.iter().rev().find_map(Kind::words)
    }

    /// The size of the next request, whose prompt and tools take `fixed` tokens: the provider's last
    /// count, and an estimate for what came after it.
    pub fn tokens(&self, fixed: usize) -> usize {
        self.messages().iter().fold(fixed, |so_far, message| match message {
            Message::Assistant(reply) if reply.usage.input > 0 => reply.usage.total().try_into().unwrap_or(usize::MAX),
            message => so_far.saturating_add(estimate(message)),
        })
    }

    /// The text of the paused replies that the last message continues, if that is a reply.
    pub(super) fn paused_text(&self) -> String {
        let replies = self.messages().iter().rev().map_while(|message| match message {
            Message::Assistant(reply) => Some(reply),
            _ => None,
        });
        let parts = Vec::from_iter(replies.skip(1).take_while(|reply| reply.stop == Stop::Paused));
        parts.iter().rev().map(|reply| reply.text.as_str()).collect()
    }

    /// The last reply's calls that a crash or an interruption left without a result.
    pub(super) fn unanswered(&self) -> &[Call] {
        let results = self.messages.iter().rev().take_while(|message| matches!(message, Message::Tool { .. })).count();
        match self.messages.iter().rev().nth(results) {
            Some(Message::Assistant(reply)) => reply.calls.get(results..).unwrap_or_default(),
            _ => &[],
        }
    }
}

fn estimate(message: &Message) -> usize {
    message.text().len() / BYTES_PER_TOKEN
        + match message {
            Message::User { images, .. } => images.len() * TOKENS_PER_IMAGE,
            Message::Assistant(reply) => reply.calls.iter().map(|call| call.arguments.len() / BYTES_PER_TOKEN).sum(),
            Message::Tool { .. } => 0,
        }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_cut_at_any_byte_reopens_with_its_whole_messages() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("log");
        let mut conversation = Conversation::open(&path).unwrap();
        conversation.push(Kind::Plain, Message::user("one")).unwrap();
        conversation.push(Kind::Plain, Message::user("twö\n")).unwrap();
        let whole = std::fs::read(&path).unwrap();
        for end in memchr::memchr(b'\n', &whole).unwrap() + 1..whole.len() {
            std::fs::write(&path, &whole[..end]).unwrap();
            Conversation::open(&path).unwrap().push(Kind::Plain, Message::user("next")).unwrap();
            assert_eq!(Conversation::open(&path).unwrap().messages(), ["one", "next"].map(Message::user));
        }
    }
}
