//! Who we are, and the App's own webhook deliveries.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use reqwest::Method;
use serde::Deserialize;

use super::client::{Call, Caller, MAX_PAGES};
use super::users::User;
use super::{GitHub, Result};

#[derive(Clone, Debug, Deserialize)]
pub struct App {
    pub slug: String,
    #[serde(default)]
    pub permissions: BTreeMap<String, String>,
    #[serde(default)]
    pub events: Vec<String>,
}

/// One attempt to deliver a webhook. Attempts at the same event share a `guid`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Delivery {
    pub id: i64,
    pub guid: String,
    pub event: String,
    pub repository_id: Option<i64>,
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

    /// The login that our comments bear. `None` for a token that may not ask (a workflow's, say)
    /// until it has commented.
    pub async fn login(&self) -> Result<Option<&str>> {
        if self.0.login.get().is_none() {
            let login = if self.is_app() {
                self.app().await.map(|app| format!("{}[bot]", app.slug))
            } else {
                self.get(Caller::Itself, "user")
                    .await
                    .map(|user: User| user.login)
            };
            match login {
                Ok(login) => _ = self.0.login.set(login),
                Err(error) if error.is_permanent() => {}
                Err(error) => return Err(error),
            }
        }
        Ok(self.0.login.get().map(String::as_str))
    }

    /// Newest first, as far as one list reaches. Failing on a longer one would only make the next
    /// sweep's longer still.
    pub async fn deliveries_since(&self, since: DateTime<Utc>) -> Result<Vec<Delivery>> {
        let (mut recent, mut pages_left) = (Vec::new(), MAX_PAGES);
        let take = |page: Vec<Delivery>| {
            let more = page
                .last()
                .is_some_and(|oldest| oldest.delivered_at >= since);
            recent.extend(
                page.into_iter()
                    .filter(|delivery| delivery.delivered_at >= since),
            );
            pages_left -= 1;
            if more && pages_left == 0 {
                tracing::warn!(
                    "too many webhooks to look through; redeliver older failures in the App's settings"
                );
            }
            more && pages_left > 0
        };
        self.each_page(Caller::Itself, "app/hook/deliveries", take)
            .await?;
        Ok(recent)
    }

    pub async fn redeliver(&self, delivery: &Delivery) -> Result<()> {
        let url = self.url(&format!("app/hook/deliveries/{}/attempts", delivery.id));
        let call = Call::new(Method::POST, url).about(delivery.repository_id);
        self.send(Caller::Itself, &call).await.map(drop)
    }
}
