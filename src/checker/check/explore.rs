//! `--explore`: checks each chart's other modes, which differ from the default in one value.

use std::time::Instant;

use anyhow::Result;

use super::experiments::{Laboratory, MAX_TIME};
use super::load::Loader;
use super::sides::Side;
use super::target::{Origin, Target};
use crate::checker::needs::go::Workers;
use crate::checker::package::{Failure, ValueChange, is_other_mode};
use crate::checker::report::{DEFAULT_PROFILE, Explored, Finding, Report, Severity};
use crate::checker::rules::Rule;
use crate::checker::unchecked::{Unchecked, UncheckedKind};

/// The most switches that are tried for one chart.
const MAX_SWITCHES: usize = 24;

/// Adds what breaks in another mode, and not under the values that the report is for.
/// `check` checks one target as the whole check does.
pub fn add_to_report(
    report: &mut Report,
    loader: &Loader<'_, '_>,
    check: &dyn Fn(Target) -> Result<Report>,
) -> Result<()> {
    let deadline = Instant::now() + MAX_TIME;
    let workers = Workers::start()?;
    for target in &loader.plan.targets {
        // A change that redefines a profile is also explored under the base's values.
        if target.profile == DEFAULT_PROFILE || target.origin == Origin::RedefinedByChange {
            let explorer = Explorer {
                head: Laboratory {
                    loader,
                    target,
                    side: Side::Head,
                },
                deadline,
                workers: &workers,
            };
            explorer.explore(report, check)?;
        }
    }
    report.sort_and_merge();
    Ok(())
}

struct Explorer<'a> {
    head: Laboratory<'a>,
    deadline: Instant,
    workers: &'a Workers,
}

impl Explorer<'_> {
    fn explore(&self, report: &mut Report, check: &dyn Fn(Target) -> Result<Report>) -> Result<()> {
        let Some(switches) = self.head.switches() else {
            return Ok(());
        };
        // The report already says so if the chart does not render as it is.
        let Ok(default) = self.head.render(&ValueChange::default())? else {
            return Ok(());
        };
        let changes = switches.modes();
        let within_budget: Vec<_> = changes.iter().take(MAX_SWITCHES).collect();
        let renders = self
            .workers
            .run(|| self.head.render_each(&within_budget, self.deadline))?;
        let mut refused = Vec::new();
        let mut not_tried = Vec::new();
        for change in &changes {
            match renders.get(change) {
                None => not_tried.push(change),
                Some(Err(failure)) => refused.push(Refused { change, failure }),
                Some(Ok(changed)) => {
                    if !is_other_mode(&default.rendered.manifests, &changed.rendered.manifests) {
                        continue;
                    }
                    if Instant::now() > self.deadline {
                        not_tried.push(change);
                        continue;
                    }
                    self.add_mode(report, change, check(self.head.target_with(change))?);
                }
            }
        }
        for mode in &refused {
            report.unchecked.push(self.unchecked(mode)?);
        }
        if !not_tried.is_empty() {
            report.unchecked.push(self.over_budget(&not_tried));
        }
        Ok(())
    }

    fn add_mode(&self, report: &mut Report, change: &ValueChange, mode: Report) {
        if let Some(failure) = mode.failures.first() {
            let why = failure.to_string();
            let unchecked = Unchecked::new(UncheckedKind::Values, self.name_of(change), why);
            report.unchecked.push(unchecked);
            return;
        }
        let explored = Explored {
            chart: self.head.target.package.name(),
            set: change.to_string(),
        };
        if !report.explored.contains(&explored) {
            report.explored.push(explored);
        }
        let new = breakages(mode.findings, change, &[&report.findings[..]]);
        report.findings.extend(new);
        let known = [&report.findings[..], &report.existing];
        let old = breakages(mode.existing, change, &known);
        report.existing.extend(old);
    }

    fn name_of(&self, change: &ValueChange) -> String {
        format!("`{}` with `{change}`", self.head.target.package.name())
    }

    /// `None` if the check has no base.
    fn base(&self) -> Option<Laboratory<'_>> {
        self.head.loader.plan.input.base?;
        Some(Laboratory {
            side: Side::Base,
            ..self.head
        })
    }

    fn unchecked(&self, mode: &Refused<'_>) -> Result<Unchecked> {
        let in_base = match self.base() {
            Some(base) if Instant::now() < self.deadline => base.render(mode.change)?.is_err(),
            _ => false,
        };
        let (what, why) = (self.name_of(mode.change), mode.failure.to_string());
        Ok(Unchecked {
            in_base,
            ..Unchecked::new(UncheckedKind::Values, what, why)
        })
    }

    fn over_budget(&self, not_tried: &[&ValueChange]) -> Unchecked {
        // A change must not hide a mode by adding switches that push it out of the budget.
        let in_base = match self.base().and_then(|base| base.switches()) {
            Some(switches) => {
                let modes = switches.modes();
                let mut tried_at_base = modes.iter().take(MAX_SWITCHES);
                modes.len() > MAX_SWITCHES && !tried_at_base.any(|mode| not_tried.contains(&mode))
            }
            None => false,
        };
        let what = format!("further modes of `{}`", self.head.target.package.name());
        let why = format!(
            "at most {MAX_SWITCHES} switches are tried, within {} s, which leaves {}, beginning \
             with `{}`; name the modes that matter with `[[chart.profile]]` in the settings",
            MAX_TIME.as_secs(),
            not_tried.len(),
            not_tried[0]
        );
        Unchecked {
            in_base,
            ..Unchecked::new(UncheckedKind::Values, what, why)
        }
    }
}

/// A mode in which the chart does not render.
struct Refused<'a> {
    change: &'a ValueChange,
    failure: &'a Failure,
}

/// The errors and warnings of a mode that say more than the `known` findings do.
fn breakages(mut found: Vec<Finding>, change: &ValueChange, known: &[&[Finding]]) -> Vec<Finding> {
    found.retain(|finding| {
        let is_known = known.iter().copied().flatten().any(|other| {
            other.chart == finding.chart
                && other.identity() == finding.identity()
                && other.severity >= finding.severity
        });
        finding.severity > Severity::Note && applies_in_any_mode(finding.rule) && !is_known
    });
    for finding in &mut found {
        finding.add_detail(format!("This happens with `{change}`."));
        finding.set = Some(change.to_string());
    }
    found
}

/// What the settings declare is meant for the profiles that they name.
fn applies_in_any_mode(rule: Rule) -> bool {
    !matches!(
        rule,
        Rule::DeclaredNeed | Rule::Prohibited | Rule::UnusedSetting
    )
}
