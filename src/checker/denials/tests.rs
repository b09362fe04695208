use std::collections::HashSet;

use serde::Deserialize;

use super::{Denial, MAX_DENIALS, PASSAGE_BYTES, Reader};

/// Logs in the forms seen in public bug reports, with invented names. Model-labelled.
#[derive(Deserialize)]
struct Labelled {
    id: String,
    log: String,
    denials: HashSet<Denial>,
}

fn labelled() -> impl Iterator<Item = Labelled> {
    include_str!("labelled.jsonl")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
}

fn read(log: impl AsRef<[u8]>) -> Vec<Denial> {
    Reader::read(log.as_ref()).unwrap().denials
}

/// Every labelled log gives exactly its denials after `change`.
fn survives(change: impl Fn(&str) -> String) {
    let mut wrong = Vec::new();
    // An audit event is JSON, and no longer one once it has been changed.
    for case in
        labelled().filter(|case| !case.log.contains("auditID") || change(&case.log) == case.log)
    {
        let log = change(&case.log);
        let found = read(&log);
        if found.len() != case.denials.len()
            || !found.iter().all(|denial| case.denials.contains(denial))
        {
            wrong.push(format!(
                "{}:\n{log}\n{}",
                case.id,
                serde_json::to_string(&found).unwrap()
            ));
        }
    }
    assert!(
        wrong.is_empty(),
        "{} wrong\n{}",
        wrong.len(),
        wrong.join("\n\n")
    );
}

fn each_line(log: &str, change: impl Fn(usize, &str) -> String) -> String {
    log.lines()
        .enumerate()
        .map(|(index, line)| change(index, line) + "\n")
        .collect()
}

fn wrapped_at_words(log: &str, width: usize) -> String {
    each_line(log, |_, line| {
        let mut lines = vec![String::new()];
        for word in line.split(' ') {
            if lines.last().unwrap().len() + word.len() > width {
                lines.push(String::new());
            }
            *lines.last_mut().unwrap() += &format!("{word} ");
        }
        lines.join("\n")
    })
}

#[test]
fn as_written() {
    survives(str::to_owned);
}

#[test]
fn inside_json_once_and_twice() {
    let quoted = |log: &str| serde_json::json!({ "log": log }).to_string();
    survives(quoted);
    survives(|log| quoted(&quoted(log)));
}

#[test]
fn with_each_line_in_a_json_record() {
    let record =
        |key: &str, line: &str| serde_json::json!({key: line, "pod": "x".repeat(300)}).to_string();
    survives(|log| each_line(&wrapped_at_words(log, 60), |_, line| record("log", line)));
    let escalation = labelled().find(|case| case.id == "log-p11").unwrap();
    let log = each_line(&escalation.log, |_, line| record("message", line));
    assert_eq!(HashSet::from_iter(read(log)), escalation.denials);
}

#[test]
fn repeated_and_among_all_the_others() {
    survives(|log| format!("{log}\n").repeat(3));
    let all: HashSet<_> = labelled().flat_map(|case| case.denials).collect();
    let logs: Vec<_> = labelled().map(|case| case.log + "\n").collect();
    assert_eq!(HashSet::from_iter(read(logs.concat())), all);
    assert_eq!(
        HashSet::from_iter(read(logs.into_iter().rev().collect::<String>())),
        all
    );
}

#[test]
fn escaped_for_the_web() {
    let html = |log: &str| {
        log.replace('&', "&amp;")
            .replace('"', "&#034;")
            .replace('\'', "&apos;")
    };
    survives(|log| {
        html(&html(log))
            .replace('/', "&#x2F;")
            .replace('\n', "<br>")
    });
    survives(|log| html(log).replace('&', "\\u0026"));
    survives(|log| {
        log.replace('"', "%22")
            .replace(':', "%3A")
            .replace('\n', "%0A")
    });
}

#[test]
fn without_quotation_marks() {
    for case in labelled().filter(|case| ["log-p03", "log-p05", "log-p09"].contains(&&*case.id)) {
        assert_eq!(
            HashSet::from_iter(read(case.log.replace(['"', '\\'], ""))),
            case.denials
        );
    }
}

#[test]
fn with_other_quotation_marks() {
    survives(|log| log.replace('"', "`"));
    survives(|log| log.replace('"', "&quot;"));
    survives(|log| log.replace('"', "\\u0022"));
    survives(|log| log.replace('"', "\"\"").replace("\\\"\"", "\\\"\\\""));
}

