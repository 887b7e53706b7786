use std::sync::Arc;

use bytes::Bytes;
use xxhash_rust::xxh3::Xxh3Default;

/// The bytes of a file, as chunks that mostly point into the text that was read.
///
/// An edit of a large file so costs no copy of it.
#[derive(Debug, Clone, Default)]
pub struct Content {
    chunks: Arc<[Bytes]>,
}

impl Content {
    pub fn chunks(&self) -> &[Bytes] {
        &self.chunks
    }

    /// Each chunk, with its offset in `old` if it is a slice of that very buffer.
    pub fn chunks_in<'a>(&'a self, old: &'a [u8]) -> impl Iterator<Item = (&'a Bytes, Option<usize>)> {
        self.chunks.iter().map(|chunk| {
            let start = chunk.as_ptr().addr().wrapping_sub(old.as_ptr().addr());
            (chunk, (start < old.len() && chunk.len() <= old.len() - start).then_some(start))
        })
    }

    pub fn len(&self) -> usize {
        self.chunks.iter().map(Bytes::len).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.chunks.iter().all(Bytes::is_empty)
    }

    /// All chunks in one piece.
    pub fn to_bytes(&self) -> Bytes {
        match self.chunks() {
            [only] => only.clone(),
            chunks => chunks.concat().into(),
        }
    }

    /// The XXH3-128 of the bytes, however they are cut into chunks.
    pub fn digest(&self) -> u128 {
        let mut hasher = Xxh3Default::new();
        self.chunks.iter().for_each(|chunk| hasher.update(chunk));
        hasher.digest128()
    }
}

impl FromIterator<Bytes> for Content {
    fn from_iter<Chunks: IntoIterator<Item = Bytes>>(chunks: Chunks) -> Self {
        Self { chunks: chunks.into_iter().collect() }
    }
}

impl From<Bytes> for Content {
    fn from(bytes: Bytes) -> Self {
        Self { chunks: [bytes].into() }
    }
}

impl From<Vec<u8>> for Content {
    fn from(bytes: Vec<u8>) -> Self {
        Bytes::from(bytes).into()
    }
}
