//! The body of a check run or a comment. All that comes from the repository stays text.

use super::{
    ChangeRow, applies_to, change_rows, counted, encode_path, grouped, headline, is_minor,
    title_and_detail, understood,
};
use crate::checker::report::{ChangeKind, Finding, Report};
use crate::checker::source::Location;
use crate::markdown::{block, code, text, without_build_trigger};

const EVIDENCE_SHOWN: usize = 5;
/// Kept free for saying what was left out.
const RESERVE: usize = 300;

struct Section {
    /// What its entries are called when some are left out.
    noun: &'static str,
    open: String,
    entries: Vec<String>,
    close: &'static str,
}

/// At most `max_bytes` long. Lines link to `blob_url`, as in `https://host/owner/name/blob/COMMIT`.
pub fn markdown(report: &Report, blob_url: Option<&str>, max_bytes: usize) -> String {
    let mut body = format!("**RBAC check: {}**\n\n", headline(report));
    let mut left_out = Vec::new();
    for Section {
        noun,
        open,
        entries,
        close,
    } in sections(report, blob_url)
    {
        let mut room = max_bytes.saturating_sub(RESERVE + body.len() + open.len() + close.len());
        let fits = |entry: &String| {
            room.checked_sub(entry.len())
                .map(|rest| room = rest)
                .is_some()
        };
        let shown: Vec<_> = entries
            .iter()
            .map(|entry| without_build_trigger(entry))
            .filter(fits)
            .collect();
        if shown.len() < entries.len() {
            left_out.push(counted(entries.len() - shown.len(), noun));
        }
        if !shown.is_empty() {
            body.extend([open, shown.concat(), close.to_owned()]);
        }
    }
    if left_out.is_empty() {
        body.extend(understood(report).map(|text| format!("<sub>{text}</sub>\n")));
    } else {
        body += &format!(
            "_Left out for length: {}. `bowsprit check` shows everything._\n",
            left_out.join(", ")
        );
    }
    body.truncate(body.floor_char_boundary(max_bytes));
    body
}

fn sections(report: &Report, blob_url: Option<&str>) -> [Section; 9] {
    let plain = |noun, open: &str, entries| Section {
        noun,
        open: open.to_owned(),
        entries,
        close: "\n",
    };
    let folded = |noun, title: String, entries| Section {
        noun,
        open: format!("<details><summary>{title}</summary>\n\n"),
        entries,
        close: "\n</details>\n\n",
    };
    let findings = |list: &[Finding]| -> Vec<String> {
        grouped(list)
            .iter()
            .filter(|it| !is_minor(it))
            .map(|it| finding(report, it, blob_url))
            .collect()
    };
    let brief = |finding: Finding| {
        let place = finding
            .evidence
            .first()
            .map(|it| link(it, blob_url))
            .unwrap_or_default();
        format!(
            "- {} {place}\n",
            prose(title_and_detail(&finding.message).0)
        )
    };
    let minor: Vec<_> = grouped(&report.findings)
        .into_iter()
        .filter(is_minor)
        .map(brief)
        .collect();
    let existing = findings(&report.existing);
    let failures = report.failures.iter().map(|failure| {
        let place = failure
            .location
            .as_ref()
            .map(|it| format!(" {}", link(it, blob_url)))
            .unwrap_or_default();
        format!(
            "Could not check{place}:\n\n{}\n",
            fenced("text", &failure.message)
        )
    });
    let waived = |new: bool| -> Vec<String> {
        let waived = report
            .waived
            .iter()
            .filter(|waived| waived.new_waiver == new);
        waived
            .map(|it| {
                format!(
                    "- {}: {}\n",
                    prose(title_and_detail(&it.finding.message).0),
                    prose(&it.reason)
                )
            })
            .collect()
    };
    let (new_waivers, old_waivers) = (waived(true), waived(false));
    let unchecked = report
        .unchecked
        .iter()
        .map(|it| format!("- {}: {}\n", prose(&it.what), prose(&it.why)));
    let roles = report
        .installers
        .iter()
        .filter(|it| !it.sufficient)
        .map(|it| {
            let whose = format!(
                "`{}` with Helm {}, on `{}` under `{}`",
                it.user, it.helm, it.chart, it.profile
            );
            format!("{}:\n\n{}\n", prose(&whose), fenced("yaml", &it.roles))
        });
    let table = "#### Permission changes\n\n| | Account | Verbs | Resource | Where | Risk |\n|---|---|---|---|---|---|\n";
    [
        plain("failure", "", failures.collect()),
        plain("finding", "", findings(&report.findings)),
        folded(
            "installer role",
            "The smallest roles for the installer".into(),
            roles.collect(),
        ),
        plain("new waiver", "#### Waived by this change\n\n", new_waivers),
        plain(
            "permission change",
            table,
            change_rows(&report.changes).iter().map(row).collect(),
        ),
        folded(
            "unchecked item",
            format!("Not checked: {}", report.unchecked.len()),
            unchecked.collect(),
        ),
        folded(
            "older finding",
            format!("Already in the base: {}", existing.len()),
            existing,
        ),
        folded("minor note", format!("Minor notes: {}", minor.len()), minor),
        folded(
            "waived finding",
            format!("Waived: {}", old_waivers.len()),
            old_waivers,
        ),
    ]
}

