//! Findings as notes on lines, for check runs and GitHub Actions.

use super::{grouped, in_full};
use crate::checker::report::{Report, Severity};
use crate::checker::source::Location;

/// GitHub allows 64 kB.
const MAX_MESSAGE_BYTES: usize = 8000;

/// Plain text, not Markdown.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Annotation {
    pub path: String,
    pub line: u32,
    pub level: Severity,
    pub title: String,
    pub message: String,
}

/// One for each failure and new finding that has a place, the worst first.
pub fn annotations(report: &Report) -> Vec<Annotation> {
    all(report)
        .into_iter()
        .filter(|annotation| !annotation.path.is_empty())
        .collect()
}

fn all(report: &Report) -> Vec<Annotation> {
    let annotation = |location: Option<&Location>, level, title: &str, mut message: String| {
        message.truncate(message.floor_char_boundary(MAX_MESSAGE_BYTES));
        let Location { path, line } = location.cloned().unwrap_or_default();
        Annotation {
            path,
            line: line.unwrap_or(1).max(1),
            level,
            title: title.to_owned(),
            message,
        }
    };
    let failures = (report.failures.iter()).map(|failure| {
        annotation(
            failure.location.as_ref(),
            Severity::Error,
            "Could not check",
            failure.message.clone(),
        )
    });
    let findings = grouped(&report.findings).into_iter().map(|finding| {
        annotation(
            finding.evidence.first(),
            finding.severity,
            &finding.rule,
            in_full(report, &finding),
        )
    });
    failures.chain(findings).collect()
}

/// The lines that make GitHub Actions show the annotations.
pub fn workflow_commands(report: &Report) -> String {
    let data = |text: &str| {
        text.replace('%', "%25")
            .replace('\r', "%0D")
            .replace('\n', "%0A")
    };
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let findings = all(report).into_iter().map(
        |Annotation {
             path,
             line,
             level,
             title,
             message,
         }| {
            let level = if level == Severity::Note {
                "notice"
            } else {
                level.as_str()
            };
            let place = if path.is_empty() {
                String::new()
            } else {
                format!("file={},line={line},", property(&path))
            };
            format!(
                "::{level} {place}title={}::{}\n",
                property(&title),
                data(&message)
            )
        },
    );
    let unchecked = (report.unchecked.iter()).map(|it| {
        format!(
            "::notice title=Not checked::{}\n",
            data(&format!("{}: {}", it.what, it.why))
        )
    });
    findings
        .chain(unchecked)
        .chain([format!("{}\n", super::headline(report))])
        .collect()
}
