//! What the two webhooks accept, refuse and store.

use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

use super::harness::{REPOSITORY, Request, Scene, Setup};
use crate::sim::{self, Change, Delivery, Message, Push};
use crate::support::outside_data;

fn opening(scene: &Scene) -> Vec<Message> {
    scene
        .sim
        .intercept(|| scene.repo.open_pull("author", Change::none()))
        .1
}

fn with_header(mut delivery: Delivery, name: &'static str, value: Option<String>) -> Delivery {
    delivery.headers.retain(|(own, _)| *own != name);
    delivery.headers.extend(value.map(|value| (name, value)));
    delivery
}

fn status_of(scene: &Scene, delivery: &Delivery) -> u16 {
    Request::delivery(&scene.service.url, delivery)
        .send()
        .status
}

#[test]
fn a_bad_signature_or_oidc_token_gets_401_and_stores_nothing() {
    let scene = Scene::start();
    let messages = opening(&scene);
    let (webhook, push) = (
        scene.sim.sign(&messages[0]),
        scene.sim.sign(messages.last().unwrap()),
    );
    let mut forged = vec![
        with_header(webhook.clone(), "x-hub-signature-256", None),
        with_header(
            webhook.clone(),
            "x-hub-signature-256",
            Some(format!("sha256={}", "0".repeat(64))),
        ),
        Delivery {
            body: "not even JSON".into(),
            ..webhook.clone()
        },
        with_header(push.clone(), "authorization", None),
        with_header(
            push.clone(),
            "authorization",
            Some(format!("Bearer {}A", scene.sim.oidc_token(&json!({})))),
        ),
    ];
    for claims in [
        json!({"aud": "another"}),
        json!({"aud": null}),
        json!({"email": "stranger@example.com"}),
        json!({"email_verified": false}),
        json!({"iss": "https://example.com"}),
        json!({"exp": 1}),
    ] {
        forged.push(with_header(
            push.clone(),
            "authorization",
            Some(format!("Bearer {}", scene.sim.oidc_token(&claims))),
        ));
    }
    for delivery in &forged {
        assert_eq!(status_of(&scene, delivery), 401, "{:?}", delivery.headers);
    }
    assert_eq!(scene.service.database().count("deliveries"), 0);
    assert_eq!(
        [status_of(&scene, &webhook), status_of(&scene, &push)],
        [202, 202]
    );
}

#[test]
fn a_wrong_shared_token_gets_401() {
    let scene = Setup {
        push: Push::Token,
        ..Setup::default()
    }
    .start();
    let push = scene.sim.sign(opening(&scene).last().unwrap());
    for path in [
        "/webhooks/cloud-build",
        "/webhooks/cloud-build?token=",
        "/webhooks/cloud-build?token=guess",
    ] {
        assert_eq!(
            status_of(
                &scene,
                &Delivery {
                    path: path.into(),
                    ..push.clone()
                }
            ),
            401
        );
    }
    assert_eq!(scene.service.database().count("deliveries"), 0);
    assert_eq!(status_of(&scene, &push), 202);
}

#[test]
fn a_malformed_or_oversized_body_is_told_why() {
    let scene = Scene::start();
    for (event, body, status, why) in [
        (
            Some("pull_request"),
            "{".to_owned(),
            400,
            "not a webhook's JSON",
        ),
        (
            Some("pull_request"),
            r#"{"action": "opened"}"#.to_owned(),
            400,
            "lacks `pull_request`",
        ),
        (
            None,
            r#"{"message": {"data": "!"}}"#.to_owned(),
            400,
            "not base64",
        ),
        (None, " ".repeat(26 << 20), 413, "over 25 MiB"),
    ] {
        let message = Message {
            id: "1".into(),
            event: event.map(str::to_owned),
            body,
        };
        let reply = Request::delivery(&scene.service.url, &scene.sim.sign(&message)).send();
        assert!(
            reply.status == status && reply.body.contains(why),
            "{reply:?}"
        );
    }
    assert_eq!(scene.service.database().count("deliveries"), 0);
}

#[test]
fn clients_that_hold_connections_open_do_not_keep_a_delivery_out() {
    let scene = Scene::start();
    let address = scene.service.url.trim_start_matches("http://");
    let mut idlers = Vec::new();
    for _ in 0..520 {
        // A system that allows this process too few files cannot show the limit.
        let Ok(mut stream) = TcpStream::connect(address) else {
            return eprintln!("skipped: too few open files");
        };
        stream
            .write_all(b"POST /webhooks/github HTTP/1.1\r\n")
            .unwrap();
        idlers.push(stream);
    }
    assert_eq!(scene.sim.deliver(&opening(&scene)[0]).status, 202);
    assert_eq!(
        idlers[0].read(&mut [0]).unwrap_or(0),
        0,
        "the oldest was dropped"
    );
}

