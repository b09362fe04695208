//! Failures on demand, and GitHub's rate limits.

use std::time::Duration;

use chrono::Utc;
use serde_json::json;

use super::Sim;
use super::http::{Handled, Reply};

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    /// Answers with this status and does nothing.
    Status(u16),
    /// A secondary rate limit, with `retry-after` in seconds.
    RetryAfter(u32),
    /// The primary rate limit, which resets in this many seconds.
    Exhausted(u32),
    /// GraphQL's own limit, which resets in this many seconds.
    GraphQlExhausted(u32),
    /// Does what was asked, then answers with this status.
    DoneButStatus(u16),
    /// Breaks the connection and does nothing.
    Down,
    /// Does what was asked, then breaks the connection.
    LostReply,
    /// Does what was asked, and answers late.
    SlowReply(Duration),
}

impl Fault {
    /// The reply to send instead of handling the request, if this fault has one.
    pub(super) fn reply(self) -> Option<Reply> {
        match self {
            Self::Status(status) => Some(Reply::error(status, "Simulated failure")),
            Self::RetryAfter(seconds) => Some(secondary_limit(seconds.into())),
            Self::Exhausted(seconds) => {
                Some(primary_limit(Utc::now().timestamp() + i64::from(seconds)))
            }
            Self::GraphQlExhausted(seconds) => {
                let error =
                    json!({"type": "RATE_LIMIT", "message": "API rate limit already exceeded."});
                let reply = Reply::json(200, json!({"errors": [error]}));
                let reset = Utc::now().timestamp() + i64::from(seconds);
                Some(with_quota_used_up(reply, reset))
            }
            Self::Down => Some(Reply::error(503, "Down")),
            Self::DoneButStatus(_) | Self::LostReply | Self::SlowReply(_) => None,
        }
    }
}

fn secondary_limit(seconds: i64) -> Reply {
    Reply::error(403, "You have exceeded a secondary rate limit.").header("retry-after", seconds)
}

fn primary_limit(reset: i64) -> Reply {
    with_quota_used_up(Reply::error(403, "API rate limit exceeded."), reset)
}

fn with_quota_used_up(reply: Reply, reset: i64) -> Reply {
    reply
        .header("x-ratelimit-remaining", 0)
        .header("x-ratelimit-reset", reset)
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub calls_per_hour: usize,
    pub comments_per_minute: usize,
    pub comments_per_hour: usize,
    /// The most items on a page, whatever was asked for.
    pub page_size: usize,
    /// The most files listed for a pull request.
    pub pull_files: usize,
}

impl Limits {
    pub const GITHUB: Self = Self {
        calls_per_hour: 5000,
        comments_per_minute: 80,
        comments_per_hour: 500,
        page_size: 100,
        pull_files: 3000,
    };
    pub const NO_RATE_LIMIT: Self = Self {
        calls_per_hour: usize::MAX,
        comments_per_minute: usize::MAX,
        comments_per_hour: usize::MAX,
        ..Self::GITHUB
    };
}

impl Default for Limits {
    fn default() -> Self {
        Self::GITHUB
    }
}

struct Rule {
    pattern: regex::Regex,
    fault: Fault,
    remaining: usize,
}

const MINUTE: i64 = 60;
const HOUR: i64 = 3600;

/// The Unix time of each call, oldest first.
#[derive(Default)]
struct CallTimes(Vec<i64>);

impl CallTimes {
    fn add_now(&mut self) {
        self.0.push(Utc::now().timestamp());
    }

    /// When a call will be allowed again, if `limit` calls were made in the last `seconds`.
    fn blocked_until(&self, limit: usize, seconds: i64) -> Option<i64> {
        let oldest_counted = self.0.get(self.0.len().checked_sub(limit)?)?;
        let until = oldest_counted + seconds;
        if until <= Utc::now().timestamp() {
            return None;
        }
        Some(until)
    }
}

#[derive(Default)]
pub struct Faults {
    rules: Vec<Rule>,
    pub limits: Limits,
    /// See [`Sim::lag_reads`].
    pub lagging_reads: usize,
    calls: CallTimes,
    comments: CallTimes,
}

impl Faults {
    /// Uses up one of the faults that were set for this `METHOD /path`.
    pub fn take(&mut self, request_line: &str) -> Option<Fault> {
        for rule in &mut self.rules {
            if rule.remaining > 0 && rule.pattern.is_match(request_line) {
                rule.remaining -= 1;
                return Some(rule.fault);
            }
        }
        None
    }

    pub fn count_call(&mut self) -> Handled<()> {
        if let Some(reset) = self.calls.blocked_until(self.limits.calls_per_hour, HOUR) {
            return Err(primary_limit(reset));
        }
        self.calls.add_now();
        Ok(())
    }

    /// Tells the caller how much of the hour's limit is left.
    pub fn add_quota_headers(&self, reply: Reply) -> Reply {
        let now = Utc::now().timestamp();
        let times = &self.calls.0;
        let this_hour = &times[times.partition_point(|time| *time <= now - HOUR)..];
        let limit = self.limits.calls_per_hour.min(i32::MAX as usize);
        reply
            .header("x-ratelimit-limit", limit)
            .header(
                "x-ratelimit-remaining",
                limit.saturating_sub(this_hour.len()),
            )
            .header(
                "x-ratelimit-reset",
                this_hour.first().unwrap_or(&now) + HOUR,
            )
    }

    pub fn count_comment(&mut self) -> Handled<()> {
        for (limit, seconds) in [
            (self.limits.comments_per_hour, HOUR),
            (self.limits.comments_per_minute, MINUTE),
        ] {
            if let Some(until) = self.comments.blocked_until(limit, seconds) {
                return Err(secondary_limit(until - Utc::now().timestamp()));
            }
        }
        self.comments.add_now();
        Ok(())
    }
}

impl Sim {
    /// Fails the next `times` requests whose `METHOD /path` matches the regular expression:
    /// `POST .*/comments$`, `:retry`, ` /api/` for GitHub's API or ` /-/` for Google.
    pub fn fail(&self, pattern: &str, times: usize, fault: Fault) {
        self.world.lock().faults.rules.push(Rule {
            pattern: pattern.parse().unwrap(),
            fault,
            remaining: times,
        });
    }

    /// Ends all failures.
    pub fn heal(&self) {
        self.world.lock().faults.rules.clear();
    }

    /// Counts this many calls against the hour's limit.
    pub fn use_up_calls(&self, count: usize) {
        let calls = &mut self.world.lock().faults.calls;
        for _ in 0..count {
            calls.add_now();
        }
    }

    pub fn set_limits(&self, limits: Limits) {
        self.world.lock().faults.limits = limits;
    }
}
