use encoding_rs::Encoding;

use super::{Places, Seen, Selection, Tally, Visibility};

/// What to pack. The default is the whole project, masked and counted, with the guide and the rules.
#[derive(Debug, Clone)]
pub struct PackRequest<'a> {
    pub selection: Selection,
    /// Globs for files to show as signatures. Named files stay whole, unless only they match.
    pub outline: Vec<String>,
    /// Goes last, and decides what a budget keeps.
    pub task: Option<&'a str>,
    /// Decides that in place of the task, and is not shown.
    pub topic: Option<&'a str>,
    /// Adds the diff against this revision.
    pub diff: Option<&'a str>,
    /// Adds this many commits.
    pub log: Option<usize>,
    /// The most tokens that the prompt may have.
    pub budget: Option<usize>,
    pub extent: Extent,
    /// Lines that a budget takes first, as if the task named them.
    pub focus: Places,
    /// Whether uncommitted changes tell what the task is near. Looking for them may run the repository's filters.
    pub ranks_uncommitted: bool,
    /// Whether `grep`, `seen` and notebooks may show only parts of a file.
    pub parts: bool,
    /// They come before the guide, and like the task they decide what a budget keeps.
    pub outputs: Vec<CommandOutput>,
    pub guide: bool,
    pub rules: bool,
    pub masks: bool,
    /// Whether to count tokens even without a budget.
    pub count: bool,
    /// For files that are not UTF-8.
    pub encoding: Option<&'static Encoding>,
    /// Leaves out what the chat has seen.
    pub seen: Option<&'a dyn Seen>,
    /// The file that the prompt goes to, which is not packed.
    pub output: Option<&'a same_file::Handle>,
    /// Is told how far the pack has come.
    pub tally: Option<&'a Tally>,
}

/// How much of a project that does not fit its budget is shown.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// As much as there is room for.
    Budget,
    /// The best pieces, until their relevance drops.
    Relevant,
    /// Only the files, lines and declarations that the task spells out, even if all would fit.
    Named,
}

/// What a command printed, with its secrets masked already.
#[derive(Debug, Clone)]
pub struct CommandOutput {
    pub command: String,
    /// Finishes "it …", such as `exited with status 1`.
    pub ending: String,
    pub output: String,
}

impl Default for PackRequest<'_> {
    fn default() -> Self {
        Self {
            selection: Selection::default(),
            outline: Vec::new(),
            task: None,
            topic: None,
            diff: None,
            log: None,
            budget: None,
            extent: Extent::Budget,
            focus: Places::new(),
            ranks_uncommitted: false,
            parts: true,
            outputs: Vec::new(),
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

impl PackRequest<'_> {
    pub(super) fn counts(&self) -> bool {
        self.count || self.budget.is_some()
    }

    /// Whether the file is kept up to date though the selection may lack it, as one that the model asked for or created.
    /// A pack with a choice of its own holds only that choice.
    pub(super) fn follows(&self, path: &str) -> bool {
        let continued = self.seen.filter(|seen| seen.selection() == Some(&self.selection));
        continued.and_then(|seen| seen.file(path)).is_some_and(|known| known.visibility >= Visibility::Parts)
    }

    /// All the words that tell what the pack is for.
    pub(super) fn clue_text(&self) -> String {
        let outputs = self.outputs.iter().map(|it| it.output.as_str());
        Vec::from_iter(self.topic.or(self.task).into_iter().chain(outputs)).join("\n")
    }
}
