//! A Postgres of the service's own, for trying Bowsprit without setting up a database.

use std::convert::Infallible;
use std::fs::{self, File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use rustix::process::{Pid, Signal, geteuid, kill_process};
use sha2::{Digest, Sha256};
use sqlx::ConnectOptions;
use sqlx::postgres::PgConnectOptions;

/// The user and group id of `nobody`. Postgres refuses to run as root, so root runs it as this user.
const NOBODY: u32 = 65534;
const ROLE: &str = "bowsprit";
/// A Unix socket's path is limited to about 100 bytes, and Postgres appends a file name.
const MAX_SOCKET_DIRECTORY: usize = 85;
const START_TIMEOUT: Duration = Duration::from_secs(120);
const WATCH_INTERVAL: Duration = Duration::from_millis(500);

/// The running server. Dropping it shuts the server down.
pub struct PrivatePostgres {
    server: Child,
    paths: Paths,
    _lock: File,
}

struct Paths {
    programs: PathBuf,
    cluster: PathBuf,
    sockets: PathBuf,
    log: PathBuf,
}

impl PrivatePostgres {
    /// Starts the server in `data_dir`, creating its cluster on first use. Call this from the main
    /// thread: the server is told to stop when the thread that started it ends.
    pub async fn start(data_dir: &Path) -> Result<Self> {
        let programs = programs()?;
        let lock = File::create(data_dir.join("postgres.lock"))?;
        if lock.try_lock().is_err() {
            bail!(
                "another Bowsprit is using {}; stop it, or give this one its own data_dir",
                data_dir.display()
            );
        }
        let home = data_dir.join("postgres");
        create_private_directory(&home)?;
        let cluster = home.join("data");
        if !cluster.exists() {
            create_cluster(&programs, &home, &cluster)?;
        }
        require_same_version(&programs, &cluster)?;

        let sockets = socket_directory(data_dir);
        create_private_directory(&sockets)?;
        let paths = Paths {
            programs,
            cluster,
            sockets,
            log: data_dir.join("postgres.log"),
        };
        let mut postgres = Self {
            server: spawn(&paths)?,
            paths,
            _lock: lock,
        };
        postgres.wait_until_ready().await?;
        Ok(postgres)
    }

    /// Starts the server again whenever it dies. Returns only if it does not come back. Like
    /// [`Self::start`], this must run on the main thread.
    pub async fn keep_running(&mut self) -> Result<Infallible> {
        loop {
            tokio::time::sleep(WATCH_INTERVAL).await;
            if let Some(status) = self.server.try_wait()? {
                // The next start empties the log.
                let log = fs::read_to_string(&self.paths.log).unwrap_or_default();
                let last_line = log.lines().last().unwrap_or_default();
                tracing::error!(%status, last_line, "the private Postgres died; starting it again");
                self.server = spawn(&self.paths)?;
                self.wait_until_ready().await?;
            }
        }
    }

    async fn wait_until_ready(&mut self) -> Result<()> {
        let deadline = Instant::now() + START_TIMEOUT;
        loop {
            if self.server.try_wait()?.is_some() {
                // After a `kill -9`, the old server's processes may still be shutting down.
                let message = fs::read_to_string(&self.paths.log).unwrap_or_default();
                let old_server_is_running =
                    message.contains("already exists") || message.contains("still in use");
                ensure!(
                    old_server_is_running && Instant::now() < deadline,
                    "the private Postgres did not start: {}",
                    message.trim()
                );
                self.server = spawn(&self.paths)?;
            } else if server_pid(&self.paths.cluster) == Some(self.server.id())
                && self.options().connect().await.is_ok()
            {
                return Ok(());
            }
            ensure!(
                Instant::now() < deadline,
                "the private Postgres is not ready; see {}",
                self.paths.log.display()
            );
            tokio::time::sleep(Duration::from_millis(40)).await;
        }
    }

    pub fn options(&self) -> PgConnectOptions {
        PgConnectOptions::new_without_pgpass()
            .socket(&self.paths.sockets)
            .port(5432)
            .username(ROLE)
            .database("postgres")
    }
}

impl Drop for PrivatePostgres {
    fn drop(&mut self) {
        if let Ok(None) = self.server.try_wait() {
            let _ = kill_process(Pid::from_child(&self.server), Signal::INT);
            let _ = self.server.wait();
        }
    }
}

/// The directory that holds `postgres` and `initdb`. Most distributions do not put it on the PATH.
pub fn programs() -> Result<PathBuf> {
    if let Ok(on_path) = which::which("postgres")
        && let Ok(program) = on_path.canonicalize()
        && let Some(directory) = program.parent()
    {
        return Ok(directory.to_owned());
    }
    let mut installed = Vec::new();
    for parent in [
        "/usr/lib/postgresql",
        "/opt/homebrew/opt",
        "/usr/local/opt",
        "/usr",
    ] {
        let Ok(entries) = fs::read_dir(parent) else {
            continue;
        };
        for entry in entries.flatten() {
            let directory = entry.path().join("bin");
            if directory.join("initdb").exists() {
                installed.push(directory);
            }
        }
    }
    // The directories are named after their versions, so the last one is the newest.
    installed.into_iter().max().context(
        "DATABASE_URL is not set and Postgres is not installed; set it, or install Postgres 14 or later \
         (`apt install postgresql`, `brew install postgresql@17`)",
    )
}

fn command(programs: &Path, name: &str) -> Command {
    let mut command = Command::new(programs.join(name));
    command
        .env_clear()
        .env("LC_ALL", "C")
        .current_dir("/")
        .stdin(Stdio::null());
    if geteuid().is_root() {
        command.uid(NOBODY).gid(NOBODY);
    }
    command
}

/// Makes a directory that only the server's user can enter. That is the only access control.
fn create_private_directory(path: &Path) -> Result<()> {
    let user = if geteuid().is_root() {
        NOBODY
    } else {
        geteuid().as_raw()
    };
    if fs::create_dir(path).is_ok() && geteuid().is_root() {
        std::os::unix::fs::chown(path, Some(user), Some(user))?;
    }
    let found = path
        .symlink_metadata()
        .with_context(|| format!("cannot create {}", path.display()))?;
    ensure!(
        found.is_dir() && found.uid() == user,
        "{} belongs to another user; use another data_dir",
        path.display()
    );
    Ok(fs::set_permissions(path, Permissions::from_mode(0o700))?)
}

fn socket_directory(data_dir: &Path) -> PathBuf {
    let beside_data = data_dir.join("postgres");
    if beside_data.as_os_str().len() <= MAX_SOCKET_DIRECTORY {
        return beside_data;
    }
    let digest = Sha256::digest(data_dir.as_os_str().as_encoded_bytes());
    PathBuf::from(format!("/tmp/bowsprit-{}", hex::encode(&digest[..8])))
}

/// Builds the cluster under another name first, so that a crash cannot leave a partial one.
fn create_cluster(programs: &Path, home: &Path, cluster: &Path) -> Result<()> {
    let unfinished = home.join(format!("new-{}", std::process::id()));
    let output = command(programs, "initdb")
        .args([
            "--auth=trust",
            "--encoding=UTF8",
            "--locale=C",
            "--username",
            ROLE,
            "--pgdata",
        ])
        .arg(&unfinished)
        .output()
        .with_context(|| format!("cannot run initdb in {}", programs.display()))?;
    let message = String::from_utf8_lossy(&output.stderr);
    if message.contains("Permission denied") && geteuid().is_root() {
        bail!(
            "as root, Postgres runs as `nobody`, who cannot reach {}; set data_dir to a directory \
             whose parents anyone may enter, such as /var/lib/bowsprit",
            home.display()
        );
    }
    ensure!(output.status.success(), "initdb failed: {}", message.trim());
    Ok(fs::rename(unfinished, cluster)?)
}

fn require_same_version(programs: &Path, cluster: &Path) -> Result<()> {
    let stored = fs::read_to_string(cluster.join("PG_VERSION"))?
        .trim()
        .to_owned();
    let printed = command(programs, "postgres")
        .arg("--version")
        .output()?
        .stdout;
    let printed = String::from_utf8_lossy(&printed);
    let installed = printed
        .split(|c: char| !c.is_ascii_digit())
        .find(|part| !part.is_empty())
        .unwrap_or("?");
    ensure!(
        installed == stored,
        "{} was written by Postgres {stored}, but Postgres {installed} is installed; put the programs of \
         version {stored} first on the PATH, or move the data with `pg_upgrade` or a dump (see docs/operations.md)",
        cluster.display()
    );
    Ok(())
}

/// The id of the process that is serving the cluster.
fn server_pid(cluster: &Path) -> Option<u32> {
    fs::read_to_string(cluster.join("postmaster.pid"))
        .ok()?
        .lines()
        .next()?
        .parse()
        .ok()
}

fn spawn(paths: &Paths) -> Result<Child> {
    let mut command = command(&paths.programs, "postgres");
    command
        .arg("-D")
        .arg(&paths.cluster)
        .args(["-c", "listen_addresses=", "-k"])
        .arg(format!("\"{}\"", paths.sockets.display()));
    // In its own process group it does not get the Ctrl-C, so it stays up while we shut down.
    command
        .process_group(0)
        .stdout(Stdio::null())
        .stderr(File::create(&paths.log)?);
    stop_with_parent(&mut command);
    command.spawn().context("cannot start Postgres")
}

/// Without this, Postgres outlives a killed service and blocks its next start.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn stop_with_parent(command: &mut Command) {
    // SAFETY: the closure makes one system call, and neither allocates nor locks. It runs after
    // the change of user, which would otherwise clear the setting.
    unsafe {
        command.pre_exec(|| {
            Ok(rustix::process::set_parent_process_death_signal(Some(
                Signal::INT,
            ))?)
        });
    }
}

#[cfg(not(target_os = "linux"))]
fn stop_with_parent(_command: &mut Command) {}
