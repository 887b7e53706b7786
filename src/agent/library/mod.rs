//! The project's rules, modes, skills and commands, and the user's own. They are read once, and the project's from the
//! checkout: the worktree's are the model's to edit.

mod arguments;
mod instructions;
pub mod profile;
mod skill;

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

pub use profile::{DEFAULT_MODE, Profile};
pub use skill::Skill;

use super::error::{Problem, SteeringError};
use crate::config::{Config, user_folder};
use crate::context::{Malformed, ProjectRule, RULES_FOLDER, Reason, escape_glob, is_apignored};
use crate::plan::{RelPath, slashed};
use crate::secrets::{ProjectSecrets, is_secret_file};
use crate::text::decode;

/// The first wins where two files have one name.
pub const MODE_FOLDERS: [&str; 2] = [".ap/agents", ".claude/agents"];
pub const SKILL_FOLDERS: [&str; 2] = [".ap/skills", ".claude/skills"];
pub const COMMAND_FOLDERS: [&str; 2] = [".ap/commands", ".claude/commands"];
pub const PLAN_FOLDER: &str = ".ap/plans";
const MAX_MIB: u64 = 32;

pub struct Library {
    /// Of the checkout.
    pub root: PathBuf,
    /// By path.
    pub rules: BTreeMap<String, ProjectRule>,
    pub modes: Vec<Profile>,
    /// Commands too.
    pub skills: Vec<Skill>,
    instructions: Vec<instructions::Instructions>,
    /// The modes and skills that are left out. The front end tells the user.
    pub problems: Vec<Problem>,
}

impl Library {
    /// A malformed rule is an error, since work that ignores it may be wrong.
    pub fn load(root: &Path, config: &Config) -> Result<Self, SteeringError> {
        let mut problems = Vec::new();
        let rule = |path: &str, text: &str| Ok((path.to_owned(), ProjectRule::parse(text)?));
        let rules = read_all(root, markdown_in(root, RULES_FOLDER), rule, &mut problems).into_iter().collect();
        if !problems.is_empty() {
            return Err(SteeringError::Malformed(problems));
        }
        let files = with_personal(MODE_FOLDERS, "agents").flat_map(|folder| markdown_in(root, &folder)).collect();
        // A built-in mode's limits hold whatever a repository says.
        let mut modes = profile::built_in();
        let custom = |path: &str, text: &str| {
            let mut mode = Profile::parse(stem(path), text)?;
            if modes.iter().any(|built_in| built_in.name == mode.name) {
                mode.name.insert_str(0, if is_personal(path) { "user:" } else { "project:" });
            }
            Ok(mode)
        };
        let custom = read_all(root, files, custom, &mut problems);
        add_new(&mut modes, custom, |mode| &mode.name);
        for mode in &mut modes {
            let model = config.get(|settings| settings.modes.get(&mode.name)?.model.clone());
            let files = config.get(|settings| settings.modes.get(&mode.name)?.files.clone());
            mode.model = model.map(|(model, _)| model).or(mode.model.take());
            mode.files = files.map(|(files, _)| files).or(mode.files.take());
        }
        modes.retain(|mode| mode.name != profile::VISION || mode.model.is_some());

        let folders = with_personal(SKILL_FOLDERS, "skills").flat_map(|folder| entries(root, &folder));
        let mut files: Vec<_> = folders.map(|folder| format!("{folder}/SKILL.md")).collect();
        files.retain(|file| root.join(file).symlink_metadata().is_ok());
        let mut skills = Vec::new();
        let mut found = read_all(root, files, |path, text| Skill::parse(path, stem(path), text, &modes), &mut problems);
        for folder in with_personal(COMMAND_FOLDERS, "commands") {
            let command = |path: &str, text: &str| Skill::parse_command(&folder, path, text, &modes);
            found.extend(read_all(root, markdown_in(root, &folder), command, &mut problems));
        }
        found.sort_by_key(|skill| is_personal(&skill.folder));
        let instructions = instructions::load(root, &mut problems);
        add_new(&mut skills, found, |skill| &skill.name);
        Ok(Self { root: root.into(), rules, modes, skills, instructions, problems })
    }

    pub fn mode(&self, name: &str) -> Result<&Profile, SteeringError> {
        self.modes.iter().find(|mode| mode.name == name).ok_or_else(|| {
            let known = Vec::from_iter(self.modes.iter().map(|mode| mode.name.as_str())).join(", ");
            self.problem_with(name).unwrap_or(SteeringError::NoMode { name: name.into(), known })
        })
    }

