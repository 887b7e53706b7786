use crate::context::Malformed;

/// A file that cannot be used.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{path}:{}: {}", fault.line, fault.problem)]
pub struct Problem {
    pub path: String,
    pub fault: Malformed,
    /// What it would most likely have been called.
    pub name: String,
}

#[derive(Debug, thiserror::Error)]
pub enum SteeringError {
    #[error("{}", Vec::from_iter(.0.iter().map(Problem::to_string)).join("\n"))]
    Malformed(Vec<Problem>),
    #[error("there is no mode `{name}`; these exist: {known}")]
    NoMode { name: String, known: String },
    #[error("there is no skill `{0}`")]
    NoSkill(String),
    #[error("the `used-by` of the skill `{name}` does not list {mode} mode")]
    SkillHidden { name: String, mode: String },
    #[error("{parent} mode cannot start {child} mode, which needs tools that it lacks")]
    Exceeds { parent: String, child: String },
    #[error("subagents are nested too deeply")]
    TooDeep,
    #[error("`--model auto` needs a route that fits: give `auto.routes` a last one with only a `model`")]
    NoRoute,
    #[error("there is no plan `{0}` in .ap/plans")]
    NoPlan(String),
    #[error("{0} has no subtask: write each as a line that starts with `- [ ]`")]
    NoSubtasks(String),
    #[error("{0} mode cannot carry out a plan")]
    CannotCarryOut(String),
    #[error("cannot use {path}: {why}")]
    File { path: String, why: String },
    #[error("there are {0} sources already, which is the most: drop one first")]
    TooManySources(usize),
    #[error("{0} is not a source")]
    NotASource(String),
    #[error("--max-cost cannot hold, since the price of {0} is not known: set its `price` in your settings")]
    NoPrice(String),
    #[error("--max-cost is reached")]
    MaxCost,
}

impl SteeringError {
    pub fn file(path: &str, why: impl ToString) -> Self {
        Self::File { path: path.into(), why: why.to_string() }
    }

    /// Stable, for scripts.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Malformed(_) => "malformed-file",
            Self::NoMode { .. } => "unknown-mode",
            Self::NoSkill(_) | Self::SkillHidden { .. } => "unknown-skill",
            Self::Exceeds { .. } | Self::TooDeep | Self::CannotCarryOut(_) => "mode-limit",
            Self::NoRoute => "no-route",
            Self::NoPlan(_) | Self::NoSubtasks(_) => "no-plan",
            Self::File { .. } => "unusable-file",
            Self::TooManySources(_) => "too-many-sources",
            Self::NotASource(_) => "not-a-source",
            Self::NoPrice(_) => "no-price",
            Self::MaxCost => "max-cost",
        }
    }
}
