//! The part of a failure's comment that says why, as Markdown.

use super::Diagnosis;
use super::facts::duration;
use crate::markdown::{self, block};
use crate::service::builds::has_run;
use crate::service::failure::explanation::{Cause, Denial, LogState};
use crate::service::failure::{mask, steps};
use crate::service::providers::cloud_build::{Build, Status};
use crate::service::store::failures::{EVIDENCE_DAYS, Evidence};

/// Leaves a template room in GitHub's 64 KiB.
const MAX_DETAIL_BYTES: usize = 32 << 10;
const MAX_ITEMS: usize = 10;
const MAX_STEPS: usize = 5;
const MAX_NAME_BYTES: usize = 400;
/// Retention finds stored comments by it.
pub const EXCERPT_HEADING: &str = "<summary>Log excerpt</summary>";

pub fn markdown(build: &Build, diagnosis: &Diagnosis) -> String {
    if !build.status.is_failure() {
        return String::new();
    }
    let explanation = &diagnosis.explanation;
    let mut details: Vec<_> = explanation
        .causes
        .iter()
        .map(|cause| found(cause, &explanation.causes))
        .collect();
    details.extend(denials(&explanation.denials));
    // A parent's last lines only say that a child failed.
    let has_children = explanation
        .causes
        .iter()
        .any(|cause| cause.child.is_some() && !cause.excerpt.is_empty());
    let is_telling =
        |cause: &&Cause| !has_children || cause.child.is_some() || !cause.tests.is_empty();
    details.extend(
        explanation
            .causes
            .iter()
            .filter(is_telling)
            .take(3)
            .map(excerpt),
    );

    let mut room = MAX_DETAIL_BYTES;
    let count = details.len();
    details.retain(|detail| {
        room.checked_sub(detail.len())
            .inspect(|left| room = *left)
            .is_some()
    });
    let remark = match explanation.log {
        _ if details.len() < count => "There is more than fits here; see the log.",
        LogState::Unavailable if has_run(build) => "The log could not be read.",
        LogState::Partial => "Only part of the log could be read.",
        _ => "",
    };
    let mut paragraphs = vec![outcome(build), never_ran(build)];
    paragraphs.extend(details);
    paragraphs.extend([
        remark.to_owned(),
        flakiness(diagnosis),
        next(build, diagnosis).to_owned(),
    ]);
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    paragraphs.join("\n\n")
}

fn outcome(build: &Build) -> String {
    let after = |time: Option<_>| {
        time.map(|time| format!(" after {}", duration(time)))
            .unwrap_or_default()
    };
    let mut sentences = Vec::new();
    match build.status {
        Status::Timeout => {
            sentences.push(format!("The build timed out{}.", after(build.duration())))
        }
        Status::Expired => {
            sentences.push("The build waited too long in the queue, and never ran.".to_owned())
        }
        Status::InternalError => sentences.push("Cloud Build had an internal error.".to_owned()),
        _ => {}
    }
    let blamed = steps::blamed(build);
    sentences.extend(blamed.iter().take(MAX_STEPS).map(|(index, step)| {
        let how = match step.status {
            Status::Timeout => "timed out",
            Status::Working | Status::Cancelled => "was stopped",
            _ => "failed",
        };
        let exit = step
            .exit_code
            .filter(|code| *code > 1)
            .map(|code| format!(" with exit code {code}"));
        let name = code(&steps::name(*index, step));
        format!(
            "Step {name} {how}{}{}.",
            exit.unwrap_or_default(),
            after(step.duration())
        )
    }));
    if blamed.len() > MAX_STEPS {
        sentences.push(format!("So did {} more.", blamed.len() - MAX_STEPS));
    }
    if let Some(info) = build
        .failure_info
        .as_ref()
        .filter(|info| blamed.is_empty() && !info.detail.is_empty())
    {
        sentences.push(format!("Cloud Build says: {}", code(&mask(&info.detail))));
    }
    sentences.join(" ")
}

