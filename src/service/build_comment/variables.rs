//! The variables of a comment template.
//!
//! A pull request controls much of a build's text, so each value is made safe here, once. Names and
//! URLs are dropped unless they are harmless in Markdown and in a shell, and prose is escaped.

use std::collections::BTreeMap;

use serde::Serialize;

use super::format::duration;
use super::{Diagnosis, explanation};
use crate::markdown;
use crate::service::config::Config;
use crate::service::failure::mask;
use crate::service::model::ids::PullRequestNumber;
use crate::service::model::{Build, InstallInstructions, State};

/// No real name, URL or status is longer, and a comment's size is limited.
const MAX_VALUE_BYTES: usize = 500;
const MAX_IMAGES: usize = 50;

/// Where the comment goes.
pub struct Destination<'a> {
    pub repository: &'a str,
    pub pull_request: PullRequestNumber,
    pub config: &'a Config,
}

/// Users' templates name these fields, so none may be renamed. An unknown value is the empty string.
#[derive(Serialize)]
pub struct Variables {
    build: BuildVariables,
    images: Vec<Image>,
    commit: String,
    short_commit: String,
    pull_request: PullRequestNumber,
    repository: String,
    repository_url: String,
    dashboard_url: String,
    /// Why the build failed, as Markdown.
    explanation: String,
    checkout_command: String,
    /// Empty unless rendering has proved it.
    install_command: String,
    pull_command: String,
    /// Why there is no install command, or what it leaves out, as Markdown.
    install_notes: String,
}

#[derive(Serialize)]
struct BuildVariables {
    id: String,
    provider_name: &'static str,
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

impl Variables {
    pub fn new(build: &Build, diagnosis: &Diagnosis, destination: &Destination<'_>) -> Self {
        let config = destination.config;
        let commit = safe_word(build.commit.as_deref().unwrap_or_default());
        let images = build.images.iter().filter_map(|name| Image::new(name));
        let build_page = format!("/builds/{}", safe_word(&build.id));
        Self {
            build: BuildVariables::new(build),
            images: images.take(MAX_IMAGES).collect(),
            short_commit: commit.chars().take(7).collect(),
            commit,
            pull_request: destination.pull_request,
            repository: destination.repository.to_owned(),
            repository_url: config.github.web_link(destination.repository),
            dashboard_url: config.link(&build_page).unwrap_or_default(),
            explanation: explanation::markdown(build, diagnosis, config),
            checkout_command: String::new(),
            install_command: String::new(),
            pull_command: String::new(),
            install_notes: String::new(),
        }
    }

    pub fn with_install(self, install: InstallInstructions) -> Self {
        Self {
            checkout_command: install.checkout.unwrap_or_default(),
            install_command: install.command.unwrap_or_default(),
            pull_command: install.pull.unwrap_or_default(),
            install_notes: install.notes.join(" "),
            ..self
        }
    }
}

impl BuildVariables {
    fn new(build: &Build) -> Self {
        let mut substitutions = BTreeMap::new();
        for (name, value) in &build.variables {
            substitutions.insert(name.clone(), safe_word(value));
        }
        Self {
            id: safe_word(&build.id),
            provider_name: build.provider.title(),
            project: safe_word(&build.project),
            succeeded: build.state == State::Passed,
            status: safe_word(build.state.as_str()),
            status_detail: escaped(&mask(build.state_detail.as_deref().unwrap_or_default())),
            trigger: escaped(build.trigger_name.as_deref().unwrap_or_default()),
            duration: build.duration().map(duration).unwrap_or_default(),
            log_url: safe_url(build.log_url.as_deref().unwrap_or_default()),
            log_download_url: safe_url(build.log_download_url.as_deref().unwrap_or_default()),
            substitutions,
        }
    }
}

impl Image {
    /// Returns `None` for a name that is not safe to show.
    fn new(reference: &str) -> Option<Self> {
        let without_digest = reference.split("@sha256:").next()?;
        let name = safe_word(without_digest);
        if name.is_empty() {
            return None;
        }
        let (registry, last_part) = name.rsplit_once('/').unwrap_or(("", &name));
        let (short_name, tag) = last_part.split_once(':').unwrap_or((last_part, "latest"));
        Some(Self {
            registry: registry.to_owned(),
            short_name: short_name.to_owned(),
            tag: tag.to_owned(),
            name,
        })
    }
}

fn escaped(text: &str) -> String {
    markdown::text(&text[..text.floor_char_boundary(MAX_VALUE_BYTES)])
}

/// Returns `text` if it is one harmless word, and otherwise the empty string.
pub(super) fn safe_word(text: &str) -> String {
    // A word that starts with a dash would be a flag in a command.
    let starts_safely = text.starts_with(|c: char| c.is_ascii_alphanumeric());
    if starts_safely && is_short_and_plain(text, "._-/:+") {
        text.to_owned()
    } else {
        String::new()
    }
}

/// Returns `text` if it is a harmless web URL, and otherwise the empty string.
pub(super) fn safe_url(text: &str) -> String {
    let is_web = text.starts_with("https://") || text.starts_with("http://");
    if is_web && is_short_and_plain(text, "._-/:?=&%;+~") {
        text.to_owned()
    } else {
        String::new()
    }
}

fn is_short_and_plain(text: &str, allowed_punctuation: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || allowed_punctuation.contains(c);
    text.len() <= MAX_VALUE_BYTES && text.chars().all(is_allowed)
}
