//! The simulator refuses what the real services refuse; otherwise no other test would mean much.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::http::StatusCode;
use reqwest::redirect::Policy;
use serde_json::{Value, json};

use crate::sim::schema::ApiDescription;
use crate::sim::{self, Change, CommentControl, Sim, Trigger};
use crate::support::{Project, git};

const REPOSITORY: &str = "/api/v3/repos/example/operator";

async fn post(sim: &Sim, path: &str, token: &str, body: Value) -> u16 {
    let client = reqwest::Client::builder()
        .user_agent("test")
        .no_proxy()
        .build()
        .unwrap();
    client
        .post(sim.url() + path)
        .bearer_auth(token)
        .json(&body)
        .send()
        .await
        .unwrap()
        .status()
        .as_u16()
}

#[tokio::test]
async fn refuses_and_records_a_request_that_breaks_a_limit() {
    let sim = Sim::start();
    let repo = sim.add_repository("example/operator", Change::none());
    let pull = repo.open_pull("author", &[("a", "1")]);
    let comments = format!("{REPOSITORY}/issues/1/comments");
    let comment = |length| json!({"body": "x".repeat(length)});
    assert_eq!(post(&sim, &comments, "wrong", comment(5)).await, 401);
    assert_eq!(
        post(&sim, &comments, sim::TOKEN, comment(65_536)).await,
        201
    );
    assert!(sim.violations().is_empty());

    assert_eq!(
        post(&sim, &comments, sim::TOKEN, comment(65_537)).await,
        422
    );
    // Only an App may create a check run.
    let check_runs = format!("{REPOSITORY}/check-runs");
    let run = json!({"name": "rbac", "head_sha": pull.head()});
    assert_eq!(post(&sim, &check_runs, sim::TOKEN, run).await, 403);
    assert_eq!(sim.violations().len(), 2);
}

#[tokio::test]
async fn refuses_and_records_a_request_that_breaks_githubs_description() {
    let sim = Sim::start();
    let repo = sim.add_repository("example/operator", Change::none());
    let statuses = format!("{REPOSITORY}/statuses/{}", repo.head());
    let status = |state| json!({"state": state});
    assert_eq!(
        post(&sim, &statuses, sim::TOKEN, status("success")).await,
        201
    );
    assert!(sim.violations().is_empty());

    assert_eq!(
        post(&sim, &statuses, sim::TOKEN, status("splendid")).await,
        422
    );
    let with_parameter = format!("{statuses}?force=true");
    assert_eq!(
        post(&sim, &with_parameter, sim::TOKEN, status("success")).await,
        422
    );
    let unknown = format!("{REPOSITORY}/teleport");
    assert_eq!(post(&sim, &unknown, sim::TOKEN, json!({})).await, 404);
    assert_eq!(sim.violations().len(), 3);
}

#[tokio::test]
async fn refuses_and_records_a_request_that_breaks_cloud_builds_description() {
    let sim = Sim::start();
    let build = sim.submit_build(json!({})).id();
    let retry = format!(
        "/-/cloudbuild/v1/projects/{}/builds/{build}:retry",
        sim::PROJECT
    );
    assert_eq!(post(&sim, &retry, sim::GOOGLE_TOKEN, json!({})).await, 200);
    assert!(sim.violations().is_empty());

    let unknown_field = json!({"force": true});
    assert_eq!(
        post(&sim, &retry, sim::GOOGLE_TOKEN, unknown_field).await,
        400
    );
    assert_eq!(sim.violations().len(), 1);
}

#[test]
#[should_panic(expected = "Run `make test-data`")]
fn a_missing_description_fails_with_the_cure() {
    let empty_cache = tempfile::tempdir().unwrap();
    ApiDescription::github(empty_cache.path());
}

#[test]
fn builds_when_a_writers_comment_contains_the_command() {
    let sim = Sim::start();
    let repo = sim.add_repository("example/operator", Change::none());
    repo.add_collaborator("reviewer", "write")
        .add_trigger(Trigger::pull_request("ci", CommentControl::Outsiders));
    let pull = repo.open_pull("author", &[("a", "1")]);
    pull.comment("author", "/gcbrun");
    assert!(pull.builds().is_empty());
    pull.comment("reviewer", "> try /gcbrun\n\nNot yet.");
    assert_eq!(pull.last_build().commit(), pull.head());
}

