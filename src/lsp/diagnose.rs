//! Diagnostics. They have a thread of their own, so that parsing large files holds up no request.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, SystemTime};

use foldhash::HashMap;
use lsp_types::{
    Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity as Severity, DiagnosticTag, NumberOrString,
    PublishDiagnosticsParams, Url,
};

use super::document::{Document, location};
use crate::ops::{self, Job};
use crate::patch::{FaultKind, Patch, Span};
use crate::plan::{Cause, Options, Plan, Refusal, RelPath, Status};
use crate::workspace::{Error, Workspace};

/// How often a patch's files are looked at. Few editors tell a server about files in other languages.
const PULSE: Duration = Duration::from_millis(500);

/// A document's new state. `None` closes it.
type Change = (Url, Option<Arc<Document>>);

pub struct Watcher(Sender<Change>);

impl Watcher {
    pub fn start(publish: impl Fn(PublishDiagnosticsParams) + Send + 'static) -> Self {
        let (sender, changes) = mpsc::channel();
        thread::spawn(move || watch(&changes, &publish));
        Self(sender)
    }

    pub fn follow(&self, uri: Url, document: Option<Arc<Document>>) {
        _ = self.0.send((uri, document));
    }
}

type Look = Option<(SystemTime, u64)>;

fn look(path: &Path) -> Look {
    path.metadata().ok().and_then(|it| Some((it.modified().ok()?, it.len())))
}

/// Parsing the results can take long, so the next keystroke does not wait for it.
enum Parser {
    Due,
    Running(JoinHandle<Vec<Diagnostic>>),
    Done,
}

struct Watched {
    document: Arc<Document>,
    /// Its files as they were last seen. `None` if the document has changed since.
    files: Option<Vec<(PathBuf, Look)>>,
    parser: Parser,
    /// What only the parser found. It stays up until the parser has run again, and so does not flicker.
    from_parser: Vec<Diagnostic>,
    quick: Vec<Diagnostic>,
}

fn watch(changes: &Receiver<Change>, publish: &dyn Fn(PublishDiagnosticsParams)) {
    let mut watched = HashMap::<Url, Watched>::default();
    loop {
        // The parser runs only in a pause of the typing.
        let pause = if watched.values().all(|it| matches!(it.parser, Parser::Done)) { PULSE } else { PULSE / 8 };
        let first = match changes.recv_timeout(pause) {
            Err(RecvTimeoutError::Disconnected) => return,
            first => first.ok(),
        };
        let is_pause = first.is_none();
        for (uri, document) in first.into_iter().chain(changes.try_iter()) {
            let from_parser = watched.remove(&uri).map(|old| old.from_parser).unwrap_or_default();
            match document {
                Some(document) => {
                    watched.insert(
                        uri,
                        Watched { document, files: None, parser: Parser::Due, from_parser, quick: vec![] },
                    );
                }
                None => publish(PublishDiagnosticsParams::new(uri, Vec::new(), None)),
            }
        }
        watched.values_mut().filter_map(|it| it.refresh(is_pause)).for_each(publish);
    }
}

impl Watched {
    /// The diagnostics, if they have to be sent again.
    fn refresh(&mut self, may_parse: bool) -> Option<PublishDiagnosticsParams> {
        if self.files.as_ref().is_none_or(|files| files.iter().any(|(path, seen)| look(path) != *seen)) {
            self.files = Some(self.look_at_files());
            (self.quick, self.parser) = (diagnostics(&self.document, false), Parser::Due);
        } else {
            let found = self.parsed(may_parse)?.into_iter().filter(absent_from(&self.quick)).collect();
            if std::mem::replace(&mut self.from_parser, found) == self.from_parser {
                return None;
            }
        }
        let is_new = absent_from(&self.quick);
        let all = self.quick.iter().chain(self.from_parser.iter().filter(|it| is_new(it))).cloned();
        Some(PublishDiagnosticsParams::new(self.document.uri.clone(), all.collect(), Some(self.document.version)))
    }

    fn parsed(&mut self, may_start: bool) -> Option<Vec<Diagnostic>> {
        self.parser = match std::mem::replace(&mut self.parser, Parser::Done) {
            Parser::Running(thread) if thread.is_finished() => return thread.join().ok(),
            Parser::Due if may_start => {
                let document = self.document.clone();
                Parser::Running(thread::spawn(move || diagnostics(&document, true)))
            }
            unchanged => unchanged,
        };
        None
    }

