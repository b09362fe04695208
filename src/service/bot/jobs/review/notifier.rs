//! The one comment that says who has approved, and who else should. It is edited in place.

use anyhow::Result;

use super::facts::{self, Facts};
use crate::markdown;
use crate::service::bot::Context;
use crate::service::bot::comments::Slot;
use crate::service::config::review::Feature;
use crate::service::github::pulls::PullRequest;
use crate::service::github::{escape, escape_path};
use crate::service::review::approval::{Approval, Requirement};
use crate::service::review::owners::{People, Problem};
use crate::service::review::permissions::Standing;
use crate::service::review::status::Lack;

/// Each suggestion costs a question to GitHub about that person's access.
const MAX_ACCESS_CHECKS: usize = 20;
/// Of each list, so that the comment fits GitHub's limit.
const MAX_LISTED: usize = 100;

pub async fn update(context: &Context<'_>, pull: &PullRequest, facts: &Facts<'_>) -> Result<()> {
    let settings = context.settings;
    if !settings.takes_approvals() || settings.reviews(Feature::Approve) && facts.approval.is_none()
    {
        return Ok(());
    }
    let notifier = Notifier { context, pull };
    let permissions = facts
        .permissions
        .as_ref()
        .filter(|_| !settings.permission_approvers.is_empty());
    let is_approved = facts.approval.as_ref().is_none_or(Approval::is_approved)
        && permissions.is_none_or(|standing| {
            Lack::of_permissions(standing, &settings.permission_approvers).is_none()
        });

    let verdict = if is_approved {
        "APPROVED"
    } else {
        "NOT APPROVED"
    };
    let mut parts = vec![format!("[APPROVALNOTIFIER] This PR is **{verdict}**")];
    let approvers = facts.approvers();
    if !approvers.is_empty() {
        parts.push(format!(
            "Approved by {}.",
            notifier.people(&approvers, ", ")
        ));
    }
    if let Some(approval) = &facts.approval {
        parts.extend(notifier.on_files(approval, &suggestions(context, pull, approval).await?));
    }
    parts.extend(permissions.and_then(|standing| notifier.on_permissions(standing)));
    parts.push("<sub>Approvers can comment `/approve`, or `/approve cancel` to withdraw. `/help` lists the commands.</sub>".into());

    let (slot, body) = (
        Slot::new(context, pull.number(), "approval"),
        parts.join("\n\n"),
    );
    if facts.approval.is_some() || matches!(permissions, Some(Standing::Widened { .. })) {
        slot.set(&body).await
    } else {
        slot.edit(&body).await.map(drop)
    }
}

/// OWNERS files outlive people's access, and those who have left must not be asked.
async fn suggestions(
    context: &Context<'_>,
    pull: &PullRequest,
    approval: &Approval,
) -> Result<People> {
    let (mut able, mut unable) = (People::new(), People::new());
    loop {
        let suggested = approval.suggestions(&unable, pull.number().0.unsigned_abs());
        let Some(login) = suggested.difference(&able).next().cloned() else {
            return Ok(suggested);
        };
        if able.len() + unable.len() == MAX_ACCESS_CHECKS {
            return Ok(suggested);
        }
        if facts::may_write(context, &login).await? {
            &mut able
        } else {
            &mut unable
        }
        .insert(login);
    }
}

struct Notifier<'a> {
    context: &'a Context<'a>,
    pull: &'a PullRequest,
}

impl Notifier<'_> {
    fn on_files(&self, approval: &Approval, suggested: &People) -> Vec<String> {
        let mut parts = Vec::new();
        if !approval.is_complete || !approval.has_files() {
            parts.push(Lack::Approval(approval).sentence());
        } else {
            if !suggested.is_empty() {
                parts.push(format!(
                    "For the approval that is missing, ask {}.",
                    self.people(suggested, " and ")
                ));
            }
            if !approval.outdated.is_empty() && !approval.is_approved() {
                parts.push("This PR changes an OWNERS file, and approval of that has to be given again after each change.".into());
            }
            let requirements = approval.requirements();
            let mut lines: Vec<_> = requirements
                .iter()
                .take(MAX_LISTED)
                .map(|line| self.requirement(line))
                .collect();
            lines.extend(
                (requirements.len() > MAX_LISTED)
                    .then(|| format!("- and {} more", requirements.len() - MAX_LISTED)),
            );
            parts.push(format!(
                "<details{}>\n<summary>Each of these needs an approver</summary>\n\n{}\n\n</details>",
                if approval.is_approved() { "" } else { " open" },
                lines.join("\n")
            ));
        }
        parts.extend(approval.problems.iter().take(MAX_LISTED).map(
            |Problem {
                 path,
                 line,
                 message,
             }| {
                format!(
                    "⚠️ [{}]({}#L{line}) is broken, and approves nobody: {}",
                    markdown::code(&format!("{path}:{line}")),
                    self.file_link(path),
                    markdown::text(message)
                )
            },
        ));
        parts
    }

    fn requirement(&self, requirement: &Requirement<'_>) -> String {
        let name = match requirement.owners_file {
            Some(path) => format!("[{}]({})", markdown::code(path), self.file_link(path)),
            None => "Files without an owner: anyone with write access but the author".to_owned(),
        };
        let approvers = self.people(&requirement.approved_by, ", ");
        match (requirement.is_met, approvers.is_empty()) {
            (true, _) => format!("- ~~{name}~~ ({approvers})"),
            (false, true) => format!("- **{name}**"),
            (false, false) => format!("- **{name}** (in part by {approvers})"),
        }
    }

    fn on_permissions(&self, standing: &Standing) -> Option<String> {
        let (gains, approved_by, outgrown) = match standing {
            Standing::NotWidened => return None,
            Standing::Unchecked => return Some(Lack::PermissionsUnchecked.sentence()),
            Standing::Widened {
                gains,
                approved_by,
                outgrown,
            } => (gains, approved_by, outgrown),
        };
        let widens = match gains {
            None => {
                "The base could not be checked, so all of the chart's permissions count as new."
                    .to_owned()
            }
            Some(1) => "The chart gains 1 permission, which the RBAC check lists.".to_owned(),
            Some(count) => {
                format!("The chart gains {count} permissions, which the RBAC check lists.")
            }
        };
        if !approved_by.is_empty() {
            return Some(format!(
                "{widens} That is approved by {}.",
                self.people(approved_by, ", ")
            ));
        }
        let author = &self.pull.user.login;
        let named = self
            .context
            .settings
            .permission_approvers
            .iter()
            .filter(|named| !named.eq_ignore_ascii_case(author));
        let mut text = match self.people(named, " or ") {
            nobody if nobody.is_empty() => format!(
                "{widens} **Only the author is named to approve permissions, and may not approve their own.**"
            ),
            people => format!("{widens} **That needs approval from {people}.**"),
        };
        if !outgrown.is_empty() {
            text += &format!(
                " The approval by {} has lapsed, since it was given for less.",
                self.people(outgrown, ", ")
            );
        }
        Some(text)
    }

    /// Links, because a mention would notify each of them of every pull request.
    fn people<'a>(&self, logins: impl IntoIterator<Item = &'a String>, separator: &str) -> String {
        let github = &self.context.bot.config.github;
        let link = |login: &String| {
            format!(
                "[{}]({})",
                markdown::text(login),
                github.web_link(&escape(login))
            )
        };
        logins
            .into_iter()
            .map(link)
            .collect::<Vec<_>>()
            .join(separator)
    }

    fn file_link(&self, path: &str) -> String {
        self.context.github_link(&escape_path(&format!(
            "blob/{}/{path}",
            self.pull.base.name
        )))
    }
}
