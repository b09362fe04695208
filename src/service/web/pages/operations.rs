//! Jobs and deliveries, for admins.

use axum::Json;
use axum::response::Redirect;
use chrono::Utc;
use maud::{Markup, html};

use crate::service::model::ids::{JobId, PullRequestNumber};
use crate::service::store::deliveries::Source;
use crate::service::store::history::operations::{Delivery, Job};
use crate::service::web::access::Viewer;
use crate::service::web::api::operations::{self, JobQuery};
use crate::service::web::api::paging::Paging;
use crate::service::web::extract::{Id, OwnForm, Params};
use crate::service::web::html::format::{ago, between, count};
use crate::service::web::html::frame::{Frame, Section, csrf_field};
use crate::service::web::html::status::{Status, Tone};
use crate::service::web::html::{links, parts};
use crate::service::web::problem::Result;

/// The failed jobs, unless the query asks for the others.
pub async fn jobs(
    viewer: Viewer,
    Params(query): Params<JobQuery>,
    paging: Params<Paging>,
) -> Result<Markup> {
    let failed = query.failed.unwrap_or(true);
    let Json(found) = operations::jobs(
        viewer.clone(),
        Params(JobQuery {
            failed: Some(failed),
        }),
        paging,
    )
    .await?;
    let (tab, when_empty) = if failed {
        (0, "No job is failing.")
    } else {
        (1, "No job is waiting.")
    };
    Ok(page(
        &viewer,
        tab,
        parts::list(&found.jobs, when_empty, |one| job(&viewer, one)),
        found.next,
    ))
}

pub async fn deliveries(viewer: Viewer, paging: Params<Paging>) -> Result<Markup> {
    let Json(found) = operations::deliveries(viewer.clone(), paging).await?;
    let when_empty =
        "No webhook has arrived yet. Check the App's webhook URL and the push subscription.";
    Ok(page(
        &viewer,
        2,
        parts::list(&found.deliveries, when_empty, delivery),
        found.next,
    ))
}

pub async fn retry(viewer: Viewer, id: Id<JobId>, form: OwnForm) -> Result<Redirect> {
    operations::retry(viewer, id, form).await?;
    Ok(Redirect::to("/operations"))
}

const TABS: [(&str, &str); 3] = [
    ("/operations", "Failed jobs"),
    ("/operations?failed=false", "Other jobs"),
    ("/operations/deliveries", "Deliveries"),
];

fn page(viewer: &Viewer, tab: usize, list: Markup, next: Option<String>) -> Markup {
    Frame::new(viewer, Section::Operations, TABS[tab].1).around(html! {
        div.heading {
            h1 { "Operations" }
            nav.switch aria-label="Operations" {
                @for (index, (href, label)) in TABS.iter().enumerate() {
                    a href=(href) aria-current=[(index == tab).then_some("true")] { (label) }
                }
            }
        }
        div.card { (list) }
        (parts::pager(viewer, next.as_deref()))
    })
}

fn job(viewer: &Viewer, job: &Job) -> Markup {
    let status = match (job.running, job.next_attempt_at, &job.error) {
        (true, ..) => Status(Tone::Run, "Running"),
        (_, None, _) => Status(Tone::Fail, "Gave up"),
        (.., Some(_)) if job.attempts > 0 => Status(Tone::Warn, "Retrying"),
        _ => Status(Tone::Wait, "Waiting"),
    };
    html! {
        li.row {
            (status)
            div.what {
                span.title.state { (job.work["kind"].as_str().unwrap_or("job").replace('_', " ")) }
                p.meta {
                    span {
                        @if let Some(number) = job.work["pull_request"].as_i64().map(PullRequestNumber) {
                            a href=(links::pull_request(&job.repository, number)) { (job.repository) "#" (number) }
                        } @else { (job.repository) }
                    }
                    span { "job " (job.id) }
                    span { (count(job.attempts, "attempt")) }
                    @if let Some(at) = job.next_attempt_at.filter(|at| *at > Utc::now()) { span { "next in " (between(Utc::now(), at)) } }
                    @if let Some(delivery) = &job.delivery { span { "delivery " code { (delivery) } } }
                }
                @if let Some(error) = &job.error { pre { (error) } }
            }
            div.when {
                (ago(job.created_at))
                @if job.error.is_some() && !job.running {
                    form method="post" action={ "/operations/jobs/" (job.id) "/retry" } { (csrf_field(viewer)) button { "Retry now" } }
                }
            }
        }
    }
}

fn delivery(delivery: &Delivery) -> Markup {
    html! {
        li.row {
            @if delivery.processed_at.is_some() { (Status(Tone::Pass, "Handled")) } @else { (Status(Tone::Wait, "Waiting")) }
            div.what {
                span.title { @if delivery.source == Source::Github { "GitHub: " } @else { "Cloud Build: " } (delivery.event) }
                p.meta { span { (delivery.repository) } code { (delivery.external_id) } }
            }
            div.when {
                (ago(delivery.received_at))
                @if let Some(at) = delivery.processed_at {
                    @let millis = (at - delivery.received_at).num_milliseconds();
                    span.took { @if millis < 1000 { (millis) " ms" } @else { (between(delivery.received_at, at)) } }
                }
            }
        }
    }
}
