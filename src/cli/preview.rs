//! `bowsprit preview`.

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use serde_json::Value;

use super::paths::open;
use super::print;
use crate::markdown;
use crate::service::build_comment::{Diagnosis, Facts, Place, Templates};
use crate::service::builds::findings::Findings;
use crate::service::config::{Config, Repository};
use crate::service::failure::explanation::LogState;
use crate::service::failure::{Reader, steps};
use crate::service::model::ids::PullRequestNumber;
use crate::service::providers::cloud_build::Build;
use crate::service::providers::cloud_build::push;

/// Print the comment that a build would get
#[derive(clap::Args)]
pub struct Args {
    /// The build as JSON (`gcloud builds describe ID --format=json`, or a Pub/Sub push), or - for standard input
    build: PathBuf,
    /// The server's settings, for the repository's template
    #[arg(long, env = "BOWSPRIT_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
    /// A template to use instead
    #[arg(long, value_name = "FILE")]
    template: Option<PathBuf>,
    /// The repository, where the build does not name it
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
    let name = args.repository.as_deref().or(build.repository());
    let settings = match (
        name.and_then(|name| config.repositories.iter().find(|it| it.has_name(name))),
        &config.repositories[..],
    ) {
        (Some(named), _) => Some(named),
        (None, []) => None,
        (None, [only]) if args.repository.is_none() => Some(only),
        (None, all) => return Err(unknown_repository(all)),
    };

    let mut templates = Templates::new(&config)?;
    let mut template = settings
        .map(|settings| settings.name.clone())
        .unwrap_or_default();
    if let Some(path) = &args.template {
        template = path.display().to_string();
        let source =
            std::fs::read_to_string(path).with_context(|| format!("cannot read {template}"))?;
        templates
            .add(&template, &source, &config)
            .with_context(|| format!("{template} is broken"))?;
    }
    let mut diagnosis = Diagnosis::default();
    if let Some(path) = &args.log {
        let found =
            read_log(&build, path).with_context(|| format!("cannot read {}", path.display()))?;
        diagnosis.explanation =
            found.into_explanation(Vec::new(), settings.is_none_or(|it| it.builds.log_excerpts));
    }
    let repository = name
        .or(settings.map(|settings| settings.name.as_str()))
        .unwrap_or("OWNER/NAME");
    let place = Place {
        repository,
        pull_request: build.pull_request_number().unwrap_or(PullRequestNumber(1)),
        config: &config,
    };
    let body = templates.render_strictly(&template, &Facts::new(&build, &diagnosis, &place))?;
    print(&format!(
        "{}\n",
        markdown::without_build_trigger(body.trim())
    ))?;
    Ok(ExitCode::SUCCESS)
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

fn read_build(path: &Path) -> Result<Build> {
    let mut text = String::new();
    open(path)?.read_to_string(&mut text)?;
    let json: Value =
        serde_json::from_str(&text).context("it is not JSON; give gcloud --format=json")?;
    // Starting a build answers with an operation that holds it.
    Ok(push::parse(
        json.pointer("/metadata/build")
            .unwrap_or(&json)
            .to_string()
            .as_bytes(),
    )?)
}

fn read_log(build: &Build, path: &Path) -> Result<Findings> {
    let mut reader = Reader::new(steps::blamed_names(build));
    for line in BufReader::new(open(path)?).split(b'\n') {
        reader.feed(&String::from_utf8_lossy(&line?));
    }
    let (causes, denials) = reader.finish();
    Ok(Findings {
        log: LogState::Whole,
        causes,
        denials,
        interrupted: false,
    }
    .with_children(Vec::new()))
}
