use encoding_rs::Encoding;

use super::{Memory, Selection, Tally};

/// What to pack. The default is the whole project, masked and counted, with the guide and the rules.
#[derive(Debug, Clone)]
pub struct Request<'a> {
    pub selection: Selection,
    /// Globs for files to show as signatures. Named files stay whole, unless only they match.
    pub outline: Vec<String>,
    /// Goes last, and decides what a budget keeps.
    pub task: Option<&'a str>,
    /// Adds the diff against this revision.
    pub diff: Option<&'a str>,
    /// Adds this many commits.
    pub log: Option<usize>,
    /// The most tokens that the prompt may have.
    pub budget: Option<usize>,
    pub guide: bool,
    pub rules: bool,
    pub masks: bool,
    /// Whether to count tokens even without a budget.
    pub count: bool,
    /// For files that are not UTF-8.
    pub encoding: Option<&'static Encoding>,
    /// Leaves out what the chat has seen.
    pub seen: Option<&'a Memory>,
    /// The file that the prompt goes to, which is not packed.
    pub output: Option<&'a same_file::Handle>,
    /// Is told how far the pack has come.
    pub tally: Option<&'a Tally>,
}

impl Default for Request<'_> {
    fn default() -> Self {
        Self {
            selection: Selection::default(),
            outline: Vec::new(),
            task: None,
            diff: None,
            log: None,
            budget: None,
            guide: true,
            rules: true,
            masks: true,
            count: true,
            encoding: None,
            seen: None,
            output: None,
            tally: None,
        }
    }
}

impl Request<'_> {
    pub(super) fn counts(&self) -> bool {
        self.count || self.budget.is_some()
    }
}
