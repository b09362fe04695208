//! The section `[go_modules]`: where the source of Go dependencies comes from.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::checker::needs::go::{ModuleSource, Proxy};
use crate::service::secret::Secret;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GoModules {
    /// The URL of a module proxy. It may hold a password.
    proxy: Option<Secret>,
    /// Patterns as in `GOPRIVATE`. These modules are never read, so no comment can quote them.
    private: Vec<String>,
}

impl GoModules {
    /// Downloads are kept in `cache`.
    pub fn source(&self, cache: PathBuf) -> Result<Option<ModuleSource>> {
        let Some(url) = &self.proxy else {
            return Ok(None);
        };
        let mut private = self.private.clone();
        private.extend(std::env::var("GOPRIVATE").ok());
        let proxy = Proxy::new(url.expose(), &private.join(","), cache);
        Ok(Some(ModuleSource::Proxy(
            proxy.context("cannot use [go_modules]")?,
        )))
    }
}
