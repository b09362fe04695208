//! Sends a write to a build provider, unless shadow mode withholds it.

use anyhow::Result;

use crate::service::bot::Context;
use crate::service::gate::Decision;
use crate::service::model::{Build, BuildEffect};
use crate::service::providers;

pub enum Reply {
    /// The provider accepted the write, or shadow mode recorded it. It holds the build that was
    /// started, if the provider named one.
    Accepted(Option<Box<Build>>),
    Failed(providers::Error),
}

/// An `Err` is a failure of our own, after which nothing was sent.
pub async fn send(context: &Context<'_>, effect: BuildEffect<'_>) -> Result<Reply> {
    let Decision::Send(cleared) = context.submit(effect).await? else {
        return Ok(Reply::Accepted(None));
    };
    match context.bot.providers.send(cleared).await {
        Ok(build) => Ok(Reply::Accepted(build.map(Box::new))),
        Err(error) => Ok(Reply::Failed(error)),
    }
}
