//! Check runs. Only an App can write them.

use http::Method;
use serde::Serialize;
use serde_json::{Value, json};

use super::error::Result;
use super::repo::Repo;
use super::text::clip;

/// In bytes.
const MAX_OUTPUT: usize = 65_535;
const MAX_TITLE: usize = 255;
const ANNOTATIONS_PER_CALL: usize = 50;

/// What a completed check run shows.
#[derive(Clone, Debug)]
pub struct Check {
    pub name: String,
    pub head_sha: String,
    pub conclusion: Conclusion,
    pub title: String,
    pub summary: String,
    pub annotations: Vec<Annotation>,
    pub details_url: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Conclusion {
    Success,
    Failure,
    Neutral,
}

#[derive(Clone, Debug)]
pub struct Annotation {
    pub path: String,
    pub line: u32,
    pub level: Level,
    pub title: String,
    pub message: String,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Notice,
    Warning,
    Failure,
}

impl Annotation {
    fn to_json(&self) -> Value {
        let line = self.line.max(1);
        json!({
            "path": self.path, "start_line": line, "end_line": line, "annotation_level": self.level,
            "title": clip(&self.title, MAX_TITLE), "message": clip(&self.message, MAX_OUTPUT),
        })
    }
}

impl Check {
    fn to_json(&self, annotations: &[Annotation]) -> Value {
        let mut body = json!({
            "name": self.name,
            "status": "completed",
            "conclusion": self.conclusion,
            "output": {
                "title": clip(&self.title, MAX_TITLE),
                "summary": clip(&self.summary, MAX_OUTPUT),
                "annotations": annotations.iter().map(Annotation::to_json).collect::<Value>(),
            },
        });
        if let Some(url) = &self.details_url {
            body["details_url"] = url.as_str().into();
        }
        body
    }
}

impl Repo {
    pub async fn create_check_run(&self, check: &Check) -> Result<()> {
        let mut batches = check.annotations.chunks(ANNOTATIONS_PER_CALL);
        let mut body = check.to_json(batches.next().unwrap_or_default());
        body["head_sha"] = check.head_sha.as_str().into();
        let run = self.write(Method::POST, "check-runs", body).await?;
        for batch in batches {
            self.write(
                Method::PATCH,
                &format!("check-runs/{}", run["id"]),
                check.to_json(batch),
            )
            .await?;
        }
        Ok(())
    }
}
