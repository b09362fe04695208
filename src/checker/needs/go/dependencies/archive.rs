//! A module's zip archive. It is read in place, and never unpacked.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};
use zip::ZipArchive;

use super::unread::Unread;

/// The `go` command has the same limit.
const MAX_UNPACKED_BYTES: u64 = 500 << 20;
const MAX_FILES: usize = 100_000;

pub struct Archive {
    zip: ZipArchive<BufReader<File>>,
    /// Sorted. Each begins with the module's path and version.
    names: Vec<String>,
}

impl Archive {
    pub fn open(path: &Path) -> Result<Self, Unread> {
        let zip = ZipArchive::new(BufReader::new(File::open(path)?))?;
        if zip.len() > MAX_FILES {
            return Err(Unread::TooLarge);
        }
        let mut names = Vec::new();
        for name in zip.file_names() {
            names.push(name?.to_string());
        }
        names.sort();
        Ok(Self { zip, names })
    }

    /// Checks the files against a hash from `go.sum`, which is that of a list of their own hashes.
    pub fn verify(&mut self, sum: &str) -> Result<(), Unread> {
        let mut list = Sha256::new();
        let mut room = MAX_UNPACKED_BYTES;
        let mut buffer = vec![0; 64 << 10];
        for name in &self.names {
            // Such a name could pose as several lines of the list.
            if name.contains('\n') {
                return Err(Unread::WrongSum);
            }
            let mut file = self.zip.by_name(name)?;
            let mut content = Sha256::new();
            while let count @ 1.. = file.read(&mut buffer)? {
                room = room.checked_sub(count as u64).ok_or(Unread::TooLarge)?;
                content.update(&buffer[..count]);
            }
            list.update(format!("{}  {name}\n", hex::encode(content.finalize())));
        }
        if format!("h1:{}", BASE64_STANDARD.encode(list.finalize())) != sum {
            return Err(Unread::WrongSum);
        }
        Ok(())
    }

    /// The names of the files that are directly in `directory`.
    pub fn files_in(&self, directory: &str) -> Vec<String> {
        let prefix = format!("{directory}/");
        let below = self
            .names
            .iter()
            .filter_map(|name| name.strip_prefix(&prefix));
        below
            .filter(|name| !name.contains('/'))
            .map(String::from)
            .collect()
    }

    /// The first `max_bytes` of a file.
    pub fn read(&mut self, name: &str, max_bytes: u64) -> Result<Vec<u8>, Unread> {
        let mut content = Vec::new();
        self.zip
            .by_name(name)?
            .take(max_bytes)
            .read_to_end(&mut content)?;
        Ok(content)
    }
}
