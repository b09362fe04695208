//! A repository's flakes.

use maud::{Markup, html};

use crate::service::web::api::Period;
use crate::service::web::api::flakes::{self, Flake, Flakes, Order, Ranking, Run, RunResult};
use crate::service::web::html::format::{count, date_and_time, duration, number, percent};
use crate::service::web::html::frame::{Frame, Section};
use crate::service::web::html::parts::Choice;
use crate::service::web::html::rows::StripCell;
use crate::service::web::html::status::{Status, Tone};
use crate::service::web::html::{parts, rows};
use crate::service::web::request::{Params, PathRepository, Result, Viewer};

pub async fn page(
    viewer: Viewer,
    PathRepository(repository): PathRepository,
    Params(period): Params<Period>,
    Params(ranking): Params<Ranking>,
) -> Result<Markup> {
    let found = flakes::load(&viewer, repository.id, period, ranking.sort).await?;
    let sort = if ranking.sort == Order::Time {
        "time"
    } else {
        "reruns"
    };
    let orders = [
        Choice::new("reruns", "By reruns"),
        Choice::new("time", "By time lost"),
    ];
    Ok(Frame::new(&viewer, Section::Flakes, "Flakes").in_repository(&repository).render(html! {
        div.heading {
            h1 { "Flakes" }
            (parts::switch(&viewer, "Order", "sort", sort, &orders))
            (parts::period_switch(&viewer, period))
            p.muted { "A flake is a test or step that failed, and then passed on the same commit." }
        }
        (totals(&found))
        (ranked("Test", &found.tests))
        (ranked("Step", &found.steps))
    }))
}

fn totals(found: &Flakes) -> Markup {
    let most_costly = found.tests.first().or(found.steps.first());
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
            @if let Some(Flake { cost, .. }) = most_costly {
                p {
                    span.label { "Fix this first" }
                    strong.text { (cost.name) }
                    span.muted {
                        "It cost " (count(cost.reruns, "rerun")) " and " (duration(cost.seconds_lost)) " of builds"
                    }
                }
            }
        }
    }
}

fn ranked(kind: &str, flakes: &[Flake]) -> Markup {
    let title = format!("{kind}s");
    if flakes.is_empty() {
        return parts::plain_card(
            &title,
            html! { p.empty { "No " (kind.to_lowercase()) " flaked in this period." } },
        );
    }
    let rows = html! {
        @for Flake { cost, recent } in flakes {
            tr {
                th scope="row" {
                    code { (cost.name) } @if let Some(trigger) = &cost.trigger { p.meta { (trigger) } }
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
        kind,
        "Reruns",
        "Time lost",
        "All failures",
        "Recent builds, oldest first",
    ];
    parts::card(
        &title,
        legend,
        html! { div.flakes { (parts::table(&title, &columns, rows)) } },
    )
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
