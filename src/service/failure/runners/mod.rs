//! The failing tests in the output of test runners other than Go's. Each language has a file.

mod java;
mod javascript;
mod python;
mod results;
mod rust;

use super::explanation::FailedTests;
use results::Results;

/// A step may run any number of runners, so each of them sees every line.
#[derive(Default)]
pub struct Runners {
    rust: rust::Rust,
    jest: javascript::Jest,
    node: javascript::Node,
    maven: java::Maven,
    results: Results,
}

impl Runners {
    pub fn feed(&mut self, line: &str) {
        let results = &mut self.results;
        self.rust.feed(line, results);
        python::feed_pytest(line, results);
        python::feed_unittest(line, results);
        self.jest.feed(line, results);
        self.node.feed(line, results);
        self.maven.feed(line, results);
        java::feed_gradle(line, results);
        results.quote_if_wanted(line);
    }

    pub fn finish(self) -> FailedTests {
        self.results.finish()
    }
}
