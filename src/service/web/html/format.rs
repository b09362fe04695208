//! Formats numbers, times and ids for people.

use chrono::{DateTime, Utc};
use maud::{Markup, html};

use crate::service::model::ids::WORKFLOW_RUN_PREFIX;

/// Formats a duration with its two largest units, such as `1h 2m`.
pub fn duration(total_seconds: i64) -> String {
    let total_seconds = total_seconds.max(0);
    let hours = total_seconds / 3600;
    let minutes = total_seconds / 60 % 60;
    let seconds = total_seconds % 60;
    if hours >= 100 || (hours > 0 && minutes == 0) {
        format!("{}h", number(hours))
    } else if hours > 0 {
        format!("{hours}h {minutes}m")
    } else if minutes > 0 && seconds == 0 {
        format!("{minutes}m")
    } else if minutes > 0 {
        format!("{minutes}m {seconds}s")
    } else {
        format!("{seconds}s")
    }
}

pub fn duration_between(start: DateTime<Utc>, end: DateTime<Utc>) -> String {
    duration((end - start).num_seconds())
}

/// How long ago, with the exact time as a tooltip.
pub fn ago(at: DateTime<Utc>) -> Markup {
    let age = Utc::now() - at;
    let text = if age.num_days() >= 30 {
        at.format("%-d %b %Y").to_string()
    } else if age.num_days() >= 1 {
        format!("{} ago", count(age.num_days(), "day"))
    } else if age.num_hours() >= 1 {
        format!("{} h ago", age.num_hours())
    } else if age.num_minutes() >= 1 {
        format!("{} min ago", age.num_minutes())
    } else {
        "just now".to_owned()
    };

    html! { time datetime=(rfc3339(at)) title=(date_and_time(at)) { (text) } }
}

/// The time since `start`. The page's script updates it every second.
pub fn elapsed(start: DateTime<Utc>) -> Markup {
    html! { span data-since=(rfc3339(start)) { (duration_between(start, Utc::now())) } }
}

pub fn date_and_time(at: DateTime<Utc>) -> String {
    at.format("%-d %b %Y, %H:%M UTC").to_string()
}

fn rfc3339(at: DateTime<Utc>) -> String {
    at.to_rfc3339_opts(chrono::SecondsFormat::Secs, true)
}

/// Formats a fraction from 0 to 1. Only exactly 0 is shown as 0%, and only exactly 1 as 100%.
pub fn percent(fraction: f64) -> String {
    let mut rounded = (fraction * 100.0).round();
    if fraction > 0.0 && fraction < 1.0 {
        rounded = rounded.clamp(1.0, 99.0);
    }
    format!("{rounded}%")
}

/// Formats a number with commas between the thousands.
pub fn number(value: i64) -> String {
    if value < 1000 {
        return value.to_string();
    }
    format!("{},{:03}", number(value / 1000), value % 1000)
}

/// Formats a count, such as `1 build` or `2 builds`.
pub fn count(value: impl TryInto<i64>, noun: &str) -> String {
    let value = value.try_into().unwrap_or(i64::MAX);
    if value == 1 {
        return format!("1 {noun}");
    }
    format!("{} {noun}s", number(value))
}

pub fn short_commit(commit: &str) -> &str {
    &commit[..commit.floor_char_boundary(7)]
}

/// The start of a build's id, as Cloud Build's console shows it. Workflow runs' ids all start
/// alike, so they are shown as `RUN-ATTEMPT`.
pub fn short_build_id(id: &str) -> &str {
    if let Some(run_and_attempt) = id.strip_prefix(WORKFLOW_RUN_PREFIX) {
        return run_and_attempt;
    }
    &id[..id.floor_char_boundary(8)]
}

/// Shows the parts of `text` between backticks as code. No other Markdown is interpreted.
pub fn with_code_spans(text: &str) -> Markup {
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
    fn formats_durations_percentages_and_counts() {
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
    fn html_in_text_and_in_code_spans_is_escaped() {
        assert_eq!(
            with_code_spans("<b> `<i>`").into_string(),
            "&lt;b&gt; <code>&lt;i&gt;</code>"
        );
    }
}
