//! Carries a check's verdict to its pull request.

use anyhow::Result;

use crate::checker::output;
use crate::checker::report::{Report, Severity};
use crate::service::bot::Context;
use crate::service::bot::comments::{MAX_BODY, Slot};
use crate::service::github;
use crate::service::github::checks::{Annotation, Check, Conclusion, Level};
use crate::service::github::statuses::{CommitStatus, State};
use crate::service::model::ids::{CommitSha, PullRequestNumber};

/// Branch protection names it, so it must never change.
pub const CHECK_NAME: &str = "bowsprit/rbac";
const MAX_ANNOTATIONS: usize = 200;

pub async fn run(
    context: &Context<'_>,
    number: PullRequestNumber,
    commit: &CommitSha,
    report: &Report,
) -> Result<()> {
    let body = output::markdown(
        report,
        Some(&context.github_link(&format!("blob/{commit}"))),
        MAX_BODY - 256,
    );

    // The comment is safe to repeat and a check run is not, so that goes last.
    let comment = Slot::new(context, number, "rbac");
    let text = format!("{body}\n\n<sub>Checked at {commit}.</sub>");
    let commented = if report.passed() && report.count(Severity::Warning) == 0 {
        comment.edit(&text).await.map(drop)
    } else {
        comment.set(&text).await
    };
    match commented {
        Err(error)
            if error
                .downcast_ref()
                .is_some_and(github::Error::is_permanent) =>
        {
            tracing::warn!(%error, "the verdict gets no comment; check the right to write pull requests");
        }
        other => other?,
    }

    let (title, link) = (output::headline(report), context.pull_request_link(number));
    if context.bot.github.is_app() {
        let check = Check {
            name: CHECK_NAME.to_owned(),
            head_sha: commit.to_string(),
            conclusion: conclusion(report),
            title,
            summary: body,
            annotations: annotations(report),
            details_url: link,
        };
        context.github.create_check_run(&check).await?;
    } else {
        let state = if report.passed() {
            State::Success
        } else {
            State::Failure
        };
        let status = CommitStatus {
            context: CHECK_NAME.to_owned(),
            state,
            description: title,
            target_url: link,
        };
        context.github.set_status(commit, &status).await?;
    }
    Ok(())
}

fn conclusion(report: &Report) -> Conclusion {
    match (report.passed(), report.charts.is_empty()) {
        (false, _) => Conclusion::Failure,
        (true, true) => Conclusion::Neutral,
        (true, false) => Conclusion::Success,
    }
}

fn annotations(report: &Report) -> Vec<Annotation> {
    let annotations = output::annotations(report)
        .into_iter()
        .take(MAX_ANNOTATIONS);
    annotations
        .map(|annotation| Annotation {
            path: annotation.path,
            line: annotation.line,
            level: match annotation.level {
                Severity::Error => Level::Failure,
                Severity::Warning => Level::Warning,
                Severity::Note => Level::Notice,
            },
            title: annotation.title,
            message: annotation.message,
        })
        .collect()
}
