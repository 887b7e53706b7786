//! Documents and tables that the history holds once, as snapshots: the user's pins, and automatic ones.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

use super::SteeringError;
use super::library::read_text;
use super::notes::{self, Snapshot};
use super::review::fenced;
use crate::agent::changes::slashed;
use crate::agent::{Agent, AgentError, Event};
use crate::context::{self, Excerpt, Globs, Reason, Selection, count_tokens, excerpt, nearness};

const USUAL_COUNT: usize = 5;
pub(super) const MAX_COUNT: usize = 10;
const MAX_TOKENS: usize = 10_000;
/// Of a snapshot's heading and fences, beside its path.
const FRAME_TOKENS: usize = 64;
/// The share of a message's words that makes a document useful to it. One in its name is enough.
const NEAR_ENOUGH: f64 = 0.4;
const DOCUMENTS: [&str; 7] = ["*.md", "*.mdx", "*.rst", "*.adoc", "*.txt", "*.csv", "*.tsv"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// Pinned for this chat.
    Chat,
    /// Pinned for all chats of this mode.
    Agent,
    Automatic,
}

#[derive(Debug, Clone, Serialize)]
pub struct Source {
    /// From the root, or absolute for a file outside the project.
    pub path: String,
    pub origin: Origin,
    /// There are none until it is in the history.
    pub tokens: Option<usize>,
    pub part: Option<String>,
}

/// Snapshots that are taken and not yet shown.
#[derive(Default)]
pub(super) struct Taken {
    pub fresh: Vec<(Source, Snapshot, String)>,
    /// The files that a pack need not show.
    pub covered: Vec<String>,
}

/// The pins of each mode.
type AgentPins = BTreeMap<String, Vec<String>>;

fn is_document(path: &str) -> bool {
    Globs::new(&DOCUMENTS.map(String::from)).is_ok_and(|globs| globs.matches(path))
}

impl Agent {
    /// The pins first.
    pub fn sources(&self) -> Result<Vec<Source>, AgentError> {
        let agents = notes::load::<AgentPins>(&self.pins_file())?.and_then(|mut all| all.remove(&self.mode.name));
        let (notes, mut sources) = (self.steering.notes(), Vec::<Source>::new());
        let lists = [
            (Origin::Agent, &agents.unwrap_or_default()),
            (Origin::Chat, &notes.pins),
            (Origin::Automatic, &notes.automatic),
        ];
        for (origin, path) in lists.iter().flat_map(|(origin, paths)| paths.iter().map(|path| (*origin, path))) {
            if sources.len() < MAX_COUNT && sources.iter().all(|source| source.path != *path) {
                let (tokens, part) = notes.snapshots.get(path).map(|it| (it.tokens, it.part.clone())).unzip();
                sources.push(Source { path: path.clone(), origin, tokens, part: part.flatten() });
            }
        }
        Ok(sources)
    }

    /// Takes a path from the current folder. Its snapshot goes out with the next message.
    pub fn pin(&self, typed: &Path, for_agent: bool) -> Result<String, AgentError> {
        let path = self.source_path(typed);
        self.read_source(&path, true).map_err(|why| SteeringError::file(&typed.to_string_lossy(), why))?;
        let is_other_pin = |source: &&Source| source.origin != Origin::Automatic && source.path != path;
        if self.sources()?.iter().filter(is_other_pin).count() >= MAX_COUNT {
            return Err(SteeringError::TooManySources(MAX_COUNT).into());
        }
        let add = |pins: &mut Vec<String>| pins.extend((!pins.contains(&path)).then(|| path.clone()));
        if for_agent {
            self.change_agent_pins(add)?
        } else {
            add(&mut self.steering.notes().pins)
        }
        self.steering.notes().removed.remove(&path);
        self.save_notes().map(|()| path)
    }

    /// Removes a source of any origin. Only the user can bring it back.
    pub fn unpin(&self, typed: &Path) -> Result<String, AgentError> {
        let sources = self.sources()?;
        let spellings = [self.source_path(typed), typed.to_string_lossy().into_owned()];
        let source = spellings.iter().find_map(|path| sources.iter().find(|source| source.path == *path));
        let Source { path, origin, .. } = source.ok_or_else(|| SteeringError::NotASource(spellings[1].clone()))?;
        let remove = |paths: &mut Vec<String>| paths.retain(|other| other != path);
        if *origin == Origin::Agent {
            self.change_agent_pins(remove)?;
        }
        let mut notes = self.steering.notes();
        remove(&mut notes.pins);
        remove(&mut notes.automatic);
        notes.removed.insert(path.clone());
        drop(notes);
        self.save_notes().map(|()| path.clone())
    }

