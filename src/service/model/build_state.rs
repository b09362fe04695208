//! The state of a build, or of one of its steps.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Every provider's states are mapped to these. Their words, such as `SUCCESS`, are stored and are
/// the `status` of the API and of templates, so they never change.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(from = "String", into = "String")]
pub enum State {
    #[default]
    Unknown,
    /// Held until somebody approves it.
    AwaitingApproval,
    Queued,
    Running,
    Passed,
    Failed,
    /// The provider broke down, not the code.
    InternalError,
    TimedOut,
    Cancelled,
    /// It waited in the queue for too long, and never ran.
    Expired,
    /// A state that the provider added after this was written.
    Other(String),
}

impl State {
    /// The ways to end badly. Being cancelled is not one. SQL has the same list, in the function
    /// `is_failure`.
    pub const FAILURES: [Self; 4] = [
        Self::Failed,
        Self::TimedOut,
        Self::InternalError,
        Self::Expired,
    ];

    /// The results that say something about the code. The other failures are the provider's own.
    pub const CODE_RESULTS: [Self; 3] = [Self::Passed, Self::Failed, Self::TimedOut];

    /// The [`Self::progress`] of every state that ends a build. SQL and its indexes spell this
    /// number out.
    const FINISHED: i16 = 5;

    pub fn as_str(&self) -> &str {
        match self {
            Self::Unknown => "STATUS_UNKNOWN",
            Self::AwaitingApproval => "PENDING",
            Self::Queued => "QUEUED",
            Self::Running => "WORKING",
            Self::Passed => "SUCCESS",
            Self::Failed => "FAILURE",
            Self::InternalError => "INTERNAL_ERROR",
            Self::TimedOut => "TIMEOUT",
            Self::Cancelled => "CANCELLED",
            Self::Expired => "EXPIRED",
            Self::Other(word) => word,
        }
    }

    /// The words of `states`, for a query.
    pub fn words(states: &[Self]) -> Vec<String> {
        states.iter().map(Self::to_string).collect()
    }

    pub fn is_failure(&self) -> bool {
        Self::FAILURES.contains(self)
    }

    /// Whether it passed or failed. A cancelled build has finished, but has no result.
    pub fn has_result(&self) -> bool {
        *self == Self::Passed || self.is_failure()
    }

    pub fn is_finished(&self) -> bool {
        self.progress() == Self::FINISHED
    }

    /// How far along a build's life this state is. Messages arrive in any order, so a state never
    /// replaces one that is further along.
    pub fn progress(&self) -> i16 {
        match self {
            Self::Unknown => 0,
            Self::AwaitingApproval => 1,
            Self::Queued => 2,
            Self::Running => 3,
            // A state that we do not know must not hide a result.
            Self::Other(_) => 4,
            Self::Passed
            | Self::Failed
            | Self::InternalError
            | Self::TimedOut
            | Self::Cancelled
            | Self::Expired => Self::FINISHED,
        }
    }
}

impl From<String> for State {
    fn from(word: String) -> Self {
        match word.as_str() {
            "STATUS_UNKNOWN" => Self::Unknown,
            "PENDING" => Self::AwaitingApproval,
            "QUEUED" => Self::Queued,
            "WORKING" => Self::Running,
            "SUCCESS" => Self::Passed,
            "FAILURE" => Self::Failed,
            "INTERNAL_ERROR" => Self::InternalError,
            "TIMEOUT" => Self::TimedOut,
            "CANCELLED" => Self::Cancelled,
            "EXPIRED" => Self::Expired,
            _ => Self::Other(word),
        }
    }
}

impl From<State> for String {
    fn from(state: State) -> Self {
        state.to_string()
    }
}

impl fmt::Display for State {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.as_str())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn state(word: &str) -> State {
        State::from(word.to_owned())
    }

    #[test]
    fn progress_follows_the_life_of_a_build() {
        let words = [
            "STATUS_UNKNOWN",
            "PENDING",
            "QUEUED",
            "WORKING",
            "PAUSED",
            "INTERNAL_ERROR",
        ];
        let states = words.map(state);
        assert_eq!(State::words(&states), words);
        assert!(states.is_sorted_by(|earlier, later| earlier.progress() < later.progress()));
    }

    #[test]
    fn a_cancelled_build_has_finished_without_a_result() {
        for word in ["SUCCESS", "FAILURE", "INTERNAL_ERROR", "TIMEOUT", "EXPIRED"] {
            assert_eq!(state(word).as_str(), word);
            assert!(state(word).is_finished() && state(word).has_result());
        }
        let cancelled = state("CANCELLED");
        assert!(cancelled.is_finished() && !cancelled.has_result());
    }
}
