//! The part of a failure's comment that says why it failed, as Markdown.

use chrono::TimeDelta;

use super::format::{code, duration, list, open_ended_list};
use super::variables::{safe_url, safe_word};
use super::{Diagnosis, denials, flake_history};
use crate::markdown::block;
use crate::service::config::Config;
use crate::service::failure::explanation::{Cause, Child, Explanation, LogState};
use crate::service::failure::{mask, steps};
use crate::service::model::{Build, Provider, State, Step};

/// A comment may have 64 KiB. This leaves half of that to the rest of the template.
const MAX_DETAIL_BYTES: usize = 32 << 10;
const MAX_STEPS: usize = 5;
const MAX_EXCERPTS: usize = 3;
/// Marks a stored comment that quotes a log, so that it can be cleared after `retention.log_days`.
/// Comments that are already stored have it, so it must not change.
pub const EXCERPT_HEADING: &str = "<summary>Log excerpt</summary>";

/// Empty for a build that did not fail.
pub fn markdown(build: &Build, diagnosis: &Diagnosis, config: &Config) -> String {
    if !build.state.is_failure() {
        return String::new();
    }
    let mut paragraphs = vec![what_failed(build), steps_that_never_ran(build)];

    let mut room = MAX_DETAIL_BYTES;
    let mut is_cut = false;
    for detail in details(&diagnosis.explanation, config) {
        if detail.len() <= room {
            room -= detail.len();
            paragraphs.push(detail);
        } else {
            is_cut = true;
        }
    }
    let log = diagnosis.explanation.log;
    if is_cut {
        paragraphs.push("There is more than fits here; see the log.".to_owned());
    } else if log == LogState::Partial {
        paragraphs.push("Only part of the log could be read.".to_owned());
    } else if log == LogState::Unavailable && build.has_run() {
        paragraphs.push("The log could not be read.".to_owned());
    }

    paragraphs.push(flake_history::paragraph(diagnosis));
    paragraphs.push(format!("**Next:** {}", next_action(build, diagnosis)));
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    paragraphs.join("\n\n")
}

fn what_failed(build: &Build) -> String {
    let provider = build.provider.title();
    let mut sentences = Vec::new();
    match build.state {
        State::TimedOut => {
            sentences.push(format!("The build timed out{}.", after(build.duration())));
        }
        State::Expired => {
            sentences.push("The build waited too long in the queue, and never ran.".to_owned());
        }
        State::InternalError => sentences.push(format!("{provider} had an internal error.")),
        _ => {}
    }
    let blamed = steps::blamed(build);
    for step in blamed.iter().take(MAX_STEPS) {
        sentences.push(how_step_ended(
            build.provider,
            &step.name,
            &build.steps[step.index],
        ));
    }
    if blamed.len() > MAX_STEPS {
        sentences.push(format!("So did {} more.", blamed.len() - MAX_STEPS));
    }
    if blamed.is_empty()
        && let Some(detail) = &build.failure_detail
    {
        sentences.push(format!("{provider} says: {}", code(&mask(detail))));
    }
    sentences.join(" ")
}

fn how_step_ended(provider: Provider, name: &str, step: &Step) -> String {
    let ending = step_ending(&step.state);
    let mut sentence = format!("{} {} {ending}", provider.step_title(), code(name));
    if let Some(part) = step.failed_part_name() {
        sentence += &format!(" at {}", code(part));
    }
    // Exit code 1 says no more than "failed" does.
    if let Some(exit_code) = step.exit_code
        && exit_code > 1
    {
        sentence += &format!(" with exit code {exit_code}");
    }
    format!("{sentence}{}.", after(step.duration()))
}

/// Completes a sentence that starts with the name of a step to blame.
pub fn step_ending(state: &State) -> &'static str {
    match state {
        State::TimedOut => "timed out",
        State::Running | State::Cancelled => "was stopped",
        _ => "failed",
    }
}

fn after(time: Option<TimeDelta>) -> String {
    match time {
        Some(time) => format!(" after {}", duration(time)),
        None => String::new(),
    }
}

fn steps_that_never_ran(build: &Build) -> String {
    let mut names = Vec::new();
    for (index, step) in build.steps.iter().enumerate() {
        if step.state == State::Queued {
            names.push(code(&steps::name(index, step)));
        }
    }
    if names.is_empty() || !build.has_run() {
        return String::new();
    }
    // "And 1 more" would be no shorter than the name.
    if names.len() > MAX_STEPS + 1 {
        let left_out = names.len() - MAX_STEPS;
        names.truncate(MAX_STEPS);
        names.push(format!("and {left_out} more"));
    }
    format!("Never ran: {}.", names.join(", "))
}

