//! Downloads the logs of a run's jobs, in bounded memory.

use std::time::Duration;

use reqwest::{RequestBuilder, Response, StatusCode};
use url::Url;

use super::adapter::VENDOR;
use super::log_lines::JobLog;
use crate::service::github::Repo;
use crate::service::model::{Build, Step};
use crate::service::providers::adapter::{LogExtent, OnLine};
use crate::service::providers::error::{Error, Result};
use crate::service::providers::lines;

/// Each log costs a call to GitHub, and a matrix can have hundreds of jobs.
const MAX_JOBS: usize = 20;
/// Errors name a download by this, since its link is a credential.
const CALL: &str = "a job's log";

/// An HTTP client that has no credentials, so it cannot send our token to where the logs are kept.
pub struct Downloader(reqwest::Client);

impl Downloader {
    pub fn new() -> reqwest::Result<Self> {
        let client = reqwest::Client::builder()
            .user_agent(concat!("bowsprit/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(Duration::from_secs(5))
            .read_timeout(Duration::from_secs(20))
            .referer(false)
            .build()?;
        Ok(Self(client))
    }

    /// Reads the jobs that failed, or all that ran if none failed. They share `max_bytes`.
    pub async fn read_jobs(
        &self,
        repo: &Repo,
        build: &Build,
        max_bytes: usize,
        on_line: &mut OnLine<'_>,
    ) -> Result<LogExtent> {
        let mut jobs = jobs_to_read(build);
        let mut extent = LogExtent::Whole;
        if jobs.len() > MAX_JOBS {
            jobs.truncate(MAX_JOBS);
            extent = LogExtent::Partial;
        }
        let bytes_for_each = max_bytes / jobs.len().max(1);
        let mut missing_log = None;
        for job in jobs {
            match self.read_job(repo, job, bytes_for_each, on_line).await {
                Ok(LogExtent::Whole) => {}
                Ok(LogExtent::Partial) => extent = LogExtent::Partial,
                // A job whose runner was lost has no log. The others are still worth reading.
                Err(error @ Error::NotFound { .. }) => missing_log = Some(error),
                Err(error) => return Err(error),
            }
        }
        match missing_log {
            Some(error) => Err(error),
            None => Ok(extent),
        }
    }

    async fn read_job(
        &self,
        repo: &Repo,
        job: JobToRead<'_>,
        max_bytes: usize,
        on_line: &mut OnLine<'_>,
    ) -> Result<LogExtent> {
        let link = repo.job_log_link(job.id).await?;
        let response = self.open_end(link, max_bytes).await?;
        let mut log = JobLog::new(job.index, job.step.failed_part.as_deref());
        let mut on_text = |text: &str| {
            if let Some(line) = log.parse(text) {
                on_line(line);
            }
        };
        let reading = lines::read(response, max_bytes, &mut on_text);
        reading.await.map_err(transient)
    }

    /// Starts the download, at the last `max_bytes` if the log is longer.
    async fn open_end(&self, link: Url, max_bytes: usize) -> Result<Response> {
        let response = send(self.0.get(link.clone())).await?;
        let length = response.content_length().unwrap_or(0);
        if length <= max_bytes as u64 {
            return Ok(response);
        }
        // Not every store takes a range that counts from the end.
        let last_bytes = format!("bytes={}-", length - max_bytes as u64);
        send(self.0.get(link).header("range", last_bytes)).await
    }
}

struct JobToRead<'a> {
    /// Its index among the build's steps.
    index: usize,
    id: &'a str,
    step: &'a Step,
}

fn jobs_to_read(build: &Build) -> Vec<JobToRead<'_>> {
    let mut jobs = Vec::new();
    for (index, step) in build.steps.iter().enumerate() {
        if let Some(id) = &step.external_id {
            jobs.push(JobToRead { index, id, step });
        }
    }
    if build.state.is_failure() && jobs.iter().any(|job| job.step.state.is_failure()) {
        jobs.retain(|job| job.step.state.is_failure());
    }
    jobs
}

async fn send(request: RequestBuilder) -> Result<Response> {
    let response = request.send().await.map_err(transient)?;
    if response.status() == StatusCode::NOT_FOUND {
        return Err(Error::NotFound {
            vendor: VENDOR,
            call: CALL.to_owned(),
        });
    }
    // Even a refusal is worth another try, which gets a new link.
    response.error_for_status().map_err(transient)
}

fn transient(cause: reqwest::Error) -> Error {
    Error::Transient {
        vendor: VENDOR,
        call: CALL.to_owned(),
        message: format!("{:#}", anyhow::Error::from(cause.without_url())),
    }
}
