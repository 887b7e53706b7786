//! Which documents and tables are kept in view: the user's pins, and automatic ones.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde::Serialize;

use crate::agent::SteeringError;
use crate::agent::library::{read_text, unpacked};
use crate::agent::notes::{self, NoteStore};
use crate::agent::state::AgentState;
use crate::agent::withheld::is_hidden;
use crate::agent::{AgentError, Environment, Mode};
use crate::context::{self, Globs, Reason, Selection, nearness};
use crate::plan::slashed;

const USUAL_COUNT: usize = 5;
pub const MAX_COUNT: usize = 10;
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

/// The pins of each mode.
type AgentPins = BTreeMap<String, Vec<String>>;

pub fn is_document(path: &str) -> bool {
    static GLOBS: LazyLock<Globs> =
        LazyLock::new(|| Globs::new(&DOCUMENTS.map(String::from)).expect("the globs are valid"));
    GLOBS.matches(path)
}

/// The list of sources, as the user and the model change it.
pub struct Sources<'a> {
    environment: &'a Environment,
    mode: &'a Mode,
    notes: &'a NoteStore,
}

impl<'a> From<AgentState<'a>> for Sources<'a> {
    fn from(state: AgentState<'a>) -> Self {
        Self { environment: state.environment, mode: state.mode, notes: state.notes }
    }
}

impl Sources<'_> {
    /// The pins first.
    pub fn list(&self) -> Result<Vec<Source>, AgentError> {
        let agents = notes::load::<AgentPins>(&self.pins_file())?.and_then(|mut all| all.remove(&self.mode.name));
        let (notes, mut sources) = (self.notes.lock(), Vec::<Source>::new());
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
        self.read(&path, true).map_err(|why| SteeringError::file(&typed.to_string_lossy(), why))?;
        let is_other_pin = |source: &&Source| source.origin != Origin::Automatic && source.path != path;
        if self.list()?.iter().filter(is_other_pin).count() >= MAX_COUNT {
            return Err(SteeringError::TooManySources(MAX_COUNT).into());
        }
        let add = |pins: &mut Vec<String>| pins.extend((!pins.contains(&path)).then(|| path.clone()));
        if for_agent {
            self.change_agent_pins(add)?
        } else {
            add(&mut self.notes.lock().pins)
        }
        self.notes.lock().removed.remove(&path);
        self.notes.save().map(|()| path)
    }

    /// Removes a source of any origin. Only the user can bring it back.
    pub fn unpin(&self, typed: &Path) -> Result<String, AgentError> {
        let sources = self.list()?;
        let spellings = [self.source_path(typed), typed.to_string_lossy().into_owned()];
        let source = spellings.iter().find_map(|path| sources.iter().find(|source| source.path == *path));
        let Source { path, origin, .. } = source.ok_or_else(|| SteeringError::NotASource(spellings[1].clone()))?;
        let remove = |paths: &mut Vec<String>| paths.retain(|other| other != path);
        if *origin == Origin::Agent {
            self.change_agent_pins(remove)?;
        }
        let mut notes = self.notes.lock();
        remove(&mut notes.pins);
        remove(&mut notes.automatic);
        notes.removed.insert(path.clone());
        drop(notes);
        self.notes.save().map(|()| path.clone())
    }

    /// The model's way to be rid of an automatic source.
    pub fn drop_automatic(&self, path: String) {
        let mut notes = self.notes.lock();
        notes.automatic.retain(|other| *other != path);
        notes.snapshots.remove(&path);
        notes.dropped.insert(path);
    }

    pub fn was_removed_by_user(&self, path: &str) -> bool {
        self.notes.lock().removed.contains(path)
    }

    /// Beside the sessions, where a repository cannot pin a file of the user's.
    fn pins_file(&self) -> PathBuf {
        self.environment.session.folder().with_file_name("pins.json")
    }

    fn change_agent_pins(&self, change: impl FnOnce(&mut Vec<String>)) -> Result<(), AgentError> {
        let (path, guard) = (self.pins_file(), self.pins_file().with_extension("guard"));
        let _lock = File::create(&guard).and_then(|file| file.lock().map(|()| file)).map_err(AgentError::at(guard))?;
        let mut pins: AgentPins = notes::load(&path)?.unwrap_or_default();
        change(pins.entry(self.mode.name.clone()).or_default());
        notes::save(&path, pins)
    }

    fn source_path(&self, typed: &Path) -> String {
        let root = &self.environment.session.checkout;
        let real = dunce::canonicalize(typed).or_else(|_| dunce::canonicalize(root.join(typed)));
        // What the session created is not in the checkout yet.
        let real = real.unwrap_or_else(|_| typed.components().filter(|it| it.as_os_str() != ".").collect());
        slashed(real.strip_prefix(root).unwrap_or(&real))
    }

    /// A pin is read where it changed last, since the user may edit it in the checkout while the session runs.
    pub fn read(&self, path: &str, is_pinned: bool) -> Result<String, Reason> {
        let (checkout, worktree) =
            (self.environment.session.checkout.as_path(), self.environment.session.worktree.root());
        if !Path::new(path).is_absolute() && is_hidden(checkout, path) {
            return Err(Reason::Secret);
        }
        let changed = |root: &Path| root.join(path).metadata().and_then(|found| found.modified()).ok();
        let folder = match Path::new(path).parent().filter(|folder| folder.is_absolute()) {
            Some(folder) if is_pinned => folder,
            _ if is_pinned && changed(checkout) > changed(worktree) => checkout,
            _ => worktree,
        };
        read_text(folder, path, &self.environment.secrets())
    }

    /// Adds the documents that are nearest the words, up to the usual count.
    pub fn choose(&self, words: &str) -> Result<(), AgentError> {
        let sources = self.list()?;
        if sources.len() >= USUAL_COUNT || self.mode.tools.is_empty() {
            return Ok(());
        }
        let mut exclude = unpacked(&[]);
        exclude.extend(context::INSTRUCTION_FILES.into_iter().chain(["/.ap"]).map(String::from));
        let selection = Selection { globs: DOCUMENTS.map(String::from).into(), exclude, ..Selection::default() };
        let request = context::PackRequest {
            selection,
            guide: false,
            rules: false,
            count: false,
            parts: false,
            ..Default::default()
        };
        let pack = context::pack(&self.environment.session.workspace()?, &request)?;
        let mut notes = self.notes.lock();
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
}
