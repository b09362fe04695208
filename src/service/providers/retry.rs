//! Decides whether to retry a call that only reads, and how long to wait first.

use std::time::Duration;

use chrono::Utc;

use super::error::{Error, Result};

/// The pauses between tries at one call. They add up to over a minute, the period of a quota.
const PAUSE_SECONDS: [u64; 5] = [1, 2, 8, 20, 40];

/// Counts the tries at one call.
#[derive(Default)]
pub struct Retries {
    made: usize,
}

impl Retries {
    /// How long to wait before the next try. `None` if there should be no other.
    pub fn pause_after<T>(&mut self, result: &Result<T>) -> Option<Duration> {
        let seconds = PAUSE_SECONDS.get(self.made)?;
        self.made += 1;
        match result {
            Err(Error::Transient { .. }) => Some(Duration::from_secs(*seconds)),
            Err(Error::RateLimited { until, .. }) => {
                Some((*until - Utc::now()).to_std().unwrap_or_default())
            }
            _ => None,
        }
    }
}
