//! The `[limits]` section: what one pull request may cost.

use std::num::NonZeroU32;
use std::time::Duration;

use serde::Deserialize;

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Limits {
    /// For all the fetches of one check together.
    fetch_seconds: NonZeroU32,
    /// For what one fetch writes to the disk.
    fetch_mib: NonZeroU32,
    /// For all the renders and analyses of one check together.
    check_seconds: NonZeroU32,
}

impl Limits {
    pub fn fetch_time(&self) -> Duration {
        Duration::from_secs(self.fetch_seconds.get().into())
    }

    pub fn fetch_bytes(&self) -> u64 {
        u64::from(self.fetch_mib.get()) << 20
    }

    pub fn check_time(&self) -> Duration {
        Duration::from_secs(self.check_seconds.get().into())
    }
}

impl Default for Limits {
    fn default() -> Self {
        let limit = |value| NonZeroU32::new(value).expect("it is not zero");
        Self {
            fetch_seconds: limit(180),
            fetch_mib: limit(1024),
            check_seconds: limit(300),
        }
    }
}
