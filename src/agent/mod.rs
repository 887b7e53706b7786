//! The conversation, tools, modes and permissions.
//!
//! An [`Agent`] is a [`Mode`], a model and a [`Conversation`] in an [`Environment`]. It prints nothing: a
//! [`Receiver`] gets its events.

mod changes;
mod checkpoints;
mod checks;
mod conversation;
mod debug;
mod edit;
mod environment;
mod error;
mod event;
mod library;
mod merge;
mod mode;
mod notes;
pub mod permissions;
mod prompt;
mod quote;
mod run;
mod servers;
mod session;
mod toolbox;
pub mod tools;
mod waiting;
mod withheld;

pub use changes::file_diffs;
pub use conversation::{Conversation, Kind};
pub use environment::{Arrangement, Environment, Limits, Spent};
pub use error::{AgentError, Problem, SteeringError};
pub use event::{Consent, Ending, Event, Receiver};
pub use library::{DEFAULT_MODE, Library, Profile, Skill};
pub use merge::{Conflict, Merge};
pub use mode::Mode;
pub use prompt::mentions::mentioned_files;
pub use prompt::{Attachment, Origin, RuleCost, Source, Steering};
pub use run::Agent;
pub use run::aside::Aside;
pub use run::plan::Plan;
pub use run::routing::{AUTO, first_model};
pub use session::{Record, Session};
