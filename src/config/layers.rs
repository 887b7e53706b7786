use std::path::{Path, PathBuf};
use std::{fs, io};

use etcetera::BaseStrategy;

use super::Settings;
use crate::git::ExtraPaths;
use crate::text::{DecodeError, decode_input};

/// Where a project keeps its settings, from its root.
pub const PROJECT_FILE: &str = ".ap/config.toml";

const MAX_BYTES: u64 = 1 << 20;

/// Which file a value came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Layer {
    /// Came with the repository, so anyone may have written it.
    Project,
    User,
}

/// Both files. They are never merged, so that a caller can distrust the project's.
#[derive(Debug, Clone, Default)]
pub struct Config {
    pub project: Settings,
    pub user: Settings,
}

#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("{} is not a regular file of at most 1 MiB", path.display())]
    Unfit { path: PathBuf },
    #[error("cannot read {}: {cause}", path.display())]
    Undecodable { path: PathBuf, cause: DecodeError },
    #[error("{}, line {line}: {problem}", path.display())]
    Invalid { path: PathBuf, line: usize, problem: String },
}

/// The folder of the user's own files: `$XDG_CONFIG_HOME/ap` or `~/.config/ap`, and `%APPDATA%\ap` on Windows.
pub fn user_folder() -> Option<PathBuf> {
    Some(etcetera::choose_base_strategy().ok()?.config_dir().join("ap"))
}

impl Config {
    /// Reads both files. A missing one sets nothing.
    pub fn load(root: &Path) -> Result<Self, ConfigError> {
        let user = user_folder().map(|folder| read(folder.join("config.toml"))).transpose()?;
        Ok(Self { project: read(root.join(PROJECT_FILE))?, user: user.unwrap_or_default() })
    }

    /// The layers, the one that wins first.
    pub fn layers(&self) -> [(&Settings, Layer); 2] {
        [(&self.project, Layer::Project), (&self.user, Layer::User)]
    }

    /// The ignored paths that either file wants in a worktree.
    pub fn provided(&self) -> ExtraPaths {
        let (project, user) = (&self.project.worktree, &self.user.worktree);
        ExtraPaths { link: [&project.link[..], &user.link].concat(), copy: [&project.copy[..], &user.copy].concat() }
    }

    /// The further paths that the user lets confined commands write. `~` is the home folder.
    pub fn writable(&self) -> Vec<PathBuf> {
        let home = std::env::home_dir().unwrap_or_default();
        self.user.permissions.writable.iter().map(|path| home.join(path.strip_prefix("~").unwrap_or(path))).collect()
    }

    /// Whether `checks.always` is on.
    pub fn always_checks(&self) -> bool {
        self.get(|settings| settings.checks.always).is_some_and(|(always, _)| always)
    }

    /// The project's value, else the user's, and which it was.
    pub fn get<'a, T>(&'a self, value: impl Fn(&'a Settings) -> Option<T>) -> Option<(T, Layer)> {
        self.layers().into_iter().find_map(|(settings, layer)| Some((value(settings)?, layer)))
    }
}

fn read(path: PathBuf) -> Result<Settings, ConfigError> {
    read_text(&path)?.map_or(Ok(Settings::default()), |text| parse(&text, path))
}

/// There is none if the file is missing.
pub(super) fn read_text(path: &Path) -> Result<Option<String>, ConfigError> {
    let bytes = match fs::metadata(path) {
        Ok(found) if !found.is_file() || found.len() > MAX_BYTES => {
            return Err(ConfigError::Unfit { path: path.into() });
        }
        found => found.and_then(|_| fs::read(path)),
    };
    match bytes {
        Ok(bytes) => match decode_input(&bytes) {
            Ok(text) => Ok(Some(text.into())),
            Err(cause) => Err(ConfigError::Undecodable { path: path.into(), cause }),
        },
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Ok(None),
        Err(cause) => Err(ConfigError::Unreadable { path: path.into(), cause }),
    }
}

fn parse(text: &str, path: PathBuf) -> Result<Settings, ConfigError> {
    toml::from_str(text).map_err(|error| {
        let above = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        // The message quotes keys, which can spell escape sequences.
        let problem = error.message().trim_end().replace(char::is_control, " ");
        ConfigError::Invalid { path, line: above.matches('\n').count() + 1, problem }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settings(text: &str) -> Result<Settings, ConfigError> {
        parse(text, PROJECT_FILE.into())
    }

    #[test]
    fn an_unknown_key_is_named_with_its_line() {
        let message = settings("[profiles.api]\npaths = []\nbudgit = 3\n").unwrap_err().to_string();
        assert!(message.starts_with(".ap/config.toml, line 3: unknown field `budgit`"), "{message}");
    }

    #[test]
    fn tokens_are_written_as_on_the_command_line() {
        assert_eq!(settings("profiles.a.split = '60k'").unwrap().profiles["a"].split, Some(60_000));
        let message = settings("\nprofiles.a.budget = 'much'").unwrap_err().to_string();
        assert!(message.contains("line 2: expected a number of tokens"), "{message}");
    }

    #[test]
    fn a_file_saved_on_windows_reads_like_a_clean_one() {
        let text = "\u{feff}[profiles.api]\r\npaths = [\"src\"]\r\n";
        let utf_16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [text.as_bytes(), &utf_16] {
            let file = tempfile::NamedTempFile::new().unwrap();
            fs::write(&file, bytes).unwrap();
            assert_eq!(read(file.path().into()).unwrap().profiles["api"].paths, ["src"]);
        }
    }

    #[test]
    fn the_project_wins_and_the_layer_is_told() {
        let config = Config {
            project: settings("profiles.a.budget = 1").unwrap(),
            user: settings("profiles.a.budget = 2\nprofiles.b.budget = 3").unwrap(),
        };
        let budget = |name: &str| config.get(|settings| settings.profiles.get(name)?.budget);
        assert_eq!([budget("a"), budget("b"), budget("c")], [Some((1, Layer::Project)), Some((3, Layer::User)), None]);
    }

    #[test]
    fn a_missing_file_sets_nothing_and_a_folder_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        assert!(read(folder.path().join("absent.toml")).unwrap().profiles.is_empty());
        assert!(matches!(read(folder.path().into()), Err(ConfigError::Unfit { .. })));
    }
}
