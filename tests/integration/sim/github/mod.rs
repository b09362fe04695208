//! The simulated GitHub.

pub mod actions;
mod app;
pub mod auth;
mod checks;
pub mod driver;
mod issues;
mod lag;
pub mod model;
mod payloads;
mod repositories;
pub mod sign_in;

use serde_json::{Value, json};

use super::http::{Handled, Reply, Request};
use super::schema;
use super::world::World;
use auth::Actor;

pub fn api(world: &mut World, request: &Request, path: &[&str]) -> Handled {
    if request.header("user-agent").is_empty() {
        return Err(Reply::violation(403, "a User-Agent header is required"));
    }
    if let ("POST", ["app-manifests", code, "conversions"]) = (request.method.as_str(), path) {
        return sign_in::convert_manifest(world, code);
    }
    let actor = auth::authenticate(world, request.credential())?;
    check_against_description(request, path)?;
    let reply = answer(world, request, actor, path)?;
    schema::GITHUB.check_reply(request, path, &reply)?;
    Ok(reply)
}

fn answer(world: &mut World, request: &Request, actor: Actor, path: &[&str]) -> Handled {
    if actor == Actor::App {
        return app::api(world, request, path);
    }
    world.faults.count_call()?;
    let reply = route(world, request, actor, path)?;
    Ok(world.faults.add_quota_headers(reply))
}

fn route(world: &mut World, request: &Request, actor: Actor, path: &[&str]) -> Handled {
    match (request.method.as_str(), path) {
        ("POST", ["graphql"]) => issues::graphql(world, request),
        ("GET", ["user", rest @ ..]) => sign_in::user(world, request, &actor, rest),
        (_, ["repos", owner, name, rest @ ..]) => {
            let repo = find_or_redirect(world, request, owner, name)?;
            repositories::api(world, request, &actor, repo, rest)
        }
        (_, ["repositories", id, rest @ ..]) => {
            let mut known = world.repositories.iter();
            let Some(repo) = known.position(|repository| repository.id.to_string() == *id) else {
                return Err(Reply::not_found());
            };
            repositories::api(world, request, &actor, repo, rest)
        }
        _ => Err(unknown_endpoint()),
    }
}

fn check_against_description(request: &Request, path: &[&str]) -> Handled<()> {
    match path {
        // The description covers only the REST API.
        ["graphql"] => Ok(()),
        // GitHub redirects a renamed repository to this form, which the description leaves out.
        ["repositories", _id, rest @ ..] => {
            schema::GITHUB.check(request, &[&["repos", "owner", "name"], rest].concat())
        }
        _ => schema::GITHUB.check(request, path),
    }
}

/// The index of the repository with that name. A former name gets a redirect.
fn find_or_redirect(world: &World, request: &Request, owner: &str, name: &str) -> Handled<usize> {
    let name = format!("{owner}/{name}");
    let repo = world.find_repository(&name).ok_or_else(Reply::not_found)?;
    let repository = &world.repositories[repo];
    if repository.name.eq_ignore_ascii_case(&name) {
        return Ok(repo);
    }
    let path = request.uri.to_string().replacen(
        &format!("repos/{name}"),
        &format!("repositories/{}", repository.id),
        1,
    );
    let status = if request.method == "GET" { 301 } else { 307 };
    Err(Reply::error(status, "Moved Permanently")
        .header("location", format!("{}{path}", world.url)))
}

fn unknown_endpoint() -> Reply {
    Reply::violation(404, "no such endpoint for these credentials")
}

fn ok(body: Value) -> Handled {
    Ok(Reply::json(200, body))
}

fn check_length(limit: usize, what: &str, text: &Value) -> Handled<()> {
    if text.as_str().is_some_and(|text| text.len() > limit) {
        return Err(Reply::violation(
            422,
            &format!("{what} is longer than {limit}"),
        ));
    }
    Ok(())
}

/// One page of `items`, bare or under the field `wrapper`.
fn page(world: &World, request: &Request, wrapper: Option<&str>, items: Vec<Value>) -> Handled {
    let page_parameter = if request.uri.path().ends_with("/deliveries") {
        "cursor"
    } else {
        "page"
    };
    let requested_size: usize = request.parameter("per_page").parse().unwrap_or(30);
    let size = requested_size.clamp(1, world.faults.limits.page_size);
    let number = request
        .parameter(page_parameter)
        .parse()
        .unwrap_or(1)
        .max(1);
    let total = items.len();
    let items: Value = items
        .into_iter()
        .skip((number - 1) * size)
        .take(size)
        .collect();
    let body = match wrapper {
        Some(field) => json!({"total_count": total, field: items}),
        None => items,
    };
    let reply = Reply::json(200, body);
    if number * size >= total {
        return Ok(reply);
    }
    let mut query = request.query.clone();
    query.insert(page_parameter.to_owned(), (number + 1).to_string());
    let address = format!("{}{}", world.url, request.uri.path());
    let next = url::Url::parse_with_params(&address, query).unwrap();
    Ok(reply.header("link", format!("<{next}>; rel=\"next\"")))
}
