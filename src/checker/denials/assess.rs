//! Whether a chart grants what a log says was denied.

use std::collections::BTreeSet;

use serde::Serialize;

use super::{Context, Denial};
use crate::checker::grants::risk_mark;
use crate::checker::package::{Manifests, Object};
use crate::checker::rbac::{
    Account, Decision, Gap, Miss, Policy, PolicyRule, Request, Resources, Role, RoleKind, User,
};

#[derive(Clone, Debug, Serialize)]
pub struct Assessment {
    /// `None` where the log says too little.
    pub granted: Option<bool>,
    pub reason: String,
    /// YAML, with where to add it in a comment.
    pub fix: Option<String>,
}

/// One assessment for each denial.
pub fn assess(denials: &[Denial], manifests: &Manifests) -> Vec<Assessment> {
    let chart = Chart {
        manifests,
        policy: manifests.policy(),
        known: manifests.resources(),
        accounts: accounts(manifests),
    };
    denials.iter().map(|denial| chart.assess(denial)).collect()
}

/// The accounts that a chart creates, runs as or binds.
pub fn accounts(manifests: &Manifests) -> BTreeSet<Account> {
    let named = manifests
        .accounts
        .iter()
        .chain(manifests.workloads.iter().map(|workload| &workload.account));
    named
        .cloned()
        .chain(
            manifests
                .bindings
                .iter()
                .flat_map(|binding| binding.accounts()),
        )
        .collect()
}

struct Chart<'a> {
    manifests: &'a Manifests,
    policy: Policy,
    known: Resources,
    accounts: BTreeSet<Account>,
}

