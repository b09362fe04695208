//! The point that every write to GitHub or Cloud Build passes, where shadow mode holds it back.

use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result};
use futures_util::future::BoxFuture;
use reqwest::{Method, Response};
use serde_json::Value;

/// A call that would change something.
pub struct Write<'a> {
    pub target: Target<'a>,
    pub method: &'a Method,
    pub path: &'a str,
    pub body: &'a Value,
}

#[derive(Clone, Copy)]
pub enum Target<'a> {
    /// A repository on GitHub, as `OWNER/NAME`.
    Repository(&'a str),
    /// The App itself, about the repository with this id on GitHub, if about any.
    App(Option<i64>),
    /// A Google Cloud project.
    Project(&'a str),
}

pub trait Keeper: Send + Sync {
    /// `None` lets the write through. Otherwise it was recorded under this id, and must not be sent.
    fn withhold<'a>(&'a self, write: &'a Write<'a>) -> BoxFuture<'a, Result<Option<i64>>>;
}

/// Shut until it has a keeper, so that a client which was made to read cannot write.
#[derive(Default)]
pub struct Gate(OnceLock<Arc<dyn Keeper>>);

impl Gate {
    pub fn appoint(&self, keeper: Arc<dyn Keeper>) {
        self.0.get_or_init(|| keeper);
    }

    pub async fn withhold(&self, write: &Write<'_>) -> Result<Option<i64>> {
        self.0
            .get()
            .context("this client may only read")?
            .withhold(write)
            .await
    }
}

/// What a withheld write's caller gets in place of the service's reply.
pub fn stand_in(body: &Value) -> Response {
    hyper::Response::new(body.to_string()).into()
}
