//! Why a call to a provider failed.

use chrono::{DateTime, Utc};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// In each variant, `vendor` is who was called, such as `Google`.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{vendor} found nothing at {call}")]
    NotFound { vendor: &'static str, call: String },
    /// Asking again would get the same answer.
    #[error("{vendor} refused {call} with {status}: {message}")]
    Refused {
        vendor: &'static str,
        call: String,
        status: u16,
        message: String,
    },
    /// Another try may succeed. A write may have taken effect all the same.
    #[error("{vendor} failed on {call}: {message}")]
    Transient {
        vendor: &'static str,
        call: String,
        message: String,
    },
    /// The call had no effect, and may be made again at that time.
    #[error("{vendor}'s rate limit is used up until {until}")]
    RateLimited {
        vendor: &'static str,
        until: DateTime<Utc>,
    },
    /// Nothing was sent.
    #[error("no {vendor} credentials ({cause}): {cure}")]
    NoCredentials {
        vendor: &'static str,
        cause: String,
        cure: &'static str,
    },
}

impl Error {
    /// Whether the provider gave a clear answer that another try would not change.
    pub fn is_permanent(&self) -> bool {
        matches!(self, Self::NotFound { .. } | Self::Refused { .. })
    }
}