fn never_ran(build: &Build) -> String {
    let queued = build
        .steps
        .iter()
        .enumerate()
        .filter(|(_, step)| step.status == Status::Queued);
    let mut names: Vec<_> = queued
        .map(|(index, step)| code(&steps::name(index, step)))
        .collect();
    if names.is_empty() || !has_run(build) {
        return String::new();
    }
    if names.len() > MAX_STEPS + 1 {
        let more = names.split_off(MAX_STEPS).len();
        names.push(format!("and {more} more"));
    }
    format!("Never ran: {}.", names.join(", "))
}

/// The tests and errors of one step.
fn found(cause: &Cause, all: &[Cause]) -> String {
    let tests = cause.tests.iter().map(|test| {
        let package = test
            .package
            .as_deref()
            .map(|package| format!(" in {}", code(package)));
        format!("{}{}", code(&test.name), package.unwrap_or_default())
    });
    let errors = cause
        .errors
        .iter()
        .map(|error| code(&format!("{}:{}: {}", error.path, error.line, error.message)));
    let items = list(tests.chain(errors).collect(), cause.more);
    let what = match (cause.tests.len(), cause.errors.len()) {
        (0, 0) if cause.child.is_none() => return String::new(),
        (0, 0) => return format!("A child build failed{}.", place(cause, true)),
        (1, 0) => "Failing test",
        (_, 0) => "Failing tests",
        (0, 1) => "Error",
        (0, _) => "Errors",
        _ => "Failing tests and errors",
    };
    format!("**{what}**{}:\n{items}", place(cause, all.len() > 1))
}

fn place(cause: &Cause, with_step: bool) -> String {
    let mut place = String::new();
    if let Some(cluster) = cause
        .child
        .as_ref()
        .and_then(|child| child.cluster.as_deref())
    {
        place += &format!(" on cluster {}", code(cluster));
    }
    if with_step && !cause.step.is_empty() {
        place += &format!(" in step {}", code(&cause.step));
    }
    if let Some(child) = &cause.child {
        place += &format!(" (build {})", code(&child.id));
    }
    place
}

fn excerpt(cause: &Cause) -> String {
    if cause.excerpt.is_empty() {
        return String::new();
    }
    // The summary is HTML, in which nothing of the log's belongs.
    let lines = block("text", cause.excerpt.iter().map(String::as_str));
    format!(
        "<details>{EXCERPT_HEADING}\n\nFrom the log{}:\n\n{lines}\n\n</details>",
        place(cause, true)
    )
}

fn denials(denials: &[Denial]) -> Vec<String> {
    let mut denials: Vec<_> = denials.iter().collect();
    denials.sort_by_key(|denial| (denial.granted != Some(false), denial.granted.is_some()));
    let mut paragraphs = Vec::from_iter(denials.iter().take(MAX_ITEMS).map(|denial| {
        let verdict = match (denial.granted, &denial.fix) {
            (Some(true), _) => {
                "The chart grants this, so look at the installer or the timing.".to_owned()
            }
            (Some(false), None) => "The chart does not grant this.".to_owned(),
            (Some(false), Some(fix)) => {
                format!(
                    "The chart does not grant this; add this rule:\n\n{}",
                    block("yaml", fix.lines())
                )
            }
            (None, _) if denial.reason.is_empty() => {
                "This was not checked against the chart.".to_owned()
            }
            (None, _) => format!(
                "The chart cannot settle this: {}.",
                markdown::text(&denial.reason)
            ),
        };
        format!(
            "**Permission denied:** {}\n{verdict}",
            code(&denial.summary)
        )
    }));
    if denials.len() > MAX_ITEMS {
        paragraphs.push("The log has more denials; `bowsprit explain` lists them all.".to_owned());
    }
    paragraphs
}

