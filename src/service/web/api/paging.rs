//! Lists come a page at a time. A cursor names the last row seen, so a deep page costs no more
//! than the first, and new rows shift nothing.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde::Deserialize;
use utoipa::IntoParams;

use crate::service::store::history::Page;
use crate::service::web::problem::{Problem, Result};

const DEFAULT_LIMIT: usize = 50;
const MAX_LIMIT: usize = 200;

#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    /// The most rows to give: 50 by default, and never more than 200.
    #[param(minimum = 1)]
    limit: Option<usize>,
    /// The `next` of the page before.
    cursor: Option<String>,
}

impl Paging {
    pub fn first(limit: usize) -> Self {
        Self {
            limit: Some(limit),
            cursor: None,
        }
    }

    /// How many rows to read: one more than are shown, to learn whether a page follows.
    pub fn rows_to_read(&self) -> Result<i64> {
        match self.limit() {
            0 => Err(Problem::bad_request("`limit` must be 1 or more.")),
            limit => Ok(limit as i64 + 1),
        }
    }

    /// The key of the last row seen.
    pub fn position<T>(&self, parse: impl FnOnce(&str) -> Option<T>) -> Result<Option<T>> {
        let Some(cursor) = &self.cursor else {
            return Ok(None);
        };
        let key = BASE64_URL_SAFE_NO_PAD
            .decode(cursor)
            .ok()
            .and_then(|bytes| String::from_utf8(bytes).ok());
        let position = key
            .filter(|key| !key.contains('\0'))
            .and_then(|key| parse(&key));
        position
            .map(Some)
            .ok_or_else(|| Problem::bad_request("`cursor` must be the `next` of an earlier page."))
    }

    /// For a list whose key is a number.
    pub fn page(&self) -> Result<Page> {
        let before = self.position(|key| key.parse().ok())?.unwrap_or(i64::MAX);
        Ok(Page {
            before,
            limit: self.rows_to_read()?,
        })
    }

    /// Drops the extra row, and gives the next page's cursor if there was one.
    pub fn cut<T, Key: ToString>(
        &self,
        rows: &mut Vec<T>,
        key: impl FnOnce(&T) -> Key,
    ) -> Option<String> {
        let has_more = rows.len() > self.limit();
        rows.truncate(self.limit());
        rows.last()
            .filter(|_| has_more)
            .map(|last| BASE64_URL_SAFE_NO_PAD.encode(key(last).to_string()))
    }

    fn limit(&self) -> usize {
        self.limit.unwrap_or(DEFAULT_LIMIT).min(MAX_LIMIT)
    }
}
