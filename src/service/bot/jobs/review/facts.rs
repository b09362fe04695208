//! Asks GitHub and the store for what a review is judged by.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;

use super::base::Base;
use crate::service::bot::Context;
use crate::service::config::review::Feature;
use crate::service::github::pulls::{ChangedFiles, PullRequest};
use crate::service::github::users::Permission;
use crate::service::model::ids::CommitSha;
use crate::service::review::approval::Approval;
use crate::service::review::owners::People;
use crate::service::review::permissions::{Gains, Standing};
use crate::service::review::timeline::Timeline;
use crate::service::review::votes::{Topic, Vote, Votes};
use crate::service::store;

/// A field is `None` where its feature is off, or while the base branch is being read.
pub struct Facts<'a> {
    pub base: Option<Arc<Base>>,
    pub lgtm: Lgtm<'a>,
    pub approval: Option<Approval>,
    pub permissions: Option<Standing>,
    /// Added and removed, in files that are not generated.
    pub lines: Option<u64>,
}

#[derive(Default)]
pub struct Lgtm<'a> {
    pub standing: Vec<&'a Vote>,
    /// Those that a push has taken away since the last review.
    pub lapsed: Vec<&'a Vote>,
}

impl Lgtm<'_> {
    pub fn people(&self) -> Vec<String> {
        self.standing
            .iter()
            .map(|vote| vote.author.clone())
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect()
    }
}

impl<'a> Facts<'a> {
    pub async fn gather(
        context: &Context<'_>,
        pull: &PullRequest,
        votes: &'a Votes,
        base: &Result<Option<Arc<Base>>>,
    ) -> Result<Self> {
        let is_on = |feature| context.settings.reviews(feature);
        let timeline =
            store::pull_requests::timeline(context.db, context.repository.id, pull.number())
                .await?;
        let mut facts = Self {
            base: base.as_ref().ok().cloned().flatten(),
            lgtm: Lgtm::default(),
            approval: None,
            permissions: None,
            lines: None,
        };
        if is_on(Feature::Lgtm) {
            facts.lgtm = lgtm(context, pull, votes, &timeline).await?;
        }
        if is_on(Feature::Permissions) {
            facts.permissions = Some(permissions(context, pull, votes, &timeline).await?);
        }
        // A base that cannot be read leaves approval open, but a size is better rough than missing.
        if facts.base.is_some() || base.is_err() && is_on(Feature::Size) {
            let changed = context.github.changed_files(pull).await?;
            let is_generated = |path: &str| {
                facts
                    .base
                    .as_ref()
                    .is_some_and(|base| base.generated.contains(path))
            };
            let written = changed
                .files
                .iter()
                .filter(|file| !is_generated(&file.filename));
            facts.lines = is_on(Feature::Size)
                .then(|| written.map(|file| file.additions + file.deletions).sum());
            if let Some(base) = facts.base.as_ref().filter(|_| is_on(Feature::Approve)) {
                facts.approval =
                    Some(approval(context, pull, votes, &timeline, base, &changed).await?);
            }
        }
        Ok(facts)
    }

    /// Those whose approval counts for something.
    pub fn approvers(&self) -> People {
        let mut people = self
            .approval
            .as_ref()
            .map(Approval::effective_approvers)
            .unwrap_or_default();
        if let Some(Standing::Widened { approved_by, .. }) = &self.permissions {
            people.extend(approved_by.iter().cloned());
        }
        people
    }
}

async fn lgtm<'a>(
    context: &Context<'_>,
    pull: &PullRequest,
    votes: &'a Votes,
    timeline: &Timeline,
) -> Result<Lgtm<'a>> {
    let mut lgtm = Lgtm::default();
    for vote in votes.standing(&Topic::Lgtm) {
        let stands = is_current(context, pull, vote, timeline).await?;
        if stands {
            &mut lgtm.standing
        } else {
            &mut lgtm.lapsed
        }
        .push(vote);
    }
    Ok(lgtm)
}

