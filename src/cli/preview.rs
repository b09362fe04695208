//! `bowsprit preview`.

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};

use super::paths::open;
use super::print;
use crate::checker::check::Input;
use crate::checker::recipe::{Deriver, Recipes};
use crate::checker::source::Tree;
use crate::markdown;
use crate::service::build_comment::install::{self, Origin};
use crate::service::build_comment::{Destination, Diagnosis, Templates, Variables};
use crate::service::builds::log_analysis::LogAnalysis;
use crate::service::builds::pushed_images::PushedImages;
use crate::service::config::{Config, Repository};
use crate::service::failure::{Reader, steps};
use crate::service::model::ids::PullRequestNumber;
use crate::service::model::{Build, InstallInstructions, LogLine};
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
    /// The build's log, to explain a failure or to find the images that it pushed
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    /// The pull request's files, from which the install command is derived
    #[arg(long, value_name = "DIR")]
    checkout: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let config = Config::load(args.config.as_deref())?;
    let mut build = read_build(&args.build)
        .with_context(|| format!("cannot read a build from {}", args.build.display()))?;
    let given_name = args.repository.clone().or_else(|| build.repository.clone());
    let given_name = given_name.as_deref();
    let settings = find_settings(&config, &args, given_name)?;
    let configured_name = settings.map(|settings| settings.name.as_str());

    let mut templates = Templates::new(&config)?;
    let template_name = match &args.template {
        Some(path) => add_template(&mut templates, path, &config)?,
        None => configured_name.unwrap_or_default().to_owned(),
    };
    if !build.state.has_result() {
        print(&why_no_comment(&build))?;
        return Ok(ExitCode::SUCCESS);
    }
    if let Some(path) = &args.log
        && let Some(settings) = settings
        && build.images.is_empty()
    {
        let mut pushed = PushedImages::under(&settings.builds.image_prefixes);
        for_each_line(&build, path, |line| pushed.feed(line))?;
        build.images = pushed.finish();
    }
    let mut diagnosis = Diagnosis::default();
    if let Some(path) = &args.log
        && build.state.is_failure()
    {
        let mut analysis = read_log(&build, path)?;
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
    let install = install_instructions(&args, &build, &destination, settings)?;
    let variables = Variables::new(&build, &diagnosis, &destination).with_install(install);
    let body = templates.try_render(&template_name, &variables)?;
    let body = markdown::without_build_trigger(body.trim());
    print(&format!("{body}\n"))?;
    Ok(ExitCode::SUCCESS)
}

fn why_no_comment(build: &Build) -> String {
    let status = build.state.as_str().escape_default();
    if build.state.is_finished() {
        format!("This build gets no comment: it ended as {status}, without a result.\n")
    } else {
        format!("This build gets no comment yet: it is {status}, and has not finished.\n")
    }
}

fn install_instructions(
    args: &Args,
    build: &Build,
    destination: &Destination<'_>,
    settings: Option<&Repository>,
) -> Result<InstallInstructions> {
    if build.state.is_failure() || build.images.is_empty() {
        return Ok(InstallInstructions::default());
    }
    let config = destination.config;
    let recipes = match &args.checkout {
        Some(directory) => Deriver::default().derive(&Input {
            head: &Tree::of_directory(directory)?,
            base: None,
            base_tip: None,
            fallback: settings.and_then(|settings| settings.check.as_ref()),
            dependency_repositories: &config.dependency_repositories,
        })?,
        None => Recipes::none("To see it, give `--checkout` the pull request's files."),
    };
    let origin = Origin {
        repository_url: &config.github.web_link(destination.repository),
        pull_request: Some(destination.pull_request),
    };
    Ok(install::instructions(build, &origin, Some(&recipes)))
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
    for_each_line(build, path, |line| reader.feed(line))?;
    Ok(LogAnalysis::of_whole_log(reader.finish()))
}

fn for_each_line(build: &Build, log: &Path, mut on_line: impl FnMut(LogLine<'_>)) -> Result<()> {
    let cannot_read = || format!("cannot read {}", log.display());
    for bytes in BufReader::new(open(log).with_context(cannot_read)?).split(b'\n') {
        let bytes = bytes.with_context(cannot_read)?;
        let text = String::from_utf8_lossy(&bytes);
        if let Some(line) = providers::parse_log_line(build.provider, &text) {
            on_line(line);
        }
    }
    Ok(())
}
