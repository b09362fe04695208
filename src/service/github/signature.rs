//! Verifies a webhook's signature while its body streams in.

use aws_lc_rs::constant_time::verify_slices_are_equal;
use aws_lc_rs::hmac;

use super::settings::Settings;

/// One running HMAC for each secret that is accepted.
pub struct Signature(Vec<hmac::Context>);

impl Signature {
    pub fn new(settings: &Settings) -> Self {
        let mut secrets = vec![&settings.webhook_secret];
        secrets.extend(&settings.previous_webhook_secret);
        let mut contexts = Vec::new();
        for secret in secrets {
            if !secret.is_empty() {
                let key = hmac::Key::new(hmac::HMAC_SHA256, secret.expose().as_bytes());
                contexts.push(hmac::Context::with_key(&key));
            }
        }
        Self(contexts)
    }

    pub fn feed(&mut self, chunk: &[u8]) {
        for context in &mut self.0 {
            context.update(chunk);
        }
    }

    /// `header` is `X-Hub-Signature-256`. The comparison takes constant time.
    pub fn matches(self, header: &str) -> bool {
        let Some(digest) = header
            .strip_prefix("sha256=")
            .and_then(|text| hex::decode(text).ok())
        else {
            return false;
        };
        self.0
            .into_iter()
            .any(|context| verify_slices_are_equal(context.sign().as_ref(), &digest).is_ok())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn verifies_the_published_vector_with_either_secret() {
        let header = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17";
        for key in ["webhook_secret", "previous_webhook_secret"] {
            let settings =
                toml::from_str(&format!("{key} = \"It's a Secret to Everybody\"")).unwrap();
            let signed = |end: &[u8]| {
                let mut signature = Signature::new(&settings);
                signature.feed(b"Hello, ");
                signature.feed(end);
                signature
            };
            assert!(signed(b"World!").matches(header));
            assert!(!signed(b"World?").matches(header));
            assert!(!signed(b"World!").matches("sha256="));
        }
    }
}
