//! Small pieces of a comment's Markdown.

use chrono::TimeDelta;

use crate::markdown;

pub const MAX_LIST_ITEMS: usize = 10;
const MAX_CODE_BYTES: usize = 400;

/// `text` as inline code, cut short if it is long.
pub fn code(text: &str) -> String {
    if text.len() <= MAX_CODE_BYTES {
        return markdown::code(text);
    }
    let start = &text[..text.floor_char_boundary(MAX_CODE_BYTES)];
    markdown::code(&format!("{start}…"))
}

/// A list of the first few items, which says how many are left out.
pub fn list(items: &[String]) -> String {
    let mut list = first_bullets(items);
    if items.len() > MAX_LIST_ITEMS {
        list += &format!("\n- and {} more", items.len() - MAX_LIST_ITEMS);
    }
    list
}

/// A list of the first few items, where an unknown number of others were not even counted.
pub fn open_ended_list(items: &[String]) -> String {
    format!("{}\n- and many more", first_bullets(items))
}

fn first_bullets(items: &[String]) -> String {
    let first = items.iter().take(MAX_LIST_ITEMS);
    let bullets: Vec<_> = first.map(|item| format!("- {item}")).collect();
    bullets.join("\n")
}

/// Such as `12m 34s`.
pub fn duration(time: TimeDelta) -> String {
    let hours = time.num_hours();
    let minutes = time.num_minutes() % 60;
    let seconds = time.num_seconds() % 60;
    if hours != 0 {
        format!("{hours}h {minutes}m")
    } else if minutes != 0 {
        format!("{minutes}m {seconds}s")
    } else {
        format!("{seconds}s")
    }
}
