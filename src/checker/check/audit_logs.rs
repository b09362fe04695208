//! Reads the audit logs that the settings name.

use std::collections::BTreeSet;

use super::sides::Side;
use crate::checker::needs::audit::AuditLog;
use crate::checker::package::{self, Failure};
use crate::checker::settings::Settings;
use crate::checker::source::Tree;

/// A pull request chooses these files, and gzip can make a small one very large.
const MAX_TEXT_BYTES: u64 = 256 << 20;
const MAX_LOGS: usize = 4;

pub struct AuditLogs {
    head: Vec<AuditLog>,
    base: Vec<AuditLog>,
}

impl AuditLogs {
    pub fn of_head(tree: &Tree, settings: &Settings) -> Result<Self, Failure> {
        Ok(Self {
            head: read(tree, settings)?,
            base: Vec::new(),
        })
    }

    /// A change must be able to repair a log that is broken in the base.
    pub fn add_base(&mut self, tree: &Tree, settings: &Settings) {
        self.base = read(tree, settings).unwrap_or_default();
    }

    /// The head must meet the base's logs too, so that a change cannot drop a request with its rule.
    pub fn of(&self, side: Side) -> impl Iterator<Item = &AuditLog> {
        let own = match side {
            Side::Head => self.head.as_slice(),
            Side::Base => &[],
        };
        own.iter().chain(&self.base)
    }
}

fn read(tree: &Tree, settings: &Settings) -> Result<Vec<AuditLog>, Failure> {
    let paths: BTreeSet<&String> = settings.audit_log.iter().collect();
    if paths.len() > MAX_LOGS {
        let why = format!("`audit_log` takes at most {MAX_LOGS} files; join them into one");
        return Err(settings.failure(why));
    }
    let mut logs = Vec::new();
    for path in paths {
        let bytes = package::read_bytes(tree, &package::resolve(tree, path)?)?;
        logs.push(AuditLog::read(path, bytes.as_slice(), MAX_TEXT_BYTES)?);
    }
    Ok(logs)
}
