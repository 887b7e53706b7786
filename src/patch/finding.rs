//! What a reader forgave, and what it could not.

use super::Span;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Slip {
    pub kind: SlipKind,
    pub span: Span,
}

/// A departure from the format that has one clear meaning.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum SlipKind {
    #[error("the patch has no header")]
    MissingHeader,
    #[error("the version is unknown, and was read as 3.2")]
    UnknownVersion,
    #[error("the ID is not eight hex digits")]
    DescriptiveId,
    #[error("the ID differs from the header's")]
    DriftingId,
    #[error("a directive has another letter case, a colon or indentation")]
    DirectiveSpelling,
    #[error("a comment stands between directives")]
    Comment,
    #[error("a value stands on its directive's line")]
    InlineValue,
    #[error("a value is wrapped in a code fence, which was dropped")]
    FencedValue,
    #[error("a fence that was never opened ends the patch")]
    UnopenedFence,
    #[error("the closing fence stands on the last line of content")]
    FenceOnLastLine,
    #[error("an anchor with no snippet was taken as the snippet")]
    AnchorAsSnippet,
    #[error("the text below an action was taken as its `{0}`")]
    MissingKeyword(&'static str),
    #[error("an edit has no action, and was read as {0}")]
    MissingAction(&'static str),
    #[error("the path stands below CREATE, not below FILE")]
    PathAfterCreate,
    #[error("of two snippets, the second starts the range")]
    RepeatedSnippet,
    #[error("a hunk's counts do not fit its lines")]
    WrongCounts,
    #[error("a line of a hunk has no mark, and was read as context")]
    UnmarkedContext,
    #[error("the path was taken from the text above")]
    PathFromProse,
}

impl SlipKind {
    pub fn code(&self) -> &'static str {
        match self {
            Self::MissingHeader => "missing-header",
            Self::UnknownVersion => "unknown-version",
            Self::DescriptiveId => "descriptive-id",
            Self::DriftingId => "drifting-id",
            Self::DirectiveSpelling => "directive-spelling",
            Self::Comment => "comment-between-directives",
            Self::InlineValue => "inline-value",
            Self::FencedValue => "fenced-value",
            Self::UnopenedFence => "unopened-fence",
            Self::FenceOnLastLine => "fence-on-last-line",
            Self::AnchorAsSnippet => "anchor-as-snippet",
            Self::MissingKeyword(_) => "missing-keyword",
            Self::MissingAction(_) => "implied-action",
            Self::PathAfterCreate => "path-after-create",
            Self::RepeatedSnippet => "repeated-snippet",
            Self::WrongCounts => "wrong-counts",
            Self::UnmarkedContext => "unmarked-context",
            Self::PathFromProse => "path-from-prose",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fault {
    pub kind: FaultKind,
    pub span: Span,
}

/// Why an input cannot be read as a patch.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum FaultKind {
    #[error("the input holds no edit")]
    NoEdit,
    #[error("the answer holds no edit, and asks to see more")]
    OnlyAsks,
    #[error("this says AMEND, and no patch is kept that it could go on from")]
    NothingToAmend,
    #[error("this may correct the patch that was not applied, but neither says AMEND nor has all of its edits")]
    UnclearAmendment,
    #[error("the amendment inserts nearly the same lines as edit {0} of the kept patch, and both would be written")]
    RewordsKeptInsert(usize),
    #[error("the answer was cut off: {0}")]
    CutOff(&'static str),
    #[error("this directive is unknown")]
    UnknownDirective,
    #[error("this directive takes {0}")]
    BadArgument(&'static str),
    #[error("this text belongs to no directive")]
    StrayText,
    #[error("this edit names no file")]
    MissingPath,
    #[error("the text above this edit leaves it unclear which file is meant")]
    UnclearPath,
    #[error("this file has no edit")]
    EmptyBlock,
    #[error("this directive belongs to no action")]
    MissingAction,
    #[error("this edit has no `{0}`")]
    MissingValue(&'static str),
    #[error("this edit has `{0}` twice")]
    RepeatedValue(&'static str),
    #[error("this action takes no `{0}`")]
    UnexpectedValue(&'static str),
    #[error("this directive belongs to one that is commented out")]
    HalfCommented,
    #[error("this directive stands below END")]
    AfterEnd,
    #[error("this line may be content, or the end of the patch")]
    UnclearEnd,
    #[error("`{0}` in this content may start another edit, but lacks the patch's ID")]
    SecondEdit(String),
    #[error("this line is not indented or quoted like the rest of the patch")]
    UnevenMargin,
    #[error("the patches in this answer compete: {0}")]
    Competing(&'static str),
    #[error("too many unclosed patches are interleaved")]
    Tangled,
    #[error("this hunk is malformed: {0}")]
    MalformedHunk(&'static str),
    #[error("this SEARCH/REPLACE block is malformed: {0}")]
    MalformedBlock(&'static str),
    #[error("{0} cannot be applied")]
    Unsupported(&'static str),
}

impl FaultKind {
    pub fn code(&self) -> &'static str {
        match self {
            Self::NoEdit => "no-edit",
            Self::OnlyAsks => "only-asks",
            Self::NothingToAmend => "nothing-to-amend",
            Self::UnclearAmendment => "unclear-amendment",
            Self::RewordsKeptInsert(_) => "reworded-insert",
            Self::CutOff(_) => "cut-off",
            Self::UnknownDirective => "unknown-directive",
            Self::BadArgument(_) => "bad-argument",
            Self::StrayText => "stray-text",
            Self::MissingPath | Self::UnclearPath => "missing-path",
            Self::EmptyBlock => "empty-block",
            Self::MissingAction => "missing-action",
            Self::MissingValue(_) => "missing-value",
            Self::RepeatedValue(_) => "repeated-value",
            Self::UnexpectedValue(_) => "unexpected-value",
            Self::HalfCommented => "half-commented",
            Self::AfterEnd => "after-end",
            Self::UnclearEnd | Self::SecondEdit(_) => "unclear-end",
            Self::UnevenMargin => "uneven-margin",
            Self::Competing(_) => "competing-patches",
            Self::Tangled => "tangled",
            Self::MalformedHunk(_) => "malformed-hunk",
            Self::MalformedBlock(_) => "malformed-block",
            Self::Unsupported(_) => "unsupported-change",
        }
    }

    /// What to change.
    pub fn help(&self) -> String {
        match self {
            Self::NoEdit => "Give an AP patch, a unified diff, SEARCH/REPLACE blocks, a `*** Begin Patch`, or whole files under their paths.",
            Self::OnlyAsks => "Give the chat what it asks for: after `ap apply`, `ap followup` has it.",
            Self::NothingToAmend => "Send the whole patch, without AMEND. To apply this by itself, add --alone.",
            Self::UnclearAmendment => {
                "To add it to the kept edits, put AMEND below its header. With --amend it is added as it is, and with \
                 --alone it is applied by itself."
            }
            Self::RewordsKeptInsert(_) => {
                "To change the kept lines, quote them in a REPLACE. To add to them, quote them as the snippet of the \
                 insert."
            }
            Self::CutOff(_) => "A patch ends with END, and its fence is closed.",
            Self::UnknownDirective => {
                "Use FILE, REPLACE, REPLACE_ALL, INSERT_AFTER, INSERT_BEFORE, DELETE, MOVE, CREATE, RECREATE, RENAME or END; within an \
                 edit anchor, snippet, snippet_tail, content, scope_end, to, after, before, include_leading_blank_lines or \
                 include_trailing_blank_lines. If the line is text, choose another ID."
            }
            Self::BadArgument(_) => "Correct the rest of the line. A value starts on the line below its directive.",
            Self::StrayText => {
                "Put it below `snippet` or `content`, or remove it. With no ID, each line of a value starts with `>`."
            }
            Self::MissingPath => "Name the file above the edit, by its path from the project's root.",
            Self::UnclearPath => "Put the file's path on a line of its own, right above the edit.",
            Self::EmptyBlock => "Add the edits to this file, or remove the lines that name it.",
            Self::MissingAction => "Start each edit with REPLACE, INSERT_AFTER, INSERT_BEFORE or DELETE.",
            Self::MissingValue("snippet") => {
                "Add `snippet` with the lines to find. To remove a whole file, DELETE stands alone below its FILE."
            }
            Self::MissingValue("after") => "Add `after` or `before` with a line of the new place, or `to` and a new file.",
            Self::UnexpectedValue("to" | "after" | "before") => "Only MOVE takes `to`, `after` and `before`.",
            Self::MissingValue(name) => return format!("Add the `{name}`."),
            Self::RepeatedValue(name) => return format!("Keep one `{name}`, or start a new edit with its own action."),
            Self::UnexpectedValue(name) => return format!("Remove the `{name}`, or use REPLACE."),
            Self::HalfCommented => "Put `#` before every directive of the edit or file, or before none.",
            Self::AfterEnd => "Write END once, below the last edit, or start a new patch with a header.",
            Self::UnclearEnd | Self::Tangled => "Finish each patch with END, and keep it in one code fence.",
            Self::SecondEdit(_) => {
                "Start every directive with the header's ID. If these lines are text, take their own header or \
                 opening quote into the content, or one of their directives into the snippet."
            }
            Self::Competing(_) => "Send one patch, with all the edits that are meant and no others.",
            Self::UnevenMargin => "Start every directive at the beginning of its line.",
            Self::MalformedHunk(_) => {
                "Start each hunk with `@@` and each of its lines with a space, `-` or `+`, and include unchanged lines."
            }
            Self::MalformedBlock(_) => {
                "Write `<<<<<<< SEARCH`, the old lines, `=======`, the new lines and `>>>>>>> REPLACE`. Text that \
                 holds such markers needs an AP patch."
            }
            Self::Unsupported(_) => "Take this part out of the patch, and apply it with `git apply`.",
        }
        .into()
    }
}
