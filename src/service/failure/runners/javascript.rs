//! Jest, Vitest and node's own runner. A test's package is its file.

use std::sync::LazyLock;

use regex::Regex;

use super::results::Results;
use crate::service::failure::text::regex;

/// `FAIL test/dock.test.js (5.1 s)`, perhaps with a project's name before the file
static JEST_FILE: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^ ?(FAIL|PASS) +(?:\S+ +)?(\S+\.[cm]?[jt]sx?)(?: \(.*\))?$"));
/// ` FAIL  test/dock.test.js > dock > ties up`
static VITEST_FAILURE: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^ FAIL +(?:\S+ +)?(\S+\.[cm]?[jt]sx?)(?: > (.+)| \[ .* \])$"));

/// `test at test/dock.test.js:5:3`, which comes before each test in the list of failures
static SPEC_FILE: LazyLock<Regex> = LazyLock::new(|| regex(r"^test at (.+):[0-9]+:[0-9]+$"));
/// `✖ ties up (2.37ms)`
static SPEC_FAILURE: LazyLock<Regex> = LazyLock::new(|| regex(r"^✖ (.+) \([0-9.]+ms\)$"));
/// `not ok 2 - ties up`
static TAP_FAILURE: LazyLock<Regex> = LazyLock::new(|| regex(r"^ *not ok [0-9]+ - (.+)"));
/// `location: '/src/test/dock.test.js:5:3'`. The path is absolute, so only the file's name is kept.
static TAP_LOCATION: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^ +location: '(?:.*[/\\])?(.+):[0-9]+:[0-9]+'$"));

#[derive(Default)]
pub struct Jest {
    /// The file whose failures are being printed.
    failed_file: Option<String>,
}

impl Jest {
    pub fn feed(&mut self, line: &str, results: &mut Results) {
        if let Some(failure) = VITEST_FAILURE.captures(line) {
            match failure.get(2) {
                Some(name) => results.add_failure(name.as_str(), Some(&failure[1])),
                None => results.add_failure(&failure[1], None),
            }
            results.quote_message();
        } else if let Some(file) = JEST_FILE.captures(line) {
            self.failed_file = (&file[1] == "FAIL").then(|| file[2].to_owned());
        } else if line.starts_with("Test Suites: ") {
            self.failed_file = None;
        } else if let Some(file) = &self.failed_file
            && let Some(heading) = line.strip_prefix("  ● ")
        {
            match heading {
                "Console" => return,
                "Test suite failed to run" => results.add_failure(file, None),
                name => results.add_failure(name, Some(file)),
            }
            results.quote_message();
        }
    }
}

/// Reads both the `spec` and the `tap` reporter.
#[derive(Default)]
pub struct Node {
    file: Option<String>,
    /// A failure in TAP, until its details show whether it is a test or only a suite.
    tap_failure: Option<String>,
}

impl Node {
    pub fn feed(&mut self, line: &str, results: &mut Results) {
        if let Some(failure) = TAP_FAILURE.captures(line) {
            let is_expected = failure[1].contains(" # TODO");
            self.tap_failure = (!is_expected).then(|| failure[1].to_owned());
            self.file = None;
        } else if self.tap_failure.is_some() {
            self.feed_tap_detail(line, results);
        } else if let Some(place) = SPEC_FILE.captures(line) {
            self.file = Some(place[1].to_owned());
        } else if let Some(file) = self.file.take()
            && let Some(failure) = SPEC_FAILURE.captures(line)
        {
            results.add_failure(&failure[1], Some(&file));
            results.quote_message();
        }
    }

    fn feed_tap_detail(&mut self, line: &str, results: &mut Results) {
        if let Some(location) = TAP_LOCATION.captures(line) {
            self.file = Some(location[1].to_owned());
        } else if let Some(kind) = line.trim_start().strip_prefix("failureType: ")
            && let Some(name) = self.tap_failure.take()
            && kind != "'subtestsFailed'"
        {
            results.add_failure(&name, self.file.take().as_deref());
            results.quote_message();
        }
    }
}