    /// Beside the sessions, where a repository cannot pin a file of the user's.
    fn pins_file(&self) -> PathBuf {
        self.desk.session.folder().with_file_name("pins.json")
    }

    fn change_agent_pins(&self, change: impl FnOnce(&mut Vec<String>)) -> Result<(), AgentError> {
        let (path, guard) = (self.pins_file(), self.pins_file().with_extension("guard"));
        let _lock = File::create(&guard).and_then(|file| file.lock().map(|()| file)).map_err(AgentError::at(guard))?;
        let mut pins: AgentPins = notes::load(&path)?.unwrap_or_default();
        change(pins.entry(self.mode.name.clone()).or_default());
        notes::save(&path, pins)
    }

    fn source_path(&self, typed: &Path) -> String {
        let root = &self.steering.library.root;
        let real = dunce::canonicalize(typed).or_else(|_| dunce::canonicalize(root.join(typed)));
        // What the session created is not in the checkout yet.
        let real = real.unwrap_or_else(|_| typed.components().filter(|it| it.as_os_str() != ".").collect());
        slashed(real.strip_prefix(root).unwrap_or(&real))
    }

    /// A pin is read where it changed last, since the user may edit it in the checkout while the session runs.
    pub(super) fn read_source(&self, path: &str, is_pinned: bool) -> Result<String, Reason> {
        let (checkout, worktree) = (self.steering.library.root.as_path(), self.desk.session.worktree.root());
        let changed = |root: &Path| root.join(path).metadata().and_then(|found| found.modified()).ok();
        match Path::new(path).parent().filter(|folder| folder.is_absolute()) {
            Some(folder) if is_pinned => read_text(folder, path),
            _ if is_pinned && changed(checkout) > changed(worktree) => read_text(checkout, path),
            _ => read_text(worktree, path),
        }
    }

    /// Adds the documents that are nearest the words, up to the usual count.
    fn choose_sources(&self, words: &str) -> Result<(), AgentError> {
        let sources = self.sources()?;
        if sources.len() >= USUAL_COUNT || self.mode.tools.is_empty() {
            return Ok(());
        }
        let mut exclude = Self::unpacked(&[]);
        exclude.extend(["AGENTS.md", "/.ap"].map(String::from));
        let selection = Selection { globs: DOCUMENTS.map(String::from).into(), exclude, ..Selection::default() };
        let request = context::Request { selection, guide: false, rules: false, count: false, ..Default::default() };
        let pack = context::pack(&self.desk.session.workspace()?, &request)?;
        let mut notes = self.steering.notes();
        let is_new = |path: &String| {
            [&notes.removed, &notes.dropped, &notes.packed].iter().all(|paths| !paths.contains(path))
                && sources.iter().all(|source| source.path != *path)
        };
        let is_useful = |file: &&context::File| {
            let name = Path::new(&file.path).file_stem().unwrap_or_default().to_string_lossy();
            words.contains(&file.path) || nearness(&name, words) > 0.0 || nearness(file.text(), words) >= NEAR_ENOUGH
        };
        let ranked = context::ranked(&pack.files, words).into_iter().map(|index| &pack.files[index]);
        let best = ranked.filter(|file| file.is_shown() && is_new(&file.path)).take(MAX_COUNT).filter(is_useful);
        let chosen = Vec::from_iter(best.take(USUAL_COUNT - sources.len()).map(|file| file.path.clone()));
        notes.automatic.extend(chosen);
        Ok(())
    }

    /// Snapshots for a user's message: of new sources, and after an idle time of those that have changed.
    pub(super) fn take_snapshots(&self, words: &str) -> Result<Taken, AgentError> {
        self.choose_sources(words)?;
        let idle = self.steering.notes().last_request.and_then(|time| time.elapsed().ok());
        let is_stale = idle.is_some_and(|idle| idle >= self.model().snapshot_life);
        let mut taken = self.snapshots_of(self.sources()?, words, is_stale);
        taken.covered.extend(self.steering.notes().removed.iter().filter(|path| is_document(path)).cloned());
        Ok(taken)
    }

