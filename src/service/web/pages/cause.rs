//! Why a build failed.

use maud::{Markup, html};

use crate::checker::source::Location;
use crate::service::failure::explanation::{Cause, Denial, LogState};
use crate::service::model::ids::BuildId;
use crate::service::web::access::Viewer;
use crate::service::web::api::build::{Blamed, BuildDetail, Step};
use crate::service::web::html::format::{between, count, prose, short_id};
use crate::service::web::html::status::{Status, Tone};
use crate::service::web::html::{links, parts};

pub fn card(viewer: &Viewer, detail: &BuildDetail) -> Markup {
    let is_to_blame =
        |step: &Step| Status::of_build(&step.status).0 == Tone::Fail && !step.may_fail;
    let blamed: Vec<_> = detail
        .steps
        .iter()
        .enumerate()
        .filter(|(_, step)| is_to_blame(step))
        .collect();
    html! {
        section #cause .card.cause {
            header { h2 { "Why it failed" } }
            div.pad.stack.tight {
                @for (index, step) in &blamed { (failed_step(*index, step)) }
                @if blamed.is_empty() { p.lead { (without_a_step(&detail.build.status)) } }
                @if let Some(text) = &detail.status_detail { p.muted { (text) } }
                (flakiness(detail))
                @if let Some(explanation) = &detail.explanation {
                    @for cause in &explanation.causes { (from_log(viewer, detail, cause)) }
                    @for one in &explanation.denials { (denial(one)) }
                    @match explanation.log {
                        LogState::Whole => {}
                        LogState::Partial => { p.muted { "Only a part of the log could be read." } }
                        LogState::Unavailable => { p.muted { "The log could not be read." } }
                    }
                }
            }
        }
    }
}

fn failed_step(index: usize, step: &Step) -> Markup {
    html! {
        p.lead {
            "Step " a href={ "#step-" (index) } { code { (step.name) } }
            @if step.status == "TIMEOUT" { " timed out" } @else { " failed" }
            @if let (Some(start), Some(end)) = (step.started_at, step.finished_at) { " after " (between(start, end)) }
            @if let Some(code) = step.exit_code.filter(|code| *code != 0) { ", with exit code " (code) }
            "."
        }
    }
}

fn without_a_step(status: &str) -> &'static str {
    match status {
        "TIMEOUT" => "The build ran past its time limit.",
        "EXPIRED" => "The build waited in the queue for too long, and never started.",
        "INTERNAL_ERROR" => "Cloud Build had an error of its own.",
        _ => "The build failed outside its steps.",
    }
}

/// A step fails for many reasons, so its record counts only where no test is named.
fn flakiness(detail: &BuildDetail) -> Markup {
    let kind = if detail
        .failures
        .iter()
        .any(|blamed| blamed.failure.kind == "test")
    {
        "test"
    } else {
        "step"
    };
    let own = || {
        detail
            .failures
            .iter()
            .filter(|blamed| blamed.failure.kind == kind)
    };
    let known = own()
        .filter(|blamed| blamed.recent_flakes > 0)
        .max_by_key(|blamed| blamed.recent_flakes);
    let passed_in = own().find_map(|blamed| blamed.failure.passed_in.as_ref());
    html! {
        @if passed_in.is_some() || known.is_some() {
            p.callout.status.warn { span {
                @if let Some(id) = passed_in {
                    strong { "A flake. " } "It passed on the same commit in " a href=(links::build(id)) { "build " (short_id(id)) } ". "
                }
                @if let Some(Blamed { failure, recent_flakes }) = known {
                    code { (failure.name) } " has cost "
                    a href=(links::repository(&detail.build.repository, "/flakes")) { (count(*recent_flakes, "rerun")) }
                    " in the last 28 days."
                }
            } }
        }
    }
}

fn from_log(viewer: &Viewer, detail: &BuildDetail, cause: &Cause) -> Markup {
    let build = &detail.build;
    html! {
        @if let Some(child) = &cause.child {
            h3 {
                "In " a href=(links::build(&BuildId(child.id.clone()))) { "child build " (short_id(&child.id)) }
                @if let Some(cluster) = &child.cluster { ", on " (cluster) }
            }
        }
        @if !cause.tests.is_empty() || !cause.errors.is_empty() {
            ul.culprits {
                @for test in &cause.tests {
                    li { (Status(Tone::Fail, "Test")) code { (test.name) } @if let Some(package) = &test.package { span.muted { (package) } } }
                }
                @for error in &cause.errors {
                    @let location = Location::new(&error.path, error.line);
                    li {
                        (Status(Tone::Fail, "Error"))
                        @if let Some(commit) = &build.commit {
                            a href=(links::source(viewer, &build.repository, commit, &location)) { code { (location) } }
                        } @else { code { (location) } }
                        span { (error.message) }
                    }
                }
                @if cause.more { li.muted { "The log has more." } }
            }
        }
        @if !cause.excerpt.is_empty() { pre.log tabindex="0" { (cause.excerpt.join("\n")) } }
    }
}

fn denial(denial: &Denial) -> Markup {
    let status = match denial.granted {
        Some(false) => Status(Tone::Fail, "The chart does not grant this"),
        Some(true) => Status(Tone::Warn, "The chart grants this"),
        None => Status(Tone::Skip, "Not checked against the chart"),
    };
    html! {
        h3 { "Kubernetes refused a request" }
        p { (prose(&denial.summary)) }
        p { (status) }
        p.muted { (prose(&denial.reason)) }
        @if let Some(fix) = &denial.fix { (parts::copyable(fix.trim_end())) }
    }
}
