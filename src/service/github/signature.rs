//! A webhook's signature, worked out as its body arrives.

use aws_lc_rs::constant_time::verify_slices_are_equal;
use aws_lc_rs::hmac;

use super::settings::Settings;

/// One running HMAC for each secret that is accepted.
pub struct Signature(Vec<hmac::Context>);

impl Signature {
    pub fn new(settings: &Settings) -> Self {
        let secrets =
            std::iter::once(&settings.webhook_secret).chain(&settings.previous_webhook_secret);
        let keys = secrets
            .filter(|secret| !secret.is_empty())
            .map(|secret| hmac::Key::new(hmac::HMAC_SHA256, secret.expose().as_bytes()));
        Self(keys.map(|key| hmac::Context::with_key(&key)).collect())
    }

    pub fn feed(&mut self, chunk: &[u8]) {
        self.0.iter_mut().for_each(|context| context.update(chunk));
    }

    /// `header` is `X-Hub-Signature-256`. Takes constant time.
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
            let of = |end: &[u8]| {
                let mut signature = Signature::new(&settings);
                signature.feed(b"Hello, ");
                signature.feed(end);
                signature
            };
            assert!(of(b"World!").matches(header));
            assert!(!of(b"World?").matches(header));
            assert!(!of(b"World!").matches("sha256="));
        }
    }
}
