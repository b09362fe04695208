//! The layout that all pages share: the HTML head, the menus, the shadow mode banner and the footer.

use maud::{DOCTYPE, Markup, html};

use super::links;
use crate::service::store::history::repositories::Repository;
use crate::service::web::assets;
use crate::service::web::request::Viewer;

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
                    @if self.viewer.administered().is_ok() {
                        (item(Section::Operations, "/operations", "Operations"))
                    }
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
    links::with_query("/auth/sign-in", &[("next", viewer.url())])
}

pub fn csrf_field(viewer: &Viewer) -> Markup {
    html! {
        @if let Some(person) = viewer.person() { input type="hidden" name="csrf" value=(person.csrf_token()); }
    }
}