#[test]
fn serves_git_and_guards_private_repositories() {
    let source = Project::new(&[("kept", "old"), ("gone", "old")]);
    let first = source.commit();
    let sim = Sim::start();
    let repo = sim.add_repository("example/operator", Change::commit(source.path(), "HEAD"));
    source.write("kept", "new");
    let pull = repo.open_pull("author", Change::directory(source.path()).remove("gone"));
    repo.set_private(true);

    let clone = Project::new(&[]);
    git(clone.path(), &["init", "-q"]);
    let url = sim.url() + "/example/operator.git";
    let anonymous = std::process::Command::new("git")
        .args(["-c", "credential.helper=", "ls-remote", &url])
        .env("GIT_TERMINAL_PROMPT", "0")
        .output();
    assert!(!anonymous.unwrap().status.success());

    let url = url.replace("://", &format!("://x-access-token:{}@", sim::TOKEN));
    git(
        clone.path(),
        &[
            "fetch",
            "-q",
            "--depth=1",
            &url,
            "refs/pull/1/head:pull",
            &first,
        ],
    );
    assert_eq!(git(clone.path(), &["rev-parse", "pull"]), pull.head());
    assert_eq!(
        git(clone.path(), &["diff", "--name-status", &first, "pull"]),
        "D\tgone\nM\tkept"
    );

    pull.merge();
    assert_eq!(repo.read("kept"), "new");
}

#[test]
fn repeats_a_push_until_it_is_acknowledged_but_never_a_webhook() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let listener = runtime
        .block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))
        .unwrap();
    let sim = Sim::start();
    sim.deliver_to(&format!("http://{}", listener.local_addr().unwrap()));
    let seen = Arc::new(AtomicUsize::new(0));
    let fail_twice = move || async move {
        if seen.fetch_add(1, Ordering::SeqCst) < 2 {
            StatusCode::BAD_GATEWAY
        } else {
            StatusCode::NO_CONTENT
        }
    };
    runtime.spawn(axum::serve(listener, axum::Router::new().fallback(fail_twice)).into_future());

    assert_eq!(sim.deliver(&sim.webhook("ping", &json!({}))).status, 502);
    sim.submit_build(json!({}));
    sim.wait_for("the push's second attempt", || {
        sim.attempts().into_iter().nth(2)
    });
    let attempts: Vec<_> = sim
        .attempts()
        .into_iter()
        .map(|attempt| (attempt.message.event, attempt.status))
        .collect();
    assert_eq!(
        attempts,
        [(Some("ping".into()), 502), (None, 502), (None, 204)]
    );
}

#[tokio::test]
async fn exchanges_a_sign_in_code_once() {
    let sim = Sim::start();
    sim.browse_as("reviewer");
    let client = reqwest::Client::builder()
        .user_agent("test")
        .no_proxy()
        .redirect(Policy::none())
        .build()
        .unwrap();
    let query = [
        ("client_id", sim::CLIENT_ID),
        ("redirect_uri", "http://127.0.0.1/back"),
        ("state", "s"),
    ];
    let sent_back = client
        .get(sim.url() + "/login/oauth/authorize")
        .query(&query)
        .send()
        .await
        .unwrap();
    let back: url::Url = sent_back.headers()["location"]
        .to_str()
        .unwrap()
        .parse()
        .unwrap();
    let (_, code) = back.query_pairs().find(|(name, _)| name == "code").unwrap();

    let form = [
        ("client_id", sim::CLIENT_ID),
        ("client_secret", sim::CLIENT_SECRET),
        ("code", &code),
    ];
    let exchange = async || {
        let response = client
            .post(sim.url() + "/login/oauth/access_token")
            .form(&form)
            .send()
            .await
            .unwrap();
        response.json::<Value>().await.unwrap()
    };
    let request = client
        .get(sim.url() + "/api/v3/user")
        .bearer_auth(exchange().await["access_token"].as_str().unwrap());
    assert_eq!(
        request.send().await.unwrap().json::<Value>().await.unwrap()["login"],
        "reviewer"
    );
    assert_eq!(exchange().await["error"], "bad_verification_code");
}