impl Chart<'_> {
    fn assess(&self, denial: &Denial) -> Assessment {
        let Some(request) = self.request(denial) else {
            return without_fix(
                None,
                match denial.context {
                    Context::UnnamedOwner => {
                        "the log does not name the owner; bowsprit check finds it in the code"
                    }
                    _ => "the log does not name the resource",
                },
            );
        };
        let Some(name) = &denial.user else {
            return self.assess_without_user(denial, &request);
        };
        let assessment = self.decide(denial, &User::named(name), &request);
        let mut subjects = self
            .manifests
            .bindings
            .iter()
            .flat_map(|binding| &binding.subjects);
        let is_chart_user = match Account::from_user_name(name) {
            Some(account) => self.accounts.contains(&account),
            None => subjects.any(|subject| subject.kind == "User" && subject.name == *name),
        };
        if is_chart_user || assessment.granted == Some(true) {
            return assessment;
        }
        let mut reason = "this user is not in the chart".to_owned();
        if !self.accounts.is_empty() {
            reason += &format!(", whose accounts are {}", listed(&self.accounts));
        }
        Assessment {
            granted: Some(false),
            reason,
            fix: Some(self.fix(None, &request)),
        }
    }

    fn request<'a>(&'a self, denial: &'a Denial) -> Option<Request<'a>> {
        if let Some(path) = denial.path() {
            return Some(Request::url(&denial.verb, path));
        }
        let request = Request::new(&denial.verb, "", denial.resource.as_ref()?);
        let usual_group = || Some(self.known.resolve(request.resource, None)?.group.as_str());
        Some(Request {
            group: denial
                .group
                .as_deref()
                .or_else(usual_group)
                .unwrap_or_default(),
            namespace: denial.namespace.as_deref().unwrap_or_default(),
            name: denial.name.as_deref().unwrap_or_default(),
            ..request
        })
    }

    /// If the log names no user, there is a verdict only when it is the same for every account.
    fn assess_without_user(&self, denial: &Denial, request: &Request<'_>) -> Assessment {
        let Some(first) = self.accounts.first() else {
            return without_fix(None, "the log names no user, and the chart has no account");
        };
        if self.accounts.len() == 1 {
            return self.decide(denial, &first.into(), request);
        }
        let mut may_lack = Vec::new();
        let mut all_are_denied = true;
        for account in &self.accounts {
            let granted = self.decide(denial, &account.into(), request).granted;
            if granted != Some(true) {
                may_lack.push(account);
            }
            all_are_denied &= granted == Some(false);
        }
        if may_lack.is_empty() {
            return without_fix(
                Some(true),
                "the log names no user, but each of the chart's accounts has it",
            );
        }
        Assessment {
            granted: if all_are_denied { Some(false) } else { None },
            reason: format!(
                "the log names no user; these accounts may lack it: {}",
                listed(may_lack)
            ),
            fix: Some(self.fix(None, request)),
        }
    }

    fn decide(&self, denial: &Denial, user: &User, request: &Request<'_>) -> Assessment {
        let decision = self.policy.authorize(user, request);
        match decision {
            Decision::Denied(Miss::Rule(bound, Gap::Namespace))
                if denial.context != Context::Request =>
            {
                without_fix(
                    None,
                    &format!("the log gives no namespace, and it is allowed only by {bound}"),
                )
            }
            Decision::Denied(miss) => {
                let fix = Some(self.fix(self.role_to_extend(user, request, miss), request));
                Assessment {
                    granted: Some(false),
                    reason: decision.to_string(),
                    fix,
                }
            }
            _ => without_fix(
                Some(true),
                &format!("{decision}, so the cluster had other roles at the time"),
            ),
        }
    }

    /// The chart's role with the rule that came closest, or else another of its roles that applies to
    /// the request. A RoleBinding's role is preferred, since it grants less.
    fn role_to_extend<'a>(
        &'a self,
        user: &User,
        request: &Request<'_>,
        miss: Miss<'a>,
    ) -> Option<&'a Role> {
        let nearest = match miss {
            Miss::Rule(bound, gap) if gap != Gap::Namespace => Some(bound),
            _ => None,
        };
        let mut applying: Vec<_> = self.policy.rules_in(user, request.namespace).collect();
        applying.sort_by_key(|bound| bound.binding.namespace().is_none());
        nearest
            .into_iter()
            .chain(applying)
            .map(|bound| bound.source)
            .find(|role| !Policy::is_builtin(role))
    }

    fn fix(&self, role: Option<&Role>, request: &Request<'_>) -> String {
        let mut place = match request.namespace {
            "" => "add to a ClusterRole that a ClusterRoleBinding gives to this user".to_owned(),
            namespace => {
                format!("add to a Role that a RoleBinding in {namespace} gives to this user")
            }
        };
        let mut indent = String::new();
        if let Some(role) = role
            && let Some(object) = self.object_of(role)
        {
            let mut origin = object.origin.clone();
            if let Some(insertion) = object.insertion {
                origin.line = Some(insertion.after_line);
                indent = " ".repeat(insertion.indent);
            }
            place = format!("{origin}: add to the rules of {role}");
        }
        // The rule has no `resourceNames`, since the next request will be for another object.
        let rule = PolicyRule::allowing(&request.named(""));
        let mut fix = format!("# {place}{}\n", risk_mark(&rule));
        for line in rule.to_yaml().lines() {
            fix += &format!("{indent}{line}\n");
        }
        fix
    }

    fn object_of(&self, role: &Role) -> Option<&Object> {
        let kind = match role.kind {
            RoleKind::Role => "Role",
            RoleKind::ClusterRole => "ClusterRole",
        };
        self.manifests.objects.iter().rfind(|object| {
            object.kind == kind
                && object.name == role.name()
                && object.namespace == role.namespace().unwrap_or_default()
        })
    }
}

fn without_fix(granted: Option<bool>, reason: &str) -> Assessment {
    Assessment {
        granted,
        reason: reason.into(),
        fix: None,
    }
}

fn listed<'a>(accounts: impl IntoIterator<Item = &'a Account>) -> String {
    accounts
        .into_iter()
        .map(Account::to_string)
        .collect::<Vec<_>>()
        .join(", ")
}
