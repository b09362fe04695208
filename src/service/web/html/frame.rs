//! The layout that all pages share: the HTML head, the menus, the shadow mode banner and the footer.

use maud::{DOCTYPE, Markup, html};

use super::links;
use crate::service::config::Access;
use crate::service::store::history::repositories::Repository;
use crate::service::web::assets;
use crate::service::web::request::Viewer;

/// How often a live page is fetched again when nothing has changed.
const REFRESH_SECONDS: u32 = 60;
/// The stream of changes does not cover jobs and deliveries, so their pages are fetched more often.
const OPERATIONS_REFRESH_SECONDS: u32 = 2;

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
    Withheld,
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

    /// Shows a repository's name and tabs above the page.
    pub fn in_repository(self, repository: impl Into<Option<&'a Repository>>) -> Self {
        Self {
            repository: repository.into(),
            ..self
        }
    }

    /// Makes the page's script update the elements that have the attribute `data-live`.
    pub fn live(self) -> Self {
        Self { live: true, ..self }
    }

    pub fn render(self, content: Markup) -> Markup {
        let name = self.repository.map_or("", |repository| &repository.name);
        let stream = if self.live {
            Some(links::with_query("/live", &[("repository", name)]))
        } else {
            None
        };
        let refresh_seconds = match self.section {
            Section::Operations => OPERATIONS_REFRESH_SECONDS,
            _ => REFRESH_SECONDS,
        };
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
                    div #context data-live {
                        (self.access_banner())
                        (self.shadow_banner())
                        @if let Some(repository) = self.repository { (self.tabs(repository)) }
                    }
                    main #main .wrap data-stream=[stream] data-refresh-seconds=(refresh_seconds) { (content) }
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
                    @if self.viewer.administered().is_ok() {
                        (item(Section::Operations, "/operations", "Operations"))
                    }
                    (item(Section::Help, "/help", "Help"))
                }
                form.search action="/builds" role="search" {
                    input #search type="search" name="q" aria-label="Find a build" placeholder="Commit, build id, tag or image";
                }
                @if let Some(person) = self.viewer.person() {
                    form.account action=(self.sign_out_link()) method="post" {
                        span { (person.login) } (csrf_field(self.viewer)) button { "Sign out" }
                    }
                } @else if self.viewer.can_sign_in() {
                    div.account { a.button href=(sign_in_link(self.viewer.url())) { "Sign in" } }
                }
            } }
        }
    }

    /// Signing out returns to this page, if it is open to everyone.
    fn sign_out_link(&self) -> String {
        let is_open = self.viewer.dashboard().config.dashboard_access() == Access::Everyone
            && self.repository.is_none_or(|repository| !repository.private)
            && !matches!(self.section, Section::Operations | Section::Problem);
        let next = if is_open { self.viewer.url() } else { "" };
        links::with_query("/auth/sign-out", &[("next", next)])
    }

    fn access_banner(&self) -> Markup {
        html! {
            @if self.viewer.is_unconfirmed() && self.section != Section::Problem {
                aside.banner aria-label="Access" { p.wrap {
                    strong { "GitHub did not confirm your access. " }
                    "Anything that needs it is left out for now."
                } }
            }
        }
    }

    fn shadow_banner(&self) -> Markup {
        let shown = match self.repository {
            Some(repository) => std::slice::from_ref(repository),
            None => self.viewer.repositories(),
        };
        let in_shadow: Vec<_> = shown
            .iter()
            .filter(|repository| repository.shadow_since.is_some())
            .collect();
        html! {
            @if !in_shadow.is_empty() {
                aside.banner aria-label="Shadow mode" { p.wrap {
                    strong { "Shadow mode. " } "Bowsprit only records what it would have done in "
                    @for (index, repository) in in_shadow.iter().enumerate() {
                        @if index > 0 { ", " }
                        a href=(links::repository(&repository.name, "/withheld")) { (repository.name) }
                    }
                    "."
                } }
            }
        }
    }

    fn tabs(&self, repository: &Repository) -> Markup {
        let name = repository.name.as_str();
        let list = |path| links::with_query(path, &[("repository", name)]);
        let page = |subpath| links::repository(name, subpath);
        let tab = |section, href: String, label: &str| {
            html! { a href=(href) aria-current=[(section == self.section).then_some("page")] { (label) } }
        };

        html! {
            nav.repository aria-label="Repository" { div.wrap {
                p {
                    (repository_name(repository)) a.outside href=(links::github(self.viewer, name, "")) { "GitHub" }
                }
                div.tabs {
                    (tab(Section::Health, page(""), "Health"))
                    (tab(Section::Builds, list("/builds"), "Builds"))
                    (tab(Section::PullRequests, page("/pulls"), "Pull requests"))
                    (tab(Section::Flakes, page("/flakes"), "Flakes"))
                    (tab(Section::Permissions, page("/permissions"), "Permissions"))
                    (tab(Section::Checks, list("/checks"), "Checks"))
                    (tab(Section::Commands, list("/commands"), "Commands"))
                    @if repository.shadow_since.is_some() || self.section == Section::Withheld {
                        (tab(Section::Withheld, page("/withheld"), "Not sent"))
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

pub fn sign_in_link(return_to: &str) -> String {
    links::with_query("/auth/sign-in", &[("next", return_to)])
}

pub fn csrf_field(viewer: &Viewer) -> Markup {
    html! {
        @if let Some(person) = viewer.person() { input type="hidden" name="csrf" value=(person.csrf_token()); }
    }
}
