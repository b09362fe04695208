//! One repository's health.

use maud::{Markup, html};

use crate::service::store::history::{self, shadow};
use crate::service::web::access::Viewer;
use crate::service::web::api::Period;
use crate::service::web::api::builds::{self, BuildQuery};
use crate::service::web::api::health::{self, Health, OfTrigger};
use crate::service::web::api::paging::Paging;
use crate::service::web::extract::{Named, Params};
use crate::service::web::html::chart::{self, Measure};
use crate::service::web::html::format::{count, exact, number, short};
use crate::service::web::html::frame::{Frame, Section};
use crate::service::web::html::rows::{self, Known};
use crate::service::web::html::status::Status;
use crate::service::web::html::{links, parts};
use crate::service::web::problem::{Problem, Result};

const LATEST: usize = 10;

pub async fn page(
    viewer: Viewer,
    Named(repository): Named,
    Params(period): Params<Period>,
    Params(of): Params<OfTrigger>,
) -> Result<Markup> {
    let (db, name, trigger) = (viewer.db(), repository.name.as_str(), of.trigger.as_deref());
    let health = health::load(&viewer, std::slice::from_ref(&repository), period, trigger)
        .await?
        .pop();
    let health = health.ok_or_else(Problem::not_found)?;
    let triggers = history::health::triggers(db, &[repository.id], period.first_day()?).await?;
    let choices: Vec<_> = [("", "All triggers")]
        .into_iter()
        .chain(triggers.iter().map(|own| (&**own, &**own)))
        .collect();
    let builds = latest_builds(&viewer, Some(name)).await?;
    let withheld = match repository.shadow_since {
        Some(_) => Some(shadow::list(db, repository.id, None, LATEST as i64).await?),
        None => None,
    };
    Ok(Frame::new(&viewer, Section::Health, "Health").within(&repository).live().around(html! {
        div.heading {
            h1 { "Health" }
            @if triggers.len() > 1 { (parts::switch(&viewer, "Trigger", "trigger", trigger.unwrap_or_default(), &choices)) }
            (parts::period_switch(&viewer, period))
        }
        section #health .card.tall data-live aria-label="Figures" {
            @if health.period.pass_rate.is_some() { (chart::charts(&health)) (by_day(&health)) }
            @else { p.empty { "No build has passed or failed in this period." } }
        }
        div.columns {
            (builds)
            div.stack.compact {
                div #base data-live { (base_branch(&health)) }
                (badge(&viewer, name))
            }
        }
        @if let Some(withheld) = withheld {
            div #withheld data-live { (parts::plain_card("What Bowsprit would have done",
                parts::list(&withheld, "Nothing yet.", |write| rows::withheld(name, write, Known::Repository)))) }
        }
    }))
}

/// What is running, and the latest that are not.
pub async fn latest_builds(viewer: &Viewer, repository: Option<&str>) -> Result<Markup> {
    let query = |status: Option<&str>| BuildQuery {
        repository: repository.map(str::to_owned),
        status: status.map(str::to_owned),
        ..BuildQuery::default()
    };
    let running = builds::load(viewer, &query(Some("running")), &Paging::first(LATEST)).await?;
    let mut latest = builds::load(
        viewer,
        &query(None),
        &Paging::first(LATEST + running.builds.len()),
    )
    .await?
    .builds;
    latest.retain(|build| running.builds.iter().all(|shown| shown.id != build.id));
    latest.truncate(LATEST);
    let known = Known::in_list(viewer, repository.is_some());
    let list = |status| {
        links::with_query(
            "/builds",
            &[
                ("repository", repository.unwrap_or_default()),
                ("status", status),
            ],
        )
    };
    Ok(html! {
        div #builds .stack data-live {
            (parts::card("Running now", html! { @if running.next.is_some() { a href=(list("running")) { "All running" } } },
                parts::list(&running.builds, "Nothing is running.", |build| rows::build(build, known))))
            (parts::card("Latest builds", html! { a href=(list("")) { "All builds" } },
                parts::list(&latest, "No build has finished yet.", |build| rows::build(build, known))))
        }
    })
}

pub fn branch_state(health: &Health) -> Markup {
    let Status(tone, state) = Status::of_branch(health.base.state);
    let branch = health
        .repository
        .default_branch
        .as_deref()
        .unwrap_or("The base branch");
    Status(tone, &format!("{branch} {state}")).pill()
}

pub fn base_strip(health: &Health) -> Markup {
    let results = health.base.builds.iter().rev().map(|build| {
        let Status(tone, word) = Status::of_build(&build.status);
        let commit = short(build.commit.as_deref().unwrap_or_default());
        (
            &build.id,
            tone,
            format!("{word}: {commit}, {}", exact(build.created_at)),
        )
    });
    html! { @if !health.base.builds.is_empty() { (rows::strip("The base branch's latest builds", results)) } }
}

fn base_branch(health: &Health) -> Markup {
    let base = &health.base;
    let body = html! {
        @if !base.builds.is_empty() { div.pad { (base_strip(health)) } }
        @if base.builds.is_empty() && base.check.is_none() { p.empty { "It has not been built or checked yet." } }
        @else { ol.rows {
            @for build in health::newest_of_each_trigger(&base.builds) { (rows::build(build, Known::Subject)) }
            @if let Some(check) = &base.check { (rows::check(check, Known::Subject)) }
        } }
    };
    parts::card("Base branch", branch_state(health), body)
}

fn by_day(health: &Health) -> Markup {
    let [rate, duration, queue] = Measure::ALL.map(Measure::name);
    let rows = html! {
        @for day in health.days.iter().rev().filter(|day| day.figures.pass_rate.is_some()) {
            tr {
                th scope="row" { (day.day.format("%a %-d %b")) }
                td { (number(day.figures.passed)) }
                td { (number(day.figures.failed)) }
                @for measure in Measure::ALL { td { (measure.text_of(&day.figures)) } }
            }
        }
    };
    html! {
        details.fold {
            summary { (count(health.period.passed + health.period.failed, "build")) ", day by day" }
            (parts::table("Figures by day", &["Day", "Passed", "Failed", rate, duration, queue], rows))
        }
    }
}

fn badge(viewer: &Viewer, name: &str) -> Markup {
    let (image, page) = (
        links::repository(name, "/badge.svg"),
        links::repository(name, ""),
    );
    let config = &viewer.dashboard().config;
    let public = |path: &str| config.link(path).unwrap_or_else(|| path.to_owned());
    let markdown = format!("[![CI]({})]({})", public(&image), public(&page));
    let preview = html! { img src=(image) alt="The status badge" height="20"; };
    parts::card(
        "Badge",
        preview,
        html! { div.pad { (parts::copyable(&markdown)) } },
    )
}
