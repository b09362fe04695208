//! Cursor pagination. A cursor holds the sort key of the previous page's last row, so a deep page is
//! as fast as the first, and new rows do not shift the pages.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::service::store::history::Page;
use crate::service::web::request::{Problem, Result};

const DEFAULT_LIMIT: usize = 50;
const MAX_LIMIT: usize = 200;
/// The cursor of the first page, which has no row before it.
pub const FIRST_PAGE: &str = "newest";

#[derive(Serialize, ToSchema)]
pub struct Cursors {
    /// The cursor of the next page. Null on the last page.
    pub next: Option<String>,
    /// The cursor of the previous page. Null on the first page.
    pub previous: Option<String>,
}

#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    /// How many rows to return. The default is 50, and the maximum is 200.
    #[param(minimum = 1)]
    limit: Option<usize>,
    /// The value of `next` or `previous` in another page.
    cursor: Option<String>,
}

impl Paging {
    /// How many rows to read. The extra one tells whether there is a next page.
    pub fn rows_to_read(&self) -> Result<i64> {
        if self.limit() == 0 {
            return Err(Problem::bad_request("`limit` must be 1 or more."));
        }
        Ok(self.limit() as i64 + 1)
    }

    /// Parses the sort key in the cursor. Returns `None` for the first page.
    pub fn position<T>(&self, parse: impl FnOnce(&str) -> Option<T>) -> Result<Option<T>> {
        let Some(cursor) = self.later_page() else {
            return Ok(None);
        };
        if let Ok(bytes) = BASE64_URL_SAFE_NO_PAD.decode(cursor)
            && let Ok(key) = String::from_utf8(bytes)
            && !key.contains('\0')
            && let Some(position) = parse(&key)
        {
            return Ok(Some(position));
        }
        Err(Problem::bad_request(
            "`cursor` must be the value of `next` or `previous` in another page.",
        ))
    }

    /// The rows to read, for a list that is sorted by an id or a number.
    pub fn page(&self) -> Result<Page> {
        let before = self.position(|key| key.parse().ok())?;
        Ok(Page {
            before: before.unwrap_or(i64::MAX),
            limit: self.rows_to_read()?,
        })
    }

    /// Removes the extra row if it was read, and returns the cursors. `before_previous_page` is the
    /// sort key of the row just before the previous page, if there is such a row.
    pub fn finish_page<Row, Key: ToString>(
        &self,
        rows: &mut Vec<Row>,
        before_previous_page: Option<Key>,
        sort_key: impl FnOnce(&Row) -> Key,
    ) -> Cursors {
        let encode = |key: Key| BASE64_URL_SAFE_NO_PAD.encode(key.to_string());
        let mut next = None;
        if rows.len() > self.limit() {
            rows.truncate(self.limit());
            next = rows.last().map(sort_key).map(encode);
        }
        let mut previous = None;
        if self.later_page().is_some() {
            previous = Some(before_previous_page.map_or(FIRST_PAGE.to_owned(), encode));
        }
        Cursors { next, previous }
    }

    /// The cursor, unless this is the first page.
    fn later_page(&self) -> Option<&str> {
        let cursor = self.cursor.as_deref();
        cursor.filter(|cursor| *cursor != FIRST_PAGE)
    }

    fn limit(&self) -> usize {
        self.limit.unwrap_or(DEFAULT_LIMIT).min(MAX_LIMIT)
    }
}
