//! Keeps our calls to Cloud Logging within its quota.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

/// A project may list entries 60 times a minute. The rest is left for its people and other replicas.
const CALLS_PER_PERIOD: usize = 50;
const PERIOD: Duration = Duration::from_secs(60);

/// The times of the latest calls, oldest first.
#[derive(Default)]
pub struct Pacer(Mutex<VecDeque<Instant>>);

impl Pacer {
    /// Waits until a call is allowed, and counts it.
    pub async fn wait_for_turn(&self) {
        while let Err(wait) = self.take_turn(Instant::now()) {
            tokio::time::sleep(wait).await;
        }
    }

    /// The error says how long to wait.
    fn take_turn(&self, now: Instant) -> Result<(), Duration> {
        let mut calls = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        calls.retain(|call| *call + PERIOD > now);
        if calls.len() >= CALLS_PER_PERIOD {
            return Err(calls[0] + PERIOD - now);
        }
        calls.push_back(now);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_over_the_quota_waits_until_the_oldest_no_longer_counts() {
        let pacer = Pacer::default();
        let start = Instant::now();
        let at = |seconds| start + Duration::from_secs(seconds);
        for second in 0..CALLS_PER_PERIOD as u64 {
            assert_eq!(pacer.take_turn(at(second)), Ok(()));
        }
        assert_eq!(pacer.take_turn(at(55)), Err(Duration::from_secs(5)));
        assert_eq!(pacer.take_turn(at(60)), Ok(()));
        assert_eq!(pacer.take_turn(at(60)), Err(Duration::from_secs(1)));
    }
}
