//! What a selection comes to.

use crate::context::Reason;

/// A path that the selection means. Whether it can be shown is decided when it is read.
#[derive(Debug)]
pub struct Chosen {
    pub path: String,
    pub kind: EntryKind,
    pub is_named: bool,
    pub is_rule: bool,
    /// Not so for rules that only come along.
    pub is_selected: bool,
}

#[derive(Debug)]
pub enum EntryKind {
    File,
    Link,
    Unfit(Reason),
}

/// What was passed over by a rule. A folder ends in `/` and stands for all in it.
#[derive(Debug, Default)]
pub struct PassedOver {
    pub ignored: Vec<String>,
    pub apignored: Vec<String>,
    pub excluded: Vec<String>,
}

impl Chosen {
    pub fn unfit(path: String, reason: Reason) -> Self {
        Self { path, kind: EntryKind::Unfit(reason), is_named: false, is_rule: false, is_selected: true }
    }
}
