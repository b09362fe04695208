//! The dashboard and its API, over HTTP and in a browser.

mod access;
mod api;
mod browser;
mod chart;
mod histories;
mod in_browser;
mod lists;
mod outages;
mod periods;
mod repository;
mod verdicts;

use std::collections::{BTreeMap, VecDeque};

use regex::Regex;

use super::harness::{Reply, Request, Scene, Setup};
use super::history;

const ADMIN: &str = "[[dashboard.api_token]]\ntoken = 'a-token-that-administers'\nadmin = true\n";

/// A scene that also serves the made-up repositories, with four weeks of their history.
fn with_history(config: &str) -> Scene {
    let scene = Setup {
        config: config.into(),
        repository: history::config(),
        ..Setup::default()
    }
    .start();
    history::fill(&scene.service.database(), 900, 28);
    scene
}

/// An HTTP client that sends the same credentials with every request.
struct Visitor {
    site: String,
    header: (&'static str, String),
}

impl Visitor {
    fn stranger(scene: &Scene) -> Self {
        Self {
            site: scene.service.url.clone(),
            header: ("accept", "*/*".into()),
        }
    }

    fn with_token(scene: &Scene, token: &str) -> Self {
        Self {
            header: ("authorization", format!("Bearer {token}")),
            ..Self::stranger(scene)
        }
    }

    fn signed_in(scene: &Scene, login: &str) -> Self {
        scene.sim.browse_as(login);
        let start = scene.service.get("/auth/sign-in");
        let at_github = Request::get(header(&start, "location")).send();
        let back = Request::get(header(&at_github, "location"))
            .header("cookie", &cookie(&start))
            .send();
        assert_eq!(back.status, 303, "{back:?}");
        Self {
            header: ("cookie", cookie(&back)),
            ..Self::stranger(scene)
        }
    }

    fn get(&self, path: &str) -> Reply {
        Request::get(&format!("{}{path}", self.site))
            .header(self.header.0, &self.header.1)
            .send()
    }

    fn post(&self, path: &str, form: &str) -> Reply {
        Request::post(&format!("{}{path}", self.site), form)
            .header(self.header.0, &self.header.1)
            .send()
    }

    /// A form body with this person's CSRF token.
    fn csrf(&self) -> String {
        format!(
            "csrf={}",
            captures(r#"name="csrf" value="(\w+)""#, &self.get("/").body)[0]
        )
    }

    /// Follows the links from the front page. Of URLs that differ only in ids and values, it visits and
    /// returns the first.
    fn crawl(&self) -> Vec<String> {
        let varying =
            Regex::new(r"/flakes/[^?]+|[0-9a-f-]{36}|\d+|=[^&]*|^/repos/[^/]+/[^/?]+").unwrap();
        let mut found = BTreeMap::new();
        let mut waiting = VecDeque::from(["/".to_owned()]);
        while let Some(path) = waiting.pop_front() {
            let shape = varying.replace_all(&path, "*").into_owned();
            if found.contains_key(&shape)
                || path.starts_with("/auth/")
                || path.starts_with("/assets/")
            {
                continue;
            }
            let reply = self.get(&path);
            assert_eq!(reply.status, 200, "{path}: {}", reply.body);
            let links = captures(r##"(?:href|src)="(/[^"#]*)"##, &reply.body);
            waiting.extend(links.iter().map(|link| link.replace("&amp;", "&")));
            found.insert(shape, path);
        }
        found.into_values().collect()
    }
}

fn header<'a>(reply: &'a Reply, name: &str) -> &'a str {
    reply
        .headers
        .get(name)
        .unwrap_or_else(|| panic!("no {name} in {reply:?}"))
        .to_str()
        .unwrap()
}

/// The first cookie that a reply sets.
fn cookie(reply: &Reply) -> String {
    header(reply, "set-cookie")
        .split(';')
        .next()
        .unwrap()
        .to_owned()
}

fn captures(pattern: &str, text: &str) -> Vec<String> {
    Regex::new(pattern)
        .unwrap()
        .captures_iter(text)
        .map(|found| found[1].to_owned())
        .collect()
}

struct ApiRoute {
    /// As in the OpenAPI document, such as `/api/v1/builds/{id}`.
    template: String,
    path: String,
}

/// Lists the GET routes of the OpenAPI document, with these ids filled in.
fn api_routes(
    scene: &Scene,
    repository: &str,
    build: &str,
    check: i64,
    pull_request: i64,
    failed_step: &str,
) -> Vec<ApiRoute> {
    let document = scene.service.get("/api/v1/openapi.json").json();
    let mut routes = Vec::new();
    for (template, item) in document["paths"].as_object().unwrap() {
        if !item["get"].is_object() {
            continue;
        }
        let path = template
            .replace("{owner}/{name}", repository)
            .replace("{kind}/{flake}", &format!("step/{failed_step}"))
            .replace("{number}", &pull_request.to_string())
            .replace("builds/{id}", &format!("builds/{build}"))
            .replace("{id}", &check.to_string());
        routes.push(ApiRoute {
            template: template.clone(),
            path,
        });
    }
    routes
}

/// Adds a job that has used up its attempts to the scene's repository, and returns its id.
fn add_failed_job(scene: &Scene, error: &str) -> i64 {
    let database = scene.service.database();
    database.execute(&format!(
        "select graphile_worker.add_job('check', json_build_object(
             'repository', 1, 'lane', 0, 'work', '{{\"kind\": \"check_branch\", \"branch\": \"main\"}}'::json),
             run_at => now() + interval '1 day', job_key => 'failed');
         select graphile_worker.permanently_fail_jobs(
             array(select id from graphile_worker.jobs where key = 'failed'), $text${error}$text$)"
    ));
    database.rows("select max(id) from graphile_worker.jobs where attempts > 1")[0]["max"]
        .as_i64()
        .unwrap()
}
