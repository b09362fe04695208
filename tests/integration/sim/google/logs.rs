//! Build logs, in Cloud Storage and in Cloud Logging.

use serde_json::{Value, json};

use super::page;
use crate::sim::PROJECT;
use crate::sim::http::{Handled, Reply, Request};
use crate::sim::world::World;

pub fn from_storage(world: &World, request: &Request, bucket: &str, object: &str) -> Handled {
    // Only a project's viewers may read the bucket that Google provides.
    if bucket.ends_with(".cloudbuild-logs.googleusercontent.com") {
        let xml = "<?xml version='1.0' encoding='UTF-8'?><Error><Code>AccessDenied</Code>\
                   <Message>Access denied.</Message></Error>";
        return Err(Reply::bytes(403, xml.as_bytes()));
    }
    let bucket = format!("gs://{bucket}");
    let id = object.trim_start_matches("log-").trim_end_matches(".txt");
    let build = world
        .builds
        .iter()
        .find(|build| build.json["id"] == id && build.json["logsBucket"] == bucket);
    let log = build.ok_or_else(Reply::not_found)?.log.as_bytes();
    if let Some(tail) = request.header("range").strip_prefix("bytes=-")
        && let Ok(length) = tail.parse()
    {
        return Ok(Reply::bytes(206, &log[log.len().saturating_sub(length)..]));
    }
    Ok(Reply::bytes(200, log))
}

pub fn from_logging(world: &World, request: &Request) -> Handled {
    if request.body["resourceNames"] != json!([format!("projects/{PROJECT}")]) {
        return Err(Reply::error(403, "Permission denied for all log views"));
    }
    let filter = request.field("filter");
    if !filter.contains(&format!("logName=\"projects/{PROJECT}/logs/cloudbuild\"")) {
        return Err(Reply::violation(400, "this query would search every log"));
    }
    let build = world
        .builds
        .iter()
        .find(|build| filter.contains(&format!("resource.labels.build_id={}", build.json["id"])));
    let mut entries: Vec<Value> = match build {
        Some(build) => build.log.lines().map(log_entry).collect(),
        None => Vec::new(),
    };
    if request.field("orderBy") == "timestamp desc" {
        entries.reverse();
    }
    let entries: Vec<&Value> = entries.iter().collect();
    let size = request.body["pageSize"].as_u64().unwrap_or(50).min(1000) as usize;
    let body = page("entries", &entries, size, request.field("pageToken"));
    Ok(Reply::json(200, body))
}

fn log_entry(line: &str) -> Value {
    let step = match line.split_once(": ") {
        Some((step, _text)) if step.starts_with("Step #") => step,
        _ => "MAIN",
    };
    json!({"textPayload": line, "labels": {"build_step": step}})
}
