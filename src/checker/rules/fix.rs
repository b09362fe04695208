//! Works out where a missing rule belongs, and what to write there.

use super::Context;
use crate::checker::needs::Scope;
use crate::checker::rbac::yaml::{role_and_binding, scalar};
use crate::checker::rbac::{Account, PolicyRule, User};
use crate::checker::report::Edit;

pub struct Fix {
    /// YAML, with what to do in a comment.
    pub text: String,
    pub edit: Option<Edit>,
}

/// Gives `account` the `rule` in `scope`: in a role that it has already, or else in a new one.
pub fn grant(context: &Context<'_>, account: &Account, scope: &Scope, rule: &PolicyRule) -> Fix {
    let rules = context.grants.policy.rules_for(&User::from(account));
    let best = (rules
        .iter()
        .filter(|bound| scope.is_within(bound.binding.namespace())))
    .filter_map(|bound| Some((bound, context.grants.role_header(bound.source)?)))
    .filter(|(bound, _)| bound.binding.accounts().any(|own| own == *account))
    .max_by_key(|(bound, header)| {
        let parent = |resource: &String| resource.split('/').next().map(str::to_owned);
        let same_group = rule
            .api_groups
            .iter()
            .any(|group| bound.rule.api_groups.contains(group));
        let same_resource = bound
            .rule
            .resources
            .iter()
            .any(|own| parent(own) == rule.resources.first().and_then(parent));
        // A known namespace calls for its own Role; an unknown one may be any.
        let fits = bound.binding.namespace().is_some() == matches!(scope, Scope::Namespace(_));
        (
            header.hooks.is_empty(),
            same_group && same_resource,
            fits,
            same_group,
            bound.source.rules.len(),
        )
    });
    let Some((bound, header)) = best else {
        return new_role(context, account, scope, rule);
    };
    let yaml = rule.to_yaml();
    let path = header.origin.path.clone();
    let Some(insertion) = header.insertion else {
        let text = format!(
            "# {}: add to the rules of {}\n{yaml}",
            header.origin, bound.source
        );
        return Fix { text, edit: None };
    };
    let indented = yaml
        .lines()
        .map(|line| format!("{}{line}\n", " ".repeat(insertion.indent)))
        .collect::<String>();
    Fix {
        text: format!(
            "# {path}:{}: add to the rules of {}\n{indented}",
            insertion.after_line, bound.source
        ),
        edit: Some(Edit {
            path,
            after_line: insertion.after_line,
            text: indented,
        }),
    }
}

fn new_role(context: &Context<'_>, account: &Account, scope: &Scope, rule: &PolicyRule) -> Fix {
    let words = [
        &account.name,
        &rule.verbs.join("-"),
        &rule.resources.join("-"),
        &rule.resource_names.join("-"),
    ];
    let name = slug(&words.map(String::as_str).join("-"));
    let (rules, spell) = (std::slice::from_ref(rule), |it: &str| {
        namespace(context, it)
    });
    new_objects(
        context,
        &name,
        role_and_binding(&name, scope.parts().1, rules, &account.user_name(), spell),
    )
}

pub fn new_account(context: &Context<'_>, account: &Account) -> Fix {
    let (name, home) = (
        scalar(&account.name),
        namespace(context, &account.namespace),
    );
    let yaml = format!(
        "apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: {name}\n  namespace: {home}\n"
    );
    new_objects(context, &slug(&format!("{}-account", account.name)), yaml)
}

/// A file of their own is safe from the conditions and loops of the other templates.
fn new_objects(context: &Context<'_>, file: &str, yaml: String) -> Fix {
    let Some(path) = context.input.package.file_for_new_objects(file) else {
        return Fix {
            text: format!("# add this to the manifests\n{yaml}"),
            edit: None,
        };
    };
    Fix {
        text: format!("# {path}: add this file\n{yaml}"),
        edit: Some(Edit {
            path,
            after_line: 0,
            text: yaml,
        }),
    }
}

fn slug(text: &str) -> String {
    text.replace(|c: char| !c.is_ascii_alphanumeric(), "-")
        .trim_matches('-')
        .to_lowercase()
}

/// A namespace as a template should spell it.
pub fn namespace(context: &Context<'_>, namespace: &str) -> String {
    match context.input.package.release_namespace_template() {
        Some(template) if namespace == context.input.namespace => template.to_owned(),
        _ => scalar(namespace),
    }
}
