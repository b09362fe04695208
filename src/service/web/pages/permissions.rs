//! What each account may do on the base branch.

use std::collections::BTreeMap;

use maud::{Markup, html};
use serde::Deserialize;

use crate::checker::grants::{Grant, Holder};
use crate::checker::source::Location;
use crate::service::model::ids::PullRequestNumber;
use crate::service::store::history::checks::{Check, Verdict};
use crate::service::web::api::permissions::{self, GrantWithOrigin};
use crate::service::web::html::format::{ago, count, short_commit};
use crate::service::web::html::frame::{Frame, Section};
use crate::service::web::html::status::Status;
use crate::service::web::html::{links, parts, report, rows};
use crate::service::web::request::{Params, PathRepository, Result, Viewer};

#[derive(Deserialize)]
pub struct Search {
    q: Option<String>,
}

pub async fn page(
    viewer: Viewer,
    PathRepository(repository): PathRepository,
    Params(search): Params<Search>,
) -> Result<Markup> {
    let found = permissions::load(&viewer, repository.id).await?;
    let frame = Frame::new(&viewer, Section::Permissions, "Permissions").in_repository(&repository);
    let Some(detail) = &found.check else {
        return Ok(frame.render(html! {
            div.heading { h1 { "Permissions" } }
            div.card {
                p.empty { "The base branch has not been checked yet. The next push to it fills this page." }
            }
        }));
    };
    let check = &detail.check;
    let words = search.q.as_deref().unwrap_or_default().to_lowercase();
    let mut accounts: BTreeMap<&Holder, Vec<&GrantWithOrigin>> = BTreeMap::new();
    let is_wanted = |granted: &&GrantWithOrigin| {
        words
            .split_whitespace()
            .all(|word| matches_word(&granted.grant, word))
    };
    for granted in found.grants.iter().filter(is_wanted) {
        accounts
            .entry(&granted.grant.access.holder)
            .or_default()
            .push(granted);
    }
    Ok(frame.render(html! {
        div.heading {
            h1 { "Permissions" }
            form.actions role="search" aria-label="Permissions" {
                input type="search" name="q" value=[&search.q] aria-label="Filter the permissions" placeholder="Account, verb or resource";
                button { "Filter" }
            }
            p.meta {
                (Status::of_check(check.verdict).pill())
                span { a href=(links::check(check.id)) { "RBAC check: " (rows::check_summary(check)) } }
                @if !detail.report.unchecked.is_empty() {
                    span { (count(detail.report.unchecked.len(), "item")) " not checked" }
                }
                span { (check.base_branch) " at " code { (short_commit(&check.commit)) } }
                (ago(check.created_at))
            }
        }
        @if check.verdict != Verdict::Passed { (parts::plain_card("Findings", report::findings(&viewer, detail))) }
        @else if accounts.is_empty() {
            div.card {
                p.empty {
                    @if search.q.is_some() { "No permission matches." } @else { "The chart grants nothing." }
                }
            }
        }
        @for (holder, grants) in accounts { (account_table(&viewer, check, holder, &grants)) }
    }))
}

/// Reports whether a search word matches a grant. A wildcard in the grant matches every word.
fn matches_word(grant: &Grant, word: &str) -> bool {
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

/// What the verbs in one row have in common. Rows sort by these fields, in this order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct RowKey<'a> {
    has_no_evidence: bool,
    evidence: &'a [Location],
    added_by: Option<PullRequestNumber>,
}

/// One account's table. Verbs on the same resource share a row if they are needed by the same lines
/// and were added by the same pull request.
fn account_table(
    viewer: &Viewer,
    check: &Check,
    holder: &Holder,
    grants: &[&GrantWithOrigin],
) -> Markup {
    let mut resources: BTreeMap<_, BTreeMap<_, Vec<&str>>> = BTreeMap::new();
    for GrantWithOrigin { grant, added_by } in grants {
        let resource = resources.entry(grant.access.target()).or_default();
        resource
            .entry(RowKey {
                has_no_evidence: grant.evidence.is_empty(),
                evidence: &grant.evidence,
                added_by: *added_by,
            })
            .or_default()
            .push(grant.access.action.verb());
    }
    let rows = html! {
        @for (target, verbs_by_row) in resources {
            @for (index, (RowKey { evidence, added_by, .. }, verbs)) in verbs_by_row.iter().enumerate() {
                tr.continued[index > 0] {
                    @if index == 0 {
                        th scope="row" rowspan=(verbs_by_row.len()) {
                            (report::target(target))
                        }
                    }
                    td { (report::verbs(verbs.iter().copied())) }
                    td {
                        @if evidence.is_empty() {
                            span.muted { "No line found" }
                        } (report::lines(viewer, check, evidence))
                    }
                    @if let Some(number) = added_by {
                        td data-label="Added in" {
                            a href=(links::pull_request(&check.repository, *number)) { "#" (number) }
                        }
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
