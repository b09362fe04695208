//! Blocking HTTP requests that follow no redirect.

use std::sync::LazyLock;
use std::time::Duration;

use reqwest::header::HeaderMap;
use reqwest::{Client, Method, RequestBuilder};
use serde_json::Value;

use super::block_on;
use crate::sim::Delivery;

static CLIENT: LazyLock<Client> = LazyLock::new(|| {
    let builder = Client::builder()
        .no_proxy()
        .tls_certs_only([])
        .timeout(Duration::from_secs(60));
    builder
        .redirect(reqwest::redirect::Policy::none())
        .build()
        .unwrap()
});

pub struct Request(RequestBuilder);

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: String,
}

impl Request {
    pub fn get(url: &str) -> Self {
        Self(CLIENT.request(Method::GET, url))
    }

    pub fn post(url: &str, body: impl Into<Vec<u8>>) -> Self {
        Self(CLIENT.request(Method::POST, url).body(body.into()))
    }

    pub fn put(url: &str) -> Self {
        Self(CLIENT.request(Method::PUT, url))
    }

    /// A signed delivery, for the service at `url`.
    pub fn delivery(url: &str, delivery: &Delivery) -> Self {
        let mut request = Self::post(&format!("{url}{}", delivery.path), delivery.body.as_str());
        for (name, value) in &delivery.headers {
            request = request.header(name, value);
        }
        request
    }

    pub fn header(self, name: &str, value: &str) -> Self {
        Self(self.0.header(name, value))
    }

    pub fn try_send(self) -> reqwest::Result<Reply> {
        block_on(async {
            let response = self.0.send().await?;
            let (status, headers) = (response.status().as_u16(), response.headers().clone());
            Ok(Reply {
                status,
                headers,
                body: response.text().await?,
            })
        })
    }

    #[track_caller]
    pub fn send(self) -> Reply {
        self.try_send().unwrap()
    }
}

impl Reply {
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}
