//! Why a call to GitHub failed, sorted by what the caller should do next.

use std::fmt::Display;

use chrono::{DateTime, TimeDelta, Utc};
use http::{HeaderMap, StatusCode};

use super::text::clip;

/// The most of GitHub's own message that an error repeats, in bytes.
const MAX_MESSAGE: usize = 500;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// It was deleted, or our credentials may not see it.
    #[error("GitHub found nothing for {call}")]
    NotFound { call: String },
    /// GitHub did not accept our credentials. That says nothing about what we asked for.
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
    /// Worth another try. If the call was a write, it may have taken effect all the same.
    #[error("GitHub failed on {call}: {message}")]
    Transient { call: String, message: String },
}

impl Error {
    /// Whether callers should give up instead of trying again.
    pub fn is_permanent(&self) -> bool {
        match self {
            Self::NotFound { .. }
            | Self::Unauthorized { .. }
            | Self::Locked { .. }
            | Self::Refused { .. } => true,
            Self::RateLimited { .. } | Self::Transient { .. } => false,
        }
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
            // GraphQL reports its errors under status 200.
            octocrab::Error::Graphql { source, .. } => {
                let messages: Vec<_> = source.0.into_iter().map(|error| error.message).collect();
                Self::from_response(call, StatusCode::OK, &HeaderMap::new(), &messages.join(" "))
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
        if let Some(until) = rate_limited_until(status, headers, &message) {
            return Self::RateLimited { until };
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

/// If this failed response reports a rate limit, when calls may resume.
fn rate_limited_until(
    status: StatusCode,
    headers: &HeaderMap,
    message: &str,
) -> Option<DateTime<Utc>> {
    let status = status.as_u16();
    if matches!(status, 403 | 429)
        && let Some(until) = announced_limit(headers)
    {
        return Some(until);
    }
    // Secondary limits and GraphQL's limit can come without any header.
    let mentions_limit = message.contains("rate limit") || message.contains("too quickly");
    if status == 429 || (matches!(status, 200 | 403 | 422) && mentions_limit) {
        return Some(Utc::now() + TimeDelta::minutes(1));
    }
    None
}

/// If the headers say to stop calling, when calls may resume.
pub(super) fn announced_limit(headers: &HeaderMap) -> Option<DateTime<Utc>> {
    let number = |name| headers.get(name)?.to_str().ok()?.parse::<i64>().ok();
    let now = Utc::now();
    let seconds = if let Some(seconds) = number("retry-after") {
        seconds
    } else if number("x-ratelimit-remaining") == Some(0) {
        number("x-ratelimit-reset")?.saturating_sub(now.timestamp())
    } else {
        return None;
    };
    // No limit lasts longer than an hour, so a longer wait means that a clock is wrong.
    Some(now + TimeDelta::seconds(seconds.clamp(1, 3600)))
}
