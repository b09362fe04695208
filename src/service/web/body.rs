//! Reads a request's body. Anyone can send one, and its signature is only known at its end, so
//! until then it gets little memory, and otherwise waits in a file that has no name.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::time::Duration;

use axum::body::{Body, BodyDataStream, HttpBody};
use axum::http::StatusCode;
use futures_util::StreamExt;
use tokio::sync::{Semaphore, SemaphorePermit};

/// GitHub sends nothing larger, and Pub/Sub less.
const MAX_BYTES: usize = 25 << 20;
/// Nearly every real delivery is smaller, and so never competes for [`LARGE_BODIES`].
const SMALL_BYTES: usize = 128 << 10;
/// GitHub and Pub/Sub have given up by then.
const TIMEOUT: Duration = Duration::from_secs(10);

/// The bytes of memory that all unproven bodies may hold together.
static MEMORY: Semaphore = Semaphore::const_new(4 << 20);
/// The bytes that all large ones may hold together, since a disk can be memory too.
static LARGE_BODIES: Semaphore = Semaphore::const_new(2 * MAX_BYTES);

#[derive(Debug, thiserror::Error)]
pub enum Unread {
    #[error("the body is over {} MiB", MAX_BYTES >> 20)]
    TooLarge,
    #[error("the body did not arrive within {} seconds", TIMEOUT.as_secs())]
    TooSlow,
    #[error("too many large bodies are arriving at once; send this again")]
    TooMany,
    #[error("the body was cut short")]
    Broken,
    #[error("the body could not be kept; give the server a TMPDIR that it can write ({})", .0.kind())]
    NoRoom(#[from] io::Error),
}

impl Unread {
    pub fn status(&self) -> StatusCode {
        match self {
            Self::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Self::TooSlow => StatusCode::REQUEST_TIMEOUT,
            Self::TooMany => StatusCode::TOO_MANY_REQUESTS,
            Self::Broken => StatusCode::BAD_REQUEST,
            Self::NoRoom(_) => StatusCode::SERVICE_UNAVAILABLE,
        }
    }
}

/// Reads the body of a sender who has proved who they are. It competes with no other.
pub async fn read(body: Body) -> Result<Vec<u8>, Unread> {
    let mut bytes = Vec::new();
    each_chunk(body, |chunk| Ok(bytes.write_all(chunk)?)).await?;
    Ok(bytes)
}

/// A body that may be anyone's.
pub struct Unproven {
    place: Place,
    length: usize,
    /// Its share of [`MEMORY`] or of [`LARGE_BODIES`].
    share: SemaphorePermit<'static>,
}

enum Place {
    Memory(Vec<u8>),
    File(File),
}

impl Unproven {
    /// Shows each chunk to `witness` as it arrives.
    pub async fn read(body: Body, mut witness: impl FnMut(&[u8])) -> Result<Self, Unread> {
        let small = body
            .size_hint()
            .exact()
            .filter(|length| *length <= SMALL_BYTES as u64);
        let (place, share) =
            match small.and_then(|length| MEMORY.try_acquire_many(length as u32).ok()) {
                Some(share) => (
                    Place::Memory(Vec::with_capacity(share.num_permits())),
                    share,
                ),
                None => (Place::File(tempfile::tempfile()?), share_of_large(0)?),
            };
        let mut unproven = Self {
            place,
            length: 0,
            share,
        };
        each_chunk(body, |chunk| unproven.keep(chunk).map(|()| witness(chunk))).await?;
        Ok(unproven)
    }

    fn keep(&mut self, chunk: &[u8]) -> Result<(), Unread> {
        self.length += chunk.len();
        if self.length > SMALL_BYTES {
            self.share.merge(share_of_large(chunk.len())?);
        }
        match &mut self.place {
            Place::Memory(bytes) => bytes.extend_from_slice(chunk),
            // A chunk is small and goes to the page cache, which is not worth a thread.
            Place::File(file) => file.write_all(chunk)?,
        }
        Ok(())
    }

    /// For a body that has turned out to be authentic.
    pub fn into_bytes(self) -> Result<Vec<u8>, Unread> {
        match self.place {
            Place::Memory(bytes) => Ok(bytes),
            Place::File(mut file) => {
                let mut bytes = Vec::with_capacity(self.length);
                file.rewind()?;
                file.read_to_end(&mut bytes)?;
                Ok(bytes)
            }
        }
    }
}

fn share_of_large(bytes: usize) -> Result<SemaphorePermit<'static>, Unread> {
    LARGE_BODIES
        .try_acquire_many(bytes as u32)
        .map_err(|_| Unread::TooMany)
}

async fn each_chunk(
    body: Body,
    take: impl FnMut(&[u8]) -> Result<(), Unread>,
) -> Result<(), Unread> {
    let is_too_large = body.size_hint().lower() > MAX_BYTES as u64;
    let mut chunks = body.into_data_stream();
    let outcome = if is_too_large {
        Err(Unread::TooLarge)
    } else {
        tokio::time::timeout(TIMEOUT, up_to_the_cap(&mut chunks, take))
            .await
            .unwrap_or(Err(Unread::TooSlow))
    };
    if matches!(outcome, Err(Unread::TooLarge | Unread::TooMany)) {
        // Closing on a client that is still sending would reset it before it reads why.
        tokio::spawn(tokio::time::timeout(Duration::from_secs(2), chunks.count()));
    }
    outcome
}

async fn up_to_the_cap(
    chunks: &mut BodyDataStream,
    mut take: impl FnMut(&[u8]) -> Result<(), Unread>,
) -> Result<(), Unread> {
    let mut left = MAX_BYTES;
    while let Some(chunk) = chunks.next().await {
        let chunk = chunk.map_err(|_| Unread::Broken)?;
        left = left.checked_sub(chunk.len()).ok_or(Unread::TooLarge)?;
        take(&chunk)?;
    }
    Ok(())
}
