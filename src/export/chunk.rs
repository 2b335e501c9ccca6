//! Pieces of the metrics page. Each is compressed on its own, so an unchanged one is never compressed again.
//!
//! Only the compressed form is held. Prometheus asks for gzip, which is a twentieth of the text.

use std::cell::RefCell;
use std::hash::BuildHasher;
use std::sync::{Arc, LazyLock};

use bytes::Bytes;
use crc32fast::Hasher;
use flate2::{Compress, Compression, Decompress, FlushCompress, FlushDecompress};
use foldhash::quality::RandomState;

/// The quickest that fits its codes to the text, which makes the page a quarter smaller than level 1 does.
const LEVEL: Compression = Compression::new(2);
const GZIP_HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];
const LAST_DEFLATE_BLOCK: [u8; 2] = [3, 0];

static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::default);

// Their state is large and aligned, so making it anew for each chunk leaves glibc's heap full of holes.
thread_local! {
    static DEFLATER: RefCell<Compress> = RefCell::new(Compress::new(LEVEL, false));
    static INFLATER: RefCell<Decompress> = RefCell::new(Decompress::new(false));
}

pub struct Chunk {
    /// Whole deflate blocks that end on a byte, none of them marked as the last.
    deflated: Box<[u8]>,
    digest: Digest,
}

/// Stands for the text when two chunks are compared.
#[derive(PartialEq)]
struct Digest {
    length: usize,
    checksum: u32,
    hash: u64,
}

impl Chunk {
    /// Gives `previous` if it already holds `text`.
    pub fn of(text: &[u8], previous: Option<&Arc<Self>>) -> Arc<Self> {
        let digest = Digest {
            length: text.len(),
            checksum: crc32fast::hash(text),
            hash: HASHER.hash_one(text),
        };
        let unchanged = previous
            .filter(|previous| previous.digest == digest)
            .cloned();
        unchanged.unwrap_or_else(|| {
            Arc::new(Self {
                deflated: deflate(text),
                digest,
            })
        })
    }

    pub fn plain_length(&self) -> usize {
        self.digest.length
    }

    pub fn plain(&self) -> Bytes {
        inflate(&self.deflated, self.digest.length)
    }
}

fn inflate(deflated: &[u8], length: usize) -> Bytes {
    let mut text = Vec::with_capacity(length);
    INFLATER.with_borrow_mut(|inflater| {
        inflater.reset(false);
        // These are the bytes that `deflate` gave, so this cannot fail.
        let _ = inflater.decompress_vec(deflated, &mut text, FlushDecompress::Sync);
    });
    text.into()
}

fn deflate(text: &[u8]) -> Box<[u8]> {
    // A byte takes at most nine bits, so there is room for all of it and the call cannot fail.
    let mut deflated = Vec::with_capacity(text.len() + text.len() / 4 + 64);
    DEFLATER.with_borrow_mut(|deflater| {
        deflater.reset();
        let _ = deflater.compress_vec(text, &mut deflated, FlushCompress::Sync);
    });
    deflated.as_slice().into()
}

/// One gzip stream that holds all the chunks.
pub fn gzip(chunks: &[Arc<Chunk>]) -> Bytes {
    let (mut checksum, mut length) = (Hasher::new(), 0_u32);
    for Chunk { digest, .. } in chunks.iter().map(Arc::as_ref) {
        checksum.combine(&Hasher::new_with_initial_len(
            digest.checksum,
            digest.length as u64,
        ));
        length = length.wrapping_add(digest.length as u32);
    }
    let trailer = [
        &LAST_DEFLATE_BLOCK[..],
        &checksum.finalize().to_le_bytes(),
        &length.to_le_bytes(),
    ]
    .concat();
    let body = chunks.iter().map(|chunk| &*chunk.deflated);
    Vec::from_iter(
        [&GZIP_HEADER[..]]
            .into_iter()
            .chain(body)
            .chain([&*trailer]),
    )
    .concat()
    .into()
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use super::*;

    #[test]
    fn chunks_give_their_text_back_plain_and_as_one_gzip_stream() {
        let mut random = fastrand::Rng::with_seed(1);
        let incompressible = (0..100_000).map(|_| random.char(..)).collect();
        let texts = [
            "# HELP a\n".to_owned(),
            String::new(),
            incompressible,
            "a{b=\"c\"} 1\n".repeat(40_000),
        ];
        let chunks = texts
            .each_ref()
            .map(|text| Chunk::of(text.as_bytes(), None));
        let mut text = String::new();
        flate2::read::GzDecoder::new(&*gzip(&chunks))
            .read_to_string(&mut text)
            .unwrap();
        assert_eq!(text, texts.concat());
        assert!(
            chunks
                .iter()
                .zip(&texts)
                .all(|(chunk, text)| chunk.plain() == text)
        );
    }

    #[test]
    fn only_an_unchanged_chunk_is_shared() {
        let old = Chunk::of(b"a 1\n", None);
        assert!(Arc::ptr_eq(&old, &Chunk::of(b"a 1\n", Some(&old))));
        assert_eq!(Chunk::of(b"a 2\n", Some(&old)).plain(), "a 2\n");
    }
}
