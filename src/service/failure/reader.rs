//! Sorts a log's lines by the step that printed them.

use super::explanation::Cause;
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
        }
    }

    pub fn feed(&mut self, line: LogLine<'_>) {
        self.denials.feed(line.text);
        if let Some(output) = self.output_of(line.step) {
            output.feed(&as_displayed(line.text));
        }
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
        }
    }
}
