//! Draws the status badge.

use maud::{Markup, html};

use crate::service::store::history::repositories::Repository;
use crate::service::web::api::base_branch::BranchState;

const MAX_LABEL_CHARACTERS: usize = 30;

/// It is labelled with the trigger if there is one, and otherwise with the base branch.
pub fn draw(repository: &Repository, trigger: Option<&str>, state: BranchState) -> Markup {
    let (state, colour) = match state {
        BranchState::Passing => ("passing", "#1a7f4b"),
        BranchState::Failing => ("failing", "#c2323c"),
        BranchState::Unknown => ("unknown", "#66717f"),
    };
    let branch_name = repository.default_branch.as_deref().unwrap_or("build");
    let label: String = trigger
        .unwrap_or(branch_name)
        .chars()
        .take(MAX_LABEL_CHARACTERS)
        .collect();
    let left = box_width(&label);
    let right = box_width(state);
    html! {
        svg xmlns="http://www.w3.org/2000/svg" width=(left + right) height="20" role="img"
            font-family="Verdana,DejaVu Sans,sans-serif" font-size="11" text-anchor="middle" {
            title { (label) ": " (state) }
            rect width=(left + right) height="20" rx="3" fill=(colour) {}
            path d={ "M3 0H" (left) "V20H3a3 3 0 0 1-3-3V3a3 3 0 0 1 3-3" } fill="#24303f" {}
            text x=(left / 2) y="14" fill="#fff" { (label) }
            text x=(left + right / 2) y="14" fill="#fff" { (state) }
        }
    }
}

/// Estimates the width of `text` in pixels, with padding on both sides.
fn box_width(text: &str) -> usize {
    text.chars().count() * 7 + 12
}
