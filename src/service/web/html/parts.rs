//! Small components that several pages use.

use maud::{Markup, html};

use super::links;
use crate::service::web::api::Period;
use crate::service::web::api::paging::{Cursors, FIRST_PAGE};
use crate::service::web::request::Viewer;

/// A card with a title. `aside` is shown to the right of the title.
pub fn card(title: &str, aside: Markup, body: Markup) -> Markup {
    html! { section.card { header { h2 { (title) } (aside) } (body) } }
}

/// A card with nothing beside its title.
pub fn plain_card(title: &str, body: Markup) -> Markup {
    card(title, html! {}, body)
}

/// A list of `items`, or the sentence `when_empty` if there is none.
pub fn list<T>(items: &[T], when_empty: &str, row: impl Fn(&T) -> Markup) -> Markup {
    html! {
        @if items.is_empty() { p.empty { (when_empty) } }
        @else { ol.rows { @for item in items { (row(item)) } } }
    }
}

/// A table that scrolls sideways on a narrow screen. It takes focus, so the keyboard can scroll it.
pub fn table(label: &str, columns: &[&str], rows: Markup) -> Markup {
    html! {
        div.scroll tabindex="0" role="region" aria-label=(label) {
            table { thead { tr { @for column in columns { th scope="col" { (column) } } } } tbody { (rows) } }
        }
    }
}

/// Text with a Copy button. The button needs the page's script, so it is hidden until that runs.
pub fn copyable(text: &str) -> Markup {
    html! { div.copyable { pre { code { (text) } } button.copy type="button" hidden { "Copy" } } }
}

/// Something that the reader must know in order to read the rest rightly.
pub fn warning(content: Markup) -> Markup {
    html! { p.callout.status.warn { span { (content) } } }
}

pub fn pager(viewer: &Viewer, cursors: &Cursors) -> Markup {
    let page = |cursor: &str| {
        let cursor = if cursor == FIRST_PAGE { "" } else { cursor };
        links::current_with(viewer, "cursor", cursor)
    };
    html! {
        @if cursors.previous.is_some() || cursors.next.is_some() {
            nav.pager aria-label="Pages" {
                @if let Some(previous) = &cursors.previous {
                    a.button href=(page(FIRST_PAGE)) { "Newest" }
                    a.button rel="prev" href=(page(previous)) { "← Newer" }
                }
                @if let Some(next) = &cursors.next { a.button rel="next" href=(page(next)) { "Older →" } }
            }
        }
    }
}

/// One of the links of a [`switch`].
pub struct Choice<'a> {
    value: &'a str,
    label: &'a str,
}

impl<'a> Choice<'a> {
    pub fn new(value: &'a str, label: &'a str) -> Self {
        Self { value, label }
    }
}

/// A row of links, each of which sets the query's `parameter` to another value.
pub fn switch(
    viewer: &Viewer,
    label: &str,
    parameter: &str,
    current: &str,
    choices: &[Choice<'_>],
) -> Markup {
    html! {
        nav.switch aria-label=(label) {
            @for choice in choices {
                a href=(links::current_with(viewer, parameter, choice.value))
                    aria-current=[(choice.value == current).then_some("true")] { (choice.label) }
            }
        }
    }
}

pub fn period_switch(viewer: &Viewer, period: Period) -> Markup {
    let choices = [
        Choice::new("7", "7 days"),
        Choice::new("28", "28 days"),
        Choice::new("90", "90 days"),
    ];
    switch(
        viewer,
        "Period",
        "days",
        &period.days().to_string(),
        &choices,
    )
}
