//! The requests of each subcommand.

use super::arguments::Arguments;
use super::call::Unknown;
use super::targets::{Finder, Selection, Target};
use crate::checker::needs::tools::request::Request;
use crate::checker::needs::{Cause, Doubt, Scope};

/// The requests that a subcommand makes for one of its targets.
type ForTarget = fn(&Target, &Arguments<'_>) -> Vec<Request>;

pub fn requests(
    finder: &Finder<'_>,
    subcommand: &str,
    operands: &[&str],
) -> Result<Vec<Request>, Unknown> {
    let for_each = |operands: &[&str], requests_for: ForTarget| -> Result<_, Unknown> {
        let mut requests = Vec::new();
        for target in finder.find(&without_changes(operands))? {
            requests.extend(requests_for(&target, finder.arguments));
        }
        Ok(requests)
    };
    match (subcommand, operands) {
        ("get", _) => for_each(operands, get),
        ("describe", _) => for_each(operands, describe),
        ("delete", _) => for_each(operands, delete),
        ("apply", []) => for_each(operands, apply),
        ("replace", []) => for_each(operands, replace),
        ("patch" | "label" | "annotate" | "taint", _) => for_each(operands, patch),
        ("set", ["image" | "env" | "resources", rest @ ..]) => for_each(rest, patch),
        ("rollout", ["restart" | "pause" | "resume", rest @ ..]) => for_each(rest, patch),
        ("rollout", ["status", rest @ ..]) => for_each(rest, follow),
        ("scale", _) => for_each(operands, scale),
        ("wait", _) => for_each(operands, wait),
        ("cordon" | "uncordon", _) => for_each(&[["nodes"].as_slice(), operands].concat(), patch),
        ("create", _) => create(finder, operands),
        ("run", [name, ..]) => Ok(vec![pod(finder, name)?.request("create")]),
        ("drain", [node]) => drain(finder, node),
        ("logs", _) => logs(finder, operands),
        ("exec", [name, ..]) => connect(finder, name, "exec"),
        ("port-forward", [name, ..]) => connect(finder, name, "portforward"),
        // Every account may ask these.
        ("version" | "api-resources" | "api-versions" | "explain", _)
        | ("auth", ["can-i" | "whoami", ..]) => Ok(Vec::new()),
        ("config", _) => Err(Unknown::Credentials),
        _ => Err(Unknown::Subcommand),
    }
}

/// Leaves out the labels, taints and images to set (`a=b`, `a:b`) or to remove (`a-`).
fn without_changes<'a>(operands: &[&'a str]) -> Vec<&'a str> {
    let is_change = |word: &str| {
        word.contains('=')
            || word.ends_with('-')
            || word.contains(":No")
            || word.contains(":Prefer")
    };
    operands
        .iter()
        .copied()
        .filter(|word| !is_change(word))
        .collect()
}

fn with_subresource(target: &Target, arguments: &Arguments<'_>) -> Target {
    match arguments.value("--subresource") {
        Some(subresource @ ("status" | "scale" | "resize")) => target.subresource(subresource),
        _ => target.clone(),
    }
}

fn get(target: &Target, arguments: &Arguments<'_>) -> Vec<Request> {
    let mut requests = vec![read(target, arguments)];
    if arguments.has("--watch") || arguments.has("--watch-only") {
        requests.push(target.request("watch"));
    }
    requests
}

/// A subresource cannot be listed, so kubectl lists the objects themselves.
fn read(target: &Target, arguments: &Arguments<'_>) -> Request {
    match target.selection {
        Selection::One(_) => with_subresource(target, arguments).read(),
        Selection::Many => target.read(),
    }
}

/// It also reads events and related objects, and goes on without them.
fn describe(target: &Target, _: &Arguments<'_>) -> Vec<Request> {
    vec![target.read(), target.request("get")]
}

fn delete(target: &Target, arguments: &Arguments<'_>) -> Vec<Request> {
    let mut requests = vec![target.request("delete")];
    if target.selection == Selection::Many {
        requests.push(target.read());
    }
    // It then waits until the object is gone, but does not fail if it may not look.
    if arguments.value("--wait") != Some("false") {
        let target = target.doubted(Doubt::KubectlContinues);
        requests.extend(["get", "list", "watch"].map(|verb| target.request(verb)));
    }
    requests
}

fn apply(target: &Target, arguments: &Arguments<'_>) -> Vec<Request> {
    let mut create = target.doubted(Doubt::ObjectMayExist).request("create");
    if arguments.has("--server-side") {
        create.cause = Some(Cause::ApplyCreates);
        return vec![target.request("patch"), create];
    }
    let patch = target.doubted(Doubt::ObjectMayNotChange).request("patch");
    let mut requests = vec![target.request("get"), create, patch];
    requests.extend(target.namespace_check());
    requests
}

fn replace(target: &Target, arguments: &Arguments<'_>) -> Vec<Request> {
    if arguments.has("--force") {
        let requests = ["delete", "get", "create"].map(|verb| target.request(verb));
        return requests
            .into_iter()
            .chain(target.namespace_check())
            .collect();
    }
    // It reads the object's version, unless the manifest has one.
    let target = with_subresource(target, arguments);
    vec![
        target.doubted(Doubt::KubectlMaySkip).request("get"),
        target.request("update"),
    ]
}

