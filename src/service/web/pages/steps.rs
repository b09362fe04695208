//! The card on a build's page that shows its steps on a timeline.

use chrono::{DateTime, Utc};
use maud::{Markup, html};

use crate::service::model::State;
use crate::service::web::api::build::{BuildDetail, Step};
use crate::service::web::html::chart::svg_percent;
use crate::service::web::html::format::duration_between;
use crate::service::web::html::parts;
use crate::service::web::html::status::{Status, Tone};

/// Even the shortest step gets a bar this wide.
const MIN_WIDTH_PERCENT: f64 = 0.8;

pub fn card(detail: &BuildDetail) -> Markup {
    let build = &detail.build;
    let provider = build.provider.title();
    let timeline = Timeline::of(&detail.steps);
    let aside = html! {
        @if is_under_way(&build.status) { span.muted { (provider) " reports on steps when the build ends" } }
        @else if let Some(timeline) = timeline { span.muted { (duration_between(timeline.start, timeline.end)) } }
    };
    let body = html! {
        @if detail.steps.is_empty() { p.empty { (provider) " listed no steps." } }
        @else { ol.steps {
            @for (index, step) in detail.steps.iter().enumerate() {
                @let status = status(step, &build.status);
                li id={ "step-" (index) } class=(status.0.class()) {
                    (status)
                    span.name { (step.name) }
                    svg.track aria-hidden="true" { @if let Some(timeline) = timeline { (timeline.bar(step)) } }
                    span.took {
                        @if let (Some(start), Some(end)) = (step.started_at, step.finished_at) {
                            (duration_between(start, end))
                        }
                    }
                }
            }
        } }
    };
    parts::card("Steps", aside, body)
}

/// From the start of the first step to the end of the last.
#[derive(Clone, Copy)]
struct Timeline {
    start: DateTime<Utc>,
    end: DateTime<Utc>,
}

impl Timeline {
    fn of(steps: &[Step]) -> Option<Self> {
        Some(Self {
            start: steps.iter().filter_map(|step| step.started_at).min()?,
            end: steps.iter().filter_map(|step| step.finished_at).max()?,
        })
    }

    fn bar(self, step: &Step) -> Markup {
        let (Some(start), Some(end)) = (step.started_at, step.finished_at) else {
            return html! {};
        };
        let left = self.percent_at(start).min(100.0 - MIN_WIDTH_PERCENT);
        let width = (self.percent_at(end) - left).max(MIN_WIDTH_PERCENT);
        html! { rect x=(svg_percent(left)) width=(svg_percent(width)) height="100%" rx="3" {} }
    }

    fn percent_at(self, time: DateTime<Utc>) -> f64 {
        let length = (self.end - self.start).as_seconds_f64().max(1.0);
        (time - self.start).as_seconds_f64() / length * 100.0
    }
}

fn is_under_way(build: &State) -> bool {
    matches!(
        build,
        State::AwaitingApproval | State::Queued | State::Running
    )
}

fn status<'a>(step: &'a Step, build: &State) -> Status<'a> {
    if step.status.is_failure() && step.may_fail {
        return Status(Tone::Warn, "Tolerated");
    }
    // The provider may blame a step without giving it a failed state.
    if step.blamed && !step.status.is_failure() {
        let word = if *build == State::TimedOut {
            "Timed out"
        } else {
            "Failed"
        };
        return Status(Tone::Fail, word);
    }
    let has_build_ended = !is_under_way(build);
    match step.status {
        State::Queued if has_build_ended => Status(Tone::Skip, "Not run"),
        State::Running if has_build_ended => Status(Tone::Skip, "Cut short"),
        State::Unknown if !has_build_ended => Status(Tone::Wait, "Not reported"),
        _ => Status::of_build(&step.status),
    }
}
