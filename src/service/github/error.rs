//! Why a call to GitHub failed, sorted by what the caller should do next.

use std::fmt::Display;

use chrono::{DateTime, TimeDelta, Utc};
use http::header::RETRY_AFTER;
use http::{HeaderMap, StatusCode};

use super::text::clip;

/// The most of GitHub's own message that an error repeats, in bytes.
const MAX_MESSAGE: usize = 500;
/// No limit lasts longer than an hour, so a longer wait means that a clock is wrong.
const MAX_WAIT_SECONDS: i64 = 3600;
/// What GitHub advises when it names no time.
const DEFAULT_WAIT_SECONDS: i64 = 60;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// It was deleted, or our credentials may not see it.
    #[error("GitHub found nothing for {call}")]
    NotFound { call: String },
    /// GitHub did not accept our credentials. That says nothing about what we asked for, and it can
    /// pass, above all for a new token.
    #[error("GitHub refused {call} with 401: {message}")]
    Unauthorized { call: String, message: String },
    /// The pull request's conversation is locked, so it takes no comments.
    #[error("GitHub refused {call}: {message}")]
    Locked { call: String, message: String },
    /// Asking again would get the same answer.
    #[error("GitHub refused {call} with {status}: {message}")]
    Refused {
        call: String,
        status: u16,
        message: String,
    },
    #[error("GitHub's rate limit is used up until {until}")]
    RateLimited { until: DateTime<Utc> },
    /// A secondary rate limit. The client works out how long to wait, and reports `RateLimited`.
    #[error("GitHub asks us to slow down")]
    SlowDown { wait: TimeDelta },
    /// Worth another try. If the call was a write, it may have taken effect all the same.
    #[error("GitHub failed on {call}: {message}")]
    Transient { call: String, message: String },
}

impl Error {
    /// Whether callers should give up instead of trying again.
    pub fn is_permanent(&self) -> bool {
        match self {
            Self::NotFound { .. } | Self::Locked { .. } | Self::Refused { .. } => true,
            Self::Unauthorized { .. }
            | Self::RateLimited { .. }
            | Self::SlowDown { .. }
            | Self::Transient { .. } => false,
        }
    }

    /// Whether the request or the credentials are the likely cause, and not the network or a limit.
    pub fn is_rejection(&self) -> bool {
        self.is_permanent() || matches!(self, Self::Unauthorized { .. })
    }

    pub(super) fn transient(call: impl Display, cause: impl Into<anyhow::Error>) -> Self {
        Self::Transient {
            call: call.to_string(),
            message: format!("{:#}", cause.into()),
        }
    }

    pub(super) fn from_octocrab(call: impl Display, error: octocrab::Error) -> Self {
        match error {
            octocrab::Error::GitHub { source, .. } => {
                let mut message = source.message;
                for detail in source.errors.unwrap_or_default() {
                    message += &format!(" {detail}");
                }
                let headers = source.headers.unwrap_or_default();
                Self::from_response(call, source.status_code, &headers, &message)
            }
            // Each layer of octocrab's error repeats the layers below it, so keep only the last.
            other => Self::Transient {
                call: call.to_string(),
                message: anyhow::Error::new(other).root_cause().to_string(),
            },
        }
    }

    pub(super) fn from_response(
        call: impl Display,
        status: StatusCode,
        headers: &HeaderMap,
        message: &str,
    ) -> Self {
        let call = call.to_string();
        let message = clip(message.trim(), MAX_MESSAGE);
        if is_rate_limit(status, headers, &message) {
            return limit_from_headers(headers);
        }
        match status.as_u16() {
            401 => Self::Unauthorized { call, message },
            403 | 422 if message.contains("locked") => Self::Locked { call, message },
            404 | 410 => Self::NotFound { call },
            408 | 500.. => Self::Transient {
                call,
                message: format!("{status}: {message}"),
            },
            status => Self::Refused {
                call,
                status,
                message,
            },
        }
    }
}

/// Whether `error` came from GitHub, and trying again would not help.
pub fn is_permanent(error: &anyhow::Error) -> bool {
    error.downcast_ref().is_some_and(Error::is_permanent)
}

fn is_rate_limit(status: StatusCode, headers: &HeaderMap, message: &str) -> bool {
    let has_limit_header = headers.contains_key(RETRY_AFTER) || quota_reset(headers).is_some();
    // Secondary limits can come without any header.
    let mentions_limit = message.contains("rate limit") || message.contains("too quickly");
    match status.as_u16() {
        429 => true,
        403 => has_limit_header || mentions_limit,
        200 | 422 => mentions_limit,
        _ => false,
    }
}

/// The error for a response that reports a rate limit.
pub(super) fn limit_from_headers(headers: &HeaderMap) -> Error {
    let retry_after = header_number(headers, RETRY_AFTER.as_str());
    if retry_after.is_none()
        && let Some(until) = quota_reset(headers)
    {
        return Error::RateLimited { until };
    }
    let wait = bounded_wait(retry_after.unwrap_or(DEFAULT_WAIT_SECONDS));
    Error::SlowDown { wait }
}

/// If the headers say that the hour's calls are used up, when calls may resume.
pub(super) fn quota_reset(headers: &HeaderMap) -> Option<DateTime<Utc>> {
    if header_number(headers, "x-ratelimit-remaining") != Some(0) {
        return None;
    }
    let now = Utc::now();
    let reset = header_number(headers, "x-ratelimit-reset")?;
    Some(now + bounded_wait(reset.saturating_sub(now.timestamp())))
}

fn bounded_wait(seconds: i64) -> TimeDelta {
    TimeDelta::seconds(seconds.clamp(1, MAX_WAIT_SECONDS))
}

pub(super) fn header_number(headers: &HeaderMap, name: &str) -> Option<i64> {
    headers.get(name)?.to_str().ok()?.parse().ok()
}
