//! A long conversation in short. No model writes it, so it costs no request and cannot forget the task.

use std::borrow::Cow;
use std::fmt::Write;

use crate::agent::quote::{clip, retold};
use crate::agent::{Conversation, Kind};
use crate::model::Message;

/// The least that is worth keeping of a message, in bytes.
const BRIEF: usize = 300;

#[derive(Clone, Copy, PartialEq)]
enum Priority {
    /// The user's.
    Words,
    /// A failed attempt, or what the model has not yet answered.
    Much,
    Little,
}

struct Item<'a> {
    label: &'static str,
    text: Cow<'a, str>,
    worth: Priority,
}

/// The user's words, and about `room` bytes of the rest: the failed attempts first, and the newest first.
pub fn digest(conversation: &Conversation, room: usize) -> String {
    let items = items(conversation);
    let mut shares = vec![None; items.len()];
    share_among_words(&items, &mut shares, room * 2);
    share_among_rest(&items, &mut shares, room);
    let mut digest = String::from("The conversation so far, shortened. The files above are as they are now.\n");
    if let left_out @ 1.. = shares.iter().filter(|share| share.is_none()).count() {
        _ = writeln!(digest, "{left_out} older messages are left out.");
    }
    for (item, share) in items.iter().zip(shares).filter_map(|(item, share)| Some((item, share?))) {
        _ = write!(digest, "\n## {}\n{}\n", item.label, clip(item.text.trim_end(), share));
    }
    digest
}

/// The latest message is kept whole. The first and the others yield only if they would fill the window for good.
fn share_among_words(items: &[Item], shares: &mut [Option<usize>], mut room: usize) {
    let mut words = (0..items.len()).filter(|&at| items[at].worth == Priority::Words);
    let (latest, first) = (words.next_back(), words.next());
    latest.into_iter().for_each(|at| shares[at] = Some(usize::MAX));
    for at in first.into_iter().chain(words.rev()) {
        shares[at] = Some(room / 4 * 3).filter(|share| *share >= BRIEF.min(items[at].text.len()));
        room = room.saturating_sub(items[at].cost(shares[at].unwrap_or(0)));
    }
}

fn share_among_rest(items: &[Item], shares: &mut [Option<usize>], mut room: usize) {
    for worth in [Priority::Much, Priority::Little] {
        let oldest_first: Vec<_> = (0..items.len()).filter(|&at| items[at].worth == worth).collect();
        for (waiting, at) in oldest_first.into_iter().enumerate().rev() {
            if room < BRIEF {
                return;
            }
            let spare = if worth == Priority::Much { room.saturating_sub(waiting * BRIEF) / 2 } else { 0 };
            shares[at] = Some(spare.max(BRIEF));
            room = room.saturating_sub(items[at].cost(spare.max(BRIEF)));
        }
    }
}

impl Item<'_> {
    fn cost(&self, share: usize) -> usize {
        self.label.len() + self.text.len().min(share)
    }
}

fn items(conversation: &Conversation) -> Vec<Item<'_>> {
    let mut items: Vec<Item> = Vec::new();
    let mut last_reply = None;
    for (kind, message) in conversation.history() {
        let (label, text, worth) = match (kind, message) {
            (Kind::Compaction | Kind::Passing, _) => continue,
            (Kind::Asked(words), _) => ("The user", words.into(), Priority::Words),
            (Kind::Failure, _) => ("That failed", message.text().into(), Priority::Much),
            (Kind::Plain, Message::Assistant(reply)) => {
                last_reply = Some(items.len());
                ("You", retold(reply).into(), Priority::Little)
            }
            (Kind::Plain, _) => ("Result", message.text().into(), Priority::Little),
        };
        if let (Kind::Failure, Some(attempt)) = (kind, last_reply) {
            items[attempt].worth = Priority::Much;
        }
        items.push(Item { label, text, worth });
    }
    for item in items.iter_mut().skip(last_reply.unwrap_or(0)).filter(|item| item.worth == Priority::Little) {
        item.worth = Priority::Much;
    }
    items
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Reply;

    #[test]
    fn the_task_and_failures_outlast_newer_results() {
        let mut conversation = Conversation::default();
        let mut push = |kind, message| conversation.push(kind, message).unwrap();
        let reply = |text: String| {
            let mut reply = Reply::default();
            reply.text = text;
            Message::Assistant(reply)
        };
        let task = "the task ".repeat(500);
        push(Kind::Asked(task.clone()), Message::user(format!("old files {task}")));
        push(Kind::Plain, reply("bad patch".into()));
        push(Kind::Failure, Message::user("its refusal"));
        for number in 0..200 {
            push(Kind::Plain, reply(format!("look {number}")));
            push(Kind::Plain, Message::user(format!("result {number} {}", "é".repeat(5000))));
        }
        let digest = digest(&conversation, 4000);
        for kept in [task.trim_end(), "bad patch", "its refusal", "look 199", "result 199", "older messages"] {
            assert!(digest.contains(kept), "{kept}");
        }
        assert!(digest.len() < task.len() + 4500 && !digest.contains("old files"), "{}", digest.len());
    }

    #[test]
    fn a_huge_message_does_not_fill_the_window_for_good() {
        let mut conversation = Conversation::default();
        for words in ["the task".into(), "log ".repeat(100_000), "never mind".into()] {
            conversation.push(Kind::Asked(words), Message::user("")).unwrap();
        }
        let digest = digest(&conversation, 4000);
        assert!(
            digest.len() < 8000 && ["the task", "bytes left out", "never mind"].iter().all(|it| digest.contains(it))
        );
    }
}
