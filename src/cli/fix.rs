//! `bowsprit check --fix`: applies the fixes for errors to the working tree, and checks again.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use crate::checker::output::printable;
use crate::checker::patch::Patch;
use crate::checker::report::Report;
use crate::checker::source::Tree;

/// A fix can bring another error to light, as when it creates a missing account.
const MAX_ROUNDS: usize = 3;

/// Returns the report for the files as they are afterwards. What was done goes to standard error,
/// so that standard output stays in the format that was asked for.
pub fn apply(
    root: &Path,
    mut report: Report,
    check: &dyn Fn(&Tree) -> Result<Report>,
) -> Result<Report> {
    // Without a verdict, the check that follows could not tell whether a fix is right.
    if !report.failures.is_empty() {
        return Ok(report);
    }
    let mut commands = BTreeSet::new();
    let mut patch = Patch::for_errors(&report.findings, &Tree::of_directory(root)?);
    for _round in 0..MAX_ROUNDS {
        if patch.files.is_empty() {
            break;
        }
        write(root, &patch)?;
        let tree = Tree::of_directory(root)?;
        let next = check(&tree)?;
        if let Some(failure) = next.failures.first() {
            undo(root, &patch)?;
            say(&format!("took the fixes back, because with them {failure}"));
            return Ok(report);
        }
        for title in &patch.fixed {
            say(&format!("fixed: {title}"));
        }
        for path in patch.files.keys() {
            say(&format!("wrote {path}"));
        }
        commands.append(&mut patch.commands);
        report = next;
        patch = Patch::for_errors(&report.findings, &tree);
    }
    for left in &patch.left {
        say(&format!(
            "left to you: {}, because {}",
            left.title, left.why
        ));
    }
    for command in commands {
        say(&format!("now run {command}, and check again"));
    }
    Ok(report)
}

fn say(line: &str) {
    eprintln!("{}", printable(line));
}

fn write(root: &Path, patch: &Patch) -> Result<()> {
    for (path, file) in &patch.files {
        let path = root.join(path);
        let cannot_write = || format!("--fix cannot write {}", path.display());
        fs::create_dir_all(path.parent().unwrap_or(root)).with_context(cannot_write)?;
        fs::write(&path, &file.after).with_context(cannot_write)?;
    }
    Ok(())
}

fn undo(root: &Path, patch: &Patch) -> Result<()> {
    for (path, file) in &patch.files {
        let path = root.join(path);
        let undone = match &file.before {
            Some(before) => fs::write(&path, before),
            None => fs::remove_file(&path),
        };
        undone.with_context(|| format!("--fix cannot restore {}", path.display()))?;
    }
    Ok(())
}
