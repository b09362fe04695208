//! The state of a build or of one of its steps.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Status {
    #[default]
    #[serde(rename = "STATUS_UNKNOWN")]
    Unknown,
    /// Waiting for approval.
    Pending,
    Queued,
    Working,
    Success,
    Failure,
    InternalError,
    Timeout,
    Cancelled,
    Expired,
    /// One that Cloud Build added after this was written.
    #[serde(untagged)]
    Other(String),
}

impl Status {
    pub fn as_str(&self) -> &str {
        match self {
            Self::Unknown => "STATUS_UNKNOWN",
            Self::Pending => "PENDING",
            Self::Queued => "QUEUED",
            Self::Working => "WORKING",
            Self::Success => "SUCCESS",
            Self::Failure => "FAILURE",
            Self::InternalError => "INTERNAL_ERROR",
            Self::Timeout => "TIMEOUT",
            Self::Cancelled => "CANCELLED",
            Self::Expired => "EXPIRED",
            Self::Other(name) => name,
        }
    }

    /// Whether the build ended badly. A cancelled build did not.
    pub fn is_failure(&self) -> bool {
        matches!(
            self,
            Self::Failure | Self::InternalError | Self::Timeout | Self::Expired
        )
    }

    pub fn is_terminal(&self) -> bool {
        self.is_failure() || matches!(self, Self::Success | Self::Cancelled)
    }

    /// Messages arrive in any order; a status replaces only one of a lower rank. A status that we
    /// do not know never hides a result.
    pub fn rank(&self) -> i16 {
        match self {
            Self::Unknown => 0,
            Self::Pending => 1,
            Self::Queued => 2,
            Self::Working => 3,
            Self::Other(_) => 4,
            _ => 5,
        }
    }
}

impl From<&str> for Status {
    fn from(name: &str) -> Self {
        serde_json::from_value(name.into()).unwrap_or_default()
    }
}

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.as_str())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_survive_and_ranks_follow_a_builds_life() {
        let names = [
            "STATUS_UNKNOWN",
            "PENDING",
            "QUEUED",
            "WORKING",
            "PAUSED",
            "INTERNAL_ERROR",
        ];
        let statuses = names.map(Status::from);
        assert_eq!(statuses.each_ref().map(Status::as_str), names);
        assert!(statuses.is_sorted_by(|earlier, later| earlier.rank() < later.rank()));
    }
}
