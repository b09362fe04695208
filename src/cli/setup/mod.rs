//! `bowsprit setup`.

mod browser;
mod save;

use std::collections::BTreeMap;
use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tokio::net::TcpListener;

use crate::service::config::Config;

/// GitHub's limit, in characters.
const MAX_APP_NAME: usize = 34;

/// Register the GitHub App, and save its secrets beside the config
#[derive(clap::Args)]
pub struct Args {
    /// The settings, as `bowsprit init` wrote them. The App is added to this file
    #[arg(
        long,
        env = "BOWSPRIT_CONFIG",
        default_value = "bowsprit.toml",
        value_name = "FILE"
    )]
    config: PathBuf,
    /// The loopback port for the browser; any free one by default
    #[arg(long)]
    port: Option<u16>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let path = args.config.display();
    ensure!(
        args.config.exists(),
        "there is no {path}; write one with `bowsprit init`, or give --config"
    );
    let config = Config::load(Some(&args.config))?;
    ensure!(
        config.github.app_id.is_none(),
        "github.app_id is set, so there is an App already; check it with `bowsprit doctor`"
    );
    let owner = owners(&config)
        .next()
        .with_context(|| format!("{path} has no [[repository]]; add one"))?;
    let manifest = manifest(&config, owner).with_context(|| {
        format!("GitHub needs an address for its webhooks; set `public_url` in {path}")
    })?;
    let is_private = manifest["public"] == false;
    // GitHub reveals the secrets only once, so first make sure that we can save them.
    let destination = save::Destination::prepare(&args.config)?;

    let app = tokio::runtime::Runtime::new()?.block_on(async {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, args.port.unwrap_or(0)))
            .await
            .context("cannot listen for the browser; give another --port")?;
        browser::register(
            listener,
            &config.github,
            owner,
            manifest,
            destination.clone(),
        )
        .await
    })?;

    println!(
        "Registered App {}. Its secrets are in {}.",
        app.id,
        destination.secrets_dir.display()
    );
    if let Err(error) = destination.add_to_config(&app) {
        println!(
            "{path} is unchanged ({error:#}). Put this under its [github]:\n\n{}",
            save::config_lines(&app)
        );
    }
    if is_private {
        println!(
            "The App is private, so only its owner, or that organization's members, can sign in to the \
             dashboard. To let others in, make it public under Advanced in its settings."
        );
    }
    println!(
        "Next:\n  1. install it on the repository: {}\n  2. bowsprit doctor --config {path}",
        browser::installation_page(&app)
    );
    Ok(ExitCode::SUCCESS)
}

fn owners(config: &Config) -> impl Iterator<Item = &str> {
    config
        .repositories
        .iter()
        .filter_map(|repository| Some(repository.name.split_once('/')?.0))
}

/// `None` without a `public_url`.
fn manifest(config: &Config, owner: &str) -> Option<Value> {
    let permissions: BTreeMap<_, _> = config
        .app_permissions()
        .into_iter()
        .map(|(name, level)| (name, level.as_str()))
        .collect();
    Some(json!({
        // If the name is taken, GitHub's page lets the user choose another.
        "name": format!("bowsprit-{owner}").chars().take(MAX_APP_NAME).collect::<String>(),
        "description": "Checks the Helm chart's RBAC, and reports builds on pull requests.",
        "url": config.link("/")?,
        "hook_attributes": {"url": config.link("/webhooks/github")?},
        "callback_urls": [config.link("/auth/callback")?],
        // A private App can be installed only on the account that owns it.
        "public": owners(config).any(|other| !other.eq_ignore_ascii_case(owner)),
        "default_permissions": permissions,
        "default_events": config.app_events(),
    }))
}
