//! Finds the parts of the templates that a refusal may come from.
//!
//! Helm gives the line of the outermost template only. If that line includes another template, the
//! `required` or `fail` is found by its message.

use std::cmp::Reverse;
use std::sync::LazyLock;

use regex::Regex;

use super::references::{References, string_literals};
use super::refusal::Refusal;
use super::templates::{Part, PartId, Templates};

const MAX_CLUES: usize = 6;
/// Shorter text is in a message by chance.
const MIN_MATCHING_BYTES: usize = 10;

/// A verb of `printf` or an escape, neither of which reaches the message as it is written.
static VERB_OR_ESCAPE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"%[-+#.0-9]*[a-zA-Z]|\\.").expect("the pattern is valid"));

/// The actions on the line that helm names.
pub fn actions_at(templates: &Templates<'_>, template: &str, line: u32) -> Vec<PartId> {
    let mut actions = Vec::new();
    for (id, part) in templates.parts.iter().enumerate() {
        if part.is_action
            && part.template == template
            && (part.line..=part.last_line()).contains(&line)
        {
            actions.push(id);
        }
    }
    actions.truncate(MAX_CLUES);
    actions
}

/// The likeliest comes first.
pub fn find(templates: &Templates<'_>, refusal: &Refusal<'_>, at_line: &[PartId]) -> Vec<PartId> {
    let references = References::new(templates);
    let mut inputs = Vec::new();
    for &id in at_line {
        inputs.extend(references.with_inputs(id));
    }
    let mut clues: Vec<PartId> = inputs.clone();
    if !refusal.is_deliberate {
        // `required "…" .Values.a.b` meets a nil pointer if there is no `a`.
        clues.retain(|id| {
            let part = &templates.parts[*id];
            let place = format!(":{}:", part.line);
            part.calls("required") && (at_line.contains(id) || refusal.message.contains(&place))
        });
        clues.truncate(MAX_CLUES);
        return clues;
    }

    let score = |id: &PartId| matching_bytes(&templates.parts[*id], refusal.message);
    clues.retain(|id| templates.parts[*id].refuses());
    if clues.iter().any(|id| score(id) > 0) {
        clues.retain(|id| score(id) > 0 || at_line.contains(id));
    }
    clues.sort_by_key(|id| Reverse(score(id)));
    clues.truncate(MAX_CLUES);

    // Some charts collect their complaints in one place and fail in another.
    let mut quoted: Vec<PartId> = (0..templates.parts.len()).collect();
    quoted.retain(|id| score(id) >= MIN_MATCHING_BYTES && !templates.parts[*id].refuses());
    quoted.sort_by_key(|id| Reverse(score(id)));
    quoted.truncate(MAX_CLUES);
    clues.extend(quoted);
    clues
}

/// The length of the longest text of this part that is in the message.
fn matching_bytes(part: &Part<'_>, message: &str) -> usize {
    let texts = if part.is_action {
        string_literals(part.text)
    } else {
        vec![part.text.trim()]
    };
    let mut longest = 0;
    for text in texts {
        let pieces: Vec<&str> = VERB_OR_ESCAPE.split(text).map(str::trim).collect();
        if pieces.iter().all(|piece| message.contains(piece)) {
            longest = longest.max(pieces.concat().len());
        }
    }
    longest
}
