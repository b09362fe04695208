//! Remembers that a rate limit is used up, so that no call is made until it resets.

use std::collections::HashMap;
use std::sync::Mutex;

use chrono::{DateTime, Utc};

use super::error::{Error, Result};
use crate::service::model::ids::InstallationId;

/// Whose rate limit a call counts against.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Quota {
    /// The App's own, or that of the configured token.
    Own,
    Installation(InstallationId),
}

#[derive(Default)]
pub struct RateLimits {
    paused_until: Mutex<HashMap<Quota, DateTime<Utc>>>,
}

impl RateLimits {
    /// Runs `call` unless `quota` is used up, and notes it if GitHub says that it is.
    pub async fn guard<T>(&self, quota: Quota, call: impl Future<Output = Result<T>>) -> Result<T> {
        let paused_until = self.paused_until.lock().unwrap().get(&quota).copied();
        if let Some(until) = paused_until
            && until > Utc::now()
        {
            return Err(Error::RateLimited { until });
        }
        let result = call.await;
        if let Err(Error::RateLimited { until }) = &result {
            self.pause(quota, *until);
        }
        result
    }

    pub fn pause(&self, quota: Quota, until: DateTime<Utc>) {
        self.paused_until.lock().unwrap().insert(quota, until);
    }
}
