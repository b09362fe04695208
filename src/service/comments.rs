//! Posts each comment exactly once, however often its job runs and wherever that job is killed.
//!
//! A comment is claimed in the database before it is posted, and ends with a hidden marker. If we
//! never learn whether a post succeeded, we look for the marker on GitHub before posting again.

use std::time::{Duration, Instant};

use anyhow::Result;
use sha2::{Digest, Sha256};

use crate::markdown;
use crate::service::bot::{Context, JobOutcome};
use crate::service::gate::Decision;
use crate::service::github::{self, comments::MAX_COMMENT};
use crate::service::model::effect::{GitHubEffect, NewComment};
use crate::service::model::ids::{CommentId, GitHubCommentId, PullRequestNumber};
use crate::service::store::comments::{self as stored, Key};

/// The most that a caller may write, in bytes. The rest is room for the marker.
pub const MAX_BODY: usize = MAX_COMMENT - 1024;
/// How long a claim lasts: longer than a request to GitHub can take.
const CLAIM_LEASE: Duration = Duration::from_secs(25);
const MARKER_START: &str = "<!-- bowsprit:";

/// With a token we comment as an ordinary user, so only the marker shows that a comment is ours.
pub fn is_ours(body: &str) -> bool {
    body.lines().any(|line| line.starts_with(MARKER_START))
}

/// The place for one of our comments on a pull request, whether or not it has been posted.
pub struct Slot<'a> {
    context: &'a Context<'a>,
    key: Key<'a>,
}

enum State {
    Empty,
    /// A request to post the comment may still be under way.
    Uncertain,
    Posted(Posted),
}

struct Posted {
    id: CommentId,
    github_id: GitHubCommentId,
    body: String,
}

impl<'a> Slot<'a> {
    /// `key` names the comment among our comments on the pull request.
    pub fn new(context: &'a Context<'a>, pull_request: PullRequestNumber, key: &'a str) -> Self {
        let key = Key {
            repository: context.repository.id,
            pull_request,
            key,
        };
        Self { context, key }
    }

    /// Posts `body` unless the comment exists, and collapses the earlier comments of its `series`.
    pub async fn post_once(&self, series: Option<&str>, body: &str) -> Result<JobOutcome> {
        let outcome = self.post_if_empty(series, body).await?;
        if outcome == JobOutcome::Done && series.is_some() {
            for earlier in stored::outdated_by(self.context.db, self.key).await? {
                self.collapse(earlier).await?;
            }
        }
        Ok(outcome)
    }

    /// Posts `body` unless the comment exists, and collapses it. This is for a result that a newer
    /// one has already replaced.
    pub async fn post_outdated(&self, series: &str, body: &str) -> Result<JobOutcome> {
        let outcome = self.post_if_empty(Some(series), body).await?;
        if outcome == JobOutcome::Done
            && let Some(row) = stored::find(self.context.db, self.key).await?
            && !row.collapsed
        {
            self.collapse(row).await?;
        }
        Ok(outcome)
    }

    /// Makes the comment say `body`: posts it, edits it, or posts it again if it was deleted.
    pub async fn set(&self, body: &str) -> Result<JobOutcome> {
        match self.state().await? {
            State::Empty => {}
            State::Uncertain => return Ok(JobOutcome::soon()),
            State::Posted(posted) => {
                let still_exists = self.update(&posted, body).await?;
                if still_exists {
                    return Ok(JobOutcome::Done);
                }
                stored::delete(self.context.db, posted.id).await?;
            }
        }
        self.post(None, body).await
    }

    /// Makes the comment say `body` if it exists, and otherwise posts nothing.
    pub async fn edit(&self, body: &str) -> Result<JobOutcome> {
        match self.state().await? {
            State::Empty => {}
            State::Uncertain => return Ok(JobOutcome::soon()),
            State::Posted(posted) => _ = self.update(&posted, body).await?,
        }
        Ok(JobOutcome::Done)
    }

    async fn post_if_empty(&self, series: Option<&str>, body: &str) -> Result<JobOutcome> {
        match self.state().await? {
            State::Empty => self.post(series, body).await,
            State::Uncertain => Ok(JobOutcome::soon()),
            State::Posted(_) => Ok(JobOutcome::Done),
        }
    }

