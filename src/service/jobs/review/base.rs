//! Gets the base branch's files for a review.

use std::sync::Arc;

use anyhow::Result;

use crate::service::bot::Context;
use crate::service::bot::base_branch::{Base, Branch};
use crate::service::config::review::Feature;

pub enum BaseState {
    /// No feature that is on reads the base branch.
    NotNeeded,
    Fetching,
    Ready(Arc<Base>),
    Failed(anyhow::Error),
}

pub async fn read(context: &Context<'_>, branch: &str) -> BaseState {
    let settings = context.settings;
    if !settings.reviews(Feature::Approve) && !settings.reviews(Feature::Size) {
        return BaseState::NotNeeded;
    }
    match read_tip(context, branch).await {
        Ok(Some(base)) => BaseState::Ready(base),
        Ok(None) => BaseState::Fetching,
        Err(error) => BaseState::Failed(error),
    }
}

async fn read_tip(context: &Context<'_>, name: &str) -> Result<Option<Arc<Base>>> {
    let tip = match context.github.branch_head(name).await {
        Err(error) if error.is_permanent() => None,
        result => Some(result?),
    };
    let branch = Branch {
        repository: context.repository.id,
        name: name.to_owned(),
    };
    let mirror = context.mirror().await?;
    context.bot.bases.get(&branch, tip, mirror).await
}
