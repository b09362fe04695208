//! Why a call to GitHub failed, sorted by what the caller should do next.

use chrono::{DateTime, TimeDelta, Utc};
use reqwest::StatusCode;
use reqwest::header::HeaderMap;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Deleted, or hidden from our credentials.
    #[error("GitHub found nothing for {call}")]
    NotFound { call: String },
    #[error("GitHub's rate limit holds until {until}")]
    RateLimited { until: DateTime<Utc> },
    /// Asking again would get the same answer.
    #[error("GitHub refused {call} with {status}: {message}")]
    Refused {
        call: String,
        status: u16,
        message: String,
    },
    /// Worth another try. A write may have taken effect all the same.
    #[error("GitHub failed on {call}: {message}")]
    Transient { call: String, message: String },
}

impl Error {
    pub fn is_permanent(&self) -> bool {
        matches!(self, Self::NotFound { .. } | Self::Refused { .. })
    }

    pub(super) fn transient(call: &str, cause: impl Into<anyhow::Error>) -> Self {
        Self::Transient {
            call: call.to_owned(),
            message: format!("{:#}", cause.into()),
        }
    }

    pub(super) fn from_reply(
        call: String,
        status: StatusCode,
        headers: &HeaderMap,
        body: &str,
    ) -> Self {
        let message = super::clip(body.trim(), 500);
        let says_limited = message.contains("rate limit") || message.contains("too quickly");
        match (status.as_u16(), announced_limit(headers)) {
            (403 | 429, Some(until)) => Self::RateLimited { until },
            (429, None) => Self::limited_for_a_minute(),
            (403 | 422, _) if says_limited => Self::limited_for_a_minute(),
            (404 | 410, _) => Self::NotFound { call },
            (408 | 500.., _) => Self::Transient {
                call,
                message: format!("{status}: {message}"),
            },
            (status, _) => Self::Refused {
                call,
                status,
                message,
            },
        }
    }

    pub(super) fn limited_for_a_minute() -> Self {
        Self::RateLimited {
            until: Utc::now() + TimeDelta::minutes(1),
        }
    }
}

/// When the headers say that calls may resume, if they say to stop.
pub(super) fn announced_limit(headers: &HeaderMap) -> Option<DateTime<Utc>> {
    let number = |name| headers.get(name)?.to_str().ok()?.parse::<i64>().ok();
    let now = Utc::now();
    let seconds = match (number("retry-after"), number("x-ratelimit-remaining")) {
        (Some(seconds), _) => seconds,
        (None, Some(0)) => number("x-ratelimit-reset")?.saturating_sub(now.timestamp()),
        _ => return None,
    };
    // No window is longer than an hour; anything beyond is a wrong clock.
    Some(now + TimeDelta::seconds(seconds.clamp(1, 3600)))
}

/// Turns "not found" into `None`.
pub fn optional<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(Error::NotFound { .. }) => Ok(None),
        other => other.map(Some),
    }
}
