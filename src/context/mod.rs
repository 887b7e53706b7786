//! Choosing, counting and laying out files for a model.

mod activity;
mod block;
mod budget;
mod checkout;
mod choose;
mod excerpt;
mod file;
mod front_matter;
mod guide;
mod instruction_files;
mod instructions;
mod layout;
mod narrow;
mod notebook;
mod pack;
mod parts;
mod rank;
mod read;
mod request;
mod rows;
mod rule;
mod seen;
mod split;
mod structure;
mod tally;
mod tokens;
mod tree;

use std::fmt::Display;
use std::path::{Path, PathBuf};

pub use activity::{Places, changed_places};
pub use choose::{
    ApIgnoreCache, Globs, PartOfFile, PassedOver, Selection, escape_glob, glob_from_root, is_apignored, matches_word,
};
pub use excerpt::{SourceExcerpt, excerpt, nearness};
pub use file::{File, Reason, Shown};

pub use front_matter::{FrontMatter, Malformed};
pub use guide::{GUIDE, guide_for};
pub use instruction_files::INSTRUCTION_FILES;
pub use instructions::{MAX_IMPORT_DEPTH, at_paths, imports};
pub use layout::{PARTS_NOTE, is_prompt, masks_note};
pub(crate) use narrow::matching_rows;
pub use pack::{Pack, list, pack};
pub use parts::is_gap_mark;
pub use rank::ranked;
pub use read::decode_file;
pub use request::{CommandOutput, Extent, PackRequest};
pub use rows::{RowSet, line_hashes};
pub use rule::{ProjectRule, RULES_FOLDER, Strictness};

pub use seen::{Seen, SeenFile, Visibility};
pub use split::PackPart;
pub use tally::Tally;
pub use tokens::count_tokens;

use crate::git::GitError;

#[derive(Debug, thiserror::Error)]
pub enum ContextError {
    #[error("there is no file or folder `{0}`")]
    NoSuchPath(String),
    #[error("{} files are named `{name}`", paths.len())]
    SeveralFiles { name: String, paths: Vec<String> },
    #[error("{path} declares no `{symbol}`")]
    NoSuchSymbol { path: String, symbol: String, similar: Vec<String> },
    #[error("{path} has no line {line}: it ends at line {count}")]
    NoSuchLine { path: String, line: usize, count: usize },
    #[error("`{path}` leads outside the project at {}", root.display())]
    Outside { path: String, root: PathBuf },
    #[error("`{0}` lies in `.git` or `.ap/state`, which are never packed")]
    Private(String),
    #[error("`{pattern}` is not a valid pattern: {problem}")]
    Pattern { pattern: String, problem: String },
    #[error("git's view was asked for, and the project is not in a git repository")]
    NoRepository,
    #[error(transparent)]
    Git(#[from] GitError),
    #[error(
        "the named files, the rules, git's view, the guide and the task take {needed} tokens, and the budget is {budget}"
    )]
    OverBudget { budget: usize, needed: usize },
    #[error("a part of {0} tokens has no room for text beside its headings")]
    SplitTooSmall(usize),
}

impl ContextError {
    fn outside(root: &Path, path: &str) -> Self {
        Self::Outside { path: path.into(), root: root.into() }
    }

    fn pattern(pattern: &str, problem: impl Display) -> Self {
        Self::Pattern { pattern: pattern.into(), problem: problem.to_string() }
    }
}
