//! The body of a Pub/Sub push.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use serde::Deserialize;
use serde_json::Value;

use super::build_json::BuildJson;
use crate::service::model::Build;

#[derive(Debug, thiserror::Error)]
pub enum Malformed {
    #[error("the body is not a Pub/Sub push: {0}")]
    Envelope(serde_json::Error),
    #[error("`message.data` is not base64: {0}")]
    Encoding(base64::DecodeError),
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

/// Reads the build in a push. A subscription sends it either wrapped in a message or bare.
pub fn parse(body: &[u8]) -> Result<Build, Malformed> {
    let envelope: Envelope = serde_json::from_slice(body).map_err(Malformed::Envelope)?;
    let Some(message) = envelope.message else {
        return parse_bare(body);
    };
    // The data may be in either of base64's two alphabets.
    let standard = message.data.replace('-', "+").replace('_', "/");
    let json = STANDARD_PAD_INDIFFERENT
        .decode(standard)
        .map_err(Malformed::Encoding)?;
    parse_bare(&json)
}

/// Reads a push, a bare build, or the operation that Cloud Build answers with when it starts one.
pub fn parse_saved(json: &Value) -> Result<Build, Malformed> {
    let json = json.pointer("/metadata/build").unwrap_or(json);
    parse(json.to_string().as_bytes())
}

fn parse_bare(json: &[u8]) -> Result<Build, Malformed> {
    let json: BuildJson = serde_json::from_slice(json).map_err(Malformed::Build)?;
    if json.id.is_empty() {
        return Err(Malformed::NoId);
    }
    Ok(json.into_build())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::service::model::State;

    fn wrapped(build: &Value) -> Value {
        let data = STANDARD_PAD_INDIFFERENT.encode(build.to_string());
        // Pub/Sub sends both spellings of the id.
        json!({"message": {"data": data, "messageId": "1", "message_id": "1"}})
    }

    #[test]
    fn a_build_reads_the_same_wrapped_or_bare() {
        let json = json!({"id": "b1", "status": "WORKING"});
        let build = parse_saved(&json).unwrap();
        assert_eq!(build.state, State::Running);
        assert_eq!(parse_saved(&wrapped(&json)).unwrap(), build);
    }

    #[test]
    #[ignore = "needs CLOUD_BUILD_EXAMPLES, a folder of real Cloud Build messages as JSON"]
    fn accepts_every_real_build_wrapped_or_bare() {
        let folder = std::env::var_os("CLOUD_BUILD_EXAMPLES").expect("set CLOUD_BUILD_EXAMPLES");
        for file in std::fs::read_dir(folder).unwrap() {
            let bytes = std::fs::read(file.unwrap().path()).unwrap();
            let example: Value = serde_json::from_slice(&bytes).unwrap();
            let build = parse_saved(&example).unwrap();
            assert!(build.state.progress() > 0);

            let is_wrapped_already = example.get("message").is_some();
            if !is_wrapped_already {
                let bare = example.pointer("/metadata/build").unwrap_or(&example);
                assert_eq!(parse_saved(&wrapped(bare)).unwrap(), build);
            }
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
