//! The `[dashboard]` section.

use anyhow::{Result, ensure};
use serde::Deserialize;

use super::Repository;
use crate::service::secret::Secret;

const MIN_TOKEN_LENGTH: usize = 20;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Dashboard {
    /// Read it through `Config::dashboard_access`, which knows the default.
    pub(super) access: Option<Access>,
    /// GitHub logins that see Operations, besides each repository's own admins.
    pub admins: Vec<String>,
    #[serde(rename = "api_token")]
    pub api_tokens: Vec<ApiToken>,
    /// How long the registry keeps what a build pushed.
    pub artifact_days: Option<u16>,
}

/// Who may see a repository's pages. A private repository always requires at least read access.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Access {
    Everyone,
    Readers,
    Writers,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ApiToken {
    pub token: Secret,
    /// The repositories that the token may read. If this is not set, it may read all.
    pub repositories: Option<Vec<String>>,
    /// Whether it may also see and retry their jobs.
    #[serde(default)]
    pub admin: bool,
}

impl Dashboard {
    pub(super) fn validate(&self, repositories: &[Repository]) -> Result<()> {
        for token in &self.api_tokens {
            ensure!(
                token.token.expose().len() >= MIN_TOKEN_LENGTH,
                "a dashboard.api_token is shorter than {MIN_TOKEN_LENGTH} characters; make one with \
                 `openssl rand -hex 32`"
            );
            for name in token.repositories.iter().flatten() {
                ensure!(
                    repositories
                        .iter()
                        .any(|repository| repository.has_name(name)),
                    "a dashboard.api_token names `{name}`, which is not the name of a [[repository]]"
                );
            }
        }
        Ok(())
    }
}

impl ApiToken {
    pub fn opens(&self, repository: &Repository) -> bool {
        self.repositories
            .as_ref()
            .is_none_or(|names| names.iter().any(|name| repository.has_name(name)))
    }
}
