//! A build, a check or a command as one row of a list.

use maud::{Markup, html};

use super::format::{
    ago, count, duration_between, elapsed, short_build_id, short_commit, with_code_spans,
};
use super::status::{Status, Tone};
use super::{links, markdown};
use crate::service::model::ids::{BuildId, PullRequestNumber};
use crate::service::store::history::builds::Build;
use crate::service::store::history::checks::{Check, Verdict};
use crate::service::store::history::commands::Command;
use crate::service::store::history::repositories::Repository;
use crate::service::store::history::shadow::Withheld;
use crate::service::web::request::Viewer;

/// What all the rows of a list have in common, and so do not need to show.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ListScope {
    ManyRepositories,
    OneRepository,
    /// One pull request or commit.
    OneChange,
    /// The pushes to one branch, whose rows differ by trigger and commit.
    OneBranch,
}

impl ListScope {
    /// The scope of a list of one `repository` or, without one, of all that the viewer may see.
    pub fn new(viewer: &Viewer, repository: Option<&Repository>) -> Self {
        if repository.is_some() || viewer.repositories().len() == 1 {
            Self::OneRepository
        } else {
            Self::ManyRepositories
        }
    }
}

pub fn build(build: &Build, scope: ListScope) -> Markup {
    let status = Status::of_build(&build.status);
    let trigger = build.trigger.as_deref();
    html! {
        li.row {
            (status)
            div.what {
                a.title href=(links::build(&build.id)) {
                    @if matches!(scope, ListScope::OneChange | ListScope::OneBranch) {
                        (trigger.unwrap_or("Build"))
                    } @else { (build_title(build)) }
                }
                p.meta {
                    (origin_link(&build.repository, build.pull_request, scope))
                    @if scope == ListScope::OneBranch {
                        @if let Some(commit) = &build.commit { code { (short_commit(commit)) } }
                    } @else if scope != ListScope::OneChange {
                        @if let Some(author) = &build.author { span { (author) } }
                        @if let Some(commit) = &build.commit { code { (short_commit(commit)) } }
                        @if let Some(trigger) = trigger { span { (trigger) } }
                    } @else { span { "build " code { (short_build_id(&build.id)) } } }
                    @if build.retry_of.is_some() { span { "rerun" } }
                    @if status.0 == Tone::Fail {
                        @if let Some(step) = &build.failed_step { span.blame { "at " (step) } }
                    }
                }
            }
            div.when { (ago(build.created_at)) span.took { (build_time(build)) } }
        }
    }
}

pub fn build_title(build: &Build) -> String {
    if let Some(tag) = &build.git_tag {
        return format!("Tag {tag}");
    }
    if build.pull_request.is_none() && build.branch.is_none() {
        return format!("Build {}", short_build_id(&build.id));
    }
    let branch = build.branch.as_deref().unwrap_or_default();
    change_title(build.title.as_deref(), build.pull_request, branch)
}

/// Names the pull request or the push that was built or checked.
fn change_title(
    title: Option<&str>,
    pull_request: Option<PullRequestNumber>,
    branch: &str,
) -> String {
    if let Some(title) = title
        && !title.trim().is_empty()
    {
        return title.to_owned();
    }
    match pull_request {
        Some(number) => format!("Pull request #{number}"),
        None => format!("Push to {branch}"),
    }
}

/// How long a build ran, or how long it has been running or waiting.
pub fn build_time(build: &Build) -> Markup {
    if let (Some(start), Some(end)) = (build.started_at, build.finished_at) {
        return html! { (duration_between(start, end)) };
    }
    let Status(tone, _) = Status::of_build(&build.status);
    if build.finished_at.is_none() && matches!(tone, Tone::Run | Tone::Wait) {
        return elapsed(build.started_at.unwrap_or(build.created_at));
    }
    html! {}
}

