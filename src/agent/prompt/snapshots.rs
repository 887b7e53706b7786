//! What the history holds of each source, within the tokens that all of them share.

use xxhash_rust::xxh3::xxh3_64;

use super::sources::{Origin, Source, Sources, is_document};
use crate::agent::notes::{NoteStore, Snapshot};
use crate::agent::quote::fenced;
use crate::agent::state::{AgentState, TokenBudget};
use crate::agent::{AgentError, Conversation, Event, Receiver};
use crate::context::{SourceExcerpt, count_tokens, excerpt};
use crate::model::Model;
use crate::report::counted;

const MAX_TOKENS: usize = 10_000;
/// Of a snapshot's heading and fences, beside its path.
const FRAME_TOKENS: usize = 64;

/// Snapshots that are taken and not yet shown.
#[derive(Default)]
pub struct Taken {
    pub fresh: Vec<(Source, Snapshot, String)>,
    /// The files that a pack need not show.
    pub covered: Vec<String>,
}

/// A source that is read, and waits for its share of the room.
struct Waiting {
    source: Source,
    text: String,
    /// What it would cost whole.
    tokens: usize,
}

impl Waiting {
    fn is_automatic(&self) -> bool {
        self.source.origin == Origin::Automatic
    }

    /// The tokens for its text, of the `room` that is left for it and the others of its origin, `peers` in all.
    fn share(&self, budget: usize, room: usize, peers: usize) -> usize {
        // An automatic one leaves half for later pins, and a pin that must be cut anyway leaves a little.
        let spare = if self.is_automatic() {
            budget / 2
        } else if self.tokens > room / peers {
            room / 5
        } else {
            0
        };
        (room.saturating_sub(spare) / peers).saturating_sub(frame_tokens(&self.source))
    }

    /// With the text for the model. There is none if no part of it fits.
    fn snapshot(&self, words: &str, share: usize) -> Option<(Snapshot, String)> {
        let Self { source, text, .. } = self;
        let SourceExcerpt { text: shown, part } = excerpt(&source.path, text, words, share);
        if shown.is_empty() && part.is_some() {
            return None;
        }
        let extent =
            part.as_ref().map_or(String::new(), |part| format!(", in part: {part}; read the file before you patch it"));
        let age = if source.tokens.is_some() { "a new snapshot, which replaces the earlier one" } else { "a snapshot" };
        let block = format!("## Source {}\n({age}{extent})\n{}", source.path, fenced(&shown));
        Some((Snapshot { tokens: count_tokens(&block), part, digest: xxh3_64(text.as_bytes()) }, block))
    }
}

fn frame_tokens(source: &Source) -> usize {
    count_tokens(&source.path) + FRAME_TOKENS
}

/// Takes the snapshots of sources, and shares the room among them.
pub struct Snapshots<'a> {
    conversation: &'a Conversation,
    model: &'a Model,
    notes: &'a NoteStore,
    receiver: &'a dyn Receiver,
    room: TokenBudget,
    sources: Sources<'a>,
}

impl<'a> From<AgentState<'a>> for Snapshots<'a> {
    fn from(state: AgentState<'a>) -> Self {
        Self {
            conversation: state.conversation,
            model: state.model,
            notes: state.notes,
            receiver: state.receiver,
            room: state.room,
            sources: state.into(),
        }
    }
}

