//! Undoes what loggers, terminals and CI systems do to a message.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// Terminal control sequences: raw, as loggers escape them, or with their first byte lost.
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

/// Text that may be the start of a message. Nothing from there on is taken for a prefix, even if
/// the line before has it too.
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
    if !line.starts_with('{') {
        return None;
    }
    let envelope: Envelope = serde_json::from_str(line).ok()?;
    Some(envelope.log)
}

/// Strips the prefixes that we know, and any other that a line shares with the one before.
#[derive(Default)]
pub struct Prefixes {
    previous: Vec<u8>,
}

impl Prefixes {
    const LONGEST: usize = 256;

    pub fn strip<'a>(&mut self, line: &'a str) -> &'a str {
        // Drop a box's right-hand border first, or `| word |` would look like Compose's `name |` prefix.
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
        // Any two digits count as equal, since timestamps differ from line to line.
        let alike = |(a, b): &(&u8, &u8)| a == b || (a.is_ascii_digit() && b.is_ascii_digit());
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
        let Decoded { character, rest } =
            decode_web_escape(&text[at..]).unwrap_or_else(|| decode_backslash_escape(&text[at..]));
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

/// The first character of a text, with its escaping removed.
struct Decoded<'a> {
    /// `None` if the text starts with nothing but the escaping of what follows.
    character: Option<char>,
    rest: &'a str,
}

/// Decodes the HTML or URL escape that `text` starts with, if it starts with one.
fn decode_web_escape(text: &str) -> Option<Decoded<'_>> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        regex(
            r"^(?:(?:&|\\+u0026)(?:amp;)*(?:quot|apos|nbsp|amp|lt|gt|#[xX]?[0-9A-Fa-f]{1,6});|%[0-9][0-9A-F]|<br ?/?>)",
        )
    });
    let (escape, rest) = text.split_at(ESCAPE.find(text)?.end());
    let character = if let Some((_, number)) = escape.trim_end_matches(';').split_once('#') {
        match number.strip_prefix(['x', 'X']) {
            Some(hex) => character_numbered(hex, 16)?,
            None => character_numbered(number, 10)?,
        }
    } else if let Some(hex) = escape.strip_prefix('%') {
        // No encoder escapes a letter or a digit, so this is a literal `%`.
        character_numbered(hex, 16).filter(|character| !character.is_alphanumeric())?
    } else if escape.starts_with("<br") {
        '\n'
    } else {
        named_entity(escape)
    };
    // A backslash only escapes what follows it, and that is decoded next.
    let character = if character == '\\' {
        None
    } else {
        Some(character)
    };
    Some(Decoded { character, rest })
}

fn named_entity(escape: &str) -> char {
    let entities = [
        ("quot;", '"'),
        ("apos;", '"'),
        ("nbsp;", ' '),
        ("lt;", '<'),
        ("gt;", '>'),
    ];
    for (name, character) in entities {
        if escape.ends_with(name) {
            return character;
        }
    }
    '&'
}

fn character_numbered(digits: &str, radix: u32) -> Option<char> {
    char::from_u32(u32::from_str_radix(digits, radix).ok()?)
}

/// Decodes the first character of `text`, which may follow any number of backslashes.
fn decode_backslash_escape(text: &str) -> Decoded<'_> {
    let decoded = |character: char, rest| Decoded {
        character: Some(character),
        rest,
    };
    let after_backslashes = text.trim_start_matches('\\');
    let mut characters = after_backslashes.chars();
    let first = characters.next();
    let rest = characters.as_str();
    if !text.starts_with('\\') {
        return Decoded {
            character: first,
            rest,
        };
    }
    let hexadecimal = |digits: usize| {
        let character = character_numbered(rest.get(..digits)?, 16)?;
        Some(decoded(character, &rest[digits..]))
    };
    let literal_backslash = decoded('\\', after_backslashes);
    match first {
        Some('n' | 'r') => decoded('\n', rest),
        Some('t') => decoded(' ', rest),
        Some('u') => hexadecimal(4).unwrap_or(literal_backslash),
        Some('x') => hexadecimal(2).unwrap_or(literal_backslash),
        // An HTML or URL escape may start here.
        Some('&' | '%' | '<') => Decoded {
            character: None,
            rest: after_backslashes,
        },
        // As in `DOMAIN\user`.
        Some(letter) if letter.is_alphanumeric() => literal_backslash,
        _ => Decoded {
            character: first,
            rest,
        },
    }
}
