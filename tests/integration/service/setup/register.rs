//! `bowsprit setup`, with the test acting as the browser.

use std::io::{BufRead, BufReader, Read};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use super::super::harness::{Postgres, REPOSITORY, Reply, Request, Service};
use crate::sim::{self, Fault, Sim};
use crate::support::Run;

/// A config with no credentials, for a service that has not started.
pub fn unregistered(sim: &Sim, repository: &str) -> Service {
    let url = sim.url();
    let config = format!(
        "[github] # the simulator\napi_url = '{url}/api/v3'\nweb_url = '{url}'\n\
         [[repository]]\nname = '{REPOSITORY}'\n{repository}"
    );
    Service::prepare(&config, Some(Postgres::shared().new_database()))
}

/// A running `bowsprit setup`, and the page that it printed.
pub struct Flow {
    process: Child,
    output: BufReader<ChildStdout>,
    address: String,
    page: String,
}

impl Flow {
    pub fn start(service: &Service) -> Self {
        let mut process = service
            .command("setup")
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut output = BufReader::new(process.stdout.take().unwrap());
        let line = output
            .by_ref()
            .lines()
            .map(Result::unwrap)
            .find(|line| line.contains("http://"));
        let address = line.expect("an address").trim().to_owned();
        let page = Request::get(&address).send().body;
        Self {
            process,
            output,
            address,
            page,
        }
    }

    fn attribute(&self, name: &str) -> String {
        let (_, rest) = self.page.split_once(&format!(" {name}=\"")).unwrap();
        rest.split('"')
            .next()
            .unwrap()
            .replace("&quot;", "\"")
            .replace("&amp;", "&")
    }

    fn manifest(&self) -> Value {
        serde_json::from_str(&self.attribute("value")).unwrap()
    }

    /// Presses the first button, and returns the address that GitHub sends the browser back to.
    fn submit(&self) -> String {
        let mut form = url::form_urlencoded::Serializer::new(String::new());
        let request = Request::post(
            &self.attribute("action"),
            form.append_pair("manifest", &self.attribute("value"))
                .finish(),
        );
        location(
            &request
                .header("content-type", "application/x-www-form-urlencoded")
                .send(),
        )
    }

    /// Finishes the registration, and returns what `setup` printed.
    pub fn complete(mut self) -> String {
        assert!(
            location(&Request::get(&self.submit()).send())
                .ends_with("/apps/bowsprit/installations/new")
        );
        let mut printed = String::new();
        self.output.read_to_string(&mut printed).unwrap();
        assert!(self.process.wait().unwrap().success());
        printed
    }
}

impl Drop for Flow {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

fn location(reply: &Reply) -> String {
    reply
        .headers
        .get("location")
        .unwrap_or_else(|| panic!("{reply:?}"))
        .to_str()
        .unwrap()
        .to_owned()
}

#[test]
fn the_app_asks_for_no_more_than_it_needs_and_its_secrets_stay_private() {
    let sim = Sim::start();
    let service = unregistered(&sim, "");
    let flow = Flow::start(&service);
    assert!(
        flow.attribute("action")
            .contains("/organizations/example/settings/apps/new?state=")
    );
    let manifest = flow.manifest();
    assert_eq!(
        manifest["hook_attributes"]["url"],
        format!("{}/webhooks/github", service.url)
    );
    assert_eq!(manifest["public"], false);
    assert_eq!(
        manifest["default_permissions"],
        json!({"checks": "write", "contents": "read", "issues": "read", "merge_queues": "read", "metadata": "read", "pull_requests": "write"})
    );
    assert_eq!(
        manifest["default_events"],
        json!([
            "check_run",
            "check_suite",
            "issue_comment",
            "merge_group",
            "pull_request",
            "push",
            "repository"
        ])
    );

    let printed = flow.complete();
    assert!(printed.contains("members, can sign in"), "{printed}");
    let config = std::fs::read_to_string(service.config_path()).unwrap();
    assert!(
        config.contains("[github] # the simulator\napp_id = 4242\n"),
        "{config}"
    );
    for secret in [sim::WEBHOOK_SECRET, sim::CLIENT_SECRET, "PRIVATE KEY"] {
        assert!(!printed.contains(secret) && !config.contains(secret));
    }
    for file in ["private_key", "webhook_secret", "client_secret"] {
        let path = service.config_path().with_file_name("secrets").join(file);
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }

    let again: Run = service.command("setup").output().unwrap().into();
    assert!(
        again.code == 2 && again.stderr.contains("there is an App already"),
        "{again:?}"
    );
}

#[test]
fn a_wrong_state_is_refused_and_a_failed_exchange_can_be_repeated() {
    let sim = Sim::start();
    let service = unregistered(&sim, "");
    let flow = Flow::start(&service);
    let (start, state) = flow.address.split_once("?state=").unwrap();
    let back = flow.submit();
    for address in [
        start.to_owned(),
        back.replace(state, ""),
        back.replace(state, "guess"),
    ] {
        assert_eq!(Request::get(&address).send().status, 403);
    }
    assert!(
        sim.calls()
            .iter()
            .all(|call| !call.path.ends_with("/conversions"))
    );

    sim.fail("/conversions", 1, Fault::Status(502));
    assert!(Request::get(&back).send().body.contains("Reload this page"));
    assert_eq!(Request::get(&back).send().status, 303);
}

#[test]
fn an_existing_secret_file_stops_setup_before_it_calls_github() {
    let sim = Sim::start();
    let service = unregistered(&sim, "");
    let key = service
        .config_path()
        .with_file_name("secrets")
        .join("private_key");
    std::fs::create_dir(key.parent().unwrap()).unwrap();
    std::fs::write(&key, "another App's").unwrap();
    let run: Run = service.command("setup").output().unwrap().into();
    assert!(
        run.code == 2 && run.stderr.contains("private_key exists"),
        "{run:?}"
    );
    assert_eq!(std::fs::read_to_string(key).unwrap(), "another App's");
}
