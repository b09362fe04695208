//! The dashboard's sessions. Only a hash of each session's cookie is stored.

use std::time::Duration;

use anyhow::Result;
use sha2::{Digest, Sha256};
use sqlx::PgPool;

/// Creates a session, and deletes those that have expired.
pub async fn create(db: &PgPool, cookie: &str, login: &str, lifetime: Duration) -> Result<()> {
    sqlx::query!(
        "with expired as (delete from sessions where expires_at < now())
         insert into sessions (cookie_hash, login, expires_at) values ($1, $2, now() + $3::interval)",
        hash(cookie), super::without_nul(login), lifetime as _,
    ).execute(db).await?;
    Ok(())
}

/// Finds the GitHub login that is signed in with this cookie.
pub async fn find_login(db: &PgPool, cookie: &str) -> Result<Option<String>> {
    let query = sqlx::query_scalar!(
        "select login from sessions where cookie_hash = $1 and expires_at > now()",
        hash(cookie)
    );
    Ok(query.fetch_optional(db).await?)
}

pub async fn delete(db: &PgPool, cookie: &str) -> Result<()> {
    sqlx::query!("delete from sessions where cookie_hash = $1", hash(cookie))
        .execute(db)
        .await?;
    Ok(())
}

fn hash(cookie: &str) -> Vec<u8> {
    Sha256::digest(cookie).to_vec()
}
