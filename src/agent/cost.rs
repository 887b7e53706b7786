use std::fmt;

use serde::{Deserialize, Serialize};

/// What some replies have cost.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Cost {
    pub dollars: f64,
    /// Whether the price of some is not known, so that they are not in the sum.
    pub is_partial: bool,
}

impl Cost {
    /// For a session from before costs were kept.
    pub(super) fn unknown() -> Self {
        Self { dollars: 0.0, is_partial: true }
    }

    pub(super) fn add(&mut self, dollars: Option<f64>) {
        self.dollars += dollars.unwrap_or_default();
        self.is_partial |= dollars.is_none();
    }

    /// Nothing if no price at all is known.
    pub fn known(self) -> Option<Self> {
        (self.dollars > 0.0 || !self.is_partial).then_some(self)
    }
}

impl fmt::Display for Cost {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let at_least = if self.is_partial { "at least " } else { "" };
        let decimals = if self.dollars > 0.0 && self.dollars < 0.1 { 4 } else { 2 };
        write!(formatter, "{at_least}${:.decimals$}", self.dollars)
    }
}
