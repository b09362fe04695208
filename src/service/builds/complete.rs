//! Adds what a workflow run's webhook or list leaves out: its steps, and a fork's pull request.

use anyhow::Result;

use crate::service::bot::Context;
use crate::service::github::pulls::PullRequest;
use crate::service::model::ids::{CommitSha, PullRequestNumber};
use crate::service::model::{Build, Provider};
use crate::service::store;

/// Call this before a build is stored. It costs calls, so call it only for a state that is news.
pub async fn run(context: &Context<'_>, build: &Build) -> Result<Build> {
    let mut build = build.clone();
    context.bot.providers.add_steps(&mut build).await?;
    if build.provider == Provider::Actions
        && build.pull_request.is_none()
        && let Some(found) = find_pull_request(context, &build).await?
    {
        build.pull_request = Some(found.number);
        build.base_branch = Some(found.base_branch);
    }
    Ok(build)
}

struct Found {
    number: PullRequestNumber,
    base_branch: String,
}

/// The branch that a run built.
struct Head<'a> {
    owner: &'a str,
    branch: &'a str,
    commit: &'a CommitSha,
}

/// The commit alone would not do. Anyone can open a second pull request with the same commit, and
/// would then get the first one's results and approvals.
async fn find_pull_request(context: &Context<'_>, build: &Build) -> Result<Option<Found>> {
    let (Some(label), Some(commit)) = (&build.branch, &build.commit) else {
        return Ok(None);
    };
    let our_owner = owner_of(&context.repository.name);
    let (owner, branch) = label.split_once(':').unwrap_or((our_owner, label));
    let head = Head {
        owner,
        branch,
        commit,
    };
    let (db, repository) = (context.db, context.repository.id);
    let stored = store::runs::pull_requests_with_head(db, repository, branch, commit).await?;

    if !build.is_for_pull_request() {
        // Most pushes belong to no pull request, so GitHub is asked only if one may fit.
        let is_default_branch = context.repository.default_branch.as_ref() == Some(label);
        if is_default_branch || stored.is_empty() {
            return Ok(None);
        }
    } else if let [only] = stored.as_slice()
        && only.author.eq_ignore_ascii_case(owner)
    {
        return Ok(Some(Found {
            number: only.number,
            base_branch: only.base_branch.clone(),
        }));
    }
    ask_github(context, &head).await
}

async fn ask_github(context: &Context<'_>, head: &Head<'_>) -> Result<Option<Found>> {
    let label = format!("{}:{}", head.owner, head.branch);
    let mut pulls = match context.github.pull_requests_from(&label).await {
        Ok(pulls) => pulls,
        Err(error) if error.is_permanent() => return Ok(None),
        Err(error) => return Err(error.into()),
    };
    let has_commit = |pull: &PullRequest| pull.head.sha == *head.commit;
    // An open pull request may have moved on from the commit.
    pulls.retain(|pull| is_from(pull, head) && (pull.is_open() || has_commit(pull)));
    pulls.sort_by_key(|pull| (!pull.is_open(), !has_commit(pull)));
    Ok(pulls.into_iter().next().map(|pull| Found {
        number: pull.number,
        base_branch: pull.base.name,
    }))
}

fn is_from(pull: &PullRequest, head: &Head<'_>) -> bool {
    let Some(repository) = &pull.head.repo else {
        return false;
    };
    pull.head.name == head.branch
        && owner_of(&repository.full_name).eq_ignore_ascii_case(head.owner)
}

fn owner_of(repository: &str) -> &str {
    repository.split('/').next().unwrap_or_default()
}
