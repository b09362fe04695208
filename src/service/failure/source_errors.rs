//! The errors that compilers and linters report at a line of source.

use std::sync::LazyLock;

use regex::Regex;

use super::explanation::SourceError;
use super::mask::mask_and_shorten;
use super::text::regex;

const MAX_ERRORS: usize = 20;
const MAX_PATH_BYTES: usize = 200;
const MAX_MESSAGE_BYTES: usize = 240;

/// Each captures a path, a line number and a message.
static ONE_LINE_ERRORS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
    let path = r"^(?:vet: )?([A-Za-z0-9_./@+-]+\.[A-Za-z][A-Za-z0-9]{0,5})";
    [
        // `a.go:10:2: undefined: x`
        r":([0-9]+):[0-9]+: (.+)",
        // Programs log `a.go:10: text` too, so without a column it must say `error` or name a linter.
        r":([0-9]+): (error: .+|.+ \([a-z][a-z0-9_]+\))$",
        // `A.cs(8,2): error CS1002: ; expected`
        r"\(([0-9]+),[0-9]+\): (error .+)",
    ]
    .map(|rest| regex(&format!("{path}{rest}")))
});
static RUST_MESSAGE: LazyLock<Regex> = LazyLock::new(|| regex(r"^error(?:\[E[0-9]+\])?: (.+)"));
static RUST_LOCATION: LazyLock<Regex> = LazyLock::new(|| regex(r"^ +--> (\S+?):([0-9]+):[0-9]+"));

#[derive(Default)]
pub struct SourceErrors {
    pub found: Vec<SourceError>,
    /// Whether there were more errors than `found` has.
    pub has_more: bool,
    /// rustc prints a message, and then its location on the next line.
    rust_message: Option<String>,
}

impl SourceErrors {
    pub fn feed(&mut self, line: &str) {
        if self.has_more {
            return;
        }
        if let Some(message) = self.rust_message.take()
            && let Some(location) = RUST_LOCATION.captures(line)
        {
            self.add(&location[1], &location[2], &message);
        } else if let Some(error) = ONE_LINE_ERRORS.iter().find_map(|form| form.captures(line)) {
            self.add(&error[1], &error[2], &error[3]);
        } else if let Some(error) = RUST_MESSAGE.captures(line) {
            self.rust_message = Some(error[1].to_owned());
        }
    }

    fn add(&mut self, path: &str, line: &str, message: &str) {
        if message.starts_with("warning: ") || message.starts_with("note: ") {
            return;
        }
        let Ok(line) = line.parse() else {
            return;
        };
        let error = SourceError {
            path: mask_and_shorten(path.trim_start_matches("./"), MAX_PATH_BYTES),
            line,
            message: mask_and_shorten(message, MAX_MESSAGE_BYTES),
        };
        if self.found.contains(&error) {
            return;
        }
        if self.found.len() < MAX_ERRORS {
            self.found.push(error);
        } else {
            self.has_more = true;
        }
    }
}
