//! Identifiers. Each has its own type, so that the compiler rejects one passed in place of another.
//!
//! In JSON and in the database, each is just the number or the string that it wraps.

use std::fmt;
use std::ops::Deref;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// Declares an identifier that wraps `$inner`.
macro_rules! id {
    ($(#[$attribute:meta])* $name:ident($inner:ty)) => {
        $(#[$attribute])*
        #[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize, ToSchema, sqlx::Type)]
        #[serde(transparent)]
        #[sqlx(transparent)]
        pub struct $name(pub $inner);

        impl From<$inner> for $name {
            fn from(value: $inner) -> Self {
                Self(value)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(&self.0, formatter)
            }
        }

        impl FromStr for $name {
            type Err = <$inner as FromStr>::Err;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                text.parse().map(Self)
            }
        }
    };
}

/// Declares an identifier that wraps an integer.
macro_rules! number_id {
    ($(#[$attribute:meta])* $name:ident($inner:ty)) => {
        id! { $(#[$attribute])* #[derive(Copy)] $name($inner) }
    };
}

/// Declares an identifier that wraps a string. A reference to it can be used as a `&str`.
macro_rules! text_id {
    ($(#[$attribute:meta])* $name:ident) => {
        id! { $(#[$attribute])* $name(String) }

        impl From<&str> for $name {
            fn from(text: &str) -> Self {
                Self(text.to_owned())
            }
        }

        impl Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }
    };
}

// Assigned by git, GitHub or a build provider.

text_id! {
    /// A git commit's hash.
    CommitSha
}
text_id! {
    /// A build's id.
    BuildId
}
/// The id of a GitHub Actions build is this, and then `RUN-ATTEMPT`.
pub const WORKFLOW_RUN_PREFIX: &str = "actions-";

text_id! {
    /// GitHub's id of a webhook delivery, or a hash of a build provider's message.
    DeliveryId
}
number_id! {
    /// A pull request's number in its repository.
    PullRequestNumber(i64)
}
number_id! {
    /// GitHub's id of one installation of the App.
    InstallationId(i64)
}
number_id! {
    /// GitHub's id of a repository, which stays the same when the repository is renamed.
    GitHubRepositoryId(i64)
}
number_id! {
    /// GitHub's id of a comment.
    GitHubCommentId(i64)
}
number_id! {
    /// GitHub's id of a pull request review.
    GitHubReviewId(i64)
}
number_id! {
    /// GitHub's id of a check run.
    CheckRunId(i64)
}
number_id! {
    /// GitHub's id of one attempt to deliver a webhook.
    DeliveryAttemptId(i64)
}

// Assigned by our database.

number_id! {
    /// Bowsprit's own id of a repository.
    RepositoryId(i32)
}
number_id! {
    /// The id of one run of the RBAC check.
    CheckId(i64)
}
number_id! {
    /// The id of one use of a slash command.
    CommandId(i64)
}
number_id! {
    /// The id of our record of a comment, which exists before GitHub has the comment.
    CommentId(i64)
}
number_id! {
    /// The id of a vote for or against `lgtm`, an approval or a label.
    VoteId(i64)
}
number_id! {
    /// The id of a job in the queue.
    JobId(i64)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_id_has_the_same_json_as_the_value_that_it_wraps() {
        let ids = (PullRequestNumber(7), CommitSha::from("abc"));
        assert_eq!(json!(ids), json!([7, "abc"]));
        assert_eq!(serde_json::from_value(json!([7, "abc"])).ok(), Some(ids));
    }
}
