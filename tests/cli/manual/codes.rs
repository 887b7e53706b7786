//! The page of diagnostics has the codes of the source, no fewer and no more.

use std::collections::BTreeSet;
use std::fs;

use super::{assert_none, found, read, source};

fn all_source() -> String {
    let files = ignore::Walk::new(source("src")).map(|entry| entry.unwrap().into_path());
    let rust = files.filter(|path| path.extension().is_some_and(|extension| extension == "rs"));
    rust.map(|path| fs::read_to_string(path).unwrap()).collect()
}

/// A code is given to a constructor or a field, returned by a `fn code`, or first in a tuple that binds `code`.
fn codes_in(text: &str) -> BTreeSet<&str> {
    let direct = r#"(?:::(?:refused|usage|environment|failed)\(|\bcode: |Severity::\w+,)\s*"([a-z-]+)""#;
    let mut codes = BTreeSet::from_iter(found(direct, text));
    for body in found(r"(?s)fn code\(&?self\) -> &'static str \{(.*?)\n    \}", text) {
        codes.extend(found(r#""([a-z-]+)""#, body));
    }
    for body in found(r"(?s)let \(code, [a-z, ]+\) = (?:match|if) (.*?)\n        \};", text) {
        codes.extend(found(r#"\(\s*"([a-z-]+)","#, body));
    }
    codes
}

#[test]
fn every_code_is_explained() {
    let (text, page) = (all_source(), read("docs/diagnostics.md"));
    let cells = found(r"(?m)^\| (`[^|]*)", &page);
    let explained = BTreeSet::from_iter(cells.into_iter().flat_map(|cell| cell.split('`').skip(1).step_by(2)));
    let used = codes_in(&text);
    let missing = used.difference(&explained).map(|code| format!("docs/diagnostics.md lacks `{code}`"));
    let stale = explained.difference(&used).map(|code| format!("the source has no `{code}`"));
    assert_none(&Vec::from_iter(missing.chain(stale)));
}