fn flakiness(diagnosis: &Diagnosis) -> String {
    let evidence = &diagnosis.evidence;
    if diagnosis.needs_a_fix() || evidence.is_empty() {
        return String::new();
    }
    let verdict = if diagnosis.is_known_flake() {
        "**This looks like a known flake.**"
    } else if !diagnosis.lacks_a_permission() && evidence.iter().all(|evidence| evidence.flakes > 0)
    {
        "**This may be a flake.**"
    } else {
        "**This is not a known flake.**"
    };
    let histories: Vec<_> = evidence
        .iter()
        .filter_map(|evidence| history(evidence, &diagnosis.base_branch))
        .collect();
    match histories.len() {
        0 => format!(
            "{verdict} No other build on record failed this way in the last {EVIDENCE_DAYS} days."
        ),
        _ => format!(
            "{verdict} In the last {EVIDENCE_DAYS} days:\n{}",
            list(histories, false)
        ),
    }
}

fn history(evidence: &Evidence, base_branch: &str) -> Option<String> {
    let Evidence {
        failures,
        flakes,
        repeats,
        base_builds,
        base_failures,
        ..
    } = *evidence;
    if failures == 0 && base_failures == 0 {
        return None;
    }
    let mut text = code(&evidence.name);
    text += &match failures {
        0 => " had not failed before".to_owned(),
        _ => format!(" failed {} before", times(failures)),
    };
    text += &match (flakes, repeats) {
        _ if failures == 0 => ".".to_owned(),
        (0, 0) => ", and no rerun cured it.".to_owned(),
        (0, _) if repeats == failures => ", on this same commit.".to_owned(),
        (0, _) => format!(
            ", {} on this commit, and no rerun cured it.",
            times(repeats)
        ),
        (_, 0) => format!(", and {} it then passed on the same commit.", times(flakes)),
        _ => format!(
            ", and {} it then passed on the same commit. On this one it failed before.",
            times(flakes)
        ),
    };
    let base = code(base_branch);
    text += &match (base_builds, base_failures) {
        (0, _) => String::new(),
        (1, 0) => format!(" It did not fail in the last build of {base}."),
        (1, _) => format!(" It fails on {base} too."),
        (_, 0) => format!(" It did not fail in the last {base_builds} builds of {base}."),
        _ => {
            let latest = if evidence.fails_in_latest_base {
                ", the latest included"
            } else {
                ""
            };
            format!(
                " It fails on {base} too: in {base_failures} of the last {base_builds} builds{latest}."
            )
        }
    };
    Some(text)
}

fn next(build: &Build, diagnosis: &Diagnosis) -> &'static str {
    if diagnosis.is_retried {
        "**Next:** nothing. Bowsprit is running this build again, once."
    } else if !has_run(build) {
        "**Next:** ask a maintainer to start a new build. Comment `/help` for the commands."
    } else if diagnosis.needs_a_fix() {
        "**Next:** push a fix. To run the same commit again, comment `/retest`."
    } else if diagnosis.lacks_a_permission() {
        "**Next:** add the rule to the chart and push. To run the same commit again, comment `/retest`."
    } else if diagnosis.is_known_flake() {
        "**Next:** comment `/retest` to run this commit again."
    } else {
        "**Next:** push a fix, or comment `/retest` to run this commit again."
    }
}

fn list(mut items: Vec<String>, has_more: bool) -> String {
    let hidden = items.split_off(items.len().min(MAX_ITEMS)).len();
    match hidden {
        _ if has_more => items.push("and many more".to_owned()),
        0 => {}
        _ => items.push(format!("and {hidden} more")),
    }
    items
        .iter()
        .map(|item| format!("- {item}"))
        .collect::<Vec<_>>()
        .join("\n")
}

fn times(count: i64) -> String {
    match count {
        1 => "once".to_owned(),
        2 => "twice".to_owned(),
        _ => format!("{count} times"),
    }
}

fn code(text: &str) -> String {
    match text.floor_char_boundary(MAX_NAME_BYTES) {
        end if end == text.len() => markdown::code(text),
        end => markdown::code(&format!("{}…", &text[..end])),
    }
}
