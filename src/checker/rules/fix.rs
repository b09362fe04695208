//! Works out where a missing rule or object belongs, and what to write there.

use serde::{Deserialize, Serialize};

use super::context::Context;
use super::fix_choice::{self, Candidate};
use super::fix_marker;
use crate::checker::grants::{Grants, danger_of_rule, is_nameless, risk_mark};
use crate::checker::needs::Scope;
use crate::checker::rbac::yaml::{role_and_binding, scalar};
use crate::checker::rbac::{Account, PolicyRule, Subject, User};
use crate::checker::source::Location;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fix {
    /// YAML or a marker, with a comment that says where it goes.
    pub text: String,
    /// The same in a form that a program can apply.
    pub edit: Option<Edit>,
    /// Why it is risky to grant what the fix grants.
    pub danger: Option<String>,
    /// What to run afterwards, if the role is generated.
    pub regenerate: Option<String>,
    /// What `edit` grants. A stored report does not have it.
    pub addition: Option<Addition>,
}

impl Fix {
    /// A fix that a person has to apply.
    pub fn advice(text: String) -> Self {
        Self {
            text,
            edit: None,
            danger: None,
            regenerate: None,
            addition: None,
        }
    }

    fn with_edit(text: String, edit: Edit) -> Self {
        Self {
            edit: Some(edit),
            ..Self::advice(text)
        }
    }

    fn adding(mut self, rule: &PolicyRule, form: Form) -> Self {
        let rule = rule.clone();
        self.addition = Some(Addition { rule, form });
        self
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

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Addition {
    pub rule: PolicyRule,
    pub form: Form,
}

/// How an edit writes its rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    /// As the first item of a role's `rules`.
    Rule,
    /// In a new role, with its binding.
    NewRole,
    Marker,
}

impl Addition {
    /// The edit's `text`, for a rule that has only some of this one's verbs.
    pub fn reworded(&self, text: &str, narrower: &PolicyRule) -> String {
        let written = |rule: &PolicyRule| match self.form {
            Form::Marker => format!("verbs={}", rule.verbs.join(";")),
            Form::Rule | Form::NewRole => rule.to_yaml(),
        };
        text.replace(&written(&self.rule), &written(narrower))
    }
}

/// Gives the account the rule: in the role that lost it, or else in the narrowest way that works.
/// `call` is the line that needs it.
pub fn grant(
    context: &Context<'_>,
    account: &Account,
    scope: &Scope,
    rule: &PolicyRule,
    call: &Location,
) -> Fix {
    let Some(best) = fix_choice::best_role(context, account, scope, rule) else {
        return new_role(context, account, scope, rule).granting(rule);
    };
    let input = context.input;
    if let Some(scope) = best.scope_of_better_role(scope, rule)
        && input.package.file_for_new_objects("role").is_some()
    {
        return new_role(context, account, &scope, rule).granting(rule);
    }
    let rule = &with_names_of(best.lost_rule, rule);
    let fix = match best.generated {
        Some(generated) => {
            let markers = &input.hints.generated.markers;
            fix_marker::add(&best, generated, markers, rule, call)
        }
        None => add_to_role(&best, rule),
    };
    fix.granting(rule)
}

/// Where the source does not show an object's name, the rule that the role lost may.
fn with_names_of(lost: Option<&PolicyRule>, missing: &PolicyRule) -> PolicyRule {
    let mut rule = missing.clone();
    if let Some(lost) = lost
        && missing.resource_names.is_empty()
        && missing
            .combinations()
            .all(|one| lost.has_verb(one.request.verb) && !is_nameless(&one.request))
    {
        rule.resource_names.clone_from(&lost.resource_names);
    }
    rule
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
            candidates.push(Candidate::plain(bound.source, bound.binding, header));
        }
    }
    let (scope, role) = match namespace {
        Some(namespace) => (
            Scope::Namespace(namespace.to_owned()),
            format!("Role in {namespace:?}"),
        ),
        None => (Scope::Cluster, "ClusterRole".to_owned()),
    };
    if let Some(best) = candidates
        .iter()
        .max_by_key(|candidate| candidate.fit(&scope, rule))
    {
        return add_to_role(best, rule).granting(rule);
    }

    let any_file = grants
        .manifests
        .objects
        .first()
        .map(|object| &object.origin.path);
    let comment = match file.or(any_file) {
        Some(file) => format!("{file}: give the installer a {role} with this rule"),
        None => format!("add to the installer's {role}"),
    };
    Fix::advice(format!("# {comment}\n{}", rule.to_yaml())).granting(rule)
}

fn add_to_role(candidate: &Candidate<'_>, rule: &PolicyRule) -> Fix {
    let role = candidate.role;
    let origin = &candidate.header.origin;
    let yaml = rule.to_yaml();
    let Some(insertion) = candidate.header.insertion else {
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
    Fix::with_edit(text, edit).adding(rule, Form::Rule)
}

fn new_role(context: &Context<'_>, account: &Account, scope: &Scope, rule: &PolicyRule) -> Fix {
    let name = slug(&format!(
        "{}-{}-{}-{}",
        account.name,
        rule.verbs.join("-"),
        qualified_resources(rule),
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
    let subject = |name: &str| format!("- kind: ServiceAccount\n  name: {name}\n");
    let yaml = yaml.replace(
        &subject(&scalar(&account.name)),
        &subject(&account_yaml(context, account)),
    );
    new_objects(context, &name, yaml).adding(rule, Form::NewRole)
}

/// Two groups may have a resource of the same name, as for `events`.
fn qualified_resources(rule: &PolicyRule) -> String {
    let group = rule.api_groups.concat();
    match group.split('.').next() {
        None | Some("") => rule.resources.join("-"),
        Some(label) => format!("{label}-{}", rule.resources.join("-")),
    }
}

/// An account's name as the package's files should write it.
fn account_yaml(context: &Context<'_>, account: &Account) -> String {
    match context.input.hints.account_templates.get(account) {
        Some(template) => template.clone(),
        None => scalar(&account.name),
    }
}

pub fn new_account(context: &Context<'_>, account: &Account) -> Fix {
    let name = account_yaml(context, account);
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
