//! What each account may do on the base branch, and why.

use anyhow::Context;
use axum::Json;
use serde::Serialize;
use utoipa::ToSchema;

use super::checks::CheckDetail;
use crate::checker::report::Grant;
use crate::service::model::ids::{PullRequestNumber, RepositoryId};
use crate::service::store::history::checks;
use crate::service::web::request::{PathRepository, Result, Viewer};

#[derive(Serialize, ToSchema)]
pub struct Permissions {
    /// The newest check of the base branch. Null until there has been one.
    pub check: Option<CheckDetail>,
    pub grants: Vec<GrantWithOrigin>,
}

#[derive(Serialize, ToSchema)]
pub struct GrantWithOrigin {
    #[serde(flatten)]
    pub grant: Grant,
    /// The merged pull request that added it. Null if that was before Bowsprit was installed.
    pub added_by: Option<PullRequestNumber>,
}

/// List what each account may do on the base branch
#[utoipa::path(get, path = "/api/v1/repos/{owner}/{name}/permissions", operation_id = "list_permissions",
    params(("owner" = String, Path), ("name" = String, Path)),
    responses((status = 200, description = "The permissions", body = Permissions)))]
pub async fn granted(
    viewer: Viewer,
    PathRepository(repository): PathRepository,
) -> Result<Json<Permissions>> {
    load(&viewer, repository.id).await.map(Json)
}

pub async fn load(viewer: &Viewer, repository: RepositoryId) -> Result<Permissions> {
    let Some(check) = checks::of_base_branches(viewer.db(), &[repository])
        .await?
        .pop()
    else {
        return Ok(Permissions {
            check: None,
            grants: Vec::new(),
        });
    };
    let mut grants = Vec::new();
    for stored in checks::grants(viewer.db(), &check).await? {
        let grant = serde_json::from_value(stored.grant).context("a stored grant is unreadable")?;
        grants.push(GrantWithOrigin {
            grant,
            added_by: stored.added_by,
        });
    }
    Ok(Permissions {
        check: Some(super::checks::with_report(viewer, check).await?),
        grants,
    })
}
