//! The lines of a Cloud Build log.

use crate::service::model::LogLine;

/// The rest of a longer line is dropped.
pub const MAX_LINE_BYTES: usize = 8 * 1024;

/// Reads which step printed `line`. Returns `None` for the lines that mark a step's start and end.
pub fn parse(line: &str) -> Option<LogLine<'_>> {
    if line.starts_with("Starting Step #") || line.starts_with("Finished Step #") {
        return None;
    }
    let without_a_step = LogLine {
        step: None,
        text: line,
    };
    Some(parse_with_prefix(line).unwrap_or(without_a_step))
}

/// Reads `Step #3 - "id": text` and `Step #3: text`.
fn parse_with_prefix(line: &str) -> Option<LogLine<'_>> {
    let rest = line.strip_prefix("Step #")?;
    let number_end = rest.find(|c: char| !c.is_ascii_digit())?;
    let (number, rest) = rest.split_at(number_end);
    let text = match rest.strip_prefix(" - \"") {
        Some(id_and_text) => id_and_text.split_once("\":")?.1,
        None => rest.strip_prefix(':')?,
    };
    Some(LogLine {
        step: Some(number.parse().ok()?),
        text: text.strip_prefix(' ').unwrap_or(text),
    })
}

/// Cuts the chunks of a download into lines, in bounded memory.
#[derive(Default)]
pub struct LineSplitter {
    current: Vec<u8>,
    skips_current: bool,
}

impl LineSplitter {
    pub fn skip_first_line(&mut self) {
        self.skips_current = true;
    }

    pub fn feed(&mut self, chunk: &[u8], on_line: &mut impl FnMut(&str)) {
        for piece in chunk.split_inclusive(|byte| *byte == b'\n') {
            let room = MAX_LINE_BYTES - self.current.len();
            self.current.extend(&piece[..piece.len().min(room)]);
            if piece.ends_with(b"\n") {
                self.end_line(on_line);
            }
        }
    }

    /// Passes on a last line that has no line break.
    pub fn finish(mut self, on_line: &mut impl FnMut(&str)) {
        if !self.current.is_empty() {
            self.end_line(on_line);
        }
    }

    fn end_line(&mut self, on_line: &mut impl FnMut(&str)) {
        if !self.skips_current {
            on_line(String::from_utf8_lossy(&self.current).trim_end_matches(['\r', '\n']));
        }
        self.skips_current = false;
        self.current.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prefix_names_the_step() {
        for (line, step, text) in [
            ("Step #2 - \"e2e\": FAIL", Some(2), "FAIL"),
            ("Step #12:   indented", Some(12), "  indented"),
            ("Step #x: FAIL", None, "Step #x: FAIL"),
            ("PUSH", None, "PUSH"),
        ] {
            assert_eq!(parse(line), Some(LogLine { step, text }));
        }
        assert_eq!(parse("Starting Step #2 - \"e2e\""), None);
    }

    #[test]
    fn joins_chunks_and_caps_lines() {
        let mut splitter = LineSplitter::default();
        splitter.skip_first_line();
        let mut lines = Vec::new();
        for chunk in ["half\non", "e\r\n", &"x".repeat(MAX_LINE_BYTES * 2), "\n"] {
            splitter.feed(chunk.as_bytes(), &mut |line| lines.push(line.to_owned()));
        }
        assert_eq!(lines, ["one".to_owned(), "x".repeat(MAX_LINE_BYTES)]);
    }
}
