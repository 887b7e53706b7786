use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;

use super::lines::{fitting, listing};
use super::tool::{Tool, ToolError, ToolOutput, spec};
use crate::agent::files::WorktreeFiles;
use crate::agent::mode::{Mode, READ};
use crate::agent::state::TokenBudget;
use crate::model::ToolSpec;
use crate::report::counted;

pub struct ReadTool;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReadArguments {
    path: String,
    line: Option<usize>,
    count: Option<usize>,
}

impl Tool for ReadTool {
    type Arguments = ReadArguments;
    type Needs<'a> = (WorktreeFiles<'a>, &'a Mode, TokenBudget);

    fn spec(&self) -> ToolSpec {
        spec::<Self>(READ, "Read a file or an image, or `count` lines from `line` (1 is the first).")
    }

    fn only_reads(&self, _: &Self::Arguments) -> bool {
        true
    }

    fn run(&self, arguments: Self::Arguments, (files, mode, room): Self::Needs<'_>) -> Result<ToolOutput, ToolError> {
        let ReadArguments { path, line, count } = arguments;
        if is_image(&path) {
            return Ok(ToolOutput {
                image: Some(files.image(&path)?),
                summary: "an image".into(),
                text: format!("The image {path} follows."),
            });
        }
        let selection = files.select(&path)?;
        if files.root().join(&selection.paths[0]).is_dir() {
            return Ok(listing(room, &files.list(&selection)?).into());
        }
        let file = files.read(selection, &path)?;
        let (skipped, total) = (line.unwrap_or(1).saturating_sub(1), file.text().lines().count());
        let lines = (1..).zip(file.text().lines()).skip(skipped).take(count.unwrap_or(usize::MAX));
        // Numbers are for citing. A model that edits would copy them into its snippets.
        let (text, shown) = if mode.edits() {
            fitting(room, lines.map(|(_, line)| line))
        } else {
            fitting(room, lines.map(|(number, line): (usize, _)| format!("{number}:{line}")))
        };
        let text = match shown {
            _ if shown == total => text,
            0 => format!("[the file has {total} lines]"),
            _ => format!("{text}[lines {} to {} of {total}]", skipped + 1, skipped + shown),
        };
        Ok(ToolOutput::with_summary(text, counted(shown, "line")))
    }
}

fn is_image(path: &str) -> bool {
    let extension = path.rsplit_once('.').map_or("", |(_, extension)| extension);
    ["png", "jpg", "jpeg", "gif", "webp"].iter().any(|known| known.eq_ignore_ascii_case(extension))
}
