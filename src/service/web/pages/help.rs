//! Help: the commands, and the API's routes.

use maud::{Markup, html};

use crate::service::web::access::Viewer;
use crate::service::web::api::DOCUMENT;
use crate::service::web::api::help::{self, Offered};
use crate::service::web::html::format::prose;
use crate::service::web::html::frame::{Frame, Section};
use crate::service::web::html::parts;

pub async fn page(viewer: Viewer) -> Markup {
    let commands = help::load(&viewer).commands;
    let commands = html! {
        @if commands.is_empty() { p.empty { "Commands are listed here once there is a repository that you can see." } }
        @else {
            p.pad {
                "Type one at the start of a line, in a new comment on a pull request. An accepted command gets a reaction, "
                "and a refused one a reply. Commands in quotes, in code blocks and in edits are ignored."
            }
            dl.reference { @for offered in &commands { (command(&viewer, offered)) } }
        }
    };
    Frame::new(&viewer, Section::Help, "Help").around(html! {
        div.heading { h1 { "Help" } }
        (parts::plain_card("Commands", commands))
        div #api { (parts::card("API", html! { a href="/api/v1/openapi.json" { "OpenAPI document" } }, api())) }
    })
}

fn command(viewer: &Viewer, offered: &Offered) -> Markup {
    html! {
        div {
            dt { code { (offered.help.usage) } }
            dd {
                (prose(&offered.help.summary))
                p.meta {
                    span { (prose(&offered.help.who)) }
                    @if offered.repositories.len() < viewer.repositories().len() { span { "Only in " (offered.repositories.join(", ")) } }
                }
            }
        }
    }
}

fn api() -> Markup {
    html! {
        p.pad { (prose(
            "All that the pages show is also JSON. A list gives `next`: pass it as `cursor` for the following page. \
             For a private repository, send `Authorization: Bearer TOKEN`.")) }
        dl.reference {
            @for (path, item) in &DOCUMENT.paths.paths {
                @for (method, operation) in [("GET", &item.get), ("POST", &item.post)] {
                    @if let Some(operation) = operation {
                        div { dt { code { span.muted { (method) " " } (path) } } dd { (operation.summary.as_deref().unwrap_or_default()) } }
                    }
                }
            }
        }
    }
}
