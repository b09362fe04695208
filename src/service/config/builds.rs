//! `[repository.builds]`: who starts builds, and what is reported about them.

use std::num::NonZeroU32;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde::Deserialize;

use crate::checker::recipe::Reference;
use crate::service::model::GLOBAL_LOCATION;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Builds {
    pub mode: Mode,
    /// The names or ids of the triggers that [`Mode::Manual`] runs.
    pub manual_triggers: Vec<String>,
    /// Logins whose pushes are built like a writer's.
    pub dependency_bots: Vec<String>,
    /// The regions of the triggers, or `global`.
    pub locations: Vec<String>,
    /// Whether lines of a log may be stored and shown.
    pub log_excerpts: bool,
    /// Images under these, such as `ghcr.io/OWNER/`, are read from a passing build's log.
    pub image_prefixes: Vec<String>,
    pub cancel_superseded: bool,
    pub retry_flakes: bool,
    sweep_seconds: NonZeroU32,
}

/// Who starts a build.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    /// Cloud Build's own triggers do, on a push or a `/gcbrun` comment.
    CloudBuild,
    /// The triggers create builds that wait for approval, and Bowsprit approves them.
    Approval,
    /// Bowsprit runs the `manual_triggers`.
    Manual,
}

impl Default for Builds {
    fn default() -> Self {
        Self {
            mode: Mode::CloudBuild,
            manual_triggers: Vec::new(),
            dependency_bots: Vec::new(),
            locations: vec![GLOBAL_LOCATION.to_owned()],
            log_excerpts: false,
            image_prefixes: Vec::new(),
            cancel_superseded: false,
            retry_flakes: false,
            sweep_seconds: NonZeroU32::new(120).expect("not zero"),
        }
    }
}

impl Builds {
    pub fn sweep_interval(&self) -> Duration {
        Duration::from_secs(self.sweep_seconds.get().into())
    }

    /// Refuses settings that would silently do nothing.
    pub(super) fn validate(&self, has_project: bool) -> Result<()> {
        ensure!(
            has_project || self.mode == Mode::CloudBuild,
            "this `builds.mode` needs a project; set `cloud_build_project`"
        );
        ensure!(
            (self.mode == Mode::Manual) != self.manual_triggers.is_empty(),
            "`builds.mode = \"manual\"` and `builds.manual_triggers` go together; set both or neither"
        );
        ensure!(
            self.dependency_bots.is_empty() || self.mode != Mode::CloudBuild,
            "Cloud Build alone starts builds in this mode, so `builds.dependency_bots` would do nothing; \
             set `builds.mode` to \"approval\" or \"manual\""
        );
        ensure!(
            !self.locations.is_empty(),
            "`builds.locations` is empty; name a region or \"global\""
        );
        for prefix in &self.image_prefixes {
            let example = format!("{}/image", prefix.trim_end_matches('/').to_lowercase());
            ensure!(
                Reference::parse(&example).is_some(),
                "`{prefix}` in `builds.image_prefixes` is not the start of an image's name; \
                 write a registry and a path, such as \"ghcr.io/OWNER/\""
            );
        }
        Ok(())
    }
}
