//! The compiler checks our SQL against the descriptions in `.sqlx`. These tests keep them current.

use std::fs;
use std::path::PathBuf;

use serde_json::Value;
use sqlx::{AssertSqlSafe, Connection, Executor, PgConnection, SqlSafeStr};

use super::harness::{Setup, block_on};
use crate::support::project_path;

struct DescribedQuery {
    path: PathBuf,
    sql: String,
    /// The types of its parameters and columns, and which columns can be null.
    description: Value,
}

fn described_queries() -> Vec<DescribedQuery> {
    let mut queries = Vec::new();
    for entry in fs::read_dir(project_path(".sqlx")).unwrap() {
        let path = entry.unwrap().path();
        let json: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
        queries.push(DescribedQuery {
            path,
            sql: json["query"].as_str().unwrap().to_owned(),
            description: json["describe"].clone(),
        });
    }
    assert!(!queries.is_empty(), ".sqlx is empty; run `make queries`");
    queries
}

#[test]
fn every_description_matches_the_migrated_database() {
    let scene = Setup::default().start();
    let url = &scene.service.database().url;
    let mut connection = block_on(PgConnection::connect(url)).unwrap();
    for query in described_queries() {
        let sql = AssertSqlSafe(query.sql.as_str()).into_sql_str();
        let actual = match block_on(connection.describe(sql)) {
            Ok(description) => serde_json::to_value(description).unwrap(),
            Err(error) => panic!("Postgres rejects this query: {error}\n{}", query.sql),
        };
        assert_eq!(
            query.description,
            actual,
            "{} is out of date; run `make queries`",
            query.path.display()
        );
    }
}

#[test]
fn every_described_query_is_still_in_the_source() {
    let mut source = String::new();
    for entry in ignore::Walk::new(project_path("src/service")) {
        let path = entry.unwrap().into_path();
        if path.extension().is_some_and(|extension| extension == "rs") {
            source += &fs::read_to_string(path).unwrap();
        }
    }
    for query in described_queries() {
        // Some queries are joined from two string literals, so each line is looked for separately.
        for line in query.sql.lines() {
            assert!(
                source.contains(line.trim()),
                "no query has the line `{line}`, so {} is unused; run `make queries`",
                query.path.display()
            );
        }
    }
}
