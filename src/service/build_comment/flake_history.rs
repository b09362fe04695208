//! The paragraph of a failure's comment that says whether it is a flake.

use super::Diagnosis;
use super::format::{code, list};
use crate::service::store::failures::{EVIDENCE_DAYS, Evidence};

/// Empty where the question does not arise.
pub fn paragraph(diagnosis: &Diagnosis) -> String {
    if diagnosis.has_source_error() || diagnosis.evidence.is_empty() {
        return String::new();
    }
    let verdict = if diagnosis.is_known_flake() {
        "**This looks like a known flake.**"
    } else if diagnosis.may_be_a_flake() {
        "**This may be a flake.**"
    } else {
        "**This is not a known flake.**"
    };
    let mut items = Vec::new();
    for evidence in &diagnosis.evidence {
        if evidence.failures > 0 || evidence.base_failures > 0 {
            let name = code(&evidence.name);
            let on_base = on_base_branch(evidence, &diagnosis.base_branch);
            items.push(format!("{name} {}{on_base}", earlier_failures(evidence)));
        }
    }
    if items.is_empty() {
        return format!(
            "{verdict} No other build on record failed this way in the last {EVIDENCE_DAYS} days."
        );
    }
    let list = list(&items);
    format!("{verdict} In the last {EVIDENCE_DAYS} days:\n{list}")
}

/// Completes a sentence that starts with the test's or the step's name.
fn earlier_failures(evidence: &Evidence) -> String {
    if evidence.failures == 0 {
        return "had not failed before.".to_owned();
    }
    let failed = format!("failed {} before", times(evidence.failures));
    if evidence.flakes > 0 {
        let flakes = times(evidence.flakes);
        let mut text = format!("{failed}, and {flakes} it then passed on the same commit.");
        if evidence.failures_on_this_commit > 0 {
            text += " It has already failed on this commit.";
        }
        return text;
    }
    match evidence.failures_on_this_commit {
        0 => format!("{failed}, and never passed on a rerun."),
        count if count == evidence.failures => format!("{failed}, on this same commit."),
        count => format!(
            "{failed}, {} on this commit, and never passed on a rerun.",
            times(count)
        ),
    }
}

/// A sentence with a space in front, or nothing if the base branch has no builds.
fn on_base_branch(evidence: &Evidence, base_branch: &str) -> String {
    let base = code(base_branch);
    match (evidence.base_builds, evidence.base_failures) {
        (0, _) => String::new(),
        (1, 0) => format!(" It did not fail in the last build of {base}."),
        (1, _) => format!(" It fails on {base} too."),
        (builds, 0) => format!(" It did not fail in the last {builds} builds of {base}."),
        (builds, failures) => {
            let mut text =
                format!(" It fails on {base} too: in {failures} of the last {builds} builds");
            if evidence.fails_in_latest_base {
                text += ", the latest included";
            }
            text + "."
        }
    }
}

fn times(count: i64) -> String {
    match count {
        1 => "once".to_owned(),
        2 => "twice".to_owned(),
        _ => format!("{count} times"),
    }
}
