//! Reads TOML into a type, with errors that name the file and the key and suggest what was meant.

use serde::de::DeserializeOwned;

#[derive(Debug)]
pub struct Error {
    pub file: String,
    pub line: Option<u32>,
    pub message: String,
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}:{line}: {}", self.file, self.message),
            None => write!(f, "{}: {}", self.file, self.message),
        }
    }
}

impl std::error::Error for Error {}

/// Parses `text`. Errors call it `file`.
pub fn parse<T: DeserializeOwned>(file: &str, text: &str) -> Result<T, Error> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let located = |error: &toml::de::Error, message: String| {
        let before = error.span().and_then(|span| text.get(..span.start));
        Error {
            file: file.to_owned(),
            line: before.map(|before| before.matches('\n').count() as u32 + 1),
            message,
        }
    };
    let document = toml::Deserializer::parse(text)
        .map_err(|error| located(&error, format!("this is not TOML: {}", error.message())))?;
    serde_path_to_error::deserialize(document)
        .map_err(|error| located(error.inner(), explain(&error)))
}

/// Converts a table that was put together from `origin`, such as a file and the environment.
pub fn from_table<T: DeserializeOwned>(origin: &str, table: toml::Table) -> anyhow::Result<T> {
    serde_path_to_error::deserialize(table)
        .map_err(|error| anyhow::anyhow!("{origin}: {}", explain(&error)))
}

/// The candidate that `word` is most likely a misspelling of.
pub fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    candidates
        .into_iter()
        .map(|candidate| {
            (
                strsim::osa_distance(&word, &candidate.to_lowercase()),
                candidate,
            )
        })
        .filter(|(distance, _)| *distance <= (word.len() / 3).clamp(1, 3))
        .min()
        .map(|(_, candidate)| candidate)
}

fn explain(error: &serde_path_to_error::Error<toml::de::Error>) -> String {
    let key = error.path().to_string();
    let message = error.inner().message().trim();
    // serde quotes the offending word first, then each one that it expected.
    let mut quoted = message.split('`').skip(1).step_by(2);
    let given = quoted.next().unwrap_or_default();
    let expected: Vec<_> = quoted.collect();
    let suggestion = closest(given, expected.iter().copied()).or_else(|| {
        expected
            .iter()
            .copied()
            .find(|known| given.len() > 2 && known.contains(given))
    });
    let advice = match suggestion {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => format!("expected one of `{}`", expected.join("`, `")),
    };
    if message.starts_with("unknown field") {
        format!("unknown key `{key}`; {advice}")
    } else if message.starts_with("unknown variant") {
        format!("`{key}` cannot be `{given}`; {advice}")
    } else if key == "." {
        message.to_owned()
    } else {
        format!("`{key}`: {message}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, PartialEq, serde::Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Server {
        namespace: Option<String>,
        #[serde(default)]
        child: Vec<Server>,
    }

    fn error(text: &str) -> String {
        parse::<Server>("a.toml", text).unwrap_err().to_string()
    }

    #[test]
    fn an_unknown_key_gets_its_line_its_path_and_a_suggestion() {
        assert_eq!(
            error("[[child]]\nnamspace = 'x'"),
            "a.toml:2: unknown key `child[0].namspace`; did you mean `namespace`?"
        );
        assert_eq!(
            error("zzz = 1"),
            "a.toml:1: unknown key `zzz`; expected one of `namespace`, `child`"
        );
    }

    #[test]
    fn a_table_is_explained_like_a_file() {
        let error =
            from_table::<Server>("the environment", toml::toml! { chlid = [] }).unwrap_err();
        assert_eq!(
            error.to_string(),
            "the environment: unknown key `chlid`; did you mean `child`?"
        );
    }

    #[test]
    fn wrong_types_and_syntax_name_their_place() {
        assert!(error("\nnamespace = 3").starts_with("a.toml:2: `namespace`: invalid type"));
        assert!(error("\n\nnamespace =").starts_with("a.toml:3: this is not TOML"));
    }
}
