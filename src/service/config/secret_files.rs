//! `KEY_file = "path"` stands for `KEY` with that file's text.

use std::path::Path;

use anyhow::{Context, Result};
use toml::{Table, Value};

const KEYS: [&str; 9] = [
    "access_token",
    "client_secret",
    "database_url",
    "previous_webhook_secret",
    "private_key",
    "push_token",
    "template",
    "token",
    "webhook_secret",
];

/// Reads each such file, at any depth. A relative path starts at `directory`.
pub fn read(table: &mut Table, directory: &Path) -> Result<()> {
    // People set `private_key` to the key or to its path. A key in PEM form is easy to recognise.
    if let Some(Value::String(key)) = table.get("private_key")
        && !key.contains("-----BEGIN")
        && key.len() < 256
        && let Some(path) = table.remove("private_key")
    {
        table.insert("private_key_file".to_owned(), path);
    }
    for key in KEYS {
        let Some(path) = table.remove(&format!("{key}_file")) else {
            continue;
        };
        let path = directory.join(
            path.as_str()
                .with_context(|| format!("`{key}_file` must be a path"))?,
        );
        let text = std::fs::read_to_string(&path)
            .with_context(|| format!("cannot read `{key}` from {}", path.display()))?;
        table.insert(
            key.to_owned(),
            text.trim_start_matches('\u{feff}')
                .trim_end_matches(['\r', '\n'])
                .into(),
        );
    }
    // `[repository.check]` has the keys of `.bowsprit.toml`, and none of those names a secret's file.
    for (_, value) in table.iter_mut().filter(|(key, _)| *key != "check") {
        let children = match value {
            Value::Array(items) => items.as_mut_slice(),
            other => std::slice::from_mut(other),
        };
        for child in children.iter_mut().filter_map(Value::as_table_mut) {
            read(child, directory)?;
        }
    }
    Ok(())
}
