//! Checks Google's credentials, Cloud Build's triggers, and the settings for Pub/Sub pushes.

use std::collections::BTreeSet;

use futures_util::future::try_join_all;

use super::Report;
use crate::service::config::{Config, Mode, Repository};
use crate::service::providers::Error;
use crate::service::providers::cloud_build::CloudBuild;
use crate::service::providers::cloud_build::push_auth::PushAuth;
use crate::service::providers::cloud_build::triggers::TriggerJson;

pub async fn check(report: &mut Report, config: &Config) {
    check_pushes(report, config);
    let cloud_build = match CloudBuild::new(&config.cloud_build) {
        Ok(cloud_build) => cloud_build,
        Err(error) => return report.error(&error),
    };
    for repository in &config.repositories {
        check_repository(report, &cloud_build, repository).await;
    }
    report.unchecked(
        "the permissions to read logs and to retry, start or approve builds",
        "a missing one shows only when it is first used",
    );
}

fn check_pushes(report: &mut Report, config: &Config) {
    match PushAuth::new(&config.cloud_build) {
        Err(error) => report.error(&error),
        Ok(auth) if auth.is_configured() => report.unchecked(
            "the Pub/Sub subscription",
            "it should push the topic `cloud-builds` to /webhooks/cloud-build",
        ),
        Ok(_) => report.fault(
            "build results from Pub/Sub will be refused",
            "set cloud_build.push_audience and push_service_account, or cloud_build.push_token",
        ),
    }
}

async fn check_repository(report: &mut Report, cloud_build: &CloudBuild, repository: &Repository) {
    let Some(project) = &repository.cloud_build_project else {
        return;
    };
    let sources = repository.cloud_build_sources();
    let listings = sources.iter().map(|source| cloud_build.triggers(source));
    match try_join_all(listings).await {
        Ok(lists) => {
            report.ok(format!("the credentials can read Cloud Build in {project}"));
            let triggers = lists.concat();
            check_configured_names(report, repository, &triggers);
            check_triggers(report, repository, &triggers);
        }
        Err(error) => {
            report_listing_error(report, project, error);
            report.unchecked(
                format!("the triggers of {}", repository.name),
                "they could not be listed",
            );
        }
    }
}

fn report_listing_error(report: &mut Report, project: &str, error: Error) {
    let cure = match error {
        // This error names its own cure.
        Error::NoCredentials { .. } => return report.error(&error.into()),
        Error::Refused { status: 401, .. } => "renew the credentials".to_owned(),
        Error::Refused { .. } | Error::NotFound { .. } => format!(
            "check `cloud_build_project`, and grant cloudbuild.builds.get and cloudbuild.builds.list in {project}"
        ),
        Error::Transient { .. } | Error::RateLimited { .. } => {
            "check cloud_build.api_url and this machine's network".to_owned()
        }
    };
    report.fault(error, cure);
}

/// Checks that each trigger that the config names exists.
fn check_configured_names(report: &mut Report, repository: &Repository, triggers: &[TriggerJson]) {
    let mut names = BTreeSet::from_iter(&repository.triggers);
    names.extend(&repository.builds.manual_triggers);
    let locations = repository.builds.locations.join(", ");
    for name in names {
        if !triggers.iter().any(|trigger| trigger.is_called(name)) {
            report.fault(
                format!("there is no trigger `{name}` in {locations}"),
                "correct its name, or add its region to `builds.locations`",
            );
        }
    }
}

fn check_triggers(report: &mut Report, repository: &Repository, triggers: &[TriggerJson]) {
    let mut builds_pull_requests = false;
    for trigger in triggers {
        if is_manual(repository, trigger) {
            builds_pull_requests = true;
            check_trigger(report, repository, trigger);
        } else if is_watched(repository, trigger) {
            builds_pull_requests |= trigger.is_for_pull_requests();
            check_trigger(report, repository, trigger);
        }
    }
    if !builds_pull_requests {
        let (name, locations) = (&repository.name, repository.builds.locations.join(", "));
        report.warning(
            format!("no trigger in {locations} builds pull requests of {name}"),
            "create one, or add its region to `builds.locations`",
        );
    }
}

/// Whether Bowsprit runs the trigger itself.
fn is_manual(repository: &Repository, trigger: &TriggerJson) -> bool {
    let names = &repository.builds.manual_triggers;
    names.iter().any(|name| trigger.is_called(name))
}

/// Whether the config names the trigger, or names none and it builds the repository's pull requests.
fn is_watched(repository: &Repository, trigger: &TriggerJson) -> bool {
    let names = &repository.triggers;
    if !names.is_empty() {
        return names.iter().any(|name| trigger.is_called(name));
    }
    trigger.is_for_pull_requests() && repository.names().any(|name| trigger.may_be_for(name))
}

fn check_trigger(report: &mut Report, repository: &Repository, trigger: &TriggerJson) {
    let name = &trigger.name;
    let mode = repository.builds.mode;
    let is_for_pull_requests = trigger.is_for_pull_requests();
    if trigger.disabled {
        report.warning(format!("the trigger `{name}` is disabled"), "enable it");
    } else if is_for_pull_requests && is_manual(repository, trigger) {
        report.fault(
            format!("`{name}` is a pull-request trigger, which Cloud Build's API refuses to run"),
            "name a manual trigger in `builds.manual_triggers`",
        );
    } else if is_for_pull_requests && mode == Mode::Manual {
        report.warning(
            format!("the trigger `{name}` also builds pull requests, so builds may be doubled"),
            "disable it, or leave it out of `triggers`",
        );
    } else if is_for_pull_requests && mode == Mode::Approval && !trigger.needs_approval() {
        report.fault(
            format!("the trigger `{name}` needs no approval, so `builds.mode` holds nothing back"),
            "turn on \"Require approval before build executes\" in the trigger",
        );
    } else if is_for_pull_requests && !trigger.has_comment_control() && !trigger.needs_approval() {
        report.warning(
            format!("the trigger `{name}` builds a stranger's pull request unreviewed"),
            "turn on its comment control, or require approval",
        );
    } else {
        report.ok(format!("the trigger `{name}` suits the config"));
    }
}
