use std::fmt;

use serde::{Deserialize, Serialize};

/// A path below the root, with `/` between its names, that leads into neither `.git` nor `.ap/state`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct RelPath(String);

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum PathError {
    #[error("it names the project's root")]
    Root,
    #[error("it is absolute")]
    Absolute,
    #[error("it climbs with `..`")]
    Climbs,
    #[error("it leads into `.git` or `.ap/state`")]
    Protected,
    #[error("it holds a control character")]
    Control,
    #[error("it is longer than a file system allows")]
    TooLong,
    #[error("it passes through a link that leaves the project")]
    LinkLeaves,
    #[error("it passes through a loop of links")]
    LinkLoop,
}

impl RelPath {
    /// Checks a path, and drops its `.` and empty names.
    pub fn new(path: &str) -> Result<Self, PathError> {
        if matches!(path.as_bytes(), [b'/' | b'\\', ..] | [b'A'..=b'Z' | b'a'..=b'z', b':', b'/' | b'\\', ..]) {
            return Err(PathError::Absolute);
        }
        if path.chars().any(char::is_control) {
            return Err(PathError::Control);
        }
        let mut clean = String::with_capacity(path.len());
        for name in path.split('/').filter(|name| !matches!(*name, "" | ".")) {
            if name.len() > 255 || clean.len() + name.len() > 4000 {
                return Err(PathError::TooLong);
            }
            if !clean.is_empty() {
                clean.push('/');
            }
            clean.push_str(name);
        }
        // Windows reads a backslash as a separator, so what it would hide is refused everywhere.
        let mut above = "";
        for name in clean.split(['/', '\\']) {
            if name == ".." {
                return Err(PathError::Climbs);
            }
            if reads_as(name, ".git") || reads_as(name, "git~1") || (reads_as(above, ".ap") && reads_as(name, "state"))
            {
                return Err(PathError::Protected);
            }
            above = name;
        }
        if clean.is_empty() { Err(PathError::Root) } else { Ok(Self(clean)) }
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn file_name(&self) -> &str {
        self.0.rsplit_once('/').map_or(&self.0, |(_, name)| name)
    }

    /// The folder that holds it, unless that is the root.
    pub fn parent(&self) -> Option<Self> {
        self.0.rsplit_once('/').map(|(parent, _)| Self(parent.into()))
    }

    /// What is left of it below `folder`: empty for the folder itself, else starting with `/`.
    pub fn below(&self, folder: &Self) -> Option<&str> {
        self.0.strip_prefix(&folder.0).filter(|rest| rest.is_empty() || rest.starts_with('/'))
    }
}

/// Whether some file system takes `name` for `reserved`: they ignore case, trailing dots and
/// blanks, or a stream's name.
fn reads_as(name: &str, reserved: &str) -> bool {
    if !name.get(..reserved.len()).is_some_and(|start| start.eq_ignore_ascii_case(reserved)) {
        return false;
    }
    let name = name.split_once(':').map_or(name, |(name, _stream)| name);
    name.trim_end_matches(['.', ' ']).eq_ignore_ascii_case(reserved)
}

impl TryFrom<String> for RelPath {
    type Error = PathError;

    fn try_from(path: String) -> Result<Self, PathError> {
        Self::new(&path)
    }
}

impl fmt::Display for RelPath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}
