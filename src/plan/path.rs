use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize, Serializer};

/// A path below the root, with `/` between its names, that leads into neither `.git` nor `.ap/state`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(try_from = "String")]
pub struct RelPath(Arc<str>);

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum PathError {
    #[error("it names the project's root")]
    Root,
    #[error("it is absolute")]
    Absolute,
    #[error("it starts in a home folder")]
    Home,
    #[error("it ends with `/`, and so names no file")]
    NamesAFolder,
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
    #[error("Windows takes one of its names for a device")]
    Device,
    #[error("Windows would drop the dot or blank that ends one of its names")]
    TrailingDot,
    #[error("Windows allows no `{0}` in a name")]
    Reserved(char),
}

/// A path as patches and models spell it.
#[cfg(feature = "workspace")]
pub fn slashed(path: &std::path::Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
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
            if cfg!(windows) && name != ".." {
                check_for_windows(name)?;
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
        if clean.is_empty() { Err(PathError::Root) } else { Ok(Self(clean.into())) }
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

    /// The path with another last name.
    pub fn with_file_name(&self, name: &str) -> Result<Self, PathError> {
        Self::new(&format!("{}{name}", &self.0[..self.0.len() - self.file_name().len()]))
    }

    /// What is left of it below `folder`: empty for the folder itself, else starting with `/`.
    pub fn below(&self, folder: &Self) -> Option<&str> {
        self.0.strip_prefix(&*folder.0).filter(|rest| rest.is_empty() || rest.starts_with('/'))
    }
}

/// Refuses a name that Windows would take for something else. The colon covers `C:name` and streams.
fn check_for_windows(name: &str) -> Result<(), PathError> {
    if let Some(reserved) = name.chars().find(|&character| r#"<>:"\|?*"#.contains(character)) {
        return Err(PathError::Reserved(reserved));
    }
    if name.ends_with(['.', ' ']) {
        return Err(PathError::TrailingDot);
    }
    let stem = name.split_once('.').map_or(name, |(stem, _)| stem).trim_end_matches(' ').to_ascii_uppercase();
    let is_port = |number: &str| matches!(number.parse(), Ok('1'..='9' | '¹' | '²' | '³'));
    let is_device = matches!(&*stem, "CON" | "PRN" | "AUX" | "NUL" | "CONIN$" | "CONOUT$")
        || stem.strip_prefix("COM").or(stem.strip_prefix("LPT")).is_some_and(is_port);
    if is_device { Err(PathError::Device) } else { Ok(()) }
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

impl Serialize for RelPath {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.0)
    }
}

impl fmt::Display for RelPath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_gets_no_name_that_it_would_read_as_another() {
        for name in ["nul", "CON", "aux.c", "Prn.tar.gz", "com1", "LPT9.txt", "com²", "nul .txt", "conin$"] {
            assert_eq!(check_for_windows(name), Err(PathError::Device), "{name}");
        }
        for name in ["a.txt.", "a.txt ", "...", ".. "] {
            assert_eq!(check_for_windows(name), Err(PathError::TrailingDot), "{name}");
        }
        for (name, reserved) in [("C:a.txt", ':'), ("a.txt::$DATA", ':'), ("a\\b", '\\'), ("a?", '?'), ("<a>", '<')] {
            assert_eq!(check_for_windows(name), Err(PathError::Reserved(reserved)), "{name}");
        }
        for name in ["null", "console.rs", "com", "com10", "a.nul", ".aux", " a b", "é"] {
            assert_eq!(check_for_windows(name), Ok(()), "{name}");
        }
    }

    #[test]
    fn drives_shares_and_other_names_for_git_are_refused_everywhere() {
        for path in ["C:/a", r"c:\a", r"\\server\share\a", r"\\?\C:\a", "//server/a", r"\a"] {
            assert_eq!(RelPath::new(path), Err(PathError::Absolute), "{path}");
        }
        for path in [".GIT/config", ".git./config", ".git /a", "GIT~1/a", ".git::$INDEX_ALLOCATION/a", r"a\..\..\b"] {
            assert!(RelPath::new(path).is_err(), "{path}");
        }
    }

    #[test]
    fn only_windows_is_held_to_its_names() {
        assert_eq!(RelPath::new("src/aux.c").is_err(), cfg!(windows));
    }
}
