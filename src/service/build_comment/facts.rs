//! What a template may say of a build.
//!
//! A pull request controls much of a build's text, so each value is made safe here, once: names
//! and addresses are dropped unless they are harmless in Markdown and in a shell, and prose is
//! escaped.

use std::collections::BTreeMap;

use chrono::TimeDelta;
use serde::Serialize;

use super::{Diagnosis, explanation};
use crate::markdown;
use crate::service::config::Config;
use crate::service::failure::mask;
use crate::service::model::ids::PullRequestNumber;
use crate::service::providers::cloud_build::{Build, Status};

/// No real name, address or status is longer, and a comment's size is limited.
const MAX_VALUE_BYTES: usize = 500;
const MAX_IMAGES: usize = 50;

/// Where the comment goes.
pub struct Place<'a> {
    pub repository: &'a str,
    pub pull_request: PullRequestNumber,
    pub config: &'a Config,
}

/// The variables of a template. What is unknown is the empty string.
#[derive(Serialize)]
pub struct Facts {
    build: BuildFacts,
    images: Vec<Image>,
    commit: String,
    short_commit: String,
    pull_request: PullRequestNumber,
    repository: String,
    repository_url: String,
    dashboard_url: String,
    /// Why the build failed, as Markdown.
    explanation: String,
}

#[derive(Serialize)]
struct BuildFacts {
    id: String,
    project: String,
    succeeded: bool,
    status: String,
    status_detail: String,
    trigger: String,
    duration: String,
    log_url: String,
    log_download_url: String,
    substitutions: BTreeMap<String, String>,
}

/// `name` is `registry/short_name:tag`.
#[derive(Serialize)]
struct Image {
    name: String,
    registry: String,
    short_name: String,
    tag: String,
}

impl Facts {
    pub fn new(build: &Build, diagnosis: &Diagnosis, place: &Place<'_>) -> Self {
        let (id, commit) = (word(&build.id), word(build.commit().unwrap_or_default()));
        let log_download_url = build.log_object().map(|(bucket, object)| {
            address(&format!("https://storage.googleapis.com/{bucket}/{object}"))
        });
        Self {
            images: build
                .images()
                .into_iter()
                .filter_map(Image::new)
                .take(MAX_IMAGES)
                .collect(),
            short_commit: commit.chars().take(7).collect(),
            commit,
            pull_request: place.pull_request,
            repository: place.repository.to_owned(),
            repository_url: place.config.github.web_link(place.repository),
            dashboard_url: place
                .config
                .link(&format!("/builds/{id}"))
                .unwrap_or_default(),
            explanation: explanation::markdown(build, diagnosis),
            build: BuildFacts {
                id,
                project: word(&build.project_id),
                succeeded: build.status == Status::Success,
                status: word(build.status.as_str()),
                status_detail: prose(&mask(build.status_detail.as_deref().unwrap_or_default())),
                trigger: prose(build.trigger_name().unwrap_or_default()),
                duration: build.duration().map(duration).unwrap_or_default(),
                log_url: address(build.log_url.as_deref().unwrap_or_default()),
                log_download_url: log_download_url.unwrap_or_default(),
                substitutions: build
                    .substitutions
                    .iter()
                    .map(|(name, value)| (name.clone(), word(value)))
                    .collect(),
            },
        }
    }
}

impl Image {
    fn new(name: &str) -> Option<Self> {
        let name = word(name.split("@sha256:").next()?);
        let (registry, last) = name.rsplit_once('/').unwrap_or(("", &name));
        let (short_name, tag) = last.split_once(':').unwrap_or((last, "latest"));
        let (registry, short_name, tag) =
            (registry.to_owned(), short_name.to_owned(), tag.to_owned());
        (!name.is_empty()).then_some(Self {
            name,
            registry,
            short_name,
            tag,
        })
    }
}

pub(super) fn duration(time: TimeDelta) -> String {
    match (
        time.num_hours(),
        time.num_minutes() % 60,
        time.num_seconds() % 60,
    ) {
        (0, 0, seconds) => format!("{seconds}s"),
        (0, minutes, seconds) => format!("{minutes}m {seconds}s"),
        (hours, minutes, _) => format!("{hours}h {minutes}m"),
    }
}

fn prose(text: &str) -> String {
    markdown::text(&text[..text.floor_char_boundary(MAX_VALUE_BYTES)])
}

/// `text` if it is one harmless word, and otherwise nothing.
fn word(text: &str) -> String {
    let starts_well = text.starts_with(|c: char| c.is_ascii_alphanumeric());
    if starts_well && is_made_of(text, "._-/:+") {
        text.to_owned()
    } else {
        String::new()
    }
}

fn address(text: &str) -> String {
    let is_web = text.starts_with("https://") || text.starts_with("http://");
    if is_web && is_made_of(text, "._-/:?=&%;+~") {
        text.to_owned()
    } else {
        String::new()
    }
}

fn is_made_of(text: &str, punctuation: &str) -> bool {
    text.len() <= MAX_VALUE_BYTES
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || punctuation.contains(c))
}
