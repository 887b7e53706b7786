//! `ap agent` and its companions, against the scripted server.

mod amending;
mod chat;
mod ecosystems;
mod following;
mod further_tools;
mod giving_up;
mod isolation;
mod jobs;
#[cfg(unix)]
mod kills;
mod local_model;
mod merging;
mod money;
mod providers;
#[cfg(unix)]
mod reading_commands;
#[cfg(unix)]
mod screen;
mod sessions;
mod steering;
mod surroundings;
#[cfg(unix)]
mod terminal;
mod tools;
mod turns;
mod written;

use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

use crate::model_server::{Answer, Server};
use crate::support::{Project, Run, has_mounts, patch};

pub const MODEL: &str = "compatible/m";
pub const GREET: &str = "def greet():\n    return 'hello'\n\n\ndef part():\n    return 'bye'\n";

/// A repository with `greet.py`.
pub fn project() -> Project {
    Project::new(&[("greet.py", GREET)]).committed()
}

/// The status of a run whose checks succeed. Without an overlay it ends as unverified, and the merge repeats them.
pub fn checked_status() -> i32 {
    i32::from(!has_mounts())
}

/// `ap agent` on a model of this server.
pub fn command(project: &Project, server: &Server, model: &str, arguments: &[&str]) -> Command {
    project.command(&[&["agent", "--model", model, "--base-url", &server.url], arguments].concat())
}

pub fn agent(project: &Project, server: &Server, arguments: &[&str]) -> Run {
    Run::of(&mut command(project, server, MODEL, arguments), None)
}

pub fn piped(project: &Project, server: &Server, arguments: &[&str], lines: impl AsRef<[u8]>) -> Run {
    Run::of(&mut command(project, server, MODEL, arguments), Some(lines.as_ref()))
}

/// Runs one reply's calls, and gives the run, the tools that were offered and the results.
pub fn called(project: &Project, arguments: &[&str], calls: &[(&str, Value)]) -> (Run, Vec<String>, Vec<String>) {
    let reply = calls.iter().fold(Answer::default(), |reply, (name, arguments)| reply.and_call(name, arguments));
    let server = Server::new([reply, Answer::text("Done.")]);
    let run = agent(project, &server, &[&["Look"], arguments].concat());
    let request = &server.requests()[1];
    let results = request.messages()[2..].iter().map(|result| String::from(result["content"].as_str().unwrap()));
    let results = Vec::from_iter(results);
    let last_patch = calls.iter().zip(&results).rfind(|((name, _), _)| *name == "patch");
    let is_refused = last_patch.is_some_and(|(_, result)| result.starts_with("Nothing was applied"));
    (run.expect(is_refused.into()), request.tools().into_iter().map(String::from).collect(), results)
}

/// A patch that makes `greet.py` return another word.
pub fn returning(old: &str, new: &str) -> String {
    patch(&format!("@ FILE\ngreet.py\n@ REPLACE\n@ snippet\n    return '{old}'\n@ content\n    return '{new}'"))
}

/// A reply with that patch in its text.
pub fn edit(old: &str, new: &str) -> Answer {
    Answer::text(format!("Here it is.\n\n```\n{}```\n", returning(old, new)))
}

/// The worktree of the session with the highest number.
pub fn worktree(project: &Project) -> PathBuf {
    project.ap(&["sessions", "--json"]).expect(0).json()[0]["worktree"].as_str().unwrap().into()
}

pub fn in_worktree(project: &Project, path: &str) -> String {
    std::fs::read_to_string(worktree(project).join(path)).unwrap()
}

pub fn events(run: &Run) -> Vec<Value> {
    run.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub fn write_user_settings(project: &Project, settings: &str) {
    let folder = project.home().join(".config/ap");
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join("config.toml"), settings).unwrap();
}
