//! One message type, and an adapter for each API. Callers are synchronous: the runtime and TLS
//! start only when a [`Client`] is made.

mod api;
mod body;
mod client;
mod error;
mod facts;
mod history;
mod message;
mod provider;
mod retry;
mod schema;
mod wait;

pub use api::Progress;
pub use client::Client;
pub(crate) use client::{http_client, unless_cancelled};
pub use error::{ErrorClass, ModelError};
pub use message::{Call, Image, Message, Reply, Request, Stop, ToolSpec, Usage};
pub use provider::{ChoiceError, Model, ModelChoice, without_keys};
