//! Whether a chart grants what a log says was denied.

use std::collections::BTreeSet;

use serde::Serialize;

use super::{Context, Denial};
use crate::checker::package::Manifests;
use crate::checker::rbac::{
    Account, Decision, Gap, Miss, Policy, PolicyRule, Request, Resources, Role, User,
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
            return self.for_any_account(denial, &request);
        };
        let assessment = self.decide(denial, &User::named(name), &request);
        let mut subjects = self
            .manifests
            .bindings
            .iter()
            .flat_map(|binding| &binding.subjects);
        let is_own = match Account::from_user_name(name) {
            Some(account) => self.accounts.contains(&account),
            None => subjects.any(|subject| subject.kind == "User" && subject.name == *name),
        };
        if is_own || assessment.granted == Some(true) {
            return assessment;
        }
        let mut reason = "this user is none of the chart's".to_owned();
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

    /// With no user in the log, there is a verdict only where it is the same for every account.
    fn for_any_account(&self, denial: &Denial, request: &Request<'_>) -> Assessment {
        let mut all: Vec<_> = self
            .accounts
            .iter()
            .map(|it| (it, self.decide(denial, &it.into(), request)))
            .collect();
        if all.len() == 1 {
            return all.remove(0).1;
        }
        let lacking: Vec<_> = all
            .iter()
            .filter(|(_, it)| it.granted != Some(true))
            .map(|(it, _)| *it)
            .collect();
        match (all.is_empty(), lacking.is_empty()) {
            (true, _) => without_fix(None, "the log names no user, and the chart no account"),
            (_, true) => without_fix(
                Some(true),
                "the log names no user, but each of the chart's accounts has it",
            ),
            _ => Assessment {
                granted: all
                    .iter()
                    .all(|(_, it)| it.granted == Some(false))
                    .then_some(false),
                reason: format!(
                    "the log names no user; these accounts may lack it: {}",
                    listed(lacking)
                ),
                fix: Some(self.fix(None, request)),
            },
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

    /// The nearest miss's role if that is the chart's, or else its narrowest that applies.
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
        // The next object will have another name.
        let rule = PolicyRule::allowing(&request.named("")).to_yaml();
        let header = role.and_then(|role| {
            let key = (
                format!("{:?}", role.kind),
                role.namespace().unwrap_or_default(),
                role.name(),
            );
            self.manifests
                .objects
                .iter()
                .rfind(|it| (&it.kind, &*it.namespace, &*it.name) == (&key.0, key.1, key.2))
        });
        let indent = " ".repeat(
            header
                .and_then(|header| header.insertion)
                .map_or(0, |at| at.indent),
        );
        let place = match (role.zip(header), request.namespace) {
            (Some((role, header)), _) => {
                let mut origin = header.origin.clone();
                origin.line = header.insertion.map(|at| at.after_line).or(origin.line);
                format!("{origin}: add to the rules of {role}")
            }
            (None, "") => {
                "add to a ClusterRole that a ClusterRoleBinding gives to this user".into()
            }
            (None, namespace) => {
                format!("add to a Role that a RoleBinding in {namespace} gives to this user")
            }
        };
        format!("# {place}\n")
            + &rule
                .lines()
                .map(|line| format!("{indent}{line}\n"))
                .collect::<String>()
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
