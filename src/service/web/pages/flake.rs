//! One test or step, with the builds in which it failed.

use maud::{Markup, html};

use crate::service::store::failures::Kind;
use crate::service::web::api::Period;
use crate::service::web::api::flake::{self, FailedBuild, FlakeDetail};
use crate::service::web::api::paging::Paging;
use crate::service::web::html::format::{ago, duration, number, short_build_id, short_commit};
use crate::service::web::html::frame::{Frame, Section};
use crate::service::web::html::rows::{self, ListScope};
use crate::service::web::html::status::{Status, Tone};
use crate::service::web::html::{links, parts};
use crate::service::web::request::{Params, PathFlake, PathRepository, Result, Viewer};

pub async fn page(
    viewer: Viewer,
    PathRepository(repository): PathRepository,
    flake: PathFlake,
    Params(period): Params<Period>,
    Params(paging): Params<Paging>,
) -> Result<Markup> {
    let detail = flake::load(&viewer, repository.id, &flake, period, &paging).await?;
    let builds = parts::list(
        &detail.builds,
        "It did not fail in this period.",
        |failed| row(failed, flake.kind),
    );
    let frame = Frame::new(&viewer, Section::Flakes, &flake.name).in_repository(&repository);
    Ok(frame.live().render(html! {
        div #flake .stack data-live {
            div.heading {
                h1 { (flake.name) }
                (parts::period_switch(&viewer, period))
                p.meta {
                    span.tag.state { (flake.kind.as_str()) }
                    @if let Some(trigger) = &detail.cost.trigger { span { (trigger) } }
                }
            }
            (totals(&detail))
            @if detail.builds.iter().any(|failed| failed.messages.is_empty()) {
                p.muted {
                    "Messages from the log are kept only where " code { "builds.log_excerpts" } " is on, and for "
                    (viewer.dashboard().config.retention.log_days) " days. Each build links to its log."
                }
            }
            (parts::plain_card("Builds in which it failed", builds))
            (parts::pager(&viewer, &detail.cursors))
        }
    }))
}

fn totals(detail: &FlakeDetail) -> Markup {
    let cost = &detail.cost;
    html! {
        div.card.figures {
            p {
                span.label { "All failures" }
                strong { (number(cost.failures)) }
                @if detail.failures_of_its_tests > 0 {
                    span.muted { "In " (number(detail.failures_of_its_tests)) " of them, one of its tests failed" }
                }
            }
            p {
                span.label { "Reruns" }
                strong { (number(cost.reruns)) }
                span.muted { "It then passed on the same commit" }
            }
            p {
                span.label { "Time lost" }
                strong { (duration(cost.seconds_lost)) }
                span.muted { "The builds that had to run again" }
            }
        }
    }
}

fn row(failed: &FailedBuild, kind: Kind) -> Markup {
    let build = &failed.build;
    let status = match failed.passed_in {
        Some(_) => Status(Tone::Warn, "Flaked"),
        None => Status(Tone::Fail, "Failed"),
    };
    html! {
        li.row {
            (status)
            div.what {
                a.title href=(links::build(&build.id)) { (rows::build_title(build)) }
                p.meta {
                    (rows::origin_link(&build.repository, build.pull_request, ListScope::OneRepository))
                    @if let Some(commit) = &build.commit { code { (short_commit(commit)) } }
                    @if let Some(trigger) = &build.trigger { span { (trigger) } }
                    @if let Some(id) = &failed.passed_in {
                        span {
                            "the " (kind.as_str()) " then passed in "
                            a href=(links::build(id)) { "build " (short_build_id(id)) }
                        }
                    }
                }
            }
            div.when { (ago(build.created_at)) span.took { (rows::build_time(build)) } }
            @if !failed.messages.is_empty() { pre.log.below tabindex="0" { (failed.messages.join("\n")) } }
        }
    }
}
