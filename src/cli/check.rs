//! `bowsprit check`.

use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::builder::NonEmptyStringValueParser;

use super::print;
use super::project::{ProjectArgs, exit_for_failures};
use crate::checker::check::Overrides;
use crate::checker::output;
use crate::checker::source::{Git, Tree};

/// GitHub's limit for a job's summary.
const MAX_MARKDOWN_BYTES: usize = 1 << 20;

/// Check that the chart grants what the code needs
#[derive(clap::Args)]
#[command(
    after_help = "Exit status: 0 if there are no errors, 1 if there are, 2 if it could not check."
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
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Show the calls from main to each finding, and which program each account runs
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

pub fn run(args: Args) -> Result<ExitCode> {
    let head = args.project.tree()?;
    let bases = args
        .base
        .as_deref()
        .map(|revision| base_trees(&args.project.dir, revision))
        .transpose()?;
    let (base, tip) = bases.map_or((None, None), |(base, tip)| (Some(base), tip));
    let overrides = Overrides {
        installer: args.installer,
        ..args.project.overrides()?
    };
    let (report, _) = args
        .project
        .check(&head, base.as_ref(), tip.as_ref(), &overrides)?;
    print(&match args.format {
        Format::Text => output::text(&report, &head, args.verbose),
        Format::Json => serde_json::to_string_pretty(&report)? + "\n",
        Format::Markdown => output::markdown(&report, None, MAX_MARKDOWN_BYTES),
        Format::Sarif => serde_json::to_string_pretty(&output::sarif(&report))? + "\n",
        Format::Github => output::workflow_commands(&report),
    })?;
    Ok(exit_for_failures(&report).unwrap_or(ExitCode::from(u8::from(!report.passed()))))
}

/// The merge base, and `revision` itself where that is a later commit.
fn base_trees(directory: &std::path::Path, revision: &str) -> Result<(Tree, Option<Tree>)> {
    let git = Git::at(directory);
    let commit = git
        .commit(revision)
        .context("--base needs a git checkout that has that revision; in CI, fetch it first")?;
    // A shallow clone may have both commits and no history between them.
    let base = git
        .merge_base(&commit, "HEAD")
        .unwrap_or_else(|_| commit.clone());
    let tip = (commit != base)
        .then(|| Tree::of_commit(&git, &commit))
        .transpose()?;
    Ok((Tree::of_commit(&git, &base)?, tip))
}