fn patch(target: &Target, arguments: &Arguments<'_>) -> Vec<Request> {
    let mut requests = vec![read(target, arguments)];
    if !arguments.has("--list") {
        requests.push(with_subresource(target, arguments).request("patch"));
    }
    requests
}

fn scale(target: &Target, arguments: &Arguments<'_>) -> Vec<Request> {
    let scale = target.subresource("scale");
    if arguments.has("--current-replicas") {
        return vec![target.read(), scale.request("get"), scale.request("update")];
    }
    vec![target.read(), scale.request("patch")]
}

/// It lists the one object by its name, and watches it unless it is ready at once.
fn follow(target: &Target, _: &Arguments<'_>) -> Vec<Request> {
    let watch = target.doubted(Doubt::KubectlMaySkip).request("watch");
    vec![target.read(), target.request("list"), watch]
}

fn wait(target: &Target, arguments: &Arguments<'_>) -> Vec<Request> {
    match arguments.value("--for") {
        Some("create") => vec![target.read()],
        Some("delete") => {
            let while_it_exists = target.doubted(Doubt::KubectlMaySkip);
            let mut requests = vec![target.read()];
            requests.extend(["get", "list", "watch"].map(|verb| while_it_exists.request(verb)));
            requests
        }
        _ => follow(target, arguments),
    }
}

/// The objects that `kubectl create` makes, or prints with `--dry-run`.
pub fn created(finder: &Finder<'_>, operands: &[&str]) -> Result<Vec<Target>, Unknown> {
    match operands {
        [] => finder.find(operands),
        [kind, .., name] => Ok(vec![finder.of_type(kind, Selection::named(name))?]),
        [_] => Err(Unknown::Objects),
    }
}

fn create(finder: &Finder<'_>, operands: &[&str]) -> Result<Vec<Request>, Unknown> {
    if let ["token", name] = operands {
        let account = finder.of_type("serviceaccounts", Selection::named(name))?;
        return Ok(vec![account.subresource("token").request("create")]);
    }
    let mut requests = Vec::new();
    if let Some(cron_job) = finder.arguments.value("--from") {
        requests.extend(finder.find(&[cron_job])?.iter().map(Target::read));
    }
    for target in created(finder, operands)? {
        requests.push(target.request("create"));
    }
    Ok(requests)
}

fn pod(finder: &Finder<'_>, name: &str) -> Result<Target, Unknown> {
    finder.of_type("pods", Selection::named(name))
}

/// The pod that `operand` names, or one of those of a `TYPE/NAME`. The reads go to `requests`.
fn find_pod(
    finder: &Finder<'_>,
    operand: &str,
    requests: &mut Vec<Request>,
) -> Result<Target, Unknown> {
    let (kind, name) = operand.split_once('/').unwrap_or(("pods", operand));
    let named = finder.of_type(kind, Selection::named(name))?;
    requests.push(named.read());
    if named.resource == "pods" {
        return Ok(named);
    }
    let pods = finder.of_type("pods", Selection::Many)?;
    requests.push(pods.read());
    Ok(pods)
}

fn logs(finder: &Finder<'_>, operands: &[&str]) -> Result<Vec<Request>, Unknown> {
    let Some(operand) = operands.first() else {
        let pods = finder.of_type("pods", Selection::Many)?;
        return Ok(vec![pods.read(), pods.subresource("log").request("get")]);
    };
    let mut requests = Vec::new();
    let pod = find_pod(finder, operand, &mut requests)?;
    requests.push(pod.subresource("log").request("get"));
    Ok(requests)
}

/// kubectl tries a WebSocket, which is a `get`, and falls back to SPDY, which is a `create`.
fn connect(finder: &Finder<'_>, operand: &str, subresource: &str) -> Result<Vec<Request>, Unknown> {
    let mut requests = Vec::new();
    let stream = find_pod(finder, operand, &mut requests)?.subresource(subresource);
    requests.push(stream.doubted(Doubt::KubectlContinues).request("get"));
    requests.push(stream.request("create"));
    Ok(requests)
}

fn drain(finder: &Finder<'_>, node: &str) -> Result<Vec<Request>, Unknown> {
    let everywhere = |kind: &str| -> Result<Target, Unknown> {
        let mut target = finder.of_type(kind, Selection::Many)?;
        target.scope = Scope::Cluster;
        Ok(target)
    };
    let node = finder.of_type("nodes", Selection::named(node))?;
    let pods = everywhere("pods")?;
    let evicted = pods.doubted(Doubt::KubectlMaySkip);
    let removal = if finder.arguments.has("--disable-eviction") {
        evicted.request("delete")
    } else {
        evicted.subresource("eviction").request("create")
    };
    let daemon_sets = everywhere("daemonsets")?.doubted(Doubt::KubectlMaySkip);
    Ok(vec![
        node.read(),
        node.request("patch"),
        pods.read(),
        removal,
        evicted.request("get"),
        daemon_sets.request("get"),
    ])
}
