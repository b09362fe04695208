//! The failing tests in the output of `go test` (plain, `-v` or `-json`), gotestsum and Ginkgo.

use std::collections::{HashMap, VecDeque};
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

use super::explanation::Test;
use super::output::remember;
use super::{kept, pattern};

const MAX_TRACKED: usize = 500;
const MAX_KEPT: usize = 50;
const NAME_BYTES: usize = 200;
const MESSAGE_LINES: usize = 10;
/// With [`MAX_TRACKED`] and [`MESSAGE_LINES`], this bounds memory.
const MESSAGE_BYTES: usize = 2048;
const TESTS_IN_EXCERPT: usize = 3;

static RESULT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"--- (FAIL|PASS|SKIP): (.+?)(?: \([0-9.]+ ?s(?:econds)?\).*)?$"));
static SWITCH: LazyLock<Regex> = LazyLock::new(|| pattern(r"^=== (?:RUN|CONT|NAME) +(\S+)"));
static PACKAGE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^FAIL\s+(\S+)\s+[0-9.]+s"));
static GOTESTSUM_RESULT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(FAIL|PASS) (?:(\S+?)\.)?((?:Test|Example|Fuzz)\S*) \("));
static GOTESTSUM_SUMMARY: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^=== FAIL: (\S+) +((?:Test|Example|Fuzz)\S*)"));
static GINKGO: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^\s*\[(?:FAIL|TIMEDOUT|PANICKED!)\] (.+)"));
static STILL_RUNNING: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\s+(\S+) \([0-9hms.]+\)$"));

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
        (line.starts_with('{') && line.contains("\"Action\""))
            .then(|| serde_json::from_str(line).ok())?
    }
}

struct Failed {
    name: String,
    package: Option<String>,
    /// Runners repeat a failed test, and then its first failure is not what failed the step.
    passed_later: bool,
}

#[derive(Default)]
pub struct GoTests {
    failed: Vec<Failed>,
    overflowed: bool,
    /// The test that indented lines belong to.
    current: Option<String>,
    /// The last messages of each test that has not passed.
    messages: HashMap<String, VecDeque<String>>,
    /// Whether this is the list of tests that a timeout interrupted.
    in_timeout: bool,
}

pub struct Failures {
    pub failed: Vec<Test>,
    pub more: bool,
    /// The first tests' messages, not yet masked.
    pub excerpt: Vec<String>,
}

impl GoTests {
    pub fn is_empty(&self) -> bool {
        self.failed.is_empty()
    }

    /// The event's output goes to [`Self::feed`] afterwards.
    pub fn feed_event(&mut self, event: &Event) {
        match (event.action.as_str(), &event.test) {
            ("fail", Some(test)) => self.result("FAIL", test, event.package.as_deref()),
            ("pass", Some(test)) => self.result("PASS", test, event.package.as_deref()),
            _ => self.current.clone_from(&event.test),
        }
    }

    /// Tells whether the line was a test's message.
    pub fn feed(&mut self, line: &str) -> bool {
        if std::mem::take(&mut self.in_timeout)
            && let Some(running) = STILL_RUNNING.captures(line)
        {
            self.in_timeout = true;
            self.result("FAIL", &running[1], None);
        } else if line.trim_start() == "running tests:" {
            self.in_timeout = true;
        } else if let Some(result) = RESULT.captures(line) {
            self.result(&result[1], &result[2], None);
        } else if let Some(switch) = SWITCH.captures(line) {
            self.current = Some(switch[1].to_owned());
        } else if let Some(result) = GOTESTSUM_RESULT.captures(line) {
            self.result(
                &result[1],
                &result[3],
                result.get(2).map(|package| package.as_str()),
            );
            self.current = None;
        } else if let Some(summary) = GOTESTSUM_SUMMARY.captures(line) {
            // The summary repeats every failure, also of tests that then passed.
            if self.find(&summary[2], None).is_none() {
                self.result("FAIL", &summary[2], Some(&summary[1]));
            }
            self.messages.remove(&summary[2]);
            self.current = Some(summary[2].to_owned());
        } else if let Some(package) = PACKAGE.captures(line) {
            for test in &mut self.failed {
                test.package.get_or_insert_with(|| package[1].to_owned());
            }
            self.current = None;
        } else if let Some(spec) = GINKGO.captures(line) {
            self.result("FAIL", &spec[1], None);
        } else if line.starts_with("    ") || line.starts_with('\t') {
            return self.message(line);
        }
        false
    }

    fn result(&mut self, verdict: &str, name: &str, package: Option<&str>) {
        let has_failed = verdict == "FAIL";
        self.current = has_failed.then(|| name.to_owned());
        let is_full = self.failed.len() >= MAX_TRACKED;
        match self.find(name, package) {
            Some(known) => {
                known.passed_later = !has_failed;
                known.package = known.package.take().or(package.map(str::to_owned));
            }
            None if !has_failed => _ = self.messages.remove(name),
            None if is_full => self.overflowed = true,
            None => {
                let (name, package) = (name.to_owned(), package.map(str::to_owned));
                self.failed.push(Failed {
                    name,
                    package,
                    passed_later: false,
                });
            }
        }
    }

    fn find(&mut self, name: &str, package: Option<&str>) -> Option<&mut Failed> {
        // gotestsum leaves the module out of a package's path.
        let same_package = |known: Option<&str>| {
            known
                .zip(package)
                .is_none_or(|(known, given)| known.ends_with(given) || given.ends_with(known))
        };
        self.failed
            .iter_mut()
            .find(|test| test.name == name && same_package(test.package.as_deref()))
    }

    fn message(&mut self, line: &str) -> bool {
        let Some(test) = &self.current else {
            return false;
        };
        if self.messages.len() < MAX_TRACKED || self.messages.contains_key(test) {
            let line = &line[..line.floor_char_boundary(MESSAGE_BYTES)];
            remember(
                self.messages.entry(test.clone()).or_default(),
                line,
                MESSAGE_LINES,
            );
        }
        true
    }

    pub fn finish(mut self) -> Failures {
        if self.failed.iter().any(|test| !test.passed_later) {
            self.failed.retain(|test| !test.passed_later);
        }
        let has_failed_subtest = |parent: &Failed| {
            self.failed.iter().any(|test| {
                test.name
                    .strip_prefix(&parent.name)
                    .is_some_and(|subtest| subtest.starts_with('/'))
            })
        };
        let leaves: Vec<_> = self
            .failed
            .iter()
            .filter(|test| !has_failed_subtest(test))
            .collect();
        let mut excerpt = Vec::new();
        for test in leaves.iter().take(TESTS_IN_EXCERPT) {
            excerpt.push(format!("--- FAIL: {}", test.name));
            excerpt.extend(self.messages.remove(&test.name).unwrap_or_default());
        }
        let failed = leaves.iter().take(MAX_KEPT).map(|test| Test {
            name: kept(&test.name, NAME_BYTES),
            package: test
                .package
                .as_deref()
                .map(|package| kept(package, NAME_BYTES)),
        });
        Failures {
            failed: failed.collect(),
            more: self.overflowed || leaves.len() > MAX_KEPT,
            excerpt,
        }
    }
}
