//! Numbers, times and names, as people read them.

use chrono::{DateTime, Utc};
use maud::{Markup, html};

pub fn duration(seconds: i64) -> String {
    let seconds = seconds.max(0);
    match (seconds / 3600, seconds / 60 % 60, seconds % 60) {
        (0, 0, seconds) => format!("{seconds}s"),
        (0, minutes, 0) => format!("{minutes}m"),
        (0, minutes, seconds) => format!("{minutes}m {seconds}s"),
        (hours @ (1..100), minutes @ 1.., _) => format!("{hours}h {minutes}m"),
        (hours, ..) => format!("{}h", number(hours)),
    }
}

pub fn between(start: DateTime<Utc>, end: DateTime<Utc>) -> String {
    duration((end - start).num_seconds())
}

/// How long ago, with the exact time as a tooltip.
pub fn ago(at: DateTime<Utc>) -> Markup {
    let age = Utc::now() - at;
    let text = match (age.num_days(), age.num_hours(), age.num_minutes()) {
        (30.., ..) => at.format("%-d %b %Y").to_string(),
        (days @ 1.., ..) => format!("{} ago", count(days, "day")),
        (_, hours @ 1.., _) => format!("{hours} h ago"),
        (.., minutes @ 1..) => format!("{minutes} min ago"),
        _ => "just now".to_owned(),
    };
    html! { time datetime=(stamp(at)) title=(exact(at)) { (text) } }
}

/// The time since `start`, which the script keeps counting.
pub fn elapsed(start: DateTime<Utc>) -> Markup {
    html! { span data-since=(stamp(start)) { (between(start, Utc::now())) } }
}

pub fn exact(at: DateTime<Utc>) -> String {
    at.format("%-d %b %Y, %H:%M UTC").to_string()
}

fn stamp(at: DateTime<Utc>) -> String {
    at.to_rfc3339_opts(chrono::SecondsFormat::Secs, true)
}

/// Only all of them is 100%, and only none is 0%.
pub fn percent(share: f64) -> String {
    let rounded = (share * 100.0).round();
    format!(
        "{}%",
        if share > 0.0 && share < 1.0 {
            rounded.clamp(1.0, 99.0)
        } else {
            rounded
        }
    )
}

pub fn number(value: i64) -> String {
    match value {
        ..1000 => value.to_string(),
        _ => format!("{},{:03}", number(value / 1000), value % 1000),
    }
}

/// `noun` takes an s for its plural.
pub fn count(value: impl TryInto<i64>, noun: &str) -> String {
    let value = value.try_into().unwrap_or(i64::MAX);
    format!(
        "{} {noun}{}",
        number(value),
        if value == 1 { "" } else { "s" }
    )
}

/// The usual start of a commit.
pub fn short(commit: &str) -> &str {
    &commit[..commit.floor_char_boundary(7)]
}

/// The start of a build's id, as Cloud Build's console shows it.
pub fn short_id(id: &str) -> &str {
    &id[..id.floor_char_boundary(8)]
}

/// A sentence in which backticks mark code. Everything else stays as it is.
pub fn prose(text: &str) -> Markup {
    if text.matches('`').count() % 2 == 1 {
        return html! { (text) };
    }
    html! {
        @for (index, part) in text.split('`').enumerate() {
            @if index % 2 == 1 { code { (part) } } @else { (part) }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_read_well() {
        assert_eq!(
            [-5, 59, 60, 61, 3600, 3725, 4_000_000].map(duration),
            ["0s", "59s", "1m", "1m 1s", "1h", "1h 2m", "1,111h"]
        );
        assert_eq!(
            [0.0, 0.001, 0.5, 0.999, 1.0].map(percent),
            ["0%", "1%", "50%", "99%", "100%"]
        );
        assert_eq!(
            (count(1, "build"), count(1_002_003, "build")),
            ("1 build".into(), "1,002,003 builds".into())
        );
    }

    #[test]
    fn prose_keeps_markup_as_text() {
        assert_eq!(
            prose("<b> `<i>`").into_string(),
            "&lt;b&gt; <code>&lt;i&gt;</code>"
        );
    }
}
