//! The one comment that says who has approved, and who else should. It is edited in place.

use anyhow::Result;

use super::decide::missing_approvals;
use super::facts::{Facts, can_write};
use crate::markdown;
use crate::service::bot::{Context, JobOutcome};
use crate::service::comments::Slot;
use crate::service::config::review::Feature;
use crate::service::github::pulls::PullRequest;
use crate::service::github::{escape, escape_path};
use crate::service::review::approval::{Approval, Requirement};
use crate::service::review::owners::{DisabledFilters, People, Problem};
use crate::service::review::permissions::PermissionReview;
use crate::service::review::status::Blocker;

/// Each person whom we consider suggesting costs a call to GitHub.
const MAX_ACCESS_CHECKS: usize = 20;
/// The most items in any one list, so that the comment fits GitHub's limit.
const MAX_LISTED: usize = 100;
const FOOTER: &str = "<sub>Approvers can comment `/approve`, or `/approve cancel` to withdraw. \
                      `/help` lists the commands.</sub>";

pub async fn update(
    context: &Context<'_>,
    pull: &PullRequest,
    facts: &Facts<'_>,
) -> Result<JobOutcome> {
    let settings = context.settings;
    let awaits_owners = settings.reviews(Feature::Approve) && facts.approval.is_none();
    if !settings.takes_approvals() || awaits_owners {
        return Ok(JobOutcome::Done);
    }
    let notifier = Notifier { context, pull };
    let verdict = if missing_approvals(settings, facts).is_empty() {
        "APPROVED"
    } else {
        "NOT APPROVED"
    };
    let mut paragraphs = vec![format!("[APPROVALNOTIFIER] This PR is **{verdict}**")];
    let approvers = facts.approvers();
    if !approvers.is_empty() {
        let approvers = notifier.people(&approvers, ", ");
        paragraphs.push(format!("Approved by {approvers}."));
    }

    let mut needs_approval = false;
    if let Some(approval) = &facts.approval {
        let suggested = suggest_approvers(context, pull, approval).await?;
        paragraphs.extend(notifier.about_files(approval, &suggested));
        for problem in approval.problems.iter().take(MAX_LISTED) {
            paragraphs.push(notifier.about_broken_file(problem));
        }
        for disabled in approval.disabled_filters.iter().take(MAX_LISTED) {
            paragraphs.push(notifier.about_disabled_filters(disabled));
        }
        needs_approval = true;
    }
    if let Some(permissions) = &facts.permissions
        && !settings.permission_approvers.is_empty()
    {
        paragraphs.extend(notifier.about_permissions(permissions));
        needs_approval |= matches!(permissions, PermissionReview::Widened { .. });
    }
    paragraphs.push(FOOTER.to_owned());

    let body = paragraphs.join("\n\n");
    let slot = Slot::new(context, pull.number, "approval");
    if needs_approval {
        slot.set(&body).await
    } else {
        slot.edit(&body).await
    }
}

/// OWNERS files often still list people who have lost write access. We must not suggest those.
async fn suggest_approvers(
    context: &Context<'_>,
    pull: &PullRequest,
    approval: &Approval,
) -> Result<People> {
    let mut with_access = People::new();
    let mut without_access = People::new();
    let seed = pull.number.0.unsigned_abs();
    for _ in 0..MAX_ACCESS_CHECKS {
        let suggested = approval.suggestions(&without_access, seed);
        let Some(unchecked) = suggested.difference(&with_access).next().cloned() else {
            return Ok(suggested);
        };
        if can_write(context, &unchecked).await? {
            with_access.insert(unchecked);
        } else {
            without_access.insert(unchecked);
        }
    }
    Ok(approval.suggestions(&without_access, seed))
}

struct Notifier<'a> {
    context: &'a Context<'a>,
    pull: &'a PullRequest,
}

