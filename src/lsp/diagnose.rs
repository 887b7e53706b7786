//! A patch's faults, slips, refusals and repairs as diagnostics.

use gen_lsp_types::{Code, Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity as Severity, DiagnosticTag};

use super::document::{OpenDocument, location};
use crate::ops::{self, Job};
use crate::patch::{FaultKind, Patch, Span};
use crate::plan::{Cause, EditStatus, Options, Plan, Refusal};
use crate::workspace::{Error, Workspace};

pub fn diagnostics(document: &OpenDocument, verifies: bool) -> Vec<Diagnostic> {
    let mut patch = document.patch();
    let mut all = Vec::new();
    // An empty file is no mistake yet.
    for fault in
        std::mem::take(&mut patch.faults).iter().filter(|it| it.kind != FaultKind::NoEdit || !document.text.is_empty())
    {
        let message = format!("{}\n{}", fault.kind, fault.kind.help());
        all.push(diagnostic(document, &fault.span, Severity::Error, fault.kind.code(), message));
    }
    for slip in &patch.slips {
        all.push(diagnostic(document, &slip.span, Severity::Hint, slip.kind.code(), slip.kind.to_string()));
    }
    match against_files(document, &patch, verifies) {
        Ok(found) => all.extend(found),
        Err(error) => all.push(diagnostic(document, &(0..0), Severity::Error, error.code(), error.to_string())),
    }
    all
}

fn against_files(document: &OpenDocument, patch: &Patch<'_>, verifies: bool) -> Result<Vec<Diagnostic>, Error> {
    let workspace = document.workspace()?;
    let options = Options { force: !verifies, ..document.options(&workspace) };
    let (mut plan, mut recorded) = (ops::plan(&workspace, patch, &options)?, None);
    // The history knows what was applied even where the files cannot show it. Asking it takes the lock.
    if !plan.refusals.is_empty() && workspace.root().join(".ap/state").exists() {
        let job = Job { text: &document.text, patch, options: &options, partial: false };
        let prepared = job.prepare(&workspace, &workspace.lock()?)?;
        (plan, recorded) = (prepared.plan, prepared.recorded);
    }
    if let Some(number) = recorded {
        let message = format!("this patch is applied already, as number {number} of `ap log`");
        let first = patch.directives.first().cloned().unwrap_or_default();
        return Ok(vec![diagnostic(document, &first, Severity::Hint, "applied-already", message)]);
    }
    let refusals = plan.refusals.iter().filter(|it| !matches!(it.cause, Cause::Unreadable(_)));
    let mut all: Vec<_> = refusals.map(|refusal| refused(document, &workspace, &plan, refusal)).collect();
    for edit in &plan.edits {
        for repair in &edit.repairs {
            let action = document.line_at(edit.span.start);
            all.push(diagnostic(document, &action, Severity::Warning, repair.code(), format!("repaired: {repair}")));
        }
        if edit.status == EditStatus::Done {
            let message = "this edit is applied already".into();
            let done = diagnostic(document, &edit.span, Severity::Hint, "applied-already", message);
            all.push(Diagnostic { tags: Some(vec![DiagnosticTag::Unnecessary]), ..done });
        }
    }
    Ok(all)
}

fn refused(document: &OpenDocument, workspace: &Workspace, plan: &Plan, refusal: &Refusal) -> Diagnostic {
    let path = refusal.edit.and_then(|number| plan.edits.get(number - 1)?.path.as_ref());
    let related = refusal.excerpts.iter().filter_map(|excerpt| {
        let line = excerpt.rows().find(|(row, _)| *row == excerpt.focus.start).map_or("", |(_, line)| line.trim());
        Some(DiagnosticRelatedInformation {
            location: location(workspace, path?, &excerpt.focus)?,
            message: line.into(),
        })
    });
    let message = format!("{}\n{}", refusal.cause, refusal.cause.help());
    let plain = diagnostic(document, &refusal.span, Severity::Error, refusal.cause.code(), message);
    Diagnostic { related_information: Some(related.collect()), ..plain }
}

fn diagnostic(document: &OpenDocument, span: &Span, severity: Severity, code: &str, message: String) -> Diagnostic {
    Diagnostic {
        range: document.range(span),
        severity: Some(severity),
        code: Some(Code::String(code.into())),
        source: Some("ap".into()),
        message: message.into(),
        ..Diagnostic::default()
    }
}