#[test]
fn other_repositories_and_projects_are_ignored() {
    let scene = Scene::start();
    scene
        .sim
        .add_repository("example/other", Change::none())
        .open_pull("author", Change::none());
    let elsewhere = json!({"id": "1", "projectId": "another", "status": "FAILURE",
                           "substitutions": {"REPO_FULL_NAME": scene.repo.name(), "_PR_NUMBER": "1"}});
    scene.sim.deliver(&scene.sim.pubsub(&elsewhere));
    assert_eq!(
        scene
            .sim
            .attempts()
            .iter()
            .map(|attempt| attempt.status)
            .collect::<Vec<_>>(),
        [200, 200]
    );
    assert_eq!(scene.service.database().count("deliveries"), 0);
}

#[test]
fn every_published_example_is_accepted_and_its_job_ends() {
    let (Some(webhooks), Some(builds)) = (
        outside_data("github/webhooks"),
        outside_data("cloud-build/builds"),
    ) else {
        return;
    };
    let examples = |directory| {
        std::fs::read_dir(directory).unwrap().map(|file| {
            let path = file.unwrap().path();
            let json: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
            (path.file_stem().unwrap().to_str().unwrap().to_owned(), json)
        })
    };
    let scene = Scene::start();
    let mut messages = Vec::new();
    for (event, payloads) in examples(webhooks) {
        for mut payload in payloads.as_array().unwrap().clone() {
            messages.push(scene.sim.webhook(&event, &payload));
            if payload["repository"].is_object() {
                payload["repository"]["full_name"] = scene.repo.name().into();
                payload["repository"]["id"] = 1.into();
                payload["installation"] = json!({"id": sim::INSTALLATION});
                messages.push(scene.sim.webhook(&event, &payload));
            }
        }
    }
    for (name, example) in examples(builds) {
        if example["message"].is_object() {
            messages.push(Message {
                id: name,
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
    }
    for message in &messages {
        let attempt = scene.sim.deliver(message);
        assert!(
            matches!(attempt.status, 200 | 202),
            "{:?}: {}",
            message.event,
            attempt.reply
        );
    }
    scene.settle();
    assert_eq!(
        scene
            .service
            .database()
            .count("deliveries where processed_at is null"),
        0
    );
    assert!(scene.service.database().count("builds") >= 7);
}

#[test]
fn a_repository_that_takes_the_old_name_of_ours_is_not_served() {
    let scene = Scene::start();
    scene.repo.set_private(false);
    scene.settle();
    scene.repo.rename("example/renamed");
    scene.settle();
    let mut message = opening(&scene).remove(0);
    let mut payload: Value = serde_json::from_str(&message.body).unwrap();
    payload["repository"] = json!({"id": 7, "full_name": REPOSITORY, "private": false});
    message.body = payload.to_string();
    scene.sim.deliver(&message);
    scene.settle();
    assert_eq!(scene.service.database().count("pull_requests"), 0);
    assert_eq!(
        scene
            .service
            .database()
            .count("repositories where name = 'example/renamed'"),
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
        assert_eq!(
            scene
                .sim
                .deliver(&Message {
                    id: id.into(),
                    ..messages[0].clone()
                })
                .status,
            202
        );
        scene.settle();
    }
    assert_eq!(pull.check_runs().len(), 2);
}

#[test]
fn bodies_that_stall_take_no_room_from_a_small_webhook_or_a_large_push() {
    let scene = Scene::start();
    let messages = opening(&scene);
    let padded = |message: &Message, bytes| Message {
        body: message.body.clone() + &" ".repeat(bytes),
        ..message.clone()
    };
    assert_eq!(
        scene.sim.deliver(&padded(&messages[0], 1 << 20)).status,
        202
    );

    // Together they fill the memory for unproven bodies, and the room for large ones.
    let stall = |length: usize| {
        let mut stream =
            TcpStream::connect(scene.service.url.trim_start_matches("http://")).unwrap();
        let head = format!(
            "POST /webhooks/github HTTP/1.1\r\nx-hub-signature-256: sha256=00\r\ncontent-length: {length}\r\n\r\n"
        );
        stream
            .write_all((head + &" ".repeat(length - 1)).as_bytes())
            .unwrap();
        stream
    };
    let _stalled: Vec<_> = [128 << 10; 40]
        .into_iter()
        .chain([25 << 20; 2])
        .map(stall)
        .collect();
    assert_eq!(
        scene
            .sim
            .deliver(&Message {
                id: "small".into(),
                ..messages[0].clone()
            })
            .status,
        202
    );
    assert_eq!(
        scene
            .sim
            .deliver(&padded(messages.last().unwrap(), 5 << 20))
            .status,
        202
    );
}
