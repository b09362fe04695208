//! GKE Autopilot refuses some requests whatever RBAC says. The API server words that like any other
//! denial, and only the reason at the end tells them apart.

use std::sync::LazyLock;

use regex::Regex;

use super::pattern::compile;

const REFUSAL: &str = "(?:`GKE Warden authz`|`GKEAutopilot authz`)";

/// Whether the text after a denial goes on with GKE's own reason.
pub fn refusal_follows(after_denial: &str) -> bool {
    // The denial's match ends early if a namespace without quotation marks was wrapped.
    static START: LazyLock<Regex> =
        LazyLock::new(|| compile(&format!(r#"^[\w."\n-]* : [\s]* {REFUSAL}"#)));
    START.is_match(after_denial)
}

/// Whether the reason in an audit event is GKE's own.
pub fn is_refusal(reason: &str) -> bool {
    static ANYWHERE: LazyLock<Regex> = LazyLock::new(|| compile(REFUSAL));
    ANYWHERE.is_match(reason)
}
