//! Findings as notes on lines, for check runs and GitHub Actions.

use super::groups::group_findings;
use super::headline::{advice_for_unread, headline, reason_for_strict_failure};
use super::wording::{full_text, without_workflow_commands};
use crate::checker::report::{Finding, Report, Severity};
use crate::checker::source::Location;

/// Well within the 64 kB that GitHub allows.
const MAX_MESSAGE_BYTES: usize = 8000;
/// The Actions runner keeps this many annotations of each level in a step, and this much of each.
const RUNNER_MAX_ANNOTATIONS: usize = 10;
const RUNNER_MAX_CHARS: usize = 4096;

/// Its text is plain, not Markdown.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Annotation {
    /// Empty if it is not about a file.
    pub path: String,
    pub line: u32,
    pub level: Severity,
    pub title: String,
    pub message: String,
}

impl Annotation {
    fn new(location: Option<&Location>, level: Severity, title: &str, message: &str) -> Self {
        let Location { path, line } = location.cloned().unwrap_or_default();
        Self {
            path,
            line: line.unwrap_or(1).max(1),
            level,
            title: title.to_owned(),
            message: message[..message.floor_char_boundary(MAX_MESSAGE_BYTES)].to_owned(),
        }
    }
}

/// One for each failure and new finding that is about a file, the worst first.
pub fn annotations(report: &Report) -> Vec<Annotation> {
    let mut annotations = all_annotations(report);
    annotations.retain(|annotation| !annotation.path.is_empty());
    annotations
}

fn all_annotations(report: &Report) -> Vec<Annotation> {
    let mut annotations = Vec::new();
    for failure in &report.failures {
        annotations.push(Annotation::new(
            failure.location.as_ref(),
            Severity::Error,
            "Could not check",
            &failure.message,
        ));
    }
    for finding in group_findings(&report.findings) {
        annotations.push(Annotation::new(
            own_place(&finding).as_ref(),
            finding.severity,
            finding.rule.name(),
            &full_text(report, &finding),
        ));
    }
    annotations
}

/// Only the checked repository's lines can be annotated. If the code is in another, the role is.
fn own_place(finding: &Finding) -> Option<Location> {
    let edit = finding.fix.as_ref().and_then(|fix| fix.edit.as_ref());
    let fixed_line = edit.map(|edit| Location::new(&edit.path, edit.after_line));
    let evidence = finding.evidence.first()?.clone();
    let mut places = [evidence].into_iter().chain(fixed_line);
    places.find(|place| !place.path.starts_with("../"))
}

/// The lines that make GitHub Actions show the annotations.
pub fn workflow_commands(report: &Report) -> String {
    let mut annotations = all_annotations(report);
    let not_checked = |message: &str| Annotation::new(None, Severity::Note, "Not checked", message);
    for unchecked in &report.unchecked {
        annotations.push(not_checked(&unchecked.to_string()));
    }
    if let Some(advice) = advice_for_unread(report) {
        annotations.push(not_checked(&advice));
    }
    if let Some(reason) = reason_for_strict_failure(report) {
        annotations.push(Annotation::new(None, Severity::Error, "fail-on", reason));
    }

    let mut out = String::new();
    for level in [Severity::Error, Severity::Warning, Severity::Note] {
        let mut of_level = annotations.clone();
        of_level.retain(|annotation| annotation.level == level);
        if of_level.len() > RUNNER_MAX_ANNOTATIONS {
            let rest = of_level.split_off(RUNNER_MAX_ANNOTATIONS - 1);
            of_level.push(list_of(&rest, level));
        }
        for annotation in &of_level {
            out += &workflow_command(annotation);
        }
    }
    // The headline has names that come from the chart.
    out + &without_workflow_commands(&headline(report)) + "\n"
}

/// One annotation with a line for each of those that the runner would drop.
fn list_of(annotations: &[Annotation], level: Severity) -> Annotation {
    let mut lines = Vec::new();
    for Annotation {
        path,
        line,
        message,
        ..
    } in annotations
    {
        let first_line = message.lines().next().unwrap_or_default();
        if path.is_empty() {
            lines.push(first_line.to_owned());
        } else {
            lines.push(format!("{path}:{line}: {first_line}"));
        }
    }
    let title = format!("{} more", annotations.len());
    Annotation::new(None, level, &title, &lines.join("\n"))
}

/// The runner would cut a long message without saying so. A character is at least one byte.
fn fit_to_runner(message: &str) -> String {
    const NOTICE: &str = "… (cut; the job's summary has the rest)";
    if message.len() <= RUNNER_MAX_CHARS {
        return message.to_owned();
    }
    let end = message.floor_char_boundary(RUNNER_MAX_CHARS - NOTICE.len());
    format!("{}{NOTICE}", &message[..end])
}

fn workflow_command(annotation: &Annotation) -> String {
    let command = match annotation.level {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "notice",
    };
    let mut properties = String::new();
    if !annotation.path.is_empty() {
        properties += &format!(
            "file={},line={},",
            escape_property(&annotation.path),
            annotation.line
        );
    }
    properties += &format!("title={}", escape_property(&annotation.title));
    format!(
        "::{command} {properties}::{}\n",
        escape_data(&fit_to_runner(&annotation.message))
    )
}

fn escape_data(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}

fn escape_property(text: &str) -> String {
    escape_data(text).replace(':', "%3A").replace(',', "%2C")
}
