//! Maven's Surefire and Failsafe, and Gradle. A test's package is its class.

use std::sync::LazyLock;

use regex::Regex;

use super::results::Results;
use crate::service::failure::text::regex;

/// `[ERROR] Tests run: 3, Failures: 1, … <<< FAILURE! -- in dev.example.DockTest`
static MAVEN_CLASS: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^(?:\[ERROR\] )?Tests run: .*<<< \w+! --? in (\S+)"));
/// `[ERROR] dev.example.DockTest.tiesUp -- Time elapsed: 0.1 s <<< FAILURE!`
static MAVEN_FAILURE: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^\[ERROR\] (\S.*?)(?: --| ) Time elapsed: .*<<< (?:FAILURE|ERROR)!$"));
/// `[WARNING] dev.example.DockTest.tiesUp`, in the list of the tests that passed on a rerun
static MAVEN_FLAKE: LazyLock<Regex> = LazyLock::new(|| regex(r"^\[WARNING\] ([\w.$]+)\.(\w\S*)$"));
/// `DockTest > tiesUp() FAILED`
static GRADLE_RESULT: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^([\w$][^>]*?) > (.+) (FAILED|PASSED)$"));

#[derive(Default)]
pub struct Maven {
    /// The class whose failures are being printed.
    class: Option<String>,
    is_listing_flakes: bool,
}

impl Maven {
    pub fn feed(&mut self, line: &str, results: &mut Results) {
        if let Some(header) = MAVEN_CLASS.captures(line) {
            self.class = Some(header[1].to_owned());
            self.is_listing_flakes = false;
        } else if let Some(failure) = MAVEN_FAILURE.captures(line) {
            results.add_failure(self.without_class(&failure[1]), self.class.as_deref());
            results.quote_message();
        } else if line == "[WARNING] Flakes:" {
            self.is_listing_flakes = true;
        } else if self.is_listing_flakes
            && let Some(flake) = MAVEN_FLAKE.captures(line)
        {
            results.remove_failure(&flake[2], Some(&flake[1]));
        }
    }

    /// Surefire 3 writes `CLASS.METHOD`. Surefire 2 writes `METHOD`, or `METHOD(CLASS)` for JUnit 4.
    fn without_class<'a>(&self, test: &'a str) -> &'a str {
        let Some(class) = &self.class else {
            return test;
        };
        let test = test.strip_prefix(&format!("{class}.")).unwrap_or(test);
        test.strip_suffix(&format!("({class})")).unwrap_or(test)
    }
}

pub fn feed_gradle(line: &str, results: &mut Results) {
    // The pattern would read every line to its end.
    if !line.ends_with("ED") {
        return;
    }
    let Some(result) = GRADLE_RESULT.captures(line) else {
        return;
    };
    let (class, name) = (&result[1], &result[2]);
    if &result[3] == "PASSED" {
        results.remove_failure(name, Some(class));
    } else {
        results.add_failure(name, Some(class));
        results.quote_message();
    }
}
