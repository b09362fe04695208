//! The card on a build's page that says why it failed.

use maud::{Markup, html};

use crate::checker::source::Location;
use crate::service::failure::explanation::{Cause, Denial, LogState};
use crate::service::model::State;
use crate::service::store::failures::Kind;
use crate::service::store::history::builds::Build;
use crate::service::web::api::build::{Blamed, BuildDetail, Step};
use crate::service::web::html::format::{count, duration_between, short_build_id, with_code_spans};
use crate::service::web::html::status::{Status, Tone};
use crate::service::web::html::{links, parts};
use crate::service::web::request::Viewer;

pub fn card(viewer: &Viewer, detail: &BuildDetail) -> Markup {
    let mut blamed = Vec::new();
    for (index, step) in detail.steps.iter().enumerate() {
        if step.status.is_failure() && !step.may_fail {
            blamed.push(failed_step(index, step));
        }
    }
    html! {
        section #cause .card.cause {
            header { h2 { "Why it failed" } }
            div.pad.stack.tight {
                @for step in &blamed { (step) }
                @if blamed.is_empty() { p.lead { (failure_outside_steps(&detail.build)) } }
                @if let Some(text) = &detail.status_detail { p.muted { (text) } }
                (flakiness(detail))
                @if let Some(explanation) = &detail.explanation {
                    @for cause in &explanation.causes { (from_log(viewer, detail, cause)) }
                    @for denial in &explanation.denials { (refused_request(denial)) }
                    @for title in &explanation.installer_findings { p { (with_code_spans(title)) } }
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
            @if step.status == State::TimedOut { " timed out" } @else { " failed" }
            @if let (Some(start), Some(end)) = (step.started_at, step.finished_at) {
                " after " (duration_between(start, end))
            }
            @if let Some(code) = step.exit_code.filter(|code| *code != 0) { ", with exit code " (code) }
            "."
        }
    }
}

fn failure_outside_steps(build: &Build) -> String {
    match build.status {
        State::TimedOut => "The build ran past its time limit.".to_owned(),
        State::Expired => {
            "The build waited in the queue for too long, and never started.".to_owned()
        }
        State::InternalError => format!("{} had an internal error.", build.provider.title()),
        _ => "The build failed outside its steps.".to_owned(),
    }
}

fn flakiness(detail: &BuildDetail) -> Markup {
    // A step fails for many reasons, so its history counts only if no test is named.
    let is_a_test = |blamed: &Blamed| blamed.failure.kind == Kind::Test;
    let mut failures: Vec<_> = detail.failures.iter().collect();
    if detail.failures.iter().any(is_a_test) {
        failures.retain(|blamed| is_a_test(blamed));
    }
    let passed_in = failures
        .iter()
        .find_map(|blamed| blamed.failure.passed_in.as_ref());
    let flakiest = failures
        .into_iter()
        .filter(|blamed| blamed.recent_flakes > 0)
        .max_by_key(|blamed| blamed.recent_flakes);
    html! {
        @if passed_in.is_some() || flakiest.is_some() {
            p.callout.status.warn { span {
                @if let Some(id) = passed_in {
                    strong { "A flake. " } "It passed on the same commit in "
                    a href=(links::build(id)) { "build " (short_build_id(id)) } ". "
                }
                @if let Some(Blamed { failure, recent_flakes }) = flakiest {
                    code { (failure.name) } " has cost "
                    a href=(links::repository(&detail.build.repository, "/flakes")) {
                        (count(*recent_flakes, "rerun"))
                    }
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
                "In " a href=(links::build(&child.id)) { "child build " (short_build_id(&child.id)) }
                @if let Some(cluster) = &child.cluster { ", on " (cluster) }
            }
        }
        @if !cause.tests.is_empty() || !cause.errors.is_empty() {
            ul.culprits {
                @for test in &cause.tests {
                    li {
                        (Status(Tone::Fail, "Test")) code { (test.name) }
                        @if let Some(package) = &test.package { span.muted { (package) } }
                    }
                }
                @for error in &cause.errors {
                    @let location = Location::new(&error.path, error.line);
                    li {
                        (Status(Tone::Fail, "Error"))
                        @if let Some(commit) = &build.commit {
                            a href=(links::source(viewer, &build.repository, commit, &location)) {
                                code { (location) }
                            }
                        } @else { code { (location) } }
                        span { (error.message) }
                    }
                }
                @if cause.more { li.muted { "The log has more." } }
            }
        }
        @if let Some(helm) = &cause.helm { p { code { "helm " (helm.command) } " failed: " (helm.message) } }
        @if let Some(target) = &cause.make_target { p { "The make target " code { (target) } " failed." } }
        @if !cause.excerpt.is_empty() { pre.log tabindex="0" { (cause.excerpt.join("\n")) } }
    }
}

fn refused_request(denial: &Denial) -> Markup {
    let status = match denial.granted {
        Some(false) => Status(Tone::Fail, "The chart does not grant this"),
        Some(true) => Status(Tone::Warn, "The chart grants this"),
        None => Status(Tone::Skip, "Not checked against the chart"),
    };
    html! {
        h3 { "Kubernetes refused a request" }
        p { (with_code_spans(&denial.summary)) }
        p { (status) }
        p.muted { (with_code_spans(&denial.reason)) }
        @if denial.granted == Some(true) { p { (with_code_spans(denial.advice())) } }
        @if let Some(fix) = &denial.fix { (parts::copyable(fix.trim_end())) }
    }
}
