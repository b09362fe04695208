//! `bowsprit serve`.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;
use tracing_subscriber::EnvFilter;

use crate::checker::package;
use crate::service::bot::{Bot, shadow};
use crate::service::config::{Config, Repository};
use crate::service::github::GitHub;
use crate::service::providers::cloud_build::push_auth::PushAuth;
use crate::service::served::Served;
use crate::service::store::deliveries::Inbox;
use crate::service::{commands, store, web, workers};

/// Run the GitHub App: webhooks, workers and the dashboard
#[derive(clap::Args)]
pub struct Args {
    /// The settings, as TOML. Variables named BOWSPRIT_KEY or BOWSPRIT_SECTION__KEY override them
    #[arg(long, env = "BOWSPRIT_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let config = Config::load(args.config.as_deref())?;
    start_logging();
    let runtime = tokio::runtime::Runtime::new()?;
    let outcome = runtime.block_on(serve(Arc::new(config)));
    // A check that is still running has gone back to the queue, and must not delay the exit.
    runtime.shutdown_background();
    outcome.map(|()| ExitCode::SUCCESS)
}

async fn serve(config: Arc<Config>) -> Result<()> {
    ensure!(
        !config.github.webhook_secret.is_empty(),
        "github.webhook_secret is required; set it in the config or as BOWSPRIT_GITHUB__WEBHOOK_SECRET"
    );
    let github = GitHub::new(&config.github)?;
    let push_auth = PushAuth::new(&config.cloud_build)?;
    let listener = TcpListener::bind(config.listen).await.with_context(|| {
        format!(
            "cannot listen on {}; set `listen` or PORT to a free address",
            config.listen
        )
    })?;

    let (options, mut private_postgres) = super::storage::open(&config).await?;
    let db = store::pool(&options);
    if private_postgres.is_some() {
        // No other replica uses this database, so any locked job was locked by our last run.
        store::jobs::release_all(&db).await?;
    }
    let served = Arc::new(Served::register(&db, &config.repositories).await?);
    shadow::apply_config(&db, &served).await?;
    let bot = Bot::new(
        config.clone(),
        served.clone(),
        store::pool(&options),
        github.clone(),
    )?;

    if config.repositories.is_empty() {
        tracing::warn!("no [[repository]] is configured, so every event will be ignored");
    }
    let uses_cloud_build = |repository: &Repository| repository.cloud_build_project.is_some();
    if !push_auth.is_configured() && config.repositories.iter().any(uses_cloud_build) {
        tracing::warn!(
            "neither cloud_build.push_audience nor push_token is set, so build results will be refused"
        );
    }
    if !package::has_landlock() {
        tracing::warn!(
            "this kernel has no Landlock, so a pull request's chart is rendered without a fence \
             around this machine's files; use Linux 5.13 or later, or Cloud Run's second generation"
        );
    }
    let stop = stop_on_signal()?;
    tracing::info!(
        url = format!("http://{}", listener.local_addr()?),
        "listening"
    );
    let dashboard = web::Dashboard::new(
        config.clone(),
        served.clone(),
        &options,
        github,
        command_help,
        stop.clone(),
    );
    let app = web::App {
        inbox: Inbox::start(db.clone()),
        config,
        served,
        db,
        push_auth,
    };
    let router = web::router(app, dashboard);
    let serve_and_work = async {
        tokio::join!(
            web::server::serve(listener, router, stop.clone()),
            workers::run(Arc::new(bot), stop.clone())
        )
    };
    let Some(postgres) = &mut private_postgres else {
        serve_and_work.await;
        return Ok(());
    };
    tokio::select! {
        _ = serve_and_work => Ok(()),
        Err(error) = postgres.keep_running() => Err(error),
    }
}

fn command_help(repository: &Repository) -> Vec<web::CommandHelp> {
    let enabled = commands::ALL
        .iter()
        .filter(|command| command.is_enabled(repository));
    let help = enabled.map(|command| web::CommandHelp {
        usage: format!("/{}", command.usage),
        summary: command.summary.to_owned(),
        who: command.who.to_owned(),
    });
    help.collect()
}

fn stop_on_signal() -> Result<CancellationToken> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let stop = CancellationToken::new();
    let guard = stop.clone().drop_guard();
    tokio::spawn(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
        tracing::info!("stopping");
        drop(guard);
    });
    Ok(stop)
}

/// Logs are JSON lines, unless they go to a terminal.
fn start_logging() {
    // Both libraries would log each failure a second time, and the queue would add the job's payload.
    let filter = EnvFilter::try_from_default_env()
        .unwrap_or_else(|_| "warn,bowsprit=info".into())
        .add_directive("graphile_worker=off".parse().expect("a valid directive"))
        .add_directive("octocrab=off".parse().expect("a valid directive"));
    let logs = tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_writer(std::io::stderr)
        .with_target(false);
    if std::io::stderr().is_terminal() {
        logs.init();
    } else {
        logs.json().flatten_event(true).with_span_list(false).init();
    }
}
