//! What came of a request to start, approve or cancel a build.

use anyhow::Result;
use chrono::{DateTime, Utc};

use crate::markdown;
use crate::service::failure::mask;
use crate::service::model::Provider;
use crate::service::model::ids::BuildId;
use crate::service::providers::Error;

const MAX_MESSAGE_BYTES: usize = 300;

#[must_use]
#[derive(Debug)]
pub enum RequestOutcome {
    /// It holds the build that was started or approved, if there is one and its id is known.
    Accepted(Option<BuildId>),
    /// It holds the reason, as sentences of Markdown for the pull request.
    Refused(String),
    /// The outcome is not known yet. The job must run again at this time.
    Postponed(DateTime<Utc>),
}

impl RequestOutcome {
    pub fn refused(reason: &str) -> Self {
        Self::Refused(reason.to_owned())
    }

    pub fn is_postponed(&self) -> bool {
        matches!(self, Self::Postponed(_))
    }

    /// Turns a provider's error into a refusal. `action` completes "Could not …".
    ///
    /// A transient error stays an error, so that the job is tried again.
    pub(super) fn from_error(provider: Provider, action: &str, error: Error) -> Result<Self> {
        let provider = provider.title();
        let reason = match &error {
            Error::Transient { .. } | Error::RateLimited { .. } => return Err(error.into()),
            Error::NoCredentials { vendor, .. } => format!("Bowsprit has no {vendor} credentials"),
            Error::NotFound { .. } => format!("{provider} could not find it"),
            Error::Refused { message, .. } => {
                let message = mask(message);
                let start = &message[..message.floor_char_boundary(MAX_MESSAGE_BYTES)];
                format!("{provider} said {}", markdown::code(start))
            }
        };
        tracing::warn!(%error, "could not {action}");
        Ok(Self::Refused(format!(
            "Could not {action}: {reason}. Please tell a maintainer."
        )))
    }
}
