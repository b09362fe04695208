//! What is known of a failure, and whether that makes it a flake.

use crate::service::failure::explanation::Explanation;
use crate::service::store::failures::Evidence;

/// Empty for a build that passed.
#[derive(Default)]
pub struct Diagnosis {
    pub explanation: Explanation,
    /// The history of each test or step that failed.
    pub evidence: Vec<Evidence>,
    pub base_branch: String,
    /// Whether Bowsprit runs the build again by itself.
    pub is_retried: bool,
    /// Whether a later build of the same commit and trigger is under way.
    pub is_running_again: bool,
    /// Whether the config keeps `/retest` from this build.
    pub is_retest_off: bool,
}

impl Diagnosis {
    /// Whether a step failed on a compiler's or a linter's error, which a rerun would repeat.
    pub fn has_source_error(&self) -> bool {
        let mut causes = self.explanation.causes.iter();
        causes.any(|cause| !cause.errors.is_empty() && cause.tests.is_empty())
    }

    /// Whether Kubernetes refused a request that the chart does not grant.
    pub fn lacks_a_permission(&self) -> bool {
        let mut denials = self.explanation.denials.iter();
        denials.any(|denial| denial.granted == Some(false))
    }

    /// Whether everything that failed has flaked at least twice, and in a third of its failures.
    pub fn is_known_flake(&self) -> bool {
        let has_unlisted_failures = self.explanation.causes.iter().any(|cause| cause.more);
        if has_unlisted_failures || !self.may_be_a_flake() {
            return false;
        }
        let is_flaky = |past: &Evidence| past.flakes >= 2 && past.flakes * 3 >= past.failures;
        self.evidence.iter().all(is_flaky)
    }

    /// Whether everything that failed has flaked before.
    pub fn may_be_a_flake(&self) -> bool {
        if self.has_source_error() || self.lacks_a_permission() || self.evidence.is_empty() {
            return false;
        }
        self.evidence.iter().all(|past| past.flakes > 0)
    }
}
