//! What the two webhooks accept, refuse and store.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use rustix::process::{Resource, getrlimit, setrlimit};
use serde_json::{Value, json};

use super::harness::{REPOSITORY, Request, Scene, Setup};
use crate::sim::{self, Change, Delivery, Message, Push, published};

/// The messages that opening a pull request causes, not yet delivered.
struct Opening {
    webhook: Message,
    /// Pub/Sub's message about the queued build.
    push: Message,
}

fn open_pull_undelivered(scene: &Scene) -> Opening {
    let (_, messages) = scene
        .sim
        .intercept(|| scene.repo.open_pull("author", Change::none()));
    let [webhook, push] = messages.try_into().unwrap();
    Opening { webhook, push }
}

fn without_header(delivery: &Delivery, name: &str) -> Delivery {
    let mut changed = delivery.clone();
    changed.headers.retain(|(header, _)| *header != name);
    changed
}

fn with_header(delivery: &Delivery, name: &'static str, value: String) -> Delivery {
    let mut changed = without_header(delivery, name);
    changed.headers.push((name, value));
    changed
}

fn with_id(message: &Message, id: &str) -> Message {
    Message {
        id: id.to_owned(),
        ..message.clone()
    }
}

fn status_of(scene: &Scene, delivery: &Delivery) -> u16 {
    Request::delivery(&scene.service.url, delivery)
        .send()
        .status
}

/// Connects to the service, sends the start of a request, and leaves the connection open.
fn start_request(scene: &Scene, text: &str) -> TcpStream {
    let address = scene.service.url.trim_start_matches("http://");
    let mut stream = TcpStream::connect(address).unwrap();
    stream.write_all(text.as_bytes()).unwrap();
    stream
}

#[test]
fn a_bad_signature_or_oidc_token_gets_401_and_stores_nothing() {
    const SIGNATURE: &str = "x-hub-signature-256";
    let scene = Scene::start();
    let opening = open_pull_undelivered(&scene);
    let webhook = scene.sim.sign(&opening.webhook);
    let push = scene.sim.sign(&opening.push);
    let push_with_token = |token| with_header(&push, "authorization", format!("Bearer {token}"));
    let mut forged = vec![
        without_header(&webhook, SIGNATURE),
        with_header(&webhook, SIGNATURE, format!("sha256={}", "0".repeat(64))),
        Delivery {
            body: "not even JSON".into(),
            ..webhook.clone()
        },
        without_header(&push, "authorization"),
        push_with_token(scene.sim.oidc_token(&json!({})) + "A"),
    ];
    for claims in [
        json!({"aud": "another"}),
        json!({"aud": null}),
        json!({"email": "stranger@example.com"}),
        json!({"email_verified": false}),
        json!({"iss": "https://example.com"}),
        json!({"exp": 1}),
    ] {
        forged.push(push_with_token(scene.sim.oidc_token(&claims)));
    }
    for delivery in &forged {
        assert_eq!(status_of(&scene, delivery), 401, "{:?}", delivery.headers);
    }
    assert_eq!(scene.service.database().count("deliveries"), 0);
    assert_eq!(status_of(&scene, &webhook), 202);
    assert_eq!(status_of(&scene, &push), 202);
}

#[test]
fn a_wrong_shared_token_gets_401() {
    let scene = Setup {
        push: Push::Token,
        ..Setup::default()
    }
    .start();
    let push = scene.sim.sign(&open_pull_undelivered(&scene).push);
    for path in [
        "/webhooks/cloud-build",
        "/webhooks/cloud-build?token=",
        "/webhooks/cloud-build?token=guess",
    ] {
        let forged = Delivery {
            path: path.into(),
            ..push.clone()
        };
        assert_eq!(status_of(&scene, &forged), 401);
    }
    assert_eq!(scene.service.database().count("deliveries"), 0);
    assert_eq!(status_of(&scene, &push), 202);
}

