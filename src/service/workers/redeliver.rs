//! Recovers lost webhooks. GitHub never delivers one again by itself.

use std::collections::BTreeMap;

use anyhow::Result;
use chrono::{DateTime, Utc};

use crate::service::bot::Bot;
use crate::service::bot::shadow::Subject;
use crate::service::gate::Decision;
use crate::service::github::app::Delivery;
use crate::service::model::effect::Redelivery;
use crate::service::store::sweeps;

/// Asks GitHub to deliver again each webhook whose latest attempt failed, oldest first.
pub async fn failed_since(bot: &Bot, since: DateTime<Utc>) -> Result<()> {
    let attempts = bot.github.deliveries_since(since).await?;
    let mut latest = BTreeMap::new();
    // The list is newest first.
    for attempt in &attempts {
        latest.entry(&attempt.guid).or_insert(attempt);
    }
    let mut failed: Vec<_> = latest.into_values().collect();
    failed.retain(|attempt| is_worth_repeating(attempt));
    failed.sort_by_key(|attempt| attempt.delivered_at);
    for attempt in failed {
        if sweeps::needs_redelivery(&bot.db, &attempt.guid, attempt.id).await? {
            redeliver(bot, attempt).await?;
            sweeps::note_redelivery(&bot.db, &attempt.guid, attempt.id).await?;
        }
    }
    Ok(())
}

fn is_worth_repeating(attempt: &Delivery) -> bool {
    // A body that was malformed or too large would be refused again.
    !attempt.succeeded() && !matches!(attempt.status_code, 400 | 413)
}

async fn redeliver(bot: &Bot, attempt: &Delivery) -> Result<()> {
    let mut subject = Subject {
        repository: None,
        pull_request: None,
    };
    if let Some(github_id) = attempt.repository_id {
        subject.repository = bot.served.with_github_id(&bot.db, github_id).await?;
    }
    let Decision::Send(cleared) = bot.shadow.submit(subject, Redelivery(attempt.id)).await? else {
        return Ok(());
    };
    match bot.github.redeliver(cleared).await {
        Err(error) if error.is_permanent() => {
            tracing::info!(%error, "GitHub will not deliver a webhook again");
            Ok(())
        }
        result => Ok(result?),
    }
}
