//! Works out where a missing rule or object belongs, and what to write there.

use serde::{Deserialize, Serialize};

use super::context::Context;
use crate::checker::grants::{Grants, danger_of_rule, parent_resource, risk_mark};
use crate::checker::needs::Scope;
use crate::checker::package::Object;
use crate::checker::rbac::yaml::{role_and_binding, scalar};
use crate::checker::rbac::{Account, BoundRule, PolicyRule, Subject, User};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fix {
    /// YAML, with a comment that says where it goes.
    pub text: String,
    /// The same in a form that a program can apply.
    pub edit: Option<Edit>,
    /// Why it is risky to grant what the fix grants.
    pub danger: Option<String>,
}

impl Fix {
    /// A fix that a person has to apply.
    pub fn advice(text: String) -> Self {
        Self {
            text,
            edit: None,
            danger: None,
        }
    }

    fn with_edit(text: String, edit: Edit) -> Self {
        Self {
            edit: Some(edit),
            ..Self::advice(text)
        }
    }

    /// Marks the fix if `rule`, which it grants, is risky. The mark ends the opening comment.
    pub fn granting(mut self, rule: &PolicyRule) -> Self {
        self.danger = danger_of_rule(rule).map(str::to_owned);
        self.text = self.text.replacen('\n', &(risk_mark(rule) + "\n"), 1);
        self
    }
}

/// Text to insert in a file, which may be new.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Edit {
    pub path: String,
    /// 0 for the top of the file.
    pub after_line: u32,
    pub text: String,
}

/// Gives the account the rule, in a role that it has already if one fits, and else in a new one.
pub fn grant(context: &Context<'_>, account: &Account, scope: &Scope, rule: &PolicyRule) -> Fix {
    let mut candidates = Vec::new();
    for bound in context.grants.rules_of(account) {
        let names_account = bound.binding.accounts().any(|named| named == *account);
        if let Some(header) = context.grants.role_header(bound.source)
            && names_account
            && scope.is_within(bound.binding.namespace())
        {
            candidates.push(Candidate { bound, header });
        }
    }
    let fix = match candidates.iter().max_by_key(|it| it.fit(scope, rule)) {
        Some(best) => best.add(rule),
        None => new_role(context, account, scope, rule),
    };
    fix.granting(rule)
}

/// Gives the installer the rule, in a role that it has in just that namespace, or cluster-wide for
/// `None`. `grants` is of the objects that exist where it installs.
pub fn grant_to_installer(
    grants: &Grants<'_>,
    user: &str,
    namespace: Option<&str>,
    rule: &PolicyRule,
) -> Fix {
    let own_subject = Subject::for_user(user);
    let is_own = |it: &Subject| it.kind == own_subject.kind && it.name == own_subject.name;
    let mut file = None;
    let mut candidates = Vec::new();
    for bound in grants.policy.rules_for(&User::named(user)) {
        let Some(binding) = grants.binding_header(bound.binding) else {
            continue;
        };
        file = Some(&binding.origin.path);
        if let Some(header) = grants.role_header(bound.source)
            && bound.binding.subjects.iter().any(is_own)
            && bound.binding.namespace() == namespace
        {
            candidates.push(Candidate { bound, header });
        }
    }
    let (scope, role) = match namespace {
        Some(namespace) => (
            Scope::Namespace(namespace.to_owned()),
            format!("Role in {namespace:?}"),
        ),
        None => (Scope::Cluster, "ClusterRole".to_owned()),
    };
    if let Some(best) = candidates.iter().max_by_key(|it| it.fit(&scope, rule)) {
        return best.add(rule).granting(rule);
    }

    let any_file = grants.manifests.objects.first().map(|it| &it.origin.path);
    let comment = match file.or(any_file) {
        Some(file) => format!("{file}: give the installer a {role} with this rule"),
        None => format!("add to the installer's {role}"),
    };
    Fix::advice(format!("# {comment}\n{}", rule.to_yaml())).granting(rule)
}

