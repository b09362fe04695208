//! Finds the values that set a chart's images.
//!
//! `values` lists those that may. `probe` renders the chart with a marker in each, which shows how
//! every image is put together: its `forms`. `solve` finds the values that give a wanted set of
//! images, and `prove` renders its answers for stand-in images.

mod command;
mod experiment;
mod forms;
mod probe;
mod prove;
mod solve;
mod test_pods;
mod values;

use std::time::Instant;

pub use command::{HelmMethod, arguments};
use experiment::Experiment;

use super::images::Proved;
use super::words::words_of;
use crate::checker::package::{ChartTrials, Error, Failure};

/// `arguments` are those of `helm upgrade --install`, before any image is set.
pub fn derive(
    mut arguments: Vec<String>,
    mut trials: ChartTrials,
    deadline: Instant,
) -> Result<Proved<HelmMethod>, Error> {
    let first = trials.start()?;
    let Some(mut before) = words_of(&first.output) else {
        return Err(Failure::new("what the chart renders is not YAML").into());
    };
    if let Some(off) = test_pods::switch_off(&mut trials, &first.values, &before)? {
        arguments.push(format!("--set {}", off.setting));
        before = off.rendered;
    }
    let mut values = values::candidates(&first.values, &trials.templates(), &before);
    if first.lacks_dependencies {
        // A global value could change the images of a subchart that we have not seen.
        values.retain(|value| !value.is_global());
    }
    if first.needs_dependency_update {
        arguments.push("--dependency-update".to_owned());
    }

    let mut experiment = Experiment::new(trials, deadline);
    let slots = probe::slots(&mut experiment, &values, &before)?;
    let layout = forms::Layout { values, slots };
    let images = prove::images(&mut experiment, &layout, &before)?;
    let method = HelmMethod::new(arguments, &first.assumptions, layout);
    Ok(Proved { images, method })
}
