//! How a job ends when nothing has gone wrong.

use chrono::{DateTime, TimeDelta, Utc};

/// A step that gets `Postponed` from another step stops there and passes it up. A job that fails
/// returns an error instead, and the queue retries it after a growing delay.
#[must_use = "a postponement must be passed up, or the job will not run again"]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JobOutcome {
    Done,
    /// The job is waiting for something, and should run again from its start at this time.
    Postponed(DateTime<Utc>),
}

impl JobOutcome {
    /// Run the job again in a few seconds.
    pub fn soon() -> Self {
        Self::Postponed(Utc::now() + TimeDelta::seconds(3))
    }

    pub fn is_postponed(self) -> bool {
        matches!(self, Self::Postponed(_))
    }
}
