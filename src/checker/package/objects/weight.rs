//! Estimates the memory that objects take once they are read, so that a check can stay within a limit.

use super::yaml::{Invalid, Node};

/// About 60,000 roles and bindings of the usual size.
const MAX_BYTES: usize = 256 << 20;
/// Kubernetes stores no object of over 1.5 MiB, which is too little for this many values.
const MAX_VALUES_IN_OBJECT: usize = 400_000;
const BYTES_PER_OBJECT: usize = 1024;
const BYTES_PER_VALUE: usize = 100;

/// The estimate for all the objects that one reader has seen.
#[derive(Default)]
pub struct Weight {
    pub bytes: usize,
}

impl Weight {
    /// Counts an object's kind, name and place, which are always kept.
    pub fn add_header(&mut self, object: &Node<'_>) -> Result<(), Invalid> {
        let mut bytes = BYTES_PER_OBJECT;
        for path in ["apiVersion", "kind", "metadata.namespace", "metadata.name"] {
            bytes += object.at(path).text().len();
        }
        self.add(bytes, object)
    }

    /// Counts short values that are kept of `object`.
    pub fn add_values(&mut self, count: usize, object: &Node<'_>) -> Result<(), Invalid> {
        self.add(count * BYTES_PER_VALUE, object)
    }

    /// Counts a part of an object whose content is kept. Call it before the content is copied.
    pub fn add_content(&mut self, node: &Node<'_>) -> Result<(), Invalid> {
        let size = node.size();
        if size.values > MAX_VALUES_IN_OBJECT {
            return Err(Invalid {
                line: node.line,
                why: format!(
                    "this object holds more than {MAX_VALUES_IN_OBJECT} values, which is more than \
                     Kubernetes can store"
                ),
            });
        }
        self.add(size.text_bytes + size.values * BYTES_PER_VALUE, node)
    }

    fn add(&mut self, bytes: usize, node: &Node<'_>) -> Result<(), Invalid> {
        self.bytes += bytes;
        if self.bytes > MAX_BYTES {
            return Err(Invalid {
                line: node.line,
                why: format!(
                    "the objects up to here would take more than {} MiB of memory; leave out those \
                     that have nothing to do with RBAC",
                    MAX_BYTES >> 20
                ),
            });
        }
        Ok(())
    }
}