pub fn check(check: &Check, scope: ListScope) -> Markup {
    html! {
        li.row {
            (Status::of_check(check.verdict))
            div.what {
                @if scope == ListScope::OneChange {
                    a.title href=(links::check(check.id)) { "RBAC check: " (check_summary(check)) }
                    @for headline in &check.headlines { p.meta { span { (with_code_spans(headline)) } } }
                } @else {
                    a.title href=(links::check(check.id)) {
                        (change_title(check.title.as_deref(), check.pull_request, &check.base_branch))
                    }
                    p.meta {
                        (origin_link(&check.repository, check.pull_request, scope))
                        code { (short_commit(&check.commit)) }
                        @if check.errors + check.warnings > 0 {
                            span.blame[check.errors > 0] { (check_summary(check)) }
                        }
                    }
                }
            }
            div.when { (ago(check.created_at)) }
        }
    }
}

pub fn check_summary(check: &Check) -> String {
    match check.verdict {
        Verdict::Unchecked => return "could not run".to_owned(),
        Verdict::NothingToCheck => return "nothing to check".to_owned(),
        Verdict::Passed | Verdict::Failed => {}
    }
    let mut counts = Vec::new();
    if check.errors > 0 {
        counts.push(count(check.errors, "error"));
    }
    if check.warnings > 0 {
        counts.push(count(check.warnings, "warning"));
    }
    if counts.is_empty() {
        return "no errors".to_owned();
    }
    counts.join(", ")
}

pub fn command(command: &Command, scope: ListScope) -> Markup {
    html! {
        li.row {
            (Status::of_command(command.outcome))
            div.what {
                code.title { "/" (command.name) @if !command.arguments.is_empty() { " " (command.arguments) } }
                p.meta {
                    (origin_link(&command.repository, Some(command.pull_request), scope))
                    span { (command.author) }
                    @if let Some(id) = &command.build {
                        span { a href=(links::build(id)) { "build " (short_build_id(id)) } }
                    }
                }
                @if let Some(reason) = &command.reason { p.meta { span { (with_code_spans(reason)) } } }
            }
            div.when { (ago(command.created_at)) }
        }
    }
}

pub fn withheld(repository: &str, write: &Withheld, scope: ListScope) -> Markup {
    html! {
        li.row id={ "withheld-" (write.id) } {
            (Status(Tone::Skip, "Not sent"))
            div.what {
                span.title { "Would have: " (write.summary) }
                p.meta { (origin_link(repository, write.pull_request, scope)) }
            }
            div.when { (ago(write.created_at)) }
            @if let Some(body) = &write.body {
                details.below open[write.kind == "comment"] { summary { "The text" } (markdown::render(body)) }
            }
        }
    }
}

/// A link to a row's repository and pull request, leaving out what `scope` makes obvious.
pub fn origin_link(
    repository: &str,
    pull_request: Option<PullRequestNumber>,
    scope: ListScope,
) -> Markup {
    if scope == ListScope::OneChange {
        return html! {};
    }
    let shows_repository = scope == ListScope::ManyRepositories;
    html! {
        @if let Some(number) = pull_request {
            span {
                a href=(links::pull_request(repository, number)) {
                    @if shows_repository { (repository) }
                    "#" (number)
                }
            }
        } @else if shows_repository {
            span { a href=(links::repository(repository, "")) { (repository) } }
        }
    }
}

/// One build in a [`strip`].
pub struct StripCell<'a> {
    pub build: &'a BuildId,
    pub tone: Tone,
    pub tooltip: String,
}

/// A row of small coloured links, one for each build. The Tab key skips them, because the list of
/// builds has the same links.
pub fn strip(label: &str, cells: &[StripCell<'_>]) -> Markup {
    html! {
        div.strip role="group" aria-label=(label) {
            @for cell in cells {
                a class=(cell.tone.class()) href=(links::build(cell.build))
                    title=(cell.tooltip) aria-label=(cell.tooltip) tabindex="-1" {}
            }
        }
    }
}
