//! One pull request.

use chrono::{DateTime, Utc};
use maud::{Markup, html};

use super::pull_requests::{builds_status, state_name};
use crate::service::model::ids::{CommitSha, PullRequestNumber};
use crate::service::store::history::checks::Verdict;
use crate::service::store::history::pull_requests::PullRequestState;
use crate::service::store::reviews::Review;
use crate::service::web::api::checks::CheckDetail;
use crate::service::web::api::pull_requests::{self, PullRequestDetail};
use crate::service::web::api::timeline::{Ending, Event, Push};
use crate::service::web::html::format::{ago, short_commit};
use crate::service::web::html::frame::{Frame, Section};
use crate::service::web::html::rows::{self, ListScope};
use crate::service::web::html::status::{Status, Tone};
use crate::service::web::html::{links, parts, report};
use crate::service::web::request::{PathId, PathRepository, Result, Viewer};

pub async fn page(
    viewer: Viewer,
    PathRepository(repository): PathRepository,
    PathId(number): PathId<PullRequestNumber>,
) -> Result<Markup> {
    let detail = pull_requests::load(&viewer, repository.id, number).await?;
    let name = repository.name.as_str();
    let pull = detail.pull_request.as_ref();
    let title = format!(
        "{} #{number}",
        pull.map_or("Pull request", |pull| &pull.title)
    );
    let check = detail.check.as_ref();
    Ok(Frame::new(&viewer, Section::PullRequests, &title).in_repository(&repository).live().render(html! {
        div #pull .stack data-live {
            div.heading.titled {
                h1 { (pull.map_or("Pull request", |pull| &pull.title)) " " span.muted { "#" (number) } }
                p.meta {
                    @if let Some(pull) = pull {
                        span.tag.state { (state_name(pull.state)) }
                        @if let Some(at) = pull.closed_at { (ago(at)) }
                        span { (pull.author) }
                        span { code { (pull.head_branch) } " into " code { (pull.base_branch) } }
                    }
                    span { a.outside href=(links::github(&viewer, name, &format!("/pull/{number}"))) { "GitHub" } }
                }
            }
            div.columns {
                div.stack {
                    @if let Some(check) = check.filter(|check| has_findings_to_show(check)) {
                        (parts::card("Findings", link_to_check(check), report::findings(&viewer, check)))
                    }
                    (parts::plain_card("Timeline", timeline(&viewer, name, &detail)))
                }
                div.stack {
                    (head_status(&detail))
                    @if let Some(check) = check {
                        (parts::card("Permission changes", link_to_check(check), report::changes(check)))
                    }
                }
            }
        }
    }))
}

fn has_findings_to_show(detail: &CheckDetail) -> bool {
    let report = &detail.report;
    detail.check.verdict == Verdict::Unchecked
        || !report.findings.is_empty()
        || !report.unchecked.is_empty()
        || report.waived.iter().any(|waived| waived.new_waiver)
}

fn link_to_check(detail: &CheckDetail) -> Markup {
    html! { a href=(links::check(detail.check.id)) { "at " code { (short_commit(&detail.check.commit)) } } }
}

/// The builds, check and review of the head commit. Results for earlier commits are not shown here.
fn head_status(detail: &PullRequestDetail) -> Markup {
    let Some(pull) = &detail.pull_request else {
        return html! {};
    };
    let check = detail
        .check
        .as_ref()
        .map(|detail| &detail.check)
        .filter(|check| check.commit == pull.head_commit);
    let is_open = pull.state == PullRequestState::Open;
    let without_check = if is_open {
        Status(Tone::Wait, "Not checked yet")
    } else {
        Status(Tone::Skip, "Not checked")
    };
    let body = html! {
        dl.facts {
            dt { "Builds" } dd { (builds_status(pull)) }
            dt { "RBAC" }
            dd { (check.map_or(without_check, |check| Status::of_check(check.verdict))) }
            @if let Some(current) = detail.review.as_ref().filter(|review| review.commit == pull.head_commit) {
                @if !is_open && current.status.is_none() { dt { "Review" } dd { (Status(Tone::Skip, "Not needed")) } }
                (review(current))
            }
        }
    };
    parts::card(
        "Latest commit",
        html! { code.muted { (short_commit(&pull.head_commit)) } },
        body,
    )
}

fn review(review: &Review) -> Markup {
    html! {
        @if let Some(status) = &review.status {
            dt { "Review" }
            dd {
                @if status.passed { (Status(Tone::Pass, "Complete")) }
                @else { (Status(Tone::Wait, if review.held { "On hold" } else { "Waiting" })) }
                @for sentence in &review.lacking { p.muted { (sentence) } }
            }
        }
        @if !review.lgtm.is_empty() { dt { "LGTM from" } dd { (review.lgtm.join(", ")) } }
        @if !review.approvers.is_empty() { dt { "Approved by" } dd { (review.approvers.join(", ")) } }
        @if !review.labels.is_empty() {
            dt { "Labels" } dd.actions { @for label in &review.labels { span.tag { (label) } } }
        }
    }
}

fn timeline(viewer: &Viewer, repository: &str, detail: &PullRequestDetail) -> Markup {
    let commit_link = |commit: &CommitSha| {
        html! { a href=(links::commit(viewer, repository, commit)) { code { (short_commit(commit)) } } }
    };
    let row = |event: &Event| match event {
        Event::Push(push) => html! {
            (heading(html! { "Pushed " (commit_link(&push.commit)) }, push.created_at))
            (changes_of_push(push))
        },
        Event::Merged(Ending { commit, created_at }) => {
            let text =
                html! { "Merged" @if let Some(commit) = commit { " as " (commit_link(commit)) } };
            heading(text, *created_at)
        }
        Event::Closed(ending) => heading(html! { "Closed without merging" }, ending.created_at),
        Event::Command(command) => rows::command(command, ListScope::OneChange),
        Event::Build(build) => rows::build(build, ListScope::OneChange),
        Event::Check(check) => rows::check(check, ListScope::OneChange),
        Event::Withheld(write) => rows::withheld(repository, write, ListScope::OneChange),
    };
    let all_builds = [
        ("repository", repository),
        ("pull_request", &detail.number.to_string()),
    ];
    html! {
        @if detail.truncated {
            p.empty {
                "Earlier events are left out. "
                a href=(links::with_query("/builds", &all_builds)) { "See all its builds" } "."
            }
        }
        (parts::list(&detail.timeline, "Nothing has happened yet.", row))
    }
}

fn heading(text: Markup, at: DateTime<Utc>) -> Markup {
    html! { li.push { span { (text) } (ago(at)) } }
}

fn changes_of_push(push: &Push) -> Markup {
    let changes = push.changes.as_deref().unwrap_or_default();
    html! {
        @if !changes.is_empty() {
            li.pushed-changes {
                (report::change_list(changes))
                @if push.unchecked_pushes == 1 {
                    p.meta { "Some of this may be from the push before, which was not checked." }
                } @else if push.unchecked_pushes > 1 {
                    p.meta { "Some of this may be from the " (push.unchecked_pushes) " pushes before, which were not checked." }
                }
            }
        }
    }
}
