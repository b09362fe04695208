//! Jobs and deliveries, for admins.

use axum::Json;
use axum::response::Redirect;
use chrono::Utc;
use maud::{Markup, html};
use serde::Deserialize;

use crate::service::model::ids::JobId;
use crate::service::store::deliveries::Source;
use crate::service::store::history::operations::{Delivery, Job};
use crate::service::web::api::operations::{self, JobQuery};
use crate::service::web::api::paging::{Cursors, Paging};
use crate::service::web::html::format::{ago, count, duration_between};
use crate::service::web::html::frame::{Frame, Section, csrf_field};
use crate::service::web::html::status::{Status, Tone};
use crate::service::web::html::{links, parts};
use crate::service::web::request::{CsrfChecked, Params, PathId, Result, Viewer};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Tab {
    FailedJobs,
    OtherJobs,
    Deliveries,
}

impl Tab {
    const ALL: [Self; 3] = [Self::FailedJobs, Self::OtherJobs, Self::Deliveries];

    fn url(self) -> &'static str {
        match self {
            Self::FailedJobs => "/operations",
            Self::OtherJobs => "/operations?failed=false",
            Self::Deliveries => "/operations/deliveries",
        }
    }

    fn title(self) -> &'static str {
        match self {
            Self::FailedJobs => "Failed jobs",
            Self::OtherJobs => "Other jobs",
            Self::Deliveries => "Deliveries",
        }
    }
}

#[derive(Deserialize)]
pub struct Confirmation {
    /// The job whose retry led to this page.
    retried: Option<JobId>,
}

/// Lists the failed jobs, or with `?failed=false` the others.
pub async fn jobs(
    viewer: Viewer,
    Params(query): Params<JobQuery>,
    Params(confirmation): Params<Confirmation>,
    paging: Params<Paging>,
) -> Result<Markup> {
    let failed = query.failed.unwrap_or(true);
    let query = JobQuery {
        failed: Some(failed),
    };
    let Json(found) = operations::jobs(viewer.clone(), Params(query), paging).await?;
    let (tab, when_empty) = if failed {
        (Tab::FailedJobs, "No job is failing.")
    } else {
        (Tab::OtherJobs, "No job is waiting.")
    };
    let list = parts::list(&found.jobs, when_empty, |job| job_row(&viewer, job));
    let content = html! {
        @if let Some(id) = confirmation.retried {
            p.callout.status.pass role="status" {
                span { "Job " (id) " was sent to run again. It leaves this list when it succeeds." }
            }
        }
        (listing(&viewer, list, &found.cursors))
    };
    Ok(page(&viewer, tab, content))
}

pub async fn deliveries(viewer: Viewer, paging: Params<Paging>) -> Result<Markup> {
    let Json(found) = operations::deliveries(viewer.clone(), paging).await?;
    let when_empty =
        "No webhook has arrived yet. Check the App's webhook URL and the push subscription.";
    let list = parts::list(&found.deliveries, when_empty, delivery_row);
    let content = listing(&viewer, list, &found.cursors);
    Ok(page(&viewer, Tab::Deliveries, content))
}

pub async fn retry(viewer: Viewer, id: PathId<JobId>, form: CsrfChecked) -> Result<Redirect> {
    let confirmation = format!("/operations?retried={}", id.0);
    operations::retry(viewer, id, form).await?;
    Ok(Redirect::to(&confirmation))
}

fn page(viewer: &Viewer, current: Tab, content: Markup) -> Markup {
    Frame::new(viewer, Section::Operations, current.title()).live().render(html! {
        div.heading {
            h1 { "Operations" }
            nav.switch aria-label="Operations" {
                @for tab in Tab::ALL {
                    a href=(tab.url()) aria-current=[(tab == current).then_some("true")] { (tab.title()) }
                }
            }
        }
        (content)
    })
}

fn listing(viewer: &Viewer, list: Markup, cursors: &Cursors) -> Markup {
    html! { div #operations .stack data-live { div.card { (list) } (parts::pager(viewer, cursors)) } }
}

fn job_title(job: &Job) -> Markup {
    let kind = job.work["kind"].as_str().unwrap_or("job");
    html! {
        @if let ("delivery", Some(event)) = (kind, &job.event) { "Handle the event " code { (event) } }
        @else {
            (kind.replace('_', " "))
            @if let Some(event) = &job.event { ", after the event " code { (event) } }
        }
    }
}

fn job_status(job: &Job) -> Status<'static> {
    if job.running {
        Status(Tone::Run, "Running")
    } else if job.next_attempt_at.is_none() {
        Status(Tone::Fail, "Gave up")
    } else if job.error.is_some() && job.attempts > 0 {
        Status(Tone::Warn, "Retrying")
    } else {
        Status(Tone::Wait, "Waiting")
    }
}

fn job_row(viewer: &Viewer, job: &Job) -> Markup {
    let status = job_status(job);

    html! {
        li.row id={ "job-" (job.id) } {
            (status)
            div.what {
                span.title.state { (job_title(job)) }
                p.meta {
                    span {
                        @if let Some(number) = job.pull_request {
                            a href=(links::pull_request(&job.repository, number)) { (job.repository) "#" (number) }
                        } @else { (job.repository) }
                    }
                    span { "job " (job.id) }
                    span { (count(job.attempts, "attempt")) }
                    @if let Some(at) = job.next_attempt_at.filter(|at| *at > Utc::now()) {
                        span { "next at " (at.format("%H:%M:%S UTC")) }
                    }
                    @if let Some(delivery) = &job.delivery { span { "delivery " code { (delivery) } } }
                }
                @if let Some(error) = &job.error { pre { (error) } }
            }
            div.when {
                (ago(job.created_at))
                @if job.error.is_some() && !job.running {
                    form method="post" action={ "/operations/jobs/" (job.id) "/retry" } {
                        (csrf_field(viewer)) button { "Retry now" }
                    }
                }
            }
        }
    }
}

fn delivery_row(delivery: &Delivery) -> Markup {
    html! {
        li.row {
            @if delivery.processed_at.is_some() {
                (Status(Tone::Pass, "Handled"))
            } @else { (Status(Tone::Wait, "Waiting")) }
            div.what {
                span.title {
                    @if delivery.source == Source::Github { "GitHub: " } @else { "Cloud Build: " } (delivery.event)
                }
                p.meta { span { (delivery.repository) } code { (delivery.external_id) } }
            }
            div.when {
                (ago(delivery.received_at))
                @if let Some(at) = delivery.processed_at {
                    @let millis = (at - delivery.received_at).num_milliseconds();
                    span.took {
                        @if millis < 1000 { (millis) " ms" } @else { (duration_between(delivery.received_at, at)) }
                    }
                }
            }
        }
    }
}
