//! Applies code changes that a language model wrote: atomically, and never silently wrong.

pub mod agent;
pub mod config;
pub mod context;
pub mod git;
pub mod locate;
pub mod lsp;
pub mod mcp;
pub mod model;
pub mod ops;
pub mod patch;
pub mod plan;
pub mod preview;
pub mod process;
pub mod report;
pub mod syntax;
pub mod text;
pub mod validate;
pub mod workspace;
