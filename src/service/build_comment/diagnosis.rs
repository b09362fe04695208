//! What is known of a failure, and whether that makes it a flake.

use crate::service::failure::explanation::Explanation;
use crate::service::store::failures::Evidence;

/// Empty for a build that passed.
#[derive(Default)]
pub struct Diagnosis {
    pub explanation: Explanation,
    /// For each test or step that failed.
    pub evidence: Vec<Evidence>,
    pub base_branch: String,
    /// Whether Bowsprit runs the build again by itself.
    pub is_retried: bool,
}

impl Diagnosis {
    /// Whether the log shows a fault that no other run can cure.
    pub fn needs_a_fix(&self) -> bool {
        self.explanation
            .causes
            .iter()
            .any(|cause| !cause.errors.is_empty() && cause.tests.is_empty())
    }

    pub fn lacks_a_permission(&self) -> bool {
        self.explanation
            .denials
            .iter()
            .any(|denial| denial.granted == Some(false))
    }

    /// Everything that failed has been a flake twice, and in a third of its failures.
    pub fn is_known_flake(&self) -> bool {
        let is_flaky =
            |evidence: &Evidence| evidence.flakes >= 2 && evidence.flakes * 3 >= evidence.failures;
        !self.needs_a_fix()
            && !self.lacks_a_permission()
            && !self.explanation.causes.iter().any(|cause| cause.more)
            && !self.evidence.is_empty()
            && self.evidence.iter().all(is_flaky)
    }
}
