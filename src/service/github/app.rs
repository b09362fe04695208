//! Our own identity on GitHub, and the App's own webhook deliveries.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use serde::Deserialize;

use super::client::{Caller, GitHub, MAX_PAGES};
use super::error::Result;
use super::users::User;
use crate::service::model::ids::{DeliveryAttemptId, DeliveryId, GitHubRepositoryId};

#[derive(Clone, Debug, Deserialize)]
pub struct App {
    pub slug: String,
    pub html_url: Option<String>,
    #[serde(default)]
    pub permissions: BTreeMap<String, String>,
    #[serde(default)]
    pub events: Vec<String>,
}

/// One attempt to deliver a webhook. Attempts at the same event share a `guid`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Delivery {
    pub id: DeliveryAttemptId,
    pub guid: DeliveryId,
    pub event: String,
    pub repository_id: Option<GitHubRepositoryId>,
    pub status_code: u16,
    pub delivered_at: DateTime<Utc>,
}

impl Delivery {
    pub fn succeeded(&self) -> bool {
        (200..300).contains(&self.status_code)
    }
}

impl GitHub {
    pub async fn app(&self) -> Result<App> {
        self.get(Caller::Itself, "app").await
    }

    /// The login that our comments carry. Some tokens, such as a workflow's, may not ask who they
    /// are. For those it is `None` until we have posted a comment.
    pub(super) async fn login(&self) -> Result<Option<&str>> {
        if let Some(login) = self.known_login().get() {
            return Ok(Some(login));
        }
        match self.ask_for_login().await {
            Ok(login) => Ok(Some(self.known_login().get_or_init(|| login))),
            Err(error) if error.is_permanent() => Ok(None),
            Err(error) => Err(error),
        }
    }

    async fn ask_for_login(&self) -> Result<String> {
        if self.is_app() {
            return Ok(format!("{}[bot]", self.app().await?.slug));
        }
        let user: User = self.get(Caller::Itself, "user").await?;
        Ok(user.login)
    }

    /// The App's recent webhook deliveries, newest first. A list that is too long is cut short and
    /// is not an error, because after a failed sweep the next one's list would be longer still.
    pub async fn deliveries_since(&self, since: DateTime<Utc>) -> Result<Vec<Delivery>> {
        let mut pages = self.pages(Caller::Itself, "app/hook/deliveries");
        let mut recent = Vec::new();
        for _ in 0..MAX_PAGES {
            let mut page: Vec<Delivery> = pages.next().await?;
            let has_older = page.last().is_none_or(|oldest| oldest.delivered_at < since);
            page.retain(|delivery| delivery.delivered_at >= since);
            recent.extend(page);
            if has_older || !pages.has_next() {
                return Ok(recent);
            }
        }
        tracing::warn!(
            "too many webhooks to look through; redeliver older failures in the App's settings"
        );
        Ok(recent)
    }
}
