//! What goes to the model beside the user's words: files, sources, rules, images and the diff under review.
//!
//! Each only adds to the end of the conversation.

pub mod digest;
pub mod images;
pub mod mentions;
pub mod packing;
pub mod review;
mod rules;
mod snapshots;
pub mod sources;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

pub use images::Attachment;
pub use rules::RuleCost;
pub use sources::{Origin, Source};

use super::library::{self, Library, profile};
use super::mode::Powers;
use super::notes::Notes;
use super::run::aside::Aside;
use super::tools::Tool;
use super::{Agent, AgentError, Session};
use crate::context::{Places, RULES_FOLDER, Strictness, escape_glob};
use crate::model::{Message, without_keys};

/// One agent's part of the steering.
pub struct Steering {
    pub library: Arc<Library>,
    /// Kept up to date with the conversation, once a front end has asked for it.
    pub aside: Option<Arc<Aside>>,
    /// What modes choose their tools from, beside those made here.
    pub toolbox: Vec<Arc<dyn Tool>>,
    /// The most that its parent allows.
    pub ceiling: Powers,
    /// 0 for the agent that the user talks to.
    pub depth: usize,
    /// Whether a failing check is not yet the model's to mend.
    pub defers_checks: bool,
    pub notes: Mutex<Notes>,
}

impl Steering {
    /// For the session's own agent, which goes on where it was.
    pub fn open(library: Library, toolbox: Vec<Arc<dyn Tool>>, session: &Session) -> Result<Self, AgentError> {
        Ok(Self::new(library.into(), toolbox, Notes::load(session)?))
    }

    pub fn new(library: Arc<Library>, toolbox: Vec<Arc<dyn Tool>>, notes: Notes) -> Self {
        let (ceiling, notes) = (Powers::default(), notes.into());
        Self { library, aside: None, toolbox, ceiling, depth: 0, defers_checks: false, notes }
    }

    /// The mode that a session was last in, and whether its model is `auto`.
    pub fn saved(session: &Session) -> Result<(String, bool), AgentError> {
        Notes::load(session).map(|notes| (notes.mode, notes.is_auto))
    }

    pub fn notes(&self) -> MutexGuard<'_, Notes> {
        self.notes.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Agent {
    /// The user's words, with all that goes before them.
    pub fn compose(&mut self, words: &str, is_first: bool) -> Result<Message, AgentError> {
        self.steering.notes().note_paths_in(words);
        self.route_message(words, is_first)?;
        let (images, seen) = self.take_attachments(words)?;
        let mut snapshots = self.take_snapshots(words)?;
        let has_project = is_first && self.mode.name != profile::VISION;
        let (review, mut changed) = self.briefing(words)?;
        let session = &self.environment.session;
        let mentioned = mentions::mentioned_files(words, &[session.worktree.root(), &session.checkout]);
        mentioned.iter().for_each(|path| changed.entry(path.clone()).or_default().add(0..usize::MAX));
        let (opening, named) = match has_project {
            true => (Some(self.opening(words, changed, &snapshots.covered)?), String::new()),
            false if is_first => (None, String::new()),
            false => (None, self.newly_named(words, changed, &snapshots.covered)?),
        };
        let is_shown = |path: &&String| {
            let notes = self.steering.notes();
            notes.packed.contains(*path) || notes.partial.contains_key(*path) || snapshots.covered.contains(path)
        };
        for path in mentioned.iter().filter(|path| !is_shown(path) && images.is_empty()) {
            self.emit(super::Event::Notice {
                text: &format!("{path} is not shown: it is ignored, withheld or not text"),
            });
        }
        let sources = self.show_snapshots(&mut snapshots);
        if is_first {
            self.settle_system_rules();
        }
        let before = [named, sources, review, seen, self.recite(Strictness::UserMessage)].concat();
        let text = match opening {
            Some(opening) => before_task(&opening, words, &before),
            None => before + words,
        };
        Ok(Message::User { text: without_keys(&text).into_owned(), images })
    }

    /// The message that a compaction leaves. `pack` takes the lines under review, and the paths to leave out.
    pub fn recompose(
        &self,
        digest: &str,
        pack: impl FnOnce(Places, &[String]) -> Result<String, AgentError>,
    ) -> Result<String, AgentError> {
        self.steering.notes().reset();
        let words = self.conversation.last_asked().unwrap_or_default();
        let mut snapshots = self.take_snapshots(words)?;
        let (review, changed) = self.briefing(words)?;
        let packed = pack(changed, &snapshots.covered)?;
        self.settle_system_rules();
        let before = [self.show_snapshots(&mut snapshots), review, self.recite(Strictness::UserMessage)];
        self.save_notes()?;
        Ok(without_keys(&before_task(&packed, digest, &before.concat())).into_owned())
    }

    /// Globs for what a pack leaves out: rules, modes and skills reach the model in their own ways.
    pub fn unpacked(covered: &[String]) -> Vec<String> {
        let folders = [RULES_FOLDER].into_iter().chain(library::MODE_FOLDERS).chain(library::SKILL_FOLDERS);
        let folders = folders.chain(library::COMMAND_FOLDERS);
        folders.chain(covered.iter().map(String::as_str)).map(|path| format!("/{}", escape_glob(path))).collect()
    }

    /// Rules hold from now on for these files.
    pub fn note_in_play(&self, paths: impl IntoIterator<Item: Into<String>>) {
        self.steering.notes().in_play.extend(paths.into_iter().map(Into::into));
    }

    pub fn before_request(&mut self) -> Result<(), AgentError> {
        self.tell_new_rules()?;
        self.steering.notes().last_request = Some(SystemTime::now());
        self.update_aside();
        self.save_notes()
    }

    /// What follows each tool's result.
    pub fn after_result(&self) -> String {
        match self.recite(Strictness::ToolCall).trim_end() {
            "" => String::new(),
            rules => format!("\n\n{rules}"),
        }
    }

    /// A subagent's notes end with it.
    pub fn save_notes(&self) -> Result<(), AgentError> {
        if self.steering.depth == 0 { self.steering.notes().save(&self.environment.session) } else { Ok(()) }
    }
}

/// Puts a text in front of the task that ends a pack.
fn before_task(pack: &str, task: &str, text: &str) -> String {
    let (files, task) = pack.split_at(pack.rfind(&format!("## Task\n\n{}", task.trim_end())).unwrap_or(0));
    [files, text, task].concat()
}
