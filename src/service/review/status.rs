//! What a review still lacks, in words.

use super::approval::Approval;
use super::permissions::Standing;

pub enum Lack<'a> {
    Lgtm,
    OwnersUnread,
    Approval(&'a Approval),
    PermissionsUnchecked,
    /// From one of these people.
    PermissionsApproval(&'a [String]),
    /// By this label.
    Held(&'a str),
}

impl<'a> Lack<'a> {
    /// `approval` is `None` until the OWNERS files have been read.
    pub fn of_approval(approval: Option<&'a Approval>) -> Option<Self> {
        approval.map_or(Some(Self::OwnersUnread), |approval| {
            (!approval.is_approved()).then_some(Self::Approval(approval))
        })
    }

    pub fn of_permissions(standing: &Standing, approvers: &'a [String]) -> Option<Self> {
        match standing {
            _ if approvers.is_empty() => None,
            Standing::Unchecked => Some(Self::PermissionsUnchecked),
            Standing::Widened { approved_by, .. } if approved_by.is_empty() => {
                Some(Self::PermissionsApproval(approvers))
            }
            _ => None,
        }
    }

    /// Whether only a fetch or a check is awaited.
    pub fn is_temporary(&self) -> bool {
        matches!(self, Self::OwnersUnread | Self::PermissionsUnchecked)
    }

    /// A few words, for a status, which holds 140 characters.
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

    /// Plain text.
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

pub fn description(lacks: &[Lack<'_>]) -> String {
    if lacks.is_empty() {
        return "Approved and ready to merge.".into();
    }
    lacks.iter().map(Lack::brief).collect::<Vec<_>>().join(" ")
}
