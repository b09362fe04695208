//! `bowsprit preview`.

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};

use super::paths::open;
use super::print;
use crate::markdown;
use crate::service::build_comment::{Destination, Diagnosis, Templates, Variables};
use crate::service::builds::log_analysis::LogAnalysis;
use crate::service::config::{Config, Repository};
use crate::service::failure::{Reader, steps};
use crate::service::model::Build;
use crate::service::model::ids::PullRequestNumber;
use crate::service::providers;

/// Print the comment that a build would get
#[derive(clap::Args)]
pub struct Args {
    /// The build as JSON (`gcloud builds describe ID --format=json`, or a Pub/Sub push), or - for standard input
    build: PathBuf,
    /// The server's settings, for the repository's template
    #[arg(long, env = "BOWSPRIT_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
    /// A template to use in place of the repository's
    #[arg(long, value_name = "FILE")]
    template: Option<PathBuf>,
    /// The repository, if the build does not name it
    #[arg(long, value_name = "OWNER/NAME")]
    repository: Option<String>,
    /// The build's log, to explain a failure
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let config = Config::load(args.config.as_deref())?;
    let build = read_build(&args.build)
        .with_context(|| format!("cannot read a build from {}", args.build.display()))?;
    let given_name = args.repository.as_deref().or(build.repository.as_deref());
    let settings = find_settings(&config, &args, given_name)?;
    let configured_name = settings.map(|settings| settings.name.as_str());

    let mut templates = Templates::new(&config)?;
    let template_name = match &args.template {
        Some(path) => add_template(&mut templates, path, &config)?,
        None => configured_name.unwrap_or_default().to_owned(),
    };
    let mut diagnosis = Diagnosis::default();
    if let Some(path) = &args.log {
        let mut analysis =
            read_log(&build, path).with_context(|| format!("cannot read {}", path.display()))?;
        if settings.is_some_and(|settings| !settings.builds.log_excerpts) {
            analysis.drop_excerpts();
        }
        diagnosis.explanation = analysis.into_explanation(Vec::new());
    }
    let destination = Destination {
        repository: given_name.or(configured_name).unwrap_or("OWNER/NAME"),
        pull_request: build.pull_request.unwrap_or(PullRequestNumber(1)),
        config: &config,
    };
    let variables = Variables::new(&build, &diagnosis, &destination);
    let body = templates.try_render(&template_name, &variables)?;
    let body = markdown::without_build_trigger(body.trim());
    print(&format!("{body}\n"))?;
    Ok(ExitCode::SUCCESS)
}

/// Returns `None` if the config has no repository at all.
fn find_settings<'a>(
    config: &'a Config,
    args: &Args,
    name: Option<&str>,
) -> Result<Option<&'a Repository>> {
    let all = config.repositories.as_slice();
    if let Some(name) = name
        && let Some(settings) = all.iter().find(|settings| settings.has_name(name))
    {
        return Ok(Some(settings));
    }
    match all {
        [] => Ok(None),
        [only] if args.repository.is_none() => Ok(Some(only)),
        _ => Err(unknown_repository(all)),
    }
}

pub(super) fn unknown_repository(configured: &[Repository]) -> anyhow::Error {
    let names: Vec<_> = configured
        .iter()
        .map(|repository| repository.name.as_str())
        .collect();
    anyhow::anyhow!(
        "give --repository one of the configured names: {}",
        names.join(", ")
    )
}

/// Returns the name under which the template was added.
fn add_template(templates: &mut Templates, path: &Path, config: &Config) -> Result<String> {
    let name = path.display().to_string();
    let source = std::fs::read_to_string(path).with_context(|| format!("cannot read {name}"))?;
    templates
        .add(&name, &source, config)
        .with_context(|| format!("{name} is broken"))?;
    Ok(name)
}

fn read_build(path: &Path) -> Result<Build> {
    let mut text = String::new();
    open(path)?.read_to_string(&mut text)?;
    let json = serde_json::from_str(&text).context("it is not JSON; give gcloud --format=json")?;
    providers::parse_saved_build(&json)
}

fn read_log(build: &Build, path: &Path) -> Result<LogAnalysis> {
    let mut reader = Reader::new(steps::blamed(build));
    for bytes in BufReader::new(open(path)?).split(b'\n') {
        let bytes = bytes?;
        let text = String::from_utf8_lossy(&bytes);
        if let Some(line) = providers::parse_log_line(build.provider, &text) {
            reader.feed(line);
        }
    }
    Ok(LogAnalysis::of_whole_log(reader.finish()))
}
