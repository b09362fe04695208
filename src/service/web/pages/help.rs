//! Help: the commands, and the API's routes.

use maud::{Markup, html};

use crate::service::web::api::DOCUMENT;
use crate::service::web::api::help::{self, EnabledCommand};
use crate::service::web::html::format::with_code_spans;
use crate::service::web::html::frame::{Frame, Section};
use crate::service::web::html::parts;
use crate::service::web::request::Viewer;

pub async fn page(viewer: Viewer) -> Markup {
    let commands = help::load(&viewer).commands;
    let commands = html! {
        @if commands.is_empty() {
            p.empty { "Commands are listed here once there is a repository that you can see." }
        }
        @else {
            p.pad {
                "Type one at the start of a line, in a new comment on a pull request. An accepted command gets a reaction, "
                "and a refused one a reply. Commands in quotes, in code blocks and in edits are ignored."
            }
            dl.reference { @for enabled in &commands { (command(&viewer, enabled)) } }
        }
    };
    Frame::new(&viewer, Section::Help, "Help").render(html! {
        div.heading { h1 { "Help" } }
        (parts::plain_card("Commands", commands))
        div #api { (parts::card("API", html! { a href="/api/v1/openapi.json" { "OpenAPI document" } }, api(&viewer))) }
    })
}

fn command(viewer: &Viewer, enabled: &EnabledCommand) -> Markup {
    html! {
        div {
            dt { code { (enabled.help.usage) } }
            dd {
                (with_code_spans(&enabled.help.summary))
                p.meta {
                    span { (with_code_spans(&enabled.help.who)) }
                    @if enabled.repositories.len() < viewer.repositories().len() {
                        span { "Only in " (enabled.repositories.join(", ")) }
                    }
                }
            }
        }
    }
}

fn api(viewer: &Viewer) -> Markup {
    let path = "/api/v1/builds?status=failed&limit=10";
    let url = viewer.dashboard().config.link(path);
    let example = format!("curl '{}'", url.unwrap_or(format!("http://HOST{path}")));
    html! {
        div.pad.stack.tight {
            p { "Everything on these pages is also available as JSON. This lists the ten newest builds that failed:" }
            (parts::copyable(&example))
            p { (with_code_spans(
                "For a private repository, add `-H 'Authorization: Bearer TOKEN'`. To get another page of a list, \
                 pass its `next` or `previous` as `cursor`.")) }
        }
        dl.reference {
            @for (path, item) in &DOCUMENT.paths.paths {
                @for (method, operation) in [("GET", &item.get), ("POST", &item.post)] {
                    @if let Some(operation) = operation {
                        div {
                            dt { code { span.muted { (method) " " } (path) } }
                            dd { (operation.summary.as_deref().unwrap_or_default()) }
                        }
                    }
                }
            }
        }
    }
}
