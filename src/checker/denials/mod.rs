//! Finds the permission denials in a log, as it streams past.
//!
//! Nearly every line is dismissed by one search. Those around a suspect line are cleaned and joined
//! into a passage, so that a message is found however it was escaped, prefixed or wrapped.

mod assess;
mod audit;
mod clean;
mod denial;
mod escalation;
mod pattern;
#[cfg(test)]
mod tests;
mod wordings;

use std::collections::{HashSet, VecDeque};
use std::io::{self, BufRead, Read};
use std::sync::LazyLock;

pub use assess::{Assessment, accounts, assess};
pub use denial::{Context, Denial};
use regex::Regex;

/// How many lines a wrapped message may run on for without a telling word.
const NEARBY_LINES: usize = 8;
/// How much of each earlier line is remembered.
const REMEMBERED_BYTES: usize = 1024;
/// Longer lines are read in pieces, as if wrapped.
const LINE_BYTES: usize = 1 << 20;
const PASSAGE_BYTES: usize = 256 << 10;
/// The longest message that is sure to be read whole.
const MESSAGE_BYTES: usize = 64 << 10;
/// Past this many, only denials of a new permission are kept; past twice as many, none.
const DENIALS: usize = 5_000;

static SUSPECT: LazyLock<Regex> = LazyLock::new(|| {
    let words = r"orbidden|signerName|\(user=|cannot|API group|RBAC|to grant|Verbs:|\[\]\}|unknown|\(get |allow access|ownerRef|forbid";
    Regex::new(words).expect("the pattern is valid")
});

/// What a log held.
#[derive(Debug, Default)]
pub struct Denials {
    /// Each distinct one once, in the order of the log.
    pub denials: Vec<Denial>,
    /// Whether there were too many to keep them all.
    pub truncated: bool,
}

/// Takes a log line by line, in bounded memory.
#[derive(Default)]
pub struct Reader {
    /// The latest lines since a suspect one.
    recent: VecDeque<String>,
    prefixes: clean::Prefixes,
    passage: String,
    /// How much of the passage is there only as context for the rest.
    searched: usize,
    lines_to_follow: usize,
    seen: HashSet<Denial>,
    seen_permissions: HashSet<Denial>,
    found: Denials,
}

impl Reader {
    /// Reads a whole log, whatever its encoding and the length of its lines.
    pub fn read(mut input: impl BufRead) -> io::Result<Denials> {
        let mut reader = Self::default();
        let mut line = Vec::new();
        while input
            .by_ref()
            .take(LINE_BYTES as u64)
            .read_until(b'\n', &mut line)?
            > 0
        {
            // Denials are ASCII, and in UTF-16 that is ASCII with zeros between.
            if line.contains(&0) {
                line.retain(|&byte| byte != 0);
            }
            match str::from_utf8(&line) {
                Ok(text) => reader.feed(text),
                Err(_) => reader.feed(&String::from_utf8_lossy(&line)),
            }
            line.clear();
        }
        Ok(reader.finish())
    }

    /// Takes the next line, with or without its ending.
    pub fn feed(&mut self, line: &str) {
        if line.trim_start().is_empty() {
            return;
        }
        // A colour may begin in the middle of a telling word.
        let line = &*if line.contains('\x1b') {
            clean::without_colour(line)
        } else {
            line.into()
        };
        if SUSPECT.is_match(line) {
            if let Some(denial) = audit::denial(line) {
                self.close_passage();
                return self.keep(denial);
            }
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
        text.push_str(
            &line[line.ceil_char_boundary(line.len().saturating_sub(REMEMBERED_BYTES))..],
        );
        self.recent.push_back(text);
    }

    fn append(&mut self, line: &str) {
        // The message may be in another of the record's fields.
        let inner = clean::without_envelope(line)
            .filter(|it| SUSPECT.is_match(it) || !SUSPECT.is_match(line));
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
                message
                    .denials
                    .into_iter()
                    .for_each(|denial| self.keep(denial));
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
        let room = if self.seen_permissions.contains(&permission) {
            DENIALS
        } else {
            2 * DENIALS
        };
        if self.seen.len() >= room {
            self.found.truncated = true;
            return;
        }
        self.seen_permissions.insert(permission);
        self.seen.insert(denial.clone());
        self.found.denials.push(denial);
    }
}
