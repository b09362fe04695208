//! A shallow, bare copy of a repository on this machine's disk. It is only a cache: one that is
//! damaged, or that git cannot fetch into, is replaced by a new one.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result};

use super::Git;
use super::fetch::{Fetch, OverLimit, Remote, file_sizes};
use super::git::DAMAGE_MARKER;

/// The fetch depths to try until the merge base is found. The first is enough for most pull
/// requests, and git takes the last to mean the whole history.
const DEPTHS: [u32; 4] = [16, 128, 1024, i32::MAX as u32];

pub struct Mirror {
    pub directory: PathBuf,
    pub remote: Remote,
}

impl Mirror {
    pub fn git(&self) -> Git {
        Git::of_mirror(&self.directory)
    }

    /// Fetches the tip of a branch, and returns its commit.
    pub fn fetch_branch(&self, branch: &str) -> Result<String> {
        let _lock = self.lock()?;
        let reference = format!("refs/heads/{branch}");
        self.fetch(&[&reference], DEPTHS[0], Instant::now())?;
        self.git().commit(&reference)
    }

    /// Fetches a commit by its whole hash, unless the mirror has it. No branch has to lead to it.
    pub fn fetch_commit(&self, hash: &str) -> Result<()> {
        let _lock = self.lock()?;
        if self.git().commit(hash).is_ok() && !self.directory.join(DAMAGE_MARKER).exists() {
            return Ok(());
        }
        self.fetch(&[hash], 1, Instant::now())
    }

    /// The commit of a tag, which is fetched if need be. `None` if the repository has no such tag.
    pub fn fetch_tag(&self, tag: &str, default_branch: &str) -> Result<Option<String>> {
        let _lock = self.lock()?;
        let find = || self.git().commit(&format!("refs/tags/{tag}")).ok();
        if let Some(commit) = find()
            && !self.directory.join(DAMAGE_MARKER).exists()
        {
            return Ok(Some(commit));
        }
        // Git fails alike for a missing tag and a broken connection. A pattern that matches nothing
        // is no failure, as long as something else is fetched too.
        let pattern = format!("refs/tags/*{tag}");
        let branch = format!("refs/heads/{default_branch}");
        self.fetch(&[&pattern, &branch], 1, Instant::now())?;
        Ok(find())
    }

    /// Fetches a pull request's `head`, from a fork or not, as [`Self::fetch_change`] does.
    pub fn fetch_pull_request(
        &self,
        number: i64,
        head: &str,
        base: &str,
    ) -> Result<Option<String>> {
        self.fetch_change(&format!("refs/pull/{number}/head"), head, base)
    }

    /// Fetches `head` through `reference`, which is that of a pull request or a merge group, and
    /// returns its merge base with the branch `base`. There is none where the two share no history.
    pub fn fetch_change(&self, reference: &str, head: &str, base: &str) -> Result<Option<String>> {
        let _lock = self.lock()?;
        let started = Instant::now();
        let git = self.git();
        let base = format!("refs/heads/{base}");
        for depth in DEPTHS {
            self.fetch(&[reference, &base], depth, started)?;
            git.commit(head)
                .context("the pull request moved while it was being fetched")?;
            if self.has_full_history_between(head, &base)? {
                break;
            }
        }
        Ok(git.merge_base(head, &base).ok())
    }

    /// Keeps other fetches out. The file is beside the mirror, since the mirror may be replaced.
    fn lock(&self) -> Result<File> {
        if let Some(cache) = self.directory.parent() {
            fs::create_dir_all(cache)?;
        }
        let lock = File::create(self.directory.with_extension("lock"))?;
        lock.lock()?;
        Ok(lock)
    }

    /// In a shallow clone, git's merge base is only right if no commit since it has lost its parents.
    fn has_full_history_between(&self, one: &str, other: &str) -> Result<bool> {
        let shallow_commits =
            fs::read_to_string(self.directory.join("shallow")).unwrap_or_default();
        let git = self.git();
        let commits_between = git
            .run(&["rev-list", "--end-of-options", &format!("{one}...{other}")])
            .inspect_err(|_| git.mark_damaged())?;
        Ok(!String::from_utf8_lossy(&commits_between)
            .lines()
            .any(|commit| shallow_commits.contains(commit)))
    }

    fn fetch(&self, references: &[&str], depth: u32, started: Instant) -> Result<()> {
        let fetch = Fetch {
            remote: &self.remote,
            references,
            depth,
            started,
        };
        if self.directory.exists() && !self.directory.join(DAMAGE_MARKER).exists() {
            self.remove_leftovers();
            match fetch.run_in(&self.directory) {
                Ok(()) => return Ok(()),
                Err(error) if error.is::<OverLimit>() => return Err(error),
                // Git does not say whether the fault is the mirror's, so a new one is tried.
                Err(_) => {}
            }
        }
        self.replace(&fetch)
    }

    /// The old mirror stays if the fetch fails, as it does while GitHub is down.
    fn replace(&self, fetch: &Fetch<'_>) -> Result<()> {
        let new = self.directory.with_extension("new");
        let old = self.directory.with_extension("old");
        remove_directory(&new);
        Git::of_mirror(&new).run(&["init", "--quiet", "--bare", "--template="])?;
        fetch.run_in(&new).inspect_err(|_| remove_directory(&new))?;

        remove_directory(&old);
        if self.directory.exists() {
            fs::rename(&self.directory, &old)?;
        }
        fs::rename(&new, &self.directory)?;
        remove_directory(&old);
        Ok(())
    }

    /// A fetch that was killed with the service leaves git's lock files and a part of a pack. They
    /// are safe to remove, because the caller holds our own lock.
    fn remove_leftovers(&self) {
        let _ = fs::remove_file(self.directory.join("shallow.lock"));
        for folder in ["refs", "objects/pack"] {
            for path in file_sizes(&self.directory.join(folder)).keys() {
                let name = path.file_name().unwrap_or_default().to_string_lossy();
                let is_unfinished_pack = folder != "refs" && name.starts_with("tmp_");
                if name.ends_with(".lock") || is_unfinished_pack {
                    let _ = fs::remove_file(path);
                }
            }
        }
    }
}

fn remove_directory(path: &Path) {
    let _ = fs::remove_dir_all(path);
}
