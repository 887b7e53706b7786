//! Code actions. A correction is offered only after it was tried on a copy of the patch.

use std::collections::BTreeSet;
use std::ops::Range;

use bstr::ByteSlice;
use gen_lsp_types::{CodeAction, CodeActionKind, CodeActionResponse, Command, TextEdit, Uri, WorkspaceEdit};
use serde::{Deserialize, Serialize};

use super::complete::id_above;
use super::document::{DryRun, OpenDocument, touches};
use crate::ops::{Job, settle_commit, untested_note};
use crate::patch::{self, Action, Edit, Format, Locator, Patch, Span};
use crate::plan::{Cause, EditStatus, Options, Outcome, Plan, Refusal, RelPath};
use crate::syntax::{self, BlockKind, Language};
use crate::text::{Lines, Rows, indent, is_blank, trim};
use crate::workspace::{Error, Workspace};

pub const APPLY: &str = "ap.apply";

/// How far above a twin an anchor is looked for, and how many lines are tried.
const ANCHOR_REACH: usize = 400;
const ANCHOR_TRIES: usize = 3;

/// The argument of [`APPLY`].
#[derive(Serialize, Deserialize)]
pub struct ApplyArguments {
    pub uri: Uri,
    /// Numbers mean other edits in another version.
    pub version: i32,
    pub edits: Vec<usize>,
}

#[derive(Debug, thiserror::Error)]
enum NotApplied {
    #[error("{0} has unsaved changes. Save it, and apply again. Nothing was written.")]
    Unsaved(RelPath),
    #[error(transparent)]
    Workspace(#[from] Error),
}

/// The edit under the cursor.
struct Subject<'a> {
    document: &'a OpenDocument,
    patch: &'a Patch<'a>,
    number: usize,
    path: &'a str,
    edit: &'a Edit<'a>,
}

pub fn at(document: &OpenDocument, at: usize) -> Vec<CodeActionResponse> {
    let (patch, line) = (document.patch(), document.line_at(at));
    let mut actions = Vec::new();
    let mut choices = Vec::new();
    let here = patch.edits().find(|(_, file, edit)| touches(&file.path_span, at) || touches(&edit.span, line.end));
    if let Some((number, file, edit)) = here {
        if touches(&edit.span, line.end) {
            let subject = Subject { document, patch: &patch, number, path: &file.path, edit };
            if patch.format == Format::Ap {
                actions.extend(subject.corrections().into_iter().flatten().chain(subject.comment_out()));
            }
            choices.push(("Apply this edit".to_owned(), vec![number]));
        }
        let same_file = patch.edits().filter(|(_, other, _)| other.path == file.path);
        choices.push((format!("Apply the edits to {}", file.path), same_file.map(|(number, ..)| number).collect()));
    }
    choices.push(("Apply the whole patch".into(), patch.edits().map(|(number, ..)| number).collect()));
    let commands = choices.into_iter().filter(|_| patch.faults.is_empty()).map(|(title, edits)| {
        let choice = ApplyArguments { uri: document.uri.clone(), version: document.version, edits };
        Command { title, command: APPLY.into(), arguments: Some(vec![serde_json::json!(choice)]), tooltip: None }.into()
    });
    actions.into_iter().map(CodeActionResponse::from).chain(commands).collect()
}

