//! What the search box finds: a build's id, a commit, a Git tag, an image or an image's tag.

use anyhow::Result;
use sqlx::{PgPool, Postgres, QueryBuilder};

use crate::service::model::ids::{BuildId, RepositoryId, WORKFLOW_RUN_PREFIX};

/// A shorter start of a commit or an id would match too many builds.
const MIN_PREFIX: usize = 6;

type Query = QueryBuilder<Postgres>;

/// Pushes the condition that a build matches `text`.
pub(super) fn push_condition(query: &mut Query, text: &str) {
    query.push(" and (id = ").push_bind(text);
    query.push(" or git_tag = ").push_bind(text);
    // GitHub Actions gives a pushed tag as a branch. A tag has a digit, and busy branches seldom do.
    if text.contains(|c: char| c.is_ascii_digit()) {
        query.push(" or pull_request is null and parent_id is null and branch = ");
        query.push_bind(text);
    }
    query.push(" or ");
    push_image_condition(query, text);
    if let Some(pattern) = prefix_pattern(text) {
        query.push(" or id like ").push_bind(&pattern);
        query.push(" or id like ");
        query.push_bind(format!("{WORKFLOW_RUN_PREFIX}{pattern}"));
        query.push(" or commit like ").push_bind(&pattern);
    }
    query.push(")");
}

/// Up to two of the builds whose id, whole or as the pages show it, starts with `start`.
pub async fn ids_starting_with(
    db: &PgPool,
    repositories: &[RepositoryId],
    start: &str,
) -> Result<Vec<BuildId>> {
    let Some(pattern) = prefix_pattern(start) else {
        return Ok(Vec::new());
    };
    let query = sqlx::query_scalar!(
        r#"select id as "id: BuildId" from builds
           where (id like $1 or id like $2) and repository_id + 0 = any($3) limit 2"#,
        pattern,
        format!("{WORKFLOW_RUN_PREFIX}{pattern}"),
        repositories as _,
    );
    Ok(query.fetch_all(db).await?)
}

/// A pattern for `like`, if `text` may be the start of a commit or of an id.
fn prefix_pattern(text: &str) -> Option<String> {
    if text.len() < MIN_PREFIX || !text.chars().all(|c| c.is_ascii_alphanumeric() || c == '-') {
        return None;
    }
    Some(format!("{}%", text.to_ascii_lowercase()))
}

fn push_image_condition(query: &mut Query, text: &str) {
    match ImageSearch::parse(text) {
        ImageSearch::Tag(tag) => {
            query.push("image_tags(images) @> array[");
            query.push_bind(tag).push("]");
        }
        ImageSearch::Name(name) => {
            query.push("image_names(images) @> array[");
            query.push_bind(name).push("]");
        }
        ImageSearch::NameAndDigest(name) => {
            query.push("image_names(images) @> array[");
            query.push_bind(name).push("] and ");
            query.push_bind(text).push(" = any(images)");
        }
        ImageSearch::NameAndTag { name, tag } => {
            // The index finds the tag. The name and the tag must then be of the same image, whose
            // registry may be left out.
            query.push("image_tags(images) @> array[").push_bind(tag);
            query.push("] and exists (select from unnest(images) image where ");
            query.push_bind(tag);
            query.push(" = any(image_tags(array[image])) and starts_with(");
            query.push("reverse('/' || image_name(image)), reverse('/' || ");
            query.push_bind(name).push(")))");
        }
    }
}

#[derive(Debug, PartialEq, Eq)]
enum ImageSearch<'a> {
    Tag(&'a str),
    Name(&'a str),
    NameAndDigest(&'a str),
    NameAndTag { name: &'a str, tag: &'a str },
}

impl<'a> ImageSearch<'a> {
    fn parse(text: &'a str) -> Self {
        let reference = text.split('@').next().unwrap_or(text);
        // A colon before a slash starts the registry's port.
        if let Some((name, tag)) = reference.rsplit_once(':')
            && !tag.contains('/')
        {
            return Self::NameAndTag { name, tag };
        }
        if text.contains('@') {
            Self::NameAndDigest(reference)
        } else if text.contains('/') {
            Self::Name(text)
        } else {
            Self::Tag(text)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::ImageSearch;

    #[test]
    fn a_registrys_port_is_not_a_tag() {
        let name = "registry.example:5000/operator";
        assert_eq!(ImageSearch::parse(name), ImageSearch::Name(name));
        assert_eq!(
            ImageSearch::parse("registry.example:5000/operator:1.2@sha256:ab"),
            ImageSearch::NameAndTag { name, tag: "1.2" }
        );
    }
}