    async fn state(&self) -> Result<State> {
        let db = self.context.db;
        let Some(row) = stored::find(db, self.key).await? else {
            return Ok(State::Empty);
        };
        let github_id = match row.github_id {
            Some(github_id) => Some(github_id),
            None => self.recover_from_github(row.id).await?,
        };
        if let Some(github_id) = github_id {
            return Ok(State::Posted(Posted {
                id: row.id,
                github_id,
                body: row.body,
            }));
        }
        // GitHub's list proves that there is no comment only if no request is still under way.
        if row.being_posted || !stored::delete_unposted(db, &row).await? {
            return Ok(State::Uncertain);
        }
        Ok(State::Empty)
    }

    /// Looks for a comment that was claimed but never confirmed, and records it if GitHub has it.
    async fn recover_from_github(&self, id: CommentId) -> Result<Option<GitHubCommentId>> {
        let github = &self.context.github;
        let ours = match github.own_comments(self.key.pull_request).await {
            // We will never get the list, and posting a result twice is better than losing it.
            Err(github::Error::NotFound { .. }) => return Ok(None),
            result => result?,
        };
        let marker = self.marker();
        for comment in ours {
            if comment.body.trim_end().ends_with(&marker) {
                stored::mark_posted(self.context.db, id, comment.id, &comment.node_id).await?;
                return Ok(Some(comment.id));
            }
        }
        Ok(None)
    }

    async fn post(&self, series: Option<&str>, body: &str) -> Result<JobOutcome> {
        let db = self.context.db;
        let body = self.with_marker(body);
        let Some(id) = stored::claim(db, self.key, series, &body, CLAIM_LEASE).await? else {
            return Ok(JobOutcome::soon());
        };
        let comment = NewComment {
            pull_request: self.key.pull_request,
            body,
        };
        let cleared = match self.context.submit(comment).await? {
            Decision::Send(cleared) => cleared,
            Decision::Withheld(row) => {
                // Count it as posted, so that later jobs edit or collapse it as they would a real
                // one. No real id is negative, and going live deletes these rows.
                let node_id = format!("withheld:{row}");
                stored::mark_posted(db, id, GitHubCommentId(-row), &node_id).await?;
                return Ok(JobOutcome::Done);
            }
        };

        let started = Instant::now();
        match self.context.github.post_comment(cleared).await {
            Ok(comment) => {
                tracing::info!(
                    pull_request = self.key.pull_request.0,
                    comment = comment.id.0,
                    "posted a comment"
                );
                stored::mark_posted(db, id, comment.id, &comment.node_id).await?;
            }
            Err(github::Error::Locked { .. }) => stored::delete(db, id).await?,
            Err(error @ github::Error::Transient { .. }) => {
                // GitHub may still post it. The longer it took to fail, the longer we keep the claim.
                let grace = Duration::from_secs(started.elapsed().as_secs());
                stored::release(db, id, grace).await?;
                return Err(error.into());
            }
            Err(error) => {
                stored::delete(db, id).await?;
                return Err(error.into());
            }
        }
        Ok(JobOutcome::Done)
    }

    /// Edits the comment if its text differs. Returns `false` if it turns out to be deleted.
    async fn update(&self, posted: &Posted, body: &str) -> Result<bool> {
        let db = self.context.db;
        let body = self.with_marker(body);
        if posted.body == body {
            return Ok(true);
        }
        // The edit may take effect even if it seems to fail, so forget the old text first.
        stored::set_body(db, posted.id, "").await?;
        let edit = GitHubEffect::EditComment {
            comment: posted.github_id,
            body: body.clone(),
        };
        if let Decision::Send(cleared) = self.context.submit(edit).await? {
            match self.context.github.send(cleared).await {
                Err(github::Error::NotFound { .. }) => return Ok(false),
                Err(github::Error::Locked { .. }) => return Ok(true),
                result => result?,
            }
        }
        stored::set_body(db, posted.id, &body).await?;
        Ok(true)
    }

    async fn collapse(&self, comment: stored::Comment) -> Result<()> {
        let node_id = comment.node_id.unwrap_or_default();
        let collapse = GitHubEffect::CollapseComment { node_id };
        match self.context.write(collapse).await {
            Err(error) if github::is_permanent(&error) => {
                tracing::info!(%error, "cannot collapse an outdated comment");
            }
            result => result?,
        }
        stored::mark_collapsed(self.context.db, comment.id).await
    }

    /// A key may contain other people's text, so the marker contains only its hash.
    fn marker(&self) -> String {
        let hash = hex::encode(&Sha256::digest(self.key.key)[..12]);
        format!("{MARKER_START}{hash} -->")
    }

    fn with_marker(&self, body: &str) -> String {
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
