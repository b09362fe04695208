//! The lines of a job's log.
//!
//! A job goes on after one of its steps fails: it collects diagnostics, and cleans up. So only the
//! lines of the failed step are passed on as the job's. The rest are passed on without a step.

use chrono::{DateTime, TimeDelta, Utc};

use crate::service::model::{LogLine, Step};

/// The API gives a step's times in whole seconds.
const CLOCK_MARGIN: TimeDelta = TimeDelta::seconds(1);
/// With these the runner begins a step, or its own cleaning up.
const STEP_STARTS: [&str; 3] = [
    "##[group]Run ",
    "Post job cleanup.",
    "Cleaning up orphan processes",
];

/// Where a line is in relation to the failed step.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Before,
    Inside,
    /// Inside, and an error has been reported, so the next step to start may be another.
    InsideAfterError,
    After,
}

pub struct JobLog {
    /// The job's index among the build's steps.
    index: usize,
    failed_step_start: Option<DateTime<Utc>>,
    failed_step_end: Option<DateTime<Utc>>,
    place: Place,
    /// Whether we are in the lines that repeat a step's script and its environment.
    is_in_step_header: bool,
}

impl JobLog {
    pub fn new(index: usize, failed_step: Option<&Step>) -> Self {
        Self {
            index,
            failed_step_start: failed_step.and_then(|step| step.started_at),
            failed_step_end: failed_step.and_then(|step| step.finished_at),
            place: Place::Before,
            is_in_step_header: false,
        }
    }

    /// Returns `None` for a line that no program printed.
    pub fn parse<'a>(&mut self, line: &'a str) -> Option<LogLine<'a>> {
        let (timestamp, text) = split_timestamp(line);
        self.advance(timestamp, text);
        if text.starts_with("##[") {
            self.is_in_step_header = text.starts_with("##[group]Run ");
        }
        if self.is_in_step_header {
            return None;
        }
        let is_inside = matches!(self.place, Place::Inside | Place::InsideAfterError);
        Some(LogLine {
            step: is_inside.then_some(self.index),
            text: without_marker(text)?,
        })
    }

    fn advance(&mut self, timestamp: &str, text: &str) {
        if self.place == Place::Before && has_reached(timestamp, self.failed_step_start) {
            self.place = Place::Inside;
        }
        if self.place == Place::Inside && text.starts_with("##[error]") {
            self.place = Place::InsideAfterError;
        }
        if self.place == Place::InsideAfterError
            && STEP_STARTS.iter().any(|start| text.starts_with(start))
            && has_reached(timestamp, self.failed_step_end)
        {
            self.place = Place::After;
        }
    }
}

/// Reads a line by itself, without telling which step printed it.
pub fn parse(line: &str) -> Option<LogLine<'_>> {
    let (_timestamp, text) = split_timestamp(line);
    Some(LogLine {
        step: None,
        text: without_marker(text)?,
    })
}

/// Splits `2024-05-01T10:00:00.1234567Z text`. The further lines of a message have no timestamp.
fn split_timestamp(line: &str) -> (&str, &str) {
    // A long log is joined from parts, each of which starts with a byte-order mark.
    let line = line.trim_start_matches('\u{feff}');
    let (first_word, text) = line.split_once(' ').unwrap_or((line, ""));
    let is_timestamp = first_word.as_bytes().get(10) == Some(&b'T')
        && first_word.starts_with(|c: char| c.is_ascii_digit())
        && first_word.ends_with('Z');
    if is_timestamp {
        (first_word, text)
    } else {
        ("", line)
    }
}

/// Drops the lines that fold the log, and the marker in front of an error or a warning.
fn without_marker(text: &str) -> Option<&str> {
    let marked = text
        .strip_prefix("##[")
        .and_then(|rest| rest.split_once(']'));
    match marked {
        Some(("group" | "endgroup", _)) => None,
        Some((_marker, message)) => Some(message),
        None => Some(text),
    }
}

/// A moment that is not known counts as reached.
fn has_reached(timestamp: &str, moment: Option<DateTime<Utc>>) -> bool {
    let Some(moment) = moment else {
        return true;
    };
    let time = DateTime::parse_from_rfc3339(timestamp);
    time.is_ok_and(|time| time >= moment - CLOCK_MARGIN)
}

#[cfg(test)]
mod tests {
    use super::*;

    const LOG: &str = "\u{feff}2024-05-01T10:00:00.1000000Z ##[error]tolerated
2024-05-01T10:00:05.2000000Z ##[group]Run make test
2024-05-01T10:00:05.2000001Z   PASSWORD: not for the excerpt
2024-05-01T10:00:05.2000002Z ##[endgroup]
2024-05-01T10:00:06.0000000Z ##[error]main.go:3:1: undefined: x
a second line
2024-05-01T10:00:07.0000000Z ##[group]Run the next part of a composite action
2024-05-01T10:00:07.0000001Z ##[endgroup]
2024-05-01T10:00:20.3000000Z ##[error]Process completed with exit code 2.
2024-05-01T10:00:20.4000000Z ##[group]Run kubectl logs
2024-05-01T10:00:20.4000001Z ##[endgroup]
2024-05-01T10:00:20.9000000Z forbidden";

    #[test]
    fn only_the_failed_steps_own_output_belongs_to_the_job() {
        let failed_step = Step {
            started_at: "2024-05-01T10:00:05Z".parse().ok(),
            finished_at: "2024-05-01T10:00:20Z".parse().ok(),
            ..Step::default()
        };
        let mut log = JobLog::new(3, Some(&failed_step));
        let lines = LOG.lines().filter_map(|line| log.parse(line));
        let found: Vec<_> = lines.map(|line| (line.step, line.text)).collect();
        assert_eq!(
            found,
            [
                (None, "tolerated"),
                (Some(3), "main.go:3:1: undefined: x"),
                (Some(3), "a second line"),
                (Some(3), "Process completed with exit code 2."),
                (None, "forbidden"),
            ]
        );
    }
}
