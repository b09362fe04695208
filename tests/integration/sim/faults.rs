//! Failures on demand, and GitHub's rate limits.

use std::collections::VecDeque;
use std::time::Duration;

use chrono::Utc;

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
    /// Breaks the connection and does nothing.
    Down,
    /// Does what was asked, then breaks the connection.
    LostReply,
    /// Does what was asked, and answers late.
    SlowReply(Duration),
}

impl Fault {
    /// What to answer in place of doing the work.
    pub(super) fn reply(self) -> Option<Reply> {
        match self {
            Self::Status(status) => Some(Reply::error(status, "Simulated failure")),
            Self::RetryAfter(seconds) => Some(secondary_limit(seconds.into())),
            Self::Exhausted(seconds) => {
                Some(primary_limit(Utc::now().timestamp() + i64::from(seconds)))
            }
            Self::Down => Some(Reply::error(503, "Down")),
            Self::LostReply | Self::SlowReply(_) => None,
        }
    }
}

fn secondary_limit(seconds: i64) -> Reply {
    Reply::error(403, "You have exceeded a secondary rate limit.").header("retry-after", seconds)
}

fn primary_limit(reset: i64) -> Reply {
    Reply::error(403, "API rate limit exceeded.")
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
    left: usize,
}

/// When recent calls were made, in seconds.
#[derive(Default)]
struct Window(VecDeque<i64>);

impl Window {
    /// When a call will be allowed again, if `limit` calls were made in the last `span` seconds.
    fn full_until(&self, limit: usize, span: i64) -> Option<i64> {
        let until = self.0.get(self.0.len().checked_sub(limit)?)? + span;
        (until > Utc::now().timestamp()).then_some(until)
    }
}

#[derive(Default)]
pub struct Faults {
    rules: Vec<Rule>,
    pub limits: Limits,
    calls: Window,
    comments: Window,
}

impl Faults {
    pub fn take(&mut self, line: &str) -> Option<Fault> {
        let rule = self
            .rules
            .iter_mut()
            .find(|rule| rule.left > 0 && rule.pattern.is_match(line))?;
        rule.left -= 1;
        Some(rule.fault)
    }

    pub fn count_call(&mut self) -> Handled<()> {
        if let Some(reset) = self.calls.full_until(self.limits.calls_per_hour, 3600) {
            return Err(primary_limit(reset));
        }
        self.calls.0.push_back(Utc::now().timestamp());
        Ok(())
    }

    pub fn count_comment(&mut self) -> Handled<()> {
        let hourly = self
            .comments
            .full_until(self.limits.comments_per_hour, 3600);
        if let Some(until) = hourly.or(self
            .comments
            .full_until(self.limits.comments_per_minute, 60))
        {
            return Err(secondary_limit(until - Utc::now().timestamp()));
        }
        self.comments.0.push_back(Utc::now().timestamp());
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
            left: times,
        });
    }

    /// Ends all failures.
    pub fn heal(&self) {
        self.world.lock().faults.rules.clear();
    }

    pub fn set_limits(&self, limits: Limits) {
        self.world.lock().faults.limits = limits;
    }
}
