//! Small parts that several pages use.

use maud::{Markup, html};

use super::links;
use crate::service::web::access::Viewer;
use crate::service::web::api::Period;

/// A titled card. `aside` stands to the right of the title.
pub fn card(title: &str, aside: Markup, body: Markup) -> Markup {
    html! { section.card { header { h2 { (title) } (aside) } (body) } }
}

/// A titled card with nothing beside the title.
pub fn plain_card(title: &str, body: Markup) -> Markup {
    card(title, html! {}, body)
}

/// `items` as a list, or else the sentence `when_empty`.
pub fn list<T>(items: &[T], when_empty: &str, row: impl Fn(&T) -> Markup) -> Markup {
    html! {
        @if items.is_empty() { p.empty { (when_empty) } }
        @else { ol.rows { @for item in items { (row(item)) } } }
    }
}

/// A table that scrolls sideways on a narrow screen, by keyboard too.
pub fn table(label: &str, columns: &[&str], rows: Markup) -> Markup {
    html! {
        div.scroll tabindex="0" role="region" aria-label=(label) {
            table { thead { tr { @for column in columns { th scope="col" { (column) } } } } tbody { (rows) } }
        }
    }
}

/// Text to paste elsewhere. The script shows the button.
pub fn copyable(text: &str) -> Markup {
    html! { div.copyable { pre { code { (text) } } button.copy type="button" hidden { "Copy" } } }
}

pub fn pager(viewer: &Viewer, next: Option<&str>) -> Markup {
    let is_first = !viewer.here().contains("cursor=");
    html! {
        @if !is_first || next.is_some() {
            nav.pager aria-label="Pages" {
                @if !is_first { a.button href=(links::here_with(viewer, "cursor", "")) { "← Newest" } }
                @if let Some(next) = next {
                    a.button rel="next" href=(links::here_with(viewer, "cursor", next)) { "Older →" }
                }
            }
        }
    }
}

/// Links that set the query's `field` to each choice's value. A choice is a value and its label.
pub fn switch(
    viewer: &Viewer,
    label: &str,
    field: &str,
    current: &str,
    choices: &[(&str, &str)],
) -> Markup {
    html! {
        nav.switch aria-label=(label) {
            @for (value, text) in choices {
                a href=(links::here_with(viewer, field, value)) aria-current=[(*value == current).then_some("true")] {
                    (text)
                }
            }
        }
    }
}

pub fn period_switch(viewer: &Viewer, period: Period) -> Markup {
    let choices = [("7", "7 days"), ("28", "28 days"), ("90", "90 days")];
    switch(
        viewer,
        "Period",
        "days",
        &period.days().to_string(),
        &choices,
    )
}
