//! The flags that `check` and `needs` share: which repository to read, and what to check in it.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use clap::builder::NonEmptyStringValueParser;

use super::objects::ObjectArgs;
use super::paths::open;
use super::{COULD_NOT_RUN, released};
use crate::checker::check::{Checked, Checker, Input, Overrides};
use crate::checker::needs::audit::AuditLog;
use crate::checker::output;
use crate::checker::report::Report;
use crate::checker::settings::RunsSetting;
use crate::checker::source::{Checkout, Tree};

#[derive(clap::Args)]
pub struct ProjectArgs {
    /// The repository's root
    #[arg(default_value = ".")]
    pub dir: PathBuf,
    #[command(flatten)]
    objects: ObjectArgs,
    /// Read the Go code from this other checkout
    #[arg(long, value_name = "DIR")]
    source: Option<PathBuf>,
    /// Read the source of Go dependencies from this module cache or module proxy
    #[arg(long, value_name = "DIR|URL")]
    go_modules: Option<String>,
    /// The release's namespace [default: default]
    #[arg(short, long, value_name = "NS", value_parser = NonEmptyStringValueParser::new())]
    namespace: Option<String>,
    /// Say that an account runs a Go main package, where no workload shows it
    #[arg(long, value_name = "NS/ACCOUNT=PACKAGE")]
    runs: Vec<RunsSetting>,
    /// Take the requests in an API server's audit log as further needs, or - for standard input
    #[arg(long, value_name = "FILE")]
    audit_log: Vec<PathBuf>,
}

impl ProjectArgs {
    pub fn tree(&self) -> Result<Tree> {
        Tree::of_directory(&self.dir)
    }

    /// The input for a check of `head` that has no base.
    pub fn input<'a>(&'a self, head: &'a Tree) -> Input<'a> {
        self.objects.input(head)
    }

    pub fn overrides(&self) -> Result<Overrides> {
        let namespace = self.namespace.as_deref();
        Ok(Overrides {
            source: self.source_checkout()?,
            runs: self.runs.clone(),
            audit_logs: self.audit_logs()?,
            ..self.objects.overrides(&self.dir, namespace)?
        })
    }

    /// As for other files, a path may be from the repository's root or from the current directory.
    fn audit_logs(&self) -> Result<Vec<AuditLog>> {
        let mut logs = Vec::new();
        for path in &self.audit_log {
            let name = path.display().to_string();
            let from_root = self.dir.join(path);
            let file = open(if from_root.is_file() {
                &from_root
            } else {
                path
            })
            .with_context(|| format!("cannot read the audit log {name}"))?;
            logs.push(AuditLog::read(&name, file, u64::MAX)?);
        }
        Ok(logs)
    }

    fn source_checkout(&self) -> Result<Option<Checkout>> {
        let Some(directory) = &self.source else {
            return Ok(None);
        };
        let checkout = Checkout::open(directory, &self.dir)
            .context("--source takes the root directory of the code's repository")?;
        let has_go = checkout.tree.files().any(|(path, _)| path.ends_with(".go"));
        ensure!(
            has_go,
            "{} has no Go files; --source takes the root directory of the code's repository",
            directory.display()
        );
        let is_the_repository_itself = checkout.path.is_empty();
        if is_the_repository_itself {
            return Ok(None);
        }
        Ok(Some(checkout))
    }

    /// Also finds the tags of `--source`, and keeps the renders that this takes.
    pub fn checker(&self, input: &Input<'_>, overrides: &mut Overrides) -> Result<Checker> {
        let modules = self.go_modules.as_deref().map(super::go_modules::source);
        let checker = Checker::new(None).with_go_modules(modules.transpose()?);
        if let Some(directory) = &self.source {
            released::use_tags(&checker, input, overrides, directory)?;
        }
        Ok(checker)
    }

    pub fn check(
        &self,
        checker: &Checker,
        input: &Input<'_>,
        overrides: &Overrides,
    ) -> Result<Checked> {
        let mut checked = checker.check_with(input, overrides)?;
        // A gate that has checked nothing must not pass.
        if checked.report.charts.is_empty() {
            checked.report.failures.append(&mut checked.skipped);
        }
        let report = &checked.report;
        let dir = self.dir.display();
        if report.charts.is_empty() && report.failures.is_empty() && report.unchecked.is_empty() {
            bail!(
                "found no chart in {dir}; name one with --chart, or another kind of package with --kustomize, --bundle or --manifests"
            );
        }
        if report.coverage.is_empty()
            && self.source.is_none()
            && let Some(root) = go_module_above_chart(&self.dir)
        {
            let root = root.display();
            eprintln!(
                "warning: only {dir} was read; to read the Go code too, check {root} with --chart"
            );
        }
        Ok(checked)
    }
}

/// People who are used to `helm lint` pass the chart's directory where the repository's is expected.
fn go_module_above_chart(directory: &Path) -> Option<PathBuf> {
    let chart = directory.canonicalize().ok()?;
    if !chart.join("Chart.yaml").exists() || chart.join("go.mod").exists() {
        return None;
    }
    let module = chart
        .ancestors()
        .find(|folder| folder.join("go.mod").exists())?;
    Some(module.to_owned())
}

/// If the report has no verdict, prints why and returns the exit code for that.
pub fn exit_for_failures(report: &Report) -> Option<ExitCode> {
    if report.failures.is_empty() {
        return None;
    }
    for failure in &report.failures {
        eprintln!("error: {}", output::printable(&failure.to_string()));
    }
    Some(ExitCode::from(COULD_NOT_RUN))
}
