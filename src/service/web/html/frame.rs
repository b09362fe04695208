//! What surrounds every page: the head, the menus and the banner.

use maud::{DOCTYPE, Markup, html};

use super::links;
use crate::service::store::history::repositories::Repository;
use crate::service::web::access::Viewer;
use crate::service::web::assets;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Section {
    Overview,
    Builds,
    Checks,
    Commands,
    Operations,
    Help,
    Health,
    PullRequests,
    Flakes,
    Permissions,
    Problem,
}

pub struct Frame<'a> {
    viewer: &'a Viewer,
    section: Section,
    title: &'a str,
    repository: Option<&'a Repository>,
    live: bool,
}

impl<'a> Frame<'a> {
    pub fn new(viewer: &'a Viewer, section: Section, title: &'a str) -> Self {
        Self {
            viewer,
            section,
            title,
            repository: None,
            live: false,
        }
    }

    /// Puts the page under a repository's tabs.
    pub fn within(self, repository: impl Into<Option<&'a Repository>>) -> Self {
        Self {
            repository: repository.into(),
            ..self
        }
    }

    /// Has the script keep the page's `data-live` elements current.
    pub fn live(self) -> Self {
        Self { live: true, ..self }
    }

    pub fn around(self, content: Markup) -> Markup {
        let name = self.repository.map_or("", |repository| &repository.name);
        let stream = self
            .live
            .then(|| links::with_query("/live", &[("repository", name)]));
        html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta name="color-scheme" content="light dark";
                    title { (self.title) @if !name.is_empty() { " · " (name) } " · Bowsprit" }
                    link rel="icon" href=(assets::url("icon.svg"));
                    link rel="stylesheet" href=(assets::url("dashboard.css"));
                    script defer src=(assets::url("dashboard.js")) {}
                }
                body {
                    a.skip-link href="#main" { "Skip to the content" }
                    (self.masthead())
                    (self.shadow_banner())
                    @if let Some(repository) = self.repository { (self.tabs(repository)) }
                    main #main .wrap data-stream=[stream] { (content) }
                    footer.wrap {
                        span { "Bowsprit " (env!("CARGO_PKG_VERSION")) }
                        a href="/help#api" { "API" }
                        span { "Days are in UTC" }
                        @if self.live { button #live .live type="button" hidden {} }
                    }
                }
            }
        }
    }

    fn masthead(&self) -> Markup {
        let item = |section, href: &str, label: &str| {
            let current = self.repository.is_none() && self.section == section;
            html! { a href=(href) aria-current=[current.then_some("page")] { (label) } }
        };
        html! {
            header.masthead { div.wrap {
                a.brand href="/" { img src=(assets::url("icon.svg")) alt="" width="26" height="26"; "Bowsprit" }
                nav aria-label="Main" {
                    (item(Section::Overview, "/", "Overview"))
                    (item(Section::Builds, "/builds", "Builds"))
                    (item(Section::Checks, "/checks", "Checks"))
                    (item(Section::Commands, "/commands", "Commands"))
                    @if self.viewer.administered().is_ok() { (item(Section::Operations, "/operations", "Operations")) }
                    (item(Section::Help, "/help", "Help"))
                }
                form.search action="/builds" role="search" {
                    input #search type="search" name="q" aria-label="Find a build" placeholder="Commit, build id or image tag";
                }
                @if let Some(person) = self.viewer.person() {
                    form.account action="/auth/sign-out" method="post" {
                        span { (person.login) } (csrf_field(self.viewer)) button { "Sign out" }
                    }
                } @else if self.viewer.can_sign_in() {
                    div.account { a.button href=(sign_in_link(self.viewer)) { "Sign in" } }
                }
            } }
        }
    }

    fn shadow_banner(&self) -> Markup {
        let shown = self
            .repository
            .map_or(self.viewer.repositories(), std::slice::from_ref);
        let in_shadow: Vec<_> = shown
            .iter()
            .filter(|repository| repository.shadow_since.is_some())
            .collect();
        html! {
            @if !in_shadow.is_empty() {
                aside.banner aria-label="Shadow mode" { p.wrap {
                    strong { "Shadow mode. " } "Bowsprit posts nothing, and records what it would have done, in "
                    @for (index, repository) in in_shadow.iter().enumerate() {
                        @if index > 0 { ", " }
                        a href=(links::repository(&repository.name, "#withheld")) { (repository.name) }
                    }
                    "."
                } }
            }
        }
    }

    fn tabs(&self, repository: &Repository) -> Markup {
        let name = repository.name.as_str();
        let list = |path| links::with_query(path, &[("repository", name)]);
        let tabs = [
            (Section::Health, links::repository(name, ""), "Health"),
            (Section::Builds, list("/builds"), "Builds"),
            (
                Section::PullRequests,
                links::repository(name, "/pulls"),
                "Pull requests",
            ),
            (
                Section::Flakes,
                links::repository(name, "/flakes"),
                "Flakes",
            ),
            (
                Section::Permissions,
                links::repository(name, "/permissions"),
                "Permissions",
            ),
            (Section::Checks, list("/checks"), "Checks"),
            (Section::Commands, list("/commands"), "Commands"),
        ];
        html! {
            nav.repository aria-label="Repository" { div.wrap {
                p { (repository_name(repository)) a.outside href=(links::github(self.viewer, name, "")) { "GitHub" } }
                div.tabs {
                    @for (section, href, label) in tabs {
                        a href=(href) aria-current=[(section == self.section).then_some("page")] { (label) }
                    }
                }
            } }
        }
    }
}

pub fn repository_name(repository: &Repository) -> Markup {
    let (owner, name) = repository
        .name
        .split_once('/')
        .unwrap_or(("", &repository.name));
    html! {
        a.name href=(links::repository(&repository.name, "")) { span { (owner) "/" } (name) }
        @if repository.private { span.tag { "Private" } }
    }
}

pub fn sign_in_link(viewer: &Viewer) -> String {
    links::with_query("/auth/sign-in", &[("next", viewer.here())])
}

pub fn csrf_field(viewer: &Viewer) -> Markup {
    html! { @if let Some(person) = viewer.person() { input type="hidden" name="csrf" value=(person.csrf_token()); } }
}
