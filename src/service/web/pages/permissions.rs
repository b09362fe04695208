//! What each account may do on the base branch.

use std::collections::BTreeMap;

use maud::{Markup, html};
use serde::Deserialize;

use crate::checker::grants::{Grant, Holder};
use crate::service::store::history::checks::{Check, Verdict};
use crate::service::web::access::Viewer;
use crate::service::web::api::permissions::{self, Granted};
use crate::service::web::extract::{Named, Params};
use crate::service::web::html::format::{ago, count, short};
use crate::service::web::html::frame::{Frame, Section};
use crate::service::web::html::status::Status;
use crate::service::web::html::{links, parts, report, rows};
use crate::service::web::problem::Result;

#[derive(Deserialize)]
pub struct Search {
    q: Option<String>,
}

pub async fn page(
    viewer: Viewer,
    Named(repository): Named,
    Params(search): Params<Search>,
) -> Result<Markup> {
    let found = permissions::load(&viewer, repository.id).await?;
    let frame = Frame::new(&viewer, Section::Permissions, "Permissions").within(&repository);
    let Some(detail) = &found.check else {
        return Ok(frame.around(html! {
            div.heading { h1 { "Permissions" } }
            div.card { p.empty { "The base branch has not been checked yet. The next push to it fills this page." } }
        }));
    };
    let check = &detail.check;
    let words = search.q.as_deref().unwrap_or_default().to_lowercase();
    let mut accounts: BTreeMap<&Holder, Vec<&Granted>> = BTreeMap::new();
    let is_wanted = |granted: &&Granted| {
        words
            .split_whitespace()
            .all(|word| mentions(&granted.grant, word))
    };
    for granted in found.grants.iter().filter(is_wanted) {
        accounts
            .entry(&granted.grant.access.holder)
            .or_default()
            .push(granted);
    }
    Ok(frame.around(html! {
        div.heading {
            h1 { "Permissions" }
            form.actions role="search" aria-label="Permissions" {
                input type="search" name="q" value=[&search.q] aria-label="Filter the permissions" placeholder="Account, verb or resource";
                button { "Filter" }
            }
            p.meta {
                (Status::of_check(check.verdict).pill())
                span { a href=(links::check(check.id)) { "RBAC check: " (rows::check_summary(check)) } }
                @if !detail.report.unchecked.is_empty() { span { (count(detail.report.unchecked.len(), "thing")) " not checked" } }
                span { (check.base_branch) " at " code { (short(&check.commit)) } }
                (ago(check.created_at))
            }
        }
        @if check.verdict != Verdict::Passed { (parts::plain_card("Findings", report::findings(&viewer, detail))) }
        @else if accounts.is_empty() {
            div.card { p.empty { @if search.q.is_some() { "No permission matches." } @else { "The chart grants nothing." } } }
        }
        @for (holder, grants) in accounts { (of_account(&viewer, check, holder, &grants)) }
    }))
}

/// A wildcard matches any word, since it grants whatever is asked about.
fn mentions(grant: &Grant, word: &str) -> bool {
    let access = &grant.access;
    let holder = access.holder.to_string();
    [
        holder.as_str(),
        access.action.verb(),
        access.action.resource(),
    ]
    .into_iter()
    .chain(access.action.group())
    .chain(access.namespace())
    .any(|field| field == "*" || field.to_lowercase().contains(word))
}

/// The verbs of a resource share a row where they have the same reasons.
fn of_account(viewer: &Viewer, check: &Check, holder: &Holder, grants: &[&Granted]) -> Markup {
    let mut resources: BTreeMap<_, BTreeMap<_, Vec<&str>>> = BTreeMap::new();
    for Granted { grant, added_by } in grants {
        let resource = resources.entry(grant.access.target()).or_default();
        resource
            .entry((grant.evidence.is_empty(), &grant.evidence, *added_by))
            .or_default()
            .push(grant.access.action.verb());
    }
    let rows = html! {
        @for (target, reasons) in resources {
            @for (index, ((_, evidence, added_by), verbs)) in reasons.iter().enumerate() {
                tr.continued[index > 0] {
                    @if index == 0 {
                        th scope="row" rowspan=(reasons.len()) {
                            (report::target(target))
                        }
                    }
                    td { (report::verbs(verbs.iter().copied())) }
                    td { @if evidence.is_empty() { span.muted { "No line found" } } (report::lines(viewer, check, evidence)) }
                    @if let Some(number) = added_by {
                        td data-label="Added in" { a href=(links::pull_request(&check.repository, *number)) { "#" (number) } }
                    } @else { td {} }
                }
            }
        }
    };
    let name = holder.to_string();
    let table = parts::table(&name, &["Resource", "Verbs", "Needed by", "Added in"], rows);
    parts::card(
        &name,
        html! { span.muted { (count(grants.len(), "permission")) } },
        html! { div.grants { (table) } },
    )
}
