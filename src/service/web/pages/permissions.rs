//! What each account may do on the base branch.

use std::collections::BTreeMap;

use maud::{Markup, html};

use crate::checker::grants::Holder;
use crate::checker::rbac;
use crate::checker::source::Location;
use crate::service::store::history::checks::{Check, Verdict};
use crate::service::web::api::checks::CheckDetail;
use crate::service::web::api::permissions::{
    self, Added, GrantOrigin, GrantWithOrigin, Permissions,
};
use crate::service::web::api::question::PermissionQuery;
use crate::service::web::html::format::{ago, count, number, short_commit, with_code_spans};
use crate::service::web::html::frame::{Frame, Section};
use crate::service::web::html::status::Status;
use crate::service::web::html::{links, parts, report, rows};
use crate::service::web::request::{Params, PathRepository, Result, Viewer};

const MAX_SHOWN: usize = 2000;

pub async fn page(
    viewer: Viewer,
    PathRepository(repository): PathRepository,
    Params(query): Params<PermissionQuery>,
) -> Result<Markup> {
    let found = permissions::load(&viewer, repository.id, &query).await?;
    let frame = Frame::new(&viewer, Section::Permissions, "Permissions").in_repository(&repository);
    let Some(newest) = &found.check else {
        return Ok(frame.live().render(html! {
            div.heading { h1 { "Permissions" } }
            div.card {
                p.empty { "The base branch has not been checked yet. The next push to it fills this page." }
            }
        }));
    };
    Ok(frame.live().render(html! {
        div #heading .heading data-live { h1 { "Permissions" } (summary_of_check(newest)) }
        (form(&repository.name, &query, found.question.is_some()))
        div #permissions .stack data-live {
            @if newest.check.verdict != Verdict::Passed {
                (parts::plain_card("Findings", report::findings(&viewer, newest)))
            }
            @if let Some(listed) = &found.listed_check {
                @if listed.id != newest.check.id { (older_list_notice(listed)) }
                (answer(&viewer, listed, &found))
            } @else {
                div.card { p.empty { "No check of this branch has had a verdict, so its permissions are unknown." } }
            }
        }
    }))
}

fn summary_of_check(detail: &CheckDetail) -> Markup {
    let check = &detail.check;
    html! {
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
}

fn form(repository: &str, query: &PermissionQuery, has_question: bool) -> Markup {
    // The form has one field for the words that the API can also take one by one.
    let words = [&query.q, &query.resource, &query.account].map(Option::as_deref);
    let words: Vec<&str> = words.into_iter().flatten().collect();
    html! {
        form.card.filters.question role="search" aria-label="Who may touch this?" {
            label.widest {
                "Who may touch this? Or what may this account do?"
                input type="search" name="q" value=(words.join(" ")) autocapitalize="off"
                    placeholder="secrets, deployments.apps/scale or an account";
            }
            label { "Verb" input name="verb" list="verbs" value=[&query.verb] autocapitalize="off" placeholder="Any"; }
            label { "Namespace" input name="namespace" value=[&query.namespace] autocapitalize="off" placeholder="Any"; }
            div.actions {
                button.primary { "Ask" }
                @if has_question { a href=(links::repository(repository, "/permissions")) { "Clear" } }
            }
            datalist #verbs { @for verb in rbac::VERBS { option value=(verb) {} } }
        }
    }
}

fn older_list_notice(listed: &Check) -> Markup {
    parts::warning(html! {
        "The newest check has no verdict, so this is the last good list: that of "
        a href=(links::check(listed.id)) { code { (short_commit(&listed.commit)) } }
        ", checked " (ago(listed.created_at)) "."
    })
}

fn answer(viewer: &Viewer, listed: &Check, found: &Permissions) -> Markup {
    let mut accounts: BTreeMap<&Holder, Vec<&GrantWithOrigin>> = BTreeMap::new();
    for granted in found.grants.iter().take(MAX_SHOWN) {
        let holder = &granted.grant.access.holder;
        accounts.entry(holder).or_default().push(granted);
    }
    html! {
        @if let Some(question) = &found.question {
            p #question {
                (with_code_spans(question)) " "
                span.muted { "The bindings that every cluster has are not listed." }
            }
        }
        @if found.truncated {
            (parts::warning(html! {
                "The branch grants more permissions than a check lists, so this may be incomplete. "
                code { "bowsprit who-can" } " has no such limit."
            }))
        }
        @if found.grants.len() > MAX_SHOWN {
            (parts::warning(html! {
                "Only the first " (number(MAX_SHOWN as i64)) " of " (count(found.grants.len(), "permission"))
                " are shown. Ask about a resource or an account, or use the API."
            }))
        }
        @if accounts.is_empty() && listed.verdict != Verdict::NothingToCheck {
            div.card {
                p.empty { @if found.question.is_some() { "No permission matches." } @else { "Nothing is granted." } }
            }
        }
        @for (holder, grants) in accounts { (account_table(viewer, listed, holder, &grants)) }
    }
}

/// What the verbs in one row have in common. Rows sort by these fields, in this order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct RowKey<'a> {
    has_no_evidence: bool,
    evidence: &'a [Location],
    more_evidence: usize,
    origin: &'a GrantOrigin,
}

/// One account's table. Verbs on the same resource share a row if they are needed by the same lines
/// and were added by the same commit.
fn account_table(
    viewer: &Viewer,
    check: &Check,
    holder: &Holder,
    grants: &[&GrantWithOrigin],
) -> Markup {
    let mut resources: BTreeMap<_, BTreeMap<_, Vec<&str>>> = BTreeMap::new();
    for GrantWithOrigin { grant, origin } in grants {
        let resource = resources.entry(grant.access.target()).or_default();
        let key = RowKey {
            has_no_evidence: grant.evidence.is_empty(),
            evidence: &grant.evidence,
            more_evidence: grant.more_evidence,
            origin,
        };
        let verbs = resource.entry(key).or_default();
        verbs.push(grant.access.action.verb());
    }
    let rows = html! {
        @for (target, verbs_by_row) in resources {
            @for (index, (key, verbs)) in verbs_by_row.iter().enumerate() {
                tr.continued[index > 0] {
                    @if index == 0 { th scope="row" rowspan=(verbs_by_row.len()) { (report::target(target)) } }
                    td { (report::verbs(verbs.iter().copied())) }
                    td {
                        @if key.has_no_evidence { span.muted { "No line found" } }
                        (report::lines(viewer, check, key.evidence))
                        @if key.more_evidence > 0 { p.meta { (count(key.more_evidence, "more line")) ", not listed" } }
                    }
                    td data-label="Added in" { (added_in(viewer, &check.repository, key.origin)) }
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

fn added_in(viewer: &Viewer, repository: &str, origin: &GrantOrigin) -> Markup {
    html! {
        @if let Some(number) = origin.added_by {
            a href=(links::pull_request(repository, number)) { "#" (number) }
        } @else if let Some(commit) = &origin.added_in {
            a href=(links::commit(viewer, repository, commit)) { code { (short_commit(commit)) } }
            @if origin.added == Added::AtTheLatest { span.muted { " or earlier" } }
        } @else if origin.added == Added::BeforeHistory {
            span.muted { "Before Bowsprit" }
        } @else {
            span.muted { "Not known yet" }
        }
    }
}