impl Notifier<'_> {
    fn about_files(&self, approval: &Approval, suggested: &People) -> Vec<String> {
        if !approval.is_complete || !approval.has_files() {
            return vec![Blocker::Approval(approval).sentence()];
        }
        let mut paragraphs = Vec::new();
        if !suggested.is_empty() {
            let people = self.people(suggested, " and ");
            paragraphs.push(format!("For the remaining approval, ask {people}."));
        }
        if !approval.outdated.is_empty() && !approval.is_approved() {
            paragraphs.push(
                "This PR changes an OWNERS file, so that file must be approved again after each push."
                    .to_owned(),
            );
        }
        let requirements = approval.requirements();
        let mut items = Vec::new();
        for requirement in requirements.iter().take(MAX_LISTED) {
            items.push(self.list_item(requirement));
        }
        if requirements.len() > MAX_LISTED {
            items.push(format!("- and {} more", requirements.len() - MAX_LISTED));
        }
        let open = if approval.is_approved() { "" } else { " open" };
        paragraphs.push(format!(
            "<details{open}>\n<summary>Each of these needs an approver</summary>\n\n{}\n\n</details>",
            items.join("\n")
        ));
        paragraphs
    }

    fn list_item(&self, requirement: &Requirement<'_>) -> String {
        let name = match requirement.owners_file {
            Some(path) => format!("[{}]({})", markdown::code(path), self.file_link(path)),
            None => "Files without an owner: anyone with write access but the author".to_owned(),
        };
        let approvers = self.people(&requirement.approved_by, ", ");
        if requirement.is_met {
            format!("- ~~{name}~~ ({approvers})")
        } else if approvers.is_empty() {
            format!("- **{name}**")
        } else {
            format!("- **{name}** (in part by {approvers})")
        }
    }

    fn about_broken_file(&self, problem: &Problem) -> String {
        let place = markdown::code(&format!("{}:{}", problem.path, problem.line));
        let link = format!("{}#L{}", self.file_link(&problem.path), problem.line);
        let message = markdown::text(&problem.message);
        format!("⚠️ [{place}]({link}) is broken, so it names no approvers: {message}")
    }

    fn about_disabled_filters(&self, DisabledFilters { path, list }: &DisabledFilters) -> String {
        format!(
            "⚠️ The `filters` in [{}]({}) are switched off by its top-level `{list}`, so the \
             approvers in them do not count. To use both, move that list under the filter `\".*\"`.",
            markdown::code(path),
            self.file_link(path)
        )
    }

    fn about_permissions(&self, permissions: &PermissionReview) -> Option<String> {
        match permissions {
            PermissionReview::NotWidened => None,
            PermissionReview::Unchecked => Some(Blocker::PermissionsUnchecked.sentence()),
            PermissionReview::Widened {
                gains,
                approved_by,
                approved_less_by,
            } => {
                let approval = self.permission_approval(approved_by, approved_less_by);
                Some(format!("{} {approval}", describe_gains(*gains)))
            }
        }
    }

    fn permission_approval(&self, approved_by: &[String], approved_less_by: &[String]) -> String {
        if !approved_by.is_empty() {
            return format!("That is approved by {}.", self.people(approved_by, ", "));
        }
        let author = &self.pull.user.login;
        let listed = self.context.settings.permission_approvers.iter();
        let others = listed.filter(|login| !login.eq_ignore_ascii_case(author));
        let others = self.people(others, " or ");
        let mut text = if others.is_empty() {
            "**Only the author is listed to approve permissions, and cannot approve their own change.**"
                .to_owned()
        } else {
            format!("**That needs approval from {others}.**")
        };
        if !approved_less_by.is_empty() {
            text += &format!(
                " The approval by {} no longer counts, because it was for fewer permissions.",
                self.people(approved_less_by, ", ")
            );
        }
        text
    }

    /// Links to their profiles, because mentions would notify them of every pull request.
    fn people<'a>(&self, logins: impl IntoIterator<Item = &'a String>, separator: &str) -> String {
        let mut links = Vec::new();
        for login in logins {
            let profile = self.context.bot.config.github.web_link(&escape(login));
            links.push(format!("[{}]({profile})", markdown::text(login)));
        }
        links.join(separator)
    }

    fn file_link(&self, path: &str) -> String {
        let path = format!("blob/{}/{path}", self.pull.base.name);
        self.context.github_link(&escape_path(&path))
    }
}

fn describe_gains(count: Option<usize>) -> String {
    match count {
        None => "The base could not be checked, so all of the chart's permissions count as new."
            .to_owned(),
        Some(1) => "The chart gains 1 permission, which the RBAC check lists.".to_owned(),
        Some(count) => format!("The chart gains {count} permissions, which the RBAC check lists."),
    }
}
