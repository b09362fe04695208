//! Checks the App or the token, its installations and its webhook.

use std::collections::BTreeMap;

use chrono::{TimeDelta, Utc};

use super::{Report, actions};
use crate::service::config::app_access::{Feature, Level};
use crate::service::config::{Access, Config, Repository};
use crate::service::github::app::App;
use crate::service::github::{Error, GitHub};

const NETWORK_CURE: &str = "check github.api_url and this machine's network";

pub async fn check(report: &mut Report, config: &Config) {
    let github = match GitHub::new(&config.github) {
        Ok(github) => github,
        Err(error) => {
            report.fault(
                format!("{error:#}"),
                "`bowsprit setup` registers an App and sets its keys",
            );
            return report.unchecked(
                "permissions, events and installations",
                "they need credentials",
            );
        }
    };
    if !github.is_app() {
        return check_token(report, config, &github).await;
    }
    let app = match github.app().await {
        Ok(app) => app,
        Err(error) => {
            let cure = if error.is_rejection() {
                "check that github.private_key is a key of the App github.app_id, and this machine's clock"
            } else {
                NETWORK_CURE
            };
            report.fault(error, cure);
            return report.unchecked("permissions, events and installations", "they need the App");
        }
    };
    check_access(report, config, &app);
    for repository in &config.repositories {
        check_installation(report, config, &github, &app, repository).await;
    }
    check_webhook(report, config, &github).await;
}

/// The permissions and events that the config needs and that are not among the given ones, each
/// with the first feature that needs it.
fn missing_access(
    config: &Config,
    permissions: &BTreeMap<String, String>,
    events: &[String],
) -> BTreeMap<String, &'static Feature> {
    let mut missing = BTreeMap::new();
    for feature in config.features() {
        for (name, needed) in feature.permissions {
            let granted = permissions.get(*name);
            if granted.is_none_or(|granted| Level::of(granted) < *needed) {
                let what = format!("the permission `{name}: {}`", needed.as_str());
                missing.entry(what).or_insert(feature);
            }
        }
        for event in feature.events {
            if !receives(event, permissions, events) {
                let what = format!("the event `{event}`");
                missing.entry(what).or_insert(feature);
            }
        }
    }
    missing
}

fn receives(event: &str, permissions: &BTreeMap<String, String>, events: &[String]) -> bool {
    // An App that may write checks receives their events without subscribing.
    let writes_checks = permissions
        .get("checks")
        .is_some_and(|level| level == "write");
    if event.starts_with("check_") && writes_checks {
        return true;
    }
    events.iter().any(|subscribed| subscribed == event)
}

fn check_access(report: &mut Report, config: &Config, app: &App) {
    const PAGE: &str = "in the App's settings on GitHub, under Permissions & events";
    let missing = missing_access(config, &app.permissions, &app.events);
    if missing.values().all(|feature| feature.is_optional()) {
        report.ok(format!(
            "the App {} has each permission and event that the config needs",
            app.slug
        ));
    }
    for (what, feature) in missing {
        let problem = format!("the App {} lacks {what}, for {}", app.slug, feature.name);
        let cure = format!("add it {PAGE}");
        if feature.is_optional() {
            report.warning(problem, cure);
        } else {
            report.fault(problem, cure);
        }
    }
    let needed = config.app_permissions();
    for (name, granted) in &app.permissions {
        if needed
            .get(name.as_str())
            .is_none_or(|level| *level < Level::of(granted))
        {
            report.warning(
                format!("the App has `{name}: {granted}`, which no feature needs"),
                format!("lower it {PAGE}"),
            );
        }
    }
}

