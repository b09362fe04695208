//! Shows the RBAC check's report on its pull request: as a check run or a status, and a comment.

use anyhow::Result;

use crate::checker::output;
use crate::checker::report::{Report, Severity};
use crate::service::bot::{Context, JobOutcome};
use crate::service::comments::{MAX_BODY, Slot};
use crate::service::github;
use crate::service::model::effect::{
    Annotation, AnnotationLevel, CheckRun, CommitStatus, Conclusion, GitHubEffect, StatusState,
};
use crate::service::model::ids::{CommitSha, PullRequestNumber};

/// Branch protection rules refer to this name, so it must never change.
pub const CHECK_NAME: &str = "bowsprit/rbac";
const MAX_ANNOTATIONS: usize = 200;

pub async fn run(
    context: &Context<'_>,
    number: PullRequestNumber,
    commit: &CommitSha,
    report: &Report,
) -> Result<JobOutcome> {
    let files_url = context.github_link(&format!("blob/{commit}"));
    let markdown = output::markdown(report, Some(&files_url), MAX_BODY - 256);

    // The comment is safe to repeat and a check run is not, so the check run goes last.
    let slot = Slot::new(context, number, "rbac");
    let comment = format!("{markdown}\n\n<sub>Checked at {commit}.</sub>");
    let commented = if report.needs_attention() {
        slot.set(&comment).await
    } else {
        slot.edit(&comment).await
    };
    match commented {
        Ok(JobOutcome::Done) => {}
        Err(error) if github::is_permanent(&error) => {
            tracing::warn!(%error, "cannot comment on the check; grant write access to pull requests");
        }
        unfinished => return unfinished,
    }

    let title = output::headline(report);
    let link = context.pull_request_link(number);
    // Only an App can create check runs.
    let effect = if context.bot.github.is_app() {
        GitHubEffect::CreateCheckRun(CheckRun {
            name: CHECK_NAME.to_owned(),
            commit: commit.clone(),
            conclusion: conclusion(report),
            title,
            summary: markdown,
            annotations: annotations(report),
            details_url: link,
        })
    } else {
        GitHubEffect::SetStatus(CommitStatus {
            name: CHECK_NAME.to_owned(),
            commit: commit.clone(),
            state: status_state(report),
            description: title,
            target_url: link,
        })
    };
    context.write(effect).await?;
    Ok(JobOutcome::Done)
}

fn conclusion(report: &Report) -> Conclusion {
    if !report.passed() {
        Conclusion::Failure
    } else if report.charts.is_empty() {
        Conclusion::Neutral
    } else {
        Conclusion::Success
    }
}

fn status_state(report: &Report) -> StatusState {
    if report.passed() {
        StatusState::Success
    } else {
        StatusState::Failure
    }
}

fn annotations(report: &Report) -> Vec<Annotation> {
    output::annotations(report)
        .into_iter()
        .take(MAX_ANNOTATIONS)
        .map(|annotation| Annotation {
            path: annotation.path,
            line: annotation.line,
            level: match annotation.level {
                Severity::Error => AnnotationLevel::Failure,
                Severity::Warning => AnnotationLevel::Warning,
                Severity::Note => AnnotationLevel::Notice,
            },
            title: annotation.title,
            message: annotation.message,
        })
        .collect()
}