#[test]
fn the_reply_to_a_malformed_or_oversized_body_says_what_is_wrong() {
    let scene = Scene::start();
    let assert_refused = |event: Option<&str>, body: &str, status: u16, reason: &str| {
        let message = Message {
            id: "1".into(),
            event: event.map(str::to_owned),
            body: body.to_owned(),
        };
        let reply = Request::delivery(&scene.service.url, &scene.sim.sign(&message)).send();
        assert_eq!(reply.status, status, "{reply:?}");
        assert!(reply.body.contains(reason), "{reply:?}");
    };
    let webhook = Some("pull_request");
    assert_refused(webhook, "{", 400, "not a webhook's JSON");
    assert_refused(
        webhook,
        r#"{"action": "opened"}"#,
        400,
        "lacks `pull_request`",
    );
    assert_refused(None, &" ".repeat(26 << 20), 413, "over 25 MiB");
    let database = scene.service.database();
    assert_eq!(database.count("deliveries"), 0);

    // Pub/Sub would repeat this for a week unless it is acknowledged.
    assert_refused(None, r#"{"message": {"data": "!"}}"#, 200, "not base64");
    assert_eq!(database.count("deliveries where event = 'unusable'"), 1);
    assert_eq!(database.count("graphile_worker.jobs"), 0);
}

#[test]
fn a_connection_that_was_used_stays_open_longer_than_one_that_never_was() {
    let scene = Scene::start();
    let request = "GET /healthz HTTP/1.1\r\nHost: bowsprit\r\n\r\n";
    let read_reply = |mut stream: &TcpStream| {
        let mut reply = [0; 1024];
        let length = stream.read(&mut reply).unwrap();
        String::from_utf8_lossy(&reply[..length]).into_owned()
    };
    let mut used = start_request(&scene, request);
    assert!(read_reply(&used).contains("200 OK"));
    // This read returns when the service closes the connection.
    assert_eq!(read_reply(&start_request(&scene, "")), "");
    used.write_all(request.as_bytes()).unwrap();
    assert!(read_reply(&used).contains("200 OK"));
}

/// Some systems start a process with room for only 256 open files.
fn allow_many_open_files() {
    const WANTED: u64 = 4096;
    let mut limit = getrlimit(Resource::Nofile);
    if limit.current.is_some_and(|current| current < WANTED) {
        limit.current = Some(WANTED);
        setrlimit(Resource::Nofile, limit).expect("`ulimit -Hn` is at least 4096");
    }
}

/// Ends the head of a started request. Returns `None` if the service has closed the connection.
fn finish_request(mut stream: &TcpStream) -> Option<String> {
    stream.write_all(b"\r\n").ok()?;
    BufReader::new(stream).lines().next()?.ok()
}

#[test]
fn past_the_connection_cap_a_delivery_gets_in_and_the_oldest_connections_are_closed() {
    const CAP: usize = 512;
    const EXCESS: usize = 8;
    allow_many_open_files();
    let scene = Scene::start();
    let webhook = open_pull_undelivered(&scene).webhook;
    let stalled: Vec<TcpStream> = (0..CAP + EXCESS)
        .map(|_| start_request(&scene, "GET /healthz HTTP/1.1\r\n"))
        .collect();
    assert_eq!(scene.sim.deliver(&webhook).status, 202);

    // The delivery took one more place, so one more than the excess was closed.
    for stream in &stalled[..=EXCESS] {
        assert_eq!(finish_request(stream), None, "the cap closes the oldest");
    }
    // This one is hardly younger, which shows that the timeout did not close the others.
    let status_line = finish_request(&stalled[EXCESS + 1]);
    assert_eq!(status_line.as_deref(), Some("HTTP/1.1 200 OK"));
}

#[test]
fn other_repositories_and_projects_are_ignored() {
    let scene = Scene::start();
    let other_repository = scene.sim.add_repository("example/other", Change::none());
    other_repository.open_pull("author", Change::none());
    let build_of_other_project = json!({
        "id": "1", "projectId": "another", "status": "FAILURE",
        "substitutions": {"REPO_FULL_NAME": scene.repo.name(), "_PR_NUMBER": "1"},
    });
    scene
        .sim
        .deliver(&scene.sim.pubsub(&build_of_other_project));

    let attempts = scene.sim.attempts();
    let statuses: Vec<u16> = attempts.iter().map(|attempt| attempt.status).collect();
    assert_eq!(statuses, [200, 200]);
    assert_eq!(scene.service.database().count("deliveries"), 0);
}

fn assert_accepted_and_processed(scene: &Scene, messages: &[Message]) {
    for message in messages {
        let attempt = scene.sim.deliver(message);
        assert!(
            matches!(attempt.status, 200 | 202),
            "{:?}: {}",
            message.event,
            attempt.reply
        );
    }
    scene.settle();
    let database = scene.service.database();
    assert!(database.count("deliveries") > 0);
    assert_eq!(database.count("deliveries where processed_at is null"), 0);
}

/// Each is sent as published, and again as if it were about our repository.
#[test]
fn every_published_webhook_is_accepted_and_its_job_ends() {
    let scene = Scene::start();
    let mut messages = Vec::new();
    for (event, payloads) in published::webhook_examples() {
        for mut payload in payloads {
            messages.push(scene.sim.webhook(&event, &payload));
            if payload["repository"].is_object() {
                payload["repository"]["full_name"] = scene.repo.name().into();
                payload["repository"]["id"] = 1.into();
                payload["installation"] = json!({"id": sim::INSTALLATION});
                messages.push(scene.sim.webhook(&event, &payload));
            }
        }
    }
    assert_accepted_and_processed(&scene, &messages);
}

/// A file holds a build, an operation with a build in it, or a whole push from Pub/Sub.
#[test]
#[ignore = "needs CLOUD_BUILD_EXAMPLES, a folder of real Cloud Build messages as JSON"]
fn every_real_build_is_accepted_and_stored() {
    let folder = std::env::var_os("CLOUD_BUILD_EXAMPLES").expect("CLOUD_BUILD_EXAMPLES is set");
    let scene = Scene::start();
    let mut messages = Vec::new();
    let mut build_ids = std::collections::BTreeSet::new();
    for file in std::fs::read_dir(folder).unwrap() {
        let file = file.unwrap();
        let example: Value = serde_json::from_slice(&std::fs::read(file.path()).unwrap()).unwrap();
        if example["message"].is_object() {
            messages.push(Message {
                id: file.file_name().into_string().unwrap(),
                event: None,
                body: example.to_string(),
            });
            continue;
        }
        let mut build = example
            .pointer("/metadata/build")
            .unwrap_or(&example)
            .clone();
        messages.push(scene.sim.pubsub(&build));
        build["projectId"] = sim::PROJECT.into();
        build["substitutions"]["REPO_FULL_NAME"] = scene.repo.name().into();
        messages.push(scene.sim.pubsub(&build));
        build_ids.insert(build["id"].to_string());
    }
    assert_accepted_and_processed(&scene, &messages);
    assert_eq!(
        scene.service.database().count("builds"),
        build_ids.len() as i64
    );
}

#[test]
fn a_repository_that_takes_the_old_name_of_ours_is_not_served() {
    let scene = Scene::start();
    // Any event tells the service our repository's id.
    scene.repo.set_private(false);
    scene.settle();
    scene.repo.rename("example/renamed");
    scene.settle();

    let mut message = open_pull_undelivered(&scene).webhook;
    let mut payload: Value = serde_json::from_str(&message.body).unwrap();
    payload["repository"] = json!({"id": 7, "full_name": REPOSITORY, "private": false});
    message.body = payload.to_string();
    scene.sim.deliver(&message);
    scene.settle();

    let database = scene.service.database();
    assert_eq!(database.count("pull_requests"), 0);
    assert_eq!(
        database.count("repositories where name = 'example/renamed'"),
        1
    );
}

/// The signature does not cover the delivery's id.
#[test]
fn a_command_that_is_replayed_under_a_new_id_counts_once() {
    let scene = Scene::start();
    let pull = scene.repo.open_pull("author", Change::none());
    scene.settle();
    let (_, messages) = scene.sim.intercept(|| pull.comment("author", "/rbac"));
    for id in ["first", "replayed"] {
        assert_eq!(scene.sim.deliver(&with_id(&messages[0], id)).status, 202);
        scene.settle();
    }
    assert_eq!(pull.check_runs().len(), 2);
}

#[test]
fn stalled_bodies_keep_out_neither_a_small_webhook_nor_a_large_push() {
    let scene = Scene::start();
    let Opening { webhook, push } = open_pull_undelivered(&scene);
    let padded = |message: &Message, bytes| Message {
        body: message.body.clone() + &" ".repeat(bytes),
        ..message.clone()
    };
    assert_eq!(scene.sim.deliver(&padded(&webhook, 1 << 20)).status, 202);

    let stall_before_last_byte = |length: usize| {
        let head = format!(
            "POST /webhooks/github HTTP/1.1\r\nx-hub-signature-256: sha256=00\r\ncontent-length: {length}\r\n\r\n"
        );
        start_request(&scene, &(head + &" ".repeat(length - 1)))
    };
    // These fill the memory for unverified bodies, and the disk space for large ones.
    let _small: Vec<TcpStream> = (0..40).map(|_| stall_before_last_byte(128 << 10)).collect();
    let _large: Vec<TcpStream> = (0..2).map(|_| stall_before_last_byte(25 << 20)).collect();

    assert_eq!(scene.sim.deliver(&with_id(&webhook, "small")).status, 202);
    assert_eq!(scene.sim.deliver(&padded(&push, 5 << 20)).status, 202);
}
