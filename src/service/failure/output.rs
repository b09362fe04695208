//! What one step printed, reduced to the lines that explain its failure.

use std::collections::VecDeque;
use std::sync::LazyLock;

use regex::Regex;

use super::explanation::Cause;
use super::go_tests::{self, GoTests};
use super::mask::{PrivateKeyFilter, mask_and_shorten};
use super::source_errors::SourceErrors;
use super::text::{as_displayed, push_bounded, regex};

const LAST_LINES: usize = 20;
const PANIC_LINES: usize = 10;
const EXCERPT_LINE_BYTES: usize = 240;

/// What BuildKit and gotestsum's verbose mode put in front of a program's own line.
static TOOL_PREFIX: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^(?:#[0-9]+ [0-9]+\.[0-9]+ |VERBOSE: )"));

#[derive(Default)]
pub struct Output {
    private_keys: PrivateKeyFilter,
    tests: GoTests,
    errors: SourceErrors,
    /// The start of the first panic.
    panic: Vec<String>,
    last_lines: VecDeque<String>,
}

impl Output {
    pub fn is_empty(&self) -> bool {
        self.last_lines.is_empty() && self.tests.is_empty()
    }

    pub fn feed(&mut self, mut line: &str) {
        if let Some(prefix) = TOOL_PREFIX.find(line) {
            line = &line[prefix.end()..];
        }
        let Some(event) = go_tests::Event::parse(line) else {
            self.feed_text(line);
            return;
        };
        self.tests.feed_event(&event);
        for text in event.output.lines() {
            self.feed_text(&as_displayed(text));
        }
    }

    fn feed_text(&mut self, line: &str) {
        if self.private_keys.is_inside_a_key(line) || line.trim().is_empty() {
            return;
        }
        // A test's message can look like a compiler's error.
        let is_test_message = self.tests.feed(line);
        if !is_test_message {
            self.errors.feed(line);
        }
        let is_in_panic = !self.panic.is_empty()
            || line.starts_with("panic: ")
            || line.starts_with("fatal error: ");
        if is_in_panic && self.panic.len() < PANIC_LINES {
            self.panic.push(line.to_owned());
        }
        push_bounded(&mut self.last_lines, line, LAST_LINES);
    }

    pub fn finish(self, step: String) -> Cause {
        let tests = self.tests.finish();
        let mut excerpt = tests.excerpt;
        excerpt.extend(self.panic);
        // One line for each test would only repeat their names.
        if excerpt.len() <= tests.failed.len() {
            excerpt = self.last_lines.into();
        }
        Cause {
            step,
            child: None,
            tests: tests.failed,
            errors: self.errors.found,
            more: tests.has_more || self.errors.has_more,
            excerpt: excerpt
                .iter()
                .map(|line| mask_and_shorten(line, EXCERPT_LINE_BYTES))
                .collect(),
        }
    }
}
