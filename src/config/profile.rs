use serde::Deserialize;

/// A saved set of `ap context` arguments. Its paths and globs start at the project's root.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Profile {
    #[serde(alias = "include")]
    pub paths: Vec<String>,
    pub exclude: Vec<String>,
    pub outline: Vec<String>,
    pub grep: Option<String>,
    pub budget: Option<usize>,
    pub split: Option<usize>,
}
