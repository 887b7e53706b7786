use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;

use super::lines::listing;
use super::tool::{Tool, ToolError, ToolOutput, spec};
use crate::agent::files::WorktreeFiles;
use crate::agent::quote::clip;
use crate::agent::state::TokenBudget;
use crate::context::{File, Globs, Reason, Selection, matching_rows};
use crate::model::ToolSpec;
use crate::report::counted;
use crate::text::Lines;

const MAX_LINE_BYTES: usize = 400;

pub struct SearchTool;

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Detail {
    #[default]
    Lines,
    Files,
    Counts,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SearchArguments {
    pattern: String,
    #[serde(default)]
    path: String,
    glob: Option<String>,
    #[serde(default)]
    output: Detail,
    #[serde(default)]
    context: usize,
}

impl Tool for SearchTool {
    type Arguments = SearchArguments;
    type Needs<'a> = (WorktreeFiles<'a>, TokenBudget);

    fn spec(&self) -> ToolSpec {
        spec::<Self>("search", "Search files for a regex, as ripgrep does. (?i) ignores case.")
    }

    fn only_reads(&self, _: &Self::Arguments) -> bool {
        true
    }

    fn run(&self, arguments: Self::Arguments, (files, room): Self::Needs<'_>) -> Result<ToolOutput, ToolError> {
        let SearchArguments { pattern, path, glob, output, context } = arguments;
        let globs = Globs::in_project(&Vec::from_iter(glob.filter(|glob| !glob.is_empty())), files.root())?;
        let selection = Selection { grep: Some(pattern), ..files.select(&path)? };
        let regex = selection.grep_regex()?.expect("it has a pattern");
        if !files.root().join(&selection.paths[0]).exists() {
            return Err(format!("Cannot search {path}: {}.", Reason::Missing).into());
        }
        let (mut lines, mut found) = (Vec::new(), 0);
        for file in files.pack(selection)?.files.iter().filter(|file| globs.is_empty() || globs.matches(&file.path)) {
            let text = Lines::new(file.text().as_bytes().to_vec().into());
            let rows = Vec::from_iter(matching_rows(&text, &regex).ranges().flatten());
            found += rows.len();
            match output {
                _ if rows.is_empty() => {}
                Detail::Files => lines.push(file.path.clone()),
                Detail::Counts => lines.push(format!("{}:{}", file.path, rows.len())),
                Detail::Lines => show(file, &rows, context, &mut lines),
            }
        }
        Ok(ToolOutput::with_summary(listing(room, &lines), counted(found, "matching line")))
    }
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
