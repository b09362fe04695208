//! Applies every rule to one package under one profile.

use super::context::{Context, Input};
use crate::checker::grants::{self, Held};
use crate::checker::needs::Need;
use crate::checker::needs::go::{Analysis, Coverage};
use crate::checker::package::Failure;
use crate::checker::report::{Finding, Grant, InstallerRoles};
use crate::checker::unchecked::Unchecked;

/// All that was learnt about one package under one profile.
#[derive(Default)]
pub struct Inspection {
    pub findings: Vec<Finding>,
    pub unchecked: Vec<Unchecked>,
    pub held: Held,
    pub grants: Vec<Grant>,
    pub needs: Vec<Need>,
    pub coverage: Vec<Coverage>,
    pub installers: Vec<InstallerRoles>,
}

/// `analysis` is of the code that the package runs, and `declared` has the `[[need]]`s that the
/// package must meet.
pub fn inspect(
    input: &Input<'_>,
    analysis: Analysis,
    declared: Vec<Need>,
) -> Result<Inspection, Failure> {
    let context = Context::new(input, analysis, declared);
    let held = Held::of(&context.grants, input.chart)?;
    let (mut findings, installers) = super::installer::check(&context);
    findings.extend(super::apply(&context));
    let grants = if input.is_base {
        Vec::new()
    } else {
        grants::list(&held, &context.analysis.needs)
    };
    Ok(Inspection {
        findings,
        unchecked: context.analysis.unchecked,
        held,
        grants,
        needs: context.analysis.needs,
        coverage: context.analysis.coverage,
        installers,
    })
}

impl Inspection {
    /// Lowers the findings of each account that may not run the code that was analysed for it.
    pub fn doubt_accounts(&mut self, base: Option<&Inspection>) {
        super::misfit::doubt(self, base.map(|base| base.findings.as_slice()));
    }
}
