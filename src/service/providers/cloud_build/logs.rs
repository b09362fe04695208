//! A build's log, a line at a time, in bounded memory.

use serde::Deserialize;
use serde_json::json;

use super::client::join;
use super::{Build, CloudBuild, Error, Result};

/// The rest of a longer line is dropped.
const MAX_LINE: usize = 8 * 1024;
/// Cloud Logging allows a project only 60 list calls a minute.
const MAX_LOGGING_PAGES: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    Whole,
    Partial,
}

impl CloudBuild {
    /// Gives `line` each line in order, up to about `max_bytes`. Of a longer log it reads the end,
    /// where failures are. Lines start with `Step #N - "id": ` wherever the log is kept.
    pub async fn read_log(
        &self,
        build: &Build,
        max_bytes: usize,
        mut line: impl FnMut(&str) + Send,
    ) -> Result<Extent> {
        match build.log_object() {
            Some((bucket, object)) => {
                self.read_stored(bucket, &object, max_bytes, &mut line)
                    .await
            }
            None => self.read_logged(build, max_bytes, &mut line).await,
        }
    }

    async fn read_stored(
        &self,
        bucket: &str,
        object: &str,
        max_bytes: usize,
        line: &mut (impl FnMut(&str) + Send),
    ) -> Result<Extent> {
        let segments: Vec<_> = std::iter::once(bucket).chain(object.split('/')).collect();
        let url = join(&self.settings.storage_url, &segments);
        let mut response = self.send(self.http.get(url.clone())).await?;
        let mut extent = Extent::Whole;
        if response
            .content_length()
            .is_some_and(|length| length > max_bytes as u64)
        {
            response = self
                .send(
                    self.http
                        .get(url)
                        .header("range", format!("bytes=-{max_bytes}")),
                )
                .await?;
            extent = Extent::Partial;
        }
        // A range starts in the middle of a line, and half a credential would escape masking.
        let mut lines = Lines {
            skip_first: response.status() == 206,
            pending: Vec::new(),
        };
        let mut left = max_bytes;
        while let Some(chunk) = response
            .chunk()
            .await
            .map_err(|error| Error::transient(object, error))?
        {
            lines.feed(&chunk[..chunk.len().min(left)], line);
            let Some(rest) = left.checked_sub(chunk.len()) else {
                return Ok(Extent::Partial);
            };
            left = rest;
        }
        if !lines.pending.is_empty() {
            lines.feed(b"\n", line);
        }
        Ok(extent)
    }

    async fn read_logged(
        &self,
        build: &Build,
        max_bytes: usize,
        line: &mut (impl FnMut(&str) + Send),
    ) -> Result<Extent> {
        let mut filter = format!(
            "resource.type=\"build\" AND resource.labels.build_id={}",
            json!(build.id)
        );
        if let Some(created) = build.create_time {
            filter += &format!(" AND timestamp>=\"{}\"", created.format("%FT%TZ"));
        }
        let mut query = json!({
            "resourceNames": [format!("projects/{}", build.project_id)],
            "filter": filter, "orderBy": "timestamp desc", "pageSize": 1000,
        });
        let url = join(&self.settings.logging_url, &["v2", "entries:list"]);
        let (mut entries, mut bytes, mut extent) = (Vec::new(), 0, Extent::Partial);
        for _ in 0..MAX_LOGGING_PAGES {
            let page: EntryPage = self.json(self.http.post(url.clone()).json(&query)).await?;
            for entry in page.entries {
                bytes += entry.text_payload.len();
                if bytes <= max_bytes {
                    entries.push(entry);
                }
            }
            if bytes > max_bytes {
                break;
            }
            if page.next_page_token.is_empty() {
                extent = Extent::Whole;
                break;
            }
            query["pageToken"] = page.next_page_token.into();
        }
        entries.iter().rev().for_each(|entry| entry.emit(line));
        Ok(extent)
    }
}

struct Lines {
    skip_first: bool,
    pending: Vec<u8>,
}

impl Lines {
    fn feed(&mut self, chunk: &[u8], line: &mut impl FnMut(&str)) {
        for piece in chunk.split_inclusive(|byte| *byte == b'\n') {
            self.pending
                .extend(&piece[..piece.len().min(MAX_LINE - self.pending.len())]);
            if piece.ends_with(b"\n") {
                if !std::mem::take(&mut self.skip_first) {
                    line(String::from_utf8_lossy(&self.pending).trim_end_matches(['\r', '\n']));
                }
                self.pending.clear();
            }
        }
    }
}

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
    build_step: String,
}

impl Entry {
    fn emit(&self, line: &mut impl FnMut(&str)) {
        let step = &self.labels.build_step;
        for text in self.text_payload.lines() {
            let text = &text[..text.floor_char_boundary(MAX_LINE)];
            if step.starts_with("Step #") && !text.contains(step) {
                line(&format!("{step}: {text}"));
            } else {
                line(text);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn joins_chunks_and_caps_lines() {
        let (mut lines, mut seen) = (
            Lines {
                skip_first: true,
                pending: Vec::new(),
            },
            Vec::new(),
        );
        for chunk in ["half\non", "e\r\n", &"x".repeat(MAX_LINE * 2), "\n"] {
            lines.feed(chunk.as_bytes(), &mut |line| seen.push(line.to_owned()));
        }
        assert_eq!(seen, ["one".to_owned(), "x".repeat(MAX_LINE)]);
    }
}
