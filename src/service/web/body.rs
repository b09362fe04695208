//! Reads a request's body within limits of size and time.
//!
//! Anyone can send a webhook, and its signature cannot be checked until the whole body has arrived.
//! So unverified bodies share a small memory budget, and the rest are kept in temporary files.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::time::Duration;

use axum::body::{Body, BodyDataStream, HttpBody};
use axum::http::StatusCode;
use futures_util::StreamExt;
use tokio::sync::{Semaphore, SemaphorePermit};

/// GitHub's limit for a webhook. Pub/Sub's is lower.
const MAX_BYTES: usize = 25 << 20;
/// Nearly every real delivery is smaller than this, and so does not need [`LARGE_BODY_BUDGET`].
const SMALL_BYTES: usize = 128 << 10;
/// GitHub and Pub/Sub stop waiting for a response after this long.
const TIMEOUT: Duration = Duration::from_secs(10);
const DISCARD_TIMEOUT: Duration = Duration::from_secs(2);

/// The memory that all unverified bodies may use together. One permit is one byte.
static MEMORY_BUDGET: Semaphore = Semaphore::const_new(4 << 20);
/// The file space that all large unverified bodies may use together, since TMPDIR may be in memory.
static LARGE_BODY_BUDGET: Semaphore = Semaphore::const_new(2 * MAX_BYTES);

#[derive(Debug, thiserror::Error)]
pub enum BodyError {
    #[error("the body is over {} MiB", MAX_BYTES >> 20)]
    TooLarge,
    #[error("the body did not arrive within {} seconds", TIMEOUT.as_secs())]
    TooSlow,
    #[error("too many large bodies are arriving at once; send this again")]
    TooMany,
    #[error("the body was cut short")]
    Truncated,
    #[error("the body could not be kept; give the server a TMPDIR that it can write ({})", .0.kind())]
    TemporaryFile(#[from] io::Error),
}

impl BodyError {
    pub fn status(&self) -> StatusCode {
        match self {
            Self::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Self::TooSlow => StatusCode::REQUEST_TIMEOUT,
            Self::TooMany => StatusCode::TOO_MANY_REQUESTS,
            Self::Truncated => StatusCode::BAD_REQUEST,
            Self::TemporaryFile(_) => StatusCode::SERVICE_UNAVAILABLE,
        }
    }
}

/// Reads the body of a sender who is already authenticated. It does not count against the budgets.
pub async fn read(body: Body) -> Result<Vec<u8>, BodyError> {
    let mut bytes = Vec::new();
    for_each_chunk(body, |chunk| {
        bytes.extend_from_slice(chunk);
        Ok(())
    })
    .await?;
    Ok(bytes)
}

/// A body whose signature has not been checked yet.
pub struct UnverifiedBody {
    buffer: Buffer,
    length: usize,
    /// What it has taken from one of the budgets. Dropping this gives it back.
    reserved: SemaphorePermit<'static>,
}

enum Buffer {
    Memory(Vec<u8>),
    File(File),
}

impl UnverifiedBody {
    /// Reads the whole body, and passes each chunk to `on_chunk` as it arrives.
    pub async fn read(body: Body, mut on_chunk: impl FnMut(&[u8])) -> Result<Self, BodyError> {
        let mut unverified = Self::empty(body.size_hint().exact())?;
        for_each_chunk(body, |chunk| {
            unverified.append(chunk)?;
            on_chunk(chunk);
            Ok(())
        })
        .await?;
        Ok(unverified)
    }

    fn empty(content_length: Option<u64>) -> Result<Self, BodyError> {
        if let Some(length) = content_length
            && length <= SMALL_BYTES as u64
            && let Ok(reserved) = MEMORY_BUDGET.try_acquire_many(length as u32)
        {
            return Ok(Self {
                buffer: Buffer::Memory(Vec::with_capacity(length as usize)),
                length: 0,
                reserved,
            });
        }
        Ok(Self {
            buffer: Buffer::File(tempfile::tempfile()?),
            length: 0,
            reserved: reserve_for_large_body(0)?,
        })
    }

    fn append(&mut self, chunk: &[u8]) -> Result<(), BodyError> {
        self.length += chunk.len();
        if self.length > SMALL_BYTES {
            self.reserved.merge(reserve_for_large_body(chunk.len())?);
        }
        match &mut self.buffer {
            Buffer::Memory(bytes) => bytes.extend_from_slice(chunk),
            // This blocks, but only briefly: a chunk is small and goes to the page cache.
            Buffer::File(file) => file.write_all(chunk)?,
        }
        Ok(())
    }

    /// Loads the body into memory. Call this only after its signature has been verified.
    pub fn into_bytes(self) -> Result<Vec<u8>, BodyError> {
        match self.buffer {
            Buffer::Memory(bytes) => Ok(bytes),
            Buffer::File(mut file) => {
                let mut bytes = Vec::with_capacity(self.length);
                file.rewind()?;
                file.read_to_end(&mut bytes)?;
                Ok(bytes)
            }
        }
    }
}

fn reserve_for_large_body(bytes: usize) -> Result<SemaphorePermit<'static>, BodyError> {
    LARGE_BODY_BUDGET
        .try_acquire_many(bytes as u32)
        .map_err(|_| BodyError::TooMany)
}

async fn for_each_chunk(
    body: Body,
    on_chunk: impl FnMut(&[u8]) -> Result<(), BodyError>,
) -> Result<(), BodyError> {
    let declared_length = body.size_hint().lower();
    let mut chunks = body.into_data_stream();
    let result = if declared_length > MAX_BYTES as u64 {
        Err(BodyError::TooLarge)
    } else {
        tokio::time::timeout(TIMEOUT, read_up_to_limit(&mut chunks, on_chunk))
            .await
            .unwrap_or(Err(BodyError::TooSlow))
    };
    if matches!(result, Err(BodyError::TooLarge | BodyError::TooMany)) {
        // Read and discard the rest for a moment. Closing the connection while the client is still
        // sending would reset it before the client has read our response.
        tokio::spawn(tokio::time::timeout(DISCARD_TIMEOUT, chunks.count()));
    }
    result
}

async fn read_up_to_limit(
    chunks: &mut BodyDataStream,
    mut on_chunk: impl FnMut(&[u8]) -> Result<(), BodyError>,
) -> Result<(), BodyError> {
    let mut length = 0;
    while let Some(chunk) = chunks.next().await {
        let chunk = chunk.map_err(|_| BodyError::Truncated)?;
        length += chunk.len();
        if length > MAX_BYTES {
            return Err(BodyError::TooLarge);
        }
        on_chunk(&chunk)?;
    }
    Ok(())
}
