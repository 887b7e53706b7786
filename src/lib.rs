//! Applies code changes that a language model wrote: atomically, and never silently wrong.
//!
//! A patch takes three steps, and only the last one writes:
//!
//! 1. [`patch::read`] finds the edits in a text, in any of the formats.
//! 2. [`plan::plan`] places them in a [`plan::Tree`], and gives a change set or every refusal.
//! 3. [`workspace::Locked::commit`] makes all of the changes or none, and keeps them for undo.
//!
//! The library never prints. [`report::Findings`] has a result as text, as JSON or as a message for the model.
//!
//! # In memory
//!
//! ```
//! use ap::plan::{MemoryTree, Options, plan};
//!
//! let answer = "\
//! greet.py
//! //! print('hello')
//! //! ";
//! let patch = ap::patch::read(answer, None);
//!
//! let mut tree = MemoryTree::from_iter([("greet.py", "print('hello')\n")]);
//! let planned = plan(&patch, &tree, &Options::default())?;
//! assert!(planned.refusals.is_empty());
//! tree.apply(&planned.changes);
//! assert_eq!(tree.files["greet.py"], "print('goodbye')\n");
//!
//! let other = MemoryTree::from_iter([("greet.py", "pass\n")]);
//! let refused = plan(&patch, &other, &Options::default())?;
//! assert_eq!(refused.refusals[0].cause.code(), "snippet-not-found");
//! # Ok::<(), ap::plan::ReadError>(())
//! ```
//!
//! # On disk
//!
//! [`ops::Job`] is what `ap apply` runs. It also asks the history whether the patch is applied already.
//!
//! ```
//! use ap::{ops::Job, plan::Options, report::Ending, workspace::Workspace};
//!
//! let folder = tempfile::tempdir()?;
//! let text = "*** Begin Patch\n*** Add File: notes.txt\n+hello\n*** End Patch\n";
//! let patch = ap::patch::read(text, None);
//!
//! let workspace = Workspace::find(Some(folder.path()), folder.path())?;
//! let locked = workspace.lock()?;
//! let job = Job { text, patch: &patch, options: &Options::default(), partial: false };
//! let ending = job.prepare(&workspace, &locked)?.commit(&workspace, &locked)?;
//!
//! assert_eq!(ending, Ending::Applied(1));
//! assert_eq!(std::fs::read_to_string(folder.path().join("notes.txt"))?, "hello\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// A smaller build leaves out the callers of some shared code. The full build finds what is really unused.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

#[cfg(feature = "cli")]
pub mod agent;
#[cfg(feature = "workspace")]
pub mod chat;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
#[cfg(feature = "workspace")]
pub mod config;
#[cfg(feature = "workspace")]
pub mod context;
#[cfg(feature = "workspace")]
pub mod git;
pub mod locate;
#[cfg(feature = "cli")]
pub mod lsp;
#[cfg(feature = "cli")]
pub mod mcp;
#[cfg(feature = "workspace")]
pub mod merge;
#[cfg(feature = "cli")]
pub mod model;
#[cfg(feature = "workspace")]
pub mod ops;
pub mod patch;
pub mod plan;
#[cfg(feature = "cli")]
pub mod preview;
#[cfg(feature = "workspace")]
pub mod process;
pub mod report;
#[cfg(feature = "workspace")]
pub mod secrets;
pub mod syntax;
pub mod text;
#[cfg(feature = "workspace")]
pub mod validate;
#[cfg(feature = "workspace")]
pub mod workspace;
