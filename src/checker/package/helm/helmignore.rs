//! A chart's `.helmignore`, which keeps files out of the copy and so out of its size limits.

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::checker::package::files::read_text;
use crate::checker::source::Tree;
use crate::checker::source::path::{directory, join};

const FILE: &str = ".helmignore";
const MAX_PATTERNS: usize = 1000;
/// We read these ourselves, whatever helm does with them.
const ALWAYS_KEPT: [&str; 3] = [FILE, "Chart.lock", "requirements.lock"];

pub struct HelmIgnore(Gitignore);

impl HelmIgnore {
    /// Helm's patterns are a part of git's, except that `!` and braces mean something else. Lines
    /// with those are left to helm, which applies the file to the copy again.
    pub fn of_chart(tree: &Tree, chart_directory: &str) -> Self {
        let text = read_text(tree, &join(chart_directory, FILE)).unwrap_or_default();
        let mut builder = GitignoreBuilder::new(".");
        for line in text.lines().map(str::trim).take(MAX_PATTERNS) {
            if !line.starts_with('!') && !line.contains('{') {
                // Helm reports a malformed pattern.
                let _ = builder.add_line(None, line);
            }
        }
        Self(builder.build().unwrap_or_else(|_| Gitignore::empty()))
    }

    /// `path` is from the chart's directory.
    pub fn excludes(&self, path: &str) -> bool {
        let is_ci_values = directory(path) == "ci" && path.ends_with(".yaml");
        if is_ci_values || ALWAYS_KEPT.contains(&path) {
            return false;
        }
        self.0.matched_path_or_any_parents(path, false).is_ignore()
    }
}
