//! Finds out why a build failed, within a time limit.

use std::collections::HashSet;
use std::time::Duration;

use anyhow::Result;
use tokio::task::spawn_blocking;
use tokio::time::{Instant, timeout_at};

use super::discover;
use super::findings::Findings;
use crate::checker::check::{Input, Overrides};
use crate::checker::denials::{self, Assessment};
use crate::checker::source::Tree;
use crate::service::bot::Context;
use crate::service::failure::explanation::Explanation;
use crate::service::model::ids::PullRequestNumber;
use crate::service::providers::cloud_build::Build;
use crate::service::providers::cloud_build::build::GLOBAL;
use crate::service::store;

const PAGES_FOR_CHILDREN: usize = 3;

/// Explains `build` within `patience`, and tells whether another try may find more.
pub async fn run(
    context: &Context<'_>,
    build: &Build,
    pull_request: Option<PullRequestNumber>,
    patience: Duration,
) -> Result<(Explanation, bool)> {
    let (cloud_build, began) = (&context.bot.cloud_build, Instant::now());
    let logs_end = began + patience * 3 / 4;
    let of_children = async {
        let is_listed = timeout_at(began + patience / 3, find_children(context, build))
            .await
            .is_ok();
        let children = store::builds::children(context.db, &build.build_id()).await?;
        anyhow::Ok((
            Findings::of_children(cloud_build, &children, logs_end).await,
            is_listed,
        ))
    };
    let (own, children) = tokio::join!(Findings::read(cloud_build, build, logs_end), of_children);
    let (children, is_listed) = children?;
    let found = own.with_children(children);

    let assessed = timeout_at(
        began + patience,
        assess(context, build, pull_request, &found.denials),
    )
    .await;
    let interrupted = found.interrupted || !is_listed || assessed.is_err();
    let assessments = assessed.unwrap_or(Ok(Vec::new())).unwrap_or_else(|error| {
        tracing::info!(
            build = build.id,
            error = format!("{error:#}"),
            "denials were not held against the chart"
        );
        Vec::new()
    });
    Ok((
        found.into_explanation(assessments, context.settings.builds.log_excerpts),
        interrupted,
    ))
}

/// Records the children whose messages are late, lost, or named no repository.
async fn find_children(context: &Context<'_>, parent: &Build) {
    let Some(since) = parent.create_time else {
        return;
    };
    for location in HashSet::from([parent.location(), GLOBAL]) {
        let found = async {
            let mut pages = discover::Pages::new(
                &context.bot.cloud_build,
                &parent.project_id,
                location,
                since,
            );
            for _ in 0..PAGES_FOR_CHILDREN {
                let Some(page) = pages.next().await? else {
                    break;
                };
                for child in page
                    .iter()
                    .filter(|build| build.parent_id() == Some(&parent.id))
                {
                    context.history().save(child, None).await?;
                }
            }
            anyhow::Ok(())
        };
        if let Err(error) = found.await {
            tracing::debug!(%error, "could not look for child builds");
        }
    }
}

/// Holds `denials` against the chart at the build's commit.
async fn assess(
    context: &Context<'_>,
    build: &Build,
    pull_request: Option<PullRequestNumber>,
    denials: &[denials::Denial],
) -> Result<Vec<Assessment>> {
    let commit = build
        .commit()
        .filter(|commit| commit.bytes().all(|byte| byte.is_ascii_hexdigit()));
    let Some(commit) = commit.filter(|_| !denials.is_empty()).map(str::to_owned) else {
        return Ok(Vec::new());
    };
    let branch = match pull_request {
        Some(_) => build.base_branch(),
        None => build.branch(),
    };
    let branch = branch
        .or(context.repository.default_branch.as_deref())
        .unwrap_or("main")
        .to_owned();
    let (mirror, denials) = (context.mirror().await?, denials.to_vec());
    let (checker, config) = (context.bot.checker.clone(), context.bot.config.clone());
    let fallback = context.settings.check.clone();
    spawn_blocking(move || {
        let git = mirror.git();
        match pull_request {
            _ if git.commit(&commit).is_ok() => {}
            Some(number) => _ = mirror.fetch_pull_request(number.0, &commit, &branch)?,
            None => _ = mirror.fetch_branch(&branch)?,
        }
        let input = Input {
            head: &Tree::of_commit(&git, &commit)?,
            base: None,
            base_tip: None,
            fallback: fallback.as_ref(),
            dependency_repositories: &config.dependency_repositories,
        };
        Ok(denials::assess(
            &denials,
            &checker.manifests(&input, &Overrides::default())?,
        ))
    })
    .await?
}
