//! Traces the lines of rendered text back to the file that they came from.

use super::model::Object;

/// Maps the lines of the text that is being read to those of the file that it was rendered from.
pub trait LineMap {
    /// Prepares for questions about `object`, which is written on `lines`.
    fn begin_object(&mut self, _object: &Object, _lines: &[&str], _first_line: u32) {}
    /// The file's line that gave `line`, or the nearest one before it.
    fn source_line(&self, line: u32) -> Option<u32>;
    /// The file's line that gave `line`, only if it has exactly the same text.
    fn identical_source_line(&self, line: u32) -> Option<u32>;
}

/// For a file that is read as it is.
pub struct SameLines;

impl LineMap for SameLines {
    fn source_line(&self, line: u32) -> Option<u32> {
        Some(line)
    }

    fn identical_source_line(&self, line: u32) -> Option<u32> {
        Some(line)
    }
}
