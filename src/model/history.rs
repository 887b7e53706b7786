//! Makes any conversation one that the strictest server takes. What comes before a reply is never
//! changed by what comes after it, so caches and signatures hold.

use std::collections::VecDeque;

use super::provider::Api;
use super::{Image, Message, Reply, Stop};

const GO_ON: &str = "Go on.";
const ACKNOWLEDGED: &str = "OK.";
const NO_RESULT: &str = "This call has no result.";

/// Roles alternate, each call has one result, and no message is blank. `origin` names the model that it is for.
pub(super) fn mended(messages: &[Message], api: Api, origin: &str) -> Vec<Message> {
    let mut history = MendedHistory { api, origin, messages: Vec::new(), open_calls: VecDeque::new(), calls: 0 };
    for message in messages {
        match message {
            Message::User { text, images } => history.add_user(text, images),
            Message::Assistant(reply) => history.add_reply(reply.clone()),
            Message::Tool { call_id, text, failed } => history.add_result(call_id, text, *failed),
        }
    }
    history.prompt_reply();
    history.messages
}

struct MendedHistory<'a> {
    api: Api,
    origin: &'a str,
    messages: Vec<Message>,
    /// The last reply's calls that have no result yet, each with its stored ID and the one that is sent.
    open_calls: VecDeque<(String, String)>,
    calls: usize,
}

impl MendedHistory<'_> {
    fn add_user(&mut self, more_text: &str, more_images: &[Image]) {
        self.close_calls();
        let more_text = unless_blank(more_text, "(no text)");
        // In Mistral's and Gemma's templates the user speaks only after a reply. On Messages
        // neighbours are blocks of one message instead, since a changed block would miss the cache.
        match self.messages.last_mut().filter(|_| self.api != Api::Messages) {
            Some(Message::User { text, images }) => {
                *text = format!("{text}\n\n{more_text}");
                images.extend_from_slice(more_images);
                return;
            }
            Some(Message::Tool { .. }) => {
                self.messages.push(Message::Assistant(Reply { text: ACKNOWLEDGED.into(), ..Reply::default() }));
            }
            _ => {}
        }
        self.messages.push(Message::User { text: more_text.into(), images: more_images.to_vec() });
    }

    fn add_reply(&mut self, mut reply: Reply) {
        self.prompt_reply();
        let is_foreign = reply.native_for(self.origin).is_none();
        for call in &mut reply.calls {
            let stored_id = call.id.clone();
            self.calls += 1;
            // Mistral takes only nine letters or digits, and Anthropic no ID twice.
            if is_foreign {
                call.id = format!("call{:05}", self.calls);
            }
            self.open_calls.push_back((stored_id, call.id.clone()));
        }
        self.messages.push(Message::Assistant(reply));
    }

    fn add_result(&mut self, stored_id: &str, text: &str, failed: bool) {
        let text = unless_blank(text, if failed { "(failed, with no output)" } else { "(no output)" });
        let at = self.open_calls.iter().position(|(open, _)| open == stored_id);
        match at.and_then(|at| self.open_calls.remove(at)) {
            Some((_, call_id)) => self.messages.push(Message::Tool { call_id, text: text.into(), failed }),
            None => self.add_user(&format!("The result of an earlier call:\n\n{text}"), &[]),
        }
    }

    /// Makes it the model's turn.
    fn prompt_reply(&mut self) {
        self.close_calls();
        match self.messages.last() {
            Some(Message::Assistant(reply)) if reply.stop == Stop::Paused && self.api == Api::Messages => {}
            Some(Message::Assistant(_)) | None => self.messages.push(Message::user(GO_ON)),
            Some(Message::User { .. } | Message::Tool { .. }) => {}
        }
    }

    fn close_calls(&mut self) {
        let result = |(_, call_id)| Message::Tool { call_id, text: NO_RESULT.into(), failed: true };
        self.messages.extend(self.open_calls.drain(..).map(result));
    }
}

fn unless_blank<'a>(text: &'a str, placeholder: &'a str) -> &'a str {
    if text.trim().is_empty() { placeholder } else { text }
}