fn finding(report: &Report, finding: &Finding, blob_url: Option<&str>) -> String {
    let (title, detail) = title_and_detail(&finding.message);
    let applies = applies_to(report, finding)
        .map(|text| format!(", {}", prose(&text)))
        .unwrap_or_default();
    let mut text = format!("#### {}: {}\n\n", finding.severity.as_str(), prose(title));
    text += &format!(
        "{} <sub>{}{applies}</sub>\n\n",
        prose(detail),
        code(&finding.rule)
    );
    for location in finding.evidence.iter().take(EVIDENCE_SHOWN) {
        text += &format!("- {}\n", link(location, blob_url));
    }
    if finding.evidence.len() > EVIDENCE_SHOWN {
        text += &format!("- and {} more\n", finding.evidence.len() - EVIDENCE_SHOWN);
    }
    if let Some(edit) = finding.edit.as_ref().filter(|edit| edit.after_line > 0) {
        text += &format!(
            "\nAdd after {}:\n",
            link(&Location::new(&edit.path, edit.after_line), blob_url)
        );
        text += &format!("\n{}", fenced("yaml", &edit.text));
    } else if let Some(fix) = &finding.fix {
        text += &format!("\n{}", fenced("yaml", fix));
    }
    text + "\n"
}

fn row(row: &ChangeRow<'_>) -> String {
    let change = if row.first.change == ChangeKind::Added {
        "gains"
    } else {
        "loses"
    };
    let cells = [&*row.account, &row.verbs, &row.resource, row.place]
        .map(|cell| code(&cell.replace('\\', "/")).replace('|', "\\|"));
    let danger = row
        .first
        .danger
        .as_ref()
        .map(|danger| format!("**{}**", text(danger)))
        .unwrap_or_default();
    format!("| {change} | {} | {danger} |\n", cells.join(" | "))
}

fn link(location: &Location, blob_url: Option<&str>) -> String {
    let text = code(&location.to_string());
    let Some(url) = blob_url else { return text };
    let anchor = location
        .line
        .map(|line| format!("#L{line}"))
        .unwrap_or_default();
    format!(
        "[{text}]({}/{}{anchor})",
        url.trim_end_matches('/'),
        encode_path(&location.path)
    )
}

/// One line, in which nothing but `code` is marked up.
fn prose(raw: &str) -> String {
    let mut line = String::new();
    for (index, part) in raw.split('`').enumerate() {
        // Two spans that touched would read as one longer fence.
        let touches = line.ends_with('`') && index % 2 == 1;
        line.extend((touches || part.starts_with(char::is_whitespace)).then_some(' '));
        if !part.trim().is_empty() {
            line += &if index % 2 == 0 {
                text(part)
            } else {
                code(part)
            };
            line.extend(part.ends_with(char::is_whitespace).then_some(' '));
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
    use crate::checker::report::Severity;

    fn report(count: usize, message: &str) -> Report {
        let finding = |index| Finding {
            evidence: vec![Location::new("a b/(c).go", 7)],
            fix: Some(format!("{message}{index}")),
            ..Finding::new("missing-permission", Severity::Error, message.to_owned())
        };
        Report {
            findings: (0..count).map(finding).collect(),
            ..Report::default()
        }
    }

    #[test]
    fn text_from_the_repository_stays_text() {
        assert_eq!(
            prose("<img src=x> [a](http://b) @all #1 *x*\n# y `<b>` `"),
            "&lt;img src=x&gt; \\[a\\](http:/\u{200b}/b) @\u{200b}all #\u{200b}1 \\*x\\* #\u{200b} y `<b>` "
        );
        assert_eq!(fenced("yaml", "```\n@all"), "````yaml\n```\n@all\n````\n");
        let body = markdown(&report(1, "`/GCBRUN`\n/lgtm"), None, 10_000).to_lowercase();
        assert!(
            !body.contains("/gcbrun") && !body.contains("\n/lgtm"),
            "{body}"
        );
    }

    #[test]
    fn evidence_is_linked() {
        let body = markdown(
            &report(1, "x"),
            Some("https://example.dev/o/r/blob/abc"),
            10_000,
        );
        assert!(
            body.contains("[`a b/(c).go:7`](https://example.dev/o/r/blob/abc/a%20b/%28c%29.go#L7)"),
            "{body}"
        );
    }

    #[test]
    fn a_long_report_keeps_to_its_limit_and_says_what_it_left_out() {
        let report = report(500, "é");
        for limit in [0, 1, 400, 5000] {
            assert!(markdown(&report, None, limit).len() <= limit);
        }
        let body = markdown(&report, None, 5000);
        let shown = body.matches("#### error").count();
        assert!(
            shown > 10 && body.contains(&format!("Left out for length: {} findings", 500 - shown)),
            "{body}"
        );
    }
}
