//! Keeps the diagnostics up to date, on a thread of its own, so that parsing large files holds up no request.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, SystemTime};

use foldhash::HashMap;
use gen_lsp_types::{Diagnostic, PublishDiagnosticsParams, Uri};

use super::diagnose::diagnostics;
use super::document::OpenDocument;
use crate::plan::RelPath;

/// How often a patch's files are looked at. Few editors tell a server about files in other languages.
const POLL_INTERVAL: Duration = Duration::from_millis(500);

/// A document's new state. `None` closes it.
type DocumentChange = (Uri, Option<Arc<OpenDocument>>);

type Publish = Box<dyn Fn(PublishDiagnosticsParams) + Send>;

/// Once it is dropped, nothing more is published, though its thread may still be at work.
pub struct Watcher {
    changes: Sender<DocumentChange>,
    publish: Arc<Mutex<Option<Publish>>>,
}

impl Watcher {
    pub fn start(publish: impl Fn(PublishDiagnosticsParams) + Send + 'static) -> Self {
        let (sender, changes) = mpsc::channel();
        let publish: Arc<Mutex<Option<Publish>>> = Arc::new(Mutex::new(Some(Box::new(publish))));
        let watcher = Self { changes: sender, publish: publish.clone() };
        thread::spawn(move || {
            watch(&changes, &|diagnostics| {
                if let Some(publish) = &*publish.lock().unwrap_or_else(PoisonError::into_inner) {
                    publish(diagnostics);
                }
            });
        });
        watcher
    }

    pub fn follow(&self, uri: Uri, document: Option<Arc<OpenDocument>>) {
        _ = self.changes.send((uri, document));
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        *self.publish.lock().unwrap_or_else(PoisonError::into_inner) = None;
    }
}

/// `None` for a file that does not exist.
type TimeAndSize = Option<(SystemTime, u64)>;

fn time_and_size(path: &Path) -> TimeAndSize {
    path.metadata().ok().and_then(|it| Some((it.modified().ok()?, it.len())))
}

/// Parsing the results can take long, so the next keystroke does not wait for it.
enum Parse {
    Due,
    Running(JoinHandle<Vec<Diagnostic>>),
    Done,
}

struct Watched {
    document: Arc<OpenDocument>,
    /// Its files as they were last seen. `None` if the document has changed since.
    files: Option<Vec<(PathBuf, TimeAndSize)>>,
    parser: Parse,
    /// What only the parser found. It stays up until the parser has run again, and so does not flicker.
    from_parser: Vec<Diagnostic>,
    quick: Vec<Diagnostic>,
}

fn watch(changes: &Receiver<DocumentChange>, publish: &dyn Fn(PublishDiagnosticsParams)) {
    let mut watched = HashMap::<Uri, Watched>::default();
    loop {
        // The parser runs only in a pause of the typing.
        let pause =
            if watched.values().all(|it| matches!(it.parser, Parse::Done)) { POLL_INTERVAL } else { POLL_INTERVAL / 8 };
        let first = match changes.recv_timeout(pause) {
            Err(RecvTimeoutError::Disconnected) => return,
            first => first.ok(),
        };
        let is_pause = first.is_none();
        for (uri, document) in first.into_iter().chain(changes.try_iter()) {
            let from_parser = watched.remove(&uri).map(|old| old.from_parser).unwrap_or_default();
            match document {
                Some(document) => {
                    watched
                        .insert(uri, Watched { document, files: None, parser: Parse::Due, from_parser, quick: vec![] });
                }
                None => publish(PublishDiagnosticsParams::new(uri, None, Vec::new())),
            }
        }
        watched.values_mut().filter_map(|it| it.refresh(is_pause)).for_each(publish);
    }
}

impl Watched {
    /// The diagnostics, if they have to be sent again.
    fn refresh(&mut self, may_parse: bool) -> Option<PublishDiagnosticsParams> {
        if self.files.as_ref().is_none_or(|files| files.iter().any(|(path, seen)| time_and_size(path) != *seen)) {
            self.files = Some(self.look_at_files());
            (self.quick, self.parser) = (diagnostics(&self.document, false), Parse::Due);
        } else {
            let found = self.parsed(may_parse)?.into_iter().filter(absent_from(&self.quick)).collect();
            if std::mem::replace(&mut self.from_parser, found) == self.from_parser {
                return None;
            }
        }
        let is_new = absent_from(&self.quick);
        let all = self.quick.iter().chain(self.from_parser.iter().filter(|it| is_new(it))).cloned();
        Some(PublishDiagnosticsParams::new(self.document.uri.clone(), Some(self.document.version), all.collect()))
    }

    fn parsed(&mut self, may_start: bool) -> Option<Vec<Diagnostic>> {
        self.parser = match std::mem::replace(&mut self.parser, Parse::Done) {
            Parse::Running(thread) if thread.is_finished() => return thread.join().ok(),
            Parse::Due if may_start => {
                let document = self.document.clone();
                Parse::Running(thread::spawn(move || diagnostics(&document, true)))
            }
            unchanged => unchanged,
        };
        None
    }

    fn look_at_files(&self) -> Vec<(PathBuf, TimeAndSize)> {
        let patch = self.document.patch();
        let Some(trial) = self.document.trial(&patch, None) else { return Vec::new() };
        let found = trial.plan.edits.iter().filter_map(|edit| Some(edit.path.as_ref()?.as_str()));
        let mut paths: Vec<&str> = found.chain(patch.files.iter().map(|file| &*file.path)).collect();
        paths.sort_unstable();
        paths.dedup();
        let paths = paths.into_iter().filter_map(|path| RelPath::new(path).ok());
        paths
            .map(|path| trial.workspace.root().join(path.as_str()))
            .map(|path| (path.clone(), time_and_size(&path)))
            .collect()
    }
}

fn absent_from(known: &[Diagnostic]) -> impl Fn(&Diagnostic) -> bool {
    let mut by_line = HashMap::<u32, Vec<&Diagnostic>>::default();
    known.iter().for_each(|it| by_line.entry(it.range.start.line).or_default().push(it));
    move |it| by_line.get(&it.range.start.line).is_none_or(|known| !known.contains(&it))
}