async fn check_installation(
    report: &mut Report,
    config: &Config,
    github: &GitHub,
    app: &App,
    repository: &Repository,
) {
    let name = &repository.name;
    let app_page = match &app.html_url {
        Some(url) => url.clone(),
        None => config.github.app_page(&app.slug),
    };
    let page = format!("{app_page}/installations/new");
    let found = match github.installation(name).await {
        Ok(found) => found,
        Err(Error::NotFound { .. }) => {
            return report.fault(
                format!("the App is not installed on {name}"),
                format!("install it at {page}"),
            );
        }
        Err(error) => return report.unchecked(format!("the installation on {name}"), error),
    };
    // What the App does not even ask for has been reported already.
    let not_requested = missing_access(config, &app.permissions, &app.events);
    let mut unaccepted = missing_access(config, &found.permissions, &found.events);
    unaccepted.retain(|what, _| !not_requested.contains_key(what));
    if found.suspended_at.is_some() {
        return report.fault(
            format!("the App is suspended on {name}"),
            format!("unsuspend it at {page}"),
        );
    }
    if !unaccepted.is_empty() {
        let list = Vec::from_iter(unaccepted.keys().cloned()).join(", ");
        let problem = format!("the installation on {name} has not accepted {list}");
        let cure = format!("have an owner review the App's request at {page}");
        if unaccepted.values().any(|feature| !feature.is_optional()) {
            return report.fault(problem, cure);
        }
        report.warning(problem, cure);
    }
    check_repository(report, config, github, name).await;
    // Without the permission, which has been reported, this could only fail again.
    if found.permissions.contains_key("actions") {
        actions::check(report, github, repository).await;
    }
}

async fn check_repository(report: &mut Report, config: &Config, github: &GitHub, name: &str) {
    match github.repo(name).repository().await {
        Ok(found) if !found.full_name.eq_ignore_ascii_case(name) => report.warning(
            format!("{name} is now {}", found.full_name),
            "make that its `name`, and list the old one in `other_names`",
        ),
        Ok(found) if found.private == Some(true) && config.github.client_secret.is_none() => report
            .warning(
                format!("{name} is private, and nobody can sign in to see it on the dashboard"),
                "set github.client_id and github.client_secret",
            ),
        Ok(_)
            if config.dashboard_access() != Access::Everyone
                && config.github.client_secret.is_none() =>
        {
            report.warning(
                format!("the dashboard shows {name} only after a sign-in, and nobody can sign in"),
                "set github.client_id and github.client_secret",
            );
        }
        Ok(_) => report.ok(format!("{name} can be read")),
        Err(error) if error.is_rejection() => {
            report.fault(
                format!("{name} cannot be read: {error}"),
                "check its name, and the credentials' access to it",
            );
        }
        Err(error) => report.fault(error, NETWORK_CURE),
    }
}

async fn check_webhook(report: &mut Report, config: &Config, github: &GitHub) {
    match (github.webhook_url().await, config.link("/webhooks/github")) {
        (Ok(url), Some(ours)) if url != ours => report.warning(
            format!("the App's webhooks go to `{url}`, and `public_url` suggests {ours}"),
            "unless a relay forwards them, change the webhook's URL in the App's settings",
        ),
        (Ok(url), _) => report.ok(format!("webhooks go to {url}")),
        (Err(error), _) => report.unchecked("the webhook's address", error),
    }
    const ARRIVAL: &str = "whether webhooks arrive";
    let latest = match github
        .deliveries_since(Utc::now() - TimeDelta::hours(1))
        .await
    {
        Ok(deliveries) => deliveries.into_iter().next(),
        Err(error) => return report.unchecked(ARRIVAL, error),
    };
    match latest {
        None => report.unchecked(ARRIVAL, "GitHub has sent none in the last hour"),
        Some(delivery) if delivery.succeeded() => report.ok("the latest webhook arrived"),
        Some(delivery) if delivery.status_code == 401 => report.fault(
            "the latest webhook was refused with 401",
            "give the App's webhook and github.webhook_secret the same secret",
        ),
        // This is normal before the server first runs, because installing the App sends a webhook.
        Some(delivery) => report.warning(
            format!(
                "the latest webhook ({}) failed with status {}",
                delivery.event, delivery.status_code
            ),
            "run `bowsprit serve`, and check that GitHub can reach it at that URL",
        ),
    }
}

async fn check_token(report: &mut Report, config: &Config, github: &GitHub) {
    for settings in &config.repositories {
        check_repository(report, config, github, &settings.name).await;
        actions::check(report, github, settings).await;
    }
    report.unchecked(
        "the token's right to write",
        "testing it would change something; it needs write access to pull requests and commit statuses",
    );
    let events: Vec<_> = config
        .app_events()
        .into_iter()
        .filter(|event| !event.starts_with("check_"))
        .collect();
    report.unchecked(
        "the repository's webhook",
        format!("it should send {} to /webhooks/github", events.join(", ")),
    );
}
