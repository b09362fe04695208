//! What each account may do on the base branch, and why.

use std::collections::{BTreeSet, HashMap};

use axum::Json;
use serde::Serialize;
use sqlx::PgPool;
use utoipa::ToSchema;

use super::checks::CheckDetail;
use super::question::{PermissionQuery, Question};
use crate::checker::report::Grant;
use crate::service::model::grant_history::{GrantHistory, Origin, TracedGrant};
use crate::service::model::ids::{CommitSha, PullRequestNumber, RepositoryId};
use crate::service::store;
use crate::service::store::history::branches::{self, Merge};
use crate::service::store::history::checks::{self, Check};
use crate::service::web::request::{Params, PathRepository, Result, Viewer};

#[derive(Default, Serialize, ToSchema)]
pub struct Permissions {
    /// The newest check of the base branch. Null until there has been one.
    pub check: Option<CheckDetail>,
    /// The check that `grants` is from. It is an earlier one if the newest could not read everything,
    /// and null if none could.
    pub listed_check: Option<Check>,
    /// How the query was understood, as Markdown. Null if it asks nothing.
    pub question: Option<String>,
    pub grants: Vec<GrantWithOrigin>,
    /// Whether the branch grants more permissions than its check could list.
    pub truncated: bool,
}

#[derive(Serialize, ToSchema)]
pub struct GrantWithOrigin {
    #[serde(flatten)]
    pub grant: Grant,
    #[serde(flatten)]
    pub origin: GrantOrigin,
}

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, ToSchema)]
pub struct GrantOrigin {
    pub added: Added,
    /// The merged pull request that added it. Null if it was pushed directly, or if that is not known.
    pub added_by: Option<PullRequestNumber>,
    /// The commit of the base branch that added it.
    pub added_in: Option<CommitSha>,
}

/// How much is known of when a permission was added.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Added {
    /// It was there before the first commit that Bowsprit looked at.
    BeforeHistory,
    Exactly,
    /// In `added_in`, or in one of the commits before it that could not be checked.
    AtTheLatest,
    /// The branch's latest commits are still being looked at.
    #[default]
    NotKnownYet,
}

/// List what each account may do on the base branch, or who may make a request
#[utoipa::path(get, path = "/api/v1/repos/{owner}/{name}/permissions", operation_id = "list_permissions",
    params(("owner" = String, Path), ("name" = String, Path), PermissionQuery),
    responses((status = 200, description = "The permissions", body = Permissions)))]
pub async fn granted(
    viewer: Viewer,
    PathRepository(repository): PathRepository,
    Params(query): Params<PermissionQuery>,
) -> Result<Json<Permissions>> {
    load(&viewer, repository.id, &query).await.map(Json)
}

pub async fn load(
    viewer: &Viewer,
    repository: RepositoryId,
    query: &PermissionQuery,
) -> Result<Permissions> {
    let db = viewer.db();
    let Some(newest) = checks::of_base_branches(db, &[repository]).await?.pop() else {
        return Ok(Permissions::default());
    };
    let listed = checks::last_with_verdict(db, repository, &newest.base_branch).await?;
    let mut grants = Vec::new();
    let mut truncated = false;
    if let Some(listed) = &listed {
        let detail = super::checks::with_report(viewer, listed.clone()).await?;
        truncated = detail.report.grants_are_cut;
        grants = checks::grants(db, listed.id).await?;
    }
    let granted: Vec<_> = grants.iter().map(|grant| &grant.access).collect();
    let question = Question::new(query, &granted)?;
    grants.retain(|grant| question.is_answered_by(&grant.access));

    let stored = store::branches::grant_history(db, repository, &newest.base_branch).await?;
    // A history that lags behind may not know that a permission was removed and then restored.
    let is_current = |history: &GrantHistory| {
        let mut current = listed.iter().chain([&newest]);
        current.any(|check| check.commit == history.commit)
    };
    let history = stored.filter(is_current).unwrap_or_default();
    let traced = history.grants.unwrap_or_default();
    Ok(Permissions {
        grants: with_origins(db, repository, &newest.base_branch, grants, &traced).await?,
        check: Some(super::checks::with_report(viewer, newest).await?),
        listed_check: listed,
        question: question.describe(),
        truncated,
    })
}

async fn with_origins(
    db: &PgPool,
    repository: RepositoryId,
    branch: &str,
    grants: Vec<Grant>,
    traced: &[TracedGrant],
) -> Result<Vec<GrantWithOrigin>> {
    let mut origins = HashMap::new();
    let mut commits = BTreeSet::new();
    for TracedGrant { access, origin } in traced {
        origins.insert(access, origin.as_ref());
        commits.extend(origin.iter().filter_map(|origin| origin.commit.as_ref()));
    }
    let merges = branches::merges(db, repository, branch, &Vec::from_iter(commits)).await?;

    let mut found = Vec::new();
    for grant in grants {
        let origin = match origins.get(&grant.access) {
            Some(origin) => GrantOrigin::new(*origin, &merges),
            None => GrantOrigin::default(),
        };
        found.push(GrantWithOrigin { grant, origin });
    }
    Ok(found)
}

impl GrantOrigin {
    fn new(origin: Option<&Origin>, merges: &[Merge]) -> Self {
        let Some(origin) = origin else {
            return Self {
                added: Added::BeforeHistory,
                ..Self::default()
            };
        };
        if !origin.is_exact {
            return Self {
                added: Added::AtTheLatest,
                added_by: None,
                added_in: origin.commit.clone(),
            };
        }
        // Just after a merge, GitHub may not yet name the commit's pull request.
        let merge = merges
            .iter()
            .find(|merge| origin.commit.as_ref() == Some(&merge.commit));
        Self {
            added: Added::Exactly,
            added_by: origin.pull_request.or(merge.map(|merge| merge.number)),
            added_in: origin.commit.clone(),
        }
    }
}
