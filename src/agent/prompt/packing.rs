//! Which of the project's files the model is shown, and which of their lines it has not seen.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use serde::Deserialize;

use crate::agent::library::unpacked;
use crate::agent::mode::READ;
use crate::agent::notes::{NoteStore, Partial};
use crate::agent::state::{AgentState, TokenBudget};
use crate::agent::{AgentError, Conversation, Environment, Event, Receiver};
use crate::context::{
    self, ContextError, Extent, File, PARTS_NOTE, Pack, PackRequest, Places, Reason, RowSet, Selection, Shown,
    changed_places, decode_file, line_hashes,
};
use crate::model::{Message, without_keys};
use crate::patch::{self, Ask};
use crate::plan::ShownPart;
use crate::report::diff::unified;
use crate::text::{Lines, Rows, trim};

/// So many of the model's latest reads outlast a compaction.
const KEPT_READS: usize = 20;

/// What a pack is for.
pub struct Purpose<'a> {
    /// Ends the pack.
    pub task: &'a str,
    /// The user's words, which decide what is near.
    pub words: &'a str,
    /// Lines that the model needs in any case.
    pub focus: Places,
    pub budget: usize,
    pub extent: Extent,
}

/// Packs the project, and remembers what the model was shown of it.
pub struct Packer<'a> {
    environment: &'a Environment,
    conversation: &'a Conversation,
    notes: &'a NoteStore,
    receiver: &'a dyn Receiver,
    room: TokenBudget,
}

impl<'a> From<AgentState<'a>> for Packer<'a> {
    fn from(state: AgentState<'a>) -> Self {
        Self {
            environment: state.environment,
            conversation: state.conversation,
            notes: state.notes,
            receiver: state.receiver,
            room: state.room,
        }
    }
}

