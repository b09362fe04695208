//! `bowsprit needs`.

use std::process::ExitCode;

use anyhow::Result;

use super::print;
use super::project::{ProjectArgs, exit_for_failures};
use crate::checker::check::Checked;
use crate::checker::output;

/// List what each account's code needs, or print it as least-privilege roles
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    project: ProjectArgs,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Show every line that has a need, with its doubts and the calls from main to it
    #[arg(short, long)]
    verbose: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    /// Roles and bindings with only the chart's permissions that are needed
    Roles,
    /// `[[need]]` blocks for .bowsprit.toml
    Toml,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let project = &args.project;
    let head = project.tree()?;
    let (input, mut overrides) = (project.input(&head), project.overrides()?);
    let checker = project.checker(&input, &mut overrides)?;
    let Checked { report, needs, .. } = project.check(&checker, &input, &overrides)?;
    if let Some(code) = exit_for_failures(&report) {
        return Ok(code);
    }
    print(&match args.format {
        Format::Text => output::needs_as_text(&report, &needs, args.verbose),
        Format::Json => {
            serde_json::to_string_pretty(&output::needs_as_json(&report, &needs))? + "\n"
        }
        Format::Toml => output::needs_as_toml(&report, &needs),
        Format::Roles => output::needs_as_roles(&report, &needs),
    })?;
    Ok(ExitCode::SUCCESS)
}