/// Writes through the journal, as `ap apply` does. Gives what to tell the user.
pub fn apply(document: &OpenDocument, edits: &[usize]) -> Result<String, String> {
    let run = || -> Result<_, NotApplied> {
        let (workspace, patch) = (document.saved_workspace()?, document.patch());
        // Where this fails, the next run that commits tries again.
        let settled = settle_commit(&workspace, None).ok().flatten();
        let note = settled.map_or_else(String::new, |settled| format!("Note: {settled}. "));
        let mut skip: BTreeSet<usize> = (1..=patch.edits().count()).collect();
        edits.iter().for_each(|number| _ = skip.remove(number));
        let options = Options { skip, ..document.options(&workspace) };
        let job = Job { text: &document.text, patch: &patch, options: &options, partial: false };
        let (prepared, ending) =
            job.run(&workspace, &workspace.lock()?, |plan| require_saved(document, &workspace, plan))?;
        let told = prepared.findings("", ending).last_line();
        let untested = untested_note(workspace.root(), ending).map_or_else(String::new, |note| format!(" {note}"));
        let told = format!("{note}{}{untested}", anstream::adapter::strip_str(told.trim_end()));
        Ok(prepared
            .plan
            .refusals
            .first()
            .map_or(Ok(told.clone()), |first| Err(format!("{told} First: {}.", first.cause))))
    };
    run().unwrap_or_else(|error| Err(error.to_string()))
}

/// A write under an unsaved buffer would leave the user to choose between the patch and their own edits.
fn require_saved(document: &OpenDocument, workspace: &Workspace, plan: &Plan) -> Result<bool, NotApplied> {
    let chosen = plan.edits.iter().filter(|edit| edit.status != EditStatus::Skipped);
    let paths: Vec<_> = chosen.filter_map(|edit| edit.path.as_ref()).chain(plan.changes.paths()).collect();
    match document.unsaved_among(workspace, &paths) {
        Some(path) => Err(NotApplied::Unsaved(path)),
        None => Ok(true),
    }
}

fn comment_marks(patch: &Patch<'_>, edit: &Span) -> Vec<(Span, String)> {
    let [first, end] = [edit.start, edit.end].map(|at| patch.directives.partition_point(|it| it.start < at));
    patch.directives[first..end].iter().map(|directive| (directive.start..directive.start, "# ".into())).collect()
}

fn changing(document: &OpenDocument, changes: Vec<(Span, String)>) -> WorkspaceEdit {
    let edits = changes.into_iter().map(|(span, text)| TextEdit::new(document.range(&span), text));
    WorkspaceEdit { changes: Some([(document.uri.clone(), edits.collect())].into()), ..WorkspaceEdit::default() }
}

