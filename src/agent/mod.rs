//! The conversation, tools, modes and permissions.

pub mod debug;
pub mod permissions;
pub mod servers;
