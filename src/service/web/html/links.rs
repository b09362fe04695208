//! Addresses: ours, and those on GitHub.

use url::form_urlencoded;

use crate::checker::source::Location;
use crate::service::github::{escape, escape_path};
use crate::service::model::ids::{BuildId, CheckId, CommitSha, PullRequestNumber};
use crate::service::web::access::Viewer;

pub fn build(id: &BuildId) -> String {
    format!("/builds/{}", escape(id))
}

pub fn check(id: CheckId) -> String {
    format!("/checks/{id}")
}

/// `rest` is empty, or starts with a slash.
pub fn repository(name: &str, rest: &str) -> String {
    format!("/repos/{}{rest}", escape_path(name))
}

pub fn pull_request(repository_name: &str, number: PullRequestNumber) -> String {
    repository(repository_name, &format!("/pulls/{number}"))
}

pub fn with_query(path: &str, fields: &[(&str, &str)]) -> String {
    let given = fields.iter().filter(|(_, value)| !value.is_empty());
    match form_urlencoded::Serializer::new(String::new())
        .extend_pairs(given)
        .finish()
    {
        query if query.is_empty() => path.to_owned(),
        query => format!("{path}?{query}"),
    }
}

/// The first page of the present view, with one field of its query set, or removed if it is empty.
pub fn here_with(viewer: &Viewer, name: &str, value: &str) -> String {
    let (path, query) = viewer.here().split_once('?').unwrap_or((viewer.here(), ""));
    let fields: Vec<_> = form_urlencoded::parse(query.as_bytes()).collect();
    let others = fields
        .iter()
        .map(|(own, value)| (&**own, &**value))
        .filter(|(own, _)| ![name, "cursor"].contains(own));
    with_query(path, &others.chain([(name, value)]).collect::<Vec<_>>())
}

/// `rest` is empty, or starts with a slash.
pub fn github(viewer: &Viewer, repository: &str, rest: &str) -> String {
    viewer
        .dashboard()
        .config
        .github
        .web_link(&format!("{}{rest}", escape_path(repository)))
}

pub fn commit(viewer: &Viewer, repository: &str, commit: &CommitSha) -> String {
    github(viewer, repository, &format!("/commit/{}", escape(commit)))
}

pub fn source(
    viewer: &Viewer,
    repository: &str,
    commit: &CommitSha,
    location: &Location,
) -> String {
    let line = location
        .line
        .map(|line| format!("#L{line}"))
        .unwrap_or_default();
    github(
        viewer,
        repository,
        &format!(
            "/blob/{}/{}{line}",
            escape(commit),
            escape_path(&location.path)
        ),
    )
}
