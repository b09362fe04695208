//! The dashboard's sign-ins.

use std::time::Duration;

use anyhow::Result;
use sha2::{Digest, Sha256};
use sqlx::PgPool;

/// Starts a session, and drops those that have run out.
pub async fn open(db: &PgPool, cookie: &str, login: &str, lifetime: Duration) -> Result<()> {
    sqlx::query(
        "with dropped as (delete from sessions where expires_at < now())
         insert into sessions (cookie_hash, login, expires_at) values ($1, $2, now() + $3)",
    )
    .bind(hash(cookie))
    .bind(super::text(login))
    .bind(lifetime)
    .execute(db)
    .await?;
    Ok(())
}

pub async fn login(db: &PgPool, cookie: &str) -> Result<Option<String>> {
    Ok(sqlx::query_scalar(
        "select login from sessions where cookie_hash = $1 and expires_at > now()",
    )
    .bind(hash(cookie))
    .fetch_optional(db)
    .await?)
}

pub async fn close(db: &PgPool, cookie: &str) -> Result<()> {
    sqlx::query("delete from sessions where cookie_hash = $1")
        .bind(hash(cookie))
        .execute(db)
        .await?;
    Ok(())
}

fn hash(cookie: &str) -> Vec<u8> {
    Sha256::digest(cookie).to_vec()
}
