//! One `bowsprit serve` process.

use std::fs::{self, File, Permissions};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use super::{Database, Reply, Request};
use crate::support::bowsprit;

pub struct Service {
    pub url: String,
    /// `None` if the service runs its own Postgres.
    database: Option<Database>,
    process: Option<Child>,
    directory: TempDir,
}

impl Service {
    /// Starts it, and waits until it is ready. Its address and data directory are added to `config`.
    pub fn start(config: &str, database: Option<Database>) -> Self {
        let mut service = Self::prepare(config, database);
        service.restart();
        service
    }

    /// Writes its config, without starting it.
    pub fn prepare(config: &str, database: Option<Database>) -> Self {
        let directory = tempfile::tempdir_in("/tmp").unwrap();
        // As root, its private Postgres runs as another user.
        fs::set_permissions(&directory, Permissions::from_mode(0o755)).unwrap();
        let url = format!("http://127.0.0.1:{}", free_port());
        let service = Self {
            url,
            database,
            process: None,
            directory,
        };
        service.write_config(config);
        service
    }

    pub fn write_config(&self, config: &str) {
        let (url, data_dir) = (&self.url, self.data_dir());
        let listen = url.trim_start_matches("http://");
        let own = format!(
            "listen = '{listen}'\npublic_url = '{url}'\ndata_dir = '{}'\n",
            data_dir.display()
        );
        fs::write(self.config_path(), own + config).unwrap();
    }

    pub fn config_path(&self) -> PathBuf {
        self.directory.path().join("bowsprit.toml")
    }

    pub fn data_dir(&self) -> PathBuf {
        self.directory.path().join("data")
    }

    pub fn database(&self) -> Database {
        self.database
            .clone()
            .unwrap_or_else(|| Database::at(&self.data_dir().join("postgres"), "postgres"))
    }

    /// Takes effect at the next start.
    pub fn use_database(&mut self, database: Database) {
        self.database = Some(database);
    }

    /// `bowsprit SUBCOMMAND --config …`, with this service's settings.
    pub fn command(&self, subcommand: &str) -> Command {
        let mut command = bowsprit();
        command
            .arg(subcommand)
            .arg("--config")
            .arg(self.config_path())
            .stdin(Stdio::null());
        if let Some(database) = &self.database {
            command.env("DATABASE_URL", &database.url);
        }
        command
    }

    /// Kills it if it is running, starts it, and waits until it is ready.
    pub fn restart(&mut self) {
        self.launch();
        self.wait_until_ready();
    }

    pub fn launch(&mut self) {
        self.launch_as(self.command("serve"));
    }

    /// `command` is that of `serve`, with any changes.
    pub fn launch_as(&mut self, mut command: Command) {
        self.kill();
        let log = File::options()
            .create(true)
            .append(true)
            .open(self.directory.path().join("log"))
            .unwrap();
        self.process = Some(command.stderr(log).spawn().unwrap());
    }

    pub fn wait_until_ready(&mut self) {
        let deadline = Instant::now() + Duration::from_secs(120);
        while !self.is_ready() {
            let exit_status = self.process.as_mut().unwrap().try_wait().unwrap();
            assert_eq!(exit_status, None, "the service exited");
            assert!(Instant::now() < deadline, "the service is not ready");
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    fn is_ready(&self) -> bool {
        let reply = Request::get(&format!("{}/readyz", self.url)).try_send();
        reply.is_ok_and(|reply| reply.status == 200)
    }

    /// Sends SIGKILL, and waits for it to exit.
    pub fn kill(&mut self) {
        self.signal(Signal::KILL);
    }

    /// Sends SIGTERM, and returns its exit status if it had been started.
    pub fn terminate(&mut self) -> Option<ExitStatus> {
        self.signal(Signal::TERM)
    }

    fn signal(&mut self, signal: Signal) -> Option<ExitStatus> {
        let mut process = self.process.take()?;
        if process.try_wait().unwrap().is_none() {
            kill_process(Pid::from_child(&process), signal).unwrap();
        }
        Some(process.wait().unwrap())
    }

    pub fn pid(&self) -> u32 {
        self.process.as_ref().expect("it is running").id()
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.directory.path().join("log")).unwrap_or_default()
    }

    pub fn get(&self, path: &str) -> Reply {
        Request::get(&format!("{}{path}", self.url)).send()
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        if self.database.is_some() {
            self.kill();
        } else {
            // It has to stop its own Postgres before its directory is deleted.
            self.terminate();
        }
        if std::thread::panicking() {
            let log = self.log();
            let lines: Vec<_> = log.lines().collect();
            eprintln!(
                "the service's log ends:\n{}",
                lines[lines.len().saturating_sub(25)..].join("\n")
            );
        }
    }
}

/// The port is below the ephemeral range, so that no outgoing connection takes it during a restart.
fn free_port() -> u16 {
    let mut ports = std::iter::repeat_with(|| fastrand::u16(10_000..30_000)).take(100);
    ports
        .find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok())
        .expect("a free port")
}
