//! Build logs, in Cloud Storage and in Cloud Logging.

use serde_json::{Value, json};

use super::super::PROJECT;
use super::super::http::{Handled, Reply, Request};
use super::super::world::World;
use super::page;

pub fn stored(world: &World, request: &Request, bucket: &str, object: &str) -> Handled {
    let (bucket, id) = (
        format!("gs://{bucket}"),
        object.trim_start_matches("log-").trim_end_matches(".txt"),
    );
    let build = world
        .builds
        .iter()
        .find(|build| build.json["id"] == id && build.json["logsBucket"] == bucket);
    let log = build.ok_or_else(Reply::not_found)?.log.as_bytes();
    Ok(
        match request
            .header("range")
            .strip_prefix("bytes=-")
            .and_then(|length| length.parse().ok())
        {
            Some(length) => Reply::bytes(206, &log[log.len().saturating_sub(length)..]),
            None => Reply::bytes(200, log),
        },
    )
}

pub fn logged(world: &World, request: &Request) -> Handled {
    if request.body["resourceNames"] != json!([format!("projects/{PROJECT}")]) {
        return Err(Reply::error(403, "Permission denied for all log views"));
    }
    let filter = request.field("filter");
    let build = world
        .builds
        .iter()
        .find(|build| filter.contains(&format!("resource.labels.build_id={}", build.json["id"])));
    let entry = |line: &str| {
        let step = line
            .split_once(": ")
            .filter(|_| line.starts_with("Step #"))
            .map_or("MAIN", |(step, _)| step);
        json!({"textPayload": line, "labels": {"build_step": step}})
    };
    let mut entries: Vec<Value> = build
        .iter()
        .flat_map(|build| build.log.lines())
        .map(entry)
        .collect();
    if request.field("orderBy") == "timestamp desc" {
        entries.reverse();
    }
    let size = request.body["pageSize"].as_u64().unwrap_or(50).min(1000) as usize;
    Ok(Reply::json(
        200,
        page(
            "entries",
            &entries.iter().collect::<Vec<_>>(),
            size,
            request.field("pageToken"),
        ),
    ))
}
