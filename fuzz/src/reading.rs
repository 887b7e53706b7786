use ap::internals::patch::{self, Action, Format, Locator, Patch, Span, Value};

/// Every span can be shown, and a patch with no faults survives being written as AP.
pub fn check_reading(text: &str, format: Option<Format>) {
    let patch = patch::read(text, format);
    for span in spans(&patch) {
        assert!(text.get(span.clone()).is_some(), "{span:?} is no part of the text");
    }
    for line in text.lines() {
        for is_in_document in [false, true] {
            patch::is_placeholder(line.trim().as_bytes(), is_in_document);
        }
    }
    if !patch.faults.is_empty() {
        return;
    }
    assert!(patch.edits().next().is_some(), "neither an edit nor a fault");
    patch::write_with_comments(&patch, text);
    let written = patch::write(&patch, &|_| true);
    if written.losses.is_empty() {
        let again = patch::read(&written.text, None);
        assert!(again.faults.is_empty() && again.slips.is_empty(), "{again:#?}\n{}", written.text);
        assert_eq!(patch::write(&again, &|_| true).text, written.text);
    }
}

fn spans(patch: &Patch<'_>) -> Vec<Span> {
    let findings = patch.slips.iter().map(|slip| &slip.span).chain(patch.faults.iter().map(|fault| &fault.span));
    let comments = patch.comments.iter().map(|comment| &comment.span);
    let edits = patch.edits().flat_map(|(_, file, edit)| {
        [&file.path_span, &edit.span].into_iter().chain(values(&edit.action).into_iter().map(|value| &value.span))
    });
    findings.chain(comments).chain(&patch.directives).chain(edits).cloned().collect()
}

fn values<'v, 'a>(action: &'v Action<'a>) -> Vec<&'v Value<'a>> {
    match action {
        Action::Lines(edit) => {
            let locators = [&edit.snippet].into_iter().chain(&edit.tail);
            let texts =
                locators.filter_map(|locator| if let Locator::Text(text) = locator { Some(text) } else { None });
            edit.anchors.iter().chain(texts).chain([&edit.content]).collect()
        }
        Action::Create { content, .. } | Action::Recreate { content } | Action::CodeBlock { content, .. } => vec![content],
        Action::Remove { expected } => expected.iter().collect(),
        _ => Vec::new(),
    }
}
