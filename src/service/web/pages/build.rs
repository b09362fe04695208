//! A build's page.

use maud::{Markup, html};

use super::{cause, steps};
use crate::checker::recipe::is_plain_word;
use crate::service::model::ids::BuildId;
use crate::service::store::history::builds::{Build, MAX_RELATED};
use crate::service::web::api::build::{self, BuildDetail};
use crate::service::web::html::format::{
    ago, date_and_time, duration_between, short_build_id, short_commit, with_code_spans,
};
use crate::service::web::html::frame::{Frame, Section};
use crate::service::web::html::rows::{self, ListScope};
use crate::service::web::html::status::{Status, Tone};
use crate::service::web::html::{links, parts};
use crate::service::web::request::{PathId, Result, Viewer};

pub async fn page(viewer: Viewer, PathId(id): PathId<BuildId>) -> Result<Markup> {
    let detail = build::load(&viewer, &id).await?;
    let build = &detail.build;
    let status = Status::of_build(&build.status);
    let title = format!("Build {}", short_build_id(&build.id));
    let frame = Frame::new(&viewer, Section::Builds, &title)
        .in_repository(viewer.repository(&build.repository)?);
    Ok(frame.live().render(html! {
        div #build .stack data-live {
            div.heading.titled {
                h1 { (rows::build_title(build)) }
                p.meta {
                    (status.pill())
                    span { (title) }
                    @if let Some(trigger) = &build.trigger { span { (trigger) } }
                    (ago(build.created_at))
                }
            }
            div.columns {
                div.stack {
                    @if build.status.is_failure() { (cause::card(&viewer, &detail)) }
                    (steps::card(&detail))
                    (images(&detail))
                }
                div.stack.compact {
                    (details(&viewer, &detail))
                    (related_builds("Builds that it started", &detail.children))
                    (related_builds("Other builds of this commit", &detail.siblings))
                }
            }
        }
    }))
}

fn related_builds(title: &str, builds: &[Build]) -> Markup {
    if builds.is_empty() {
        return html! {};
    }
    let body = html! {
        (parts::list(builds, "", |build| rows::build(build, ListScope::OneChange)))
        // The builds of a commit are one short, since they leave this one out.
        @if builds.len() >= MAX_RELATED - 1 { p.empty.fold { "There may be more than these " (builds.len()) "." } }
    };
    parts::plain_card(title, body)
}

fn details(viewer: &Viewer, detail: &BuildDetail) -> Markup {
    let build = &detail.build;
    let repository = build.repository.as_str();
    let filter_link = |field, value: &str| {
        html! { a href=(links::with_query("/builds", &[("repository", repository), (field, value)])) { (value) } }
    };
    let build_link =
        |id: &BuildId| html! { a href=(links::build(id)) { code { (short_build_id(id)) } } };
    let body = html! {
        dl.facts {
            @if let Some(number) = build.pull_request {
                dt { "Pull request" } dd { a href=(links::pull_request(repository, number)) { "#" (number) } }
            }
            @if let Some(commit) = &build.commit {
                dt { "Commit" }
                dd { a href=(links::commit(viewer, repository, commit)) { code { (short_commit(commit)) } } }
            }
            @if let Some(branch) = &build.branch { dt { "Branch" } dd { (filter_link("branch", branch)) } }
            @if let Some(tag) = &build.git_tag { dt { "Tag" } dd { (filter_link("q", tag)) } }
            @if let Some(author) = &build.author { dt { "Author" } dd { (filter_link("author", author)) } }
            @if let Some(trigger) = &build.trigger { dt { "Trigger" } dd { (filter_link("trigger", trigger)) } }
            @if let Some(parent) = &build.parent { dt { "Started by" } dd { (build_link(parent)) } }
            @if let Some(earlier) = &build.retry_of { dt { "Rerun of" } dd { (build_link(earlier)) } }
            dt { "Created" } dd { (date_and_time(build.created_at)) }
            @if let Some(start) = build.started_at {
                dt { "Queued for" } dd { (duration_between(build.created_at, start)) }
                dt { "Duration" } dd { (rows::build_time(build)) }
            }
            dt { "Id" } dd { code { (build.id) } }
            @if detail.log_url.is_some() || detail.log_download_url.is_some() {
                dt { "Log" }
                dd.actions {
                    @if let Some(url) = &detail.log_url { a.outside href=(url) { (build.provider.title()) } }
                    @if let Some(url) = &detail.log_download_url { a.outside href=(url) { "Download" } }
                }
            }
        }
    };
    parts::plain_card("Details", body)
}

fn images(detail: &BuildDetail) -> Markup {
    if detail.images.is_empty() && detail.install.is_empty() {
        return html! {};
    }
    let expired = detail.artifacts_expired == Some(true);
    let expiry = html! {
        @if let Some(at) = detail.artifacts_expire_at {
            @let day = at.format("%-d %b %Y");
            @if expired { (Status(Tone::Warn, &format!("Expired on {day}")).pill()) }
            @else { span.muted { "Kept until " (day) } }
        }
    };
    let body = html! {
        div.pad.stack.tight {
            @if expired { p { "The registry no longer keeps these images. Build the commit again for new ones." } }
            @for image in &detail.images {
                @if is_plain_word(image) { (parts::copyable(image)) } @else { pre { (image) } }
            }
            @if !detail.install.is_empty() { h3 { "Install this version" } }
            @for command in &detail.install { (parts::copyable(command)) }
            @for note in &detail.install_notes { p { (with_code_spans(note)) } }
        }
    };
    parts::card("Images", expiry, body)
}
