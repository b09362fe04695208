//! Runs the RBAC check on a pull request or a branch, and saves its report.

use std::pin::pin;
use std::time::{Duration, Instant};

use anyhow::Result;
use tokio::task::spawn_blocking;

use super::paired::Pairs;
use super::show_check::{self, Delay};
use super::{branch_history, publish_check};
use crate::checker::check::Input;
use crate::checker::report::{Report, Severity};
use crate::checker::settings;
use crate::checker::source::{Git, Tree};
use crate::service::bot::{Context, JobOutcome};
use crate::service::config::review::Feature;
use crate::service::model::ids::{CommitSha, PullRequestNumber};
use crate::service::store::checks::{self, Check, Subject, Verdict};
use crate::service::store::jobs::Publishing;

/// A check that has run for this long says so. It says so sooner if its fetch is about to be stopped.
const SLOW_AFTER: Duration = Duration::from_secs(120);

/// A commit that someone wants to merge: the head of a pull request or of a merge group.
pub struct Change<'a> {
    /// The git reference that points to it.
    pub reference: String,
    pub base_branch: &'a str,
}

pub async fn pull_request(
    context: &Context<'_>,
    number: PullRequestNumber,
    request: &str,
    publishing: Publishing,
) -> Result<JobOutcome> {
    let Some(pull) = context.open_pull_request(number).await? else {
        return Ok(JobOutcome::Done);
    };
    let subject = Subject {
        repository: context.repository.id,
        pull_request: Some(number),
        base_branch: &pull.base.name,
        commit: &pull.head.sha,
        request,
    };
    let change = Change {
        reference: format!("refs/pull/{number}/head"),
        base_branch: &pull.base.name,
    };
    let check = find_or_run(context, &subject, &change).await?;
    if context.settings.reviews(Feature::Permissions) {
        context.request_review_as(number, publishing).await?;
    }
    if check.published || publishing == Publishing::VerdictOnly {
        show_check::verdict(context, subject.commit, &check).await?;
        return Ok(JobOutcome::Done);
    }

    // The comment is there by the time that the verdict appears, but its failure holds nothing up.
    let commented = publish_check::comment(context, number, subject.commit, &check.report).await;
    show_check::verdict(context, subject.commit, &check).await?;
    let outcome = commented?;
    if outcome == JobOutcome::Done {
        super::prepare_install::after_check(context, number, &pull.head.sha).await?;
        checks::mark_published(context.db, check.id).await?;
    }
    Ok(outcome)
}

/// Checks a change unless that has been done, and meanwhile shows its progress on the commit.
pub async fn find_or_run(
    context: &Context<'_>,
    subject: &Subject<'_>,
    change: &Change<'_>,
) -> Result<Check<Report>> {
    if let Some(check) = checks::find_for_request(context.db, subject).await? {
        return Ok(check);
    }
    show_check::started(context, subject.commit).await;
    let mut work = pin!(fetch_and_check(context, subject, change));
    let slow_after = SLOW_AFTER.min(context.bot.config.limits.fetch_time() * 2 / 3);
    let result = match tokio::time::timeout(slow_after, &mut work).await {
        Ok(result) => result,
        Err(_timeout) => {
            show_check::delayed(context, subject.commit, Delay::Slow).await;
            work.await
        }
    };
    if result.is_err() {
        show_check::delayed(context, subject.commit, Delay::Failed).await;
    }
    result
}

async fn fetch_and_check(
    context: &Context<'_>,
    subject: &Subject<'_>,
    change: &Change<'_>,
) -> Result<Check<Report>> {
    let mirror = context.mirror().await?;
    let git = mirror.git();
    let (reference, head) = (change.reference.clone(), subject.commit.clone());
    let branch = change.base_branch.to_owned();
    let fetch = move || mirror.fetch_change(&reference, &head, &branch);
    let merge_base = spawn_blocking(fetch).await??.map(CommitSha);
    check_and_save(context, subject, change.base_branch, git, merge_base).await
}

