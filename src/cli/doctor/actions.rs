//! Checks that workflow runs can be read, and that the workflows which the config names exist.

use super::Report;
use crate::service::config::Repository;
use crate::service::github::GitHub;
use crate::service::providers::actions::workflow_file;

pub async fn check(report: &mut Report, github: &GitHub, repository: &Repository) {
    let Some(actions) = &repository.actions else {
        return;
    };
    let name = &repository.name;
    let workflows = match github.repo(name).workflows().await {
        Ok(workflows) => workflows,
        Err(error) if error.is_rejection() => {
            return report.fault(
                format!("the workflows of {name} cannot be read: {error}"),
                "grant the credentials read access to Actions",
            );
        }
        Err(error) => return report.unchecked(format!("the workflows of {name}"), error),
    };
    if workflows.is_empty() {
        report.warning(
            format!("{name} has no workflows"),
            "add one, or remove [repository.actions]",
        );
    } else {
        report.ok(format!("the workflows of {name} can be read"));
    }
    for file in &actions.workflows {
        let mut known = workflows.iter();
        match known.find(|workflow| workflow_file(&workflow.path) == file) {
            Some(workflow) if workflow.state == "active" => {}
            Some(_) => report.warning(format!("the workflow `{file}` is disabled"), "enable it"),
            None => report.fault(
                format!("{name} has no workflow `{file}`"),
                "correct its name in `actions.workflows`",
            ),
        }
    }
    if repository.changes_workflow_runs() && !github.is_app() {
        report.unchecked(
            "the token's right to rerun, cancel and approve workflow runs",
            "testing it would change something; it needs write access to Actions",
        );
    }
}