impl Snapshots<'_> {
    /// Snapshots for a user's message: of new sources, and after an idle time of those that have changed.
    pub fn take(&self, words: &str) -> Result<Taken, AgentError> {
        self.sources.choose(words)?;
        let idle = self.notes.lock().last_request.and_then(|time| time.elapsed().ok());
        let is_stale = idle.is_some_and(|idle| idle >= self.model.snapshot_life);
        let mut taken = self.snapshots_of(self.sources.list()?, words, is_stale);
        taken.covered.extend(self.notes.lock().removed.iter().filter(|path| is_document(path)).cloned());
        Ok(taken)
    }

    /// Makes a file an automatic source, and gives its text for the model. Nothing if there is no room.
    pub fn preload(&self, path: String, topic: Option<&str>) -> Option<String> {
        let source = Source { path: path.clone(), origin: Origin::Automatic, tokens: None, part: None };
        let words = topic.or(self.conversation.last_asked()).unwrap_or_default();
        let mut taken = self.snapshots_of(vec![source], words, false);
        if taken.fresh.is_empty() {
            return None;
        }
        let mut notes = self.notes.lock();
        notes.dropped.remove(&path);
        notes.automatic.push(path);
        drop(notes);
        Some(self.show(&mut taken))
    }

    fn snapshots_of(&self, wanted: Vec<Source>, words: &str, is_stale: bool) -> Taken {
        let due = wanted.into_iter().filter(|source| is_stale || source.tokens.is_none());
        let mut waiting = Vec::from_iter(due.filter_map(|source| self.read_if_changed(source)));
        let budget = MAX_TOKENS.min(self.room.tokens / 3);
        let mut room = budget.saturating_sub(self.tokens_held(|path| waiting.iter().all(|it| it.source.path != path)));
        // The pins go first, and the small ones among them, so that what one does not need is left for the rest.
        waiting.sort_by_key(|it| (it.is_automatic(), it.tokens));
        let mut taken = Taken::default();
        for (index, next) in waiting.iter().enumerate() {
            let peers = waiting[index..].iter().filter(|it| it.is_automatic() == next.is_automatic()).count();
            let Some((snapshot, block)) = next.snapshot(words, next.share(budget, room, peers)) else {
                self.leave_out(&next.source);
                continue;
            };
            room = room.saturating_sub(snapshot.tokens);
            if snapshot.part.is_none() || (!next.is_automatic() && is_document(&next.source.path)) {
                taken.covered.push(next.source.path.clone());
            }
            taken.fresh.push((next.source.clone(), snapshot, block));
        }
        taken
    }

    /// Nothing if the history has this text already, or if the file cannot be read.
    fn read_if_changed(&self, source: Source) -> Option<Waiting> {
        let known = self.notes.lock().snapshots.get(&source.path).map(|snapshot| snapshot.digest);
        match self.sources.read(&source.path, source.origin != Origin::Automatic) {
            Ok(text) if known == Some(xxh3_64(text.as_bytes())) => None,
            Ok(text) => Some(Waiting { tokens: count_tokens(&text) + frame_tokens(&source), source, text }),
            Err(why) => {
                self.receiver.event(Event::Notice { text: &format!("the source {} is left out: {why}", source.path) });
                None
            }
        }
    }

    /// A pin waits for room, and an automatic source is given up.
    fn leave_out(&self, source: &Source) {
        if source.origin == Origin::Automatic {
            self.notes.lock().automatic.retain(|path| *path != source.path);
        } else {
            let text =
                format!("the sources have no room for {}: /unpin one, or /compact to share it anew", source.path);
            self.receiver.event(Event::Notice { text: &text });
        }
    }

    /// The tokens of those snapshots that count, among the present sources.
    fn tokens_held(&self, counts: impl Fn(&str) -> bool) -> usize {
        let notes = self.notes.lock();
        let is_present = |path: &String| !notes.removed.contains(path) && !notes.dropped.contains(path);
        notes.snapshots.iter().filter(|(path, _)| is_present(path) && counts(path)).map(|(_, it)| it.tokens).sum()
    }

    /// Their text, which from now on counts as part of the history.
    pub fn show(&self, taken: &mut Taken) -> String {
        let (mut notes, mut text) = (self.notes.lock(), String::new());
        let (mut paths, mut tokens) = (Vec::new(), 0);
        for (source, snapshot, block) in taken.fresh.drain(..) {
            if source.origin == Origin::Automatic && snapshot.part.is_some() && notes.packed.contains(&source.path) {
                // The pack had room for all of it.
                notes.automatic.retain(|path| *path != source.path);
                continue;
            }
            paths.push(source.path.clone());
            tokens += snapshot.tokens;
            notes.in_play.insert(source.path.clone());
            notes.snapshots.insert(source.path, snapshot);
            text += &block;
        }
        drop(notes);
        if !paths.is_empty() {
            let notice = format!("Documents for reference, {}: {}", counted(tokens, "token"), paths.join(", "));
            self.receiver.event(Event::Notice { text: &notice });
        }
        text
    }
}
