//! The lines of a Cloud Build log.

use crate::service::model::LogLine;

/// Reads which step printed `line`. Returns `None` for the lines that mark a step's start and end.
pub fn parse(line: &str) -> Option<LogLine<'_>> {
    if line.starts_with("Starting Step #") || line.starts_with("Finished Step #") {
        return None;
    }
    let without_a_step = LogLine {
        step: None,
        text: line,
    };
    Some(parse_with_prefix(line).unwrap_or(without_a_step))
}

/// Reads `Step #3 - "id": text` and `Step #3: text`.
fn parse_with_prefix(line: &str) -> Option<LogLine<'_>> {
    let rest = line.strip_prefix("Step #")?;
    let number_end = rest.find(|c: char| !c.is_ascii_digit())?;
    let (number, rest) = rest.split_at(number_end);
    let text = match rest.strip_prefix(" - \"") {
        Some(id_and_text) => id_and_text.split_once("\":")?.1,
        None => rest.strip_prefix(':')?,
    };
    Some(LogLine {
        step: Some(number.parse().ok()?),
        text: text.strip_prefix(' ').unwrap_or(text),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prefix_names_the_step() {
        for (line, step, text) in [
            ("Step #2 - \"e2e\": FAIL", Some(2), "FAIL"),
            ("Step #12:   indented", Some(12), "  indented"),
            ("Step #x: FAIL", None, "Step #x: FAIL"),
            ("PUSH", None, "PUSH"),
        ] {
            assert_eq!(parse(line), Some(LogLine { step, text }));
        }
        assert_eq!(parse("Starting Step #2 - \"e2e\""), None);
    }
}