/// Two pull requests that each pass can together break a branch. So a branch is checked as a
/// whole, with no base to compare it with.
pub async fn branch(context: &Context<'_>, branch: &str) -> Result<JobOutcome> {
    let mirror = context.mirror().await?;
    let git = mirror.git();
    let name = branch.to_owned();
    let fetched_at = chrono::Utc::now();
    let tip = spawn_blocking(move || mirror.fetch_branch(&name)).await??;
    let subject = Subject {
        repository: context.repository.id,
        pull_request: None,
        base_branch: branch,
        commit: &CommitSha(tip),
        request: "push",
    };
    let check = match checks::find_for_request(context.db, &subject).await? {
        Some(check) => check,
        None => check_and_save(context, &subject, branch, git.clone(), None).await?,
    };
    let tip = branch_history::Tip {
        subject: &subject,
        report: &check.report,
        fetched_at,
    };
    branch_history::record(context, &git, tip).await?;
    Ok(JobOutcome::Done)
}

/// `base_branch` is the branch whose settings apply.
async fn check_and_save(
    context: &Context<'_>,
    subject: &Subject<'_>,
    base_branch: &str,
    git: Git,
    merge_base: Option<CommitSha>,
) -> Result<Check<Report>> {
    let started = Instant::now();
    let against_base = Subject {
        base_branch,
        ..*subject
    };
    let report = check(context, &against_base, git, merge_base.clone()).await?;
    let verdict = Verdict {
        base_commit: merge_base.as_ref(),
        passed: report.passed(),
        errors: report.count(Severity::Error),
        warnings: report.count(Severity::Warning),
        report: &report,
    };
    tracing::info!(
        commit = %subject.commit,
        errors = verdict.errors,
        warnings = verdict.warnings,
        seconds = started.elapsed().as_secs_f64(),
        "checked"
    );
    let id = checks::save(context.db, subject, &verdict).await?;
    Ok(Check {
        id,
        report,
        published: false,
    })
}

pub(super) async fn check(
    context: &Context<'_>,
    subject: &Subject<'_>,
    git: Git,
    merge_base: Option<CommitSha>,
) -> Result<Report> {
    let checker = context.bot.checker.clone();
    let config = context.bot.config.clone();
    let fallback = context.settings.check.clone();
    let head = subject.commit.clone();
    let base_ref = format!("refs/heads/{}", subject.base_branch);
    let pairs = Pairs::find(context).await?;
    let check = move || {
        // Listing a large tree is a good part of a small push's time, so both sides are listed at once.
        let (head, base) = std::thread::scope(|scope| {
            let head = scope.spawn(|| Tree::of_commit(&git, &head));
            let base = BaseTrees::list(&git, merge_base.as_ref(), &base_ref);
            (head.join().expect("listing a tree does not panic"), base)
        });
        let (head, base) = (head?, base?);
        let input = Input {
            head: &head,
            base: base.merge_base.as_ref(),
            base_tip: base.tip.as_ref(),
            fallback: fallback.as_ref(),
            dependency_repositories: &config.dependency_repositories,
        };
        pairs.check(&checker, &input)
    };
    spawn_blocking(check).await?
}

#[derive(Default)]
struct BaseTrees {
    merge_base: Option<Tree>,
    /// Only the settings of the branch's tip, and only if the branch has moved on.
    tip: Option<Tree>,
}

impl BaseTrees {
    fn list(git: &Git, merge_base: Option<&CommitSha>, branch_ref: &str) -> Result<Self> {
        let mut trees = Self::default();
        let Some(merge_base) = merge_base else {
            return Ok(trees);
        };
        trees.merge_base = Some(Tree::of_commit(git, merge_base)?);
        if let Ok(tip) = git.commit(branch_ref)
            && tip != merge_base.0
        {
            trees.tip = Some(Tree::of_file_at_commit(git, &tip, settings::FILE)?);
        }
        Ok(trees)
    }
}
