//! One `git fetch` into a mirror, within a deadline and a size cap.

use std::collections::BTreeMap;
use std::fs;
use std::io::Read;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use rustix::process::{Pid, Signal, kill_process_group};

use super::{Git, files_under};

/// How often a running fetch is compared with its limits.
const WATCH_INTERVAL: Duration = Duration::from_millis(200);

/// Where a mirror fetches from, and what a fetch may cost.
pub struct Remote {
    pub url: String,
    /// The value of the `Authorization` header.
    pub authorization: String,
    pub time_limit: Duration,
    pub max_bytes: u64,
}

#[derive(Debug, thiserror::Error)]
pub enum OverLimit {
    #[error("the fetch took more than {} s; if that is normal, raise `limits.fetch_seconds`", .0.as_secs())]
    Time(Duration),
    #[error("the fetch is larger than {} MiB; if that is normal, raise `limits.fetch_mib`", .0 >> 20)]
    Size(u64),
}

pub struct Fetch<'a> {
    pub remote: &'a Remote,
    pub references: &'a [&'a str],
    pub depth: u32,
    /// The time limit counts from here, since one job may fetch several times.
    pub started: Instant,
}

impl Fetch<'_> {
    /// If it fails, it removes the objects that it wrote. No other fetch may be running there.
    pub fn run_in(&self, directory: &Path) -> Result<()> {
        let objects = NewFiles::under(directory.join("objects"));
        let mut child = self
            .command(directory)
            .spawn()
            .context("cannot run git; install it")?;
        let watched = self.watch(&mut child, &objects);
        if watched.is_err() {
            let _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
        }
        let status = child.wait()?;
        // A quick fetch can pass the cap between two looks, and has then updated its references.
        if status.success() && objects.bytes() > self.remote.max_bytes {
            fs::remove_dir_all(directory)?;
            return Err(OverLimit::Size(self.remote.max_bytes).into());
        }
        if !status.success() {
            objects.remove();
        }
        let errors = watched?;
        ensure!(
            status.success(),
            "cannot fetch {}: {}",
            self.remote.url,
            errors.trim()
        );
        Ok(())
    }

    fn command(&self, directory: &Path) -> Command {
        let authorization = format!("Authorization: {}", self.remote.authorization);
        let settings = [
            ("http.extraHeader", authorization.as_str()),
            ("http.lowSpeedLimit", "1000"),
            ("http.lowSpeedTime", "60"),
            ("credential.helper", ""),
            ("maintenance.auto", "false"),
        ];
        let mut command = Git::of_mirror(directory).command();
        // Passing settings in the environment keeps the token off the disk and out of `ps`.
        command.env("GIT_CONFIG_COUNT", settings.len().to_string());
        for (index, (key, value)) in settings.iter().enumerate() {
            command
                .env(format!("GIT_CONFIG_KEY_{index}"), key)
                .env(format!("GIT_CONFIG_VALUE_{index}"), value);
        }
        let depth = format!("--depth={}", self.depth);
        command.args(["fetch", "--quiet", "--no-tags", &depth]);
        command.args(["--end-of-options", &self.remote.url]);
        for reference in self.references {
            // A commit that is fetched by its hash has no name of its own to be stored under.
            let is_named = reference.starts_with("refs/");
            let destination = if is_named { *reference } else { "refs/by-hash" };
            command.arg(format!("+{reference}:{destination}"));
        }
        // Git starts helpers, which must end with it.
        command.process_group(0);
        command.stdout(Stdio::null()).stderr(Stdio::piped());
        command
    }

    /// Waits until git closes its standard error, and returns what it wrote there.
    fn watch(&self, child: &mut Child, objects: &NewFiles) -> Result<String, OverLimit> {
        let mut pipe = child.stderr.take().expect("standard error is piped");
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || {
            let mut bytes = Vec::new();
            let _ = pipe.read_to_end(&mut bytes);
            sender.send(String::from_utf8_lossy(&bytes).into_owned())
        });
        loop {
            match receiver.recv_timeout(WATCH_INTERVAL) {
                Err(RecvTimeoutError::Timeout) => {}
                errors => return Ok(errors.unwrap_or_default()),
            }
            if self.started.elapsed() > self.remote.time_limit {
                return Err(OverLimit::Time(self.remote.time_limit));
            }
            if objects.bytes() > self.remote.max_bytes {
                return Err(OverLimit::Size(self.remote.max_bytes));
            }
        }
    }
}

/// The files that appear under a directory from now on.
struct NewFiles {
    directory: PathBuf,
    old: BTreeMap<PathBuf, u64>,
}

impl NewFiles {
    fn under(directory: PathBuf) -> Self {
        Self {
            old: file_sizes(&directory),
            directory,
        }
    }

    fn sizes(&self) -> BTreeMap<PathBuf, u64> {
        let mut sizes = file_sizes(&self.directory);
        sizes.retain(|path, _| !self.old.contains_key(path));
        sizes
    }

    fn bytes(&self) -> u64 {
        self.sizes().values().sum()
    }

    fn remove(&self) {
        for path in self.sizes().keys() {
            let _ = fs::remove_file(path);
        }
    }
}

/// The size of each file at any depth under `directory`.
pub(super) fn file_sizes(directory: &Path) -> BTreeMap<PathBuf, u64> {
    let files = files_under(directory).into_iter();
    files.map(|(path, file)| (path, file.len())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_fetch_removes_the_objects_that_it_wrote_and_no_others() {
        let folder = tempfile::tempdir().unwrap();
        let git = |command: &str| {
            let mut git = Git::at(folder.path()).command();
            git.env("GIT_CONFIG_GLOBAL", "/dev/null");
            git.args(["-c", "user.name=author", "-c", "user.email=a@example.dev"]);
            let output = git.args(command.split(' ')).output().unwrap();
            assert!(output.status.success(), "{output:?}");
        };
        git("init --initial-branch=main origin");
        git("init --bare mirror");
        let mirror = folder.path().join("mirror");
        let remote = Remote {
            url: format!("file://{}/origin", folder.path().display()),
            authorization: String::new(),
            time_limit: Duration::MAX,
            max_bytes: u64::MAX,
        };
        let fetch = Fetch {
            remote: &remote,
            references: &["refs/heads/main"],
            depth: 1,
            started: Instant::now(),
        };
        git("-C origin commit --allow-empty --message=First");
        fetch.run_in(&mirror).unwrap();
        let before = file_sizes(&mirror.join("objects"));

        // Git meets this lock only after it has written the new commit.
        fs::write(mirror.join("refs/heads/main.lock"), "").unwrap();
        git("-C origin commit --allow-empty --message=Second");
        fetch.run_in(&mirror).unwrap_err();
        assert_eq!(file_sizes(&mirror.join("objects")), before);
    }
}
