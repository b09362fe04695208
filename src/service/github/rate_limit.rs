//! Keeps to GitHub's rate limits: no call is made until a limit has ended, and after a secondary
//! limit writes are spaced out.

use std::collections::HashMap;
use std::sync::Mutex;

use chrono::{DateTime, TimeDelta, Utc};
use http::HeaderMap;

use super::error::{Error, Result, header_number, quota_reset};
use crate::service::model::ids::InstallationId;

/// Waits double up to this, unless GitHub itself asks for more.
const MAX_GROWN_WAIT: TimeDelta = TimeDelta::minutes(15);
/// After a secondary limit, we stay careful for this many times as long as we had to wait.
const CAREFUL_PERIOD_FACTOR: i32 = 5;
/// What GitHub advises between writes.
const WRITE_GAP: TimeDelta = TimeDelta::seconds(1);

/// Whose rate limit a call counts against.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Quota {
    /// The App's own, or that of the configured token.
    Own,
    Installation(InstallationId),
}

#[derive(Default)]
pub struct RateLimits(Mutex<HashMap<Quota, Limit>>);

/// The state of one quota. Its times start out in the past.
#[derive(Default)]
struct Limit {
    paused_until: DateTime<Utc>,
    careful_until: DateTime<Utc>,
    /// The wait after the last secondary limit, until a write gets through.
    last_wait: TimeDelta,
    next_write_at: DateTime<Utc>,
    /// Whether less than a quarter of the hour's calls are left.
    is_low: bool,
}

impl RateLimits {
    fn with<T>(&self, quota: Quota, access: impl FnOnce(&mut Limit) -> T) -> T {
        access(self.0.lock().unwrap().entry(quota).or_default())
    }

    /// Runs `call` unless `quota` is used up, and notes it if GitHub says that it is.
    pub async fn guard<T>(&self, quota: Quota, call: impl Future<Output = Result<T>>) -> Result<T> {
        let until = self.with(quota, |limit| limit.paused_until);
        if until > Utc::now() {
            return Err(Error::RateLimited { until });
        }
        let until = match call.await {
            Err(Error::RateLimited { until }) => self.with(quota, |limit| limit.pause(until)),
            Err(Error::SlowDown { wait }) => {
                self.with(quota, |limit| limit.back_off(wait, Utc::now()))
            }
            result => return result,
        };
        Err(Error::RateLimited { until })
    }

    /// Waits for a write's turn. Unless we have just been limited, that is at once.
    pub async fn wait_to_write(&self, quota: Quota) {
        let wait = self.with(quota, |limit| limit.reserve_write(Utc::now()));
        if wait > TimeDelta::zero() {
            tokio::time::sleep(wait.to_std().unwrap_or_default()).await;
        }
    }

    pub fn note_successful_write(&self, quota: Quota) {
        self.with(quota, |limit| limit.last_wait = TimeDelta::zero());
    }

    /// Notes what a successful response says about the calls that are left.
    pub fn note_headers(&self, quota: Quota, headers: &HeaderMap) {
        if let Some(until) = quota_reset(headers) {
            self.with(quota, |limit| limit.pause(until));
        }
        if let Some(remaining) = header_number(headers, "x-ratelimit-remaining")
            && let Some(total) = header_number(headers, "x-ratelimit-limit")
        {
            self.with(quota, |limit| limit.is_low = remaining < total / 4);
        }
    }

    /// Whether there are calls to spare for work that can wait.
    pub fn has_spare_calls(&self, quota: Quota) -> bool {
        self.with(quota, |limit| {
            !limit.is_low && limit.careful_until <= Utc::now()
        })
    }
}

impl Limit {
    fn pause(&mut self, until: DateTime<Utc>) -> DateTime<Utc> {
        self.paused_until = self.paused_until.max(until);
        self.paused_until
    }

    /// Returns when calls may resume, after a secondary limit that asks for `asked`.
    fn back_off(&mut self, asked: TimeDelta, now: DateTime<Utc>) -> DateTime<Utc> {
        // Calls that were under way together meet the same limit, which counts once.
        if now < self.paused_until {
            return self.pause(now + asked);
        }
        let mut wait = asked;
        if now < self.careful_until {
            wait = wait.max(MAX_GROWN_WAIT.min(self.last_wait * 2));
        }
        self.last_wait = wait;
        self.careful_until = now + wait + wait.min(MAX_GROWN_WAIT) * CAREFUL_PERIOD_FACTOR;
        self.pause(now + wait)
    }

    /// Returns how long the write must wait.
    fn reserve_write(&mut self, now: DateTime<Utc>) -> TimeDelta {
        // During a pause the write is refused at once, so it needs no turn.
        if now >= self.careful_until || now < self.paused_until {
            return TimeDelta::zero();
        }
        let turn = self.next_write_at.max(now);
        self.next_write_at = turn + WRITE_GAP;
        turn - now
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MINUTE: TimeDelta = TimeDelta::minutes(1);

    #[test]
    fn waits_double_up_to_a_cap_and_start_over_after_a_quiet_time() {
        let mut limit = Limit::default();
        let mut now = Utc::now();
        for expected in [1, 2, 4, 8, 15, 15] {
            let until = limit.back_off(MINUTE, now);
            assert_eq!((until - now).num_minutes(), expected);
            assert_eq!(limit.back_off(MINUTE, now), until, "a concurrent call");
            now = until;
        }
        now += TimeDelta::hours(2);
        assert_eq!(limit.back_off(MINUTE, now), now + MINUTE);
    }

    #[test]
    fn writes_are_spaced_out_only_for_a_while_after_a_limit() {
        let waits =
            |limit: &mut Limit, now| [(); 3].map(|()| limit.reserve_write(now).num_seconds());
        let mut limit = Limit::default();
        let start = Utc::now();
        assert_eq!(waits(&mut limit, start), [0, 0, 0]);
        let resumed = limit.back_off(MINUTE, start);
        assert_eq!(waits(&mut limit, resumed), [0, 1, 2]);
        assert_eq!(waits(&mut limit, resumed + MINUTE * 5), [0, 0, 0]);
    }
}
