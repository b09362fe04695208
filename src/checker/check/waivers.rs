//! Sets aside the findings that the settings accept, and reports waivers that accept nothing.

use super::request::Overrides;
use crate::checker::needs::declared::AccountName;
use crate::checker::rbac::Account;
use crate::checker::report::{Finding, Report, Severity, Waived};
use crate::checker::rules;
use crate::checker::settings::Settings;
use crate::checker::settings::Waiver;
use crate::checker::source::path::tidy;

pub fn apply(
    report: &mut Report,
    settings: &Settings,
    base: Option<&Settings>,
    overrides: &Overrides,
) {
    // With a chart left out or not rendered, a waiver may be for that chart.
    let is_narrowed = overrides.package.is_some() && settings.packages.len() > 1;
    let saw_everything = report.failures.is_empty() && !is_narrowed;
    for waiver in &settings.waivers {
        let new_waiver = base.is_some_and(|base| !base.waivers.contains(waiver));
        // A change may excuse a gap, but not its own breach of a prohibition.
        let accepts = |finding: &Finding| {
            matches(waiver, finding) && !(new_waiver && finding.rule == rules::PROHIBITED)
        };
        let overlaps = report.waived.iter().any(|waived| accepts(&waived.finding));
        let before = report.waived.len();
        for list in [&mut report.findings, &mut report.existing] {
            let accepted = list.extract_if(.., |finding| accepts(finding));
            report.waived.extend(accepted.map(|finding| Waived {
                finding,
                reason: waiver.reason.clone(),
                new_waiver,
            }));
        }
        if report.waived.len() == before && !overlaps && saw_everything {
            let message = format!(
                "A waiver matches no finding that it can waive; remove it. Its reason: {}",
                waiver.reason
            );
            let finding = Finding {
                name: Some(waiver.reason.clone()),
                evidence: settings.origin.iter().cloned().collect(),
                ..Finding::new(rules::UNUSED_WAIVER, Severity::Note, message)
            };
            report.findings.push(finding);
        }
    }
}

fn matches(waiver: &Waiver, finding: &Finding) -> bool {
    let same =
        |wanted: &Option<String>, found: &Option<String>| wanted.is_none() || wanted == found;
    let among = |wanted: &[String], found: &Option<String>| {
        wanted.is_empty() || found.as_ref().is_some_and(|it| wanted.contains(it))
    };
    let is_account = || {
        let wanted: AccountName = waiver.account.as_ref()?.parse().ok()?;
        Some(wanted.matches(&Account::from_user_name(finding.account.as_ref()?)?))
    };
    waiver
        .rule
        .as_ref()
        .is_none_or(|rule| *rule == finding.rule)
        && same(
            &waiver.chart.as_deref().map(tidy),
            &finding.chart.as_deref().map(tidy),
        )
        && (same(&waiver.account, &finding.account) || is_account() == Some(true))
        && among(&waiver.verbs, &finding.verb)
        && same(&waiver.group, &finding.group)
        && among(&waiver.resources, &finding.resource)
        && same(&waiver.name, &finding.name)
}
