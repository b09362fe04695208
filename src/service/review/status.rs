//! What keeps a pull request from passing review, and how to say so.

use super::approval::Approval;
use super::permissions::PermissionReview;

pub enum Blocker<'a> {
    Lgtm,
    OwnersUnread,
    Approval(&'a Approval),
    PermissionsUnchecked,
    /// One of these people must approve the wider permissions.
    PermissionsApproval(&'a [String]),
    /// This label holds the pull request.
    Held(&'a str),
}

impl<'a> Blocker<'a> {
    /// `approval` is `None` until the OWNERS files have been read.
    pub fn of_approval(approval: Option<&'a Approval>) -> Option<Self> {
        match approval {
            None => Some(Self::OwnersUnread),
            Some(approval) if approval.is_approved() => None,
            Some(approval) => Some(Self::Approval(approval)),
        }
    }

    pub fn of_permissions(review: &PermissionReview, approvers: &'a [String]) -> Option<Self> {
        if approvers.is_empty() {
            return None;
        }
        match review {
            PermissionReview::Unchecked => Some(Self::PermissionsUnchecked),
            PermissionReview::Widened { approved_by, .. } if approved_by.is_empty() => {
                Some(Self::PermissionsApproval(approvers))
            }
            _ => None,
        }
    }

    /// Whether it will go away by itself, once a fetch or a check has finished.
    pub fn is_temporary(&self) -> bool {
        matches!(self, Self::OwnersUnread | Self::PermissionsUnchecked)
    }

    /// The short form. A commit status has room for only 140 characters.
    fn brief(&self) -> String {
        match self {
            Self::Lgtm => "Needs lgtm.".into(),
            Self::OwnersUnread => "Waiting to read OWNERS.".into(),
            Self::Approval(approval) if !approval.is_complete => {
                "Too many files to approve.".into()
            }
            Self::Approval(_) => "Needs approval.".into(),
            Self::PermissionsUnchecked => "Needs an RBAC verdict.".into(),
            Self::PermissionsApproval(_) => "Needs approval of wider permissions.".into(),
            Self::Held(label) => format!("Held by {label}."),
        }
    }

    /// The long form, as plain text.
    pub fn sentence(&self) -> String {
        match self {
            Self::Lgtm => "Needs /lgtm from someone with write access, other than the author.".into(),
            Self::OwnersUnread => "The base branch's OWNERS files have not been read yet.".into(),
            Self::Approval(approval) if !approval.is_complete => {
                "GitHub lists only some of the changed files, so they cannot be approved. Split the pull request.".into()
            }
            Self::Approval(approval) if !approval.has_files() => "No file is changed, so there is nothing to approve.".into(),
            Self::Approval(approval) => {
                let unmet = approval.requirements().into_iter().filter(|requirement| !requirement.is_met);
                let files: Vec<_> = unmet.map(|requirement| requirement.owners_file.unwrap_or("unowned files")).collect();
                format!("Needs /approve for {}.", files.join(", "))
            }
            Self::PermissionsUnchecked => {
                "The RBAC check has not yet said whether this commit widens the chart's permissions.".into()
            }
            Self::PermissionsApproval(people) => format!("Wider permissions need /approve from {}.", people.join(" or ")),
            Self::Held(_) => self.brief(),
        }
    }
}

pub fn description(blockers: &[Blocker<'_>]) -> String {
    if blockers.is_empty() {
        return "Approved and ready to merge.".into();
    }
    blockers
        .iter()
        .map(Blocker::brief)
        .collect::<Vec<_>>()
        .join(" ")
}
