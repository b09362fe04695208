//! A finding as JSON. This is a public format, and the service has reports stored in it.

use serde::{Deserialize, Serialize};

use super::Rule;
use super::finding::{About, Finding};
use super::fix::{Edit, Fix};
use crate::checker::confidence::Severity;
use crate::checker::grants::{Access, Action, Holder};
use crate::checker::needs::{Doubt, Doubts, Scope};
use crate::checker::source::Location;

#[derive(Serialize, Deserialize)]
pub struct FindingJson {
    rule: Rule,
    #[serde(default)]
    severity: Severity,
    #[serde(default)]
    doubts: Vec<String>,
    account: Option<String>,
    verb: Option<String>,
    group: Option<String>,
    resource: Option<String>,
    scope: Option<ScopeJson>,
    namespace: Option<String>,
    name: Option<String>,
    chart: Option<String>,
    #[serde(default)]
    profiles: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    set: Option<String>,
    #[serde(default)]
    message: String,
    #[serde(default)]
    evidence: Vec<Location>,
    fix: Option<String>,
    edit: Option<Edit>,
    #[serde(skip_serializing_if = "Option::is_none")]
    danger: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    regenerate: Option<String>,
    #[serde(default)]
    call_path: Vec<String>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum ScopeJson {
    Cluster,
    Namespace,
    Unknown,
}

impl From<Finding> for FindingJson {
    fn from(finding: Finding) -> Self {
        let about = &finding.about;
        let scope = about.access().map(|access| match access.scope {
            Scope::Cluster => ScopeJson::Cluster,
            Scope::Namespace(_) => ScopeJson::Namespace,
            Scope::Unknown => ScopeJson::Unknown,
        });
        Self {
            rule: finding.rule,
            severity: finding.severity,
            doubts: finding
                .doubts
                .iter()
                .map(|doubt| doubt.name().to_owned())
                .collect(),
            account: about.holder().map(Holder::full_name),
            verb: about.verb().map(str::to_owned),
            group: about.group().map(str::to_owned),
            resource: about.resource().map(str::to_owned),
            scope,
            namespace: about
                .access()
                .and_then(Access::namespace)
                .map(str::to_owned),
            name: about.name().map(str::to_owned),
            message: finding.message(),
            fix: finding.fix.as_ref().map(|fix| fix.text.clone()),
            danger: finding.fix.as_ref().and_then(|fix| fix.danger.clone()),
            regenerate: finding.fix.as_ref().and_then(|fix| fix.regenerate.clone()),
            edit: finding.fix.and_then(|fix| fix.edit),
            chart: finding.chart,
            profiles: finding.profiles,
            set: finding.set,
            evidence: finding.evidence,
            call_path: finding.call_path,
        }
    }
}

impl From<FindingJson> for Finding {
    fn from(json: FindingJson) -> Self {
        let (title, detail) = match json.message.split_once(". ") {
            Some(sentences) => sentences,
            None => (json.message.strip_suffix('.').unwrap_or(&json.message), ""),
        };
        Self {
            rule: json.rule,
            severity: json.severity,
            doubts: json.known_doubts(),
            about: json.about(),
            title: title.to_owned(),
            detail: detail.to_owned(),
            evidence: json.evidence,
            fix: json.fix.map(|text| Fix {
                text,
                edit: json.edit,
                danger: json.danger,
                regenerate: json.regenerate,
                addition: None,
            }),
            call_path: json.call_path,
            chart: json.chart,
            profiles: json.profiles,
            set: json.set,
            other_packages: Vec::new(),
        }
    }
}

impl FindingJson {
    /// A stored report may name a doubt that this version no longer has.
    fn known_doubts(&self) -> Doubts {
        let mut doubts = Doubts::NONE;
        for doubt in Doubt::ALL {
            if self.doubts.iter().any(|name| name == doubt.name()) {
                doubts.insert(*doubt);
            }
        }
        doubts
    }

    fn about(&self) -> About {
        if let Some(access) = self.access() {
            return About::Access(access);
        }
        match (self.rule, self.name.clone()) {
            (Rule::DeadRule, role) => About::PolicyRule {
                role,
                verb: self.verb.clone(),
                group: self.group.clone(),
                resource: self.resource.clone(),
            },
            (Rule::UnusedWaiver, Some(reason)) => About::Waiver { reason },
            (_, Some(name)) => About::Object {
                name,
                holder: self.account.as_deref().map(Holder::from_full_name),
            },
            (_, None) => About::Package,
        }
    }

    fn access(&self) -> Option<Access> {
        let scope = match (&self.namespace, self.scope) {
            (Some(namespace), _) => Scope::Namespace(namespace.clone()),
            (None, Some(ScopeJson::Cluster)) => Scope::Cluster,
            (None, _) => Scope::Unknown,
        };
        Some(Access {
            holder: Holder::from_full_name(self.account.as_ref()?),
            action: Action::from_fields(
                self.verb.clone()?,
                self.group.clone(),
                self.resource.clone()?,
            ),
            scope,
            name: self.name.clone(),
        })
    }
}
