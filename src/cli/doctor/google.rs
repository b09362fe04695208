//! Google's credentials, the triggers and the pushes.

use std::collections::BTreeSet;

use futures_util::future::try_join_all;

use super::Report;
use crate::service::providers::cloud_build::push_auth::PushAuth;
use crate::service::providers::cloud_build::triggers::{PullRequestFilter, Trigger};
use crate::service::providers::cloud_build::{CloudBuild, Error};

use crate::service::config::{Config, Mode, Repository};

pub async fn check(report: &mut Report, config: &Config) {
    pushes(report, config);
    let cloud_build = match CloudBuild::new(&config.cloud_build) {
        Ok(cloud_build) => cloud_build,
        Err(error) => return report.error(&error),
    };
    for repository in &config.repositories {
        let Some(project) = &repository.cloud_build_project else {
            continue;
        };
        let lists = repository
            .builds
            .locations
            .iter()
            .map(|location| cloud_build.triggers(project, location));
        match try_join_all(lists).await {
            Ok(found) => {
                report.ok(format!("the credentials can read Cloud Build in {project}"));
                triggers(report, repository, &found.concat());
            }
            Err(error) => {
                refusal(report, project, error);
                report.unchecked(
                    format!("the triggers of {}", repository.name),
                    "they could not be listed",
                );
            }
        }
    }
    report.unchecked(
        "the rights to read logs and to retry, start or approve builds",
        "they show at first use",
    );
}

fn pushes(report: &mut Report, config: &Config) {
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

fn refusal(report: &mut Report, project: &str, error: Error) {
    let cure = match error {
        Error::Credentials(_) => return report.error(&error.into()),
        Error::Refused { status: 401, .. } => "renew the credentials".to_owned(),
        Error::Refused { .. } | Error::NotFound { .. } => format!(
            "check `cloud_build_project`, and grant cloudbuild.builds.get and cloudbuild.builds.list in {project}"
        ),
        Error::Transient { .. } => {
            "check cloud_build.api_url and this machine's network".to_owned()
        }
    };
    report.fault(error, cure);
}

fn triggers(report: &mut Report, repository: &Repository, found: &[Trigger]) {
    let builds = &repository.builds;
    let is_named = |trigger: &Trigger, name: &String| trigger.name == *name || trigger.id == *name;
    for name in repository
        .triggers
        .iter()
        .chain(&builds.manual_triggers)
        .collect::<BTreeSet<_>>()
    {
        if !found.iter().any(|trigger| is_named(trigger, name)) {
            report.fault(
                format!(
                    "there is no trigger `{name}` in {}",
                    builds.locations.join(", ")
                ),
                "correct its name, or add its region to `builds.locations`",
            );
        }
    }
    let among =
        |names: &[String], trigger: &Trigger| names.iter().any(|name| is_named(trigger, name));
    let mut builds_pull_requests = false;
    for trigger in found {
        let is_manual = among(&builds.manual_triggers, trigger);
        let counts = match repository.triggers.as_slice() {
            [] => {
                trigger.pull_request().is_some()
                    && repository.names().any(|name| trigger.may_be_for(name))
            }
            named => among(named, trigger),
        };
        if is_manual || counts {
            builds_pull_requests |= is_manual || trigger.pull_request().is_some();
            judge(report, trigger, builds.mode, is_manual);
        }
    }
    if !builds_pull_requests {
        report.warning(
            format!(
                "no trigger in {} builds pull requests of {}",
                builds.locations.join(", "),
                repository.name
            ),
            "create one, or add its region to `builds.locations`",
        );
    }
}

fn judge(report: &mut Report, trigger: &Trigger, mode: Mode, is_manual: bool) {
    let name = &trigger.name;
    let builds_anyones_push = |filter: &PullRequestFilter| {
        filter
            .comment_control
            .as_deref()
            .is_none_or(|control| control == "COMMENTS_DISABLED")
    };
    match trigger.pull_request() {
        _ if trigger.disabled => {
            report.warning(format!("the trigger `{name}` is disabled"), "enable it")
        }
        Some(_) if is_manual => report.fault(
            format!("`{name}` is a pull-request trigger, which Cloud Build's API refuses to run"),
            "name a manual trigger in `builds.manual_triggers`",
        ),
        Some(_) if mode == Mode::Manual => report.warning(
            format!("the trigger `{name}` also builds pull requests, so builds may be doubled"),
            "disable it, or leave it out of `triggers`",
        ),
        Some(_) if mode == Mode::Approval && !trigger.needs_approval() => report.fault(
            format!("the trigger `{name}` needs no approval, so `builds.mode` holds nothing back"),
            "turn on \"Require approval before build executes\" in the trigger",
        ),
        Some(filter) if builds_anyones_push(filter) && !trigger.needs_approval() => report.warning(
            format!("the trigger `{name}` builds a stranger's pull request unreviewed"),
            "turn on its comment control, or require approval",
        ),
        _ => report.ok(format!("the trigger `{name}` suits the config")),
    }
}
