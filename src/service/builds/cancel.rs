//! Stops builds.

use anyhow::Result;

use super::RequestOutcome;
use super::effects::{self, Reply};
use crate::service::bot::Context;
use crate::service::config::RunCommand;
use crate::service::model::{Build, BuildEffect, Provider};
use crate::service::store;

/// Whether the config lets us stop `build`, and its provider can. GitHub cannot cancel a held run.
pub fn is_possible(context: &Context<'_>, build: &Build) -> bool {
    let is_held_run = build.provider == Provider::Actions && build.is_awaiting_approval();
    context.settings.allows(RunCommand::Cancel, build.provider) && !is_held_run
}

/// Stops each build, and its children, which would otherwise keep running. It is safe to repeat.
pub async fn run(context: &Context<'_>, builds: &[Build]) -> Result<RequestOutcome> {
    for parent in builds {
        let children = store::builds::children(context.db, &parent.id).await?;
        // The parent is stopped first. Otherwise it would see its children end, and fail.
        for build in std::iter::once(parent).chain(&children) {
            if !build.is_active() {
                continue;
            }
            if let Reply::Failed(error) = stop(context, build).await? {
                return RequestOutcome::from_error(build.provider, "cancel the build", error);
            }
        }
    }
    Ok(RequestOutcome::Accepted(None))
}

async fn stop(context: &Context<'_>, build: &Build) -> Result<Reply> {
    if build.is_awaiting_approval() {
        let comment = "No longer needed.";
        let reply = effects::send(context, BuildEffect::Reject { build, comment }).await?;
        // If that fails, somebody may have approved the build in the meantime.
        if let Reply::Accepted(_) = reply {
            return Ok(reply);
        }
    }
    effects::send(context, BuildEffect::Cancel(build)).await
}
