//! What the runners have found so far.

use crate::service::failure::explanation::{FailedTests, Test};

/// These limits bound the memory that a log can take.
const MAX_TRACKED_TESTS: usize = 500;
const MAX_EXCERPT_LINES: usize = 30;
const MAX_LINE_BYTES: usize = 2048;

/// A heading and the start of the message under it.
const MESSAGE_LINES: usize = 8;

#[derive(Default)]
pub struct Results {
    failed: Vec<Test>,
    has_overflowed: bool,
    excerpt: Vec<String>,
    lines_to_quote: usize,
}

impl Results {
    pub fn add_failure(&mut self, name: &str, package: Option<&str>) {
        let test = test(name, package);
        if self.failed.contains(&test) {
            return;
        }
        if self.failed.len() < MAX_TRACKED_TESTS {
            self.failed.push(test);
        } else {
            self.has_overflowed = true;
        }
    }

    /// A test that passed when the runner repeated it is not what failed the step.
    pub fn remove_failure(&mut self, name: &str, package: Option<&str>) {
        if !self.failed.is_empty() {
            let passed = test(name, package);
            self.failed.retain(|failed| *failed != passed);
        }
    }

    /// Puts the current line and the next few into the excerpt.
    pub fn quote_message(&mut self) {
        self.lines_to_quote = MESSAGE_LINES;
    }

    /// Puts the current line alone into the excerpt.
    pub fn quote_line(&mut self) {
        self.lines_to_quote = 1;
    }

    pub fn quote_if_wanted(&mut self, line: &str) {
        if self.lines_to_quote > 0 && self.excerpt.len() < MAX_EXCERPT_LINES {
            self.excerpt.push(shortened(line));
            self.lines_to_quote -= 1;
        }
    }

    pub fn finish(self) -> FailedTests {
        if self.failed.is_empty() {
            return FailedTests::default();
        }
        FailedTests {
            tests: self.failed,
            has_more: self.has_overflowed,
            excerpt: self.excerpt,
        }
    }
}

fn test(name: &str, package: Option<&str>) -> Test {
    Test {
        name: shortened(name),
        package: package.map(shortened),
    }
}

fn shortened(text: &str) -> String {
    text[..text.floor_char_boundary(MAX_LINE_BYTES)].to_owned()
}
