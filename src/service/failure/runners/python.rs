//! pytest, where a test's package is its file, and unittest, where it is its class.

use std::sync::LazyLock;

use regex::Regex;

use super::results::Results;
use crate::service::failure::text::regex;

/// A file and a test. The parameters in brackets may have any text.
const PYTEST_ID: &str = r"(\S+\.py)::([^\s\[]+(?:\[.*?\])?)";

/// `FAILED tests/test_dock.py::test_ties_up - AssertionError`, in the summary or from pytest-xdist
static PYTEST_SUMMARY: LazyLock<Regex> = LazyLock::new(|| {
    regex(&format!(
        r"^(?:\[gw[0-9]+\] \[ *[0-9]+%\] )?(?:FAILED|ERROR) {PYTEST_ID}(?: - |$)"
    ))
});
/// `tests/test_dock.py::test_ties_up FAILED [ 50%]`. A run that is killed has no summary.
static PYTEST_PROGRESS: LazyLock<Regex> =
    LazyLock::new(|| regex(&format!(r"^{PYTEST_ID} (?:FAILED|ERROR)(?: |$)")));
/// `ERROR tests/test_dock.py`, for a file that cannot be imported
static PYTEST_BROKEN_FILE: LazyLock<Regex> = LazyLock::new(|| regex(r"^ERROR (\S+\.py)(?: - |$)"));
/// `____ test_ties_up ____`, and the lines under it that say what went wrong
static PYTEST_MESSAGE: LazyLock<Regex> = LazyLock::new(|| regex(r"^(?:___+ .+ ___+$|E   +\S)"));

/// `FAIL: test_arrives (test_voyage.Voyage.test_arrives)`
static UNITTEST_FAILURE: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^(?:FAIL|ERROR): (\w+) \((\w+(?:\.\w+)+)\)(?: [(\[]|$)"));

pub fn feed_pytest(line: &str, results: &mut Results) {
    let failure = PYTEST_SUMMARY.captures(line);
    if let Some(failure) = failure.or_else(|| PYTEST_PROGRESS.captures(line)) {
        results.add_failure(&failure[2], Some(&failure[1]));
    } else if let Some(broken) = PYTEST_BROKEN_FILE.captures(line) {
        results.add_failure(&broken[1], None);
    } else if PYTEST_MESSAGE.is_match(line) {
        results.quote_line();
    }
}

pub fn feed_unittest(line: &str, results: &mut Results) {
    let Some(failure) = UNITTEST_FAILURE.captures(line) else {
        return;
    };
    let (name, place) = (&failure[1], &failure[2]);
    // Since Python 3.11, the test's name follows its class.
    let class = place.strip_suffix(&format!(".{name}")).unwrap_or(place);
    results.add_failure(name, Some(class));
    results.quote_message();
}
