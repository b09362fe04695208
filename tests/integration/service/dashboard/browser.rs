//! Headless Chromium, driven through chromedriver.

use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use fantoccini::elements::Element;
use fantoccini::wd::{WebDriverCompatibleCommand, WindowHandle};
use fantoccini::{Client, ClientBuilder, Locator};
use hyper_util::client::legacy::connect::HttpConnector;
use rustix::process::{Pid, Signal, geteuid, kill_process_group};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::super::harness::block_on;
use super::captures;

const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
                     --disable-component-update --disable-sync --force-prefers-reduced-motion \
                     --hide-scrollbars --window-size=1280,900";
const ELEMENT_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Desktop,
    WithoutScripts,
}

pub struct Browser {
    client: Client,
    _driver: Driver,
    _profile: TempDir,
}

/// chromedriver. Its browser is in the same process group, so one signal ends both.
struct Driver(Child);

impl Drop for Driver {
    fn drop(&mut self) {
        let _ = kill_process_group(Pid::from_child(&self.0), Signal::KILL);
        let _ = self.0.wait();
    }
}

impl Browser {
    pub fn start(kind: Kind) -> Self {
        let profile = TempDir::new().unwrap();
        let mut command = Command::new("chromedriver");
        command
            .arg("--port=0")
            .env("TMPDIR", profile.path())
            .process_group(0)
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut driver = Driver(
            command
                .spawn()
                .expect("chromedriver must be on the PATH; `make test` installs it"),
        );
        let mut lines = BufReader::new(driver.0.stdout.as_mut().unwrap()).lines();
        let port = lines
            .find_map(|line| captures(r"successfully on port (\d+)", &line.unwrap()).pop())
            .unwrap();

        let mut args: Vec<_> = FLAGS.split_whitespace().map(str::to_owned).collect();
        args.push(format!(
            "--user-data-dir={}",
            profile.path().join("data").display()
        ));
        if geteuid().is_root() {
            args.push("--no-sandbox".to_owned());
        }
        let mut options = json!({"args": args});
        if kind == Kind::WithoutScripts {
            options["prefs"] = json!({"profile.managed_default_content_settings.javascript": 2});
        }
        let mut builder = ClientBuilder::new(HttpConnector::new());
        builder.capabilities(
            [("goog:chromeOptions".to_owned(), options)]
                .into_iter()
                .collect(),
        );
        let client = block_on(builder.connect(&format!("http://127.0.0.1:{port}"))).unwrap();
        Self {
            client,
            _driver: driver,
            _profile: profile,
        }
    }

    pub fn open(&self, url: &str) {
        block_on(self.client.goto(url)).unwrap();
    }

    pub fn current_tab(&self) -> WindowHandle {
        block_on(self.client.window()).unwrap()
    }

    /// Opens a page in a new tab, and switches to it.
    pub fn open_tab(&self, url: &str) -> WindowHandle {
        let tab = block_on(self.client.new_window(true)).unwrap().handle;
        self.switch_to(&tab);
        self.open(url);
        tab
    }

    pub fn switch_to(&self, tab: &WindowHandle) {
        block_on(self.client.switch_to_window(tab.clone())).unwrap();
    }

    pub fn url(&self) -> String {
        block_on(self.client.current_url()).unwrap().into()
    }

    /// Waits for an element. A selector that starts with a slash is XPath, and any other is CSS.
    #[track_caller]
    pub fn find(&self, selector: &str) -> Element {
        let locator = if selector.starts_with('/') {
            Locator::XPath(selector)
        } else {
            Locator::Css(selector)
        };
        let found = block_on(
            self.client
                .wait()
                .every(Duration::from_millis(50))
                .at_most(ELEMENT_TIMEOUT)
                .for_element(locator),
        );
        found.unwrap_or_else(|error| {
            panic!(
                "no {selector} at {}: {error}\n{}",
                self.url(),
                self.texts("body")[0]
            )
        })
    }

    #[track_caller]
    pub fn click(&self, selector: &str) {
        block_on(self.find(selector).click()).unwrap();
    }

    #[track_caller]
    pub fn press(&self, selector: &str, keys: &str) {
        block_on(self.find(selector).send_keys(keys)).unwrap();
    }

    /// The visible text of each element that matches.
    pub fn texts(&self, css: &str) -> Vec<String> {
        let script = format!(
            "return [...document.querySelectorAll({})].map(element => element.innerText)",
            json!(css)
        );
        serde_json::from_value(self.run(&script)).unwrap()
    }

    /// Checks the open page's contrast, names and width: light, dark, and on a phone. If the variable
    /// `SCREENSHOTS` names a directory, it saves a picture of each there.
    #[track_caller]
    pub fn audit(&self, name: &str) {
        for (scheme, width) in [("dark", 360), ("dark", 1280), ("light", 1280)] {
            let media = json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]});
            self.devtools("Emulation.setEmulatedMedia", media);
            let size =
                json!({"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false});
            self.devtools("Emulation.setDeviceMetricsOverride", size);
            let file = format!("{}-{scheme}-{width}.png", name.replace('/', "_"));
            self.save_screenshot(&file);
            let is_dark = self.run("return matchMedia('(prefers-color-scheme: dark)').matches");
            assert_eq!(is_dark, scheme == "dark");
            assert_eq!(self.run(include_str!("audit.js")), json!([]), "{file}");
        }
    }

    fn save_screenshot(&self, file: &str) {
        let Some(directory) = std::env::var_os("SCREENSHOTS") else {
            return;
        };
        let picture = self.devtools(
            "Page.captureScreenshot",
            json!({"captureBeyondViewport": true}),
        );
        let bytes = BASE64_STANDARD.decode(picture["data"].as_str().unwrap());
        std::fs::write(std::path::Path::new(&directory).join(file), bytes.unwrap()).unwrap();
    }

    fn devtools(&self, method: &str, parameters: Value) -> Value {
        let command = DevToolsCommand(json!({"cmd": method, "params": parameters}));
        block_on(self.client.issue_cmd(command)).unwrap()
    }

    pub fn run(&self, script: &str) -> Value {
        block_on(self.client.execute(script, Vec::new())).unwrap()
    }
}

/// A command of Chromium's own protocol, which chromedriver passes on.
#[derive(Debug)]
struct DevToolsCommand(Value);

impl WebDriverCompatibleCommand for DevToolsCommand {
    fn endpoint(
        &self,
        base: &url::Url,
        session: Option<&str>,
    ) -> Result<url::Url, url::ParseError> {
        base.join(&format!("session/{}/goog/cdp/execute", session.unwrap()))
    }

    fn method_and_body(&self, _: &url::Url) -> (http::Method, Option<String>) {
        (http::Method::POST, Some(self.0.to_string()))
    }
}
