//! Runs the RBAC check on a pull request or a branch, and keeps its verdict.

use std::time::Instant;

use anyhow::Result;
use tokio::task::spawn_blocking;

use super::publish_check;
use crate::checker::check::Input;
use crate::checker::report::{Report, Severity};
use crate::checker::source::{Git, Tree};
use crate::service::bot::Context;
use crate::service::config::review::Feature;
use crate::service::model::ids::{CommitSha, PullRequestNumber};
use crate::service::store::checks::{self, Check, Subject, Verdict};

pub async fn pull_request(
    context: &Context<'_>,
    number: PullRequestNumber,
    request: &str,
) -> Result<()> {
    let Some(pull) = context
        .pull_request(number)
        .await?
        .filter(|pull| pull.is_open())
    else {
        return Ok(());
    };
    let subject = Subject {
        repository: context.repository.id,
        pull_request: Some(number),
        base_branch: &pull.base.name,
        commit: &pull.head_commit(),
        request,
    };
    let check = match checks::find_for_request(context.db, &subject).await? {
        Some(check) => check,
        None => {
            let mirror = context.mirror().await?;
            let (git, head, branch) = (mirror.git(), pull.head_commit(), pull.base.name.clone());
            let base = spawn_blocking(move || mirror.fetch_pull_request(number.0, &head, &branch))
                .await??;
            run(context, &subject, git, base).await?
        }
    };
    if context.settings.reviews(Feature::Permissions) {
        context.request_review(number).await?;
    }
    if !check.published {
        publish_check::run(context, number, &pull.head_commit(), &check.report).await?;
        checks::mark_published(context.db, check.id).await?;
    }
    Ok(())
}

/// Two sound pull requests can break a branch together, so it is checked whole, with no base.
pub async fn branch(context: &Context<'_>, branch: &str) -> Result<()> {
    let mirror = context.mirror().await?;
    let (git, name) = (mirror.git(), branch.to_owned());
    let commit = spawn_blocking(move || mirror.fetch_branch(&name)).await??;
    let subject = Subject {
        repository: context.repository.id,
        pull_request: None,
        base_branch: branch,
        commit: &CommitSha(commit),
        request: "push",
    };
    if checks::find_for_request::<Report>(context.db, &subject)
        .await?
        .is_none()
    {
        run(context, &subject, git, None).await?;
    }
    Ok(())
}

async fn run(
    context: &Context<'_>,
    subject: &Subject<'_>,
    git: Git,
    base: Option<String>,
) -> Result<Check<Report>> {
    let (checker, config) = (context.bot.checker.clone(), context.bot.config.clone());
    let (head, base_commit, fallback) = (
        subject.commit.to_owned(),
        base.clone().map(CommitSha),
        context.settings.check.clone(),
    );
    let branch = format!("refs/heads/{}", subject.base_branch);
    let began = Instant::now();
    let report = spawn_blocking(move || {
        let tip = git
            .commit(&branch)
            .ok()
            .filter(|tip| base.as_ref().is_some_and(|base| base != tip));
        let [base, tip] = [base, tip].map(|commit| {
            commit
                .map(|commit| Tree::of_commit(&git, &commit))
                .transpose()
        });
        let (base, tip) = (base?, tip?);
        checker.check(&Input {
            head: &Tree::of_commit(&git, &head)?,
            base: base.as_ref(),
            base_tip: tip.as_ref(),
            fallback: fallback.as_ref(),
            dependency_repositories: &config.dependency_repositories,
        })
    })
    .await??;
    let verdict = Verdict {
        base_commit: base_commit.as_ref(),
        passed: report.passed(),
        errors: report.count(Severity::Error),
        warnings: report.count(Severity::Warning),
        report: &report,
    };
    let seconds = began.elapsed().as_secs_f64();
    tracing::info!(
        commit = %subject.commit,
        errors = verdict.errors,
        warnings = verdict.warnings,
        seconds,
        "checked"
    );
    let id = checks::save(context.db, subject, &verdict).await?;
    Ok(Check {
        id,
        report,
        published: false,
    })
}
