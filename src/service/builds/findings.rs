//! Reads the logs of a build and of its children.

use std::collections::HashSet;

use futures_util::future::join_all;
use tokio::time::{Instant, timeout_at};

use crate::checker::denials::{self, Assessment};
use crate::service::failure::explanation::{Cause, Child, Denial, Explanation, LogState};
use crate::service::failure::{Reader, mask, steps};
use crate::service::providers::cloud_build::logs::Extent;
use crate::service::providers::cloud_build::{self, Build, CloudBuild};

const MAX_LOG_BYTES: usize = 32 << 20;
const MAX_CHILDREN: usize = 6;
const MAX_DENIALS: usize = 20;

/// What the logs of a build and of its failed children hold.
#[derive(Default)]
pub struct Findings {
    pub log: LogState,
    pub causes: Vec<Cause>,
    pub denials: Vec<denials::Denial>,
    /// Whether another try may find more.
    pub interrupted: bool,
}

impl Findings {
    /// Reads `build`'s own log until `deadline`, and keeps what it had by then.
    pub async fn read(cloud_build: &CloudBuild, build: &Build, deadline: Instant) -> Self {
        if build.status == cloud_build::Status::Expired {
            return Self {
                log: LogState::Whole,
                ..Self::default()
            };
        }
        let (mut reader, mut has_lines) = (Reader::new(steps::blamed_names(build)), false);
        let reading = cloud_build.read_log(build, MAX_LOG_BYTES, |line| {
            has_lines = true;
            reader.feed(line);
        });
        let outcome = timeout_at(deadline, reading).await;
        let log = match &outcome {
            _ if !has_lines => LogState::Unavailable,
            Ok(Ok(Extent::Whole)) => LogState::Whole,
            _ => LogState::Partial,
        };
        let interrupted = match outcome {
            // A log can be written a little after its build's last message.
            Ok(Ok(_)) => !has_lines,
            Ok(Err(error)) => {
                tracing::info!(build = build.id, %error, "the log could not be read");
                matches!(
                    error,
                    cloud_build::Error::Transient { .. } | cloud_build::Error::NotFound { .. }
                )
            }
            Err(_) => true,
        };
        let (causes, denials) = reader.finish();
        Self {
            log,
            causes,
            denials,
            interrupted,
        }
    }

    /// Reads the logs of those `children` that failed.
    pub async fn of_children(
        cloud_build: &CloudBuild,
        children: &[Build],
        deadline: Instant,
    ) -> Vec<Self> {
        let failed = children
            .iter()
            .filter(|child| child.status.is_failure())
            .take(MAX_CHILDREN);
        join_all(failed.map(|child| async move {
            let mut found = Self::read(cloud_build, child, deadline).await;
            for cause in &mut found.causes {
                cause.child = Some(Child {
                    id: child.id.clone(),
                    cluster: cluster(child).map(mask),
                });
            }
            found
        }))
        .await
    }

    pub fn with_children(mut self, children: Vec<Self>) -> Self {
        for child in children {
            self.log = if child.log == self.log {
                self.log
            } else {
                LogState::Partial
            };
            self.interrupted |= child.interrupted;
            self.causes.extend(child.causes);
            self.denials.extend(child.denials);
        }
        // End-to-end tests meet the same denial under many generated names.
        let mut seen = HashSet::new();
        self.denials.retain(|denial| {
            seen.insert(denials::Denial {
                namespace: None,
                name: None,
                ..denial.clone()
            })
        });
        self.denials.truncate(MAX_DENIALS);
        self
    }

    /// `assessments` are those of the denials, or none.
    pub fn into_explanation(
        mut self,
        assessments: Vec<Assessment>,
        with_excerpts: bool,
    ) -> Explanation {
        if !with_excerpts {
            self.causes
                .iter_mut()
                .for_each(|cause| cause.excerpt.clear());
        }
        let mut assessments = assessments.into_iter();
        let denials = self.denials.iter().map(|denial| {
            let summary = mask(&denial.to_string());
            match assessments.next() {
                Some(Assessment {
                    granted,
                    reason,
                    fix,
                    ..
                }) => Denial {
                    summary,
                    granted,
                    reason,
                    fix,
                },
                None => Denial {
                    summary,
                    ..Denial::default()
                },
            }
        });
        Explanation {
            log: self.log,
            causes: self.causes,
            denials: denials.collect(),
        }
    }
}

/// The substitution that names a cluster, such as Agones's `_TEST_CLUSTER_NAME`.
fn cluster(build: &Build) -> Option<&str> {
    let names = |name: &str| name.ends_with("_CLUSTER_NAME") || name.ends_with("_CLUSTER");
    let named = build
        .substitutions
        .iter()
        .find(|(name, value)| names(name) && !value.is_empty());
    named.map(|(_, value)| value.as_str()).or_else(|| {
        build
            .tags
            .iter()
            .find_map(|tag| tag.strip_prefix("cluster-"))
    })
}
