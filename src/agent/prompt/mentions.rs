//! `@path` in a message, which shows the model that file.

use std::path::Path;

use crate::context::at_paths;
use crate::plan::RelPath;

/// The files that the words mention and that exist below one of `roots`. `@src/a.py:12,` mentions `src/a.py`.
pub fn mentioned_files(words: &str, roots: &[&Path]) -> Vec<String> {
    let file = |path: String| Some(RelPath::new(path.split([':', '#']).next()?).ok()?.to_string());
    let exists = |path: &String| roots.iter().any(|root| root.join(path).is_file());
    at_paths(words).filter_map(file).filter(exists).collect()
}
