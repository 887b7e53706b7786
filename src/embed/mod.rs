//! The public interface: one call in memory, and one on disk.

#[cfg(feature = "workspace")]
mod disk;
mod error;
mod memory;
mod remark;

use encoding_rs::Encoding;

#[cfg(feature = "workspace")]
pub use disk::{Receipt, apply_on_disk, undo};
pub use error::Error;
pub use memory::{Applied, FileUpdate, apply};
pub use remark::Remark;

use crate::patch::Format;
use crate::plan;

/// How to read and apply an answer. The defaults are those of `ap apply`.
#[derive(Debug, Clone, Default)]
pub struct ApplyOptions {
    /// Reads only this format. By default the text shows which it is.
    pub format: Option<Format>,
    /// Refuses every slip, instead of repairing those with one clear meaning.
    pub strict: bool,
    /// Accepts a result that does not parse or looks unintended, and on disk the loss of files that the model did
    /// not see. This is for the user to decide: do not let a model set it.
    pub force: bool,
    /// The encoding of files that are not UTF-8, as a WHATWG label such as `windows-1251`.
    pub encoding: Option<String>,
    /// In memory, the name or absolute path of the project's folder, such as `/home/me/shop`. The answer's paths may
    /// then start with it. Without it, `shop/new.py` makes a folder `shop`, and an absolute path is refused.
    pub root: Option<String>,
    /// On disk, applies an answer although the settings have `checks.always`. The library runs no checks.
    pub skip_checks: bool,
}

impl ApplyOptions {
    fn for_planner(&self) -> Result<plan::Options, Error> {
        let encoding = self.encoding.as_deref().map(encoding).transpose()?;
        Ok(plan::Options { strict: self.strict, force: self.force, encoding, ..plan::Options::default() })
    }
}

fn encoding(label: &str) -> Result<&'static Encoding, Error> {
    Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
        let help = "Give a label of the WHATWG Encoding Standard.";
        Error::failed("unknown-encoding", format_args!("`{label}` names no encoding"), help)
    })
}