impl Subject<'_> {
    fn corrections(&self) -> Option<Vec<CodeAction>> {
        let trial = self.document.trial(self.patch, None)?;
        let refusal = trial.plan.refusals.iter().find(|refusal| refusal.edit == Some(self.number))?;
        let lines = trial.lines_of(self.number)?;
        let places = refusal.excerpts.iter().map(|excerpt| &excerpt.focus).filter(|rows| rows.end <= lines.count());
        let corrections = places.filter_map(|rows| match refusal.cause {
            Cause::NotFound(_) => self.take_nearest(refusal, &lines, rows),
            Cause::Ambiguous(..) => self.add_anchor(refusal, &lines, rows),
            _ => None,
        });
        Some(corrections.collect())
    }

    fn take_nearest(&self, refusal: &Refusal, lines: &Lines, rows: &Range<usize>) -> Option<CodeAction> {
        let texts: Option<Vec<&str>> = rows.clone().map(|row| lines.line(row).to_str().ok()).collect();
        let text = texts?.join(&self.line_break(refusal.span.start));
        let (_, refusals) = self.tried(&refusal.span, &text)?;
        let title = format!("Take the nearest match, at line {}", rows.start + 1);
        (!refusals.contains(&refusal.cause)).then(|| self.action(title, vec![(refusal.span.clone(), text)]))
    }

    fn add_anchor(&self, refusal: &Refusal, lines: &Lines, twin: &Range<usize>) -> Option<CodeAction> {
        let Action::Lines(edit) = &self.edit.action else { return None };
        let Locator::Text(snippet) = &edit.snippet else { return None };
        let value = edit.anchors.first().unwrap_or(snippet).span.start;
        let directive = self.patch.directives.iter().take_while(|directive| directive.start < value).last()?.start;
        let id = id_above(self.document, self.patch, directive);
        let next_twin = refusal.excerpts.iter().map(|it| it.focus.start).filter(|&start| start > twin.start).min();
        anchors(Language::of(self.path), lines, twin.start).take(ANCHOR_TRIES).find_map(|row| {
            let anchor = lines.line(row).to_str().ok()?;
            let text = format!("{id}anchor{}{anchor}{}", self.line_break(value), self.line_break(directive));
            let (outcome, _) = self.tried(&(directive..directive), &text)?;
            let rows = outcome.rows.filter(|_| outcome.status != EditStatus::Refused)?;
            let is_that_twin = rows.end > twin.start && next_twin.is_none_or(|next| rows.start < next);
            let title = format!("Take line {}: add the anchor `{:.60}`", twin.start + 1, anchor.trim());
            is_that_twin.then(|| self.action(title, vec![(directive..directive, text)]))
        })
    }

    fn comment_out(&self) -> Option<CodeAction> {
        let marks = comment_marks(self.patch, &self.edit.span);
        let mut text = self.document.text.clone();
        marks.iter().rev().for_each(|(at, mark)| text.insert_str(at.start, mark));
        let after = patch::read(&text, None);
        let copies = self.patch.edits().filter(|(.., edit)| edit.span == self.edit.span).count();
        let is_clean = after.edits().count() + copies == self.patch.edits().count()
            && (after.faults.len() <= self.patch.faults.len() || after.files.is_empty());
        is_clean.then(|| self.action("Comment this edit out".into(), marks))
    }

    /// The patch's line ending, and the margin or quote mark that stands before `offset` on its line.
    fn line_break(&self, offset: usize) -> String {
        let ending = if self.document.text.contains("\r\n") { "\r\n" } else { "\n" };
        format!("{ending}{}", &self.document.text[self.document.line_at(offset).start..offset])
    }

    /// What becomes of this edit once `span` reads `text`.
    fn tried(&self, span: &Span, text: &str) -> Option<(Outcome, Vec<Cause>)> {
        let mut changed = self.document.text.clone();
        changed.replace_range(span.clone(), text);
        let mut patch = patch::read(&changed, None);
        if patch.faults.len() > self.patch.faults.len() || patch.edits().count() != self.patch.edits().count() {
            return None;
        }
        let earlier = patch.edits().take(self.number).filter(|(_, file, _)| file.path == self.path).count();
        patch.files.retain(|file| file.path == self.path);
        let DryRun { plan, .. } = self.document.trial(&patch, None)?;
        let causes = plan.refusals.into_iter().filter(|refusal| refusal.edit == Some(earlier)).map(|it| it.cause);
        Some((plan.edits.into_iter().nth(earlier - 1)?, causes.collect()))
    }

    fn action(&self, title: String, changes: Vec<(Span, String)>) -> CodeAction {
        let edit = changing(self.document, changes);
        CodeAction { title, kind: Some(CodeActionKind::QuickFix), edit: Some(edit), ..CodeAction::default() }
    }
}

/// Rows above `row` that occur once in the file: the declarations around it, and then the nearest.
fn anchors(language: Language, lines: &Lines, row: usize) -> impl Iterator<Item = usize> {
    let above = (row.saturating_sub(ANCHOR_REACH)..row).rev().filter(|&above| !is_blank(lines.line(above)));
    let encloses = move |&above: &usize| {
        let is_declaration = |kind| !matches!(kind, BlockKind::Control | BlockKind::Data);
        indent(lines.line(above)).len() <= indent(lines.line(row)).len()
            && syntax::block_at(language, lines, above).is_some_and(|it| it.end > row && is_declaration(it.kind))
    };
    let is_unique = |&row: &usize| lines.iter().filter(|line| trim(line) == trim(lines.line(row))).nth(1).is_none();
    above.clone().filter(encloses).chain(above).filter(is_unique)
}
