//! What compilers and linters say of a line of source.

use std::sync::LazyLock;

use regex::Regex;

use super::explanation::SourceError;
use super::{kept, pattern};

const MAX_KEPT: usize = 20;
const PATH_BYTES: usize = 200;
const MESSAGE_BYTES: usize = 240;

/// Programs log `file.go:12: text` too, so without a column it must say `error` or name its linter.
static LOCATED: LazyLock<[Regex; 3]> = LazyLock::new(|| {
    let path = r"^(?:vet: )?([A-Za-z0-9_./@+-]+\.[A-Za-z][A-Za-z0-9]{0,5})";
    [
        r":([0-9]+):[0-9]+: (.+)",
        r":([0-9]+): (error: .+|.+ \([a-z][a-z0-9_]+\))$",
        r"\(([0-9]+),[0-9]+\): (error .+)",
    ]
    .map(|rest| pattern(&format!("{path}{rest}")))
});
static RUST_ERROR: LazyLock<Regex> = LazyLock::new(|| pattern(r"^error(?:\[E[0-9]+\])?: (.+)"));
static RUST_PLACE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^ +--> (\S+?):([0-9]+):[0-9]+"));

#[derive(Default)]
pub struct SourceErrors {
    pub found: Vec<SourceError>,
    pub more: bool,
    /// rustc gives the place on the line after the message.
    awaiting_place: Option<String>,
}

impl SourceErrors {
    pub fn feed(&mut self, line: &str) {
        if self.more {
            return;
        }
        if let Some(message) = self.awaiting_place.take()
            && let Some(place) = RUST_PLACE.captures(line)
        {
            self.keep(&place[1], &place[2], &message);
        } else if let Some(error) = LOCATED.iter().find_map(|form| form.captures(line)) {
            self.keep(&error[1], &error[2], &error[3]);
        } else if let Some(error) = RUST_ERROR.captures(line) {
            self.awaiting_place = Some(error[1].to_owned());
        }
    }

    fn keep(&mut self, path: &str, line: &str, message: &str) {
        let is_remark = message.starts_with("warning: ") || message.starts_with("note: ");
        let Some(line) = line.parse().ok().filter(|_| !is_remark) else {
            return;
        };
        let path = kept(path.trim_start_matches("./"), PATH_BYTES);
        let error = SourceError {
            path,
            line,
            message: kept(message, MESSAGE_BYTES),
        };
        if !self.found.contains(&error) {
            self.more = self.found.len() == MAX_KEPT;
            self.found.extend((!self.more).then_some(error));
        }
    }
}
