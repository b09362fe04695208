//! Posts each comment exactly once, however often its job runs and wherever that is killed.

use std::time::{Duration, Instant};

use anyhow::Result;
use sha2::{Digest, Sha256};

use super::Context;
use super::workers::Postpone;
use crate::markdown;
use crate::service::github::{self, comments::MAX_COMMENT};
use crate::service::model::ids::{GitHubCommentId, PullRequestNumber};
use crate::service::store::comments::{self as stored, Key};

/// The most that a caller may write; the rest is for our marker.
pub const MAX_BODY: usize = MAX_COMMENT - 1024;
/// Longer than a request to GitHub can take.
const POSTING_LEASE: Duration = Duration::from_secs(25);
const MARKER_START: &str = "<!-- bowsprit:";

/// One of our comments on a pull request, posted or not.
pub struct Slot<'a> {
    context: &'a Context<'a>,
    key: Key<'a>,
}

/// With a token, we comment as an ordinary user, so only the marker tells our comments apart.
pub fn is_ours(body: &str) -> bool {
    body.lines().any(|line| line.starts_with(MARKER_START))
}

impl<'a> Slot<'a> {
    pub fn new(context: &'a Context<'a>, pull_request: PullRequestNumber, key: &'a str) -> Self {
        Self {
            context,
            key: Key {
                repository: context.repository.id,
                pull_request,
                key,
            },
        }
    }

    /// Posts `body` unless this comment exists, and collapses the earlier ones of its `series`.
    pub async fn post_once(&self, series: Option<&str>, body: &str) -> Result<()> {
        if self.recover().await?.is_none() {
            self.post(series, &self.finished(body)).await?;
        }
        if series.is_some() {
            self.collapse(stored::outdated_by(self.context.db, self.key).await?)
                .await?;
        }
        Ok(())
    }

    /// As [`Self::post_once`], for news that later news has overtaken: it is collapsed itself.
    pub async fn post_outdated(&self, series: &str, body: &str) -> Result<()> {
        if self.recover().await?.is_none() {
            self.post(Some(series), &self.finished(body)).await?;
        }
        self.collapse(
            stored::find(self.context.db, self.key)
                .await?
                .filter(|row| !row.collapsed),
        )
        .await
    }

    /// Makes the comment say `body`: posts it, edits it, or posts it again if it was deleted.
    pub async fn set(&self, body: &str) -> Result<()> {
        if self.edit(body).await? {
            return Ok(());
        }
        if let Some(deleted) = stored::find(self.context.db, self.key)
            .await?
            .filter(|row| row.github_id.is_some())
        {
            stored::delete(self.context.db, deleted.id).await?;
        }
        self.post(None, &self.finished(body)).await
    }

    /// Makes the comment say `body` if it exists, and tells whether it does.
    pub async fn edit(&self, body: &str) -> Result<bool> {
        let (db, body) = (self.context.db, self.finished(body));
        let Some(row) = self.recover().await? else {
            return Ok(false);
        };
        let Some(github_id) = row.github_id else {
            return Ok(false);
        };
        if row.body == body {
            return Ok(true);
        }
        // An edit may take effect without our hearing of it, so the old text is not to be relied on.
        stored::set_body(db, row.id, "").await?;
        match self.context.github.edit_comment(github_id.0, &body).await {
            Ok(()) => stored::set_body(db, row.id, &body).await.map(|()| true),
            Err(github::Error::NotFound { .. }) => Ok(false),
            Err(error) if is_locked(&error) => Ok(true),
            Err(error) => Err(error.into()),
        }
    }

    /// Our row for the comment, if it was posted. If an earlier try may have posted it, GitHub is asked first.
    async fn recover(&self) -> Result<Option<stored::Comment>> {
        let row = stored::find(self.context.db, self.key).await?;
        let Some(unsure) = row.as_ref().filter(|row| row.github_id.is_none()) else {
            return Ok(row);
        };
        let ours = match self
            .context
            .github
            .own_comments(self.key.pull_request.0)
            .await
        {
            // The list will never come, and a result said twice is better than one never said.
            Err(github::Error::NotFound { .. }) => Vec::new(),
            other => other?,
        };
        if let Some(posted) = ours
            .iter()
            .find(|comment| comment.body.trim_end().ends_with(&self.marker()))
        {
            stored::mark_posted(
                self.context.db,
                unsure.id,
                GitHubCommentId(posted.id),
                &posted.node_id,
            )
            .await?;
            return stored::find(self.context.db, self.key).await;
        }
        // The list only proves absence if no request could still have been under way.
        if unsure.being_posted || !stored::delete_unposted(self.context.db, unsure).await? {
            return Err(Postpone::soon().into());
        }
        Ok(None)
    }

    async fn post(&self, series: Option<&str>, body: &str) -> Result<()> {
        let db = self.context.db;
        let id = stored::claim(db, self.key, series, body, POSTING_LEASE)
            .await?
            .ok_or_else(Postpone::soon)?;
        let began = Instant::now();
        match self
            .context
            .github
            .create_comment(self.key.pull_request.0, body)
            .await
        {
            Ok(comment) => {
                tracing::info!(
                    pull_request = self.key.pull_request.0,
                    comment = comment.id,
                    "posted a comment"
                );
                stored::mark_posted(db, id, GitHubCommentId(comment.id), &comment.node_id).await
            }
            Err(error @ github::Error::Transient { .. }) => {
                // The slower GitHub was to fail, the longer it may go on with the request.
                let grace = Duration::from_secs(began.elapsed().as_secs());
                stored::release(db, id, grace).await.and(Err(error.into()))
            }
            Err(error) => {
                stored::delete(db, id).await?;
                if is_locked(&error) {
                    Ok(())
                } else {
                    Err(error.into())
                }
            }
        }
    }

    async fn collapse(&self, outdated: impl IntoIterator<Item = stored::Comment>) -> Result<()> {
        for earlier in outdated {
            match self
                .context
                .github
                .minimize_comment(earlier.node_id.as_deref().unwrap_or_default())
                .await
            {
                Err(error) if !error.is_permanent() => return Err(error.into()),
                Err(error) => tracing::info!(%error, "an outdated comment stays open"),
                Ok(()) => {}
            }
            stored::mark_collapsed(self.context.db, earlier.id).await?;
        }
        Ok(())
    }

    /// A key may hold other people's text, so the marker has only its hash.
    fn marker(&self) -> String {
        format!(
            "{MARKER_START}{} -->",
            hex::encode(&Sha256::digest(self.key.key)[..12])
        )
    }

    fn finished(&self, body: &str) -> String {
        let body = markdown::without_build_trigger(body.trim());
        let kept = &body[..body.floor_char_boundary(MAX_COMMENT - 256)];
        let notice = if kept.len() < body.len() {
            "\n\n… cut to fit GitHub's limit."
        } else {
            ""
        };
        format!("{kept}{notice}\n\n{}", self.marker())
    }
}

fn is_locked(error: &github::Error) -> bool {
    matches!(error, github::Error::Locked { .. })
}
