//! `[repository.actions]`: which workflow runs count as builds, and what may be done to them.

use anyhow::{Result, ensure};
use serde::Deserialize;

use super::Repository;
use crate::service::model::{Build, Provider};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Actions {
    /// The files of the workflows whose runs count, such as `ci.yml`. Empty means all.
    pub workflows: Vec<String>,
    /// Any of these takes the permission `actions: write`.
    pub commands: Vec<RunCommand>,
}

/// A slash command that changes a build.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RunCommand {
    Retest,
    Cancel,
    OkToTest,
}

impl Repository {
    /// Whether `build` is a run of one of the workflows that count.
    pub fn takes_workflow_of(&self, build: &Build) -> bool {
        let (Some(actions), Some(file)) = (&self.actions, &build.trigger_id) else {
            return false;
        };
        actions.workflows.is_empty() || actions.workflows.contains(file)
    }

    /// Whether Bowsprit may do to the provider's builds what `command` does, asked or by itself.
    pub fn allows(&self, command: RunCommand, provider: Provider) -> bool {
        match (provider, &self.actions) {
            (Provider::CloudBuild, _) => {
                self.cloud_build_project.is_some() && command != RunCommand::OkToTest
            }
            (Provider::Actions, Some(actions)) => actions.commands.contains(&command),
            (Provider::Actions, None) => false,
        }
    }

    pub fn allows_for_any_provider(&self, command: RunCommand) -> bool {
        self.allows(command, Provider::CloudBuild) || self.allows(command, Provider::Actions)
    }

    pub fn changes_workflow_runs(&self) -> bool {
        let actions = self.actions.as_ref();
        actions.is_some_and(|actions| !actions.commands.is_empty())
    }

    /// Refuses settings that would silently do nothing.
    pub(super) fn validate_actions(&self) -> Result<()> {
        let Some(actions) = &self.actions else {
            return Ok(());
        };
        let name = &self.name;
        for file in &actions.workflows {
            ensure!(
                !file.contains('/') && (file.ends_with(".yml") || file.ends_with(".yaml")),
                "`actions.workflows` of {name} has `{file}`; name the workflow's file without its folder, as in \"ci.yml\""
            );
        }
        ensure!(
            !self.builds.retry_flakes || self.allows_for_any_provider(RunCommand::Retest),
            "{name} has `builds.retry_flakes`, but may not rerun workflows; add \"retest\" to `actions.commands`"
        );
        ensure!(
            !self.builds.cancel_superseded || self.allows_for_any_provider(RunCommand::Cancel),
            "{name} has `builds.cancel_superseded`, but may not cancel workflows; add \"cancel\" to `actions.commands`"
        );
        ensure!(
            self.triggers.is_empty() || self.cloud_build_project.is_some(),
            "`triggers` of {name} is for Cloud Build; list workflows in `actions.workflows`"
        );
        Ok(())
    }
}
