//! The repository that `check` and `needs` read, and what to check in it.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::builder::NonEmptyStringValueParser;

use super::COULD_NOT_RUN;
use super::objects::{ObjectArgs, locate};
use crate::checker::check::{Checker, Input, Overrides};
use crate::checker::needs::Need;
use crate::checker::output;
use crate::checker::report::Report;
use crate::checker::settings::RunsSetting;
use crate::checker::source::Tree;

#[derive(clap::Args)]
pub struct ProjectArgs {
    /// The repository's root
    #[arg(default_value = ".")]
    pub dir: PathBuf,
    #[command(flatten)]
    objects: ObjectArgs,
    /// The release's namespace [default: default]
    #[arg(short, long, value_name = "NS", value_parser = NonEmptyStringValueParser::new())]
    namespace: Option<String>,
    /// Say that an account runs a Go main package, where no workload shows it
    #[arg(long, value_name = "NS/ACCOUNT=PACKAGE")]
    runs: Vec<RunsSetting>,
    /// Settings, in place of the repository's .bowsprit.toml
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl ProjectArgs {
    pub fn tree(&self) -> Result<Tree> {
        Tree::of_directory(&self.dir)
    }

    pub fn overrides(&self) -> Result<Overrides> {
        ensure!(
            self.config.as_ref().is_none_or(|path| !path.is_dir()),
            "--config takes a file, not a directory"
        );
        let config = self
            .config
            .as_ref()
            .map(|path| locate(&self.dir, path))
            .transpose()?;
        Ok(Overrides {
            config: config.and_then(|files| files.into_iter().next()),
            runs: self.runs.clone(),
            ..self
                .objects
                .overrides(&self.dir, self.namespace.as_deref())?
        })
    }

    pub fn check(
        &self,
        head: &Tree,
        base: Option<&Tree>,
        base_tip: Option<&Tree>,
        overrides: &Overrides,
    ) -> Result<(Report, Vec<Need>)> {
        let input = Input {
            head,
            base,
            base_tip,
            fallback: None,
            dependency_repositories: &self.objects.allow_repository,
        };
        let (report, needs) = Checker::new(None).check_with(&input, overrides)?;
        ensure!(
            !report.charts.is_empty()
                || !report.failures.is_empty()
                || !report.unchecked.is_empty(),
            "found no chart in {}; name one with --chart, or give ready YAML with --manifests",
            self.dir.display()
        );
        if let Some(root) = self
            .module_above_chart()
            .filter(|_| report.coverage.is_empty())
        {
            let (root, chart) = (root.display(), self.dir.display());
            eprintln!(
                "warning: only {chart} was read; to read the Go code too, check {root} with --chart"
            );
        }
        Ok((report, needs))
    }

    /// People who know `helm lint` name the chart where the repository belongs.
    fn module_above_chart(&self) -> Option<PathBuf> {
        let chart = self
            .dir
            .canonicalize()
            .ok()
            .filter(|dir| dir.join("Chart.yaml").exists())?;
        chart
            .ancestors()
            .find(|dir| dir.join("go.mod").exists())
            .filter(|dir| *dir != chart)
            .map(PathBuf::from)
    }
}

/// Prints why there is no verdict, if there is none.
pub fn exit_for_failures(report: &Report) -> Option<ExitCode> {
    for failure in &report.failures {
        eprintln!("error: {}", output::printable(&failure.to_string()));
    }
    (!report.failures.is_empty()).then_some(ExitCode::from(COULD_NOT_RUN))
}
