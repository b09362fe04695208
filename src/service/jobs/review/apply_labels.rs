//! Makes a pull request's labels on GitHub match those that its review calls for.

use anyhow::Result;

use crate::service::bot::Context;
use crate::service::github;
use crate::service::model::effect::GitHubEffect;
use crate::service::model::ids::PullRequestNumber;
use crate::service::review::labels::Labels;

/// Returns the labels that GitHub refused to add or remove. A refusal stops nothing else.
pub async fn apply(
    context: &Context<'_>,
    pull_request: PullRequestNumber,
    labels: &Labels,
) -> Result<Vec<String>> {
    let mut refused = Vec::new();
    for label in labels.removed() {
        let removal = GitHubEffect::RemoveLabel {
            pull_request,
            label: label.clone(),
        };
        if !try_write(context, removal).await? {
            refused.push(label);
        }
    }

    let addition = |labels| GitHubEffect::AddLabels {
        pull_request,
        labels,
    };
    let added = labels.added();
    // GitHub refuses the whole call for one label that it may not create. Then each is tried alone.
    if added.len() > 1 && try_write(context, addition(added.clone())).await? {
        return Ok(refused);
    }
    for label in added {
        if !try_write(context, addition(vec![label.clone()])).await? {
            refused.push(label);
        }
    }
    Ok(refused)
}

/// Returns `false` if GitHub refuses.
async fn try_write(context: &Context<'_>, effect: GitHubEffect) -> Result<bool> {
    match context.write(effect).await {
        Ok(()) => Ok(true),
        Err(error) if github::is_permanent(&error) => {
            tracing::warn!(%error, "cannot change a label; create it, or grant write access to issues");
            Ok(false)
        }
        Err(error) => Err(error),
    }
}
