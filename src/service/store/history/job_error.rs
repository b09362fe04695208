//! Reads the error that graphile_worker stored for a job, which is in Rust's debug notation.

/// Turns `TaskError("git said \"no\"")` into `git said "no"`. Any other text is kept.
pub fn readable(stored: &str) -> String {
    if let Some(message) = quoted_in(stored, "TaskError") {
        return unescape(message);
    }
    if let Some(message) = quoted_in(stored, "TaskPanic") {
        return format!("Bowsprit crashed on this job: {}", unescape(message));
    }
    if stored == "TaskAborted" {
        return "The job was interrupted, because the service stopped.".to_owned();
    }
    stored.to_owned()
}

fn quoted_in<'a>(stored: &'a str, variant: &str) -> Option<&'a str> {
    let rest = stored.strip_prefix(variant)?;
    rest.strip_prefix("(\"")?.strip_suffix("\")")
}

fn unescape(escaped: &str) -> String {
    let mut text = String::new();
    let mut characters = escaped.chars();
    while let Some(character) = characters.next() {
        if character != '\\' {
            text.push(character);
            continue;
        }
        match characters.next() {
            Some('n') => text.push('\n'),
            Some('r') => text.push('\r'),
            Some('t') => text.push('\t'),
            Some('u') => {
                let in_braces = characters.by_ref().skip(1).take_while(|c| *c != '}');
                let code = u32::from_str_radix(&in_braces.collect::<String>(), 16);
                text.extend(code.ok().and_then(char::from_u32));
            }
            other => text.extend(other),
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::readable;

    #[test]
    fn an_error_reads_as_it_was_written() {
        let message = "git said \"no\":\n\tC:\\new e\u{301}\u{200b}";
        assert_eq!(readable(&format!("TaskError({message:?})")), message);
        assert_eq!(readable(message), message);
    }
}
