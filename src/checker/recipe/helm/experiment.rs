//! Renders a chart with other values, a limited number of times.

use std::time::Instant;

use crate::checker::package::{ChartTrials, Error};
use crate::checker::recipe::words::{Words, words_of};

const MAX_RENDERS: usize = 48;

/// One argument of `--set-string`.
pub struct Setting {
    pub key: String,
    pub value: String,
}

impl Setting {
    pub fn argument(&self) -> String {
        format!("{}={}", self.key, self.value)
    }
}

pub struct Experiment {
    trials: ChartTrials,
    renders_left: usize,
    deadline: Instant,
}

impl Experiment {
    pub fn new(trials: ChartTrials, deadline: Instant) -> Self {
        Self {
            trials,
            renders_left: MAX_RENDERS,
            deadline,
        }
    }

    /// `None` if the chart refuses `settings`, or if no more renders are allowed.
    pub fn render(&mut self, settings: &[Setting]) -> Result<Option<Words>, Error> {
        if self.renders_left == 0 || Instant::now() > self.deadline {
            return Ok(None);
        }
        self.renders_left -= 1;
        let arguments = settings.iter().map(Setting::argument).collect();
        let output = self.trials.render(arguments)?;
        Ok(output.as_deref().and_then(words_of))
    }
}
