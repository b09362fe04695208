//! The server's config. Whatever decides who is trusted is set here, where no pull request can
//! change it.

mod actions;
pub mod app_access;
mod builds;
mod dashboard;
mod environment;
mod go_modules;
mod limits;
mod repository;
mod retention;
pub mod review;
mod secret_files;

use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};

pub use actions::RunCommand;
use anyhow::{Context, Result, bail, ensure};
pub use builds::Mode;
pub use dashboard::{Access, ApiToken};
pub use repository::{Repository, is_full_name};
use serde::Deserialize;
use url::Url;

use crate::checker::needs::go::ModuleSource;
use crate::service::github;
use crate::service::providers::cloud_build;
use crate::service::secret::Secret;

const DEFAULT_PORT: u16 = 8080;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    #[serde(default = "default_listen")]
    pub listen: SocketAddr,
    /// Where people reach the dashboard. Without it, comments do not link there.
    pub public_url: Option<Url>,
    #[serde(default = "default_data_dir")]
    pub data_dir: PathBuf,
    pub database_url: Option<Secret>,
    /// Whether to run a Postgres of our own when there is no `database_url`.
    #[serde(default = "default_private_database")]
    pub private_database: bool,
    /// Puts every repository in shadow mode.
    #[serde(default)]
    shadow: bool,
    /// URL prefixes from which a chart's dependencies may be fetched.
    #[serde(default)]
    pub dependency_repositories: Vec<String>,
    #[serde(default)]
    go_modules: go_modules::GoModules,
    #[serde(default)]
    pub github: github::Settings,
    #[serde(default)]
    pub cloud_build: cloud_build::Settings,
    #[serde(default)]
    pub dashboard: dashboard::Dashboard,
    #[serde(default)]
    pub retention: retention::Retention,
    #[serde(default)]
    pub limits: limits::Limits,
    #[serde(default, rename = "repository")]
    pub repositories: Vec<Repository>,
}

impl Config {
    /// Reads `file`, if there is one, with this process's environment on top.
    pub fn load(file: Option<&Path>) -> Result<Self> {
        let (mut table, origin) = match file {
            Some(file) => {
                let text = std::fs::read_to_string(file)
                    .with_context(|| format!("cannot read {}", file.display()))?;
                let origin = file.display().to_string();
                (crate::toml_file::parse(&origin, &text)?, origin)
            }
            None => (toml::Table::new(), "the settings".to_owned()),
        };
        let variables = std::env::vars_os().filter_map(|(name, value)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        });
        let overrides = environment::apply(&mut table, variables)?;
        secret_files::read(
            &mut table,
            file.and_then(Path::parent).unwrap_or(Path::new("")),
        )?;
        let mut config: Self = overrides.deserialize(table, &origin)?;
        if let Some(port) = std::env::var("PORT").ok().filter(|port| !port.is_empty()) {
            config.listen.set_port(
                port.parse()
                    .with_context(|| format!("PORT is `{port}`, not a port number"))?,
            );
        }
        for repository in &mut config.repositories {
            repository.shadow |= config.shadow;
        }
        config.validate()?;
        Ok(config)
    }

    /// The dashboard's address for `path`, which starts with a slash.
    pub fn link(&self, path: &str) -> Option<String> {
        Some(format!(
            "{}{path}",
            self.public_url.as_ref()?.as_str().trim_end_matches('/')
        ))
    }

    /// Who may see a repository's pages.
    pub fn dashboard_access(&self) -> Access {
        match self.dashboard.access {
            Some(access) => access,
            None if self.github.is_enterprise() => Access::Readers,
            None => Access::Everyone,
        }
    }

    pub fn git_cache(&self) -> PathBuf {
        self.data_dir.join("git")
    }

    pub fn render_cache(&self) -> PathBuf {
        self.data_dir.join("renders")
    }

    pub fn module_source(&self) -> Result<Option<ModuleSource>> {
        self.go_modules.source(self.data_dir.join("go-modules"))
    }

    fn validate(&self) -> Result<()> {
        self.module_source()?;
        self.dashboard.validate(&self.repositories)?;
        for repository in &self.repositories {
            let valid = repository
                .builds
                .validate(repository.cloud_build_project.is_some());
            valid.with_context(|| format!("the settings of {} conflict", repository.name))?;
        }
        let mut seen: Vec<String> = Vec::new();
        for name in self.repositories.iter().flat_map(Repository::names) {
            ensure!(
                is_full_name(name),
                "`{name}` is not a repository name; write it as OWNER/NAME"
            );
            if seen.contains(&name.to_lowercase()) {
                bail!(
                    "the repository `{name}` is configured twice; keep one [[repository]] for it"
                );
            }
            seen.push(name.to_lowercase());
        }
        for repository in &self.repositories {
            repository.validate_review()?;
            repository.validate_actions()?;
            for source in &repository.sources {
                ensure!(
                    is_full_name(&source.repository) && !repository.has_name(&source.repository),
                    "in [[repository.source]] of {}, `repository` must be another repository, as OWNER/NAME",
                    repository.name
                );
            }
            if let Some(check) = &repository.check {
                check
                    .validate()
                    .with_context(|| format!("in [repository.check] of {}", repository.name))?;
            }
        }
        Ok(())
    }
}

fn default_private_database() -> bool {
    true
}

fn default_listen() -> SocketAddr {
    (Ipv4Addr::LOCALHOST, DEFAULT_PORT).into()
}

fn default_data_dir() -> PathBuf {
    // As root, the private Postgres runs as another user, who cannot enter root's home.
    let is_root = rustix::process::geteuid().is_root();
    match std::env::home_dir() {
        Some(home) if !is_root => {
            let data_home = std::env::var_os("XDG_DATA_HOME").map(PathBuf::from);
            data_home
                .unwrap_or(home.join(".local/share"))
                .join("bowsprit")
        }
        _ => "/var/lib/bowsprit".into(),
    }
}
