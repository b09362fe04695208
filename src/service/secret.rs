//! A credential that stays out of logs.

use std::fmt;

use aws_lc_rs::constant_time::verify_slices_are_equal;
use serde::Deserialize;
use sha2::{Digest, Sha256};

#[derive(Clone, Default, Deserialize)]
#[serde(transparent)]
pub struct Secret(String);

impl Secret {
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    pub fn expose(&self) -> &str {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Compares digests, so that the time it takes reveals neither the content nor the length.
    /// An empty secret matches nothing.
    pub fn matches(&self, offered: &str) -> bool {
        !self.is_empty()
            && verify_slices_are_equal(&Sha256::digest(&self.0), &Sha256::digest(offered)).is_ok()
    }
}

/// 256 random bits, as text that is safe in a URL and in a cookie.
pub fn random() -> anyhow::Result<String> {
    let mut bytes = [0; 32];
    aws_lc_rs::rand::fill(&mut bytes)
        .map_err(|_| anyhow::anyhow!("cannot get random bytes from the operating system"))?;
    Ok(hex::encode(bytes))
}

impl fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("[redacted]")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_only_itself_and_never_prints() {
        let secret = Secret::new("hunter2");
        assert!(secret.matches("hunter2"));
        assert!(!secret.matches("hunter"));
        assert!(!Secret::default().matches(""));
        assert_eq!(format!("{secret:?}"), "[redacted]");
    }
}
