//! Undoes what loggers, terminals and CI systems do to a message.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// Terminal control sequences: as they are, as other loggers quote them, and with their first byte lost.
static COLOUR: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?x)
        (?: \x1b | \\+(?:u001[bB]|x1[bB]|033|e) | \^\[ | ␛ | \#033 | \x{fffd} ) (?: \[[0-9;:?]*[A-Za-z] | \(B )
        | \x1b\] [^\x07\x1b]* (?:\x07|\x1b\\)
        | \[[0-9]{1,3}(?:;[0-9]{1,3})*m",
    )
});

/// What log collectors, CI systems and error boxes put before each line.
static KNOWN_PREFIX: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r#"(?x-u)^
        (?: (?u:[^\t"]*\t[^\t"]*\t\x{feff}?) \d{4}-\d\d-\d\dT[\d:.]+Z | \ *\d+\t )?
        (?:[\ \t]*(?:
            Step\ \#\d+(?:\ -\ "(?u:[^"])*")?:
            | \[?\d{4}-\d\d-\d\d[T\ ]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?\]?(?:\ std(?:out|err)\ [FP])?
            | \[pod/[\w./-]+\]
            | [\w.-]+\ +\|
            | \#\#\[\w+\]
            | (?u:[│┃║]) | [|>]
        ))*"#,
    )
});

/// Where a message may have begun, so that what follows is no prefix however often it repeats.
static MESSAGE_START: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r#"(?-u)\b[a-z]+s(?:\.[\w.-]+)? (?:[\\"]*[\w.:-]+[\\"]* )?is forbidden|^[\],]|[\\"{]|[Ff]orbidden|[Ff]ailed|RBAC|unknown|watch of|to (?:watch|list)|\(Not|\b(?:[Uu]ser|cannot|in|at|is|the)\b"#,
    )
});

pub fn without_colour(line: &str) -> Cow<'_, str> {
    COLOUR.replace_all(line, "")
}

/// The line that a container runtime, a log collector or `go test -json` has put in a JSON record.
pub fn without_envelope(line: &str) -> Option<String> {
    #[derive(serde::Deserialize)]
    struct Envelope {
        #[serde(alias = "Output", alias = "textPayload", alias = "MESSAGE")]
        log: String,
    }
    line.starts_with('{')
        .then(|| Some(serde_json::from_str::<Envelope>(line).ok()?.log))?
}

/// Strips the prefixes that we know, and any other that a line shares with the one before.
#[derive(Default)]
pub struct Prefixes {
    previous: Vec<u8>,
}

impl Prefixes {
    const LONGEST: usize = 256;

    pub fn strip<'a>(&mut self, line: &'a str) -> &'a str {
        // Left there, a box's side would make a lone word look like Compose's `name |`.
        let line = if line.starts_with('|') {
            line.trim_end().trim_end_matches('|')
        } else {
            line
        };
        let line = &line[KNOWN_PREFIX.find(line).map_or(0, |prefix| prefix.end())..];
        let line = line.trim().trim_end_matches(['│', '┃', '║']).trim_end();
        let start = MESSAGE_START
            .find(line)
            .map_or(line.len(), |start| start.start());
        let head = &line.as_bytes()[..start.min(Self::LONGEST)];
        let alike = |(a, b): &(&u8, &u8)| a == b || a.is_ascii_digit() && b.is_ascii_digit();
        let shared = head.iter().zip(&self.previous).take_while(alike).count();
        self.previous.clear();
        self.previous.extend_from_slice(head);
        let end = head[..shared]
            .iter()
            .rposition(u8::is_ascii_whitespace)
            .map_or(0, |space| space + 1);
        &line[end..]
    }
}

/// Adds a line with any depth of escaping removed. Every kind of quotation mark becomes `"`, and
/// every run of line breaks one `\n`.
pub fn unescape_into(out: &mut String, mut text: &str) {
    let special =
        |c: char| matches!(c, '\\' | '&' | '%' | '<' | '\'' | '`' | '\r' | '\t') || !c.is_ascii();
    while let Some(at) = text.find(special) {
        out.push_str(&text[..at]);
        let (character, rest) =
            web_character(&text[at..]).unwrap_or_else(|| next_character(&text[at..]));
        match character {
            Some('\'' | '`' | '“' | '”' | '‘' | '’') => out.push('"'),
            Some('\r' | '\n') => end_line(out),
            Some('\t' | '\u{a0}') => out.push(' '),
            other => out.extend(other),
        }
        text = rest;
    }
    out.push_str(text);
    end_line(out);
}

fn end_line(out: &mut String) {
    if !out.ends_with('\n') {
        out.push('\n');
    }
}

/// The character that `text` starts with, if it is escaped as in HTML or a URL, and what follows it.
fn web_character(text: &str) -> Option<(Option<char>, &str)> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        regex(
            r"^(?:(?:&|\\+u0026)(?:amp;)*(?:quot|apos|nbsp|amp|lt|gt|#[xX]?[0-9A-Fa-f]{1,6});|%[0-9][0-9A-F]|<br ?/?>)",
        )
    });
    let (escape, rest) = text.split_at(ESCAPE.find(text)?.end());
    let code = |digits, radix| char::from_u32(u32::from_str_radix(digits, radix).ok()?);
    let character = match escape.trim_end_matches(';').split_once('#') {
        Some((_, number)) => number
            .strip_prefix(['x', 'X'])
            .map_or(code(number, 10), |it| code(it, 16))?,
        None if escape.starts_with('%') => {
            code(&escape[1..], 16).filter(|it| !it.is_alphanumeric())?
        }
        None if escape.starts_with('<') => '\n',
        None => {
            let names = [
                ("quot;", '"'),
                ("apos;", '"'),
                ("nbsp;", ' '),
                ("lt;", '<'),
                ("gt;", '>'),
            ];
            names
                .iter()
                .find(|(name, _)| escape.ends_with(name))
                .map_or('&', |(_, is)| *is)
        }
    };
    // A backslash escapes what follows it, which is read by itself.
    Some((Some(character).filter(|character| *character != '\\'), rest))
}

/// The same for backslash escapes and plain characters.
fn next_character(text: &str) -> (Option<char>, &str) {
    let escaped = text.trim_start_matches('\\');
    let mut characters = escaped.chars();
    let (first, rest) = (characters.next(), characters.as_str());
    if escaped.len() == text.len() {
        return (first, rest);
    }
    let code = |digits: usize| {
        let character = char::from_u32(u32::from_str_radix(rest.get(..digits)?, 16).ok()?)?;
        Some((Some(character), &rest[digits..]))
    };
    let literal = (Some('\\'), escaped);
    match first {
        Some('n' | 'r') => (Some('\n'), rest),
        Some('t') => (Some(' '), rest),
        Some('u') => code(4).unwrap_or(literal),
        Some('x') => code(2).unwrap_or(literal),
        Some('&' | '%' | '<') => (None, escaped),
        // As in `CORP\alice`.
        Some(letter) if letter.is_alphanumeric() => literal,
        _ => (first, rest),
    }
}