    pub fn skill(&self, name: &str) -> Result<&Skill, SteeringError> {
        let missing = || self.problem_with(name).unwrap_or(SteeringError::NoSkill(name.into()));
        // `/component` is enough for `frontend:component`, if no other folder has one.
        let in_folders = self.skills.iter().filter(|skill| skill.name.rsplit_once(':').is_some_and(|it| it.1 == name));
        let only = <[&Skill; 1]>::try_from(Vec::from_iter(in_folders)).ok().map(|[skill]| skill);
        self.skills.iter().find(|skill| skill.name == name).or(only).ok_or_else(missing)
    }

    fn problem_with(&self, name: &str) -> Option<SteeringError> {
        let problem = self.problems.iter().find(|problem| problem.name == name)?;
        Some(SteeringError::Malformed(vec![problem.clone()]))
    }
}

/// The project's folders, and then the user's own by its absolute path.
fn with_personal(folders: [&str; 2], personal: &str) -> impl Iterator<Item = String> {
    folders.map(String::from).into_iter().chain(user_folder().map(|folder| slashed(&folder.join(personal))))
}

pub fn is_personal(path: &str) -> bool {
    Path::new(path).is_absolute()
}

/// Globs for what a pack leaves out: `covered`, and rules, modes and skills, which reach the model in their own ways.
pub fn unpacked(covered: &[String]) -> Vec<String> {
    let folders = [RULES_FOLDER].into_iter().chain(MODE_FOLDERS).chain(SKILL_FOLDERS).chain(COMMAND_FOLDERS);
    folders.chain(covered.iter().map(String::as_str)).map(|path| format!("/{}", escape_glob(path))).collect()
}

fn add_new<T>(all: &mut Vec<T>, more: Vec<T>, name: fn(&T) -> &String) {
    for item in more {
        if all.iter().all(|other| name(other) != name(&item)) {
            all.push(item);
        }
    }
}

fn stem(path: &str) -> &str {
    let path = path.strip_suffix("/SKILL.md").or(path.strip_suffix(".md")).unwrap_or(path);
    path.rsplit('/').next().unwrap_or(path)
}

fn read_all<T>(
    root: &Path,
    paths: Vec<String>,
    parse: impl Fn(&str, &str) -> Result<T, Malformed>,
    problems: &mut Vec<Problem>,
) -> Vec<T> {
    let secrets = OnceCell::new();
    let read = |path: String| {
        let secrets = secrets.get_or_init(|| ProjectSecrets::at(root));
        let text = if is_personal(&path) { read_personal(&path, secrets) } else { read_text(root, &path, secrets) };
        let text = text.map_err(|why| Malformed { line: 1, problem: format!("cannot read it: {why}") });
        let parsed = text.and_then(|text| parse(&path, &text));
        parsed.map_err(|fault| problems.push(Problem { name: stem(&path).into(), path, fault })).ok()
    };
    paths.into_iter().filter_map(read).collect()
}

/// Sorted, from the root.
fn entries(root: &Path, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(root.join(folder)).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| format!("{folder}/{}", entry.file_name().to_string_lossy())).collect();
    paths.sort_unstable();
    paths
}

pub fn markdown_in(root: &Path, folder: &str) -> Vec<String> {
    let below = |path: String| match root.join(&path).symlink_metadata() {
        Ok(found) if found.is_dir() => markdown_in(root, &path),
        _ => Vec::from_iter(path.ends_with(".md").then_some(path)),
    };
    entries(root, folder).into_iter().flat_map(below).collect()
}

/// The regular file at `path`, if no link leads it out of `root` or to a secret or withheld file.
pub fn confined(root: &Path, path: &str) -> Result<PathBuf, Reason> {
    let real = dunce::canonicalize(root.join(path))?;
    let inside = slashed(real.strip_prefix(root).map_err(|_| Reason::LinkLeaves)?);
    match real.metadata()? {
        found if !found.is_file() => Err(Reason::Special),
        _ if RelPath::new(&inside).is_err() || is_secret_file(path) || is_secret_file(&inside) => Err(Reason::Secret),
        _ if real != root.join(path) && is_apignored(root, &inside) => Err(Reason::Secret),
        found if found.len() > MAX_MIB << 20 => Err(Reason::TooLarge(MAX_MIB)),
        _ => Ok(real),
    }
}

/// The user's own links may lead anywhere, as they do into a folder of dotfiles.
fn read_personal(path: &str, secrets: &ProjectSecrets) -> Result<String, Reason> {
    let real = dunce::canonicalize(path)?;
    read_text(real.parent().unwrap_or(&real), &slashed(&real), secrets)
}

/// A file's text as a model may see it.
pub fn read_text(root: &Path, path: &str, secrets: &ProjectSecrets) -> Result<String, Reason> {
    let (text, _) = decode(fs::read(confined(root, path)?)?.into(), None)?;
    Ok(secrets.mask_file(path, &String::from_utf8_lossy(&text)).replace("\r\n", "\n"))
}
