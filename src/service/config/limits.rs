//! The `[limits]` section: what one pull request may cost.

use std::num::NonZeroU32;

use serde::Deserialize;

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Limits {
    /// For all the fetches of one check together.
    pub fetch_seconds: NonZeroU32,
    /// For what one fetch writes to the disk.
    pub fetch_mib: NonZeroU32,
    /// For all the renders and analyses of one check together.
    pub check_seconds: NonZeroU32,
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
