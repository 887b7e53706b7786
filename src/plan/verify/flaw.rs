//! What the checks can find, and what to tell the model.

/// Each text is a line or a name of the file.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Flaw {
    #[error("the content repeats `{0}`, which stays in the file beside it")]
    RepeatsNeighbour(String),
    #[error("the inserted content repeats its snippet, so `{0}` would stand twice")]
    RepeatsSnippet(String),
    #[error("the content repeats its anchor, so `{0}` would stand twice")]
    RepeatsAnchor(String),
    #[error("`{0}` would be defined twice in one place")]
    DefinedTwice(String),
    #[error("the content has a new version of `{0}`, and the old one would stay beside it")]
    KeepsOldVersion(String),

    #[error("the new `{header}` would take over `{line}`, which belongs to the block above")]
    TakesLines { header: String, line: String },
    #[error("`{line}` would land in `{header}`, which another edit adds")]
    TakesInsert { header: String, line: String },
    #[error("`{line}` would become a part of `{header}`, which owns the line below it")]
    TakesNextLine { header: String, line: String },
    #[error("`{0}` would pass to another declaration")]
    PassesDecorator(String),
    #[error("the content is a whole block, and the old body of `{0}` would stay below it")]
    KeepsOldBody(String),
    #[error("the content is only a header, and the body of `{0}` would be lost")]
    DropsBody(String),
    #[error("the lines below `{0}` would lose that header")]
    LosesHeader(String),
    #[error("no comma would follow `{0}`, so Python would join it to the next string")]
    JoinsStrings(String),

    #[error("`{0}` would land inside the block above it")]
    InsideBlock(String),
    #[error("`{0}` would land outside the block that it is written for")]
    OutsideBlock(String),
    #[error("the content would land above `{0}`, which has to come first")]
    AboveFirstLine(String),

    #[error("the content stands for code that it leaves out: `{0}`")]
    Placeholder(String),
    #[error("`{comment}` would take the place of lines that the edit does not quote, such as `{lost}`")]
    GivesWay { comment: String, lost: String },
    #[error("the content starts indented, so it is not the whole file")]
    StartsIndented,
    #[error("the content is not the whole file: it lacks `{0}`")]
    DropsLine(String),
    #[error("the content is not the whole file: it uses `{0}`, and no longer defines it")]
    DropsDefinition(String),

    #[error("the content is written as a diff, and its marks would reach the file: `{0}`")]
    DiffMark(String),
    #[error("a line of the chat would reach the file: `{0}`")]
    Chat(String),
}

impl Flaw {
    pub fn code(&self) -> &'static str {
        match self {
            Self::RepeatsNeighbour(_)
            | Self::RepeatsSnippet(_)
            | Self::RepeatsAnchor(_)
            | Self::DefinedTwice(_)
            | Self::KeepsOldVersion(_) => "doubled",
            Self::TakesLines { .. }
            | Self::TakesInsert { .. }
            | Self::TakesNextLine { .. }
            | Self::PassesDecorator(_)
            | Self::KeepsOldBody(_)
            | Self::DropsBody(_)
            | Self::LosesHeader(_)
            | Self::JoinsStrings(_) => "changes-owner",
            Self::InsideBlock(_) | Self::OutsideBlock(_) | Self::AboveFirstLine(_) => "wrong-depth",
            Self::Placeholder(_) | Self::GivesWay { .. } => "placeholder",
            Self::StartsIndented | Self::DropsLine(_) | Self::DropsDefinition(_) => "fragment",
            Self::DiffMark(_) | Self::Chat(_) => "chat-in-code",
        }
    }

    pub fn help(&self) -> String {
        let help = match self {
            Self::RepeatsNeighbour(_) => {
                "Leave the line out of the content, or REPLACE with a snippet that quotes it too."
            }
            Self::RepeatsSnippet(_) => "An insert keeps its snippet. Give only the new lines, or use REPLACE.",
            Self::RepeatsAnchor(_) => "The anchor stays in the file. Give only the lines that replace the snippet.",
            Self::DefinedTwice(_) => "Replace the existing definition instead of adding another.",
            Self::KeepsOldVersion(_) => {
                "Use REPLACE with a snippet that starts at that line. If both are to stay, give both in the content."
            }
            Self::TakesLines { .. } => {
                "Insert after the last line of that block. If the lines are to move, REPLACE with a snippet that \
                 quotes them."
            }
            Self::TakesInsert { .. } => "Give both in one edit, in the order in which they are to stand.",
            Self::TakesNextLine { .. } => "Quote the whole statement in the snippet, and give it whole in the content.",
            Self::PassesDecorator(_) => {
                "Start the snippet at the declaration's first decorator, attribute or doc comment."
            }
            Self::KeepsOldBody(_) => {
                "Add `scope_end` to replace the whole block. If the old body is to stay, add its first line to both \
                 snippet and content."
            }
            Self::DropsBody(_) => {
                "Leave out `scope_end` to change only the header. If the body is to go, quote it in the snippet."
            }
            Self::LosesHeader(_) => {
                "Cover the whole block, or end above its header: a tail is replaced too. If the lines are to join \
                 the block above, add the first of them to both snippet and content."
            }
            Self::JoinsStrings(_) => "REPLACE the line beside the new one, and give both with their commas.",
            Self::InsideBlock(_) => {
                "Insert after the whole block: give its header as the snippet, with `scope_end`. If it belongs inside, \
                 indent it as the body is."
            }
            Self::OutsideBlock(_) => "Insert after the last member of that block, and indent it as that member is.",
            Self::AboveFirstLine(_) => "Use INSERT_AFTER with that line as the snippet.",
            Self::Placeholder(_) => "Write the lines out in full, or edit only those that change.",
            Self::GivesWay { .. } => {
                "Write the lines out in full, or edit only those that change. If they are to go, quote them all in \
                 the snippet."
            }
            Self::StartsIndented | Self::DropsLine(_) | Self::DropsDefinition(_) => {
                "Give the whole file, or use REPLACE for the part that changes."
            }
            Self::DiffMark(_) => "Give the new lines as they are to stand, with no `+` and no removed lines.",
            Self::Chat(_) => "Keep remarks, rules and code fences outside the patch.",
        };
        format!("{help} --force writes it as it is.")
    }
}
