//! The project's rules, modes, skills and commands, and the user's own. They are read once, and the project's from the
//! checkout: the worktree's are the model's to edit.

mod arguments;
mod instructions;
pub mod profile;
mod reading;
mod skill;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub use profile::{DEFAULT_MODE, Profile};
pub use reading::{confined, is_personal, read_text};
use reading::{entries, markdown_in, read_all, stem};
pub use skill::Skill;

use super::error::{Problem, SteeringError};
use crate::config::{Config, user_folder};
use crate::context::{ProjectRule, RULES_FOLDER, escape_glob};
use crate::plan::slashed;

/// The first wins where two files have one name.
pub const MODE_FOLDERS: [&str; 2] = [".ap/agents", ".claude/agents"];
pub const SKILL_FOLDERS: [&str; 2] = [".ap/skills", ".claude/skills"];
pub const COMMAND_FOLDERS: [&str; 2] = [".ap/commands", ".claude/commands"];
pub const PLAN_FOLDER: &str = ".ap/plans";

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

    /// For the system message.
    pub fn instructions_beside(&self, worktree: &Path) -> String {
        instructions::beside(&self.instructions, worktree)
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
