//! Comments on a build that has ended, or brings its comment up to date.

use std::time::Duration;

use anyhow::Result;

use super::{explain_build, retry_flake};
use crate::service::bot::{Context, JobOutcome};
use crate::service::build_comment::{Diagnosis, Facts, Place};
use crate::service::builds::{has_result, trigger_of};
use crate::service::comments::Slot;
use crate::service::github::pulls::PullRequest;
use crate::service::model::ids::{BuildId, PullRequestNumber};
use crate::service::providers::cloud_build::Build;
use crate::service::store;
use crate::service::store::jobs::Work;

/// How long a comment waits for logs and the chart. What comes later is edited in.
const PATIENCE: Duration = Duration::from_secs(4);

pub async fn run(
    mut context: Context<'_>,
    id: &BuildId,
    number: PullRequestNumber,
) -> Result<JobOutcome> {
    let Some(recorded) = context.history().get(id).await? else {
        return Ok(JobOutcome::Done);
    };
    let (build, is_explained) = (&recorded.data, recorded.explanation.is_some());
    // Until GitHub has told us the present name, the build's is the best of the configured ones.
    if let Some(name) = build
        .repository()
        .filter(|name| context.settings.has_name(name))
        && context.repository.installation_id.is_none()
    {
        context.github = context.bot.github.repo(name);
    }
    let pull = context.pull_request(number).await?;
    if let Some(pull) = &pull {
        store::builds::fill_in_author(context.db, context.repository.id, number, &pull.user.login)
            .await?;
    }
    let is_current = |pull: &PullRequest| {
        pull.is_open()
            && build
                .commit()
                .is_none_or(|commit| commit == &*pull.head.sha)
    };
    let is_told = match pull.filter(is_current) {
        Some(pull) => match comment(&context, &pull, build).await? {
            (JobOutcome::Done, is_told) => is_told,
            (postponed, _) => return Ok(postponed),
        },
        None => false,
    };
    if !is_told && !is_explained && build.status.is_failure() {
        context
            .enqueue(
                number,
                Work::ExplainBuild {
                    build: build.build_id(),
                    attempt: 0,
                },
                None,
            )
            .await?;
    }
    Ok(JobOutcome::Done)
}

/// Tells whether a comment speaks of `build`.
async fn comment(
    context: &Context<'_>,
    pull: &PullRequest,
    build: &Build,
) -> Result<(JobOutcome, bool)> {
    let builds = context
        .history()
        .of_commit(pull.number, &pull.head.sha)
        .await?;
    let newest = builds
        .iter()
        .rfind(|other| has_result(other) && trigger_of(other) == trigger_of(build));
    let newest = newest.unwrap_or(build);
    let series = format!("builds:{}", trigger_of(build));
    if context.settings.comment.sticky {
        let outcome = Slot::new(context, pull.number, &series)
            .set(&body(context, pull, newest, &builds).await?)
            .await?;
        return Ok((outcome, newest.id == build.id));
    }

    let (key, body) = (
        format!("build:{}", build.id),
        body(context, pull, build, &builds).await?,
    );
    let slot = Slot::new(context, pull.number, &key);
    if build.status.is_failure() {
        let outcome = slot.edit(&body).await?;
        if outcome.is_postponed() {
            return Ok((outcome, true));
        }
    }
    let outcome = if newest.id == build.id {
        slot.post_once(Some(&series), &body).await?
    } else {
        slot.post_outdated(&series, &body).await?
    };
    Ok((outcome, true))
}

async fn body(
    context: &Context<'_>,
    pull: &PullRequest,
    build: &Build,
    siblings: &[Build],
) -> Result<String> {
    let mut diagnosis = Diagnosis::default();
    if build.status.is_failure() {
        diagnosis.explanation = match context
            .history()
            .get(&build.build_id())
            .await?
            .and_then(|row| row.explanation)
        {
            Some(explanation) => explanation,
            None => explain_build::explain(context, build, Some(pull.number), 0, PATIENCE).await?,
        };
        diagnosis.evidence =
            store::failures::evidence(context.db, &build.build_id(), &pull.base.name).await?;
        diagnosis.base_branch.clone_from(&pull.base.name);
        diagnosis.is_retried = context.settings.builds.retry_flakes
            && diagnosis.is_known_flake()
            && retry_flake::request(context, pull, build, siblings).await?;
    }
    let config = &context.bot.config;
    let place = Place {
        repository: context.github.name(),
        pull_request: pull.number,
        config,
    };
    context.bot.templates.render(
        &context.settings.name,
        &Facts::new(build, &diagnosis, &place),
    )
}
