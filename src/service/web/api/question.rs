//! "Who may touch this?", asked of a list of grants. The RBAC engine decides what each grant allows.

use std::collections::BTreeSet;

use serde::Deserialize;
use utoipa::IntoParams;

use super::question_target::Target;
use crate::checker::grants::{Access, Holder};
use crate::checker::rbac::{self, User};
use crate::service::web::request::{Problem, Result};

#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct PermissionQuery {
    /// Any of the other four, as words: `delete secrets in kube-system`.
    pub q: Option<String>,
    pub verb: Option<String>,
    /// `RESOURCE[.GROUP][/SUBRESOURCE][/NAME]`, as in `deployments.apps/scale`, or a URL, as in `/metrics`.
    pub resource: Option<String>,
    /// Only the permissions that apply in this namespace, which includes the cluster-wide ones.
    pub namespace: Option<String>,
    /// `system:serviceaccount:NAMESPACE:NAME`, `NAMESPACE/NAME`, or a part of the name.
    pub account: Option<String>,
}

/// A part that is left out matches anything.
pub struct Question {
    verb: Option<String>,
    target: Option<Target>,
    namespace: Option<String>,
    account: Option<AccountFilter>,
}

impl Question {
    /// `granted` is what the branch grants, which tells what kind of thing each word names.
    pub fn new(query: &PermissionQuery, granted: &[&Access]) -> Result<Self> {
        let account = query.account.as_deref();
        let resource = query.resource.as_deref();
        let mut question = Self {
            verb: query.verb.as_deref().map(str::to_lowercase),
            target: resource.map(|word| Target::parse(word, granted)),
            namespace: query.namespace.clone(),
            account: account.map(|word| AccountFilter::new(word, granted)),
        };
        let mut words = query.q.as_deref().unwrap_or_default().split_whitespace();
        while let Some(word) = words.next() {
            if matches!(word, "in" | "-n")
                && let Some(namespace) = words.next()
            {
                set_once(&mut question.namespace, namespace.to_owned(), "namespace")?;
            } else {
                question.add_word(word, granted)?;
            }
        }
        question.check_verb(granted)?;
        Ok(question)
    }

    fn add_word(&mut self, word: &str, granted: &[&Access]) -> Result<()> {
        let lower_case = word.to_lowercase();
        let target = Target::parse(word, granted);
        let account = AccountFilter::new(word, granted);
        let is_namespace = granted.iter().any(|access| names_namespace(access, word));
        if word != "*" && rbac::is_verb(&lower_case) {
            set_once(&mut self.verb, lower_case, "verb")
        } else if target.is_known() && self.target.is_none() {
            set_once(&mut self.target, target, "resource")
        } else if is_namespace && !account.is_exact {
            set_once(&mut self.namespace, word.to_owned(), "namespace")
        } else if !account.holders.is_empty() {
            set_once(&mut self.account, account, "account")
        } else {
            set_once(&mut self.target, target, "resource")
        }
    }

    /// A misspelt verb would match just the wildcards, which looks like an answer.
    fn check_verb(&self, granted: &[&Access]) -> Result<()> {
        let Some(verb) = &self.verb else {
            return Ok(());
        };
        let is_for_url = matches!(self.target, Some(Target::Url(_)));
        let is_granted = granted.iter().any(|access| access.action.verb() == verb);
        if rbac::is_verb(verb) || is_for_url || is_granted {
            return Ok(());
        }
        Err(Problem::bad_request(format!(
            "`verb` must be one that Kubernetes uses, such as `{}`.",
            rbac::VERBS.join("`, `")
        )))
    }

    pub fn is_answered_by(&self, access: &Access) -> bool {
        if let Some(account) = &self.account
            && !account.holders.contains(&access.holder)
        {
            return false;
        }
        if let (Some(asked), Some(bound)) = (&self.namespace, access.namespace())
            && asked != bound
        {
            return false;
        }
        let own_verb = access.action.verb();
        let verb = self.verb.as_deref().unwrap_or(own_verb);
        match &self.target {
            Some(target) => target.is_allowed_by(access, verb),
            None => own_verb == "*" || own_verb == verb,
        }
    }

