//! The user's message, and the one that a compaction leaves.

use super::digest::digest;
use super::mentions::mentioned_files;
use super::packing::{Packer, Purpose};
use super::review::Review;
use super::rules::Rules;
use super::snapshots::Snapshots;
use super::surroundings;
use crate::agent::conversation::BYTES_PER_TOKEN;
use crate::agent::library::profile::VISION;
use crate::agent::notes::NoteStore;
use crate::agent::state::{AgentState, TokenBudget};
use crate::agent::{AgentError, Conversation, Environment, Event, Mode, Receiver};
use crate::context::{Extent, Strictness};
use crate::model::without_keys;

/// The least room for the digest of a conversation, in tokens.
const SMALLEST_DIGEST: usize = 512;

/// Puts the parts of a message in order.
pub struct Composer<'a> {
    environment: &'a Environment,
    mode: &'a Mode,
    conversation: &'a Conversation,
    notes: &'a NoteStore,
    receiver: &'a dyn Receiver,
    room: TokenBudget,
    packer: Packer<'a>,
    review: Review<'a>,
    rules: Rules<'a>,
    snapshots: Snapshots<'a>,
}

impl<'a> From<AgentState<'a>> for Composer<'a> {
    fn from(state: AgentState<'a>) -> Self {
        Self {
            environment: state.environment,
            mode: state.mode,
            conversation: state.conversation,
            notes: state.notes,
            receiver: state.receiver,
            room: state.room,
            packer: state.into(),
            review: state.into(),
            rules: state.into(),
            snapshots: state.into(),
        }
    }
}

impl Composer<'_> {
    /// The user's words, with all that goes before them. `images` is what the model is told of attachments.
    pub fn message(&self, words: &str, images: String, has_images: bool) -> Result<String, AgentError> {
        let is_first = self.conversation.last_asked().is_none();
        let mut snapshots = self.snapshots.take(words)?;
        let (review, mut changed) = self.review.briefing(words)?;
        let session = &self.environment.session;
        let mentioned = mentioned_files(words, &[session.worktree.root(), &session.checkout]);
        mentioned.iter().for_each(|path| changed.entry(path.clone()).or_default().add(0..usize::MAX));
        let (opening, named) = match is_first {
            true if self.mode.name == VISION => (None, String::new()),
            true => (Some(self.packer.opening(words, changed, &snapshots.covered)?), String::new()),
            false => (None, self.packer.newly_named(words, changed, &snapshots.covered)?),
        };
        let is_shown = |path: &&String| {
            let notes = self.notes.lock();
            notes.packed.contains(*path) || notes.partial.contains_key(*path) || snapshots.covered.contains(path)
        };
        for path in mentioned.iter().filter(|path| !is_shown(path) && !has_images) {
            let text = format!("{path} is not shown: it is ignored, withheld or not text");
            self.receiver.event(Event::Notice { text: &text });
        }
        let sources = self.snapshots.show(&mut snapshots);
        if is_first {
            self.rules.settle_system_rules();
        }
        let rules = self.rules.recite(Strictness::UserMessage);
        let before = [named, sources, review, self.new_surroundings(), images, rules].concat();
        let text = match opening {
            Some(opening) => before_task(&opening, words, &before),
            None => before + words,
        };
        Ok(without_keys(&text).into_owned())
    }

    /// The conversation in about `tokens`: the user's words, the failed attempts, and as they are now the lines that
    /// the model read or changed and those near the words.
    pub fn compaction(&self, tokens: usize) -> Result<String, AgentError> {
        let room = self.room.tokens;
        let digest = digest(self.conversation, (room.min(tokens) / 2).max(SMALLEST_DIGEST) * BYTES_PER_TOKEN);
        let digest_tokens = digest.len() / BYTES_PER_TOKEN;
        let for_files = self.environment.limits.budget.unwrap_or(room).min(room / 4 * 3);
        let budget = for_files.min(tokens - digest_tokens.min(tokens / 2)) + digest_tokens;
        let words = Vec::from_iter(self.conversation.history().rev().filter_map(|(kind, _)| kind.words())).join("\n");

        self.notes.lock().reset();
        let last_words = self.conversation.last_asked().unwrap_or_default();
        let mut snapshots = self.snapshots.take(last_words)?;
        let (review, changed) = self.review.briefing(last_words)?;
        let focus = self.packer.with_worked_lines(changed)?;
        let purpose = Purpose { task: &digest, words: &words, focus, budget, extent: Extent::Relevant };
        let packed = self.packer.packed(purpose, &snapshots.covered)?;
        self.rules.settle_system_rules();
        let sources = self.snapshots.show(&mut snapshots);
        let before = [sources, review, self.new_surroundings(), self.rules.recite(Strictness::UserMessage)].concat();
        self.notes.save()?;
        Ok(without_keys(&before_task(&packed, &digest, &before)).into_owned())
    }

    /// Not in the system message, where a change of branch would empty the provider's cache.
    fn new_surroundings(&self) -> String {
        let now = surroundings::describe(self.environment, self.mode);
        let told = std::mem::replace(&mut self.notes.lock().surroundings, now.clone());
        if told == now { String::new() } else { now }
    }
}

/// Puts a text in front of the task that ends a pack.
fn before_task(pack: &str, task: &str, text: &str) -> String {
    let (files, task) = pack.split_at(pack.rfind(&format!("## Task\n\n{}", task.trim_end())).unwrap_or(0));
    [files, text, task].concat()
}
