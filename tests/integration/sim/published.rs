//! What GitHub and Google publish: their API descriptions and GitHub's example webhooks.
//!
//! `scripts/published.py` puts them in a cache outside the checkout. Unit tests include this file
//! too, so it uses nothing else of the simulator.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde_json::Value;
use sha2::{Digest, Sha256};

/// GitHub's example payloads, by the name of their event.
pub fn webhook_examples() -> BTreeMap<String, Vec<Value>> {
    read(&cache_folder(), "github-webhooks.json")
}

/// The folder that this version of the script fills.
pub fn cache_folder() -> PathBuf {
    let user_cache = match std::env::var_os("XDG_CACHE_HOME") {
        Some(path) if !path.is_empty() => PathBuf::from(path),
        _ => std::env::home_dir().expect("HOME is set").join(".cache"),
    };
    let script = include_bytes!("../../../scripts/published.py");
    let digest = hex::encode(Sha256::digest(script));
    user_cache.join("bowsprit-tests").join(&digest[..16])
}

/// Panics if the file is missing, because a test that went on without it would check nothing.
pub fn read<T: DeserializeOwned>(folder: &Path, name: &str) -> T {
    let path = folder.join(name);
    let bytes = std::fs::read(&path).unwrap_or_else(|error| {
        panic!(
            "cannot read {}: {error}. Run `make test-data` to download it.",
            path.display()
        )
    });
    serde_json::from_slice(&bytes).unwrap_or_else(|error| {
        panic!(
            "{} is damaged: {error}. Delete its folder and run `make test-data`.",
            path.display()
        )
    })
}