    pub(super) fn snapshots_of(&self, wanted: Vec<Source>, words: &str, is_stale: bool) -> Taken {
        let mut waiting = Vec::new();
        for source in wanted.into_iter().filter(|source| is_stale || source.tokens.is_none()) {
            let known = self.steering.notes().snapshots.get(&source.path).map(|snapshot| snapshot.digest);
            match self.read_source(&source.path, source.origin != Origin::Automatic) {
                Ok(text) if known == Some(xxh3_64(text.as_bytes())) => {}
                Ok(text) => {
                    waiting.push((count_tokens(&text) + count_tokens(&source.path) + FRAME_TOKENS, source, text))
                }
                Err(why) => {
                    self.emit(Event::Notice { text: &format!("the source {} is left out: {why}", source.path) })
                }
            }
        }
        let budget = MAX_TOKENS.min(self.room() / 3);
        let mut room = budget.saturating_sub(self.tokens_held(|path| waiting.iter().all(|it| it.1.path != path)));
        // The pins go first, and the small ones among them, so that what one does not need is left for the rest.
        waiting.sort_by_key(|(tokens, source, _)| (source.origin == Origin::Automatic, *tokens));
        let mut taken = Taken::default();
        for (index, (tokens, source, text)) in waiting.iter().enumerate() {
            let is_automatic = source.origin == Origin::Automatic;
            let peers = waiting[index..].iter().filter(|it| (it.1.origin == Origin::Automatic) == is_automatic).count();
            // An automatic one leaves half for later pins, and a pin that must be cut anyway leaves a little.
            let spare = if is_automatic {
                budget / 2
            } else if *tokens > room / peers {
                room / 5
            } else {
                0
            };
            let share = (room.saturating_sub(spare) / peers).saturating_sub(count_tokens(&source.path) + FRAME_TOKENS);
            let Excerpt { text: shown, part } = excerpt(&source.path, text, words, share);
            if shown.is_empty() && part.is_some() {
                self.leave_out(source);
                continue;
            }
            let extent = part
                .as_ref()
                .map_or(String::new(), |part| format!(", in part: {part}; read the file before you patch it"));
            let age =
                if source.tokens.is_some() { "a new snapshot, which replaces the earlier one" } else { "a snapshot" };
            let block = format!("## Source {}\n({age}{extent})\n{}", source.path, fenced(&shown));
            let snapshot = Snapshot { tokens: count_tokens(&block), part, digest: xxh3_64(text.as_bytes()) };
            room = room.saturating_sub(snapshot.tokens);
            if snapshot.part.is_none() || (!is_automatic && is_document(&source.path)) {
                taken.covered.push(source.path.clone());
            }
            taken.fresh.push((source.clone(), snapshot, block));
        }
        taken
    }

    /// A pin waits for room, and an automatic source is given up.
    fn leave_out(&self, source: &Source) {
        if source.origin == Origin::Automatic {
            self.steering.notes().automatic.retain(|path| *path != source.path);
        } else {
            let text =
                format!("the sources have no room for {}: /unpin one, or /compact to share it anew", source.path);
            self.emit(Event::Notice { text: &text });
        }
    }

    /// The tokens of those snapshots that count, among the present sources.
    fn tokens_held(&self, counts: impl Fn(&str) -> bool) -> usize {
        let notes = self.steering.notes();
        let is_present = |path: &String| !notes.removed.contains(path) && !notes.dropped.contains(path);
        notes.snapshots.iter().filter(|(path, _)| is_present(path) && counts(path)).map(|(_, it)| it.tokens).sum()
    }

    /// Their text, which from now on counts as part of the history.
    pub(super) fn show_snapshots(&self, taken: &mut Taken) -> String {
        let (mut notes, mut text) = (self.steering.notes(), String::new());
        for (source, snapshot, block) in taken.fresh.drain(..) {
            if source.origin == Origin::Automatic && snapshot.part.is_some() && notes.packed.contains(&source.path) {
                // The pack had room for all of it.
                notes.automatic.retain(|path| *path != source.path);
                continue;
            }
            notes.in_play.insert(source.path.clone());
            notes.snapshots.insert(source.path, snapshot);
            text += &block;
        }
        text
    }
}
