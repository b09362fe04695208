//! The failing tests in the output of `go test` (plain, `-v` or `-json`), gotestsum and Ginkgo.

use std::collections::{HashMap, VecDeque};
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

use super::explanation::Test;
use super::mask::mask_and_shorten;
use super::text::{push_bounded, regex};

/// These three limits bound the memory that a log can take.
const MAX_TRACKED_TESTS: usize = 500;
const MAX_MESSAGE_LINES: usize = 10;
const MAX_MESSAGE_BYTES: usize = 2048;

const MAX_REPORTED_TESTS: usize = 50;
const MAX_NAME_BYTES: usize = 200;
const TESTS_IN_EXCERPT: usize = 3;

/// `--- FAIL: TestA (0.01s)`
static TEST_RESULT: LazyLock<Regex> =
    LazyLock::new(|| regex(r"--- (FAIL|PASS|SKIP): (.+?)(?: \([0-9.]+ ?s(?:econds)?\).*)?$"));
/// `=== RUN   TestA`, after which the output is that test's.
static TEST_HEADER: LazyLock<Regex> = LazyLock::new(|| regex(r"^=== (?:RUN|CONT|NAME) +(\S+)"));
/// `FAIL example.dev/a 0.1s`, which follows the package's tests.
static PACKAGE_FAILURE: LazyLock<Regex> = LazyLock::new(|| regex(r"^FAIL\s+(\S+)\s+[0-9.]+s"));
/// `FAIL test/e2e.TestA (0.01s)`
static GOTESTSUM_RESULT: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^(FAIL|PASS) (?:(\S+?)\.)?((?:Test|Example|Fuzz)\S*) \("));
/// `=== FAIL: test/e2e TestA (0.01s)`
static GOTESTSUM_SUMMARY: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^=== FAIL: (\S+) +((?:Test|Example|Fuzz)\S*)"));
/// `[FAIL] Manager [It] should run`
static GINKGO_FAILURE: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^\s*\[(?:FAIL|TIMEDOUT|PANICKED!)\] (.+)"));
/// `TestA (9m58s)`, in the list that follows `running tests:` after a timeout.
static INTERRUPTED_TEST: LazyLock<Regex> = LazyLock::new(|| regex(r"^\s+(\S+) \([0-9hms.]+\)$"));

/// A line of `go test -json`.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Event {
    action: String,
    package: Option<String>,
    test: Option<String>,
    #[serde(default)]
    pub output: String,
}

impl Event {
    pub fn parse(line: &str) -> Option<Self> {
        if !line.starts_with('{') || !line.contains("\"Action\"") {
            return None;
        }
        serde_json::from_str(line).ok()
    }
}

struct FailedTest {
    name: String,
    package: Option<String>,
    /// A runner can repeat a failed test. If it then passes, it is not what failed the step.
    passed_later: bool,
}

#[derive(Default)]
pub struct GoTests {
    failed: Vec<FailedTest>,
    /// Whether more tests failed than are tracked.
    has_overflowed: bool,
    /// The test that indented lines belong to.
    current: Option<String>,
    /// The last messages of each test that has not passed.
    messages: HashMap<String, VecDeque<String>>,
    /// Whether the lines are listing the tests that a timeout interrupted.
    is_listing_interrupted: bool,
}

pub struct Failures {
    pub failed: Vec<Test>,
    /// Whether more tests failed than `failed` has.
    pub has_more: bool,
    /// The first tests' messages, not yet masked.
    pub excerpt: Vec<String>,
}

impl GoTests {
    pub fn is_empty(&self) -> bool {
        self.failed.is_empty()
    }

    /// The caller passes the event's output to [`Self::feed`] afterwards.
    pub fn feed_event(&mut self, event: &Event) {
        let package = event.package.as_deref();
        match (event.action.as_str(), &event.test) {
            ("fail", Some(test)) => self.record_failure(test, package),
            ("pass", Some(test)) => self.record_pass(test, package),
            _ => self.current.clone_from(&event.test),
        }
    }

