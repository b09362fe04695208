//! Decides a create or an update as the API server does, in three stages: authorization,
//! owner-reference enforcement and escalation prevention.

use serde::Deserialize;
use serde_json::Value;

use super::lenient::or_default;
use super::objects::Metadata;
use super::{
    ApiVersion, Binding, Escalation, GROUP, Policy, Request, Resources, Role, RoleWrite, User,
};

/// An object as it is sent to the API server.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Value")]
pub struct Submitted {
    header: Header,
    body: Body,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Header {
    api_version: String,
    kind: String,
    metadata: OwnedMetadata,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct OwnedMetadata {
    #[serde(flatten)]
    common: Metadata,
    #[serde(default, deserialize_with = "or_default")]
    owner_references: Vec<OwnerReference>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct OwnerReference {
    api_version: String,
    kind: String,
    name: String,
    uid: String,
    controller: Option<bool>,
    block_owner_deletion: Option<bool>,
}

impl OwnerReference {
    fn blocks_deletion(&self) -> bool {
        self.block_owner_deletion == Some(true)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Body {
    Role(Role),
    Binding(Binding),
    Other,
}

impl TryFrom<Value> for Submitted {
    type Error = serde_json::Error;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        let mut header = Header::deserialize(&value)?;
        // The server drops repeated references before admission sees them.
        let references = std::mem::take(&mut header.metadata.owner_references);
        for reference in references {
            if !header.metadata.owner_references.contains(&reference) {
                header.metadata.owner_references.push(reference);
            }
        }
        let body = match (
            ApiVersion::parse(&header.api_version).group,
            header.kind.as_str(),
        ) {
            (GROUP, "Role" | "ClusterRole") => Body::Role(Role::deserialize(&value)?),
            (GROUP, "RoleBinding" | "ClusterRoleBinding") => {
                Body::Binding(Binding::deserialize(&value)?)
            }
            _ => Body::Other,
        };
        Ok(Self { header, body })
    }
}

/// The reason why a write is allowed, or the reason why it is not.
pub type Verdict = Result<String, String>;

impl Policy {
    /// Decides a POST of `object`, or a PUT if there is an `old` object, on a cluster that enforces
    /// owner references.
    pub fn admit(
        &self,
        user: &User,
        object: &Submitted,
        old: Option<&Submitted>,
        known: &Resources,
    ) -> Verdict {
        let Header {
            api_version,
            kind,
            metadata,
        } = &object.header;
        let group = ApiVersion::parse(api_version).group;
        let resource = known.by_kind(group, kind);
        let plural = known.plural_of(group, kind);
        let namespace = match resource {
            Some(resource) if resource.namespaced => metadata.common.namespace_or_default(),
            Some(_) => "",
            None => &metadata.common.namespace,
        };
        let name = &metadata.common.name;
        let request = if old.is_none() {
            Request::new("create", group, &plural).in_namespace(namespace)
        } else if group.is_empty() && plural == "namespaces" {
            // The API server treats a request for one namespace as made inside that namespace.
            Request::new("update", group, &plural)
                .in_namespace(name)
                .named(name)
        } else {
            Request::new("update", group, &plural)
                .in_namespace(namespace)
                .named(name)
        };

        let allowed = self.require(user, &request, "the request")?;
        self.enforce_owner_references(user, &request.in_namespace(namespace), object, old, known)?;
        match self.escalation_by(user, &object.body, old.map(|old| &old.body)) {
            Some(escalation) => Err(describe(&escalation)),
            None => Ok(allowed),
        }
    }

    fn escalation_by(&self, user: &User, new: &Body, old: Option<&Body>) -> Option<Escalation> {
        if old == Some(new) {
            return None;
        }
        match new {
            Body::Role(role) => {
                // Changing a role that aggregates is guarded even if the change ends the aggregation.
                if let Some(Body::Role(old)) = old
                    && old.aggregates()
                    && !self.allows(user, &role.escalate_request(RoleWrite::ByName))
                    && !self.holds_everything(user)
                {
                    return Some(Escalation::Aggregation);
                }
                let write = if old.is_some() {
                    RoleWrite::ByName
                } else {
                    RoleWrite::Post
                };
                self.role_escalation(user, role, write)
            }
            Body::Binding(binding) => self.binding_escalation(user, binding),
            Body::Other => None,
        }
    }

    /// `action` is what needs the permission, for the message.
    fn require(&self, user: &User, request: &Request<'_>, action: &str) -> Verdict {
        let decision = self.authorize(user, request);
        if decision.allowed() {
            Ok(decision.to_string())
        } else {
            Err(format!("{action} needs {request}: {decision}"))
        }
    }

    /// The OwnerReferencesPermissionEnforcement admission plugin.
    fn enforce_owner_references(
        &self,
        user: &User,
        write: &Request<'_>,
        object: &Submitted,
        old: Option<&Submitted>,
        known: &Resources,
    ) -> Result<(), String> {
        let references = &object.header.metadata.owner_references;
        let old_references: &[OwnerReference] = match old {
            Some(old) => &old.header.metadata.owner_references,
            None => &[],
        };
        if references == old_references {
            return Ok(());
        }
        if old.is_some() {
            let delete = Request {
                verb: "delete",
                ..*write
            };
            self.require(user, &delete, "changing ownerReferences")?;
        }
        let update_any_finalizers = Request::new("update", "*", "*/finalizers").named("*");
        if self.allows(user, &update_any_finalizers) {
            return Ok(());
        }
        for owner in references {
            let previous = old_references.iter().rfind(|old| old.uid == owner.uid);
            if owner.blocks_deletion() && !previous.is_some_and(OwnerReference::blocks_deletion) {
                self.require_finalizers(user, owner, write.namespace, known)?;
            }
        }
        Ok(())
    }

    /// Setting `blockOwnerDeletion` takes `update` on the owner's `finalizers`.
    fn require_finalizers(
        &self,
        user: &User,
        owner: &OwnerReference,
        namespace: &str,
        known: &Resources,
    ) -> Verdict {
        let ApiVersion { group, version } = ApiVersion::parse(&owner.api_version);
        let resource = known.by_kind(group, &owner.kind);
        let Some(resource) = resource.filter(|resource| resource.has_version(version)) else {
            return Err(format!(
                "blockOwnerDeletion names an owner of a kind that is not served: {} in {}",
                owner.kind, owner.api_version
            ));
        };
        let request = Request {
            subresource: "finalizers",
            namespace: if resource.namespaced { namespace } else { "" },
            name: &owner.name,
            ..Request::new("update", group, &resource.plural)
        };
        self.require(user, &request, "blockOwnerDeletion")
    }
}

fn describe(escalation: &Escalation) -> String {
    const SHOWN: usize = 3;
    match escalation {
        Escalation::Aggregation => {
            "an aggregationRule needs escalate on clusterroles, or cluster-admin".into()
        }
        Escalation::MissingRole => "the role does not exist, and the user may not bind it".into(),
        Escalation::NotHeld(rules) => {
            let shown: Vec<_> = rules.iter().take(SHOWN).map(ToString::to_string).collect();
            let more = match rules.len().saturating_sub(SHOWN) {
                0 => String::new(),
                count => format!(" and {count} more"),
            };
            format!(
                "it grants what the user does not hold: {}{more}",
                shown.join(", ")
            )
        }
    }
}
