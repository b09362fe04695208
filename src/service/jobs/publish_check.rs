//! Turns the RBAC check's report into a comment, and into the content of a check run.

use anyhow::Result;

use super::check_run::Content;
use crate::checker::output;
use crate::checker::report::{Report, Severity};
use crate::service::bot::{Context, JobOutcome};
use crate::service::comments::{MAX_BODY, Slot};
use crate::service::github;
use crate::service::model::effect::{Annotation, AnnotationLevel, Conclusion};
use crate::service::model::ids::{CheckId, CommitSha, PullRequestNumber};

const MAX_ANNOTATIONS: usize = 200;

pub async fn comment(
    context: &Context<'_>,
    number: PullRequestNumber,
    commit: &CommitSha,
    report: &Report,
) -> Result<JobOutcome> {
    let markdown = markdown(context, commit, report);
    let slot = Slot::new(context, number, "rbac");
    let comment = format!("{markdown}\n\n<sub>Checked at {commit}.</sub>");
    let commented = if report.needs_attention() {
        slot.set(&comment).await
    } else {
        slot.edit(&comment).await
    };
    match commented {
        Err(error) if github::is_permanent(&error) => {
            tracing::warn!(%error, "cannot comment on the check; grant write access to pull requests");
            Ok(JobOutcome::Done)
        }
        result => result,
    }
}

pub fn content(context: &Context<'_>, commit: &CommitSha, id: CheckId, report: &Report) -> Content {
    Content {
        check: Some(id),
        conclusion: Some(conclusion(report)),
        title: output::headline(report),
        summary: markdown(context, commit, report),
        annotations: annotations(report),
        ..Content::default()
    }
}

fn markdown(context: &Context<'_>, commit: &CommitSha, report: &Report) -> String {
    let files_url = context.github_link(&format!("blob/{commit}"));
    output::markdown(report, Some(&files_url), MAX_BODY - 256)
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
