//! One repository's health.

use maud::{Markup, html};

use super::latest_builds;
use crate::service::store::history::{self, Page, shadow};
use crate::service::web::api::Period;
use crate::service::web::api::health::{self, Health, TriggerFilter};
use crate::service::web::html::chart::{self, Measure};
use crate::service::web::html::format::{count, date_and_time, number, short_commit};
use crate::service::web::html::frame::{Frame, Section};
use crate::service::web::html::parts::Choice;
use crate::service::web::html::rows::{self, ListScope, StripCell};
use crate::service::web::html::status::Status;
use crate::service::web::html::{badge, links, parts};
use crate::service::web::request::{Params, PathRepository, Problem, Result, Viewer};

const LATEST_WITHHELD: Page = Page::first(3);

pub async fn page(
    viewer: Viewer,
    PathRepository(repository): PathRepository,
    Params(period): Params<Period>,
    Params(filter): Params<TriggerFilter>,
) -> Result<Markup> {
    let db = viewer.db();
    let name = repository.name.as_str();
    let trigger = filter.trigger.as_deref();
    let mut found =
        health::load(&viewer, std::slice::from_ref(&repository), period, trigger).await?;
    let health = found.pop().ok_or_else(Problem::not_found)?;
    let mut triggers = history::health::triggers(db, &[repository.id], period.first_day()?).await?;
    // The chosen trigger stays visible, even if it has no build in this period.
    if let Some(chosen) = &filter.trigger
        && !triggers.contains(chosen)
    {
        triggers.push(chosen.clone());
    }
    let mut choices = vec![Choice::new("", "All triggers")];
    for trigger in &triggers {
        choices.push(Choice::new(trigger, trigger));
    }
    let builds = latest_builds::cards(&viewer, Some(&repository), trigger).await?;
    let withheld = match repository.shadow_since {
        Some(_) => Some(shadow::list(db, repository.id, None, LATEST_WITHHELD).await?),
        None => None,
    };

    Ok(Frame::new(&viewer, Section::Health, "Health").in_repository(&repository).live().render(html! {
        div #heading .heading data-live {
            h1 { "Health" }
            @if triggers.len() > 1 || trigger.is_some() {
                (parts::switch(&viewer, "Trigger", "trigger", trigger.unwrap_or_default(), &choices))
            }
            (parts::period_switch(&viewer, period))
        }
        section #health .card.tall data-live aria-label="Figures" {
            @if health.period.pass_rate.is_some() { (chart::charts(&health)) (by_day(&health)) }
            @else { p.empty { "No build has passed or failed in this period." } }
        }
        div.columns {
            (builds)
            div #base .stack.compact data-live {
                (base_branch(&health))
                (badge_card(&viewer, &health, trigger))
            }
        }
        @if let Some(withheld) = withheld {
            div #withheld data-live { (parts::card("What Bowsprit would have done",
                html! { a href=(links::repository(name, "/withheld")) { "All of it" } },
                parts::list(&withheld, "Nothing yet.", |write| rows::withheld(name, write, ListScope::OneRepository)))) }
        }
    }))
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
    let mut cells = Vec::new();
    for build in health.base.builds.iter().rev() {
        let Status(tone, word) = Status::of_build(&build.status);
        let commit = short_commit(build.commit.as_deref().unwrap_or_default());
        cells.push(StripCell {
            build: &build.id,
            tone,
            tooltip: format!("{word}: {commit}, {}", date_and_time(build.created_at)),
        });
    }
    html! { @if !cells.is_empty() { (rows::strip("The base branch's latest builds", &cells)) } }
}

fn base_branch(health: &Health) -> Markup {
    let base = &health.base;
    let body = html! {
        @if !base.builds.is_empty() { div.pad { (base_strip(health)) } }
        @if base.builds.is_empty() && base.check.is_none() { p.empty { "It has not been built or checked yet." } }
        @else { ol.rows {
            @for build in &base.results { (rows::build(build, ListScope::OneBranch)) }
            @if let Some(check) = &base.check { (rows::check(check, ListScope::OneChange)) }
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

fn badge_card(viewer: &Viewer, health: &Health, trigger: Option<&str>) -> Markup {
    let link = |subpath: &str| {
        let path = links::repository(&health.repository.name, subpath);
        links::with_query(&path, &[("trigger", trigger.unwrap_or_default())])
    };
    let (image, page) = (link("/badge.svg"), link(""));
    let config = &viewer.dashboard().config;
    let absolute_url = |path: &str| config.link(path).unwrap_or_else(|| path.to_owned());
    let markdown = format!("[![CI]({})]({})", absolute_url(&image), absolute_url(&page));
    let drawing = badge::draw(&health.repository, trigger, health.base.state);
    let preview = html! { div.badge { (drawing) } };
    parts::card(
        "Badge",
        preview,
        html! { div.pad { (parts::copyable(&markdown)) } },
    )
}