/// Whether the pull request has stayed what the voter saw.
async fn is_current(
    context: &Context<'_>,
    pull: &PullRequest,
    vote: &Vote,
    timeline: &Timeline,
) -> Result<bool> {
    let head = pull.head_commit();
    let successors = vote
        .successors(timeline, &head)
        .filter(|_| vote.base_branch == pull.base.name);
    let Some(successors) = successors else {
        return Ok(false);
    };
    let mut commits = BTreeSet::from_iter(successors);
    commits.extend((!commits.is_empty()).then_some(&vote.commit));
    let mut trees = BTreeSet::new();
    for commit in commits {
        match context.github.tree_id(commit).await {
            Err(error) if error.is_permanent() => return Ok(false),
            tree => trees.insert(tree?),
        };
    }
    Ok(trees.len() <= 1)
}

async fn approval(
    context: &Context<'_>,
    pull: &PullRequest,
    votes: &Votes,
    timeline: &Timeline,
    base: &Base,
    changed: &ChangedFiles,
) -> Result<Approval> {
    let (author, last) = (pull.user.login.to_lowercase(), votes.last_on_approval());
    let mut approving: People = last
        .iter()
        .filter(|(_, vote)| vote.in_favour)
        .map(|(login, _)| login.clone())
        .collect();
    if !context.settings.require_self_approval && !last.contains_key(&author) {
        approving.insert(author.clone());
    }
    let paths = || {
        changed
            .files
            .iter()
            .flat_map(|file| [Some(&file.filename), file.previous_filename.as_ref()])
            .flatten()
    };
    let mut approval = Approval::new(
        &base.owners,
        paths().map(String::as_str),
        changed.complete,
        &author,
        approving,
    );
    if approval.changes_owners() {
        for (login, vote) in last.iter().filter(|(_, vote)| vote.in_favour) {
            if *login != author && !is_current(context, pull, vote, timeline).await? {
                approval.outdated.insert(login.clone());
            }
        }
    }
    // Access may have been taken away since the vote, and the author never cast one.
    for login in approval.effective_approvers() {
        if !may_write(context, &login).await? {
            approval.approvers.remove(&login);
        }
    }
    Ok(approval)
}

pub async fn may_write(context: &Context<'_>, login: &str) -> Result<bool> {
    match context.github.permission(login).await {
        Err(error) if error.is_permanent() => Ok(false),
        permission => Ok(permission? >= Permission::Write),
    }
}

async fn permissions(
    context: &Context<'_>,
    pull: &PullRequest,
    votes: &Votes,
    timeline: &Timeline,
) -> Result<Standing> {
    let Some(gains) = gains_at(context, pull, &pull.head_commit()).await? else {
        return Ok(Standing::Unchecked);
    };
    // With nobody to approve, a guess would only put the label on every pull request.
    if !gains.is_exact && context.settings.permission_approvers.is_empty() {
        return Ok(Standing::Unchecked);
    } else if gains.count() == 0 {
        return Ok(Standing::NotWidened);
    }
    let (mut approved_by, mut outgrown) = (Vec::new(), Vec::new());
    for (login, vote) in votes.last_on_approval() {
        let is_named = context
            .settings
            .permission_approvers
            .iter()
            .any(|named| named.eq_ignore_ascii_case(&login));
        let is_author = login.eq_ignore_ascii_case(&pull.user.login);
        if !vote.in_favour || !is_named || is_author || !may_write(context, &login).await? {
            continue;
        }
        let seen = gains_at(context, pull, &vote.commit)
            .await?
            .filter(|_| vote.saw_its_commit(timeline));
        if seen.is_some_and(|seen| gains.within(&seen)) {
            &mut approved_by
        } else {
            &mut outgrown
        }
        .push(login);
    }
    Ok(Standing::Widened {
        gains: gains.is_exact.then(|| gains.count()),
        approved_by,
        outgrown,
    })
}

async fn gains_at(
    context: &Context<'_>,
    pull: &PullRequest,
    commit: &CommitSha,
) -> Result<Option<Gains>> {
    let report = store::checks::latest_report(
        context.db,
        context.repository.id,
        pull.number(),
        &pull.base.name,
        commit,
    );
    Ok(report.await?.and_then(Gains::of))
}
