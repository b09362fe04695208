//! With `--source`, reads each chart's code from the git tag that the chart names.

use std::path::Path;

use anyhow::Result;

use crate::checker::check::{Checker, Input, Overrides};
use crate::checker::output::printable;
use crate::checker::source::{Checkout, Git, Tree};

/// `directory` is that of `--source`. Where it is no git checkout, or lacks the tag, its files are
/// read as they are.
pub fn use_tags(
    checker: &Checker,
    input: &Input<'_>,
    overrides: &mut Overrides,
    directory: &Path,
) -> Result<()> {
    let Some(path) = overrides.source.as_ref().map(|source| source.path.clone()) else {
        return Ok(());
    };
    if !directory.join(".git").exists() {
        return Ok(());
    }
    let git = Git::at(directory);
    let open = |tag: &str| {
        let Ok(commit) = git.commit(&format!("refs/tags/{tag}")) else {
            return Ok(None);
        };
        Ok(Some(Checkout {
            tree: Tree::of_commit(&git, &commit)?,
            path: path.clone(),
        }))
    };
    let real = directory.canonicalize()?;
    let project = real.file_name().unwrap_or_default().to_string_lossy();
    for wanted in checker.wanted_tags(input, overrides, |_| Some(project.to_string()))? {
        let package = printable(&wanted.package);
        let resolution = wanted.resolve(&path, open)?;
        if let Some(tag) = &resolution.tag {
            eprintln!("note: {package} is checked against the tag {tag} of {path}");
        }
        if let Some(mut entry) = resolution.unchecked {
            if resolution.code.is_none() {
                entry.why += ", so its files were read as they are";
            }
            overrides.unchecked.push(entry);
        }
        overrides.released.extend(resolution.code);
    }
    Ok(())
}
