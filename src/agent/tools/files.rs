//! Reading and finding files. They go through the packer, so a tool shows nothing that a pack would withhold.

use serde::Deserialize;
use serde_json::json;

use super::{Arguments, READ, Tool, ToolError, fitting, listing, parse, spec};
use crate::agent::Agent;
use crate::context::{self, Pack, PackRequest as Request, Selection};
use crate::model::ToolSpec;

pub struct Read;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Part {
    path: String,
    line: Option<usize>,
    count: Option<usize>,
}

impl Tool for Read {
    fn spec(&self) -> ToolSpec {
        let properties = json!({"path": {"type": "string"}, "line": {"type": "integer"}, "count": {"type": "integer"}});
        spec(READ, "Read a file whole, or `count` lines from `line` (1 is the first).", properties, &["path"])
    }

    fn only_reads(&self, _: &Arguments) -> bool {
        true
    }

    fn run(&self, agent: &Agent, arguments: Arguments) -> Result<String, ToolError> {
        let Part { path, line, count } = parse(arguments)?;
        let selection = selection(agent, &path)?;
        let workspace = agent.environment.session.workspace()?;
        if workspace.root().join(&selection.paths[0]).is_dir() {
            return Ok(listing(agent, &context::list(&workspace, &selection)?));
        }
        let pack = pack(agent, selection)?;
        let file = pack.files.first().ok_or_else(|| format!("Cannot read {path}: .apignore withholds it."))?;
        if let Some(reason) = file.reason() {
            return Err(format!("Cannot read {path}: {reason}.").into());
        }
        agent.note_in_play([&file.path]);
        let (skipped, total) = (line.unwrap_or(1).saturating_sub(1), file.text().lines().count());
        let (text, shown) = fitting(agent, file.text().lines().skip(skipped).take(count.unwrap_or(usize::MAX)));
        Ok(match shown {
            _ if shown == total => text,
            0 => format!("[the file has {total} lines]"),
            _ => format!("{text}[lines {} to {} of {total}]", skipped + 1, skipped + shown),
        })
    }
}

pub struct Find;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Pattern {
    glob: String,
}

impl Tool for Find {
    fn spec(&self) -> ToolSpec {
        spec(
            "find",
            "List the files that match a glob, such as *.rs or src/**.",
            json!({"glob": {"type": "string"}}),
            &["glob"],
        )
    }

    fn only_reads(&self, _: &Arguments) -> bool {
        true
    }

    fn run(&self, agent: &Agent, arguments: Arguments) -> Result<String, ToolError> {
        let selection = Selection { globs: vec![parse::<Pattern>(arguments)?.glob], ..Selection::default() };
        Ok(listing(agent, &context::list(&agent.environment.session.workspace()?, &selection)?))
    }
}

/// A file or folder in the worktree, as the model named it.
pub(super) fn selection(agent: &Agent, path: &str) -> Result<Selection, ToolError> {
    let root = agent.environment.session.worktree.root();
    let mut selection = Selection { is_untrusted: true, ..Selection::default() };
    selection.add_path(root, root, path)?;
    Ok(selection)
}

pub(super) fn pack(agent: &Agent, selection: Selection) -> Result<Pack, ToolError> {
    let request = Request { selection, guide: false, rules: false, count: false, parts: false, ..Request::default() };
    Ok(context::pack(&agent.environment.session.workspace()?, &request)?)
}
