//! The front page: each repository's health, and the latest of everything.

use maud::{Markup, html};

use super::health::{base_strip, branch_state};
use super::latest_builds;
use crate::service::store::history::{Page, checks, commands};
use crate::service::web::api::Period;
use crate::service::web::api::health::{self, Health};
use crate::service::web::html::frame::{Frame, Section, repository_name, sign_in_link};
use crate::service::web::html::rows::{self, ListScope};
use crate::service::web::html::{chart, links, parts};
use crate::service::web::request::{Params, Result, Viewer};

const LATEST: Page = Page::first(6);

pub async fn page(viewer: Viewer, Params(period): Params<Period>) -> Result<Markup> {
    let frame = Frame::new(&viewer, Section::Overview, "Overview").live();
    let all = health::load(&viewer, viewer.repositories(), period, None).await?;
    if all.is_empty() {
        return Ok(frame.render(nothing_to_show(&viewer)));
    }
    let repositories = viewer.repository_ids(None)?;
    let scope = ListScope::new(&viewer, None);
    let builds = latest_builds::cards(&viewer, None, None).await?;
    let checks = checks::list(viewer.db(), &repositories, LATEST).await?;
    let commands = commands::list(viewer.db(), &repositories, LATEST).await?;
    Ok(frame.render(html! {
        div.heading { h1 { "Overview" } (parts::period_switch(&viewer, period)) }
        div #health .stack data-live { @for health in &all { (repository(health)) } }
        div.columns {
            (builds)
            div #activity .stack.compact data-live {
                (parts::card("RBAC checks", html! { a href="/checks" { "All checks" } },
                    parts::list(&checks, "No pull request has been checked yet.", |check| rows::check(check, scope))))
                (parts::card("Commands", html! { a href="/commands" { "All commands" } },
                    parts::list(&commands, "Nobody has typed a command yet.", |command| rows::command(command, scope))))
            }
        }
    }))
}

fn repository(health: &Health) -> Markup {
    let name = &health.repository.name;
    html! {
        section.card {
            header {
                h2 { (repository_name(&health.repository)) }
                (branch_state(health))
                nav.shortcuts aria-label=(name) {
                    a href=(links::repository(name, "/pulls")) { "Pull requests" }
                    a href=(links::repository(name, "/flakes")) { "Flakes" }
                    a href=(links::repository(name, "/permissions")) { "Permissions" }
                }
                (base_strip(health))
            }
            @if health.period.pass_rate.is_some() { (chart::charts(health)) }
            @else { p.empty { "No build has passed or failed in this period." } }
        }
    }
}

fn nothing_to_show(viewer: &Viewer) -> Markup {
    html! {
        div.notice {
            h1 { "Nothing to show yet" }
            p {
                "A public repository appears here with its first pull request or build. "
                "A private one is shown only to people who can read it on GitHub."
            }
            p.actions {
                @if viewer.can_sign_in() { a.button.primary href=(sign_in_link(viewer.url())) { "Sign in with GitHub" } }
                a.button href="/help" { "Help" }
            }
        }
    }
}
