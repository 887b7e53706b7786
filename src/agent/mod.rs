//! The conversation, tools, modes and permissions.

pub mod permissions;
