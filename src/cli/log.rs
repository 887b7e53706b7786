use std::time::{SystemTime, UNIX_EPOCH};

use serde_json::{Value, json};

use super::place::{self, ProjectArgs};
use super::{Failure, Status, output, pager};
use crate::report::{Paint, visible};
use crate::workspace::Apply;

const NAMED_FILES: usize = 3;

/// List the applies, newest first
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ap log -n 5")]
pub struct LogArgs {
    /// List only the newest COUNT
    #[arg(short = 'n', long, value_name = "COUNT")]
    max_count: Option<usize>,
    #[command(flatten)]
    place: ProjectArgs,
    /// Print the list as JSON
    #[arg(long)]
    json: bool,
}

impl LogArgs {
    pub fn run(self) -> Result<Status, Failure> {
        let applies = place::lock(&self.place.workspace()?)?.log(self.max_count.unwrap_or(usize::MAX))?;
        match applies.first() {
            _ if self.json => output::print_json(&applies.iter().map(to_json).collect())?,
            None if self.max_count == Some(0) => {}
            None => output::remark("Nothing has been applied here yet.\n"),
            Some(newest) => {
                let width = newest.number.to_string().len();
                pager::page(&applies.iter().map(|apply| line(apply, width)).collect::<String>())?;
            }
        }
        Ok(Status::Done)
    }
}

pub fn to_json(apply: &Apply) -> Value {
    json!({
        "number": apply.number,
        "time": apply.time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs(),
        "summary": apply.summary,
        "undone": apply.undone,
        "damaged": apply.damaged,
        "files": apply.touches,
    })
}

pub fn line(apply: &Apply, width: usize) -> String {
    let mut paths: Vec<_> = apply.touches.iter().map(|touch| touch.path().as_str()).collect();
    paths.sort_unstable();
    paths.dedup();
    let mut files = visible(&paths[..paths.len().min(NAMED_FILES)].join(", ")).into_owned();
    if paths.len() > NAMED_FILES {
        files += &format!(" and {} more", paths.len() - NAMED_FILES);
    }
    let what = match &apply.summary {
        Some(summary) => format!("{} {}", visible(summary), Paint::Faint.on(format_args!("({files})"))),
        None if apply.damaged => Paint::Bad.on("its record is damaged"),
        None => files,
    };
    let undone = if apply.undone { Paint::Warning.on("[undone] ") } else { String::new() };
    let number = Paint::Strong.on(format_args!("{:width$}", apply.number));
    format!("{number}  {}  {undone}{what}\n", Paint::Faint.on(format_args!("{:10}", age(apply.time))))
}

pub fn age(time: SystemTime) -> String {
    match time.elapsed().unwrap_or_default().as_secs() / 60 {
        0 => "just now".into(),
        minutes @ ..60 => format!("{minutes} min ago"),
        minutes @ ..2880 => format!("{} h ago", minutes / 60),
        minutes => format!("{} days ago", minutes / 1440),
    }
}
