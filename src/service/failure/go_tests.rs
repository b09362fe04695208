//! The failing tests in the output of `go test` (plain, `-v` or `-json`), gotestsum and Ginkgo.
//! Chainsaw and kuttl print their results as `go test` does.

use std::collections::{HashMap, HashSet, VecDeque};
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

use super::explanation::{FailedTests, Test};
use super::text::{push_bounded, regex};

/// These three limits bound the memory that a log can take.
const MAX_TRACKED_TESTS: usize = 500;
const MAX_MESSAGE_LINES: usize = 10;
const MAX_MESSAGE_BYTES: usize = 2048;

const TESTS_IN_EXCERPT: usize = 3;

/// `--- FAIL: TestA (0.01s)`
static TEST_RESULT: LazyLock<Regex> =
    LazyLock::new(|| regex(r"--- (FAIL|PASS|SKIP): (.+?)(?: \([0-9.]+ ?s(?:econds)?\).*)?$"));
/// `=== RUN   TestA`, after which the output is that test's.
static TEST_HEADER: LazyLock<Regex> = LazyLock::new(|| regex(r"^=== (?:RUN|CONT|NAME) +(\S+)"));
/// `FAIL example.dev/a 0.1s`, which follows the package's tests.
static PACKAGE_RESULT: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^(?:FAIL|ok)\s+(\S+)\s+[0-9.]+s"));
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
/// Where chainsaw and kuttl begin to say what went wrong. They then log all their cleaning up.
static STEP_ERROR: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^\s+(?:=== ERROR$|case\.go:[0-9]+: failed in step )"));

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
    /// Whether its package's result has been printed. A later test of its name may be another's.
    is_package_done: bool,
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
    /// The tests whose messages already begin with their error, and so are not pushed out.
    with_error: HashSet<String>,
    /// The tests that passed since the last package's result, and have a failed test's name.
    passed_namesakes: HashSet<String>,
    /// The package of the last event of `go test -json`.
    event_package: Option<String>,
    /// Whether the lines are listing the tests that a timeout interrupted.
    is_listing_interrupted: bool,
}

impl GoTests {
    pub fn is_empty(&self) -> bool {
        self.failed.is_empty()
    }

    /// The caller passes the event's output to [`Self::feed`] afterwards.
    pub fn feed_event(&mut self, event: &Event) {
        self.event_package.clone_from(&event.package);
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
            let package = self.event_package.clone();
            self.record_result(&result[1], &result[2], package.as_deref());
        } else if let Some(header) = TEST_HEADER.captures(line) {
            self.current = Some(header[1].to_owned());
        } else if let Some(result) = GOTESTSUM_RESULT.captures(line) {
            let package = result.get(2).map(|package| package.as_str());
            self.record_result(&result[1], &result[3], package);
            self.current = None;
        } else if let Some(summary) = GOTESTSUM_SUMMARY.captures(line) {
            self.record_summary(&summary[2], &summary[1]);
        } else if let Some(package) = PACKAGE_RESULT.captures(line) {
            self.finish_package(&package[1]);
        } else if let Some(spec) = GINKGO_FAILURE.captures(line) {
            self.record_failure(&spec[1], None);
        } else if line.starts_with("    ") || line.starts_with('\t') {
            return self.record_message(line);
        }
        false
    }

    /// Plain output names a package only after its tests. A runner may then repeat the package.
    fn finish_package(&mut self, package: &str) {
        self.current = None;
        self.event_package = None;
        let unplaced = self.failed.extract_if(.., |test| test.package.is_none());
        for test in unplaced.collect::<Vec<_>>() {
            match self.find(&test.name, Some(package)) {
                Some(earlier_run) => earlier_run.passed_later = test.passed_later,
                None => self.failed.push(FailedTest {
                    package: Some(package.to_owned()),
                    is_package_done: true,
                    ..test
                }),
            }
        }
        for name in std::mem::take(&mut self.passed_namesakes) {
            if let Some(earlier_run) = self.find(&name, Some(package)) {
                earlier_run.passed_later = true;
            }
        }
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
        self.passed_namesakes.remove(name);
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
                is_package_done: false,
            });
        }
    }

    fn record_pass(&mut self, name: &str, package: Option<&str>) {
        self.current = None;
        if let Some(known) = self.find(name, package) {
            known.passed_later = true;
            known.learn_package(package);
        } else if self.failed.iter().any(|test| test.name == name) {
            self.passed_namesakes.insert(name.to_owned());
        } else {
            self.messages.remove(name);
            self.with_error.remove(name);
        }
    }

    /// gotestsum's summary repeats every failure with its messages, even if the test then passed.
    fn record_summary(&mut self, name: &str, package: &str) {
        if self.find(name, Some(package)).is_none() {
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
            if STEP_ERROR.is_match(line) && self.with_error.insert(test.clone()) {
                messages.clear();
            }
            if messages.len() < MAX_MESSAGE_LINES || !self.with_error.contains(test) {
                push_bounded(messages, line, MAX_MESSAGE_LINES);
            }
        }
        true
    }

    fn find(&mut self, name: &str, package: Option<&str>) -> Option<&mut FailedTest> {
        self.failed
            .iter_mut()
            .find(|test| test.name == name && test.may_be_in(package))
    }

    pub fn finish(mut self) -> FailedTests {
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
        FailedTests {
            tests: innermost.iter().map(|test| test.to_test()).collect(),
            has_more: self.has_overflowed,
            excerpt,
        }
    }
}

impl FailedTest {
    fn may_be_in(&self, package: Option<&str>) -> bool {
        let (Some(own), Some(other)) = (&self.package, package) else {
            return !self.is_package_done;
        };
        // gotestsum leaves the module out of a package's path.
        Path::new(own).ends_with(other) || Path::new(other).ends_with(own)
    }

    fn learn_package(&mut self, package: Option<&str>) {
        if self.package.is_none() {
            self.package = package.map(str::to_owned);
        }
    }

    fn is_subtest_of(&self, parent: &Self) -> bool {
        let rest = self.name.strip_prefix(&parent.name);
        let is_same_package = parent.package.is_none() || self.may_be_in(parent.package.as_deref());
        is_same_package && rest.is_some_and(|rest| rest.starts_with('/'))
    }

    fn to_test(&self) -> Test {
        Test {
            name: self.name.clone(),
            package: self.package.clone(),
        }
    }
}
