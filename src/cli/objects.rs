//! The flags that say where Kubernetes objects come from, for every subcommand that reads them.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::builder::NonEmptyStringValueParser;

use crate::checker::check::{Checker, File, Input, Overrides, is_manifest};
use crate::checker::package::{self, Document, Manifests};
use crate::checker::source::{Tree, text_of};

const MAX_BYTES: u64 = 64 << 20;

#[derive(clap::Args)]
pub struct ObjectArgs {
    /// The chart's directory
    #[arg(long, value_name = "PATH")]
    pub chart: Option<PathBuf>,
    /// Ready YAML or JSON in place of a chart: a file, a directory, or - for standard input
    #[arg(long, value_name = "PATH", conflicts_with_all = ["chart", "set", "values"])]
    pub manifests: Vec<PathBuf>,
    /// Objects that exist before the chart is installed
    #[arg(long, value_name = "PATH")]
    pub cluster: Vec<PathBuf>,
    /// The release's name [default: the chart's name]
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    release: Option<String>,
    /// Set a value, as helm does
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// A file of values
    #[arg(short = 'f', long, value_name = "FILE")]
    values: Vec<PathBuf>,
    /// The Kubernetes version that the chart sees [default: 1.34.0]
    #[arg(long, value_name = "VERSION")]
    kube_version: Option<String>,
    /// An API that the chart sees, as in route.openshift.io/v1
    #[arg(long, value_name = "GROUP/VERSION", value_delimiter = ',')]
    api_versions: Vec<String>,
    /// Fetch the chart's dependencies from repositories under this URL
    #[arg(long, value_name = "URL")]
    pub allow_repository: Vec<String>,
}

impl ObjectArgs {
    /// Whether the flags name any objects.
    pub fn is_given(&self) -> bool {
        self.chart.is_some() || !self.manifests.is_empty() || !self.cluster.is_empty()
    }

    pub fn reads_standard_input(&self) -> bool {
        [&self.manifests, &self.cluster, &self.values]
            .into_iter()
            .flatten()
            .any(|path| path == "-")
    }

    /// The objects that the flags name, if any. `namespace` is the release's.
    pub fn load(&self, namespace: Option<&str>) -> Result<Manifests> {
        let Some(chart) = &self.chart else {
            let mut manifests = package::parse(&read_all(&self.cluster)?, "default")?;
            manifests.extend(package::parse(
                &read_all(&self.manifests)?,
                namespace.unwrap_or("default"),
            )?);
            return Ok(manifests);
        };
        // The working directory stands for the repository if the chart is in it.
        let outside = chart.is_dir() && within(Path::new("."), chart).is_none();
        let root = if outside {
            chart.canonicalize()?
        } else {
            PathBuf::from(".")
        };
        let mut overrides = self.overrides(&root, namespace)?;
        if outside {
            overrides.chart = Some(".".into());
        }
        let head = &Tree::of_directory(&root)?;
        let input = Input {
            head,
            base: None,
            base_tip: None,
            fallback: None,
            dependency_repositories: &self.allow_repository,
        };
        Checker::new(None).manifests(&input, &overrides)
    }

    /// The flags, for a check of the repository at `root`.
    pub fn overrides(&self, root: &Path, namespace: Option<&str>) -> Result<Overrides> {
        let files = |paths: &[PathBuf]| -> Result<Vec<File>> {
            Ok(paths
                .iter()
                .map(|path| locate(root, path))
                .collect::<Result<Vec<_>>>()?
                .concat())
        };
        let chart = self.chart.as_ref().map(|chart| {
            within(root, &root.join(chart))
                .or_else(|| within(root, chart))
                .unwrap_or_else(|| chart.display().to_string())
        });
        Ok(Overrides {
            chart,
            manifests: files(&self.manifests)?,
            cluster: files(&self.cluster)?,
            values: files(&self.values)?,
            release: self.release.clone(),
            namespace: namespace.map(str::to_owned),
            set: self.set.clone(),
            kube_version: self.kube_version.clone(),
            api_versions: self.api_versions.clone(),
            ..Overrides::default()
        })
    }
}

/// Finds `path` from the working directory, or else from `root`.
pub fn locate(root: &Path, path: &Path) -> Result<Vec<File>> {
    let path = if path == "-" || path.exists() || !root.join(path).exists() {
        path
    } else {
        &root.join(path)
    };
    match within(root, path).filter(|_| path.is_file() || path.is_dir()) {
        Some(inside) => Ok(vec![File::InTree(inside)]),
        None => Ok(read(path)?.into_iter().map(File::Given).collect()),
    }
}

fn within(root: &Path, path: &Path) -> Option<String> {
    let path = path.canonicalize().ok()?;
    let inside = path
        .strip_prefix(root.canonicalize().ok()?)
        .ok()?
        .to_str()?;
    Some(if inside.is_empty() { "." } else { inside }.to_owned())
}

fn read_all(paths: &[PathBuf]) -> Result<Vec<Document>> {
    Ok(paths
        .iter()
        .map(|path| read(path))
        .collect::<Result<Vec<_>>>()?
        .concat())
}

/// A file, standard input, or the YAML and JSON files under a directory.
fn read(path: &Path) -> Result<Vec<Document>> {
    if path.is_dir() {
        let tree = Tree::of_directory(path)?;
        let files: Vec<_> = tree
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
    Ok(vec![Document {
        name,
        text: text_of(&bytes),
    }])
}

/// A file, or standard input for `-`.
pub fn open(path: &Path) -> Result<Box<dyn Read>> {
    if path == "-" {
        return Ok(Box::new(std::io::stdin()));
    }
    Ok(Box::new(std::fs::File::open(path).with_context(|| {
        format!("cannot read {}", path.display())
    })?))
}
