//! One pull request.

use maud::{Markup, html};

use super::pull_requests::{builds_status, state_name};
use crate::service::model::ids::PullRequestNumber;
use crate::service::store::history::checks::Verdict;
use crate::service::store::reviews::Review;
use crate::service::web::access::Viewer;
use crate::service::web::api::checks::CheckDetail;
use crate::service::web::api::pull_requests::{self, Event, PullRequestDetail};
use crate::service::web::extract::{Id, Named};
use crate::service::web::html::format::{ago, short};
use crate::service::web::html::frame::{Frame, Section};
use crate::service::web::html::rows::{self, Known};
use crate::service::web::html::status::{Status, Tone};
use crate::service::web::html::{links, parts, report};
use crate::service::web::problem::Result;

pub async fn page(
    viewer: Viewer,
    Named(repository): Named,
    Id(number): Id<PullRequestNumber>,
) -> Result<Markup> {
    let detail = pull_requests::load(&viewer, repository.id, number).await?;
    let (name, pull) = (repository.name.as_str(), detail.pull_request.as_ref());
    let title = format!("Pull request #{number}");
    let check = detail.check.as_ref();
    Ok(Frame::new(&viewer, Section::PullRequests, &title).within(&repository).live().around(html! {
        div #pull .stack data-live {
            div.heading.titled {
                h1 { (pull.map_or("Pull request", |pull| &pull.title)) " " span.muted { "#" (number) } }
                p.meta {
                    @if let Some(pull) = pull {
                        span.tag.state { (state_name(pull.state)) }
                        span { (pull.author) }
                        span { code { (pull.head_branch) } " into " code { (pull.base_branch) } }
                    }
                    span { a.outside href=(links::github(&viewer, name, &format!("/pull/{number}"))) { "GitHub" } }
                }
            }
            div.columns {
                div.stack {
                    @if let Some(check) = check.filter(|check| has_news(check)) {
                        (parts::card("Findings", of_commit(check), report::findings(&viewer, check)))
                    }
                    (parts::plain_card("Timeline", timeline(&viewer, name, &detail)))
                }
                div.stack {
                    (standing(&detail))
                    @if let Some(check) = check { (parts::card("Permission changes", of_commit(check), report::changes(check))) }
                }
            }
        }
    }))
}

fn has_news(detail: &CheckDetail) -> bool {
    let report = &detail.report;
    detail.check.verdict == Verdict::Unchecked
        || !report.findings.is_empty()
        || !report.unchecked.is_empty()
        || report.waived.iter().any(|waived| waived.new_waiver)
}

fn of_commit(detail: &CheckDetail) -> Markup {
    html! { a href=(links::check(detail.check.id)) { "at " code { (short(&detail.check.commit)) } } }
}

/// Where the head stands. A result for an earlier commit does not count.
fn standing(detail: &PullRequestDetail) -> Markup {
    let Some(pull) = &detail.pull_request else {
        return html! {};
    };
    let check = detail
        .check
        .as_ref()
        .map(|detail| &detail.check)
        .filter(|check| check.commit == pull.head_commit);
    let body = html! {
        dl.facts {
            dt { "Builds" } dd { (builds_status(pull)) }
            dt { "RBAC" } dd { (check.map_or(Status(Tone::Wait, "Not checked yet"), |check| Status::of_check(check.verdict))) }
            @if let Some(own) = detail.review.as_ref().filter(|review| review.commit == pull.head_commit) { (review(own)) }
        }
    };
    parts::card(
        "Latest commit",
        html! { code.muted { (short(&pull.head_commit)) } },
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
        @if !review.labels.is_empty() { dt { "Labels" } dd.actions { @for label in &review.labels { span.tag { (label) } } } }
    }
}

fn timeline(viewer: &Viewer, repository: &str, detail: &PullRequestDetail) -> Markup {
    let row = |event: &Event| match event {
        Event::Push(push) => html! {
            li.push {
                span { "Pushed " a href=(links::commit(viewer, repository, &push.commit)) { code { (short(&push.commit)) } } }
                (ago(push.created_at))
            }
        },
        Event::Command(command) => rows::command(command, Known::Subject),
        Event::Build(build) => rows::build(build, Known::Subject),
        Event::Check(check) => rows::check(check, Known::Subject),
        Event::Withheld(write) => rows::withheld(repository, write, Known::Subject),
    };
    let all_builds = [
        ("repository", repository),
        ("pull_request", &detail.number.to_string()),
    ];
    html! {
        @if detail.truncated {
            p.empty { "Earlier events are left out. " a href=(links::with_query("/builds", &all_builds)) { "See all its builds" } "." }
        }
        (parts::list(&detail.timeline, "Nothing has happened yet.", row))
    }
}
