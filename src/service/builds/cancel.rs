//! Stops builds.

use anyhow::Result;

use super::{Refusal, is_active, is_withheld, refusal};
use crate::service::bot::Context;
use crate::service::providers::cloud_build::builds::Decision;
use crate::service::providers::cloud_build::{Build, Error, Status};
use crate::service::store;

/// Stops each build and its children, which would otherwise run on. Safe to repeat.
pub async fn run(context: &Context<'_>, builds: &[Build]) -> Result<Result<(), Refusal>> {
    let cloud_build = &context.bot.cloud_build;
    for parent in builds {
        let children: Vec<Build> = store::builds::children(context.db, &parent.build_id()).await?;
        // The parent goes first, or it would take its children's end for a failure.
        for build in std::iter::once(parent)
            .chain(&children)
            .filter(|build| is_active(build))
        {
            let action = if build.status == Status::Pending {
                "Reject"
            } else {
                "Cancel"
            };
            if is_withheld(context, format!("{action} the build {}", build.id)).await? {
                continue;
            }
            if build.status == Status::Pending
                && cloud_build
                    .decide(build.reference(), Decision::Rejected, "No longer needed.")
                    .await
                    .is_ok()
            {
                continue;
            }
            match cloud_build.cancel(build.reference()).await {
                // It has ended meanwhile.
                Ok(())
                | Err(
                    Error::NotFound { .. }
                    | Error::Refused {
                        status: 400 | 409, ..
                    },
                ) => {}
                Err(error) => return Ok(Err(refusal("cancel the build", &error).ok_or(error)?)),
            }
        }
    }
    Ok(Ok(()))
}
