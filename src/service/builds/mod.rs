//! What the jobs and commands that deal with builds have in common.

pub mod approve;
pub mod cancel;
pub mod discover;
pub mod explain;
pub mod findings;
pub mod history;
pub mod start;

use crate::markdown;
use crate::service::bot::Context;
use crate::service::failure;
use crate::service::gate::Decision;
use crate::service::model::effect::{Description, Effect, Kind};
use crate::service::providers::cloud_build::{self, Build, Status};

/// Why something was not done, as sentences of Markdown.
pub type Refusal = String;

/// What a build's trigger is called. Empty for a build that none started.
pub fn trigger_of(build: &Build) -> &str {
    build
        .trigger_name()
        .or(build.build_trigger_id.as_deref())
        .unwrap_or_default()
}

/// Whether the build ended with a verdict. A cancelled one did not.
pub fn has_result(build: &Build) -> bool {
    build.status == Status::Success || build.status.is_failure()
}

pub fn is_active(build: &Build) -> bool {
    !build.status.is_terminal() && build.finish_time.is_none()
}

/// Whether the build's code has run, which shows that somebody let it through.
pub fn has_run(build: &Build) -> bool {
    let is_approved = build
        .approval
        .as_ref()
        .is_none_or(|approval| approval.state == "APPROVED");
    let a_step_ended = build
        .steps
        .iter()
        .any(|step| matches!(step.status, Status::Success | Status::Failure));
    is_approved && build.status != Status::Expired && (build.start_time.is_some() || a_step_ended)
}

/// Says why Cloud Build would not do `what`, if asking again cannot help.
fn refusal(what: &str, error: &cloud_build::Error) -> Option<Refusal> {
    let why = match error {
        cloud_build::Error::Transient { .. } => return None,
        cloud_build::Error::Credentials(_) => "Bowsprit has no Google credentials".to_owned(),
        cloud_build::Error::NotFound { .. } => "Cloud Build does not know it".to_owned(),
        cloud_build::Error::Refused { message, .. } => {
            let message = failure::mask(message);
            format!(
                "Cloud Build said {}",
                markdown::code(&message[..message.floor_char_boundary(300)])
            )
        }
    };
    tracing::warn!(%error, "could not {what}");
    Some(format!(
        "Could not {what}: {why}. Please tell a maintainer."
    ))
}

/// A change to a build, by its summary.
struct BuildWrite(String);

impl Effect for BuildWrite {
    fn describe(&self) -> Description {
        Description {
            kind: Kind::Build,
            summary: self.0.clone(),
            body: None,
            pull_request: None,
            call: self.0.clone(),
            request: serde_json::json!({}),
        }
    }
}

/// Whether shadow mode has recorded this change to a build, which must then not be made.
async fn is_withheld(context: &Context<'_>, summary: String) -> anyhow::Result<bool> {
    let decision = context.submit(BuildWrite(summary)).await?;
    Ok(matches!(decision, Decision::Withheld(_)))
}
