//! An outside program that renders packages, such as helm or kustomize.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::fence::{self, Access, Exit, Limits};

pub struct Tool {
    pub program: PathBuf,
    /// The program is a script or a version manager's shim, which needs to read files of its own.
    is_launcher: bool,
    /// Changes when the program is replaced.
    pub identity: String,
    pub limits: Limits,
}

impl Tool {
    /// `None` if there is no program called `name` on `PATH`.
    pub fn find(name: &str, limits: Limits) -> Result<Option<Self>> {
        let Ok(program) = which::which(name) else {
            return Ok(None);
        };
        let real = program.canonicalize()?;
        let mut file = std::fs::File::open(&real)
            .with_context(|| format!("cannot read {}", real.display()))?;
        let mut first_bytes = [0; 2];
        file.read_exact(&mut first_bytes)?;
        let is_script = &first_bytes == b"#!";
        let real_name = real.file_name().unwrap_or_default().to_string_lossy();
        let metadata = file.metadata()?;
        Ok(Some(Self {
            is_launcher: is_script || !real_name.contains(name),
            identity: format!("{real:?} {} {:?}", metadata.len(), metadata.modified().ok()),
            program,
            limits,
        }))
    }

    /// Runs the program in `directory`, which is all that it may read.
    pub fn run_offline(&self, directory: &Path, args: &[String]) -> Result<Exit> {
        let readable = [directory, &self.program];
        let access = if self.is_launcher {
            Access::Unrestricted
        } else {
            Access::ReadOnly(&readable)
        };
        self.run(self.command(directory, args), self.limits, access)
    }

    pub fn run(&self, command: Command, limits: Limits, access: Access<'_>) -> Result<Exit> {
        fence::run(command, limits, access)
            .with_context(|| format!("cannot run {}", self.program.display()))
    }

    /// A command that has none of our environment.
    pub fn command(&self, directory: &Path, args: &[String]) -> Command {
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
