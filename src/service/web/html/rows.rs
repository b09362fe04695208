//! A build, a check or a command as one row of a list.

use maud::{Markup, html};

use super::format::{ago, between, count, elapsed, prose, short, short_id};
use super::links;
use super::status::{Status, Tone};
use crate::service::model::ids::{BuildId, PullRequestNumber};
use crate::service::store::history::builds::Build;
use crate::service::store::history::checks::{Check, Verdict};
use crate::service::store::history::commands::Command;
use crate::service::store::history::shadow::Withheld;
use crate::service::web::access::Viewer;

/// What the page already says, and a row need not repeat.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Known {
    Nothing,
    Repository,
    /// And the pull request or branch, and the commit.
    Subject,
}

impl Known {
    /// For a list of one repository, or of all that the viewer sees.
    pub fn in_list(viewer: &Viewer, is_of_one: bool) -> Self {
        if is_of_one || viewer.repositories().len() == 1 {
            Self::Repository
        } else {
            Self::Nothing
        }
    }
}

pub fn build(build: &Build, known: Known) -> Markup {
    let status = Status::of_build(&build.status);
    let trigger = build.trigger.as_deref();
    html! {
        li.row {
            (status)
            div.what {
                a.title href=(links::build(&build.id)) {
                    @if known == Known::Subject { (trigger.unwrap_or("Build")) } @else { (build_title(build)) }
                }
                p.meta {
                    (place(&build.repository, build.pull_request, known))
                    @if known != Known::Subject {
                        @if let Some(author) = &build.author { span { (author) } }
                        @if let Some(commit) = &build.commit { code { (short(commit)) } }
                        @if let Some(trigger) = trigger { span { (trigger) } }
                    } @else { span { "build " code { (short_id(&build.id)) } } }
                    @if build.retry_of.is_some() { span { "rerun" } }
                    @if let Some(step) = build.failed_step.as_ref().filter(|_| status.0 == Tone::Fail) {
                        span.blame { "at " (step) }
                    }
                }
            }
            div.when { (ago(build.created_at)) span.took { (build_time(build)) } }
        }
    }
}

pub fn build_title(build: &Build) -> String {
    match (build.pull_request, build.branch.as_deref()) {
        (None, None) => format!("Build {}", short_id(&build.id)),
        (number, branch) => subject(build.title.as_deref(), number, branch.unwrap_or_default()),
    }
}

fn subject(title: Option<&str>, pull_request: Option<PullRequestNumber>, branch: &str) -> String {
    match (title, pull_request) {
        (Some(title), _) if !title.trim().is_empty() => title.to_owned(),
        (_, Some(number)) => format!("Pull request #{number}"),
        _ => format!("Push to {branch}"),
    }
}

/// How long it ran, or has run or waited so far.
pub fn build_time(build: &Build) -> Markup {
    match (
        Status::of_build(&build.status).0,
        build.started_at,
        build.finished_at,
    ) {
        (_, Some(start), Some(end)) => html! { (between(start, end)) },
        (Tone::Run | Tone::Wait, start, None) => elapsed(start.unwrap_or(build.created_at)),
        _ => html! {},
    }
}

pub fn check(check: &Check, known: Known) -> Markup {
    html! {
        li.row {
            (Status::of_check(check.verdict))
            div.what {
                @if known == Known::Subject {
                    a.title href=(links::check(check.id)) { "RBAC check: " (check_summary(check)) }
                    @for headline in &check.headlines { p.meta { span { (prose(headline)) } } }
                } @else {
                    a.title href=(links::check(check.id)) {
                        (subject(check.title.as_deref(), check.pull_request, &check.base_branch))
                    }
                    p.meta {
                        (place(&check.repository, check.pull_request, known))
                        code { (short(&check.commit)) }
                        @if check.errors + check.warnings > 0 { span.blame[check.errors > 0] { (check_summary(check)) } }
                    }
                }
            }
            div.when { (ago(check.created_at)) }
        }
    }
}

pub fn check_summary(check: &Check) -> String {
    match (check.verdict, check.errors, check.warnings) {
        (Verdict::Unchecked, ..) => "could not run".to_owned(),
        (Verdict::NothingToCheck, ..) => "nothing to check".to_owned(),
        (_, 0, 0) => "no errors".to_owned(),
        (_, 0, warnings) => count(warnings, "warning"),
        (_, errors, 0) => count(errors, "error"),
        (_, errors, warnings) => {
            format!("{}, {}", count(errors, "error"), count(warnings, "warning"))
        }
    }
}

pub fn command(command: &Command, known: Known) -> Markup {
    html! {
        li.row {
            (Status::of_command(command.outcome))
            div.what {
                code.title { "/" (command.name) @if !command.arguments.is_empty() { " " (command.arguments) } }
                p.meta {
                    (place(&command.repository, Some(command.pull_request), known))
                    span { (command.author) }
                    @if let Some(id) = &command.build { span { a href=(links::build(id)) { "build " (short_id(id)) } } }
                }
                @if let Some(reason) = &command.reason { p.meta { span { (prose(reason)) } } }
            }
            div.when { (ago(command.created_at)) }
        }
    }
}

pub fn withheld(repository: &str, write: &Withheld, known: Known) -> Markup {
    html! {
        li.row {
            (Status(Tone::Skip, "Not sent"))
            div.what {
                span.title { "Would have: " (write.summary) }
                p.meta { (place(repository, write.pull_request, known)) }
                @if let Some(body) = &write.body { details { summary { "Its text" } pre { (body) } } }
            }
            div.when { (ago(write.created_at)) }
        }
    }
}

fn place(repository: &str, pull_request: Option<PullRequestNumber>, known: Known) -> Markup {
    let name = if known == Known::Nothing {
        repository
    } else {
        ""
    };
    html! {
        @match pull_request {
            _ if known == Known::Subject => {}
            Some(number) => { span { a href=(links::pull_request(repository, number)) { (name) "#" (number) } } }
            None if name.is_empty() => {}
            None => { span { a href=(links::repository(repository, "")) { (name) } } }
        }
    }
}

/// One small link for each result, oldest first. The keyboard skips them, as the list of builds
/// leads to the same places.
pub fn strip<'a>(
    label: &str,
    results: impl Iterator<Item = (&'a BuildId, Tone, String)>,
) -> Markup {
    html! {
        div.strip role="group" aria-label=(label) {
            @for (build, tone, text) in results {
                a class=(tone.class()) href=(links::build(build)) title=(text) aria-label=(text) tabindex="-1" {}
            }
        }
    }
}