/// The paragraphs that come from the log, the most important first. Some may be empty.
fn details(explanation: &Explanation, config: &Config) -> Vec<String> {
    let causes = &explanation.causes;
    let mut paragraphs = Vec::new();
    for cause in causes {
        // With a single cause, the first paragraph has already named the step.
        let step = if causes.len() > 1 { &cause.step } else { "" };
        paragraphs.push(tests_and_errors(cause, &place(cause, step, config)));
        paragraphs.push(failed_tools(cause, step));
    }
    paragraphs.extend(denials::paragraphs(explanation));

    // If a child's log is quoted, its parent's last lines would only say that the child failed.
    let quotes_a_child = causes
        .iter()
        .any(|cause| cause.child.is_some() && !cause.excerpt.is_empty());
    let is_worth_quoting =
        |cause: &&Cause| !quotes_a_child || cause.child.is_some() || !cause.tests.is_empty();
    for cause in causes.iter().filter(is_worth_quoting).take(MAX_EXCERPTS) {
        paragraphs.push(excerpt(cause, config));
    }
    paragraphs
}

fn tests_and_errors(cause: &Cause, place: &str) -> String {
    let heading = match (cause.tests.len(), cause.errors.len()) {
        (0, 0) if cause.child.is_none() => return String::new(),
        (0, 0) => return format!("A child build failed{place}."),
        (1, 0) => "Failing test",
        (_, 0) => "Failing tests",
        (0, 1) => "Error",
        (0, _) => "Errors",
        _ => "Failing tests and errors",
    };
    let mut items = Vec::new();
    for test in &cause.tests {
        items.push(match &test.package {
            Some(package) => format!("{} in {}", code(&test.name), code(package)),
            None => code(&test.name),
        });
    }
    for error in &cause.errors {
        let text = format!("{}:{}: {}", error.path, error.line, error.message);
        items.push(code(&text));
    }
    let list = if cause.more {
        open_ended_list(&items)
    } else {
        list(&items)
    };
    format!("**{heading}**{place}:\n{list}")
}

/// What helm and make say. It follows the paragraph that names a child build.
fn failed_tools(cause: &Cause, step: &str) -> String {
    let mut place = String::new();
    if !step.is_empty() {
        place = format!(" in step {}", code(step));
    }
    let mut lines = Vec::new();
    if let Some(helm) = &cause.helm {
        let command = code(&format!("helm {}", helm.command));
        lines.push(format!(
            "**{command} failed**{place}: {}",
            code(&helm.message)
        ));
    }
    if let Some(target) = &cause.make_target {
        lines.push(format!("The make target {} failed{place}.", code(target)));
    }
    lines.join("\n")
}

/// Such as " on cluster `a` in step `b` (build `c`)". An empty `step` is left out.
fn place(cause: &Cause, step: &str, config: &Config) -> String {
    let mut place = String::new();
    if let Some(child) = &cause.child
        && let Some(cluster) = &child.cluster
    {
        place += &format!(" on cluster {}", code(cluster));
    }
    if !step.is_empty() {
        place += &format!(" in step {}", code(step));
    }
    if let Some(child) = &cause.child {
        place += &format!(" (build {})", child_link(child, config));
    }
    place
}

/// Links to the child's page on the dashboard, or else to the provider's.
fn child_link(child: &Child, config: &Config) -> String {
    let id = safe_word(&child.id);
    let url = match config.link(&format!("/builds/{id}")) {
        Some(page) if !id.is_empty() => page,
        _ => safe_url(child.log_url.as_deref().unwrap_or_default()),
    };
    if url.is_empty() {
        return code(&child.id);
    }
    format!("[{}]({url})", code(&child.id))
}

fn excerpt(cause: &Cause, config: &Config) -> String {
    if cause.excerpt.is_empty() {
        return String::new();
    }
    // The heading is HTML, so the build's own text must stay out of it.
    let place = place(cause, &cause.step, config);
    let lines = block("text", cause.excerpt.iter().map(String::as_str));
    format!("<details>{EXCERPT_HEADING}\n\nFrom the log{place}:\n\n{lines}\n\n</details>")
}

pub(super) fn next_action(build: &Build, diagnosis: &Diagnosis) -> String {
    let retest = if diagnosis.is_retest_off {
        "press \"Re-run failed jobs\" on GitHub"
    } else {
        "comment `/retest`"
    };
    if diagnosis.is_retried {
        "nothing. Bowsprit is running this build again, once.".to_owned()
    } else if diagnosis.is_running_again {
        "wait. It is running again, and this was its last result.".to_owned()
    } else if !build.has_run() && build.provider == Provider::Actions {
        "see why on the run's page, and push a fix.".to_owned()
    } else if !build.has_run() {
        "ask a maintainer to start a new build. Comment `/help` for the commands.".to_owned()
    } else if diagnosis.has_source_error() {
        format!("push a fix. To run the same commit again, {retest}.")
    } else if diagnosis.lacks_a_permission() {
        format!("add the rule to the chart and push. To run the same commit again, {retest}.")
    } else if diagnosis.is_known_flake() {
        format!("{retest} to run this commit again.")
    } else {
        format!("push a fix, or {retest} to run this commit again.")
    }
}
