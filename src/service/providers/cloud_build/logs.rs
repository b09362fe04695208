//! Downloads a build's log from Cloud Storage or Cloud Logging, in bounded memory.

use chrono::TimeDelta;
use serde::Deserialize;
use serde_json::{Value, json};

use super::CloudBuild;
use super::client::{join, transient};
use super::log_lines;
use crate::service::model::Build;
use crate::service::providers::adapter::{LogExtent, OnLine};
use crate::service::providers::error::{Error, Result};
use crate::service::providers::lines::{self, MAX_LINE_BYTES};
use crate::service::providers::retry::Retries;

/// Cloud Logging allows a project only 60 list calls a minute.
const MAX_LOGGING_PAGES: usize = 20;
/// How long after a build's end its last entries may be dated.
const LATE_ENTRIES: TimeDelta = TimeDelta::minutes(10);

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct EntryPage {
    entries: Vec<Entry>,
    next_page_token: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Entry {
    text_payload: String,
    labels: Labels,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Labels {
    /// Such as `Step #3 - "id"`, or a phase such as `MAIN`.
    build_step: String,
}

impl CloudBuild {
    pub(super) async fn read_build_log(
        &self,
        build: &Build,
        max_bytes: usize,
        on_line: &mut OnLine<'_>,
    ) -> Result<LogExtent> {
        if let Some(object) = &build.log_key {
            match self.read_from_storage(object, max_bytes, on_line).await {
                // Only a project's viewers may read Google's default bucket. Unless the build
                // says otherwise, Cloud Logging has the same lines.
                Err(error @ Error::Refused { status: 403, .. }) => {
                    tracing::info!(%error, "reading the log from Cloud Logging instead");
                }
                read => return read,
            }
        }
        self.read_from_logging(build, max_bytes, on_line).await
    }

    /// `object` is `BUCKET/OBJECT`.
    async fn read_from_storage(
        &self,
        object: &str,
        max_bytes: usize,
        on_line: &mut OnLine<'_>,
    ) -> Result<LogExtent> {
        let segments: Vec<_> = object.split('/').collect();
        let url = join(&self.settings.storage_url, &segments);
        let mut response = self.send(self.http.get(url.clone())).await?;
        if response.content_length().unwrap_or(0) > max_bytes as u64 {
            let last_bytes = format!("bytes=-{max_bytes}");
            let request = self.http.get(url).header("range", last_bytes);
            response = self.send(request).await?;
        }
        let mut on_text = |text: &str| pass_on(text, on_line);
        let reading = lines::read(response, max_bytes, &mut on_text);
        reading.await.map_err(|error| transient(object, error))
    }

    async fn read_from_logging(
        &self,
        build: &Build,
        max_bytes: usize,
        on_line: &mut OnLine<'_>,
    ) -> Result<LogExtent> {
        let mut query = logging_query(build);
        let mut read = EntriesRead {
            newest_first: Vec::new(),
            on_line,
        };
        let mut bytes = 0;
        for _ in 0..MAX_LOGGING_PAGES {
            let page = self.list_entries_with_retries(&query).await?;
            for entry in page.entries {
                bytes += entry.text_payload.len();
                if bytes > max_bytes {
                    return Ok(LogExtent::Partial);
                }
                read.newest_first.push(entry);
            }
            if page.next_page_token.is_empty() {
                return Ok(LogExtent::Whole);
            }
            query["pageToken"] = page.next_page_token.into();
        }
        Ok(LogExtent::Partial)
    }

    async fn list_entries_with_retries(&self, query: &Value) -> Result<EntryPage> {
        let mut retries = Retries::default();
        loop {
            let page = self.list_entries(query).await;
            match retries.pause_after(&page) {
                Some(pause) => tokio::time::sleep(pause).await,
                None => return page,
            }
        }
    }

    async fn list_entries(&self, query: &Value) -> Result<EntryPage> {
        self.logging_pacer.wait_for_turn().await;
        let url = join(&self.settings.logging_url, &["v2", "entries:list"]);
        self.json(self.http.post(url).json(query)).await
    }
}

/// Passes the entries on in their order when it is dropped. So the pages that were read still count
/// if a later one fails, or if the caller stops waiting.
struct EntriesRead<'a, 'b> {
    newest_first: Vec<Entry>,
    on_line: &'a mut OnLine<'b>,
}

impl Drop for EntriesRead<'_, '_> {
    fn drop(&mut self) {
        for entry in self.newest_first.iter().rev() {
            pass_on_entry(entry, self.on_line);
        }
    }
}

/// Asks for the newest entries first, so that the limits cut off the start of the log.
fn logging_query(build: &Build) -> Value {
    let quoted_id = json!(build.external_id);
    let log_name = json!(format!("projects/{}/logs/cloudbuild", build.project));
    // Without the log's name and both times, Logging searches far more, and returns many empty pages.
    let mut filter = format!(
        "logName={log_name} AND resource.type=\"build\" AND resource.labels.build_id={quoted_id}"
    );
    if let Some(finished_at) = build.finished_at
        && let Some(latest) = finished_at.checked_add_signed(LATE_ENTRIES)
    {
        filter += &format!(" AND timestamp<=\"{}\"", latest.format("%FT%TZ"));
    }
    if let Some(created_at) = build.created_at {
        filter += &format!(" AND timestamp>=\"{}\"", created_at.format("%FT%TZ"));
    }
    json!({
        "resourceNames": [format!("projects/{}", build.project)],
        "filter": filter,
        "orderBy": "timestamp desc",
        "pageSize": 1000,
    })
}

/// Some entries name their step only in a label. Those get the prefix that a log file would have.
fn pass_on_entry(entry: &Entry, on_line: &mut OnLine<'_>) {
    let step = &entry.labels.build_step;
    for text in entry.text_payload.lines() {
        let text = &text[..text.floor_char_boundary(MAX_LINE_BYTES)];
        if step.starts_with("Step #") && !text.contains(step) {
            pass_on(&format!("{step}: {text}"), on_line);
        } else {
            pass_on(text, on_line);
        }
    }
}

fn pass_on(text: &str, on_line: &mut OnLine<'_>) {
    if let Some(line) = log_lines::parse(text) {
        on_line(line);
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::super::Settings;
    use super::super::pacer::Pacer;
    use super::*;

    const GOOGLES_CALLS_PER_MINUTE: usize = 60;

    /// Uses up the turns that need no wait, and counts them.
    fn take_free_turns(pacer: &Pacer) -> usize {
        let mut count = 0;
        while count <= GOOGLES_CALLS_PER_MINUTE && pacer.wait_for_turn().now_or_never().is_some() {
            count += 1;
        }
        count
    }

    #[tokio::test]
    async fn a_call_to_cloud_logging_takes_one_of_the_quotas_turns() {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let logging = axum::Router::new().fallback(|| async { "{}" });
        tokio::spawn(axum::serve(listener, logging).into_future());
        let settings = format!("api_url = '{url}'\nlogging_url = '{url}'\naccess_token = 'abc'");
        let settings: Settings = toml::from_str(&settings).unwrap();
        let google = CloudBuild::new(&settings).unwrap();

        let all_turns = take_free_turns(&Pacer::default());
        assert!(all_turns <= GOOGLES_CALLS_PER_MINUTE);
        google.list_entries(&json!({})).await.unwrap();
        assert_eq!(take_free_turns(&google.logging_pacer), all_turns - 1);
    }
}
