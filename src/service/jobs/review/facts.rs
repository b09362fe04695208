//! Gathers what a review depends on, from GitHub and from the database.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;

use super::base::BaseState;
use crate::service::bot::Context;
use crate::service::bot::base_branch::Base;
use crate::service::config::review::Feature;
use crate::service::github::pulls::{ChangedFiles, PullRequest};
use crate::service::github::users::Permission;
use crate::service::model::ids::CommitSha;
use crate::service::review::approval::Approval;
use crate::service::review::owners::People;
use crate::service::review::permissions::{Gains, PermissionReview};
use crate::service::review::timeline::Timeline;
use crate::service::review::votes::{Topic, Vote, Votes};
use crate::service::store;

/// A field is `None` if its feature is off, or if it needs a base branch that we have not read.
#[derive(Default)]
pub struct Facts<'a> {
    pub base: Option<Arc<Base>>,
    pub lgtm: Lgtm<'a>,
    pub approval: Option<Approval>,
    pub permissions: Option<PermissionReview>,
    /// The lines added and removed, in files that are not generated.
    pub changed_lines: Option<u64>,
}

#[derive(Default)]
pub struct Lgtm<'a> {
    pub valid: Vec<&'a Vote>,
    /// The votes that a push has invalidated since the last review.
    pub lapsed: Vec<&'a Vote>,
}

impl Lgtm<'_> {
    pub fn people(&self) -> Vec<String> {
        let people: BTreeSet<_> = self.valid.iter().map(|vote| vote.author.clone()).collect();
        people.into_iter().collect()
    }
}

impl<'a> Facts<'a> {
    pub async fn gather(
        context: &Context<'_>,
        pull: &PullRequest,
        votes: &'a Votes,
        base: &BaseState,
    ) -> Result<Self> {
        let settings = context.settings;
        let timeline =
            store::pull_requests::timeline(context.db, context.repository.id, pull.number).await?;
        let gatherer = Gatherer {
            context,
            pull,
            timeline,
        };
        let mut facts = Self::default();
        if settings.reviews(Feature::Lgtm) {
            facts.lgtm = gatherer.lgtm(votes).await?;
        }
        if settings.reviews(Feature::Permissions) {
            facts.permissions = Some(gatherer.permissions(votes).await?);
        }
        match base {
            BaseState::Ready(base) => {
                let changed = context.github.changed_files(pull).await?;
                if settings.reviews(Feature::Size) {
                    facts.changed_lines = Some(count_lines(&changed, Some(base)));
                }
                if settings.reviews(Feature::Approve) {
                    facts.approval = Some(gatherer.approval(votes, base, &changed).await?);
                }
                facts.base = Some(base.clone());
            }
            // Approval must wait for the base, but a rough size is better than none.
            BaseState::Failed(_) if settings.reviews(Feature::Size) => {
                let changed = context.github.changed_files(pull).await?;
                facts.changed_lines = Some(count_lines(&changed, None));
            }
            _ => {}
        }
        Ok(facts)
    }

    /// The people whose approval covers some file, or the wider permissions.
    pub fn approvers(&self) -> People {
        let mut people = People::new();
        if let Some(approval) = &self.approval {
            people.extend(approval.effective_approvers());
        }
        if let Some(PermissionReview::Widened { approved_by, .. }) = &self.permissions {
            people.extend(approved_by.iter().cloned());
        }
        people
    }
}

fn count_lines(changed: &ChangedFiles, base: Option<&Base>) -> u64 {
    let mut lines = 0;
    for file in &changed.files {
        let is_generated = base.is_some_and(|base| base.generated.contains(&file.filename));
        if !is_generated {
            lines += file.additions + file.deletions;
        }
    }
    lines
}

pub async fn can_write(context: &Context<'_>, login: &str) -> Result<bool> {
    Ok(context.permission(login).await? >= Permission::Write)
}

struct Gatherer<'a> {
    context: &'a Context<'a>,
    pull: &'a PullRequest,
    timeline: Timeline,
}

