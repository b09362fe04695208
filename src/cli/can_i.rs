//! `bowsprit can-i`.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::paths::open;
use super::print;
use super::question::{Objects, QuestionArgs};
use crate::checker::output::printable;
use crate::checker::package::Manifests;
use crate::checker::rbac::{
    Account, Decision, Miss, Policy, PolicyRule, Request, Resources, Submitted, User,
};

/// Room for an object and its old version, each as large as the API server accepts.
const MAX_QUERY_BYTES: u64 = 8 << 20;

/// Ask whether a user may do something, as kubectl auth can-i asks a cluster
#[derive(clap::Args)]
pub struct Args {
    /// The user to ask for: NAMESPACE/ACCOUNT, or a full user name
    #[arg(long = "as", value_name = "USER", required_unless_present = "batch")]
    user: Option<String>,
    /// A group of that user
    #[arg(long = "as-group", value_name = "GROUP")]
    groups: Vec<String>,
    /// Answer one JSON query a line, from a file or - for standard input
    #[arg(long, value_name = "FILE")]
    #[arg(conflicts_with_all = ["verb", "user", "groups", "subresource", "request_namespace", "all_namespaces"])]
    batch: Option<PathBuf>,
    #[command(flatten)]
    question: QuestionArgs,
}

pub fn run(mut args: Args) -> Result<ExitCode> {
    if let Some(path) = &args.batch {
        ensure!(
            path != "-" || !args.question.objects.reads_standard_input(),
            "the queries and the manifests cannot both come from standard input"
        );
    }
    let Objects { manifests, has_own } = args.question.load()?;
    let policy = manifests.policy();
    let known = manifests.resources();
    if let Some(path) = &args.batch {
        drop(manifests);
        return match answer_all(path, &policy, &known) {
            Err(error) if is_broken_pipe(&error) => Ok(ExitCode::SUCCESS),
            other => other.map(|()| ExitCode::SUCCESS),
        };
    }

    let name = full_user_name(args.user.as_deref().unwrap_or_default(), &policy);
    let user = User::impersonated(&name, &args.groups);
    let request = args.question.request(&policy, &known)?;
    let decision = policy.authorize(&user, &request);
    let mut text = format!(
        "{}\n{request}: {decision}\n",
        if decision.allowed() { "yes" } else { "no" }
    );
    match decision {
        Decision::Allowed(bound) | Decision::Denied(Miss::Rule(bound, _)) => {
            text += &format!("  {}\n", bound.rule)
        }
        Decision::Denied(Miss::Nothing) if has_own => {
            text.extend(wrong_user_hint(&user, &manifests))
        }
        Decision::Denied(Miss::Nothing) => {
            text += "only the built-in roles were read; give yours with --chart or --manifests\n"
        }
        _ => {}
    }
    if !decision.allowed() {
        text += &format!(
            "this rule would allow it:\n  {}\n",
            PolicyRule::allowing(&request.named(""))
        );
    }
    print(&printable(&text))?;
    Ok(if decision.allowed() {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

/// Expands `NAMESPACE/ACCOUNT`. An ordinary user's name may have a slash too, so a name is left as
/// it is if a binding has it, or if its parts are not Kubernetes names.
fn full_user_name(name: &str, policy: &Policy) -> String {
    let Some((namespace, account)) = name.split_once('/') else {
        return name.to_owned();
    };
    let mut subjects = policy.bindings().flat_map(|binding| &binding.subjects);
    let is_bound_user = subjects.any(|subject| subject.kind == "User" && subject.name == name);
    if is_bound_user || !is_dns_label(namespace) || !account.split('.').all(is_dns_label) {
        return name.to_owned();
    }
    Account::new(namespace, account).user_name()
}

fn is_dns_label(text: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    !text.is_empty() && text.chars().all(is_allowed)
}

/// When no rule comes close, the user's name is probably wrong.
fn wrong_user_hint(user: &User, manifests: &Manifests) -> Option<String> {
    let accounts = manifests
        .bindings
        .iter()
        .flat_map(|binding| binding.accounts());
    let bound_users: BTreeSet<_> = accounts.map(|account| account.user_name()).collect();
    if bound_users.contains(&user.name) {
        return None;
    }
    let short_name = match Account::from_user_name(&user.name) {
        Some(account) => account.name,
        None => user.name.clone(),
    };
    let same_name = bound_users
        .iter()
        .find(|name| name.ends_with(&format!(":{short_name}")));
    let similar = same_name.or(bound_users.first())?;
    Some(format!(
        "no binding names this user, but one names {similar}\n"
    ))
}

#[derive(Deserialize)]
struct Query<'a> {
    user: String,
    groups: Option<Vec<String>>,
    #[serde(borrow)]
    verb: Option<Field<'a>>,
    group: Option<Field<'a>>,
    resource: Option<Field<'a>>,
    subresource: Option<Field<'a>>,
    namespace: Option<Field<'a>>,
    name: Option<Field<'a>>,
    path: Option<Field<'a>>,
    object: Option<Box<Submitted>>,
    old: Option<Box<Submitted>>,
}

/// A string that is borrowed from the query's line. serde would copy an `Option<Cow<str>>`.
#[derive(Deserialize)]
struct Field<'a>(#[serde(borrow)] Cow<'a, str>);

/// A field's text, which is empty if the query leaves it out.
fn text_of<'a>(field: &'a Option<Field<'_>>) -> &'a str {
    field.as_ref().map_or("", |field| &field.0)
}

#[derive(Serialize)]
struct Answer {
    allowed: bool,
    reason: String,
}

fn answer_all(path: &Path, policy: &Policy, known: &Resources) -> Result<()> {
    let mut input = BufReader::with_capacity(1 << 16, open(path)?);
    let mut output = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    let mut line = String::new();
    for number in 1.. {
        // A program that asks one question at a time waits for each answer.
        if !input.buffer().contains(&b'\n') {
            output.flush()?;
        }
        line.clear();
        let place = || format!("line {number} of the queries");
        let mut limited = input.by_ref().take(MAX_QUERY_BYTES);
        if limited.read_line(&mut line).with_context(place)? == 0 {
            break;
        }
        let query = line.trim_start_matches('\u{feff}').trim();
        if !query.is_empty() {
            let answer = answer(query, policy, known).with_context(place)?;
            serde_json::to_writer(&mut output, &answer).map_err(io::Error::from)?;
            output.write_all(b"\n")?;
        }
    }
    Ok(output.flush()?)
}

fn answer(line: &str, policy: &Policy, known: &Resources) -> Result<Answer> {
    let query: Query<'_> =
        serde_json::from_str(line).context("expected one JSON query, with a `user`")?;
    let user = User {
        name: query.user,
        groups: query.groups.unwrap_or_default(),
    };
    let verb = text_of(&query.verb);

    if let Some(object) = &query.object {
        match (verb, &query.old) {
            ("" | "create", None) | ("" | "update", Some(_)) => {}
            _ => bail!("an `object` goes with the verb `create`, or with `update` and `old`"),
        }
        let verdict = policy.admit(&user, object, query.old.as_deref(), known);
        return Ok(Answer {
            allowed: verdict.is_ok(),
            reason: verdict.unwrap_or_else(|refusal| refusal),
        });
    }
    ensure!(
        query.verb.is_some() && (query.resource.is_some() || query.path.is_some()),
        "a query has a `verb` with a `resource` or a `path`, or else an `object`"
    );
    let path = text_of(&query.path);
    let is_for_resource = path.is_empty() && query.resource.is_some();
    let request = Request {
        verb,
        group: text_of(&query.group),
        resource: text_of(&query.resource),
        subresource: text_of(&query.subresource),
        namespace: text_of(&query.namespace),
        name: text_of(&query.name),
        path: if is_for_resource { None } else { Some(path) },
    };
    let decision = policy.authorize(&user, &request);
    Ok(Answer {
        allowed: decision.allowed(),
        reason: decision.to_string(),
    })
}

fn is_broken_pipe(error: &anyhow::Error) -> bool {
    error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
