//! The Markdown for one entry of a report. Whatever comes from the repository stays plain text.

use super::groups::ChangeRow;
use super::wording::{applies_to, encode_path};
use crate::checker::package::Failure;
use crate::checker::report::{ChangeKind, Finding, Report, Waived};
use crate::checker::rules::{Fix, InstallerRoles};
use crate::checker::source::{Elsewhere, Location};
use crate::checker::unchecked::Unchecked;
use crate::markdown::{block, code, text};

const MAX_EVIDENCE: usize = 5;

pub fn failure_entry(failure: &Failure, blob_url: Option<&str>) -> String {
    let mut entry = "Could not check".to_owned();
    if let Some(location) = &failure.location {
        entry += &format!(" {}", link(location, blob_url));
    }
    format!("{entry}:\n\n{}\n", fenced("text", &failure.message))
}

pub fn finding_entry(report: &Report, finding: &Finding, blob_url: Option<&str>) -> String {
    let mut entry = format!(
        "#### {}: {}\n\n",
        finding.severity.as_str(),
        prose(&finding.title)
    );
    if !finding.detail.is_empty() {
        entry += &format!("{} ", prose(&finding.detail));
    }
    let mut small_print = code(finding.rule.name());
    if let Some(applies_to) = applies_to(report, finding) {
        small_print += &format!(", {}", prose(&applies_to));
    }
    entry += &format!("<sub>{small_print}</sub>\n\n");

    for location in finding.evidence.iter().take(MAX_EVIDENCE) {
        entry += &format!("- {}\n", link(location, blob_url));
    }
    if finding.evidence.len() > MAX_EVIDENCE {
        entry += &format!("- and {} more\n", finding.evidence.len() - MAX_EVIDENCE);
    }
    if let Some(fix) = &finding.fix {
        entry += &fix_block(fix, blob_url);
    }
    entry + "\n"
}

fn fix_block(fix: &Fix, blob_url: Option<&str>) -> String {
    // A marker is a line of Go.
    let language = match fix.regenerate {
        Some(_) => "go",
        None => "yaml",
    };
    match &fix.edit {
        // A new file has no line to link to.
        Some(edit) if edit.after_line > 0 => {
            let line = link(&Location::new(&edit.path, edit.after_line), blob_url);
            let risk = match &fix.danger {
                Some(danger) => format!(" (**risk: {}**)", text(danger)),
                None => String::new(),
            };
            let then = match &fix.regenerate {
                Some(command) => format!(", then run {}", prose(command)),
                None => String::new(),
            };
            format!(
                "\nAdd after {line}{risk}{then}:\n\n{}",
                fenced(language, &edit.text)
            )
        }
        _ => format!("\n{}", fenced(language, &fix.text)),
    }
}

pub fn minor_note_entry(finding: &Finding, blob_url: Option<&str>) -> String {
    let mut entry = format!("- {}", prose(&finding.title));
    if let Some(location) = finding.evidence.first() {
        entry += &format!(" {}", link(location, blob_url));
    }
    entry + "\n"
}

pub fn waived_entry(waived: &Waived) -> String {
    format!(
        "- {}: {}\n",
        prose(&waived.finding.title),
        prose(&waived.reason)
    )
}

pub fn assumed_entry(sentence: String) -> String {
    format!("- {}\n", prose(&sentence))
}

pub fn unchecked_entry(unchecked: &Unchecked) -> String {
    format!("- {}: {}\n", prose(&unchecked.what), prose(&unchecked.why))
}

pub fn installer_entry(installer: &InstallerRoles) -> String {
    let title = format!(
        "`{}` with Helm {}, on `{}` under `{}`",
        installer.user, installer.helm, installer.chart, installer.profile
    );
    format!(
        "{}:\n\n{}\n",
        prose(&title),
        fenced("yaml", &installer.roles)
    )
}

pub fn change_entry(row: &ChangeRow<'_>) -> String {
    let change = match row.kind {
        ChangeKind::Added => "gains",
        ChangeKind::Removed => "loses",
    };
    let danger = match row.danger {
        Some(danger) => format!("**{}**", text(danger)),
        None => String::new(),
    };
    format!(
        "| {change} | {} | {} | {} | {} | {danger} |\n",
        table_cell(&row.holder.to_string()),
        table_cell(&row.verbs),
        table_cell(&row.resource),
        table_cell(row.namespace.unwrap_or("cluster-wide")),
    )
}

/// A `|` would end the cell even inside code, and a backslash could undo its escape.
fn table_cell(content: &str) -> String {
    code(&content.replace('\\', "/")).replace('|', "\\|")
}

fn link(location: &Location, blob_url: Option<&str>) -> String {
    let label = code(&location.to_string());
    let Some(blob_url) = blob_url else {
        return label;
    };
    let blob_url = blob_url.trim_end_matches('/');
    let mut url = match Elsewhere::of(location) {
        Some(other) => {
            // The host is what is left without `OWNER/NAME/blob/COMMIT`.
            let host = blob_url.rsplitn(5, '/').last().unwrap_or_default();
            let path = format!(
                "{}/blob/{}/{}",
                other.repository, other.revision, other.path
            );
            format!("{host}/{}", encode_path(&path))
        }
        None => format!("{blob_url}/{}", encode_path(&location.path)),
    };
    if let Some(line) = location.line {
        url += &format!("#L{line}");
    }
    format!("[{label}]({url})")
}

/// The text on one line, with `code` as its only markup.
pub fn prose(raw: &str) -> String {
    let mut line = String::new();
    for (index, part) in raw.split('`').enumerate() {
        let is_code = index % 2 == 1;
        // Two code spans that touched would read as one longer delimiter.
        let touches_code = is_code && line.ends_with('`');
        if touches_code || part.starts_with(char::is_whitespace) {
            line.push(' ');
        }
        if part.trim().is_empty() {
            continue;
        }
        if is_code {
            line += &code(part);
        } else {
            line += &text(part);
        }
        if part.ends_with(char::is_whitespace) {
            line.push(' ');
        }
    }
    line.trim_start().to_owned()
}

fn fenced(language: &str, content: &str) -> String {
    block(language, content.trim_end().lines()) + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_from_the_repository_stays_text() {
        assert_eq!(
            prose("<img src=x> [a](http://b) @all #1 *x*\n# y `<b>` `"),
            "&lt;img src=x&gt; \\[a\\](http:/\u{200b}/b) @\u{200b}all #\u{200b}1 \\*x\\* #\u{200b} y `<b>` "
        );
        assert_eq!(fenced("yaml", "```\n@all"), "````yaml\n```\n@all\n````\n");
    }
}
