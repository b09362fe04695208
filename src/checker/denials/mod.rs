//! Finds the permission denials in a log, which it reads as a stream.
//!
//! One keyword search rules out nearly every line. The lines around a keyword are cleaned and
//! joined into a passage, so that a message is found however it was escaped, prefixed or wrapped.

mod assess;
mod audit;
mod clean;
mod denial;
mod escalation;
mod gke;
mod pattern;
#[cfg(test)]
mod tests;
mod wordings;

use std::collections::{HashSet, VecDeque};
use std::io::{self, BufRead, BufReader, Read};
use std::sync::LazyLock;

pub use assess::{Assessment, accounts, assess};
pub use denial::{Context, Denial};

use regex::Regex;

/// A wrapped message may have this many lines in a row without a keyword.
const NEARBY_LINES: usize = 8;
/// How much of each earlier line is remembered.
const REMEMBERED_BYTES: usize = 1024;
const READ_BYTES: usize = 64 << 10;
/// Longer lines are read in pieces, as if wrapped.
const LINE_BYTES: usize = 1 << 20;
/// A longer passage is searched and then cut, which bounds memory.
const PASSAGE_BYTES: usize = 256 << 10;
/// The longest message that is sure to be read whole.
const MESSAGE_BYTES: usize = 64 << 10;
/// After this many denials, only those of a new permission are kept. After twice as many, none are.
const MAX_DENIALS: usize = 5_000;

static KEYWORDS: LazyLock<Regex> = LazyLock::new(|| {
    let words = r"orbidden|signerName|\(user=|cannot|API group|RBAC|to grant|Verbs:|\[\]\}|unknown|\(get |allow access|ownerRef|forbid";
    Regex::new(words).expect("the pattern is valid")
});

/// The denials of one log.
#[derive(Debug, Default)]
pub struct Denials {
    /// Without repeats, in the order of the log.
    pub denials: Vec<Denial>,
    /// Whether there were too many to keep them all.
    pub truncated: bool,
}

/// Takes a log line by line, in bounded memory.
#[derive(Default)]
pub struct Reader {
    /// The most recent lines without a keyword. A wrapped message may have begun in them.
    recent: VecDeque<String>,
    prefixes: clean::Prefixes,
    passage: String,
    /// The length of the passage's start that was already searched, and is kept only as context.
    searched: usize,
    /// How many more lines join the passage, unless another keyword comes.
    lines_to_follow: usize,
    seen: HashSet<Denial>,
    seen_permissions: HashSet<Denial>,
    found: Denials,
}

impl Reader {
    /// Reads a whole log, which may have binary junk in it and lines of any length.
    pub fn read(input: impl Read) -> io::Result<Denials> {
        let mut input = BufReader::with_capacity(READ_BYTES, input);
        let mut reader = Self::default();
        let mut line = Vec::new();
        loop {
            line.clear();
            if input
                .by_ref()
                .take(LINE_BYTES as u64)
                .read_until(b'\n', &mut line)?
                == 0
            {
                return Ok(reader.finish());
            }
            // Denials are ASCII, so dropping zero bytes also makes the UTF-16 parts of a log readable.
            if line.contains(&0) {
                line.retain(|&byte| byte != 0);
            }
            // Checking for valid UTF-8 is much faster than the lossy conversion, and nearly all lines pass.
            match str::from_utf8(&line) {
                Ok(text) => reader.feed(text),
                Err(_) => reader.feed(&String::from_utf8_lossy(&line)),
            }
        }
    }

    /// Takes the next line, with or without its ending.
    pub fn feed(&mut self, line: &str) {
        if line.trim_start().is_empty() {
            return;
        }
        // A colour code may stand in the middle of a keyword.
        let without_colour;
        let line = if line.contains('\x1b') {
            without_colour = clean::without_colour(line);
            &*without_colour
        } else {
            line
        };
        if KEYWORDS.is_match(line) {
            if let Some(denial) = audit::denial(line) {
                self.close_passage();
                return self.keep(denial);
            }
            // While a passage is open, the recent lines are already in it.
            let is_open = self.lines_to_follow > 0;
            while let Some(earlier) = self.recent.pop_front() {
                if !is_open {
                    self.append(&earlier);
                }
            }
            self.append(line);
            self.lines_to_follow = NEARBY_LINES;
        } else if self.lines_to_follow > 0 {
            self.append(line);
            // The end of one passage may be the start of the next message.
            self.remember(line);
            self.lines_to_follow -= 1;
            if self.lines_to_follow == 0 {
                self.close_passage();
            }
        } else {
            self.remember(line);
        }
    }

    /// The denials in the lines so far. A message that is wrapped around this point is lost.
    #[cfg(feature = "service")]
    pub fn found_so_far(&mut self) -> &[Denial] {
        self.close_passage();
        &self.found.denials
    }

    pub fn finish(mut self) -> Denials {
        self.close_passage();
        self.found
    }

    fn remember(&mut self, line: &str) {
        let reused = if self.recent.len() == NEARBY_LINES {
            self.recent.pop_front()
        } else {
            None
        };
        let mut text = reused.unwrap_or_default();
        text.clear();
        text.push_str(pattern::last_bytes(line, REMEMBERED_BYTES));
        self.recent.push_back(text);
    }

    fn append(&mut self, line: &str) {
        // A JSON record is kept whole if its keyword is in another field than the usual one.
        let inner = clean::without_envelope(line)
            .filter(|inner| KEYWORDS.is_match(inner) || !KEYWORDS.is_match(line));
        let plain = clean::without_colour(inner.as_deref().unwrap_or(line));
        clean::unescape_into(&mut self.passage, self.prefixes.strip(&plain));
        if self.passage.len() > PASSAGE_BYTES {
            let end = self.passage.len() - MESSAGE_BYTES;
            self.search(end);
            let dropped = self
                .passage
                .floor_char_boundary(end - wordings::CONTEXT_BYTES);
            self.passage.drain(..dropped);
            self.searched = end - dropped;
        }
    }

    fn close_passage(&mut self) {
        self.lines_to_follow = 0;
        if !self.passage.is_empty() {
            self.search(self.passage.len());
            self.passage.clear();
            self.searched = 0;
        }
    }

    /// Keeps the denials of the messages that start before `end`.
    fn search(&mut self, end: usize) {
        for message in wordings::messages(&self.passage) {
            if (self.searched..end).contains(&message.span.start) {
                for denial in message.denials {
                    self.keep(denial);
                }
            }
        }
    }

    fn keep(&mut self, denial: Denial) {
        if !denial.is_plausible() || self.seen.contains(&denial) {
            return;
        }
        let permission = Denial {
            namespace: None,
            name: None,
            ..denial.clone()
        };
        let limit = if self.seen_permissions.contains(&permission) {
            MAX_DENIALS
        } else {
            2 * MAX_DENIALS
        };
        if self.seen.len() >= limit {
            self.found.truncated = true;
            return;
        }
        self.seen_permissions.insert(permission);
        self.seen.insert(denial.clone());
        self.found.denials.push(denial);
    }
}
