//! A repository's flakes.

use maud::{Markup, html};

use crate::service::store::history::flakes::Cost;
use crate::service::web::api::Period;
use crate::service::web::api::flakes::{self, Flake, Flakes, Order, Ranking, Run, RunResult};
use crate::service::web::html::format::{count, date_and_time, duration, number, percent};
use crate::service::web::html::frame::{Frame, Section};
use crate::service::web::html::parts::Choice;
use crate::service::web::html::rows::StripCell;
use crate::service::web::html::status::{Status, Tone};
use crate::service::web::html::{links, parts, rows};
use crate::service::web::request::{Params, PathRepository, Result, Viewer};

pub async fn page(
    viewer: Viewer,
    PathRepository(repository): PathRepository,
    Params(period): Params<Period>,
    Params(ranking): Params<Ranking>,
) -> Result<Markup> {
    let found = flakes::load(&viewer, repository.id, period, ranking.sort).await?;
    let sort = match ranking.sort {
        Some(Order::Reruns) => "reruns",
        Some(Order::Time) | None => "time",
    };
    let orders = [
        Choice::new("time", "By time lost"),
        Choice::new("reruns", "By reruns"),
    ];
    let link = |cost: &Cost| {
        let page = links::flake(&repository.name, cost.kind, &cost.name);
        if period.days() == Period::default().days() {
            return page;
        }
        links::with_query(&page, &[("days", &period.days().to_string())])
    };
    Ok(Frame::new(&viewer, Section::Flakes, "Flakes")
        .in_repository(&repository)
        .live()
        .render(html! {
            div.heading {
                h1 { "Flakes" }
                (parts::switch(&viewer, "Order", "sort", sort, &orders))
                (parts::period_switch(&viewer, period))
                p.muted {
                    "A flake is a test or step that failed, and then passed on the same commit. "
                    "A step counts here only when none of its tests failed."
                }
            }
            div #flakes .stack data-live { (totals(&found, link)) (ranked(&found, link)) }
        }))
}

fn totals(found: &Flakes, link: impl Fn(&Cost) -> String) -> Markup {
    html! {
        div.card.figures {
            p {
                span.label { "Passing commits that needed a rerun" }
                @if found.passing_commits == 0 { strong { "–" } span.muted { "No commit passed in this period" } }
                @else {
                    strong { (percent(found.needed_rerun as f64 / found.passing_commits as f64)) }
                    span.muted {
                        (number(found.needed_rerun)) " of " (number(found.passing_commits)) ", counted for each trigger"
                    }
                }
            }
            @if let Some(cost) = &found.fix_first {
                p {
                    span.label { "Fix this first" }
                    strong #fix-first .text { a href=(link(cost)) { (cost.name) } }
                    span.muted {
                        "It cost " (count(cost.reruns, "rerun")) " and " (duration(cost.seconds_lost)) " of builds"
                    }
                }
            }
        }
    }
}

fn ranked(found: &Flakes, link: impl Fn(&Cost) -> String) -> Markup {
    let title = "Tests and steps";
    if found.ranked.is_empty() {
        let body = html! { p.empty { "Nothing flaked in this period." } };
        return parts::plain_card(title, body);
    }
    let rows = html! {
        @for Flake { cost, recent } in &found.ranked {
            tr {
                th scope="row" {
                    a.title href=(link(cost)) { code { (cost.name) } }
                    p.meta { span { (cost.kind.as_str()) } @if let Some(trigger) = &cost.trigger { span { (trigger) } } }
                }
                td data-label="Reruns" { (number(cost.reruns)) }
                td data-label="Time lost" { (duration(cost.seconds_lost)) }
                td data-label="All failures" { (number(cost.failures)) }
                td { (recent_builds(recent)) }
            }
        }
    };
    let legend = html! {
        p.legend {
            @for result in [RunResult::Passed, RunResult::Flaked, RunResult::Failed, RunResult::Other] {
                @let Status(tone, word) = status(result);
                span.strip { i class=(tone.class()) {} (word) }
            }
        }
    };
    let columns = [
        "Test or step",
        "Reruns",
        "Time lost",
        "All failures",
        "Recent builds, oldest first",
    ];
    let body = html! {
        div.flakes { (parts::table(title, &columns, rows)) }
        @if found.left_out > 0 { p.empty.fold { "Not listed: " (found.left_out) " more that cost less." } }
    };
    parts::card(title, legend, body)
}

fn recent_builds(runs: &[Run]) -> Markup {
    let mut cells = Vec::new();
    for run in runs {
        let Status(tone, word) = status(run.result);
        cells.push(StripCell {
            build: &run.build,
            tone,
            tooltip: format!("{word}: {}", date_and_time(run.created_at)),
        });
    }
    rows::strip("Recent builds", &cells)
}

fn status(result: RunResult) -> Status<'static> {
    match result {
        RunResult::Passed => Status(Tone::Pass, "Passed"),
        RunResult::Flaked => Status(Tone::Warn, "Flaked"),
        RunResult::Failed => Status(Tone::Fail, "Failed"),
        RunResult::Other => Status(Tone::Skip, "Something else failed"),
    }
}
