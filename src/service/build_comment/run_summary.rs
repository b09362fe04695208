//! The one comment about all workflow runs of a pull request's head.

use std::collections::BTreeMap;

use super::format::{code, duration};
use super::variables::safe_url;
use super::{Diagnosis, explanation};
use crate::service::config::Config;
use crate::service::model::ids::CommitSha;
use crate::service::model::{Build, Provider, State};

/// A comment may have 64 KiB. Failures that do not fit in this much get only their heading.
const MAX_EXPLANATION_BYTES: usize = 44 << 10;
const MAX_FAILURES: usize = 20;
const MAX_NAMES: usize = 10;

pub struct FailedRun<'a> {
    pub build: &'a Build,
    pub diagnosis: Diagnosis,
}

/// Where each workflow stands on one commit.
pub struct RunSummary<'a> {
    short_commit: String,
    workflows: BTreeMap<&'a str, Standing<'a>>,
}

#[derive(Default)]
struct Standing<'a> {
    /// The latest run that passed or failed.
    result: Option<&'a Build>,
    /// A run after that one, which has not ended or was cancelled.
    later: Option<&'a Build>,
}

impl Standing<'_> {
    fn has_passed(&self) -> bool {
        self.result.is_some_and(|run| run.state == State::Passed)
    }

    fn is_running(&self) -> bool {
        self.later
            .is_some_and(|run| run.is_active() && !run.is_awaiting_approval())
    }

    /// Its line of the comment, if it has no result.
    fn reason_for_no_result(&self) -> Option<&'static str> {
        if self.result.is_some() {
            return None;
        }
        Some(match self.later?.state {
            State::AwaitingApproval => "Waiting for a maintainer's approval",
            State::Cancelled => "Cancelled",
            _ => "Still running",
        })
    }
}

impl<'a> RunSummary<'a> {
    /// `builds` are the commit's, of any provider, oldest first.
    pub fn new(commit: &CommitSha, builds: &'a [Build]) -> Self {
        let mut workflows: BTreeMap<&str, Standing<'_>> = BTreeMap::new();
        for build in builds {
            if build.provider != Provider::Actions || build.was_skipped() {
                continue;
            }
            let standing = workflows.entry(build.trigger()).or_default();
            if build.state.has_result() {
                standing.result = Some(build);
                standing.later = None;
            } else {
                standing.later = Some(build);
            }
        }
        Self {
            short_commit: commit.chars().take(7).collect(),
            workflows,
        }
    }

    /// The latest result of each workflow, where that is a failure.
    pub fn failed(&self) -> Vec<&'a Build> {
        let results = self
            .workflows
            .values()
            .filter_map(|standing| standing.result);
        results.filter(|run| run.state.is_failure()).collect()
    }

    pub fn is_running_again(&self, failed: &Build) -> bool {
        self.workflows
            .get(failed.trigger())
            .is_some_and(Standing::is_running)
    }

    /// `failures` has an entry for each of [`Self::failed`].
    pub fn markdown(&self, failures: &[FailedRun<'_>], config: &Config) -> String {
        let mut paragraphs = vec![self.headline(failures.len())];
        let mut room = MAX_EXPLANATION_BYTES;
        for failure in failures.iter().take(MAX_FAILURES) {
            paragraphs.push(heading(failure.build, config));
            let explanation = explanation::markdown(failure.build, &failure.diagnosis, config);
            if explanation.len() <= room {
                room -= explanation.len();
                paragraphs.push(explanation);
            } else {
                paragraphs.push("There is more than fits here; see the log.".to_owned());
            }
        }
        if failures.len() > MAX_FAILURES {
            paragraphs.push(format!("{} more failed.", failures.len() - MAX_FAILURES));
        }
        paragraphs.extend(self.workflows_without_a_result());
        paragraphs.join("\n\n")
    }

    fn headline(&self, failures: usize) -> String {
        let commit = &self.short_commit;
        let mut standings = self.workflows.values();
        let have_all_passed = !self.workflows.is_empty() && standings.all(Standing::has_passed);
        match failures {
            0 if have_all_passed => format!("**Resolved** ✅ The workflows pass on {commit}."),
            0 => format!(
                "**No workflow has failed on {commit} so far.** The failures were on an earlier commit."
            ),
            1 => format!("**1 workflow failed** ❌ on {commit}"),
            _ => format!("**{failures} workflows failed** ❌ on {commit}"),
        }
    }

    fn workflows_without_a_result(&self) -> Vec<String> {
        let mut names_by_reason: BTreeMap<&str, Vec<String>> = BTreeMap::new();
        for (name, standing) in &self.workflows {
            if let Some(reason) = standing.reason_for_no_result() {
                names_by_reason.entry(reason).or_default().push(code(name));
            }
        }
        let mut lines = Vec::new();
        for (reason, mut names) in names_by_reason {
            if names.len() > MAX_NAMES {
                let left_out = names.split_off(MAX_NAMES);
                names.push(format!("and {} more", left_out.len()));
            }
            lines.push(format!("{reason}: {}.", names.join(", ")));
        }
        lines
    }
}

fn heading(run: &Build, config: &Config) -> String {
    let mut facts = vec![format!("_Build Id: {}_", run.id)];
    facts.extend(run.duration().map(duration));
    let log_url = safe_url(run.log_url.as_deref().unwrap_or_default());
    if !log_url.is_empty() {
        facts.push(format!("[log]({log_url})"));
    }
    if let Some(page) = config.link(&format!("/builds/{}", run.id)) {
        facts.push(format!("[dashboard]({page})"));
    }
    format!("### {}\n\n{}", code(run.trigger()), facts.join(" · "))
}
