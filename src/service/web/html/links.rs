//! The URLs of the dashboard's pages, and of pages on GitHub.

use url::form_urlencoded;

use crate::checker::source::{Elsewhere, Location};
use crate::service::github::{escape, escape_path};
use crate::service::model::ids::{BuildId, CheckId, CommitSha, PullRequestNumber};
use crate::service::store::failures::Kind;
use crate::service::web::request::Viewer;

pub fn build(id: &BuildId) -> String {
    format!("/builds/{}", escape(id))
}

pub fn check(id: CheckId) -> String {
    format!("/checks/{id}")
}

/// A page of a repository. `subpath` is appended as it is, and may be empty.
pub fn repository(name: &str, subpath: &str) -> String {
    format!("/repos/{}{subpath}", escape_path(name))
}

pub fn pull_request(repository_name: &str, number: PullRequestNumber) -> String {
    repository(repository_name, &format!("/pulls/{number}"))
}

pub fn flake(repository_name: &str, kind: Kind, name: &str) -> String {
    let subpath = format!("/flakes/{}/{}", kind.as_str(), escape(name));
    repository(repository_name, &subpath)
}

/// Appends the parameters to `path`, leaving out those whose value is empty.
pub fn with_query(path: &str, parameters: &[(&str, &str)]) -> String {
    let mut query = form_urlencoded::Serializer::new(String::new());
    for (name, value) in parameters {
        if !value.is_empty() {
            query.append_pair(name, value);
        }
    }
    let query = query.finish();
    if query.is_empty() {
        return path.to_owned();
    }
    format!("{path}?{query}")
}

/// The current URL with one parameter set, or removed if `value` is empty. The old cursor is dropped,
/// because it does not apply to another filter, and so is the confirmation of a retry.
pub fn current_with(viewer: &Viewer, name: &str, value: &str) -> String {
    let (path, query) = viewer.url().split_once('?').unwrap_or((viewer.url(), ""));
    let current: Vec<_> = form_urlencoded::parse(query.as_bytes()).collect();
    let mut parameters: Vec<(&str, &str)> = Vec::new();
    for (other_name, other_value) in &current {
        if other_name != name && other_name != "cursor" && other_name != "retried" {
            parameters.push((other_name, other_value));
        }
    }
    parameters.push((name, value));
    with_query(path, &parameters)
}

/// A page of a repository. `subpath` is appended as it is, and may be empty.
pub fn github(viewer: &Viewer, repository: &str, subpath: &str) -> String {
    viewer
        .dashboard()
        .config
        .github
        .web_link(&format!("{}{subpath}", escape_path(repository)))
}

pub fn commit(viewer: &Viewer, repository: &str, commit: &CommitSha) -> String {
    github(viewer, repository, &format!("/commit/{}", escape(commit)))
}

/// A file, or one of its lines, at a commit on GitHub.
pub fn source(
    viewer: &Viewer,
    repository: &str,
    commit: &CommitSha,
    location: &Location,
) -> String {
    let file = Elsewhere::of(location).unwrap_or(Elsewhere {
        repository,
        revision: commit,
        path: &location.path,
    });
    let mut path = format!("/blob/{}/{}", escape(file.revision), escape_path(file.path));
    if let Some(line) = location.line {
        path += &format!("#L{line}");
    }
    github(viewer, file.repository, &path)
}