    /// How the question was understood, as Markdown. `None` if nothing was asked.
    pub fn describe(&self) -> Option<String> {
        let mut parts = Vec::new();
        if let Some(account) = &self.account {
            parts.push(format!("of `{}`", account.word));
        }
        if let Some(verb) = &self.verb {
            parts.push(format!("to `{verb}`"));
        }
        if let Some(target) = &self.target {
            parts.push(format!("on {target}"));
        }
        if let Some(namespace) = &self.namespace {
            parts.push(format!("that apply in namespace `{namespace}`"));
        }
        if parts.is_empty() {
            return None;
        }
        let mut text = format!("The permissions {}.", parts.join(" "));
        if self
            .target
            .as_ref()
            .is_some_and(|target| !target.is_known())
        {
            text += " Neither Kubernetes nor any rule has this resource, so only a wildcard can match it.";
        }
        Some(text)
    }
}

fn set_once<T>(part: &mut Option<T>, value: T, what: &str) -> Result<()> {
    if part.replace(value).is_some() {
        return Err(Problem::bad_request(format!(
            "Ask about one {what} at a time, as in `delete secrets in kube-system`."
        )));
    }
    Ok(())
}

fn names_namespace(access: &Access, word: &str) -> bool {
    let is_accounts = matches!(&access.holder, Holder::Account(own) if own.namespace == word);
    is_accounts || access.namespace() == Some(word)
}

/// The holders that a word names.
struct AccountFilter {
    word: String,
    holders: BTreeSet<Holder>,
    /// Whether the word is a whole name, and not just a part of one.
    is_exact: bool,
}

impl AccountFilter {
    fn new(word: &str, granted: &[&Access]) -> Self {
        let all: BTreeSet<&Holder> = granted.iter().map(|access| &access.holder).collect();
        let mut named = Vec::new();
        // An account without a binding of its own may still be in a group that has one.
        if let account @ Holder::Account(_) = Holder::of_user_name(word) {
            named.push(account);
        }
        named.extend(
            all.iter()
                .copied()
                .filter(|holder| is_called(holder, word))
                .cloned(),
        );
        let is_exact = !named.is_empty();
        if !is_exact {
            let part = word.to_lowercase();
            let has_part = |holder: &&Holder| holder.to_string().to_lowercase().contains(&part);
            named.extend(all.iter().copied().filter(has_part).cloned());
        }

        let mut holders = BTreeSet::new();
        for holder in named {
            if let Holder::Account(account) = &holder {
                holders.extend(User::from(account).groups.into_iter().map(Holder::Group));
            }
            holders.insert(holder);
        }
        Self {
            word: word.to_owned(),
            holders,
            is_exact,
        }
    }
}

fn is_called(holder: &Holder, word: &str) -> bool {
    let own_name = match holder {
        Holder::Account(account) => &account.name,
        Holder::Group(name) | Holder::BuiltInRole(name) | Holder::User(name) => name,
    };
    own_name == word || holder.to_string() == word
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn access(account: &str, verb: &str, group: &str, resource: &str, more: Value) -> Access {
        let mut json = more;
        json["account"] = format!("system:serviceaccount:ops:{account}").into();
        json["verb"] = verb.into();
        json["group"] = group.into();
        json["resource"] = resource.into();
        serde_json::from_value(json).unwrap()
    }

    #[test]
    fn each_question_lists_the_accounts_that_kubernetes_would_allow() {
        let in_games = json!({"namespace": "games"});
        let granted = [
            access("any-app", "*", "apps", "*", json!({})),
            access("any-core", "get", "", "*", in_games),
            access("beacon", "list", "example.dev", "beacons", json!({})),
            access("one-secret", "*", "", "secrets", json!({"name": "tls"})),
            access("scaler", "update", "*", "*/scale", json!({})),
        ];
        let granted: Vec<&Access> = granted.iter().collect();
        for (words, expected) in [
            ("secrets", "any-core one-secret"),
            ("delete secrets", "one-secret"),
            ("create secrets", ""),
            ("Secret/other", "any-core"),
            ("get secrets in kube-system", "one-secret"),
            ("nodes", ""),
            ("deploy/scale", "any-app scaler"),
            ("patch deployments.apps/scale", "any-app"),
            ("beacons.example.dev", "beacon"),
            ("beacons/scale", "scaler"),
            ("*/scale", "any-app any-core scaler"),
            ("beacon", "beacon"),
            ("system:serviceaccount:ops:scaler", "scaler"),
            ("ops/scaler", "scaler"),
            ("list games", "any-app beacon one-secret"),
        ] {
            let query = PermissionQuery {
                q: Some(words.to_owned()),
                ..PermissionQuery::default()
            };
            let question = Question::new(&query, &granted).unwrap();
            let mut allowed = Vec::new();
            for access in &granted {
                if question.is_answered_by(access) {
                    allowed.push(access.holder.to_string().replace("ops/", ""));
                }
            }
            assert_eq!(allowed.join(" "), expected, "{words}");
        }
    }
}
