//! Runs the RBAC check on a pull request or a branch, and saves its report.

use std::time::Instant;

use anyhow::Result;
use tokio::task::spawn_blocking;

use super::{branch_history, publish_check};
use crate::checker::check::Input;
use crate::checker::report::{Report, Severity};
use crate::checker::settings;
use crate::checker::source::{Git, Tree};
use crate::service::bot::{Context, JobOutcome};
use crate::service::config::review::Feature;
use crate::service::model::ids::{CommitSha, PullRequestNumber};
use crate::service::store::checks::{self, Check, Subject, Verdict};

pub async fn pull_request(
    context: &Context<'_>,
    number: PullRequestNumber,
    request: &str,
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
    let check = match checks::find_for_request(context.db, &subject).await? {
        Some(check) => check,
        None => {
            let mirror = context.mirror().await?;
            let git = mirror.git();
            let (head, branch) = (pull.head.sha.clone(), pull.base.name.clone());
            let fetch = move || mirror.fetch_pull_request(number.0, &head, &branch);
            let merge_base = spawn_blocking(fetch).await??;
            check_and_save(context, &subject, git, merge_base.map(CommitSha)).await?
        }
    };
    if context.settings.reviews(Feature::Permissions) {
        context.request_review(number).await?;
    }
    if check.published {
        return Ok(JobOutcome::Done);
    }
    let outcome = publish_check::run(context, number, &pull.head.sha, &check.report).await?;
    if outcome == JobOutcome::Done {
        checks::mark_published(context.db, check.id).await?;
    }
    Ok(outcome)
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
        None => check_and_save(context, &subject, git.clone(), None).await?,
    };
    let tip = branch_history::Tip {
        subject: &subject,
        report: &check.report,
        fetched_at,
    };
    branch_history::record(context, &git, tip).await?;
    Ok(JobOutcome::Done)
}

async fn check_and_save(
    context: &Context<'_>,
    subject: &Subject<'_>,
    git: Git,
    merge_base: Option<CommitSha>,
) -> Result<Check<Report>> {
    let started = Instant::now();
    let report = check(context, subject, git, merge_base.clone()).await?;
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
    let check = move || {
        let mut base = None;
        let mut base_tip = None;
        if let Some(merge_base) = merge_base {
            base = Some(Tree::of_commit(&git, &merge_base)?);
            if let Ok(tip) = git.commit(&base_ref)
                && tip != merge_base.0
            {
                base_tip = Some(Tree::of_file_at_commit(&git, &tip, settings::FILE)?);
            }
        }
        checker.check(&Input {
            head: &Tree::of_commit(&git, &head)?,
            base: base.as_ref(),
            base_tip: base_tip.as_ref(),
            fallback: fallback.as_ref(),
            dependency_repositories: &config.dependency_repositories,
        })
    };
    spawn_blocking(check).await?
}
