//! Runs git. Nothing is ever checked out, so no hook, filter or attribute of a repository applies.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, bail};

/// A mirror that has this file is replaced at its next fetch.
pub(super) const DAMAGE_MARKER: &str = "damaged";

#[derive(Clone, Debug)]
pub struct Git {
    directory: PathBuf,
    /// It is the service's own bare copy, and so should have every object of the commits it fetched.
    is_mirror: bool,
}

impl Git {
    /// A checkout, a directory inside one, or a bare repository.
    pub fn at(directory: impl Into<PathBuf>) -> Self {
        Self {
            directory: directory.into(),
            is_mirror: false,
        }
    }

    #[cfg(feature = "service")]
    pub(super) fn of_mirror(directory: impl Into<PathBuf>) -> Self {
        Self {
            directory: directory.into(),
            is_mirror: true,
        }
    }

    /// Call this when an object cannot be read. A user's clone may lack objects on purpose, so it
    /// does nothing there.
    pub(super) fn mark_damaged(&self) {
        if self.is_mirror {
            let _ = std::fs::write(self.directory.join(DAMAGE_MARKER), "");
        }
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new("git");
        // With `-C`, git would take a damaged mirror for a plain folder, and use a repository above it.
        let option = if self.is_mirror { "--git-dir" } else { "-C" };
        command
            .arg(option)
            .arg(&self.directory)
            .env("GIT_TERMINAL_PROMPT", "0")
            .stdin(Stdio::null());
        command
    }

    pub fn run(&self, args: &[&str]) -> Result<Vec<u8>> {
        let output = self
            .command()
            .args(args)
            .output()
            .context("cannot run git; install it")?;
        if !output.status.success() {
            bail!(
                "git {} failed: {}",
                args[0],
                String::from_utf8_lossy(&output.stderr).trim()
            );
        }
        Ok(output.stdout)
    }

    fn line(&self, args: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.run(args)?).trim().to_owned())
    }

    /// The full id of the commit that `revision` names.
    pub fn commit(&self, revision: &str) -> Result<String> {
        self.line(&[
            "rev-parse",
            "--verify",
            "--end-of-options",
            &format!("{revision}^{{commit}}"),
        ])
        .with_context(|| format!("no commit `{revision}` in {}", self.directory.display()))
    }

    pub fn merge_base(&self, one: &str, other: &str) -> Result<String> {
        self.line(&["merge-base", "--end-of-options", one, other])
    }
}

/// One long-lived `git cat-file`, so that reading a file costs no process.
pub struct Objects {
    git: Git,
    has_failed: bool,
    child: Child,
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
}

impl Objects {
    pub fn open(git: &Git) -> Result<Self> {
        let mut child = git
            .command()
            .args(["cat-file", "--batch"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .context("cannot run git; install it")?;
        let requests = child.stdin.take().context("git has no input")?;
        let replies = BufReader::new(child.stdout.take().context("git has no output")?);
        Ok(Self {
            git: git.clone(),
            has_failed: false,
            child,
            requests,
            replies,
        })
    }

    pub fn read(&mut self, id: &str) -> io::Result<Vec<u8>> {
        let content = self.request(id);
        if content.is_err() {
            self.has_failed = true;
            self.git.mark_damaged();
        }
        content
    }

    /// Whether a read has shown that the mirror is damaged.
    pub fn found_damage(&self) -> bool {
        self.has_failed && self.git.is_mirror
    }

    fn request(&mut self, id: &str) -> io::Result<Vec<u8>> {
        self.requests.write_all(format!("{id}\n").as_bytes())?;
        let mut header = String::new();
        self.replies.read_line(&mut header)?;
        let size: usize = header
            .split_whitespace()
            .nth(2)
            .and_then(|size| size.parse().ok())
            .ok_or_else(|| io::Error::other("the clone lacks this file's content"))?;
        let mut content = vec![0; size + 1];
        self.replies.read_exact(&mut content)?;
        content.pop();
        Ok(content)
    }
}

impl Drop for Objects {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