#[test]
fn coloured_and_with_crlf() {
    survives(|log| {
        log.replace("forbidden", "\x1b[1;31mforbidden\x1b[0m")
            .replace('\n', "\r\n")
    });
    for colour in [
        "\x1b[m\x1b[K",
        "\x1b(B",
        "\x1b[38:5:1m",
        "\x1b]8;;\x07",
        "[0m",
        "\u{fffd}[1;31m",
    ] {
        survives(|log| {
            log.replace("orbid", &format!("orbid{colour}"))
                .replace("cannot", &format!("cannot{colour}"))
        });
    }
}

#[test]
fn wrapped_between_words_and_prefixed() {
    for width in [40, 60, 76, 100] {
        survives(|log| wrapped_at_words(log, width));
        survives(|log| wrapped_at_words(log, width).replace('\n', "\n\n"));
        survives(|log| {
            each_line(&wrapped_at_words(log, width), |_, line| {
                format!("| {line:100} |")
            })
        });
        survives(|log| {
            each_line(&wrapped_at_words(log, width), |index, line| {
                format!("{:6}\t{line}", index + 8)
            })
        });
        for prefix in [
            "│ ",
            "Step #3 - \"e2e\": ",
            "2025-01-17T02:11:0N.1Z ",
            "web-0 manager ",
            "    run.go:4N: ",
            "e2e\tTest in the cluster\t2025-01-17T02:11:0N.1Z ",
        ] {
            let prefixed =
                |index: usize, line: &str| prefix.replace('N', &(index % 10).to_string()) + line;
            survives(|log| each_line(&wrapped_at_words(log, width), prefixed));
        }
    }
}

#[test]
fn cut_at_the_terminals_width() {
    for width in [80, 100, 120, 132] {
        survives(|log| {
            each_line(log, |_, line| {
                // With neither quotation marks nor spaces to go by, nothing tells where a word ends.
                if !line.contains(['"', '\'']) && line.contains("User") {
                    return line.into();
                }
                let characters: Vec<_> = line.chars().collect();
                characters
                    .chunks(width)
                    .map(String::from_iter)
                    .collect::<Vec<_>>()
                    .join("\n")
            })
        });
    }
}

#[test]
fn wherever_a_long_passage_is_cut() {
    let case = labelled().find(|case| case.id == "log-p03").unwrap();
    let cut = PASSAGE_BYTES - super::MESSAGE_BYTES;
    for offset in (0..case.log.len()).step_by(23) {
        let log = format!(
            "{} {} {}",
            "x".repeat(cut - offset),
            case.log,
            "y".repeat(super::MESSAGE_BYTES)
        );
        assert_eq!(HashSet::from_iter(read(log)), case.denials, "at {offset}");
    }
}

#[test]
fn in_a_long_run_of_wrapped_denials() {
    let case = labelled().find(|case| case.id == "log-p05").unwrap();
    let log = wrapped_at_words(&case.log, 40).repeat(2 * PASSAGE_BYTES / case.log.len());
    assert_eq!(HashSet::from_iter(read(log)), case.denials);
}

#[test]
fn folded_by_yaml_after_an_old_servers_user() {
    let case = labelled().find(|case| case.id == "log-p13").unwrap();
    assert_eq!(
        HashSet::from_iter(read(case.log.replace("  [", "\\\n    \\  ["))),
        case.denials
    );
}

#[test]
fn in_utf16() {
    let case = labelled().next().unwrap();
    let bytes: Vec<u8> = format!("\u{feff}{}", case.log)
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    assert_eq!(HashSet::from_iter(read(bytes)), case.denials);
}

#[test]
fn a_flood_of_names_hides_no_other_permission() {
    let mut reader = Reader::default();
    let denial = |verb: &str, name: usize| Denial {
        verb: verb.into(),
        name: Some(name.to_string()),
        ..Denial::default()
    };
    (0..3 * MAX_DENIALS).for_each(|name| reader.keep(denial("get", name)));
    reader.keep(denial("patch", 0));
    let found = reader.finish();
    assert!(found.truncated);
    assert_eq!(found.denials.len(), MAX_DENIALS + 1);
    assert_eq!(found.denials[MAX_DENIALS].verb, "patch");
}
