//! RBAC checks.

use anyhow::Context;
use axum::Json;
use serde::Serialize;
use utoipa::ToSchema;

use super::RepositoryFilter;
use super::paging::{Cursors, Paging};
use crate::checker::report::Report;
use crate::service::model::ids::CheckId;
use crate::service::store::history::checks::{self, Check};
use crate::service::store::history::previous_page::{self, Table};
use crate::service::web::request::{Params, PathId, Problem, Result, Viewer};

#[derive(Serialize, ToSchema)]
pub struct Checks {
    pub checks: Vec<Check>,
    #[serde(flatten)]
    pub cursors: Cursors,
}

/// List RBAC checks, newest first
#[utoipa::path(get, path = "/api/v1/checks", operation_id = "list_checks", params(RepositoryFilter, Paging),
    responses((status = 200, description = "A page of checks", body = Checks)))]
pub async fn list(
    viewer: Viewer,
    Params(filter): Params<RepositoryFilter>,
    Params(paging): Params<Paging>,
) -> Result<Json<Checks>> {
    let repositories = viewer.repository_ids(filter.repository.as_deref())?;
    let (db, page) = (viewer.db(), paging.page()?);
    let mut checks = checks::list(db, &repositories, page).await?;
    let previous = previous_page::in_table(db, Table::Checks, &repositories, page).await?;
    let cursors = paging.finish_page(&mut checks, previous, |last| last.id.0);
    Ok(Json(Checks { checks, cursors }))
}

#[derive(Serialize, ToSchema)]
pub struct CheckDetail {
    #[serde(flatten)]
    pub check: Check,
    /// As `bowsprit check --format json` prints it, with `grants` left empty.
    #[schema(value_type = Object)]
    pub report: Report,
}

/// Get a check, with its findings and the permissions that changed
#[utoipa::path(get, path = "/api/v1/checks/{id}", operation_id = "get_check", params(("id" = i64, Path)),
    responses((status = 200, description = "The check", body = CheckDetail)))]
pub async fn one(viewer: Viewer, PathId(id): PathId<CheckId>) -> Result<Json<CheckDetail>> {
    load(&viewer, id).await.map(Json)
}

pub async fn load(viewer: &Viewer, id: CheckId) -> Result<CheckDetail> {
    let Some(check) = checks::find(viewer.db(), &viewer.repository_ids(None)?, id).await? else {
        return Err(Problem::not_found());
    };
    with_report(viewer, check).await
}

pub async fn with_report(viewer: &Viewer, check: Check) -> Result<CheckDetail> {
    let json = checks::report_without_grants(viewer.db(), &check).await?;
    let report = serde_json::from_value(json).context("a stored report is unreadable")?;
    Ok(CheckDetail { check, report })
}
