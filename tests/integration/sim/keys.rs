//! Signing keys, made afresh for each process.

use std::sync::LazyLock;

use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rsa::{KeyPair, KeySize};
use aws_lc_rs::signature::KeyPair as _;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header};
use serde_json::{Value, json};

const KEY_ID: &str = "simulated";

pub static APP: LazyLock<Key> = LazyLock::new(Key::generate);
pub static GOOGLE: LazyLock<Key> = LazyLock::new(Key::generate);

pub struct Key {
    pub pem: String,
    pub public: DecodingKey,
    pub jwk: Value,
}

impl Key {
    fn generate() -> Self {
        let pair = KeyPair::generate(KeySize::Rsa2048).unwrap();
        let der = pair.as_der().unwrap();
        let lines: String = der
            .as_ref()
            .chunks(48)
            .map(|line| BASE64_STANDARD.encode(line) + "\n")
            .collect();
        let n = BASE64_URL_SAFE_NO_PAD.encode(
            pair.public_key()
                .modulus()
                .big_endian_without_leading_zero(),
        );
        let e = BASE64_URL_SAFE_NO_PAD.encode(
            pair.public_key()
                .exponent()
                .big_endian_without_leading_zero(),
        );
        let label = "PRIVATE KEY";
        Self {
            pem: format!("-----BEGIN {label}-----\n{lines}-----END {label}-----\n"),
            public: DecodingKey::from_rsa_components(&n, &e).unwrap(),
            jwk: json!({"kty": "RSA", "alg": "RS256", "use": "sig", "kid": KEY_ID, "n": n, "e": e}),
        }
    }

    pub fn sign(&self, claims: &Value) -> String {
        let mut header = Header::new(Algorithm::RS256);
        header.kid = Some(KEY_ID.into());
        jsonwebtoken::encode(
            &header,
            claims,
            &EncodingKey::from_rsa_pem(self.pem.as_bytes()).unwrap(),
        )
        .unwrap()
    }
}
