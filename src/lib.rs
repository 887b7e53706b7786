//! Applies code changes that a language model wrote: atomically, and never silently wrong.
//!
//! An answer is a model's whole reply. Its edits may be AP, unified diffs, SEARCH/REPLACE blocks, `*** Begin Patch` or
//! whole files. Either all of them are applied, or [`Error::Refused`] says why not, as data and as a message that the
//! model can act on. The library never prints.
//!
//! # In memory
//!
//! [`apply`] takes an answer and files, and gives the changes to make.
//!
//! ```
//! use ap::{ApplyOptions, Error, FileUpdate};
//!
//! let answer = "\
//! greet.py
//! <<<<<<< SEARCH
//! print('hello')
//! =======
//! print('goodbye')
//! >>>>>>> REPLACE
//! ";
//! let applied = ap::apply(answer, [("greet.py", "print('hello')\n")], &ApplyOptions::default())?;
//! let [FileUpdate::Write { path, content, .. }] = &applied.updates[..] else { panic!() };
//! assert_eq!((path.as_str(), &content[..]), ("greet.py", &b"print('goodbye')\n"[..]));
//!
//! let refused = ap::apply(answer, [("greet.py", "pass\n")], &ApplyOptions::default());
//! let Err(Error::Refused { errors, for_model, .. }) = refused else { panic!() };
//! assert_eq!(errors[0].code, "snippet-not-found");
//! assert!(for_model.starts_with("Nothing was applied"));
//! # Ok::<(), Error>(())
//! ```
//!
//! # On disk
//!
//! With the feature `workspace`, `apply_on_disk` does what `ap apply` does, and `undo` takes it back.
//!
//! ```
//! # #[cfg(feature = "workspace")] {
//! # let folder = tempfile::tempdir()?;
//! # let root = folder.path();
//! let answer = "*** Begin Patch\n*** Add File: notes.txt\n+hello\n*** End Patch\n";
//! let receipt = ap::apply_on_disk(answer, root, &ap::ApplyOptions::default())?;
//! assert_eq!(std::fs::read_to_string(root.join("notes.txt"))?, "hello\n");
//!
//! ap::undo(root, receipt.number.expect("something changed"))?;
//! assert!(!root.join("notes.txt").exists());
//! # }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Features
//!
//! Without any, the crate is pure Rust, does no I/O, and compiles for `wasm32-unknown-unknown`.
//!
//! | feature | adds |
//! | --- | --- |
//! | `parsers` | tree-sitter grammars, which refuse an edit that breaks a file's syntax. See [`Applied::unparsed`] |
//! | `threads` | editing the files of a large patch at the same time |
//! | `workspace` | `apply_on_disk`, `undo`, and the two above |
//! | `cli` (default) | the `ap` program, and all of the above |

// A smaller build leaves out the callers of some shared code. The full build finds what is really unused.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

#[cfg(feature = "cli")]
mod agent;
#[cfg(feature = "workspace")]
mod chat;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
#[cfg(feature = "workspace")]
mod config;
#[cfg(feature = "workspace")]
mod context;
mod embed;
#[cfg(feature = "workspace")]
mod git;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod internals;
mod locate;
#[cfg(feature = "cli")]
mod lsp;
#[cfg(feature = "cli")]
mod mcp;
#[cfg(feature = "workspace")]
mod merge;
#[cfg(feature = "cli")]
mod model;
#[cfg(feature = "workspace")]
mod ops;
mod patch;
mod plan;
#[cfg(feature = "cli")]
mod preview;
#[cfg(feature = "workspace")]
mod process;
mod report;
#[cfg(feature = "cli")]
mod runtime;
#[cfg(feature = "workspace")]
mod secrets;
mod syntax;
mod text;
#[cfg(feature = "workspace")]
mod validate;
#[cfg(feature = "workspace")]
mod workspace;

pub use embed::{Applied, ApplyOptions, Error, FileUpdate, Remark, apply};
#[cfg(feature = "workspace")]
pub use embed::{Receipt, apply_on_disk, undo};
pub use patch::Format;
pub use report::{Diagnostic, Quote};
