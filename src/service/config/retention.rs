//! The `[retention]` section: how long large data is kept, and how large the caches may grow.

use serde::Deserialize;

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Retention {
    /// For webhooks and pushes as they arrived.
    pub payload_days: u16,
    /// For the excerpts of builds' logs.
    pub log_days: u16,
    /// For the git and render caches together.
    pub cache_mib: u32,
}

impl Default for Retention {
    fn default() -> Self {
        Self {
            payload_days: 14,
            log_days: 90,
            cache_mib: 2048,
        }
    }
}
