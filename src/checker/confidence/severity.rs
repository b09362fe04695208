//! How much a finding counts.

use serde::{Deserialize, Serialize};

use super::doubts::Certainty;
use crate::checker::needs::Doubts;

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    #[default]
    Note,
    Warning,
    /// Only an error fails the check.
    Error,
}

impl Severity {
    /// The severity that is left when these doubts are taken into account.
    pub fn lowered_by(self, doubts: Doubts) -> Self {
        let highest = match Certainty::of(doubts) {
            Certainty::Certain => Self::Error,
            Certainty::Likely => Self::Warning,
            Certainty::Possible => Self::Note,
        };
        self.min(highest)
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}
