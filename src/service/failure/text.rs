//! Helpers for the text of a log.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::sync::LazyLock;

use regex::Regex;

pub fn regex(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

/// The line as a terminal would show it: without colours, and without what a `\r` overwrote.
pub fn as_displayed(line: &str) -> Cow<'_, str> {
    static ESCAPE_CODE: LazyLock<Regex> = LazyLock::new(|| regex(r"\x1b\[[0-9;?]*[ -/]*[@-~]"));
    let line = line.trim_end().rsplit('\r').next().unwrap_or_default();
    if line.contains('\x1b') {
        ESCAPE_CODE.replace_all(line, "")
    } else {
        line.into()
    }
}

/// Appends `line`, and drops the oldest one if there would be more than `limit`.
pub fn push_bounded(lines: &mut VecDeque<String>, line: &str, limit: usize) {
    let mut buffer = String::new();
    if lines.len() >= limit {
        // This runs for every line of a log, so the dropped line's memory is reused.
        buffer = lines.pop_front().unwrap_or_default();
    }
    line.clone_into(&mut buffer);
    lines.push_back(buffer);
}
