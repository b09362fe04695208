//! Finds and runs the helm program, version 3 or 4.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail};

use crate::checker::package::fence::{self, Access, Exit, Limits};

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
    program: PathBuf,
    /// The program is a script or a version manager's shim, which needs to read files of its own.
    is_launcher: bool,
    /// Changes when helm is replaced.
    pub identity: String,
    limits: Limits,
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
        let Ok(program) = which::which("helm") else {
            bail!("helm is not on PATH; {HOW_TO_INSTALL}");
        };
        let real = program.canonicalize()?;
        let mut file = std::fs::File::open(&real)
            .with_context(|| format!("cannot read {}", real.display()))?;
        let mut first_bytes = [0; 2];
        file.read_exact(&mut first_bytes)?;
        let is_script = &first_bytes == b"#!";
        let real_name = real.file_name().unwrap_or_default().to_string_lossy();
        let metadata = file.metadata()?;
        Ok(Self {
            is_launcher: is_script || !real_name.contains("helm"),
            identity: format!("{real:?} {} {:?}", metadata.len(), metadata.modified().ok()),
            program,
            limits,
        })
    }

    /// Runs helm in `directory`, which is all that it may read.
    pub fn run_offline(&self, directory: &Path, args: &[String]) -> Result<Exit> {
        let readable = [directory, &self.program];
        let access = if self.is_launcher {
            Access::Unrestricted
        } else {
            Access::ReadOnly(&readable)
        };
        let exit = self.run(self.command(directory, args), self.limits, access)?;
        if let Exit::Error(errors) = &exit
            && errors.starts_with("Error: unknown flag: --skip-schema")
        {
            bail!("{} is too old; {HOW_TO_INSTALL}", self.program.display());
        }
        Ok(exit)
    }

    /// Runs a helm command that downloads into `directory` and renders nothing.
    pub fn run_online(&self, directory: &Path, args: &[String]) -> Result<Exit> {
        let mut command = self.command(directory, args);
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
            ..self.limits
        };
        // A render's settings would have the collector run without pause on a large index.
        command.env("GOGC", "25").env_remove("GOMEMLIMIT");
        self.run(command, limits, Access::Unrestricted)
    }

    fn run(&self, command: Command, limits: Limits, access: Access<'_>) -> Result<Exit> {
        fence::run(command, limits, access)
            .with_context(|| format!("cannot run {}", self.program.display()))
    }

    fn command(&self, directory: &Path, args: &[String]) -> Command {
        let mut command = Command::new(&self.program);
        command.args(args).current_dir(directory).env_clear();
        if self.is_launcher {
            for name in ["HOME", "PATH"] {
                if let Some(value) = std::env::var_os(name) {
                    command.env(name, value);
                }
            }
        } else {
            // Each thread's stack counts against the memory limit, so a large machine must not add many.
            command.env("HOME", directory).env("GOMAXPROCS", "2");
        }
        // Collecting garbage less often makes a render much quicker.
        command
            .env("GOGC", "400")
            .env("GOMEMLIMIT", (self.limits.memory_bytes / 4).to_string());
        command
    }
}
