use std::time::UNIX_EPOCH;

use serde_json::{Value, json};

use super::place::{self, ProjectArgs};
use super::{Failure, Status, log, output};
use crate::agent::{AgentError, Session};
use crate::report::{Paint, counted, visible};
use crate::workspace::{Locked, Workspace};

const TITLE_CHARACTERS: usize = 70;

/// List the agent's sessions in this project
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ap sessions\n  ap sessions --json    also gives each worktree's path")]
pub struct SessionsArgs {
    #[command(flatten)]
    place: ProjectArgs,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

impl SessionsArgs {
    pub fn run(self) -> Result<Status, Failure> {
        let checkout = self.place.workspace()?;
        let (numbers, locked) = (Session::numbers(checkout.root())?, place::lock(&checkout)?);
        let width = numbers.last().map_or(0, |last| last.to_string().len());
        let (mut objects, mut text) = (Vec::new(), String::new());
        for number in numbers.into_iter().rev() {
            // One damaged session must not hide the others.
            let described =
                Session::peek(checkout.root(), number).and_then(|session| describe(&session, &checkout, &locked));
            let (object, line) = described.unwrap_or_else(|error| {
                let error = error.to_string();
                (json!({"session": number, "state": "unreadable", "error": error}), Paint::Bad.on(visible(&error)))
            });
            objects.push(object);
            text += &format!("{}  {line}\n", Paint::Strong.on(format_args!("{number:width$}")));
        }
        match objects.as_slice() {
            _ if self.json => output::print_json(&objects.into())?,
            [] => output::remark("This project has no session. `ap agent` starts one.\n"),
            _ => output::print(&text)?,
        }
        Ok(Status::Done)
    }
}

fn describe(session: &Session, checkout: &Workspace, locked: &Locked) -> Result<(Value, String), AgentError> {
    let (files, record) = (session.count_unmerged(checkout, locked)?, session.record().clone());
    let (state, paint) = match files {
        _ if session.is_in_use_elsewhere() => ("running", Paint::Note),
        _ if record.is_unfinished => ("unfinished", Paint::Warning),
        1.. => ("unmerged", Paint::Good),
        0 if record.merges.is_empty() && record.published.is_empty() && session.unmerged(locked)?.is_empty() => {
            ("unchanged", Paint::Faint)
        }
        0 => ("merged", Paint::Faint),
    };
    let object = json!({
        "session": session.number,
        "state": state,
        "unmerged": files,
        "title": record.title,
        "model": record.model.name,
        "time": record.used.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs(),
        "worktree": session.worktree.root().to_string_lossy(),
    });
    let title: String = visible(&record.title).chars().take(TITLE_CHARACTERS).collect();
    let age = Paint::Faint.on(format_args!("{:10}", log::age(record.used)));
    let files = if files == 0 { String::new() } else { counted(files, "file") };
    Ok((object, format!("{age}  {}  {files:8}  {title}", paint.on(format_args!("{state:10}")))))
}
