//! A file in `.ap/rules`.

use super::{FrontMatter, Globs, Malformed};

pub const RULES_FOLDER: &str = ".ap/rules";
const KEYS: [&str; 4] = ["filePattern", "strictness", "name", "description"];

/// How often the agent says a rule.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Strictness {
    System,
    UserMessage,
    ToolCall,
}

impl Strictness {
    pub fn name(self) -> &'static str {
        match self {
            Self::System => "system",
            Self::UserMessage => "user-message",
            Self::ToolCall => "tool-call",
        }
    }
}

pub struct ProjectRule {
    pub patterns: Vec<String>,
    pub strictness: Strictness,
    pub text: String,
    globs: Globs,
}

impl ProjectRule {
    pub fn parse(text: &str) -> Result<Self, Malformed> {
        let head = FrontMatter::parse(text)?;
        if let Some(key) = head.keys().find(|key| !KEYS.contains(key)) {
            return Err(head.fault(key, format_args!("unknown key `{key}`: expected `filePattern` or `strictness`")));
        }
        let patterns = head.list("filePattern")?.filter(|patterns| !patterns.is_empty());
        let patterns = patterns.unwrap_or_else(|| vec!["**/*".into()]);
        let globs = Globs::new(&patterns).map_err(|error| head.fault("filePattern", error))?;
        let named = head.text("strictness")?.unwrap_or("system".into());
        let levels = [Strictness::System, Strictness::UserMessage, Strictness::ToolCall];
        let strictness = levels.into_iter().find(|level| level.name() == named).ok_or_else(|| {
            head.fault("strictness", format_args!("`{named}` is not `system`, `user-message` or `tool-call`"))
        })?;
        Ok(Self { patterns, strictness, text: head.body.into(), globs })
    }

    /// Whether it holds with these files in play.
    pub fn holds_for<'a>(&self, mut paths: impl Iterator<Item = &'a str>) -> bool {
        self.patterns.iter().any(|it| matches!(it.as_str(), "**/*" | "**" | "*"))
            || paths.any(|it| self.globs.matches(it))
    }
}
