//! Downloads modules from a module proxy, and keeps them under their verified hash.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use super::archive::Archive;
use super::go_mod::ModuleVersion;
use super::unread::Unread;

const MAX_ARCHIVE_BYTES: u64 = 100 << 20;
const MAX_CACHE_BYTES: u64 = 1 << 30;
const MAX_DOWNLOAD_SECONDS: &str = "30";

pub struct Proxy {
    /// It may hold a password, so it is never shown.
    url: String,
    private: GlobSet,
    cache: PathBuf,
}

impl Proxy {
    /// `private` has patterns as `GOPRIVATE` does. The proxy is never asked for those modules.
    pub fn new(url: &str, private: &str, cache: PathBuf) -> Result<Self> {
        let is_http = url.starts_with("https://") || url.starts_with("http://");
        let is_one_url = !url.contains(|c: char| c.is_whitespace() || "\"\\,|".contains(c));
        ensure!(
            is_http && is_one_url,
            "a module proxy must be one http:// or https:// URL"
        );
        which::which("curl").context("a module proxy is reached through curl; install it")?;

        let mut patterns = GlobSetBuilder::new();
        for pattern in private.split(',') {
            let pattern = pattern.trim().trim_end_matches('/');
            for glob in [pattern.to_owned(), format!("{pattern}/**")] {
                let glob = GlobBuilder::new(&glob).literal_separator(true).build();
                patterns.add(
                    glob.with_context(|| {
                        format!("`{pattern}` is not a pattern of private modules")
                    })?,
                );
            }
        }
        Ok(Self {
            url: url.trim_end_matches('/').to_owned(),
            private: patterns.build()?,
            cache,
        })
    }

    pub fn is_private(&self, module_path: &str) -> bool {
        self.private.is_match(module_path)
    }

    /// The archive of `module`, which has the hash `sum`.
    pub fn archive(&self, module: &ModuleVersion, sum: &str) -> Result<Archive, Unread> {
        let cached = self.cache.join(hex::encode(Sha256::digest(sum)) + ".zip");
        if let Ok(archive) = Archive::open(&cached) {
            return Ok(archive);
        }
        std::fs::create_dir_all(&self.cache)?;
        let mut download = NamedTempFile::new_in(&self.cache)?;
        self.download(module, &mut download)?;
        let mut archive = Archive::open(download.path())?;
        archive.verify(sum)?;
        // A cache that cannot be kept only costs time.
        let _ = remove_oldest(&self.cache);
        let _ = download.persist(cached);
        Ok(archive)
    }

    fn download(&self, module: &ModuleVersion, destination: &mut impl Write) -> Result<(), Unread> {
        let mut curl = Command::new("curl")
            .args([
                "--disable",
                "--silent",
                "--fail",
                "--globoff",
                "--netrc-optional",
            ])
            .args(["--location", "--max-redirs", "3", "--proto-redir", "=https"])
            .args(["--max-time", MAX_DOWNLOAD_SECONDS, "--config", "-"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        // Other users can see a process's arguments, so the URL is not among them.
        if let Some(mut input) = curl.stdin.take() {
            let _ = writeln!(input, "url = \"{}/{}\"", self.url, module.archive_path());
        }
        // Closing the pipe ends curl, if there is more.
        let copied = match curl.stdout.take() {
            Some(output) => io::copy(&mut output.take(MAX_ARCHIVE_BYTES), destination),
            None => Ok(0),
        };
        let status = curl.wait()?;
        if copied? == MAX_ARCHIVE_BYTES {
            return Err(Unread::TooLarge);
        }
        let why = match status.code() {
            Some(0) => return Ok(()),
            Some(22) => "the proxy does not serve it",
            Some(28) => "the proxy took too long",
            _ => "the proxy could not be reached",
        };
        Err(Unread::Download(why.into()))
    }
}

/// Keeps the newest files that fit in the cache's limit.
fn remove_oldest(cache: &Path) -> io::Result<()> {
    let mut files = Vec::new();
    for entry in cache.read_dir()? {
        let entry = entry?;
        let metadata = entry.metadata()?;
        files.push((metadata.modified()?, metadata.len(), entry.path()));
    }
    files.sort();
    let mut kept_bytes = 0;
    for (_, bytes, path) in files.into_iter().rev() {
        kept_bytes += bytes;
        if kept_bytes > MAX_CACHE_BYTES {
            std::fs::remove_file(path)?;
        }
    }
    Ok(())
}
