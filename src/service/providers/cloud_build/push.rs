//! The body of a Pub/Sub push.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use serde::Deserialize;

use super::Build;

#[derive(Debug, thiserror::Error)]
pub enum Malformed {
    #[error("the body is not a Pub/Sub push: {0}")]
    Envelope(serde_json::Error),
    #[error("`message.data` is not base64: {0}")]
    Encoding(#[from] base64::DecodeError),
    #[error("the message is not a Cloud Build build: {0}")]
    Build(serde_json::Error),
    #[error("the message is not a Cloud Build build: it has no `id`")]
    NoId,
}

#[derive(Deserialize)]
struct Envelope {
    message: Option<Message>,
}

#[derive(Deserialize)]
struct Message {
    #[serde(default)]
    data: String,
}

/// The build that a push carries, wrapped in a message or bare.
pub fn parse(body: &[u8]) -> Result<Build, Malformed> {
    let envelope: Envelope = serde_json::from_slice(body).map_err(Malformed::Envelope)?;
    let Some(message) = envelope.message else {
        return build(body);
    };
    build(&STANDARD_PAD_INDIFFERENT.decode(message.data.replace('-', "+").replace('_', "/"))?)
}

fn build(json: &[u8]) -> Result<Build, Malformed> {
    let build: Build = serde_json::from_slice(json).map_err(Malformed::Build)?;
    if build.id.is_empty() {
        Err(Malformed::NoId)
    } else {
        Ok(build)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn accepts_every_recorded_build_wrapped_or_not() {
        let directory = concat!(env!("CARGO_MANIFEST_DIR"), "/../shared/cloud-build/builds");
        let Ok(files) = std::fs::read_dir(directory) else {
            return eprintln!("skipped: {directory} is absent");
        };
        for file in files {
            let example: Value =
                serde_json::from_slice(&std::fs::read(file.unwrap().path()).unwrap()).unwrap();
            let body = example
                .pointer("/metadata/build")
                .unwrap_or(&example)
                .to_string();
            let build = parse(body.as_bytes()).unwrap();
            assert!(build.status.rank() > 0);

            let data = STANDARD_PAD_INDIFFERENT.encode(serde_json::to_vec(&build).unwrap());
            let wrapped = json!({"message": {"data": data, "messageId": "1", "message_id": "1"}});
            let push = parse(wrapped.to_string().as_bytes()).unwrap();
            assert_eq!(json!(push), json!(build));
        }
    }

    #[test]
    fn says_what_is_wrong() {
        assert!(matches!(parse(b"{"), Err(Malformed::Envelope(_))));
        assert!(matches!(
            parse(br#"{"message": {"data": "!"}}"#),
            Err(Malformed::Encoding(_))
        ));
        assert!(matches!(parse(b"{}"), Err(Malformed::NoId)));
    }
}
