//! The JSON of workflows, runs and jobs, with every field that GitHub's description requires.

use chrono::{DateTime, TimeDelta, Utc};
use serde_json::{Value, json};

use super::model::{FinishedJob, RunAttempt, Workflow};
use crate::sim::github::model::{DEFAULT_BRANCH, PullId, now};
use crate::sim::github::payloads::{or_null, user};
use crate::sim::world::World;

const REPOSITORY_LINKS: &str = "archive assignees blobs branches collaborators comments commits compare \
    contents contributors deployments downloads events forks git_commits git_refs git_tags hooks html \
    issue_comment issue_events issues keys labels languages merges milestones notifications pulls releases \
    stargazers statuses subscribers subscription tags teams trees";
const USER_LINKS: &str = "avatar events followers following gists html organizations received_events \
    repos starred subscriptions";
const RUN_LINKS: &str = "artifacts cancel check_suite jobs logs rerun workflow";
const FORK_ID: i64 = 1;

/// Adds `url`, and a field `NAME_url` for each of `names`. The service follows none of them.
fn with_links(mut json: Value, url: &str, names: &str) -> Value {
    for name in names.split_whitespace() {
        json[format!("{name}_url")] = format!("{url}/{name}").into();
    }
    json["url"] = url.into();
    json["node_id"] = "node".into();
    json
}

impl World {
    pub fn workflow_json(&self, workflow: &Workflow) -> Value {
        let json = json!({
            "id": 1, "name": "CI", "path": format!(".github/workflows/{}", workflow.file),
            "state": "active", "created_at": now(), "updated_at": now(),
        });
        with_links(json, &self.url, "html badge")
    }

    pub fn run_json(&self, attempt: &RunAttempt) -> Value {
        let repository = &self.repositories[attempt.repo];
        let ours = self.minimal_repository(repository.id, &repository.name);
        let mut head_repository = ours.clone();
        let mut pull_requests = Vec::new();
        if let Some(id) = attempt.pull {
            let pull = self.pull(id);
            if pull.from_fork {
                let fork = format!("{}/{}", pull.author, ours["name"].as_str().unwrap());
                head_repository = self.minimal_repository(FORK_ID, &fork);
            } else if !pull.closed {
                pull_requests.push(self.minimal_pull(id));
            }
        }
        let page = format!(
            "{}/{}/actions/runs/{}",
            self.url, repository.name, attempt.run
        );
        let json = json!({
            "id": attempt.run, "run_attempt": attempt.number, "run_number": 1, "workflow_id": 1,
            "name": "CI", "display_title": "Change", "event": attempt.workflow.event,
            "path": format!(".github/workflows/{}", attempt.workflow.file),
            "status": attempt.status, "conclusion": or_null(&attempt.conclusion),
            "head_branch": self.branch_of_run(attempt), "head_sha": attempt.commit, "head_commit": null,
            "repository": ours, "head_repository": head_repository, "pull_requests": pull_requests,
            "created_at": attempt.created_at, "run_started_at": attempt.started_at,
            "updated_at": attempt.updated_at, "html_url": page,
        });
        with_links(json, &self.url, RUN_LINKS)
    }

    fn minimal_repository(&self, id: i64, full_name: &str) -> Value {
        let (login, name) = full_name.split_once('/').unwrap();
        let mut owner = with_links(user(login), &self.url, USER_LINKS);
        owner["gravatar_id"] = Value::Null;
        owner["site_admin"] = false.into();
        let json = json!({
            "id": id, "name": name, "full_name": full_name, "owner": owner, "description": null,
            "private": false, "fork": id == FORK_ID,
        });
        with_links(json, &self.url, REPOSITORY_LINKS)
    }

    fn minimal_pull(&self, id: PullId) -> Value {
        let pull = self.pull(id);
        let repo =
            json!({"id": self.repositories[id.repo].id, "url": self.url, "name": "operator"});
        json!({
            "id": id.number, "number": id.number, "url": self.pull_url(id),
            "head": {"ref": pull.branch, "sha": pull.head, "repo": repo},
            "base": {"ref": DEFAULT_BRANCH, "sha": pull.base, "repo": repo},
        })
    }

    pub fn job_json(&self, attempt: &RunAttempt, finished: &FinishedJob) -> Value {
        let job = &finished.job;
        let (start, end) = (finished.started_at, finished.completed_at());
        let step = |number: i32, name: &str, conclusion: &str, from, to| {
            json!({
                "number": number, "name": name, "status": "completed", "conclusion": conclusion,
                "started_at": from, "completed_at": to,
            })
        };
        let mut steps = Vec::new();
        if job.conclusion != "skipped" {
            let own_start = finished.own_step_start();
            steps.push(step(1, "Set up job", "success", start, own_start));
            steps.push(step(
                2,
                &format!("Run make {}", job.name),
                &job.conclusion,
                own_start,
                end,
            ));
            steps.push(step(3, "Collect diagnostics", "success", end, end));
        }
        let json = json!({
            "id": finished.id, "run_id": attempt.run, "run_attempt": attempt.number, "name": job.name,
            "workflow_name": "CI", "head_sha": attempt.commit, "head_branch": self.branch_of_run(attempt),
            "status": "completed", "conclusion": job.conclusion, "steps": steps,
            "created_at": start, "started_at": start, "completed_at": end, "labels": ["ubuntu-latest"],
            "runner_id": null, "runner_name": null, "runner_group_id": null, "runner_group_name": null,
        });
        with_links(json, &self.url, "run html check_run")
    }
}

impl FinishedJob {
    fn own_step_start(&self) -> DateTime<Utc> {
        self.started_at + TimeDelta::seconds(5)
    }

    /// The job's log, in the runner's format.
    pub fn log(&self) -> String {
        let job = &self.job;
        let mut log = "\u{feff}".to_owned();
        let mut print = |time: DateTime<Utc>, text: &str| {
            let timestamp = time.format("%FT%T.1234567Z");
            for line in text.lines() {
                log += &format!("{timestamp} {line}\n");
            }
        };
        let header = |script: &str| {
            format!(
                "##[group]Run {script}\n\x1b[36;1m{script}\x1b[0m\nshell: /usr/bin/bash -e {{0}}\n##[endgroup]"
            )
        };
        print(self.started_at, "Current runner version: '2.320.0'");
        print(
            self.own_step_start(),
            &header(&format!("make {}", job.name)),
        );
        print(self.own_step_start(), &job.log);
        let end = self.completed_at();
        if job.conclusion == "failure" {
            print(end, "##[error]Process completed with exit code 2.");
        } else if job.conclusion == "cancelled" {
            print(end, "##[error]The operation was canceled.");
        }
        print(end, &header("make diagnostics"));
        print(end, &job.diagnostics);
        print(end, "Post job cleanup.\nCleaning up orphan processes");
        log
    }
}
