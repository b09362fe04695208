//! The make target that failed.

use std::sync::LazyLock;

use regex::Regex;

use super::mask::mask_and_shorten;
use super::text::regex;

const MAX_TARGET_BYTES: usize = 200;

/// `make[1]: *** [Makefile:2: deploy] Error 1`. Before version 4.2, make names no file and line.
static FAILED_TARGET: LazyLock<Regex> = LazyLock::new(|| {
    let recipe = r"\[(?:[^\]]*:[0-9]+: )?([^\]]+)\] ";
    let no_rule = r"No rule to make target [`']([^']+)'";
    regex(&format!(
        r"^g?make(?:\[([0-9]+)\])?: \*\*\* (?:{recipe}|{no_rule})"
    ))
});

#[derive(Default)]
pub struct Make {
    /// The innermost target of the last failure.
    pub target: Option<String>,
    /// How deeply the make that last reported a failure was nested.
    depth: u32,
}

impl Make {
    pub fn feed(&mut self, line: &str) {
        let Some(failure) = FAILED_TARGET.captures(line) else {
            return;
        };
        let depth = failure.get(1).and_then(|depth| depth.as_str().parse().ok());
        let depth = depth.unwrap_or(0);
        // Each outer make repeats the failure for its own target, which says less.
        let is_repeat = depth < self.depth;
        if !is_repeat && let Some(target) = failure.get(2).or(failure.get(3)) {
            self.target = Some(mask_and_shorten(target.as_str(), MAX_TARGET_BYTES));
        }
        self.depth = depth;
    }
}
