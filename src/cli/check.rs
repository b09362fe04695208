//! `bowsprit check`.

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::builder::NonEmptyStringValueParser;

use super::project::{ProjectArgs, exit_for_failures};
use super::{fix, print};
use crate::checker::check::{Input, Overrides};
use crate::checker::output;
use crate::checker::report::{FailOn, Report};
use crate::checker::source::{Checkouts, Git, Tree};

/// GitHub's limit for a job's summary.
const MAX_MARKDOWN_BYTES: usize = 1 << 20;

/// Check that the chart grants what the code needs
#[derive(clap::Args)]
#[command(
    after_help = "Exit status: 0 if the check passes, 1 if it fails (see --fail-on), 2 if it could not check."
)]
pub struct Args {
    #[command(flatten)]
    project: ProjectArgs,
    /// Check that this user can install, upgrade and uninstall the chart
    #[arg(long, value_name = "USER", value_parser = NonEmptyStringValueParser::new())]
    installer: Option<String>,
    /// Fail only for what is new since the merge base with this revision
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// The least serious thing that fails the check [default: error]
    #[arg(long, value_enum, value_name = "LEVEL")]
    fail_on: Option<FailLevel>,
    /// Also check the chart's other modes, by changing one value at a time
    #[arg(long)]
    explore: bool,
    /// Apply the fixes for errors to the working tree, except risky ones, and check again
    #[arg(long)]
    fix: bool,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Show everything in full, with each finding's doubts and call path, and each account's program
    #[arg(short, long)]
    verbose: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
    Sarif,
    /// Annotations for GitHub Actions
    Github,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum FailLevel {
    Error,
    /// Errors and warnings
    Warning,
    /// Errors, warnings, and whatever could not be checked
    Unchecked,
}

impl From<FailLevel> for FailOn {
    fn from(level: FailLevel) -> Self {
        match level {
            FailLevel::Error => Self::Error,
            FailLevel::Warning => Self::Warning,
            FailLevel::Unchecked => Self::Unchecked,
        }
    }
}

pub fn run(args: Args) -> Result<ExitCode> {
    let project = &args.project;
    let mut head = project.tree()?;
    let mut overrides = Overrides {
        installer: args.installer,
        fail_on: args.fail_on.map(FailOn::from),
        explore: args.explore,
        ..project.overrides()?
    };
    let base = match &args.base {
        Some(revision) => Some(Base::read(
            &project.dir,
            revision,
            overrides.settings_path(),
        )?),
        None => None,
    };
    let revisions = Input {
        base: base.as_ref().map(|base| &base.merge_base),
        ..project.input(&head)
    };
    let checker = project.checker(&revisions, &mut overrides)?;
    let check = |head: &Tree| -> Result<Report> {
        let input = Input {
            base: base.as_ref().map(|base| &base.merge_base),
            base_tip: base.as_ref().and_then(|base| base.tip.as_ref()),
            ..project.input(head)
        };
        Ok(project.check(&checker, &input, &overrides)?.report)
    };
    let mut report = check(&head)?;
    if args.fix {
        report = fix::apply(&project.dir, report, &check)?;
        head = project.tree()?;
    }

    let files = Checkouts {
        repository: &head,
        others: overrides.other_checkouts(),
    };
    print(&match args.format {
        Format::Text => output::text(&report, &files, args.verbose),
        Format::Json => serde_json::to_string_pretty(&report)? + "\n",
        Format::Markdown => output::printable(&output::markdown(&report, None, MAX_MARKDOWN_BYTES)),
        Format::Sarif => serde_json::to_string_pretty(&output::sarif(&report))? + "\n",
        Format::Github => output::workflow_commands(&report),
    })?;
    if let Some(code) = exit_for_failures(&report) {
        return Ok(code);
    }
    if report.passed() {
        Ok(ExitCode::SUCCESS)
    } else {
        Ok(ExitCode::FAILURE)
    }
}

/// What `--base` names.
struct Base {
    merge_base: Tree,
    /// The settings file of the revision itself, if that is later than the merge base.
    tip: Option<Tree>,
}

impl Base {
    fn read(directory: &Path, revision: &str, settings_path: &str) -> Result<Self> {
        let git = Git::at(directory);
        let commit = git
            .commit(revision)
            .context("--base needs a git checkout that has that revision; in CI, fetch it first")?;
        // A shallow clone may have both commits and no history between them.
        let merge_base = git
            .merge_base(&commit, "HEAD")
            .unwrap_or_else(|_| commit.clone());
        let mut tip = None;
        if commit != merge_base {
            tip = Some(Tree::of_file_at_commit(&git, &commit, settings_path)?);
        }
        Ok(Self {
            merge_base: Tree::of_commit(&git, &merge_base)?,
            tip,
        })
    }
}
