//! Finds out why a build failed, within a time limit.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;
use chrono::{DateTime, Utc};
use tokio::task::spawn_blocking;
use tokio::time::{Instant, timeout_at};

use super::log_analysis::LogAnalysis;
use crate::checker::check::{Checker, Input, Overrides};
use crate::checker::denials::{self, Assessment};
use crate::checker::report::Severity;
use crate::checker::rules::Rule;
use crate::checker::settings::{self, Settings};
use crate::checker::source::Tree;
use crate::service::bot::Context;
use crate::service::failure::explanation::Explanation;
use crate::service::model::ids::PullRequestNumber;
use crate::service::model::{Build, BuildSource, GLOBAL_LOCATION, Provider};
use crate::service::store;

/// How many pages of each source's list are searched for child builds.
const MAX_PAGES: usize = 3;
const MAX_INSTALLER_FINDINGS: usize = 20;

pub struct Explained {
    pub explanation: Explanation,
    /// Whether another try may find more.
    pub is_incomplete: bool,
}

/// What the chart at the build's commit says about the denials.
#[derive(Default)]
struct Assessed {
    assessments: Vec<Assessment>,
    installer_findings: Vec<String>,
}

/// Of `time_limit`, the search for child builds may use the first third, and the logs the first
/// three quarters. The rest is for comparing denials with the chart.
pub async fn run(
    context: &Context<'_>,
    build: &Build,
    pull_request: Option<PullRequestNumber>,
    time_limit: Duration,
) -> Result<Explained> {
    let providers = &context.bot.providers;
    let now = Instant::now();
    let search_deadline = now + time_limit / 3;
    let log_deadline = now + time_limit * 3 / 4;
    let deadline = now + time_limit;

    let mut has_timed_out = false;
    let read_children = async {
        let search = timeout_at(search_deadline, record_children(context, build));
        has_timed_out = search.await.is_err();
        let children = store::builds::children(context.db, &build.id).await?;
        anyhow::Ok(LogAnalysis::of_children(providers, &children, log_deadline).await)
    };
    let read_own = LogAnalysis::of_build(providers, build, log_deadline);
    let (mut analysis, children) = tokio::join!(read_own, read_children);
    analysis.add_children(children?);
    if !context.settings.builds.log_excerpts {
        analysis.drop_excerpts();
    }

    let mut assessed = Assessed::default();
    let assessing = assess(context, build, pull_request, &analysis.denials);
    match timeout_at(deadline, assessing).await {
        Ok(Ok(found)) => assessed = found,
        Ok(Err(error)) => tracing::info!(
            build = %build.id,
            error = format!("{error:#}"),
            "could not compare the denials with the chart"
        ),
        Err(_timeout) => has_timed_out = true,
    }
    Ok(Explained {
        is_incomplete: analysis.is_incomplete || has_timed_out,
        explanation: Explanation {
            installer_findings: assessed.installer_findings,
            ..analysis.into_explanation(assessed.assessments)
        },
    })
}

/// Stores the child builds whose messages are late or lost, or named no repository.
async fn record_children(context: &Context<'_>, parent: &Build) {
    // A workflow run has no children.
    let (Provider::CloudBuild, Some(since)) = (parent.provider, parent.created_at) else {
        return;
    };
    // A child runs in the global location unless its parent names a region for it.
    let own_source = parent.source();
    for source in BTreeSet::from([own_source.in_location(GLOBAL_LOCATION), own_source]) {
        if let Err(error) = record_children_in(context, parent, &source, since).await {
            tracing::debug!(%error, "could not look for child builds");
        }
    }
}

async fn record_children_in(
    context: &Context<'_>,
    parent: &Build,
    source: &BuildSource,
    since: DateTime<Utc>,
) -> Result<()> {
    let mut pages = context.bot.providers.list(source, since);
    for _ in 0..MAX_PAGES {
        let Some(page) = pages.next().await? else {
            break;
        };
        for build in &page {
            if build.parent.as_ref() == Some(&parent.id) {
                context.history().save(build, None).await?;
            }
        }
    }
    Ok(())
}

/// Compares `denials` with the chart at the build's commit.
async fn assess(
    context: &Context<'_>,
    build: &Build,
    pull_request: Option<PullRequestNumber>,
    denials: &[denials::Denial],
) -> Result<Assessed> {
    let Some(commit) = build.commit.clone() else {
        return Ok(Assessed::default());
    };
    // The commit is passed to git, and the build may have given any text for it.
    let is_a_hash = commit.bytes().all(|byte| byte.is_ascii_hexdigit());
    if denials.is_empty() || !is_a_hash {
        return Ok(Assessed::default());
    }
    let named_branch = match pull_request {
        Some(_) => build.base_branch.as_deref(),
        // The branch may be a fork's, which we cannot fetch.
        None if build.is_for_pull_request() => None,
        None => build.branch.as_deref(),
    };
    let default_branch = context.repository.default_branch.as_deref();
    let branch = named_branch.or(default_branch).unwrap_or("main").to_owned();

    let mirror = context.mirror().await?;
    let denials = denials.to_vec();
    let checker = context.bot.checker.clone();
    let config = context.bot.config.clone();
    let fallback = context.settings.check.clone();
    spawn_blocking(move || {
        let git = mirror.git();
        if git.commit(&commit).is_err() {
            if let Some(number) = pull_request {
                mirror.fetch_pull_request(number.0, &commit, &branch)?;
            } else {
                mirror.fetch_branch(&branch)?;
            }
        }
        let input = Input {
            head: &Tree::of_commit(&git, &commit)?,
            base: None,
            base_tip: None,
            fallback: fallback.as_ref(),
            dependency_repositories: &config.dependency_repositories,
        };
        let manifests = checker.manifests(&input, &Overrides::default())?;
        let assessments = denials::assess(&denials, &manifests);
        let mut installer_findings = Vec::new();
        if assessments
            .iter()
            .any(|denial| denial.granted == Some(true))
        {
            installer_findings = check_installers(&checker, &input)?;
        }
        Ok(Assessed {
            assessments,
            installer_findings,
        })
    })
    .await?
}

/// The titles of the installer check's errors. An installer that fails halfway leaves the cluster
/// with other roles than the chart's.
fn check_installers(checker: &Checker, input: &Input<'_>) -> Result<Vec<String>> {
    let own_settings = Settings::read(input.head, settings::FILE)?;
    let Some(settings) = own_settings.as_ref().or(input.fallback) else {
        return Ok(Vec::new());
    };
    let mut packages = settings.packages.iter();
    if packages.all(|package| package.installers.is_empty()) {
        return Ok(Vec::new());
    }
    let mut titles = Vec::new();
    for finding in checker.check(input)?.findings {
        let is_of_installer = matches!(
            finding.rule,
            Rule::InstallerAccess | Rule::InstallerEscalation
        );
        if is_of_installer && finding.severity == Severity::Error {
            titles.push(finding.title);
        }
    }
    titles.truncate(MAX_INSTALLER_FINDINGS);
    Ok(titles)
}
