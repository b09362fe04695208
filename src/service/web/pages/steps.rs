//! A build's steps, along its time.

use maud::{Markup, html};

use crate::service::web::api::build::{BuildDetail, Step};
use crate::service::web::html::chart::share;
use crate::service::web::html::format::between;
use crate::service::web::html::parts;
use crate::service::web::html::status::{Status, Tone};

/// The shortest step still gets a bar of this percentage.
const MIN_WIDTH: f64 = 0.8;

pub fn card(detail: &BuildDetail) -> Markup {
    let steps = &detail.steps;
    let first = steps.iter().filter_map(|step| step.started_at).min();
    let span = first.zip(steps.iter().filter_map(|step| step.finished_at).max());
    let has_ended = !matches!(
        Status::of_build(&detail.build.status).0,
        Tone::Run | Tone::Wait
    );
    let bar = |step: &Step| {
        let (first, last) = span?;
        let place = |at: chrono::DateTime<chrono::Utc>| {
            (at - first).as_seconds_f64() / (last - first).as_seconds_f64().max(1.0) * 100.0
        };
        let left = place(step.started_at?).min(100.0 - MIN_WIDTH);
        Some((left, (place(step.finished_at?) - left).max(MIN_WIDTH)))
    };
    let aside = html! {
        @if !has_ended { span.muted { "Cloud Build reports on steps when the build ends" } }
        @else if let Some((first, last)) = span { span.muted { (between(first, last)) } }
    };
    let body = html! {
        @if steps.is_empty() { p.empty { "Cloud Build listed no steps." } }
        @else { ol.steps {
            @for (index, step) in steps.iter().enumerate() {
                @let status = status(step, has_ended);
                li id={ "step-" (index) } class=(status.0.class()) {
                    (status)
                    span.name { (step.name) }
                    svg.track aria-hidden="true" {
                        @if let Some((left, width)) = bar(step) { rect x=(share(left)) width=(share(width)) height="100%" rx="3" {} }
                    }
                    span.took { @if let (Some(start), Some(end)) = (step.started_at, step.finished_at) { (between(start, end)) } }
                }
            }
        } }
    };
    parts::card("Steps", aside, body)
}

fn status(step: &Step, build_has_ended: bool) -> Status<'_> {
    match (Status::of_build(&step.status), step.status.as_str()) {
        (Status(Tone::Fail, _), _) if step.may_fail => Status(Tone::Warn, "Tolerated"),
        (_, "QUEUED") if build_has_ended => Status(Tone::Skip, "Not run"),
        (_, "WORKING") if build_has_ended => Status(Tone::Skip, "Cut short"),
        (_, "STATUS_UNKNOWN") if !build_has_ended => Status(Tone::Wait, "No news"),
        (status, _) => status,
    }
}
