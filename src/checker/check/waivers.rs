//! Sets aside the findings that the settings accept, and reports waivers that accept nothing.

use super::request::Overrides;
use crate::checker::grants::Holder;
use crate::checker::needs::declared::AccountName;
use crate::checker::report::{Finding, Report, Waived};
use crate::checker::rules::{Rule, unused_waiver};
use crate::checker::settings::{Settings, Waiver};
use crate::checker::source::path::tidy;
use crate::checker::unchecked::UncheckedKind;

pub fn apply(
    report: &mut Report,
    settings: &Settings,
    base: Option<&Settings>,
    overrides: &Overrides,
) {
    // A waiver may be meant for a chart that was left out, or that did not render.
    let left_charts_out = overrides.package.is_some() && settings.packages.len() > 1;
    let skipped_a_part = report.unchecked.iter().any(|unchecked| {
        use UncheckedKind::{Installer, Package, Placeholder};
        matches!(unchecked.kind, Installer | Package | Placeholder)
    });
    let checked_everything = report.failures.is_empty() && !left_charts_out && !skipped_a_part;

    for (waiver_index, waiver) in settings.waivers.iter().enumerate() {
        let is_new = base.is_some_and(|base| !base.waivers.contains(waiver));
        if is_new {
            report.new_waivers.push(waiver.reason.clone());
        }
        let accepts = |finding: &Finding| {
            // A change may excuse a gap, but not its own breach of a prohibition.
            let excuses_own_breach = is_new && finding.rule == Rule::Prohibited;
            matches(waiver, finding) && !excuses_own_breach
        };
        for findings in [&mut report.findings, &mut report.existing] {
            for finding in findings.extract_if(.., |finding| accepts(finding)) {
                report.waived.push(Waived {
                    finding,
                    reason: waiver.reason.clone(),
                    new_waiver: is_new,
                    waiver_index,
                });
            }
        }
        // It also counts as used if an earlier waiver took its finding.
        let is_used = report.waived.iter().any(|waived| accepts(&waived.finding));
        if !is_used && checked_everything {
            let finding = unused_waiver::finding(&waiver.reason, settings.origin.as_ref());
            report.findings.push(finding);
        }
    }
}

/// Whether the finding matches every field that the waiver has.
fn matches(waiver: &Waiver, finding: &Finding) -> bool {
    let about = &finding.about;
    let wanted_chart = waiver.chart.as_deref().map(tidy);
    let chart = finding.chart.as_deref().map(tidy);
    is_one_of(waiver.rule.as_slice(), Some(finding.rule.name()))
        && is_one_of(wanted_chart.as_slice(), chart.as_deref())
        && matches_account(waiver.account.as_deref(), about.holder())
        && is_one_of(&waiver.verbs, about.verb())
        && is_one_of(waiver.group.as_slice(), about.group())
        && is_one_of(&waiver.resources, about.resource())
        && is_one_of(waiver.name.as_slice(), about.name())
}

/// An empty list matches anything.
fn is_one_of(wanted: &[String], found: Option<&str>) -> bool {
    wanted.is_empty() || wanted.iter().any(|value| Some(value.as_str()) == found)
}

fn matches_account(wanted: Option<&str>, found: Option<&Holder>) -> bool {
    let Some(wanted) = wanted else {
        return true;
    };
    match found {
        Some(Holder::Account(account)) => {
            let name = wanted.parse::<AccountName>();
            wanted == account.user_name() || name.is_ok_and(|name| name.matches(account))
        }
        Some(other) => wanted == other.full_name(),
        None => false,
    }
}
