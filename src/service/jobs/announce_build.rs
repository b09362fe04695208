//! Comments on a build that has ended, or brings its comment up to date.

use std::time::Duration;

use anyhow::Result;

use super::{explain_build, prepare_install, retry_flake, summarize_runs};
use crate::service::bot::{Context, JobOutcome};
use crate::service::build_comment::{Destination, Diagnosis, Variables, Verdict};
use crate::service::comments::Slot;
use crate::service::config::RunCommand;
use crate::service::github::pulls::PullRequest;
use crate::service::model::ids::{BuildId, PullRequestNumber};
use crate::service::model::{Build, Provider, State};
use crate::service::store;

/// How long a comment waits for the logs and the chart. What comes later is edited in.
const EXPLANATION_TIME_LIMIT: Duration = Duration::from_secs(4);

pub async fn run(
    mut context: Context<'_>,
    id: &BuildId,
    number: PullRequestNumber,
) -> Result<JobOutcome> {
    let Some(mut recorded) = context.history().get(id).await? else {
        return Ok(JobOutcome::Done);
    };
    let build = &mut recorded.build;
    // Until a webhook tells us the repository's present name, the build's is our best guess.
    if context.repository.installation_id.is_none()
        && let Some(name) = &build.repository
        && context.settings.has_name(name)
    {
        context.github = context.bot.github.repo(name);
    }

    prepare_install::for_comment(&context, build, number).await?;
    if let Some(pull) = context.pull_request(number).await? {
        let author = &pull.user.login;
        store::builds::fill_in_author(context.db, context.repository.id, number, author).await?;
        let outcome = if is_of_open_head(build, &pull) {
            comment(&context, &pull, build).await?
        } else {
            complete_earlier_comment(&context, &pull, build).await?
        };
        if outcome.is_postponed() {
            return Ok(outcome);
        }
    }
    // A failure that got no comment still needs its explanation, for the dashboard and for flakes.
    if build.state.is_failure() && context.history().explanation(id).await?.is_none() {
        explain_build::enqueue(&context, id, Some(number)).await?;
    }
    Ok(JobOutcome::Done)
}

fn is_of_open_head(build: &Build, pull: &PullRequest) -> bool {
    let commit = build.commit.as_ref();
    pull.is_open() && commit.is_none_or(|commit| *commit == pull.head.sha)
}

async fn comment(context: &Context<'_>, pull: &PullRequest, build: &Build) -> Result<JobOutcome> {
    if build.provider == Provider::Actions {
        let outcome = summarize_runs::update(context, pull).await?;
        if outcome.is_postponed() || !has_own_comment(build) {
            return Ok(outcome);
        }
    }
    let history = context.history();
    let builds_of_head = history.of_commit(pull.number, &pull.head.sha).await?;
    let newest = builds_of_head
        .iter()
        .rfind(|other| has_own_comment(other) && other.trigger() == build.trigger())
        .unwrap_or(build);
    let series = format!("builds:{}", build.trigger());
    if context.settings.comment.sticky {
        let body = render(context, pull, newest, &builds_of_head).await?;
        return Slot::new(context, pull.number, &series).set(&body).await;
    }

    let body = render(context, pull, build, &builds_of_head).await?;
    let key = comment_key(build);
    let slot = Slot::new(context, pull.number, &key);
    // If the comment exists, an explanation or an install command may have come since it was posted.
    let outcome = slot.edit(&body).await?;
    if outcome.is_postponed() {
        return Ok(outcome);
    }
    if newest.id == build.id {
        slot.post_once(Some(&series), &body).await
    } else {
        slot.post_outdated(&series, &body).await
    }
}

/// Workflow runs share one comment. Only a run that has images to try gets one of its own.
fn has_own_comment(build: &Build) -> bool {
    match build.provider {
        Provider::CloudBuild => build.state.has_result(),
        Provider::Actions => build.state == State::Passed && !build.images.is_empty(),
    }
}

/// The pull request may have moved on between a comment and its install command.
async fn complete_earlier_comment(
    context: &Context<'_>,
    pull: &PullRequest,
    build: &Build,
) -> Result<JobOutcome> {
    if build.state.is_failure() || build.images.is_empty() {
        return Ok(JobOutcome::Done);
    }
    let body = render(context, pull, build, &[]).await?;
    Slot::new(context, pull.number, &comment_key(build))
        .edit(&body)
        .await
}

fn comment_key(build: &Build) -> String {
    format!("build:{}", build.id)
}

async fn render(
    context: &Context<'_>,
    pull: &PullRequest,
    build: &Build,
    builds_of_head: &[Build],
) -> Result<String> {
    let mut diagnosis = Diagnosis::default();
    if build.state.is_failure() {
        diagnosis = diagnose(context, pull, build, builds_of_head).await?;
    }
    let destination = Destination {
        repository: context.github.name(),
        pull_request: pull.number,
        config: &context.bot.config,
    };
    let install = store::installs::find(context.db, &build.id).await?;
    let variables =
        Variables::new(build, &diagnosis, &destination).with_install(install.unwrap_or_default());
    let templates = &context.bot.templates;
    let body = templates.render(&context.settings.name, &variables)?;
    if build.state == State::Passed && context.settings.comment.template.is_some() {
        store::installs::save_comment(context.db, &build.id, &body).await?;
    }
    Ok(body)
}

/// Also stores the verdict, and asks for a retry if it is a known flake and the config says so.
pub async fn diagnose(
    context: &Context<'_>,
    pull: &PullRequest,
    build: &Build,
    builds_of_head: &[Build],
) -> Result<Diagnosis> {
    let explanation = match context.history().explanation(&build.id).await? {
        Some(explanation) => explanation,
        None => {
            explain_build::explain_now(context, build, pull.number, EXPLANATION_TIME_LIMIT).await?
        }
    };
    let may_retest = context.settings.allows(RunCommand::Retest, build.provider);
    let mut diagnosis = Diagnosis {
        explanation,
        evidence: store::failures::evidence(context.db, &build.id, &pull.base.name).await?,
        base_branch: pull.base.name.clone(),
        is_retest_off: !may_retest,
        ..Diagnosis::default()
    };
    if may_retest && context.settings.builds.retry_flakes && diagnosis.is_known_flake() {
        diagnosis.is_retried =
            retry_flake::request_retry(context, pull, build, builds_of_head).await?;
    }
    let verdict = Verdict::of(build, &diagnosis);
    store::failures::save_verdict(context.db, &build.id, &verdict).await?;
    Ok(diagnosis)
}
