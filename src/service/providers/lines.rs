//! Cuts a log's download into lines, in bounded memory.

use reqwest::{Response, StatusCode};

use super::adapter::LogExtent;

/// The rest of a longer line is dropped.
pub const MAX_LINE_BYTES: usize = 8 * 1024;

/// Calls `on_line` with each line in the first `max_bytes` of a log, or of a range of it.
pub async fn read(
    mut response: Response,
    max_bytes: usize,
    on_line: &mut impl FnMut(&str),
) -> reqwest::Result<LogExtent> {
    let mut extent = LogExtent::Whole;
    let mut splitter = LineSplitter::default();
    if response.status() == StatusCode::PARTIAL_CONTENT {
        // A range starts in the middle of a line, and half a credential would not be masked.
        splitter.skip_first_line();
        extent = LogExtent::Partial;
    }
    let mut bytes_left = max_bytes;
    while let Some(chunk) = response.chunk().await? {
        if chunk.len() > bytes_left {
            splitter.feed(&chunk[..bytes_left], on_line);
            return Ok(LogExtent::Partial);
        }
        splitter.feed(&chunk, on_line);
        bytes_left -= chunk.len();
    }
    splitter.finish(on_line);
    Ok(extent)
}

#[derive(Default)]
struct LineSplitter {
    current: Vec<u8>,
    skips_current: bool,
}

impl LineSplitter {
    fn skip_first_line(&mut self) {
        self.skips_current = true;
    }

    fn feed(&mut self, chunk: &[u8], on_line: &mut impl FnMut(&str)) {
        for piece in chunk.split_inclusive(|byte| *byte == b'\n') {
            let room = MAX_LINE_BYTES - self.current.len();
            self.current.extend(&piece[..piece.len().min(room)]);
            if piece.ends_with(b"\n") {
                self.end_line(on_line);
            }
        }
    }

    /// Passes on a last line that has no line break.
    fn finish(mut self, on_line: &mut impl FnMut(&str)) {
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
