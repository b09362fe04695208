//! Reads the cause of a failure from a build's log, as it streams past. No I/O.

pub mod explanation;
mod go_tests;
mod mask;
mod output;
mod source_errors;
pub mod steps;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::sync::LazyLock;

use explanation::Cause;
pub use mask::mask;
use output::Output;
use regex::Regex;

use crate::checker::denials;

/// Takes a whole build's log line by line, in bounded memory.
pub struct Reader {
    /// The steps to blame, by their index.
    blamed: Vec<(usize, String, Output)>,
    /// Lines of no step, which are all lines in a build of one step or with none to blame.
    rest: Output,
    denials: denials::Reader,
}

impl Reader {
    pub fn new(blamed: impl IntoIterator<Item = (usize, String)>) -> Self {
        Self {
            blamed: blamed
                .into_iter()
                .map(|(index, name)| (index, name, Output::default()))
                .collect(),
            rest: Output::default(),
            denials: denials::Reader::default(),
        }
    }

    pub fn feed(&mut self, line: &str) {
        let (step, text) = without_step(line);
        self.denials.feed(text);
        let output = match step {
            None if text.starts_with("Starting Step #") || text.starts_with("Finished Step #") => {
                None
            }
            Some(step) if !self.blamed.is_empty() => self
                .blamed
                .iter_mut()
                .find(|(index, ..)| *index == step)
                .map(|(.., output)| output),
            _ => Some(&mut self.rest),
        };
        if let Some(output) = output {
            output.feed(&as_displayed(text));
        }
    }

    /// One cause for each step to blame, in their order, or one for the whole log.
    pub fn finish(mut self) -> (Vec<Cause>, Vec<denials::Denial>) {
        match self.blamed.first_mut() {
            None => self.blamed.push((0, String::new(), self.rest)),
            Some((.., first)) if first.is_empty() => *first = self.rest,
            Some(_) => {}
        }
        let causes = self
            .blamed
            .into_iter()
            .map(|(_, step, output)| output.finish(step));
        (causes.collect(), self.denials.finish().denials)
    }
}

/// Splits `Step #3 - "id": text` and `Step #3: text`.
fn without_step(line: &str) -> (Option<usize>, &str) {
    let split = || {
        let rest = line.strip_prefix("Step #")?;
        let (number, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
        let text = match rest.strip_prefix(" - \"") {
            Some(named) => named.split_once("\":")?.1,
            None => rest.strip_prefix(':')?,
        };
        Some((
            Some(number.parse().ok()?),
            text.strip_prefix(' ').unwrap_or(text),
        ))
    };
    split().unwrap_or((None, line))
}

/// The line as a terminal would leave it: without colours, and without what a `\r` overwrote.
fn as_displayed(line: &str) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\x1b\[[0-9;?]*[ -/]*[@-~]"));
    let line = line.trim_end().rsplit('\r').next().unwrap_or_default();
    if line.contains('\x1b') {
        ESCAPE.replace_all(line, "")
    } else {
        line.into()
    }
}

/// Log text that is fit to keep: masked first, since a cut could hide a credential's shape.
fn kept(text: &str, max_bytes: usize) -> String {
    let mut text = mask(text);
    if text.len() > max_bytes {
        text.truncate(text.floor_char_boundary(max_bytes));
        text.push('…');
    }
    text
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}
