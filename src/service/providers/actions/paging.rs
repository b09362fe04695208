//! Walks through a list of runs.
//!
//! GitHub returns at most 1,000 results of one search. So each page is a new search, which ends at
//! the second in which the page before it ended. The runs of that second come twice.

use chrono::{DateTime, SecondsFormat, Utc};
use serde::{Deserialize, Serialize};

use crate::service::github::actions::RunPage;

#[derive(Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Position {
    until: Option<DateTime<Utc>>,
    /// It is above 1 only while whole pages of runs were created in the same second.
    pub page: usize,
}

impl Position {
    const FIRST: Self = Self {
        until: None,
        page: 1,
    };

    pub fn of_token(token: Option<&str>) -> Self {
        let parsed = token.and_then(|token| serde_json::from_str(token).ok());
        parsed.unwrap_or(Self::FIRST)
    }

    pub fn token(&self) -> String {
        serde_json::json!(self).to_string()
    }

    /// The times to search, in GitHub's syntax.
    pub fn range(&self, since: DateTime<Utc>) -> String {
        let format = |time: DateTime<Utc>| time.to_rfc3339_opts(SecondsFormat::Secs, true);
        match self.until {
            Some(until) => format!("{}..{}", format(since), format(until)),
            None => format!(">={}", format(since)),
        }
    }

    /// Where to go on after `page`, unless that was the last.
    pub fn after(&self, page: &RunPage) -> Option<Self> {
        if page.total_count <= page.workflow_runs.len() {
            return None;
        }
        let until = Some(page.workflow_runs.last()?.created_at?);
        let page = if until == self.until {
            self.page + 1
        } else {
            1
        };
        Some(Self { until, page })
    }
}
