//! `bowsprit init`.

mod remote;
mod text;

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use remote::Remote;
use url::Url;

use crate::checker::package;
use crate::checker::source::{Git, Tree};
use crate::service::config;

/// Look at a clone, and write the server's config for it
#[derive(clap::Args)]
pub struct Args {
    /// The clone
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// The file to write, which must not exist
    #[arg(long, default_value = "bowsprit.toml", value_name = "FILE")]
    config: PathBuf,
    /// The repository, if it is not the clone's `upstream` or `origin`
    #[arg(long, value_name = "OWNER/NAME")]
    repository: Option<String>,
    /// Where GitHub and people will reach the server
    #[arg(long, value_name = "URL", value_parser = web_address)]
    public_url: Option<Url>,
    /// The Google Cloud project that runs the repository's builds
    #[arg(long, value_name = "PROJECT")]
    cloud_build_project: Option<String>,
}

/// What `init` found in the clone and was given as flags.
struct Survey {
    remote: Remote,
    public_url: Option<Url>,
    cloud_build_project: Option<String>,
    charts: Vec<String>,
    has_check_settings: bool,
    build_files: Vec<String>,
    /// The files of GitHub Actions' workflows, without their folder.
    workflows: Vec<String>,
    owners_files: usize,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let tree = Tree::of_directory(&args.dir)?;
    let own_files = || {
        tree.files()
            .map(|(path, _)| path)
            .filter(|path| !is_vendored(path))
    };
    let survey = Survey {
        remote: choose_remote(Remote::of_clone(&Git::at(&args.dir)), args.repository)?,
        public_url: args.public_url,
        cloud_build_project: args.cloud_build_project,
        charts: package::discover(&tree)
            .iter()
            .filter(|found| found.package.is_chart())
            .map(|found| found.package.name())
            .collect(),
        has_check_settings: tree.entry(".bowsprit.toml").is_some(),
        build_files: own_files()
            .filter(|path| is_build_file(path))
            .map(str::to_owned)
            .collect(),
        workflows: own_files()
            .filter_map(workflow_file)
            .map(str::to_owned)
            .collect(),
        owners_files: own_files()
            .filter(|path| file_name(path) == "OWNERS")
            .count(),
    };
    let path = args.config.display();
    match File::create_new(&args.config) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            bail!("{path} exists, and is left as it is; name another file with --config")
        }
        file => file
            .and_then(|mut file| file.write_all(text::config(&survey).as_bytes()))
            .with_context(|| format!("cannot write {path}"))?,
    }
    print!("{}", text::summary(&survey, &path.to_string()));
    Ok(ExitCode::SUCCESS)
}

fn choose_remote(found: Option<Remote>, named: Option<String>) -> Result<Remote> {
    let Some(name) = named else {
        return found.context(
            "no remote named `upstream` or `origin` is on GitHub; give --repository OWNER/NAME",
        );
    };
    ensure!(
        config::is_full_name(&name),
        "`{name}` is not a repository name; write it as OWNER/NAME"
    );
    Ok(Remote {
        name,
        enterprise_url: found.and_then(|remote| remote.enterprise_url),
    })
}

fn web_address(text: &str) -> Result<Url, &'static str> {
    let url = Url::parse(text)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or("expected an address such as https://bowsprit.example.com")
}

fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

fn is_vendored(path: &str) -> bool {
    path.split('/')
        .any(|part| matches!(part, "vendor" | "third_party"))
}

/// GitHub reads no workflow in a subfolder.
fn workflow_file(path: &str) -> Option<&str> {
    let file = path.strip_prefix(".github/workflows/")?;
    let is_yaml = file.ends_with(".yml") || file.ends_with(".yaml");
    (is_yaml && !file.contains('/')).then_some(file)
}

fn is_build_file(path: &str) -> bool {
    let name = file_name(path);
    name.contains("cloudbuild")
        && [".yaml", ".yml", ".json"]
            .iter()
            .any(|ending| name.ends_with(ending))
}
