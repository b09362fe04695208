//! Sorts a log's lines by the step that printed them.

use std::collections::HashMap;

use super::explanation::{Cause, ReleaseChange};
use super::helm::ReleaseEvent;
use super::output::Output;
use super::steps::BlamedStep;
use super::text::as_displayed;
use crate::checker::denials;
use crate::service::model::LogLine;

/// Takes a whole build's log line by line, in bounded memory.
pub struct Reader {
    blamed: Vec<StepOutput>,
    /// The lines that name no step. If no step is to blame, it gets all lines.
    other_output: Output,
    denials: denials::Reader,
    last_release_event: Option<ReleaseEvent>,
    /// How many denials came before that event.
    earlier_denials: usize,
    release_changes: HashMap<denials::Denial, ReleaseChange>,
}

struct StepOutput {
    step: BlamedStep,
    output: Output,
}

pub struct LogFindings {
    /// One for each blamed step, in their order. If no step is to blame, one for the whole log.
    pub causes: Vec<Cause>,
    /// The requests that Kubernetes refused, in any step.
    pub denials: Vec<denials::Denial>,
    /// The change to a release after which a denial first came.
    pub release_changes: HashMap<denials::Denial, ReleaseChange>,
}

impl Reader {
    pub fn new(blamed: Vec<BlamedStep>) -> Self {
        let without_output = |step| StepOutput {
            step,
            output: Output::default(),
        };
        Self {
            blamed: blamed.into_iter().map(without_output).collect(),
            other_output: Output::default(),
            denials: denials::Reader::default(),
            last_release_event: None,
            earlier_denials: 0,
            release_changes: HashMap::new(),
        }
    }

    pub fn feed(&mut self, line: LogLine<'_>) {
        // A denial in helm's own error is the reason for the event, and does not follow it.
        self.denials.feed(line.text);
        if let Some(event) = ReleaseEvent::parse(line.text) {
            self.attribute_new_denials();
            self.last_release_event = Some(event);
        }
        if let Some(output) = self.output_of(line.step) {
            output.feed(&as_displayed(line.text));
        }
    }

    /// Notes which change to a release the denials since the last event follow.
    fn attribute_new_denials(&mut self) {
        let denials = self.denials.found_so_far();
        if let Some(ReleaseEvent::Changed(change)) = self.last_release_event {
            for denial in &denials[self.earlier_denials..] {
                self.release_changes.insert(denial.clone(), change);
            }
        }
        self.earlier_denials = denials.len();
    }

    /// Returns `None` for a step that is not to blame while another is.
    fn output_of(&mut self, step: Option<usize>) -> Option<&mut Output> {
        if step.is_none() || self.blamed.is_empty() {
            return Some(&mut self.other_output);
        }
        let mut blamed = self.blamed.iter_mut();
        let found = blamed.find(|blamed| Some(blamed.step.index) == step)?;
        Some(&mut found.output)
    }

    pub fn finish(mut self) -> LogFindings {
        self.attribute_new_denials();
        let mut causes = Vec::new();
        if self.blamed.is_empty() {
            causes.push(self.other_output.finish(String::new()));
        } else if self.blamed[0].output.is_empty() {
            // The log of a build with a single step does not name the step.
            self.blamed[0].output = self.other_output;
        }
        for StepOutput { step, output } in self.blamed {
            causes.push(output.finish(step.name));
        }
        LogFindings {
            causes,
            denials: self.denials.finish().denials,
            release_changes: self.release_changes,
        }
    }
}
