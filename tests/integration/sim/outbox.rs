//! Deliveries to the service: GitHub's webhooks and Pub/Sub's pushes, one at a time.

use std::time::{Duration, Instant};

use aws_lc_rs::hmac;
use base64::prelude::{BASE64_STANDARD, Engine};
use chrono::{DateTime, Utc};
use serde_json::{Value, json};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use super::world::World;
use super::{
    PROJECT, PUSH_ACCOUNT, PUSH_AUDIENCE, PUSH_TOKEN, Push, SharedWorld, Sim, WEBHOOK_SECRET, keys,
};

/// Pub/Sub repeats a push until it is acknowledged; GitHub never repeats a webhook.
const PUSH_ATTEMPTS: u32 = 240;
const PUSH_PAUSE: Duration = Duration::from_millis(500);

#[derive(Clone, Debug)]
pub struct Message {
    /// `X-GitHub-Delivery`, or Pub/Sub's `messageId`.
    pub id: String,
    /// `X-GitHub-Event`; `None` for a push from Pub/Sub.
    pub event: Option<String>,
    pub body: String,
}

/// A message as an HTTP POST, signed.
#[derive(Clone, Debug)]
pub struct Delivery {
    pub path: String,
    pub headers: Vec<(&'static str, String)>,
    pub body: String,
}

#[derive(Clone, Debug)]
pub struct Attempt {
    pub message: Message,
    /// 0 when the service could not be reached.
    pub status: u16,
    pub reply: String,
    pub at: DateTime<Utc>,
}

pub enum Job {
    Deliver { message: Message, attempt: u32 },
    Flush(std::sync::mpsc::Sender<()>),
}

pub struct Outbox {
    queue: UnboundedSender<Job>,
    targets: Vec<String>,
    held: Option<Vec<Message>>,
    oidc_token: Option<CachedToken>,
    pub attempts: Vec<Attempt>,
}

/// Signing is slow, so one token serves many pushes.
struct CachedToken {
    token: String,
    renew_at: Instant,
}

impl Outbox {
    pub fn new() -> (Self, UnboundedReceiver<Job>) {
        let (queue, jobs) = unbounded_channel();
        (
            Self {
                queue,
                targets: Vec::new(),
                held: None,
                oidc_token: None,
                attempts: Vec::new(),
            },
            jobs,
        )
    }

    pub fn post(&mut self, message: Message) {
        match &mut self.held {
            Some(held) => held.push(message),
            None => self.send(message),
        }
    }

    fn send(&self, message: Message) {
        _ = self.queue.send(Job::Deliver {
            message,
            attempt: 1,
        });
    }

    fn current_oidc_token(&mut self) -> String {
        if let Some(cached) = &self.oidc_token
            && Instant::now() < cached.renew_at
        {
            return cached.token.clone();
        }
        let token = oidc_token(&json!({}));
        self.oidc_token = Some(CachedToken {
            token: token.clone(),
            renew_at: Instant::now() + Duration::from_mins(30),
        });
        token
    }

    /// The replicas take turns.
    fn next_target(&self) -> Option<String> {
        if self.targets.is_empty() {
            return None;
        }
        Some(self.targets[self.attempts.len() % self.targets.len()].clone())
    }
}

impl World {
    pub fn webhook(&mut self, event: &str, payload: &Value) -> Message {
        Message {
            id: self.next_uuid(),
            event: Some(event.to_owned()),
            body: payload.to_string(),
        }
    }

    pub fn pubsub(&mut self, build: &Value) -> Message {
        let (id, now) = (self.next_id().to_string(), Utc::now());
        let message = json!({
            "data": BASE64_STANDARD.encode(build.to_string()),
            "attributes": {"buildId": build["id"], "status": build["status"]},
            "messageId": id, "message_id": id, "publishTime": now, "publish_time": now,
        });
        let body = json!({"message": message, "subscription": format!("projects/{PROJECT}/subscriptions/bowsprit")});
        Message {
            id,
            event: None,
            body: body.to_string(),
        }
    }

