//! The writes that shadow mode withheld.

use axum::Json;
use serde::Serialize;
use utoipa::ToSchema;

use super::paging::{Cursors, Paging};
use crate::service::model::ids::RepositoryId;
use crate::service::store::history::previous_page::{self, Table};
use crate::service::store::history::shadow::{self, Withheld};
use crate::service::web::request::{Params, PathRepository, Result, Viewer};

#[derive(Serialize, ToSchema)]
pub struct WithheldWrites {
    pub withheld: Vec<Withheld>,
    #[serde(flatten)]
    pub cursors: Cursors,
}

/// List what Bowsprit would have done in shadow mode, newest first
#[utoipa::path(get, path = "/api/v1/repos/{owner}/{name}/withheld", operation_id = "list_withheld",
    params(("owner" = String, Path), ("name" = String, Path), Paging),
    responses((status = 200, description = "A page of withheld writes", body = WithheldWrites)))]
pub async fn list(
    viewer: Viewer,
    PathRepository(repository): PathRepository,
    Params(paging): Params<Paging>,
) -> Result<Json<WithheldWrites>> {
    load(&viewer, repository.id, &paging).await.map(Json)
}

pub async fn load(
    viewer: &Viewer,
    repository: RepositoryId,
    paging: &Paging,
) -> Result<WithheldWrites> {
    let (db, page) = (viewer.db(), paging.page()?);
    let mut withheld = shadow::list(db, repository, None, page).await?;
    let previous = previous_page::in_table(db, Table::WithheldWrites, &[repository], page).await?;
    let cursors = paging.finish_page(&mut withheld, previous, |last| last.id);
    Ok(WithheldWrites { withheld, cursors })
}
