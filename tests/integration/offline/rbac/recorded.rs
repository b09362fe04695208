//! Every answer that `conformance/record.py` recorded from kube-apiserver 1.34.3 under seed 1.

use std::fs::File;
use std::io::{BufRead, BufReader};

use flate2::read::GzDecoder;
use serde_json::{Value, json};

use super::run_with_input;
use crate::support::{Project, project_path};

fn assert_same_answers(name: &str, expected_count: usize) {
    let file = File::open(project_path(&format!(
        "conformance/recorded/{name}.jsonl.gz"
    )))
    .unwrap();
    let project = Project::new(&[]);
    let mut count = 0;
    for line in BufReader::new(GzDecoder::new(file)).lines() {
        let world: Value = serde_json::from_str(&line.unwrap()).unwrap();
        project.write(
            "world.json",
            json!({"apiVersion": "v1", "kind": "List", "items": world["objects"]}).to_string(),
        );
        let queries = world["queries"].as_array().unwrap();
        let question = |query: &Value| {
            let mut fields = query.as_object().unwrap().clone();
            fields.retain(|key, _| !matches!(key.as_str(), "allowed" | "status" | "message"));
            format!("{}\n", Value::from(fields))
        };
        let input: String = queries.iter().map(question).collect();

        let run = run_with_input(&project, "can-i --manifests world.json --batch -", input);
        assert_eq!(
            (run.code, run.stdout.lines().count()),
            (0, queries.len()),
            "{}",
            run.stderr
        );
        for (query, answer) in queries.iter().zip(run.stdout.lines()) {
            let answer: Value = serde_json::from_str(answer).unwrap();
            assert_eq!(
                answer["allowed"], query["allowed"],
                "{}: {query}\n{answer}",
                world["id"]
            );
            count += 1;
        }
    }
    assert_eq!(count, expected_count);
}

#[test]
fn access() {
    assert_same_answers("access", 6000);
}

#[test]
fn escalation() {
    assert_same_answers("escalation", 1000);
}

#[test]
fn owner_references() {
    assert_same_answers("ownerref", 300);
}
