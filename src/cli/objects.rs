//! The flags that say where Kubernetes objects come from, for every subcommand that reads them.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::builder::NonEmptyStringValueParser;

use super::paths::{
    is_kustomization, locate_chart, locate_files, locate_inside, path_inside, read_all, root_for,
};
use crate::checker::check::{self, Checker, Input, Overrides};
use crate::checker::package::{
    self, Bundle, Chart, File, Kustomization, Manifests, Package, PlainManifests,
};
use crate::checker::source::Tree;

#[derive(clap::Args)]
pub struct ObjectArgs {
    /// The chart's directory
    #[arg(long, value_name = "PATH")]
    pub chart: Option<PathBuf>,
    /// A kustomization's directory, in place of a chart
    #[arg(long, value_name = "PATH", conflicts_with_all = ["chart", "bundle", "manifests", "set", "values"])]
    kustomize: Option<PathBuf>,
    /// An OLM bundle's directory, or its manifests, in place of a chart
    #[arg(long, value_name = "PATH", conflicts_with_all = ["chart", "manifests", "set", "values"])]
    bundle: Option<PathBuf>,
    /// Plain YAML or JSON in place of a chart: a file, a directory, or - for standard input
    #[arg(long, value_name = "PATH", conflicts_with_all = ["chart", "set", "values"])]
    pub manifests: Vec<PathBuf>,
    /// Objects that exist before the chart is installed
    #[arg(long, value_name = "PATH")]
    pub cluster: Vec<PathBuf>,
    /// The release's name [default: the chart's name]
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    pub release: Option<String>,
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
    allow_repository: Vec<String>,
    /// Read the settings from this file instead of .bowsprit.toml
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

/// The objects of the charts that were found in the working directory.
pub struct Discovered {
    pub charts: Vec<String>,
    pub manifests: Manifests,
    /// The release's namespace, unless the charts have different ones.
    pub namespace: Option<String>,
}

impl ObjectArgs {
    /// Whether the flags name any objects.
    pub fn is_given(&self) -> bool {
        self.chart.is_some()
            || self.folder().is_some()
            || !self.manifests.is_empty()
            || !self.cluster.is_empty()
    }

    pub fn reads_standard_input(&self) -> bool {
        [&self.manifests, &self.cluster, &self.values]
            .into_iter()
            .flatten()
            .any(|path| path == "-")
    }

    /// The objects that the flags name, if any. `namespace` is the release's.
    pub fn load(&self, namespace: Option<&str>) -> Result<Manifests> {
        if let Some(folder) = self.folder() {
            let root = root_for(folder)?;
            let head = Tree::of_directory(&root)?;
            let overrides = self.overrides(&root, namespace)?;
            return Checker::new(None).manifests(&self.input(&head), &overrides);
        }
        let Some(chart) = &self.chart else {
            let namespace = namespace.unwrap_or("default");
            let mut manifests = package::parse(&read_all(&self.cluster)?, "default")?;
            manifests.extend(package::parse(&read_all(&self.manifests)?, namespace)?);
            return Ok(manifests);
        };
        self.load_chart(chart, namespace, self.release.as_deref())
    }

    /// The kustomization or the bundle that the flags name.
    fn folder(&self) -> Option<&Path> {
        if let [path] = &self.manifests[..]
            && is_kustomization(path)
        {
            return Some(path);
        }
        self.kustomize.as_deref().or(self.bundle.as_deref())
    }

    pub fn load_chart(
        &self,
        chart: &Path,
        namespace: Option<&str>,
        release: Option<&str>,
    ) -> Result<Manifests> {
        // The working directory stands for the repository, unless the chart is outside it.
        let mut root = PathBuf::from(".");
        let package = if chart.is_dir() && path_inside(&root, chart).is_none() {
            root = chart.canonicalize()?;
            Chart::at(".")
        } else {
            locate_chart(&root, chart)?
        };
        let overrides = Overrides {
            package: Some(Package::Helm(package)),
            release: release.map(str::to_owned),
            ..self.install_overrides(&root, namespace)?
        };
        let head = Tree::of_directory(&root)?;
        Checker::new(None).manifests(&self.input(&head), &overrides)
    }

    /// The objects that `check` would find in the working directory. `None` if it has no chart.
    pub fn discover(&self, namespace: Option<&str>) -> Result<Option<Discovered>> {
        let root = Path::new(".");
        let head = Tree::of_directory(root)?;
        let (input, overrides) = (self.input(&head), self.overrides(root, namespace)?);
        let releases = check::releases(&input, &overrides)?;
        let Some(first) = releases.first() else {
            return Ok(None);
        };
        let mut namespace = Some(first.namespace.clone());
        if releases
            .iter()
            .any(|release| release.namespace != first.namespace)
        {
            namespace = None;
        }
        Ok(Some(Discovered {
            manifests: Checker::new(None).manifests(&input, &overrides)?,
            charts: releases
                .into_iter()
                .map(|release| release.package)
                .collect(),
            namespace,
        }))
    }

    pub fn input<'a>(&'a self, head: &'a Tree) -> Input<'a> {
        Input {
            head,
            base: None,
            base_tip: None,
            fallback: None,
            dependency_repositories: &self.allow_repository,
        }
    }

    /// The flags, for a check of the repository at `root`.
    pub fn overrides(&self, root: &Path, namespace: Option<&str>) -> Result<Overrides> {
        Ok(Overrides {
            package: self.package(root)?,
            ..self.install_overrides(root, namespace)?
        })
    }

    fn package(&self, root: &Path) -> Result<Option<Package>> {
        if let Some(chart) = &self.chart {
            return Ok(Some(Package::Helm(locate_chart(root, chart)?)));
        }
        if let Some(path) = &self.kustomize {
            let path = locate_inside(root, path)?;
            return Ok(Some(Package::Kustomize(Kustomization::at(&path))));
        }
        if let Some(path) = &self.bundle {
            return Ok(Some(Package::Bundle(Bundle::at(&locate_inside(
                root, path,
            )?))));
        }
        if self.manifests.is_empty() {
            return Ok(None);
        }
        if let Some(path) = self.folder() {
            // It would be misread as plain objects if it were outside the repository.
            locate_inside(root, path)?;
        }
        let files = locate_files(root, &self.manifests)?;
        Ok(Some(Package::Manifests(PlainManifests::new(files))))
    }

    fn config_file(&self, root: &Path) -> Result<Option<File>> {
        let Some(path) = &self.config else {
            return Ok(None);
        };
        ensure!(!path.is_dir(), "--config takes a file, not a directory");
        Ok(locate_files(root, std::slice::from_ref(path))?.pop())
    }

    /// The flags that say how the package is installed.
    fn install_overrides(&self, root: &Path, namespace: Option<&str>) -> Result<Overrides> {
        Ok(Overrides {
            config: self.config_file(root)?,
            cluster: locate_files(root, &self.cluster)?,
            values: locate_files(root, &self.values)?,
            release: self.release.clone(),
            namespace: namespace.map(str::to_owned),
            set: self.set.clone(),
            kube_version: self.kube_version.clone(),
            api_versions: self.api_versions.clone(),
            ..Overrides::default()
        })
    }
}
