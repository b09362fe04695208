//! `bowsprit doctor`. It only reads, so it may run beside the server.

mod actions;
mod github;
mod google;
mod machine;
mod report;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use report::Report;

use crate::service::build_comment::Templates;
use crate::service::config::Config;

/// Check the server's set-up, and say how to fix each problem
#[derive(clap::Args)]
pub struct Args {
    /// The settings, as `bowsprit serve` takes them
    #[arg(long, env = "BOWSPRIT_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let mut report = Report::default();
    report.section("Programs");
    machine::git(&mut report);
    machine::helm(&mut report);
    machine::kustomize(&mut report);

    report.section("Config");
    match Config::load(args.config.as_deref()) {
        Ok(config) => {
            settings(&mut report, &config);
            tokio::runtime::Runtime::new()?.block_on(services(&mut report, &config));
        }
        Err(error) => {
            report.error(&error);
            report.unchecked("storage, GitHub and Google", "they need the config");
        }
    }
    Ok(report.finish())
}

fn settings(report: &mut Report, config: &Config) {
    if config.repositories.is_empty() {
        report.fault(
            "no [[repository]] is configured",
            "give --config, or write one with `bowsprit init`",
        );
    }
    for repository in &config.repositories {
        let mode = if repository.shadow {
            "in shadow mode: nothing is posted"
        } else {
            "live"
        };
        report.ok(format!("{} is {mode}", repository.name));
    }
    if let Err(error) = Templates::new(config) {
        report.error(&error);
    }
    if config.github.webhook_secret.is_empty() {
        report.fault(
            "github.webhook_secret is not set",
            "run `bowsprit setup`, or set it to the webhook's secret",
        );
    }
    if config.public_url.is_none() {
        report.warning(
            "`public_url` is not set, so comments cannot link to the dashboard",
            "set it",
        );
    }
}

async fn services(report: &mut Report, config: &Config) {
    report.section("Storage");
    machine::data_dir(report, &config.data_dir);
    machine::database(report, config).await;
    report.section("GitHub");
    github::check(report, config).await;
    if config
        .repositories
        .iter()
        .any(|repository| repository.cloud_build_project.is_some())
    {
        report.section("Google");
        google::check(report, config).await;
    }
}