    /// Returns whether the line was a test's message.
    pub fn feed(&mut self, line: &str) -> bool {
        if self.is_listing_interrupted {
            if let Some(interrupted) = INTERRUPTED_TEST.captures(line) {
                self.record_failure(&interrupted[1], None);
                return false;
            }
            self.is_listing_interrupted = false;
        }
        if line.trim_start() == "running tests:" {
            self.is_listing_interrupted = true;
        } else if let Some(result) = TEST_RESULT.captures(line) {
            self.record_result(&result[1], &result[2], None);
        } else if let Some(header) = TEST_HEADER.captures(line) {
            self.current = Some(header[1].to_owned());
        } else if let Some(result) = GOTESTSUM_RESULT.captures(line) {
            let package = result.get(2).map(|package| package.as_str());
            self.record_result(&result[1], &result[3], package);
            self.current = None;
        } else if let Some(summary) = GOTESTSUM_SUMMARY.captures(line) {
            self.record_summary(&summary[2], &summary[1]);
        } else if let Some(package) = PACKAGE_FAILURE.captures(line) {
            for test in &mut self.failed {
                test.package.get_or_insert_with(|| package[1].to_owned());
            }
            self.current = None;
        } else if let Some(spec) = GINKGO_FAILURE.captures(line) {
            self.record_failure(&spec[1], None);
        } else if line.starts_with("    ") || line.starts_with('\t') {
            return self.record_message(line);
        }
        false
    }

    /// `result` is `FAIL`, `PASS` or `SKIP`.
    fn record_result(&mut self, result: &str, name: &str, package: Option<&str>) {
        if result == "FAIL" {
            self.record_failure(name, package);
        } else {
            self.record_pass(name, package);
        }
    }

    fn record_failure(&mut self, name: &str, package: Option<&str>) {
        self.current = Some(name.to_owned());
        if let Some(known) = self.find(name, package) {
            known.passed_later = false;
            known.learn_package(package);
        } else if self.failed.len() >= MAX_TRACKED_TESTS {
            self.has_overflowed = true;
        } else {
            self.failed.push(FailedTest {
                name: name.to_owned(),
                package: package.map(str::to_owned),
                passed_later: false,
            });
        }
    }

    fn record_pass(&mut self, name: &str, package: Option<&str>) {
        self.current = None;
        if let Some(known) = self.find(name, package) {
            known.passed_later = true;
            known.learn_package(package);
        } else {
            self.messages.remove(name);
        }
    }

    /// gotestsum's summary repeats every failure with its messages, even if the test then passed.
    fn record_summary(&mut self, name: &str, package: &str) {
        if self.find(name, None).is_none() {
            self.record_failure(name, Some(package));
        }
        self.messages.remove(name);
        self.current = Some(name.to_owned());
    }

    /// Returns whether the line belongs to a test.
    fn record_message(&mut self, line: &str) -> bool {
        let Some(test) = &self.current else {
            return false;
        };
        if self.messages.len() < MAX_TRACKED_TESTS || self.messages.contains_key(test) {
            let line = &line[..line.floor_char_boundary(MAX_MESSAGE_BYTES)];
            let messages = self.messages.entry(test.clone()).or_default();
            push_bounded(messages, line, MAX_MESSAGE_LINES);
        }
        true
    }

    fn find(&mut self, name: &str, package: Option<&str>) -> Option<&mut FailedTest> {
        self.failed
            .iter_mut()
            .find(|test| test.name == name && test.may_be_in(package))
    }

    pub fn finish(mut self) -> Failures {
        // If every test passed in the end, their first failures are the best explanation there is.
        if self.failed.iter().any(|test| !test.passed_later) {
            self.failed.retain(|test| !test.passed_later);
        }
        // A test fails with its subtest, and the subtest says more.
        let mut innermost = Vec::new();
        for test in &self.failed {
            if !self.failed.iter().any(|other| other.is_subtest_of(test)) {
                innermost.push(test);
            }
        }
        let mut excerpt = Vec::new();
        for test in innermost.iter().take(TESTS_IN_EXCERPT) {
            excerpt.push(format!("--- FAIL: {}", test.name));
            excerpt.extend(self.messages.remove(&test.name).unwrap_or_default());
        }
        let reported = innermost.iter().take(MAX_REPORTED_TESTS);
        Failures {
            failed: reported.map(|test| test.masked()).collect(),
            has_more: self.has_overflowed || innermost.len() > MAX_REPORTED_TESTS,
            excerpt,
        }
    }
}

impl FailedTest {
    fn may_be_in(&self, package: Option<&str>) -> bool {
        let (Some(own), Some(other)) = (&self.package, package) else {
            return true;
        };
        // gotestsum leaves the module out of a package's path.
        own.ends_with(other) || other.ends_with(own)
    }

    fn learn_package(&mut self, package: Option<&str>) {
        if self.package.is_none() {
            self.package = package.map(str::to_owned);
        }
    }

    fn is_subtest_of(&self, parent: &Self) -> bool {
        let rest = self.name.strip_prefix(&parent.name);
        rest.is_some_and(|rest| rest.starts_with('/'))
    }

    fn masked(&self) -> Test {
        let mask = |text: &str| mask_and_shorten(text, MAX_NAME_BYTES);
        Test {
            name: mask(&self.name),
            package: self.package.as_deref().map(mask),
        }
    }
}
