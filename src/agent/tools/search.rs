use regex::Regex;
use serde::Deserialize;
use serde_json::json;

use super::{Arguments, Tool, ToolError, files, listing, parse, spec};
use crate::agent::Agent;
use crate::agent::quote::clip;
use crate::context::{File, Globs, Reason, Selection};
use crate::model::ToolSpec;

const MAX_LINE_BYTES: usize = 400;

pub struct Search;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Query {
    pattern: String,
    #[serde(default)]
    path: String,
    glob: Option<String>,
    #[serde(default)]
    output: Output,
    #[serde(default)]
    context: usize,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Output {
    #[default]
    Lines,
    Files,
    Counts,
}

impl Tool for Search {
    fn spec(&self) -> ToolSpec {
        let properties = json!({
            "pattern": {"type": "string"},
            "path": {"type": "string"},
            "glob": {"type": "string"},
            "output": {"type": "string", "enum": ["lines", "files", "counts"]},
            "context": {"type": "integer"},
        });
        spec("search", "Search files for a regex, as ripgrep does. (?i) ignores case.", properties, &["pattern"])
    }

    fn only_reads(&self, _: &Arguments) -> bool {
        true
    }

    fn run(&self, agent: &Agent, arguments: Arguments) -> Result<String, ToolError> {
        let query: Query = parse(arguments)?;
        let regex = Regex::new(&query.pattern).map_err(|error| error.to_string())?;
        let globs = Vec::from_iter(query.glob.filter(|glob| !glob.is_empty()));
        let globs = Globs::in_project(&globs, agent.environment.session.worktree.root())?;
        let selection = files::selection(agent, &query.path)?;
        if !agent.environment.session.worktree.root().join(&selection.paths[0]).exists() {
            return Err(format!("Cannot search {}: {}.", query.path, Reason::Missing).into());
        }
        let pack = files::pack(agent, Selection { grep: Some(query.pattern), ..selection })?;
        let mut lines = Vec::new();
        for file in pack.files.iter().filter(|file| globs.is_empty() || globs.matches(&file.path)) {
            let rows = matching_rows(file, &regex);
            match query.output {
                _ if rows.is_empty() => {}
                Output::Files => lines.push(file.path.clone()),
                Output::Counts => lines.push(format!("{}:{}", file.path, rows.len())),
                Output::Lines => show(file, &rows, query.context, &mut lines),
            }
        }
        Ok(listing(agent, &lines))
    }
}

fn matching_rows(file: &File, regex: &Regex) -> Vec<usize> {
    file.text().lines().enumerate().filter(|(_, line)| regex.is_match(line)).map(|(row, _)| row).collect()
}

/// `PATH:LINE:TEXT` for a match, `PATH-LINE-TEXT` for its context, and `--` between groups.
fn show(file: &File, rows: &[usize], context: usize, lines: &mut Vec<String>) {
    let mut last_shown = None;
    for (row, text) in file.text().lines().enumerate() {
        let near = rows.get(rows.partition_point(|matched| matched.saturating_add(context) < row));
        if near.is_none_or(|near| near.abs_diff(row) > context) {
            continue;
        }
        if context > 0 && !lines.is_empty() && last_shown.is_none_or(|last| last + 1 < row) {
            lines.push("--".into());
        }
        let mark = if rows.binary_search(&row).is_ok() { ':' } else { '-' };
        lines.push(format!("{}{mark}{}{mark}{}", file.path, row + 1, clip(text, MAX_LINE_BYTES).replace('\n', " ")));
        last_shown = Some(row);
    }
}
