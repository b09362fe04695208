//! Limits how much text is read for one package. A script can name itself, or one file many times.

use std::cell::Cell;

const TOTAL_BYTES: usize = 8 << 20;
/// What even the shortest text costs, which limits how many are read.
const MIN_COST: usize = 4 << 10;

pub struct Budget {
    bytes_left: Cell<usize>,
}

impl Default for Budget {
    fn default() -> Self {
        Self {
            bytes_left: Cell::new(TOTAL_BYTES),
        }
    }
}

impl Budget {
    /// Returns whether a text of this length may be read.
    pub fn spend(&self, bytes: usize) -> bool {
        let Some(left) = self.bytes_left.get().checked_sub(bytes.max(MIN_COST)) else {
            return false;
        };
        self.bytes_left.set(left);
        true
    }
}