    fn sign(&mut self, message: &Message) -> Delivery {
        let mut headers = vec![("content-type", "application/json".to_owned())];
        let path = match (&message.event, self.push) {
            (Some(event), _) => {
                let key = hmac::Key::new(hmac::HMAC_SHA256, WEBHOOK_SECRET.as_bytes());
                let signature = format!(
                    "sha256={}",
                    hex::encode(hmac::sign(&key, message.body.as_bytes()))
                );
                headers.push(("x-hub-signature-256", signature));
                headers.extend([
                    ("x-github-event", event.clone()),
                    ("x-github-delivery", message.id.clone()),
                ]);
                "/webhooks/github".to_owned()
            }
            (None, Push::Token) => format!("/webhooks/cloud-build?token={PUSH_TOKEN}"),
            (None, Push::Oidc) => {
                let token = self.outbox.current_oidc_token();
                headers.push(("authorization", format!("Bearer {token}")));
                "/webhooks/cloud-build".to_owned()
            }
        };
        Delivery {
            path,
            headers,
            body: message.body.clone(),
        }
    }
}

fn oidc_token(overrides: &Value) -> String {
    let now = Utc::now().timestamp();
    let mut claims = json!({
        "iss": "https://accounts.google.com", "aud": PUSH_AUDIENCE, "sub": "1",
        "email": PUSH_ACCOUNT, "email_verified": true, "iat": now, "exp": now + 3600,
    });
    claims
        .as_object_mut()
        .unwrap()
        .extend(overrides.as_object().unwrap().clone());
    keys::GOOGLE.sign(&claims)
}

pub(super) async fn deliver_queued(mut jobs: UnboundedReceiver<Job>, world: SharedWorld) {
    let client = reqwest::Client::builder()
        .no_proxy()
        .tls_certs_only([])
        .timeout(Duration::from_secs(30))
        .build()
        .unwrap();
    while let Some(job) = jobs.recv().await {
        match job {
            Job::Flush(done) => _ = done.send(()),
            Job::Deliver { message, attempt } => deliver(&client, &world, message, attempt).await,
        }
    }
}

async fn deliver(client: &reqwest::Client, world: &SharedWorld, message: Message, attempt: u32) {
    let Some(target) = world.lock().outbox.next_target() else {
        return;
    };
    let delivery = world.lock().sign(&message);
    let mut request = client.post(target + &delivery.path).body(delivery.body);
    for (name, value) in delivery.headers {
        request = request.header(name, value);
    }
    let (status, reply) = match request.send().await {
        Ok(response) => (
            response.status().as_u16(),
            response.text().await.unwrap_or_default(),
        ),
        Err(error) => (0, error.to_string()),
    };
    let outbox = &mut world.lock().outbox;
    let is_from_pubsub = message.event.is_none();
    let is_acknowledged = matches!(status, 200..=202 | 204);
    if is_from_pubsub && !is_acknowledged && attempt < PUSH_ATTEMPTS {
        let queue = outbox.queue.clone();
        let message = message.clone();
        tokio::spawn(async move {
            tokio::time::sleep(PUSH_PAUSE).await;
            _ = queue.send(Job::Deliver {
                message,
                attempt: attempt + 1,
            });
        });
    }
    outbox.attempts.push(Attempt {
        message,
        status,
        reply,
        at: Utc::now(),
    });
}

impl Sim {
    /// Sends deliveries to the service at `url`. Until this is called, they are dropped.
    pub fn deliver_to(&self, url: &str) {
        self.deliver_to_replicas(&[url]);
    }

    /// Sends deliveries to each of `urls` in turn.
    pub fn deliver_to_replicas(&self, urls: &[&str]) {
        self.world.lock().outbox.targets = urls
            .iter()
            .map(|url| url.trim_end_matches('/').to_owned())
            .collect();
    }

    /// Runs `actions`, and returns the messages that they caused instead of delivering them.
    pub fn intercept<T>(&self, actions: impl FnOnce() -> T) -> (T, Vec<Message>) {
        self.hold();
        let result = actions();
        (result, self.take_held())
    }

    /// Keeps messages back until [`Self::take_held`].
    pub fn hold(&self) {
        self.world.lock().outbox.held.get_or_insert_default();
    }

    /// Stops holding. Drop, repeat or reorder the messages, and [`Self::deliver`] them.
    pub fn take_held(&self) -> Vec<Message> {
        self.world.lock().outbox.held.take().unwrap_or_default()
    }

    /// Delivers a message, even while others are held, and returns the service's answer.
    pub fn deliver(&self, message: &Message) -> Attempt {
        self.act(|world| world.outbox.send(message.clone()));
        let world = self.world.lock();
        let attempt = world
            .outbox
            .attempts
            .iter()
            .rfind(|attempt| attempt.message.id == message.id);
        attempt.expect("deliver_to was called").clone()
    }

    /// Records that a webhook never got through, so that GitHub lists it as failed.
    pub fn lose(&self, message: &Message) {
        let attempt = Attempt {
            message: message.clone(),
            status: 0,
            reply: String::new(),
            at: Utc::now(),
        };
        self.world.lock().outbox.attempts.push(attempt);
    }

    /// Waits until every message so far has had one attempt.
    pub fn flush(&self) {
        let (done, wait) = std::sync::mpsc::channel();
        _ = self.world.lock().outbox.queue.send(Job::Flush(done));
        wait.recv().unwrap();
    }

    pub fn attempts(&self) -> Vec<Attempt> {
        self.world.lock().outbox.attempts.clone()
    }

    /// A webhook with any payload.
    pub fn webhook(&self, event: &str, payload: &Value) -> Message {
        self.world.lock().webhook(event, payload)
    }

    /// A push of any build.
    pub fn pubsub(&self, build: &Value) -> Message {
        self.world.lock().pubsub(build)
    }

    /// The HTTP request for `message`, for a test that sends it itself.
    pub fn sign(&self, message: &Message) -> Delivery {
        self.world.lock().sign(message)
    }

    /// Pub/Sub's token, with some claims replaced.
    pub fn oidc_token(&self, overrides: &Value) -> String {
        oidc_token(overrides)
    }
}
