//! Cursor pagination. A cursor holds the sort key of the previous page's last row, so a deep page is
//! as fast as the first, and new rows do not shift the pages.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde::Deserialize;
use utoipa::IntoParams;

use crate::service::store::history::Page;
use crate::service::web::request::{Problem, Result};

const DEFAULT_LIMIT: usize = 50;
const MAX_LIMIT: usize = 200;

#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    /// How many rows to return. The default is 50, and the maximum is 200.
    #[param(minimum = 1)]
    limit: Option<usize>,
    /// The value of `next` in the previous page.
    cursor: Option<String>,
}

impl Paging {
    pub fn first(limit: usize) -> Self {
        Self {
            limit: Some(limit),
            cursor: None,
        }
    }

    /// How many rows to read. The extra one tells whether there is a next page.
    pub fn rows_to_read(&self) -> Result<i64> {
        if self.limit() == 0 {
            return Err(Problem::bad_request("`limit` must be 1 or more."));
        }
        Ok(self.limit() as i64 + 1)
    }

    /// Parses the sort key in the cursor. Returns `None` for the first page.
    pub fn position<T>(&self, parse: impl FnOnce(&str) -> Option<T>) -> Result<Option<T>> {
        let Some(cursor) = &self.cursor else {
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
            "`cursor` must be the value of `next` in an earlier page.",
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

    /// If the extra row was read, removes it and returns the next page's cursor.
    pub fn finish_page<Row, Key: ToString>(
        &self,
        rows: &mut Vec<Row>,
        sort_key: impl FnOnce(&Row) -> Key,
    ) -> Option<String> {
        if rows.len() <= self.limit() {
            return None;
        }
        rows.truncate(self.limit());
        let key = sort_key(rows.last()?).to_string();
        Some(BASE64_URL_SAFE_NO_PAD.encode(key))
    }

    fn limit(&self) -> usize {
        self.limit.unwrap_or(DEFAULT_LIMIT).min(MAX_LIMIT)
    }
}
