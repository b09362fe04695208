//! A whole create or update: authorization, owner-reference enforcement, then escalation prevention.

use serde::Deserialize;
use serde_json::Value;

use super::lenient::or_default;
use super::objects::Metadata;
use super::{Binding, Escalation, GROUP, Policy, Request, Resources, Role, User};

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
            Resources::group_and_version(&header.api_version).0,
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
    /// Decides a POST of `object`, or with `old` a PUT, on a cluster that enforces owner references.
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
        let group = Resources::group_and_version(api_version).0;
        let resource = known.by_kind(group, kind);
        let plural = resource.map_or_else(
            || Resources::guess_plural(kind),
            |resource| resource.plural.clone(),
        );
        let namespace = match resource.map(|resource| resource.namespaced) {
            Some(true) => metadata.common.namespace_or_default(),
            Some(false) => "",
            None => &metadata.common.namespace,
        };
        let name = &metadata.common.name;
        let request = match old {
            None => Request::new("create", group, &plural).in_namespace(namespace),
            // The URL of a namespace puts it inside itself.
            Some(_) if (group, plural.as_str()) == ("", "namespaces") => {
                Request::new("update", group, &plural)
                    .in_namespace(name)
                    .named(name)
            }
            Some(_) => Request::new("update", group, &plural)
                .in_namespace(namespace)
                .named(name),
        };

        let allowed = self.require(user, &request, "the request")?;
        self.enforce_owners(user, &request.in_namespace(namespace), object, old, known)?;
        let escalation = match (&object.body, old.map(|old| &old.body)) {
            (new, Some(old)) if new == old => None,
            (Body::Role(role), Some(Body::Role(old)))
                if old.aggregates()
                    && !self.allows(user, &role.escalate_request(true))
                    && !self.holds_everything(user) =>
            {
                Some(Escalation::Aggregation)
            }
            (Body::Role(role), old) => self.role_escalation(user, role, old.is_some()),
            (Body::Binding(binding), _) => self.binding_escalation(user, binding),
            (Body::Other, _) => None,
        };
        escalation.map_or(Ok(allowed), |escalation| Err(describe(&escalation)))
    }

    fn require(&self, user: &User, request: &Request<'_>, what: &str) -> Verdict {
        let decision = self.authorize(user, request);
        match decision.allowed() {
            true => Ok(decision.to_string()),
            false => Err(format!("{what} needs {request}: {decision}")),
        }
    }

    fn enforce_owners(
        &self,
        user: &User,
        write: &Request<'_>,
        object: &Submitted,
        old: Option<&Submitted>,
        known: &Resources,
    ) -> Result<(), String> {
        let references = &object.header.metadata.owner_references;
        let before = old.map_or(&[][..], |old| &old.header.metadata.owner_references);
        if references == before {
            return Ok(());
        }
        if old.is_some() {
            self.require(
                user,
                &Request {
                    verb: "delete",
                    ..*write
                },
                "changing ownerReferences",
            )?;
        }
        if self.allows(
            user,
            &Request::new("update", "*", "*/finalizers").named("*"),
        ) {
            return Ok(());
        }
        let blocks = |reference: &OwnerReference| reference.block_owner_deletion == Some(true);
        let blocked_before = |uid: &str| {
            before
                .iter()
                .rfind(|old| old.uid == uid)
                .is_some_and(blocks)
        };
        for owner in references
            .iter()
            .filter(|owner| blocks(owner) && !blocked_before(&owner.uid))
        {
            let (group, version) = Resources::group_and_version(&owner.api_version);
            let served = known.by_kind(group, &owner.kind);
            let Some(resource) =
                served.filter(|resource| resource.versions.iter().any(|own| own == version))
            else {
                return Err(format!(
                    "blockOwnerDeletion names an owner of a kind that is not served: {} in {}",
                    owner.kind, owner.api_version
                ));
            };
            let request = Request {
                subresource: "finalizers",
                ..Request::new("update", group, &resource.plural)
            }
            .in_namespace(if resource.namespaced {
                write.namespace
            } else {
                ""
            })
            .named(&owner.name);
            self.require(user, &request, "blockOwnerDeletion")?;
        }
        Ok(())
    }
}

fn describe(escalation: &Escalation) -> String {
    const SHOWN: usize = 3;
    match escalation {
        Escalation::Aggregation => {
            "an aggregationRule needs escalate on clusterroles, or cluster-admin".into()
        }
        Escalation::MissingRole => "the role does not exist, and the user may not bind it".into(),
        Escalation::Unheld(rules) => {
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
