use std::num::NonZeroUsize;

use serde::Deserialize;

/// What the settings change in a mode, built in or custom.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ModeSettings {
    pub model: Option<String>,
    /// Globs for the only files that it may change.
    pub files: Option<Vec<String>>,
}

/// How `--model auto` chooses.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AutoSettings {
    /// The first that fits is taken.
    pub routes: Vec<Route>,
    /// The models to move on to, the weakest first.
    pub stronger: Vec<String>,
    /// How many refused patches and failed checks make one such move.
    pub failures: Option<NonZeroUsize>,
}

/// A model, and the conditions that must all hold for it.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Route {
    pub model: String,
    pub mode: Option<String>,
    /// In tokens.
    pub min_context: Option<usize>,
    pub images: Option<bool>,
}
