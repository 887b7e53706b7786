//! The conversation, tools, modes and permissions.
//!
//! An [`Agent`] is a [`Mode`], a model and a [`Conversation`] in an [`Environment`]. It prints nothing: a
//! [`Receiver`] gets its events.

mod changes;
mod checkpoints;
mod checks;
mod commands;
mod conversation;
mod cost;
mod debug;
mod diffs;
mod edit;
mod environment;
mod error;
mod event;
mod files;
mod jobs;
mod library;
mod mode;
mod notes;
pub mod permissions;
mod prompt;
mod quote;
mod run;
mod servers;
mod session;
mod state;
mod toolbox;
mod tools;
mod waiting;
mod withheld;

pub use changes::file_diffs;
pub use conversation::{Conversation, Kind};
pub use cost::Cost;
pub use environment::{Arrangement, Environment, Limits};
pub use error::{AgentError, Problem, SteeringError};
pub use event::{Consent, Event, Receiver, TurnEnd};
pub use library::{DEFAULT_MODE, Library, Skill};
pub use mode::Mode;
pub use prompt::images::Attachment;
pub use prompt::mentions::mentioned_files;
pub use prompt::rules::RuleCost;
pub use prompt::sources::{Origin, Source};
pub use run::Agent;
pub use run::aside::Aside;
pub use run::plan::PlanFile;
pub use run::routing::{AUTO, first_model};
pub use session::Session;
