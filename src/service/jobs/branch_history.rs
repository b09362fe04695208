//! Records a base branch's own history: the order of its commits, and which of them added each
//! permission. One check of the branch can follow several pushes, so this looks at every commit.

use anyhow::Result;
use chrono::{DateTime, Utc};
use tokio::task::spawn_blocking;

use super::check;
use crate::checker::report::Report;
use crate::checker::source::Git;
use crate::service::bot::Context;
use crate::service::model::grant_history::GrantHistory;
use crate::service::model::ids::{CommitSha, PullRequestNumber};
use crate::service::store::branches;
use crate::service::store::checks::Subject;

/// How far back from the tip we look. The mirror fetches no more of a branch than this.
const MAX_COMMITS: usize = 16;
/// How many commits a new history starts with. Each may cost a check.
const FIRST_COMMITS: usize = 6;
/// A commit that changes only such files cannot change what a package grants.
const UNRELATED_ENDINGS: [&str; 4] = [".go", "go.mod", "go.sum", ".md"];

/// The tip of a branch, just fetched and checked.
pub struct Tip<'a> {
    pub subject: &'a Subject<'a>,
    pub report: &'a Report,
    pub fetched_at: DateTime<Utc>,
}

pub async fn record(context: &Context<'_>, git: &Git, tip: Tip<'_>) -> Result<()> {
    let (db, repository) = (context.db, context.repository.id);
    let branch = tip.subject.base_branch;
    let mut commits = latest_commits(git, tip.subject.commit).await?;
    branches::save_commits(db, repository, branch, &commits, tip.fetched_at).await?;

    let stored = branches::grant_history(db, repository, branch).await?;
    if stored.is_none() {
        commits.truncate(FIRST_COMMITS);
    }
    let mut history = stored.unwrap_or_default();
    match commits.iter().position(|commit| *commit == history.commit) {
        Some(new_commits) => commits.truncate(new_commits),
        // The history is new, or the branch was rewritten or has moved too far.
        None => history.has_gap = true,
    }
    for commit in commits.iter().rev() {
        if commit == tip.subject.commit {
            add_commit(context, branch, &mut history, commit, tip.report).await?;
        } else if history.has_gap || may_change_grants(git, &history.commit, commit).await? {
            let subject = Subject {
                commit,
                ..*tip.subject
            };
            let report = check::check(context, &subject, git.clone(), None).await?;
            add_commit(context, branch, &mut history, commit, &report).await?;
        } else {
            continue;
        }
        // If a later commit fails, the job's next try starts here.
        branches::save_grant_history(db, repository, branch, &history).await?;
    }
    Ok(())
}

async fn add_commit(
    context: &Context<'_>,
    branch: &str,
    history: &mut GrantHistory,
    commit: &CommitSha,
    report: &Report,
) -> Result<()> {
    if !report.failures.is_empty() {
        history.commit = commit.clone();
        history.has_gap = true;
        return Ok(());
    }
    let accesses = report.grants.iter().map(|grant| grant.access.clone());
    if history.advance(commit, accesses.collect())
        && let Some(number) = merged_pull_request(context, branch, commit).await?
    {
        history.credit(number);
    }
    // What a list left out would look new in the next one.
    history.has_gap = report.grants_are_cut;
    Ok(())
}

/// The pull request whose merge put `commit` on the branch, in whichever way it was merged.
async fn merged_pull_request(
    context: &Context<'_>,
    branch: &str,
    commit: &CommitSha,
) -> Result<Option<PullRequestNumber>> {
    let pulls = match context.github.pull_requests_with(commit).await {
        Ok(pulls) => pulls,
        Err(error) if error.is_permanent() => return Ok(None),
        Err(error) => return Err(error.into()),
    };
    let merged = pulls
        .iter()
        .filter(|pull| pull.merged_at.is_some() && pull.base.name == branch);
    let first = merged.min_by_key(|pull| pull.merged_at);
    Ok(first.map(|pull| pull.number))
}

/// Newest first. It follows first parents, so a merge counts as one commit.
async fn latest_commits(git: &Git, tip: &CommitSha) -> Result<Vec<CommitSha>> {
    let (git, tip) = (git.clone(), tip.clone());
    let limit = format!("--max-count={MAX_COMMITS}");
    let list = move || git.run(&["rev-list", "--first-parent", &limit, &tip, "--"]);
    let output = spawn_blocking(list).await??;
    let text = String::from_utf8_lossy(&output);
    Ok(text.lines().map(CommitSha::from).collect())
}

async fn may_change_grants(git: &Git, from: &CommitSha, to: &CommitSha) -> Result<bool> {
    let (git, from, to) = (git.clone(), from.clone(), to.clone());
    let diff = move || git.run(&["diff-tree", "-r", "--name-only", &from, &to, "--"]);
    let output = spawn_blocking(diff).await??;
    let is_unrelated = |path: &str| UNRELATED_ENDINGS.iter().any(|end| path.ends_with(end));
    Ok(!String::from_utf8_lossy(&output).lines().all(is_unrelated))
}
