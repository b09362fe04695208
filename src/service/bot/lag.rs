//! Just after a webhook, GitHub's API may still answer 404, or with the pull request as it was.
//! A job that believed that would end, and the new head would get no answer.

use anyhow::Result;
use chrono::{DateTime, TimeDelta, Utc};
use sqlx::PgPool;

use crate::service::github::pulls::PullRequest;
use crate::service::model::ids::{PullRequestNumber, RepositoryId};
use crate::service::store::announcements::{self, Announcement};

/// After this long we believe the API, and leave the rest to the sweep.
const MAX_LAG: TimeDelta = TimeDelta::minutes(2);
/// A webhook about an event this old was delivered late or again, so the API has had its time.
const OLD_EVENT: TimeDelta = TimeDelta::hours(1);
const MAX_LAG_FOR_OLD_EVENT: TimeDelta = TimeDelta::seconds(15);
const MIN_WAIT: TimeDelta = TimeDelta::seconds(1);

/// Like a rate limit, this postpones the job that meets it.
#[derive(Debug, thiserror::Error)]
#[error("GitHub's API does not yet show what its webhook announced")]
pub struct Lagging {
    pub until: DateTime<Utc>,
}

/// Fails with [`Lagging`] if `read`, which is `None` for a 404, is older than a recent webhook.
pub(super) async fn check(
    db: &PgPool,
    repository: RepositoryId,
    number: PullRequestNumber,
    read: Option<&PullRequest>,
) -> Result<()> {
    let Some(announced) = announcements::latest(db, repository, number).await? else {
        return Ok(());
    };
    let now = Utc::now();
    let lag = now - announced.received_at;
    let max_lag = if now - announced.happened_at < OLD_EVENT {
        MAX_LAG
    } else {
        MAX_LAG_FOR_OLD_EVENT
    };
    if lag < max_lag && read.is_none_or(|pull| is_behind(pull, &announced)) {
        let until = now + MIN_WAIT.max(lag / 3);
        return Err(Lagging { until }.into());
    }
    Ok(())
}

/// A pull request that differs from the webhook can also be ahead of it, since webhooks come late.
fn is_behind(pull: &PullRequest, announced: &Announcement) -> bool {
    let agrees = pull.head.sha == announced.head_commit
        && pull.base.name == announced.base_branch
        && pull.is_open() == announced.open;
    if agrees {
        return false;
    }
    let has_replaced_head = announced.previous_commit.as_ref() == Some(&pull.head.sha);
    let is_older = pull
        .updated_at
        .is_some_and(|updated_at| updated_at < announced.happened_at);
    has_replaced_head || is_older
}
