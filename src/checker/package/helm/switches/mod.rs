//! Proposes changes to a chart's values, from the text of its templates. Each is only a guess at
//! what a value does, which the caller tests by rendering the chart with it.

mod expression;
mod modes;
mod solver;

use std::collections::BTreeMap;
use std::fmt;

use super::assume::templates::{Part, Templates};
use super::assume::values::Values;
use super::chart::Chart;
use super::chart_files::ChartFiles;
use super::release::Release;
use super::render;
use crate::checker::package::disabled::Condition;
use crate::checker::package::files::FileSource;
use crate::checker::package::install::Install;
use solver::Solver;

/// Values to set on top of an install's own, each as `KEY=VALUE`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct ValueChange(Vec<String>);

impl ValueChange {
    pub fn applied_to(&self, install: &Install) -> Install {
        let mut changed = install.clone();
        changed.set.extend(self.0.iter().cloned());
        changed
    }

    fn together_with(&self, other: &Self) -> Self {
        let mut pairs = [&self.0[..], &other.0].concat();
        pairs.sort();
        pairs.dedup();
        Self(pairs)
    }
}

/// As it is typed in a shell.
impl fmt::Display for ValueChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut flags = Vec::new();
        for pair in &self.0 {
            if pair.contains(['{', '\\']) {
                flags.push(format!("--set '{pair}'"));
            } else {
                flags.push(format!("--set {pair}"));
            }
        }
        f.write_str(&flags.join(" "))
    }
}

/// A chart, with the values that it is installed with.
pub struct Switches {
    files: ChartFiles,
    release: Release,
}

impl Switches {
    /// `None` if the chart cannot be read, which its render reports.
    pub fn read(chart: &Chart, install: &Install, source: FileSource<'_>) -> Option<Self> {
        let values = source.read_all(&install.values).ok()?;
        Some(Self {
            files: render::files_of(chart, source.tree).ok()?,
            release: Release::new(String::new(), install, values),
        })
    }

    /// For each list of false conditions, the smallest changes that may make them all true.
    pub fn enabling(&self, lists: &[&[Condition]]) -> Vec<Vec<ValueChange>> {
        let templates = Templates::read(&self.files);
        let solver = self.solver(&templates);
        let lists = lists.iter();
        lists.map(|list| solver.enabling(list)).collect()
    }

    /// The changes of one value that may alter the RBAC or a pod's configuration, the likeliest first.
    pub fn modes(&self) -> Vec<ValueChange> {
        let templates = Templates::read(&self.files);
        modes::find(&self.files, &self.solver(&templates))
    }

    fn solver<'a>(&'a self, templates: &'a Templates<'a>) -> Solver<'a> {
        let mut values_by_chart = BTreeMap::new();
        for part in &templates.parts {
            let directory = chart_directory(part);
            values_by_chart.entry(directory).or_insert_with(|| {
                // Helm's name for a subchart begins with that of the outermost chart, whatever it is.
                let helms_name = format!("chart/{directory}");
                let helms_name = helms_name.trim_end_matches('/');
                Values::new(&self.files, helms_name, &self.release, &[])
            });
        }
        Solver {
            templates,
            values_by_chart,
            namespace: &self.release.namespace,
        }
    }
}

/// Empty for the outermost chart, and `charts/NAME/` for a subchart.
fn chart_directory<'a>(part: &Part<'a>) -> &'a str {
    part.template.split("templates/").next().unwrap_or_default()
}
