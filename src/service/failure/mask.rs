//! Hides whatever looks like a credential.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::text::regex;

const MASK: &str = "***";
/// The largest key in PEM form is shorter. A key with no `END` line hides only this many lines.
const MAX_KEY_LINES: usize = 110;

/// Each match is hidden, except for its first and second groups.
static CREDENTIALS: LazyLock<[Regex; 6]> = LazyLock::new(|| {
    let name = "(?:password|passwd|passphrase|secret|token|credentials?|signature|\
                (?:api|access|private|secret|account|signing)[_.-]?key(?:[_-]?(?:data|id))?|key[_-]data|tls\\.key)";
    let value = r#"(?:\\"[^\\]*|"[^"]*"?|'[^']*'?|[^\s&]+)"#;
    [
        // A private key on one line.
        "()-----BEGIN [A-Z ]*PRIVATE KEY.*".to_owned(),
        // Tokens with a well-known prefix.
        r"()\b(?:gh[pousr]_|github_pat_|glpat-|ya29\.|AIza|GOCSPX-|xox[a-z]-|npm_[A-Za-z0-9]{20}|sk_live_|sk-[A-Za-z0-9]|A[KS]IA[A-Z0-9]{4}|eyJ)[A-Za-z0-9_.=+/-]{10,}"
            .to_owned(),
        // HTTP headers.
        r#"(?i)((?:authorization|cookie)\\?["']?\s*[:=]\s*|\bbearer\s+)\S.*"#.to_owned(),
        // The password in a URL.
        r"(://[^\s/:@]*:)[^\s@]+(?:@[^\s@/]+)*?(@[^\s@/]+(?:[/\s]|$))".to_owned(),
        // `password=value` and `"token": "value"`.
        format!(r#"(?i)({name}\\?["']?\s*[:=]\s*){value}"#),
        // `--password value` and `login -p value`.
        format!(r"(?i)(--[a-z-]*{name}\s+|\blogin\b.* -p ?){value}"),
    ]
    .map(|source| regex(&source))
});
static LONG_WORD: LazyLock<Regex> = LazyLock::new(|| regex("[A-Za-z0-9+/_-]{32,}={0,2}"));

pub fn mask(text: &str) -> String {
    let mut masked = text.to_owned();
    for credential in CREDENTIALS.iter() {
        let replacement = format!("${{1}}{MASK}${{2}}");
        masked = credential.replace_all(&masked, replacement).into_owned();
    }
    let hide_if_random = |word: &Captures<'_>| {
        if looks_random(&word[0]) {
            MASK.to_owned()
        } else {
            word[0].to_owned()
        }
    };
    LONG_WORD.replace_all(&masked, hide_if_random).into_owned()
}

/// Makes a log's text fit to store. It masks first, since a credential that is cut short may no
/// longer be recognised.
pub fn mask_and_shorten(text: &str, max_bytes: usize) -> String {
    let mut text = mask(text);
    if text.len() > max_bytes {
        text.truncate(text.floor_char_boundary(max_bytes));
        text.push('…');
    }
    text
}

/// Base64 has about as many capitals as small letters. Names and paths have far fewer, and hashes
/// in hexadecimal have one case only.
fn looks_random(word: &str) -> bool {
    let capitals = word.bytes().filter(u8::is_ascii_uppercase).count();
    let small = word.bytes().filter(u8::is_ascii_lowercase).count();
    let is_test_name = word.starts_with("Test") && word.len() < 200 && capitals < small;
    capitals * 4 >= word.len() && small * 8 >= word.len() && !is_test_name
}

/// Finds the lines of private keys in PEM form, which cannot be recognised one by one.
#[derive(Default)]
pub struct PrivateKeyFilter {
    lines_left: usize,
}

impl PrivateKeyFilter {
    /// Must be given every line, in order. A key's `BEGIN` line is left to [`mask`].
    pub fn is_inside_a_key(&mut self, line: &str) -> bool {
        let is_inside = self.lines_left > 0;
        self.lines_left = self.lines_left.saturating_sub(1);
        if line.contains("-----END ") {
            self.lines_left = 0;
        } else if line.contains("-----BEGIN ") && line.contains("PRIVATE KEY") {
            self.lines_left = MAX_KEY_LINES;
        }
        is_inside
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hides_credentials() {
        // Assembled here, so that secret scanners do not report this file.
        let token = |prefix: &str| format!("using {prefix}hunter2hunter2hunter2hunter2 now");
        let tokens = [
            "ghp_",
            "ghs_1_",
            "github_pat_",
            "ya29.",
            "AIza",
            "xoxb-",
            "glpat-",
            "eyJ",
        ]
        .map(token);
        let others = [
            "Authorization: Basic hunter2",
            "curl -H 'x: Bearer hunter2'",
            "git clone https://user:hunter2@example.test/a.git",
            "postgres://user:a@hunter2@db/name",
            "DB_PASSWORD=hunter2",
            "AWS_SECRET_ACCESS_KEY = hunter2",
            r#"{"client_secret": "a hunter2", "x": 1}"#,
            r#"msg="{\"token\":\"a hunter2\"}""#,
            "client-key-data: hunter2",
            "helm repo add --password hunter2",
            "docker login -u me -p hunter2",
            "https://example.test/?X-Goog-Signature=hunter2&x=1",
            "key: Zm9vYmFyQkFaMTIzhunter2NDU2Nzg5MEFCQ0RFRkdISUpLTE1O",
        ];
        for line in tokens.iter().map(String::as_str).chain(others) {
            assert!(
                !mask(line).contains("hunter2") && mask(line).contains(MASK),
                "{}",
                mask(line)
            );
        }
        assert_eq!(
            mask("https://user:hunter2@example.test/a"),
            "https://user:***@example.test/a"
        );
    }

    #[test]
    fn leaves_what_a_reader_needs() {
        for line in [
            "TestGameServerAllocationTLSWithCACertV1/HTTP2_RPC_OK",
            "agones.dev/agones/pkg/client/informers/externalversions/agones/v1",
            "commit cbc4b92f0a1e5d7c3b9a8f6e4d2c0b1a3e5f7d9c of build 12a334ef-2ffb-4db7-9f36-7753dcadf448",
            r#"secrets "allocator-tls" is forbidden: User "system:serviceaccount:a:b" cannot get"#,
            "dial https://example.test:443/healthz",
        ] {
            assert_eq!(mask(line), line);
        }
    }
}
