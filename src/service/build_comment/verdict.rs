//! What a failure's comment concludes. The dashboard shows the same.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Diagnosis, explanation, flake_history};
use crate::service::model::Build;

/// Its JSON is stored and served by the API, so fields may be added but not renamed.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
#[schema(as = BuildVerdict)]
pub struct Verdict {
    /// Whether everything that failed has flaked before.
    pub may_be_a_flake: bool,
    /// Whether it is a flake and how that is known, as Markdown. Empty where the question does not
    /// arise, as for a compile error.
    pub flakiness: String,
    /// What to do now, as Markdown. It follows the word "Next:".
    pub next_step: String,
}

impl Verdict {
    pub fn of(build: &Build, diagnosis: &Diagnosis) -> Self {
        Self {
            may_be_a_flake: diagnosis.may_be_a_flake(),
            flakiness: flake_history::paragraph(diagnosis),
            next_step: explanation::next_action(build, diagnosis),
        }
    }

    /// For a build of a branch or a tag, which has no pull request to take a command.
    pub fn without_pull_request(build: &Build, diagnosis: &Diagnosis) -> Self {
        let rerun = format!("run the build again in {}", build.provider.title());
        let next_step = if !build.has_run() || diagnosis.is_known_flake() {
            format!("{rerun}.")
        } else if diagnosis.has_source_error() {
            "push a fix.".to_owned()
        } else if diagnosis.lacks_a_permission() {
            "add the rule to the chart and push.".to_owned()
        } else {
            format!("push a fix, or {rerun}.")
        };
        Self {
            next_step,
            ..Self::of(build, diagnosis)
        }
    }
}
