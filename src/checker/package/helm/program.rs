//! Finds and runs the helm program, version 3 or 4.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail};

use crate::checker::package::fence::{Access, Exit, Limits};
use crate::checker::package::tool::Tool;

const HOW_TO_INSTALL: &str = "install Helm 3.16 or later (https://helm.sh/docs/intro/install/)";

/// Helm needs these from our environment in order to download anything.
const NETWORK_VARIABLES: &[&str] = &[
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "NO_PROXY",
    "SSL_CERT_DIR",
    "SSL_CERT_FILE",
];

/// Helm parses a repository's whole index, which can be 25 MB. Only allowed repositories are asked,
/// so a download can be trusted with more than a render.
const DOWNLOAD_MEMORY_BYTES: u64 = 2 << 30;
const DOWNLOAD_SECONDS: u64 = 120;

pub struct Helm {
    pub tool: Tool,
}

/// The major version of the helm on `PATH`.
pub fn helm_major_version() -> Result<u32> {
    let directory = tempfile::tempdir()?;
    let args = ["version".to_owned(), "--short".to_owned()];
    let helm = Helm::find(Limits::default())?;
    let Exit::Success(output) = helm.run_offline(directory.path(), &args)? else {
        bail!("`helm version` failed; {HOW_TO_INSTALL}");
    };
    let output = String::from_utf8_lossy(&output);
    let version = output.trim();
    let major = version.trim_start_matches('v').split('.').next();
    major
        .and_then(|major| major.parse().ok())
        .with_context(|| format!("cannot read helm's version in `{version}`"))
}

impl Helm {
    pub fn find(limits: Limits) -> Result<Self> {
        let Some(tool) = Tool::find("helm", limits)? else {
            bail!("helm is not on PATH; {HOW_TO_INSTALL}");
        };
        Ok(Self { tool })
    }

    /// Runs helm in `directory`, which is all that it may read.
    pub fn run_offline(&self, directory: &Path, args: &[String]) -> Result<Exit> {
        let exit = self.tool.run_offline(directory, args)?;
        if let Exit::Error(errors) = &exit
            && errors.starts_with("Error: unknown flag: --skip-schema")
        {
            bail!(
                "{} is too old; {HOW_TO_INSTALL}",
                self.tool.program.display()
            );
        }
        Ok(exit)
    }

    /// Runs a helm command that downloads into `directory` and renders nothing.
    pub fn run_online(&self, directory: &Path, args: &[String]) -> Result<Exit> {
        let mut command = self.tool.command(directory, args);
        for (name, value) in std::env::vars_os() {
            let mut needed = NETWORK_VARIABLES.iter();
            if needed.any(|needed| name.eq_ignore_ascii_case(needed)) {
                command.env(name, value);
            }
        }
        let limits = Limits {
            cpu_seconds: DOWNLOAD_SECONDS,
            wall_time: Duration::from_secs(DOWNLOAD_SECONDS),
            memory_bytes: DOWNLOAD_MEMORY_BYTES,
            ..self.tool.limits
        };
        // A render's settings would have the collector run without pause on a large index.
        command.env("GOGC", "25").env_remove("GOMEMLIMIT");
        self.tool.run(command, limits, Access::Unrestricted)
    }
}
