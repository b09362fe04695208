//! Everything that shadow mode withheld in a repository.

use maud::{Markup, html};

use crate::service::web::api::paging::Paging;
use crate::service::web::api::withheld;
use crate::service::web::html::frame::{Frame, Section};
use crate::service::web::html::parts;
use crate::service::web::html::rows::{self, ListScope};
use crate::service::web::request::{Params, PathRepository, Result, Viewer};

const TITLE: &str = "What Bowsprit would have done";

pub async fn page(
    viewer: Viewer,
    PathRepository(repository): PathRepository,
    Params(paging): Params<Paging>,
) -> Result<Markup> {
    let found = withheld::load(&viewer, repository.id, &paging).await?;
    let list = parts::list(&found.withheld, "Nothing has been withheld.", |write| {
        rows::withheld(&repository.name, write, ListScope::OneRepository)
    });
    let frame = Frame::new(&viewer, Section::Withheld, TITLE).in_repository(&repository);
    Ok(frame.live().render(html! {
        div.heading {
            h1 { (TITLE) }
            p.muted { "In shadow mode, each comment, check, label and build request is recorded here and not sent." }
        }
        div #withheld .stack data-live {
            div.card { (list) }
            (parts::pager(&viewer, &found.cursors))
        }
    }))
}
