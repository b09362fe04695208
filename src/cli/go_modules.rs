//! The flag `--go-modules`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use crate::checker::needs::go::{ModuleSource, Proxy};

pub fn source(place: &str) -> Result<ModuleSource> {
    let place = place.strip_prefix("file://").unwrap_or(place);
    if place.contains("://") {
        // The `go` command gives these the same order.
        let private = variable("GONOPROXY").or_else(|| variable("GOPRIVATE"));
        let proxy = Proxy::new(place, &private.unwrap_or_default(), cache_directory()?);
        return Ok(ModuleSource::Proxy(
            proxy.context("cannot use --go-modules")?,
        ));
    }
    let directory = PathBuf::from(place);
    ensure!(
        directory.is_dir(),
        "{place} is not a directory; --go-modules takes a module cache, which `go env GOMODCACHE` \
         prints, or the URL of a module proxy"
    );
    Ok(ModuleSource::Directory(directory))
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn cache_directory() -> Result<PathBuf> {
    let root = match variable("XDG_CACHE_HOME") {
        Some(directory) => PathBuf::from(directory),
        None => std::env::home_dir()
            .context("there is no directory for downloaded modules; set XDG_CACHE_HOME")?
            .join(".cache"),
    };
    Ok(root.join("bowsprit/go-modules"))
}
