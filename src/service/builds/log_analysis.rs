//! Reads the logs of a failed build and of its children.

use std::collections::{HashMap, HashSet};

use futures_util::future::join_all;
use tokio::time::{Instant, timeout_at};

use crate::checker::denials::{self, Assessment};
use crate::service::failure::explanation::{
    Cause, Child, Denial, Explanation, LogState, ReleaseChange,
};
use crate::service::failure::{LogFindings, Reader, mask, steps};
use crate::service::model::ids::BuildId;
use crate::service::model::{Build, LogLine, Provider, State};
use crate::service::providers::{Error, LogExtent, Providers};

const MAX_LOG_BYTES: usize = 32 << 20;
const MAX_CHILDREN: usize = 6;
const MAX_DENIALS: usize = 20;

/// What the logs of a build and of its failed children say.
#[derive(Default)]
pub struct LogAnalysis {
    log: LogState,
    causes: Vec<Cause>,
    pub denials: Vec<denials::Denial>,
    release_changes: HashMap<denials::Denial, ReleaseChange>,
    /// The child builds that met each denial, in any namespace and for any name.
    denied_children: HashMap<denials::Denial, Vec<BuildId>>,
    /// Whether another try may find more.
    pub is_incomplete: bool,
    /// The provider was too busy or too slow. That says nothing about whether the log exists.
    pub was_interrupted: bool,
}

impl LogAnalysis {
    /// For a log that was read to its end.
    pub fn of_whole_log(found: LogFindings) -> Self {
        let mut analysis = Self {
            log: LogState::Whole,
            causes: found.causes,
            denials: found.denials,
            release_changes: found.release_changes,
            ..Self::default()
        };
        analysis.drop_repeated_denials();
        analysis
    }

    /// Reads the build's own log until `deadline`, and keeps what it has found by then.
    pub async fn of_build(providers: &Providers, build: &Build, deadline: Instant) -> Self {
        let has_no_job = build.provider == Provider::Actions && !build.has_run();
        if build.state == State::Expired || has_no_job {
            // It never ran, so it has no log.
            return Self {
                log: LogState::Whole,
                ..Self::default()
            };
        }
        let mut reader = Reader::new(steps::blamed(build));
        let mut has_lines = false;
        let mut on_line = |line: LogLine<'_>| {
            has_lines = true;
            reader.feed(line);
        };
        let reading = providers.read_log(build, MAX_LOG_BYTES, &mut on_line);
        let outcome = timeout_at(deadline, reading).await;

        let mut analysis = Self::of_whole_log(reader.finish());
        if !has_lines {
            analysis.log = LogState::Unavailable;
        } else if !matches!(outcome, Ok(Ok(LogExtent::Whole))) {
            analysis.log = LogState::Partial;
        }
        analysis.was_interrupted = matches!(
            outcome,
            Err(_) | Ok(Err(Error::Transient { .. } | Error::RateLimited { .. }))
        );
        // A log can be written a little after its build's last message, so one that is empty or
        // missing is worth another try.
        analysis.is_incomplete = match outcome {
            Ok(Ok(_)) => !has_lines,
            Ok(Err(error)) => {
                tracing::info!(build = %build.id, %error, "the log could not be read");
                !matches!(error, Error::Refused { .. } | Error::NoCredentials { .. })
            }
            Err(_timeout) => true,
        };
        analysis
    }

    /// Reads the logs of those `children` that failed, all at once.
    pub async fn of_children(
        providers: &Providers,
        children: &[Build],
        deadline: Instant,
    ) -> Vec<Self> {
        let failed = children.iter().filter(|child| child.state.is_failure());
        let readings = failed
            .take(MAX_CHILDREN)
            .map(|child| Self::of_child(providers, child, deadline));
        join_all(readings).await
    }

    async fn of_child(providers: &Providers, child: &Build, deadline: Instant) -> Self {
        let mut analysis = Self::of_build(providers, child, deadline).await;
        for cause in &mut analysis.causes {
            cause.child = Some(Child {
                id: child.id.clone(),
                cluster: child.cluster.as_deref().map(mask),
                log_url: child.log_url.clone(),
            });
        }
        for denial in &analysis.denials {
            let children = vec![child.id.clone()];
            analysis
                .denied_children
                .insert(in_general(denial), children);
        }
        analysis
    }

    pub fn add_children(&mut self, children: Vec<Self>) {
        for child in children {
            if child.log != self.log {
                self.log = LogState::Partial;
            }
            self.is_incomplete |= child.is_incomplete;
            self.was_interrupted |= child.was_interrupted;
            self.causes.extend(child.causes);
            self.denials.extend(child.denials);
            self.release_changes.extend(child.release_changes);
            for (denial, ids) in child.denied_children {
                self.denied_children.entry(denial).or_default().extend(ids);
            }
        }
        self.drop_repeated_denials();
    }

    /// End-to-end tests meet the same denial under many generated names and namespaces.
    fn drop_repeated_denials(&mut self) {
        let mut seen = HashSet::new();
        self.denials
            .retain(|denial| seen.insert(in_general(denial)));
        self.denials.truncate(MAX_DENIALS);
    }

    /// For a repository that does not allow lines of its logs to be stored or shown.
    pub fn drop_excerpts(&mut self) {
        for cause in &mut self.causes {
            cause.excerpt.clear();
        }
    }

    /// `assessments` has one entry for each denial, or is empty if the chart was not consulted.
    pub fn into_explanation(self, assessments: Vec<Assessment>) -> Explanation {
        let mut assessments = assessments.into_iter();
        let mut denials = Vec::new();
        for found in &self.denials {
            let children = self.denied_children.get(&in_general(found));
            let mut denial = Denial {
                summary: mask(&found.to_string()),
                follows: self.release_changes.get(found).copied(),
                children: children.cloned().unwrap_or_default(),
                ..Denial::default()
            };
            if let Some(assessment) = assessments.next() {
                denial.granted = assessment.granted;
                denial.reason = assessment.reason;
                denial.fix = assessment.fix;
            }
            denials.push(denial);
        }
        Explanation {
            log: self.log,
            causes: self.causes,
            denials,
            installer_findings: Vec::new(),
        }
    }
}

fn in_general(denial: &denials::Denial) -> denials::Denial {
    denials::Denial {
        namespace: None,
        name: None,
        ..denial.clone()
    }
}
