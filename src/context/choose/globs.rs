use globset::{GlobBuilder, GlobSet};

use crate::context::ContextError;

/// Patterns for paths from the root. One without a slash matches a name at any depth, and one that matches a
/// folder matches all in it.
pub struct Globs(GlobSet);

impl Globs {
    pub fn new(patterns: &[String]) -> Result<Self, ContextError> {
        let mut set = GlobSet::builder();
        for pattern in patterns {
            let trimmed = pattern.trim_end_matches('/');
            let depth = if trimmed.contains('/') { "" } else { "**/" };
            let trimmed = trimmed.trim_start_matches("./").trim_start_matches('/');
            // Also as written, since real paths have brackets: `app/[id]/page.tsx`.
            let literal = trimmed.contains(['[', '{']).then(|| globset::escape(trimmed));
            for spelling in literal.as_deref().into_iter().chain([trimmed]) {
                for glob in [format!("{depth}{spelling}"), format!("{depth}{spelling}/**")] {
                    let glob = GlobBuilder::new(&glob).literal_separator(true).build();
                    set.add(glob.map_err(|error| ContextError::pattern(pattern, error.kind()))?);
                }
            }
        }
        set.build().map(Self).map_err(|error| ContextError::pattern(&patterns.join(" "), error.kind()))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn matches(&self, path: &str) -> bool {
        !self.is_empty() && self.0.is_match(path)
    }
}