impl Packer<'_> {
    /// The project, whole if it fits and else what is near the task, with the task at its end. A budget that the user
    /// set is filled.
    pub fn opening(&self, task: &str, focus: Places, covered: &[String]) -> Result<String, AgentError> {
        let (budget, extent) =
            self.environment.limits.budget.map_or((self.room.tokens, Extent::Relevant), |it| (it, Extent::Budget));
        self.packed(Purpose { task, words: task, focus, budget, extent }, covered)
    }

    /// `covered` are the paths that reach the model in another way.
    pub fn packed(&self, purpose: Purpose, covered: &[String]) -> Result<String, AgentError> {
        let Purpose { task, words, focus, budget, extent } = purpose;
        let request = PackRequest { task: Some(task), ..Self::request(words, focus, extent, covered) };
        let pack = self.pack_within(request, budget)?;
        let mut notes = self.notes.lock();
        (notes.packed, notes.partial) = Default::default();
        notes.saw_all =
            pack.files.iter().all(|file| file.shown != Shown::Parts && file.reason() != Some(&Reason::Budget));
        drop(notes);
        pack.files.iter().for_each(|file| _ = self.note_shown(file));
        self.announce_pack(&pack, pack.files.iter(), pack.whole().tokens());
        Ok(without_keys(&pack.whole().text()).into_owned())
    }

    /// The files, lines and declarations that a later message names and the model has not been shown.
    pub fn newly_named(&self, words: &str, focus: Places, covered: &[String]) -> Result<String, AgentError> {
        if self.notes.lock().saw_all && focus.is_empty() {
            return Ok(String::new());
        }
        let request = PackRequest { rules: false, ..Self::request(words, focus, Extent::Named, covered) };
        let pack = self.pack_within(request, self.room.tokens / 2)?;
        let news = Vec::from_iter(pack.files.iter().filter(|file| self.note_shown(file)));
        if news.is_empty() {
            return Ok(String::new());
        }
        self.announce_pack(&pack, news.iter().copied(), news.iter().map(|file| file.tokens()).sum());
        let note = if news.iter().any(|file| file.shown == Shown::Parts) { PARTS_NOTE } else { "" };
        Ok(format!("## More files\n{note}\n{}", String::from_iter(news.iter().map(|file| file.section()))))
    }

    fn request<'a>(words: &'a str, focus: Places, extent: Extent, covered: &[String]) -> PackRequest<'a> {
        let selection = Selection { exclude: unpacked(covered), ..Selection::default() };
        PackRequest { selection, topic: Some(words), focus, extent, guide: false, ..PackRequest::default() }
    }

    fn pack_within(&self, request: PackRequest, budget: usize) -> Result<Pack, AgentError> {
        let workspace = self.environment.session.workspace()?;
        let pack = |budget| context::pack(&workspace, &PackRequest { budget: Some(budget), ..request.clone() });
        Ok(match pack(budget) {
            // The task and the rules go out whatever they cost.
            Err(ContextError::OverBudget { needed, .. }) => pack(needed + budget / 2),
            pack => pack,
        }?)
    }

    fn announce_pack<'a>(&self, pack: &Pack, shown: impl Iterator<Item = &'a File> + Clone, tokens: usize) {
        let count = |how: Shown| shown.clone().filter(|file| file.shown == how).count();
        let (whole, parts) = (count(Shown::Whole), count(Shown::Parts));
        self.receiver.event(Event::Packed { whole, parts, files: pack.files.len(), tokens });
    }

    /// Takes in the files that the model asked to see.
    pub fn note_asked(&self, files: &[File]) {
        files.iter().for_each(|file| _ = self.note_shown(file));
        let paths = BTreeSet::from_iter(files.iter().map(|file| file.path.as_str()));
        let paths = Vec::from_iter(paths).join(", ");
        self.receiver.event(Event::Notice { text: &format!("the model asked to see more, and is shown: {paths}") });
    }

    /// Returns whether it shows lines that the model had not been shown.
    fn note_shown(&self, file: &File) -> bool {
        let mut notes = self.notes.lock();
        if !matches!(file.shown, Shown::Whole | Shown::Parts) || notes.packed.contains(&file.path) {
            return false;
        }
        notes.in_play.insert(file.path.clone());
        let earlier = notes.partial.remove(&file.path);
        if file.shown == Shown::Whole {
            return notes.packed.insert(file.path.clone());
        }
        let lines = line_hashes(&Lines::new(file.source().as_bytes().to_vec().into()));
        let unseen = earlier.map_or_else(|| (0..lines.len()).into(), |it| it.gaps.follow(&it.lines, &lines));
        let gaps = unseen.without(&file.rows);
        let is_news = gaps != unseen;
        notes.partial.insert(file.path.clone(), Partial { lines, gaps });
        is_news
    }

    /// For the files that a patch may edit, what packs and tools have shown of them.
    pub fn shown_parts(&self, patch: &str) -> BTreeMap<String, ShownPart> {
        let results = self.conversation.messages().iter().filter(|message| !matches!(message, Message::Assistant(_)));
        // Whichever tool printed a line, and with whatever in front of it, the model has seen it. Packs do not count,
        // since a line that they show may have a twin in a gap.
        let texts = results.map(Message::text).filter(|text| !text.contains(PARTS_NOTE));
        let told = Vec::from_iter(texts).join("\n");
        let shown_part = |(path, partial): (&String, &Partial)| {
            let bytes = fs::read(self.environment.session.worktree.root().join(path)).ok()?;
            let text = decode_file(bytes.into(), || None).ok()?.0;
            let lines =
                Lines::new(crate::secrets::mask_file(path, &String::from_utf8_lossy(&text)).into_owned().into());
            let is_unseen = |row: &usize| memchr::memmem::find(told.as_bytes(), trim(lines.line(*row))).is_none();
            let part = partial.gaps.shown_part(&partial.lines, &line_hashes(&lines));
            let gaps = RowSet::from_iter(part.gaps.into_iter().flatten().filter(is_unseen).map(|row| row..row + 1));
            Some((path.clone(), ShownPart { gaps: gaps.ranges().collect(), lines: part.lines }))
        };
        let is_named = |(path, _): &(&String, &Partial)| path.rsplit('/').next().is_some_and(|it| patch.contains(it));
        self.notes.lock().partial.iter().filter(is_named).filter_map(shown_part).collect()
    }

    /// These lines, and those that the model changed or read last.
    pub fn with_worked_lines(&self, mut places: Places) -> Result<Places, AgentError> {
        let start = self.environment.session.record().start.clone();
        let changes = unified(&self.environment.session.diffs_since(&start)?);
        for (path, rows) in changed_places(&String::from_utf8_lossy(&changes)).into_iter().chain(self.latest_reads()) {
            places.entry(path).or_default().extend(rows.ranges());
        }
        Ok(places)
    }

    fn latest_reads(&self) -> Places {
        #[derive(Deserialize)]
        struct ReadCall {
            path: String,
            line: Option<usize>,
            count: Option<usize>,
        }
        let replies = self.conversation.history().rev().filter_map(|(_, message)| match message {
            Message::Assistant(reply) => Some(reply),
            _ => None,
        });
        let reads = replies.flat_map(|reply| {
            let calls = reply.calls.iter().filter(|call| call.name == READ);
            let by_text = patch::read(&reply.text, None).asks.into_iter().filter(|ask| matches!(ask, Ask::Read(_)));
            let path = |ask: Ask| ask.value().split(['#', ':']).next().unwrap_or_default().into();
            let by_text = by_text.map(move |ask| ReadCall { path: path(ask), line: None, count: None });
            calls.filter_map(|call| serde_json::from_str(&call.arguments).ok()).chain(by_text)
        });
        let mut places = Places::new();
        for ReadCall { path, line, count } in reads.take(KEPT_READS) {
            let start = line.unwrap_or(1).saturating_sub(1);
            let rows = start..start.saturating_add(count.unwrap_or(usize::MAX));
            places.entry(path.trim_start_matches("./").into()).or_default().add(rows);
        }
        places
    }
}
