//! Sets aside a job that keeps killing its worker, for example by using up the memory.

use anyhow::{Result, bail};
use tokio::sync::Mutex;

use crate::service::bot::Bot;
use crate::service::jobs;
use crate::service::store::crashes;
use crate::service::store::jobs::Job;

const MAX_CRASHES: i32 = 4;

/// A crash interrupts every running job. Running the suspects one at a time tells the guilty one
/// from the others.
static ONE_SUSPECT_AT_A_TIME: Mutex<()> = Mutex::const_new(());

/// Runs `work`, which is a second or later try of a job.
pub async fn run(
    bot: &Bot,
    job: &Job,
    job_id: i64,
    work: impl Future<Output = Result<()>>,
) -> Result<()> {
    let db = &bot.db;
    let crashes = crashes::count(db, job_id).await?;
    if crashes >= MAX_CRASHES {
        if let Err(error) = jobs::report_set_aside(bot, job).await {
            tracing::info!(%error, "cannot say in the check that its job is set aside");
        }
        bail!(
            "this job is set aside, because the service stopped {MAX_CRASHES} times while running it. \
             See whether it ran out of memory, and then retry the job from the Operations page"
        );
    }
    let mut _turn = None;
    if crashes > 0 {
        _turn = Some(ONE_SUSPECT_AT_A_TIME.lock().await);
    }
    crashes::record_start(db, job_id).await?;
    let result = work.await;
    if let Err(error) = crashes::forget(db, job_id).await {
        tracing::warn!(%error, "could not record that a job has ended");
    }
    result
}
