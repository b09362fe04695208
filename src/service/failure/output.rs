//! What one step printed, reduced to the lines that explain its failure.

use std::collections::VecDeque;
use std::sync::LazyLock;

use regex::Regex;

use super::explanation::{Cause, Test};
use super::go_tests::{self, GoTests};
use super::helm::Helm;
use super::make::Make;
use super::mask::{PrivateKeyFilter, mask_and_shorten};
use super::runners::Runners;
use super::source_errors::SourceErrors;
use super::text::{as_displayed, push_bounded, regex};

const MAX_REPORTED_TESTS: usize = 50;
const MAX_NAME_BYTES: usize = 200;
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
    other_tests: Runners,
    errors: SourceErrors,
    make: Make,
    helm: Helm,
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
        self.other_tests.feed(line);
        self.make.feed(line);
        self.helm.feed(line);
        let is_in_panic = !self.panic.is_empty()
            || line.starts_with("panic: ")
            || line.starts_with("fatal error: ");
        if is_in_panic && self.panic.len() < PANIC_LINES {
            self.panic.push(line.to_owned());
        }
        push_bounded(&mut self.last_lines, line, LAST_LINES);
    }

    pub fn finish(self, step: String) -> Cause {
        let (go, other) = (self.tests.finish(), self.other_tests.finish());
        let go_test_count = go.tests.len();
        let tests = [go.tests, other.tests].concat();
        let has_more_tests = go.has_more || other.has_more || tests.len() > MAX_REPORTED_TESTS;
        let mut excerpt = [go.excerpt, other.excerpt].concat();
        excerpt.extend(self.panic);
        // One line for each Go test would only repeat their names.
        if excerpt.len() <= go_test_count {
            excerpt = self.last_lines.into();
        }
        Cause {
            step,
            child: None,
            tests: tests.iter().take(MAX_REPORTED_TESTS).map(masked).collect(),
            errors: self.errors.found,
            make_target: self.make.target,
            helm: self.helm.finish(),
            more: has_more_tests || self.errors.has_more,
            excerpt: excerpt
                .iter()
                .map(|line| mask_and_shorten(line, EXCERPT_LINE_BYTES))
                .collect(),
        }
    }
}

fn masked(test: &Test) -> Test {
    let mask = |text: &str| mask_and_shorten(text, MAX_NAME_BYTES);
    Test {
        name: mask(&test.name),
        package: test.package.as_deref().map(mask),
    }
}