    fn look_at_files(&self) -> Vec<(PathBuf, Look)> {
        let patch = self.document.patch();
        let Some(sketch) = self.document.sketch(&patch, None) else { return Vec::new() };
        let found = sketch.plan.edits.iter().filter_map(|edit| Some(edit.path.as_ref()?.as_str()));
        let mut paths: Vec<&str> = found.chain(patch.files.iter().map(|file| &*file.path)).collect();
        paths.sort_unstable();
        paths.dedup();
        let paths = paths.into_iter().filter_map(|path| RelPath::new(path).ok());
        paths.map(|path| sketch.workspace.root().join(path.as_str())).map(|path| (path.clone(), look(&path))).collect()
    }
}

fn absent_from(known: &[Diagnostic]) -> impl Fn(&Diagnostic) -> bool {
    let mut by_line = HashMap::<u32, Vec<&Diagnostic>>::default();
    known.iter().for_each(|it| by_line.entry(it.range.start.line).or_default().push(it));
    move |it| by_line.get(&it.range.start.line).is_none_or(|known| !known.contains(&it))
}

fn diagnostics(document: &Document, parse_all: bool) -> Vec<Diagnostic> {
    let mut patch = document.patch();
    let mut all = Vec::new();
    // An empty file is no mistake yet.
    for fault in
        std::mem::take(&mut patch.faults).iter().filter(|it| it.kind != FaultKind::NoEdit || !document.text.is_empty())
    {
        let message = format!("{}\n{}", fault.kind, fault.kind.help());
        all.push(diagnostic(document, &fault.span, Severity::ERROR, fault.kind.code(), message));
    }
    for slip in &patch.slips {
        all.push(diagnostic(document, &slip.span, Severity::HINT, slip.kind.code(), slip.kind.to_string()));
    }
    match against_files(document, &patch, parse_all) {
        Ok(found) => all.extend(found),
        Err(error) => all.push(diagnostic(document, &(0..0), Severity::ERROR, error.code(), error.to_string())),
    }
    all
}

fn against_files(document: &Document, patch: &Patch<'_>, parse_all: bool) -> Result<Vec<Diagnostic>, Error> {
    let workspace = document.workspace()?;
    let plan = ops::plan(&workspace, patch, &Options { parse_all, force: !parse_all, ..document.options(&workspace) })?;
    if let Some(number) = if plan.refusals.is_empty() { None } else { recorded(document, &workspace, patch)? } {
        let message = format!("this patch is applied already, as number {number} of `ap log`");
        let first = patch.directives.first().cloned().unwrap_or_default();
        return Ok(vec![diagnostic(document, &first, Severity::HINT, "applied-already", message)]);
    }
    let refusals = plan.refusals.iter().filter(|it| !matches!(it.cause, Cause::Unreadable(_)));
    let mut all: Vec<_> = refusals.map(|refusal| refused(document, &workspace, &plan, refusal)).collect();
    for edit in &plan.edits {
        for repair in &edit.repairs {
            let action = document.line_at(edit.span.start);
            all.push(diagnostic(document, &action, Severity::WARNING, repair.code(), format!("repaired: {repair}")));
        }
        if edit.status == Status::Done {
            let message = "this edit is applied already".into();
            let done = diagnostic(document, &edit.span, Severity::HINT, "applied-already", message);
            all.push(Diagnostic { tags: Some(vec![DiagnosticTag::UNNECESSARY]), ..done });
        }
    }
    Ok(all)
}

/// The history knows that a patch was applied even where the files cannot show it.
fn recorded(document: &Document, workspace: &Workspace, patch: &Patch<'_>) -> Result<Option<u64>, Error> {
    if !workspace.root().join(".ap/state").exists() {
        return Ok(None);
    }
    let options = Options { force: true, ..document.options(workspace) };
    Ok(Job { text: &document.text, patch, options: &options, partial: false }
        .prepare(workspace, &workspace.lock()?)?
        .recorded)
}

fn refused(document: &Document, workspace: &Workspace, plan: &Plan, refusal: &Refusal) -> Diagnostic {
    let path = refusal.edit.and_then(|number| plan.edits.get(number - 1)?.path.as_ref());
    let related = refusal.excerpts.iter().filter_map(|excerpt| {
        let line = excerpt.rows().find(|(row, _)| *row == excerpt.focus.start).map_or("", |(_, line)| line.trim());
        Some(DiagnosticRelatedInformation {
            location: location(workspace, path?, &excerpt.focus)?,
            message: line.into(),
        })
    });
    let message = format!("{}\n{}", refusal.cause, refusal.cause.help());
    let plain = diagnostic(document, &refusal.span, Severity::ERROR, refusal.cause.code(), message);
    Diagnostic { related_information: Some(related.collect()), ..plain }
}

fn diagnostic(document: &Document, span: &Span, severity: Severity, code: &str, message: String) -> Diagnostic {
    let code = Some(NumberOrString::String(code.into()));
    Diagnostic::new(document.range(span), Some(severity), code, Some("ap".into()), message, None, None)
}
