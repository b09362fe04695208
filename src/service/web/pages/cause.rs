//! The card on a build's page that says why it failed.

use maud::{Markup, html};

use crate::checker::source::Location;
use crate::service::build_comment::step_ending;
use crate::service::failure::explanation::{Cause, Denial, LogState};
use crate::service::model::State;
use crate::service::model::ids::BuildId;
use crate::service::store::history::builds::Build;
use crate::service::web::api::build::{BuildDetail, Step};
use crate::service::web::api::verdict::SinceThen;
use crate::service::web::html::format::{
    duration_between, short_build_id, short_commit, with_code_spans,
};
use crate::service::web::html::status::{Status, Tone};
use crate::service::web::html::{links, markdown, parts};
use crate::service::web::request::Viewer;

pub fn card(viewer: &Viewer, detail: &BuildDetail) -> Markup {
    let mut blamed = Vec::new();
    for (index, step) in detail.steps.iter().enumerate() {
        if step.blamed {
            blamed.push(failed_step(&detail.build, index, step));
        }
    }
    html! {
        section #cause .card.cause {
            header { h2 { "Why it failed" } }
            div.pad.stack.tight {
                @if blamed.is_empty() || detail.build.status != State::Failed {
                    p.lead { (failure_of_whole_build(&detail.build)) }
                }
                @for step in &blamed { (step) }
                @if let Some(text) = &detail.status_detail { p.muted { (text) } }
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
            (conclusion(viewer, detail))
        }
    }
}

fn failed_step(build: &Build, index: usize, step: &Step) -> Markup {
    html! {
        p.lead {
            (build.provider.step_title()) " " a href={ "#step-" (index) } { code { (step.name) } }
            " " (step_ending(&step.status))
            @if let Some(part) = &step.failed_part { " at " code { (part) } }
            @if let (Some(start), Some(end)) = (step.started_at, step.finished_at) {
                " after " (duration_between(start, end))
            }
            @if let Some(code) = step.exit_code.filter(|code| *code != 0) { ", with exit code " (code) }
            "."
        }
    }
}

fn failure_of_whole_build(build: &Build) -> String {
    match build.status {
        State::TimedOut => "The build ran past its time limit.".to_owned(),
        State::Expired => {
            "The build waited in the queue for too long, and never started.".to_owned()
        }
        State::InternalError => format!("{} had an internal error.", build.provider.title()),
        _ => "The build failed outside its steps.".to_owned(),
    }
}

/// The comment's verdict and next step, and what has happened since.
fn conclusion(viewer: &Viewer, detail: &BuildDetail) -> Markup {
    let build = &detail.build;
    let Some(verdict) = &detail.conclusion.verdict else {
        return html! {
            @if let Some(parent) = &build.parent {
                p #verdict .pad.verdict {
                    strong { "Next: " } "see " a href=(links::build(parent)) { "the build that started this one" } "."
                }
            }
        };
    };
    html! {
        div #verdict .pad.stack.tight.verdict {
            @if !verdict.flakiness.is_empty() { (markdown::render(&verdict.flakiness)) (histories(detail)) }
            (markdown::render(&format!("**Next:** {}", verdict.next_step)))
            @if let Some(since) = &detail.conclusion.since_then { (since_then(viewer, build, since)) }
        }
    }
}

/// Links to the page of each test that failed, and of each step that failed without naming a test.
fn histories(detail: &BuildDetail) -> Markup {
    let failures = detail.failures.iter().map(|blamed| &blamed.failure);
    html! {
        p.actions.muted {
            "Other failures of"
            @for failure in failures.filter(|failure| !failure.has_failed_test) {
                a href=(links::flake(&detail.build.repository, failure.kind, &failure.name)) { code { (failure.name) } }
            }
        }
    }
}

fn since_then(viewer: &Viewer, build: &Build, since: &SinceThen) -> Markup {
    let link = |id: &BuildId| html! { a href=(links::build(id)) { "build " (short_build_id(id)) } };
    let tone = match since {
        SinceThen::Passed { .. } => Tone::Pass,
        _ => Tone::Skip,
    };
    html! {
        p class={ "callout status " (tone.class()) } { span {
            strong { "Since then, " }
            @match since {
                SinceThen::Passed { build } => { "the same commit has passed in " (link(build)) }
                SinceThen::Rerun { build } => { "the same commit has been run again as " (link(build)) }
                SinceThen::Pushed { commit } => {
                    "the pull request has moved on to "
                    a href=(links::commit(viewer, &build.repository, commit)) { code { (short_commit(commit)) } }
                }
                SinceThen::Merged => { "the pull request has been merged" }
                SinceThen::Closed => { "the pull request has been closed" }
            }
            "."
        } }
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
