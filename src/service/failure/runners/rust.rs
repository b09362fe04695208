//! `cargo test` and cargo-nextest. A test's package is its test binary.

use std::sync::LazyLock;

use regex::Regex;

use super::results::Results;
use crate::service::failure::text::regex;

/// `Running unittests src/lib.rs (target/debug/deps/ferry-3908979b131d0e8a)` or `Doc-tests ferry`
static BINARY: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^ +(?:Running .*[/\\]deps[/\\](\w+)-[0-9a-f]{16}|Doc-tests (\w+)$)"));
/// `    dock::ties_up`, in the list after `failures:`. A doc test's line number is left out, since
/// any edit moves it.
static LISTED_TEST: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^    (?:(\S+)|(\S+ - .*?) ?\(line [0-9]+\).*)$"));
/// `test dock::ties_up ... FAILED`. A crash can keep the list from being printed.
static FAILED_TEST: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^test (\S+)(?: - should panic)? \.\.\. FAILED"));
/// `TRY 2 FAIL [   0.624s] (3/5) ferry dock::ties_up`
static NEXTEST_RESULT: LazyLock<Regex> = LazyLock::new(|| {
    let status = r"(PASS|FAIL|FAIL \+ LEAK|LEAK-FAIL|TIMEOUT|TMT|ABORT|SIG[A-Z]+|SEGV|ABRT)";
    regex(&format!(
        r"^ *(?:TRY [0-9]+ )?{status} \[ *[0-9.]+s\] (?:\([^)]*\) )? *(\S+) (\S+)$"
    ))
});
static PANIC: LazyLock<Regex> = LazyLock::new(|| regex(r"^ *thread '.*panicked at "));

#[derive(Default)]
pub struct Rust {
    binary: Option<String>,
    is_listing_failures: bool,
    /// Older versions of nextest repeat a failed test's own report without indenting it.
    is_nextest: bool,
}

impl Rust {
    pub fn feed(&mut self, line: &str, results: &mut Results) {
        if self.is_listing_failures {
            if let Some(listed) = LISTED_TEST.captures(line)
                && let Some(name) = listed.get(1).or(listed.get(2))
            {
                results.add_failure(name.as_str(), self.binary.as_deref());
                return;
            }
            self.is_listing_failures = false;
        }
        if let Some(running) = BINARY.captures(line) {
            let binary = running.get(1).or(running.get(2));
            self.binary = binary.map(|binary| binary.as_str().to_owned());
            self.is_nextest = false;
        } else if let Some(result) = NEXTEST_RESULT.captures(line) {
            self.is_nextest = true;
            if &result[1] == "PASS" {
                results.remove_failure(&result[3], Some(&result[2]));
            } else {
                results.add_failure(&result[3], Some(&result[2]));
            }
        } else if PANIC.is_match(line) {
            results.quote_message();
        } else if !self.is_nextest {
            self.feed_report(line, results);
        }
    }

    fn feed_report(&mut self, line: &str, results: &mut Results) {
        if line == "failures:" {
            self.is_listing_failures = true;
        } else if let Some(failed) = FAILED_TEST.captures(line) {
            results.add_failure(&failed[1], self.binary.as_deref());
        }
    }
}
