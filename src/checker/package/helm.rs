//! The helm program, version 3 or 4.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use anyhow::{Context, Result, bail};

use super::fence::{self, Ended, Limits};

const INSTALL: &str = "install Helm 3.16 or later (https://helm.sh/docs/intro/install/)";

pub struct Helm {
    program: PathBuf,
    /// The program is a script or a version manager's shim, which needs files of its own.
    is_launcher: bool,
    /// Changes when helm is replaced.
    pub identity: String,
    major_version: OnceLock<u32>,
    limits: Limits,
}

impl Helm {
    pub fn find(limits: Limits) -> Result<Self> {
        let program = which::which("helm")
            .ok()
            .with_context(|| format!("helm is not on PATH; {INSTALL}"))?;
        let real = program.canonicalize()?;
        let mut file = std::fs::File::open(&real)
            .with_context(|| format!("cannot read {}", real.display()))?;
        let mut magic = [0; 2];
        file.read_exact(&mut magic)?;
        let metadata = file.metadata()?;
        Ok(Self {
            is_launcher: &magic == b"#!"
                || !real
                    .file_name()
                    .unwrap_or_default()
                    .to_string_lossy()
                    .contains("helm"),
            identity: format!("{real:?} {} {:?}", metadata.len(), metadata.modified().ok()),
            program,
            major_version: OnceLock::new(),
            limits,
        })
    }

    pub fn major_version(&self) -> Result<u32> {
        if let Some(version) = self.major_version.get() {
            return Ok(*version);
        }
        let scratch = tempfile::tempdir()?;
        let Ended::Succeeded(output) =
            self.run_offline(scratch.path(), &["version".into(), "--short".into()])?
        else {
            bail!("`helm version` failed; {INSTALL}");
        };
        let output = String::from_utf8_lossy(&output);
        let major = output
            .trim()
            .trim_start_matches('v')
            .split('.')
            .next()
            .and_then(|major| major.parse().ok());
        let major =
            major.with_context(|| format!("cannot read helm's version in `{}`", output.trim()))?;
        Ok(*self.major_version.get_or_init(|| major))
    }

    /// Runs helm in `directory`, which is all that it may read.
    pub fn run_offline(&self, directory: &Path, args: &[String]) -> Result<Ended> {
        let readable = [directory, &self.program];
        let confinement = (!self.is_launcher).then_some(&readable[..]);
        let ended = fence::run(self.command(directory, args), self.limits, confinement)
            .with_context(|| format!("cannot run {}", self.program.display()))?;
        if matches!(&ended, Ended::Failed(errors) if errors.starts_with("Error: unknown flag: --skip-schema"))
        {
            bail!("{} is too old; {INSTALL}", self.program.display());
        }
        Ok(ended)
    }

    /// Runs a helm command that downloads into `directory` and renders nothing.
    pub fn run_online(&self, directory: &Path, args: &[String]) -> Result<Ended> {
        let mut command = self.command(directory, args);
        let proxies = [
            "HTTP_PROXY",
            "HTTPS_PROXY",
            "NO_PROXY",
            "SSL_CERT_DIR",
            "SSL_CERT_FILE",
        ];
        command.envs(
            std::env::vars_os()
                .filter(|(name, _)| proxies.iter().any(|it| name.eq_ignore_ascii_case(it))),
        );
        fence::run(command, self.limits, None)
            .with_context(|| format!("cannot run {}", self.program.display()))
    }

    fn command(&self, directory: &Path, args: &[String]) -> Command {
        let mut command = Command::new(&self.program);
        command.args(args).current_dir(directory);
        if !self.is_launcher {
            // Each thread's stack counts against the memory cap, so a large machine must not add many.
            command
                .env_clear()
                .env("HOME", directory)
                .env("GOMAXPROCS", "2");
        } else {
            let needed = ["HOME", "PATH"]
                .into_iter()
                .filter_map(|name| Some((name, std::env::var_os(name)?)));
            command.env_clear().envs(needed);
        }
        // Collecting garbage only near the cap makes a render much quicker.
        command
            .env("GOGC", "400")
            .env("GOMEMLIMIT", (self.limits.memory_bytes / 4).to_string());
        command
    }
}
