//! Deliveries and jobs, for admins.

use axum::Json;
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::paging::{Cursors, Paging};
use crate::service::model::ids::JobId;
use crate::service::store::history::operations::{self, Delivery, Job, JobFilter};
use crate::service::store::history::previous_page::{self, Table};
use crate::service::web::request::{CsrfChecked, Params, PathId, Problem, Result, Viewer};

#[derive(Serialize, ToSchema)]
pub struct Deliveries {
    pub deliveries: Vec<Delivery>,
    #[serde(flatten)]
    pub cursors: Cursors,
}

/// List the webhooks received, newest first (admins)
#[utoipa::path(get, path = "/api/v1/deliveries", operation_id = "list_deliveries", params(Paging),
    responses((status = 200, description = "A page of deliveries", body = Deliveries)))]
pub async fn deliveries(
    viewer: Viewer,
    Params(paging): Params<Paging>,
) -> Result<Json<Deliveries>> {
    let repositories = viewer.administered()?;
    let (db, page) = (viewer.db(), paging.page()?);
    let mut deliveries = operations::deliveries(db, repositories, page).await?;
    let previous = previous_page::in_table(db, Table::Deliveries, repositories, page).await?;
    let cursors = paging.finish_page(&mut deliveries, previous, |last| last.id);
    Ok(Json(Deliveries {
        deliveries,
        cursors,
    }))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct JobQuery {
    /// `true` lists only the jobs that have failed, and `false` only the others.
    pub failed: Option<bool>,
}

impl JobQuery {
    fn filter(&self) -> JobFilter {
        match self.failed {
            None => JobFilter::All,
            Some(true) => JobFilter::Failed,
            Some(false) => JobFilter::NotFailed,
        }
    }
}

#[derive(Serialize, ToSchema)]
pub struct Jobs {
    pub jobs: Vec<Job>,
    #[serde(flatten)]
    pub cursors: Cursors,
}

/// List the jobs that have not yet succeeded, newest first (admins)
#[utoipa::path(get, path = "/api/v1/jobs", operation_id = "list_jobs", params(JobQuery, Paging),
    responses((status = 200, description = "A page of jobs", body = Jobs)))]
pub async fn jobs(
    viewer: Viewer,
    Params(query): Params<JobQuery>,
    Params(paging): Params<Paging>,
) -> Result<Json<Jobs>> {
    let repositories = viewer.administered()?;
    let (db, page) = (viewer.db(), paging.page()?);
    let mut jobs = operations::jobs(db, repositories, query.filter(), page).await?;
    let previous = previous_page::of_jobs(db, repositories, query.filter(), page).await?;
    let cursors = paging.finish_page(&mut jobs, previous, |last| last.id.0);
    Ok(Json(Jobs { jobs, cursors }))
}

/// Run a job now, and reset its count of attempts (admins)
#[utoipa::path(post, path = "/api/v1/jobs/{id}/retry", operation_id = "retry_job", params(("id" = i64, Path)),
    responses((status = 204, description = "The job is due")))]
pub async fn retry(
    viewer: Viewer,
    PathId(id): PathId<JobId>,
    _: CsrfChecked,
) -> Result<StatusCode> {
    let administered = viewer.administered()?;
    let repository = match operations::repository_of_job(viewer.db(), id).await? {
        Some(repository) if administered.contains(&repository) => repository,
        _ => {
            return Err(Problem::new(
                StatusCode::NOT_FOUND,
                "There is no such job. It may have succeeded in the meantime.",
            ));
        }
    };
    viewer.require_write_access(repository).await?;

    if !operations::retry(viewer.db(), id).await? {
        return Err(Problem::new(
            StatusCode::CONFLICT,
            "The job is running. Wait for this attempt to end.",
        ));
    }
    let by = match viewer.person() {
        Some(person) => person.login.as_str(),
        None => "an API token",
    };
    tracing::info!(job = id.0, by, "job retried");

    Ok(StatusCode::NO_CONTENT)
}