/// One of the account's rules, in a role to which the missing rule could be added.
struct Candidate<'a> {
    bound: BoundRule<'a>,
    header: &'a Object,
}

/// How well a candidate suits the missing rule. Earlier fields count for more.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    /// A hook's role may be deleted once the hook has run.
    is_permanent: bool,
    has_same_resource: bool,
    /// A known namespace is best served by a Role, and any other scope by a ClusterRole.
    has_same_scope: bool,
    has_same_group: bool,
    rules_in_role: usize,
}

impl Candidate<'_> {
    fn fit(&self, scope: &Scope, missing: &PolicyRule) -> Fit {
        let existing = self.bound.rule;
        let mut groups = missing.api_groups.iter();
        let has_same_group = groups.any(|group| existing.api_groups.contains(group));
        let names_resource = |resource: &String| {
            let mut resources = existing.resources.iter();
            resources.any(|own| parent_resource(own) == parent_resource(resource))
        };
        let is_namespaced = self.bound.binding.namespace().is_some();
        Fit {
            is_permanent: self.header.hooks.is_empty(),
            has_same_resource: has_same_group && missing.resources.iter().any(names_resource),
            has_same_scope: is_namespaced == matches!(scope, Scope::Namespace(_)),
            has_same_group,
            rules_in_role: self.bound.source.rules.len(),
        }
    }

    fn add(&self, rule: &PolicyRule) -> Fix {
        let role = self.bound.source;
        let origin = &self.header.origin;
        let yaml = rule.to_yaml();
        let Some(insertion) = self.header.insertion else {
            return Fix::advice(format!("# {origin}: add to the rules of {role}\n{yaml}"));
        };
        let indent = " ".repeat(insertion.indent);
        let edit = Edit {
            path: origin.path.clone(),
            after_line: insertion.after_line,
            text: yaml
                .lines()
                .map(|line| format!("{indent}{line}\n"))
                .collect(),
        };
        let text = format!(
            "# {}:{}: add to the rules of {role}\n{}",
            edit.path, edit.after_line, edit.text
        );
        Fix::with_edit(text, edit)
    }
}

fn new_role(context: &Context<'_>, account: &Account, scope: &Scope, rule: &PolicyRule) -> Fix {
    let name = slug(&format!(
        "{}-{}-{}-{}",
        account.name,
        rule.verbs.join("-"),
        rule.resources.join("-"),
        rule.resource_names.join("-"),
    ));
    let (_, role_namespace) = scope.parts();
    let yaml = role_and_binding(
        &name,
        role_namespace,
        std::slice::from_ref(rule),
        &account.user_name(),
        |namespace: &str| namespace_yaml(context, namespace),
    );
    new_objects(context, &name, yaml)
}

pub fn new_account(context: &Context<'_>, account: &Account) -> Fix {
    let name = scalar(&account.name);
    let namespace = namespace_yaml(context, &account.namespace);
    let yaml = format!(
        "apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: {name}\n  namespace: {namespace}\n"
    );
    new_objects(context, &slug(&format!("{}-account", account.name)), yaml)
}

/// New objects get a template of their own, away from the conditions and loops of the others.
fn new_objects(context: &Context<'_>, file_stem: &str, yaml: String) -> Fix {
    let Some(path) = context.input.package.file_for_new_objects(file_stem) else {
        return Fix::advice(format!("# add this to the manifests\n{yaml}"));
    };
    let text = format!("# {path}: add this file\n{yaml}");
    let edit = Edit {
        path,
        after_line: 0,
        text: yaml,
    };
    Fix::with_edit(text, edit)
}

fn slug(text: &str) -> String {
    text.replace(|c: char| !c.is_ascii_alphanumeric(), "-")
        .trim_matches('-')
        .to_lowercase()
}

/// A namespace as the package's files should write it.
pub fn namespace_yaml(context: &Context<'_>, namespace: &str) -> String {
    match context.input.package.release_namespace_template() {
        Some(template) if namespace == context.input.namespace => template.to_owned(),
        _ => scalar(namespace),
    }
}
