//! Turns the paths on the command line into files of the repository, or reads them from outside it.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::checker::package::{Chart, Document, File, KUSTOMIZATION_FILES, is_manifest};
use crate::checker::source::path::shown;
use crate::checker::source::{Checkout, Tree, text_of};

const MAX_BYTES: u64 = 64 << 20;

/// Finds a chart from the repository's `root`, or else from the working directory.
pub fn locate_chart(root: &Path, chart: &Path) -> Result<Chart> {
    let candidates = [root.join(chart), chart.to_owned()];
    for path in &candidates {
        if let Some(inside) = path_inside(root, path) {
            return Ok(Chart::at(&inside));
        }
    }
    for path in &candidates {
        if path.is_dir() && !passes_through(root, path) {
            return chart_in_other_checkout(root, path);
        }
    }
    // The check will report what is wrong with this path.
    Ok(Chart::at(&chart.to_string_lossy()))
}

/// Whether `path` goes into the repository after its last `..`. If such a path ends outside, it
/// follows a link of the repository, and a pull request may have put that link there.
fn passes_through(root: &Path, path: &Path) -> bool {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    for ancestor in absolute.ancestors() {
        if path_inside(root, ancestor).is_some() {
            return true;
        }
        if ancestor.ends_with("..") {
            break;
        }
    }
    false
}

/// The chart's whole git checkout is opened, since its links and `file://` dependencies may lead
/// anywhere in it.
fn chart_in_other_checkout(root: &Path, chart: &Path) -> Result<Chart> {
    let chart = chart.canonicalize()?;
    let git_root = chart.ancestors().find(|path| path.join(".git").exists());
    let top = git_root.unwrap_or(&chart);
    let directory = chart.strip_prefix(top)?.to_string_lossy();
    Ok(Chart::in_checkout(Checkout::open(top, root)?, &directory))
}

/// Finds a kustomization or a bundle from the repository's `root`, or else from the working directory.
pub fn locate_inside(root: &Path, path: &Path) -> Result<String> {
    for candidate in [root.join(path), path.to_owned()] {
        if let Some(inside) = path_inside(root, &candidate) {
            return Ok(inside);
        }
    }
    ensure!(
        !path.exists() || passes_through(root, path),
        "{} is outside the repository; check its own repository, with --source for the code",
        path.display()
    );
    // The check will report what is wrong with this path.
    Ok(path.to_string_lossy().into_owned())
}

pub fn is_kustomization(path: &Path) -> bool {
    let mut names = KUSTOMIZATION_FILES.iter();
    names.any(|name| path.ends_with(name) || path.join(name).is_file())
}

/// The directory that stands for the repository of `package`, for a command that is not given one:
/// the working directory, or else the package's git checkout, or else the package itself.
pub fn root_for(package: &Path) -> Result<PathBuf> {
    let here = Path::new(".");
    if !package.exists() || passes_through(here, package) {
        return Ok(here.to_owned());
    }
    let package = package.canonicalize()?;
    let mut directories = package.ancestors().filter(|path| path.is_dir());
    let own = directories.clone().next().unwrap_or(here);
    let git_root = directories.find(|path| path.join(".git").exists());
    Ok(git_root.unwrap_or(own).to_owned())
}

/// Finds each path from the working directory, or else from the repository's `root`. A directory,
/// like a chart, is looked for in `root` first.
pub fn locate_files(root: &Path, paths: &[PathBuf]) -> Result<Vec<File>> {
    let mut files = Vec::new();
    for path in paths {
        let from_root = root.join(path);
        let prefers_root = from_root.is_dir() || (!path.exists() && from_root.exists());
        let path = if path != "-" && prefers_root {
            &from_root
        } else {
            path
        };
        // A pipe has to be read now, wherever it is.
        if (path.is_file() || path.is_dir())
            && let Some(inside) = path_inside(root, path)
        {
            files.push(File::InRepository(inside));
        } else {
            files.extend(read(path)?.into_iter().map(File::External));
        }
    }
    Ok(files)
}

/// The path from `root` to `path`, if that exists and lies inside `root`.
pub fn path_inside(root: &Path, path: &Path) -> Option<String> {
    let (root, path) = (root.canonicalize().ok()?, path.canonicalize().ok()?);
    let inside = path.strip_prefix(root).ok()?.to_str()?;
    Some(shown(inside).to_owned())
}

pub fn read_all(paths: &[PathBuf]) -> Result<Vec<Document>> {
    let mut documents = Vec::new();
    for path in paths {
        documents.extend(read(path)?);
    }
    Ok(documents)
}

/// Reads a file, standard input, or the YAML and JSON files under a directory.
fn read(path: &Path) -> Result<Vec<Document>> {
    if path.is_dir() {
        let files: Vec<_> = Tree::of_directory(path)?
            .files()
            .filter(|(name, _)| is_manifest(name))
            .map(|(name, _)| path.join(name))
            .collect();
        ensure!(
            !files.is_empty(),
            "{} has no YAML or JSON files",
            path.display()
        );
        return read_all(&files);
    }
    let name = if path == "-" {
        "standard input".to_owned()
    } else {
        path.display().to_string()
    };
    let mut bytes = Vec::new();
    open(path)?
        .take(MAX_BYTES + 1)
        .read_to_end(&mut bytes)
        .with_context(|| format!("cannot read {name}"))?;
    ensure!(
        bytes.len() as u64 <= MAX_BYTES,
        "{name} is larger than {} MiB",
        MAX_BYTES >> 20
    );
    let text = text_of(&bytes);
    Ok(vec![Document { name, text }])
}

/// Opens a file, or standard input for `-`.
pub fn open(path: &Path) -> Result<Box<dyn Read>> {
    if path == "-" {
        return Ok(Box::new(std::io::stdin()));
    }
    let file = std::fs::File::open(path);
    let file = file.with_context(|| format!("cannot read {}", path.display()))?;
    Ok(Box::new(file))
}