impl Gatherer<'_> {
    async fn lgtm<'v>(&self, votes: &'v Votes) -> Result<Lgtm<'v>> {
        let mut lgtm = Lgtm::default();
        for vote in votes.in_effect(&Topic::Lgtm) {
            if self.is_unchanged_since(vote).await? {
                lgtm.valid.push(vote);
            } else {
                lgtm.lapsed.push(vote);
            }
        }
        Ok(lgtm)
    }

    /// Whether the pull request has kept the base branch and the content that the voter saw.
    async fn is_unchanged_since(&self, vote: &Vote) -> Result<bool> {
        if vote.base_branch != self.pull.base.name {
            return Ok(false);
        }
        let Some(later_heads) = vote.later_heads(&self.timeline, &self.pull.head.sha) else {
            return Ok(false);
        };
        if later_heads.is_empty() {
            return Ok(true);
        }
        let mut commits = BTreeSet::from_iter(later_heads);
        commits.insert(&vote.commit);
        let mut trees = BTreeSet::new();
        for commit in commits {
            match self.context.github.tree_id(commit).await {
                Err(error) if error.is_permanent() => return Ok(false),
                result => trees.insert(result?),
            };
        }
        Ok(trees.len() == 1)
    }

    async fn approval(
        &self,
        votes: &Votes,
        base: &Base,
        changed: &ChangedFiles,
    ) -> Result<Approval> {
        let author = self.pull.user.login.to_lowercase();
        let last_votes = votes.latest_approval_votes();
        let mut approving = People::new();
        for (login, vote) in &last_votes {
            if vote.in_favour {
                approving.insert(login.clone());
            }
        }
        // Opening a pull request approves the files that its author owns.
        if !self.context.settings.require_self_approval && !last_votes.contains_key(&author) {
            approving.insert(author.clone());
        }
        let mut approval = Approval::new(
            &base.owners,
            changed.paths(),
            changed.complete,
            &author,
            approving,
        );
        if approval.changes_owners() {
            for (login, vote) in &last_votes {
                if vote.in_favour && *login != author && !self.is_unchanged_since(vote).await? {
                    approval.outdated.insert(login.clone());
                }
            }
        }
        // A voter may have lost write access since, and the author's access was never checked.
        for login in approval.effective_approvers() {
            if !can_write(self.context, &login).await? {
                approval.approvers.remove(&login);
            }
        }
        Ok(approval)
    }

    async fn permissions(&self, votes: &Votes) -> Result<PermissionReview> {
        let Some(gains) = self.gains_at(&self.pull.head.sha).await? else {
            return Ok(PermissionReview::Unchecked);
        };
        // If we do not know what was gained and nobody has to approve it, guessing would only put
        // the label on every pull request.
        if !gains.is_exact && self.context.settings.permission_approvers.is_empty() {
            return Ok(PermissionReview::Unchecked);
        }
        if gains.count() == 0 {
            return Ok(PermissionReview::NotWidened);
        }
        let mut approved_by = Vec::new();
        let mut approved_less_by = Vec::new();
        for (login, vote) in votes.latest_approval_votes() {
            if !vote.in_favour || !self.may_approve_permissions(&login).await? {
                continue;
            }
            let approved_gains = self.gains_at(&vote.commit).await?;
            let covers_head = approved_gains.is_some_and(|approved| gains.is_covered_by(&approved));
            if covers_head && vote.saw_its_commit(&self.timeline) {
                approved_by.push(login);
            } else {
                approved_less_by.push(login);
            }
        }
        Ok(PermissionReview::Widened {
            gains: gains.is_exact.then_some(gains.count()),
            approved_by,
            approved_less_by,
        })
    }

    async fn may_approve_permissions(&self, login: &str) -> Result<bool> {
        let approvers = &self.context.settings.permission_approvers;
        let is_listed = approvers
            .iter()
            .any(|name| name.eq_ignore_ascii_case(login));
        if !is_listed || login.eq_ignore_ascii_case(&self.pull.user.login) {
            return Ok(false);
        }
        can_write(self.context, login).await
    }

    /// The permissions that the pull request added at `commit`, if the RBAC check has said.
    async fn gains_at(&self, commit: &CommitSha) -> Result<Option<Gains>> {
        let report = store::checks::latest_report(
            self.context.db,
            self.context.repository.id,
            self.pull.number,
            &self.pull.base.name,
            commit,
        );
        Ok(report.await?.and_then(Gains::of))
    }
}
