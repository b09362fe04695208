//! A shallow, bare copy of a repository on this machine's disk. It is only a cache.

use std::fs::{self, File};
use std::path::PathBuf;

use anyhow::{Context, Result, bail};

use super::Git;

/// The fetch depths to try until the merge base is found. The first is enough for most pull
/// requests, and git takes the last to mean the whole history.
const DEPTHS: [u32; 4] = [16, 128, 1024, i32::MAX as u32];

pub struct Mirror {
    pub directory: PathBuf,
    pub url: String,
    /// The value of the `Authorization` header.
    pub authorization: String,
}

impl Mirror {
    pub fn git(&self) -> Git {
        Git::at(&self.directory)
    }

    /// Fetches the tip of a branch, and returns its commit.
    pub fn fetch_branch(&self, branch: &str) -> Result<String> {
        let _lock = self.create_and_lock()?;
        let reference = format!("refs/heads/{branch}");
        self.fetch(DEPTHS[0], &[&reference])?;
        self.git().commit(&reference)
    }

    /// Fetches a pull request's `head`, from a fork or not, and returns its merge base with `base`.
    /// There is none where the two share no history.
    pub fn fetch_pull_request(
        &self,
        number: i64,
        head: &str,
        base: &str,
    ) -> Result<Option<String>> {
        let _lock = self.create_and_lock()?;
        let git = self.git();
        let (pull, base) = (
            format!("refs/pull/{number}/head"),
            format!("refs/heads/{base}"),
        );
        for depth in DEPTHS {
            self.fetch(depth, &[&pull, &base])?;
            git.commit(head)
                .context("the pull request moved while it was being fetched")?;
            if self.has_full_history_between(head, &base)? {
                break;
            }
        }
        Ok(git.merge_base(head, &base).ok())
    }

    /// Creates the repository if need be, and locks it against other fetches.
    fn create_and_lock(&self) -> Result<File> {
        fs::create_dir_all(&self.directory)?;
        let lock = File::create(self.directory.join("fetching"))?;
        lock.lock()?;
        if !self.directory.join("objects").exists() {
            self.git()
                .run(&["init", "--quiet", "--bare", "--template="])?;
        }
        Ok(lock)
    }

    /// In a shallow clone, git's merge base is only right if no commit since it has lost its parents.
    fn has_full_history_between(&self, one: &str, other: &str) -> Result<bool> {
        let shallow_commits =
            fs::read_to_string(self.directory.join("shallow")).unwrap_or_default();
        let commits_between =
            self.git()
                .run(&["rev-list", "--end-of-options", &format!("{one}...{other}")])?;
        Ok(!String::from_utf8_lossy(&commits_between)
            .lines()
            .any(|commit| shallow_commits.contains(commit)))
    }

    fn fetch(&self, depth: u32, references: &[&str]) -> Result<()> {
        self.remove_stale_locks();
        let settings = [
            (
                "http.extraHeader",
                format!("Authorization: {}", self.authorization),
            ),
            ("http.lowSpeedLimit", "1000".to_owned()),
            ("http.lowSpeedTime", "60".to_owned()),
            ("credential.helper", String::new()),
            ("maintenance.auto", "false".to_owned()),
        ];
        let mut command = self.git().command();
        // Passing settings in the environment keeps the token off the disk and out of `ps`.
        command.env("GIT_CONFIG_COUNT", settings.len().to_string());
        for (index, (key, value)) in settings.iter().enumerate() {
            command
                .env(format!("GIT_CONFIG_KEY_{index}"), key)
                .env(format!("GIT_CONFIG_VALUE_{index}"), value);
        }
        let output = command
            .args([
                "fetch",
                "--quiet",
                "--no-tags",
                &format!("--depth={depth}"),
                "--end-of-options",
                &self.url,
            ])
            .args(
                references
                    .iter()
                    .map(|reference| format!("+{reference}:{reference}")),
            )
            .output()
            .context("cannot run git; install it")?;
        if !output.status.success() {
            bail!(
                "cannot fetch {}: {}",
                self.url,
                String::from_utf8_lossy(&output.stderr).trim()
            );
        }
        Ok(())
    }

    /// A killed fetch leaves git's lock files behind. They are safe to remove, because the caller
    /// holds our own lock and so no other fetch is running.
    fn remove_stale_locks(&self) {
        let references = ignore::WalkBuilder::new(self.directory.join("refs"))
            .standard_filters(false)
            .build();
        let locks = references
            .flatten()
            .map(ignore::DirEntry::into_path)
            .filter(|path| {
                path.extension()
                    .is_some_and(|extension| extension == "lock")
            });
        for lock in locks.chain([self.directory.join("shallow.lock")]) {
            let _ = fs::remove_file(lock);
        }
    }
}
