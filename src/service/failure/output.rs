//! What one step printed, reduced to the lines that matter.

use std::collections::VecDeque;
use std::sync::LazyLock;

use regex::Regex;

use super::explanation::Cause;
use super::go_tests::{self, GoTests};
use super::mask::KeyBlocks;
use super::source_errors::SourceErrors;
use super::{kept, pattern};

const LAST_LINES: usize = 20;
const PANIC_LINES: usize = 10;
const EXCERPT_LINE_BYTES: usize = 240;

/// What BuildKit and gotestsum's verbose replay put before a program's own line.
static WRAPPER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:#[0-9]+ [0-9]+\.[0-9]+ |VERBOSE: )"));

#[derive(Default)]
pub struct Output {
    keys: KeyBlocks,
    tests: GoTests,
    errors: SourceErrors,
    /// The start of the first panic.
    panic: Vec<String>,
    last: VecDeque<String>,
}

impl Output {
    pub fn is_empty(&self) -> bool {
        self.last.is_empty() && self.tests.is_empty()
    }

    pub fn feed(&mut self, line: &str) {
        let line = &line[WRAPPER.find(line).map_or(0, |wrapper| wrapper.end())..];
        match go_tests::Event::parse(line) {
            None => self.feed_text(line),
            Some(event) => {
                self.tests.feed_event(&event);
                event
                    .output
                    .lines()
                    .for_each(|text| self.feed_text(&super::as_displayed(text)));
            }
        }
    }

    fn feed_text(&mut self, line: &str) {
        let line = self.keys.hide(line);
        if line.trim().is_empty() {
            return;
        }
        if !self.tests.feed(line) {
            self.errors.feed(line);
        }
        let starts_panic = || line.starts_with("panic: ") || line.starts_with("fatal error: ");
        if self.panic.len() < PANIC_LINES && (!self.panic.is_empty() || starts_panic()) {
            self.panic.push(line.to_owned());
        }
        remember(&mut self.last, line, LAST_LINES);
    }

    pub fn finish(self, step: String) -> Cause {
        let (tests, errors) = (self.tests.finish(), self.errors);
        let mut excerpt = tests.excerpt;
        excerpt.extend(self.panic);
        if excerpt.len() <= tests.failed.len() {
            excerpt = self.last.into();
        }
        Cause {
            step,
            child: None,
            tests: tests.failed,
            errors: errors.found,
            more: tests.more || errors.more,
            excerpt: excerpt
                .iter()
                .map(|line| kept(line, EXCERPT_LINE_BYTES))
                .collect(),
        }
    }
}

/// Keeps the last `limit` lines, and reuses the oldest one's memory.
pub fn remember(lines: &mut VecDeque<String>, line: &str, limit: usize) {
    let reused = if lines.len() >= limit {
        lines.pop_front()
    } else {
        None
    };
    let mut text = reused.unwrap_or_default();
    line.clone_into(&mut text);
    lines.push_back(text);
}
