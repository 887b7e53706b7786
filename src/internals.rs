//! What this repository's tests, benchmarks and fuzz targets call directly. It may change in any release.

pub mod config {
    pub use crate::config::Config;
}

pub mod context {
    pub use crate::context::{GUIDE, count_tokens};
}

pub mod git {
    pub use crate::git::sessions_folder;
}

pub mod locate {
    pub use crate::locate::{Finder, Line, Pattern, Tolerance};
}

pub mod model {
    pub use crate::model::{
        Call, Client, ErrorClass, Image, Message, Model, ModelChoice, ModelError, Progress, Reply, Request, Stop,
        ToolSpec, Usage,
    };
}

pub mod patch {
    pub use crate::patch::{
        Action, Format, Locator, Patch, Span, Value, is_placeholder, read, write, write_with_comments,
    };
}

pub mod plan {
    pub use crate::plan::{EditStatus, MemoryTree, Options, Plan, plan};
}

pub mod process {
    pub use crate::process::{Group, Sandbox};
}

pub mod report {
    pub use crate::report::{Ending, Findings};
}

pub mod secrets {
    pub use crate::secrets::{MASK_PREFIX, mask, masks_in};
}

pub mod syntax {
    pub use crate::syntax::Language;
}

pub mod text {
    pub use crate::text::Lines;
}
