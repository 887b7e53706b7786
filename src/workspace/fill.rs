//! Writes chunks to a new file in the pieces that the system takes quickest.

use std::fs::File;
use std::io::{self, ErrorKind, IoSlice, Write};

/// Each write fills one such block, which Linux then caches as one run of pages. Longer runs are often memory that a
/// virtual machine has given back to its host, and cost ten times as much.
const BLOCK: usize = 32 << 10;

pub fn fill(file: &File, chunks: &[impl AsRef<[u8]>]) -> io::Result<()> {
    reserve(file, chunks.iter().map(|chunk| chunk.as_ref().len()).sum());
    let (mut block, mut room) = (Vec::new(), BLOCK);
    for mut chunk in chunks.iter().map(AsRef::as_ref) {
        while let Some(piece) = chunk.split_off(..room.min(chunk.len())).filter(|piece| !piece.is_empty()) {
            block.push(IoSlice::new(piece));
            room -= piece.len();
            if room == 0 {
                write_all(file, &mut block)?;
                block.clear();
                room = BLOCK;
            }
        }
    }
    write_all(file, &mut block)
}

/// Taking the space at once spares the file system a reservation for every page. The writes report a full disk.
#[cfg_attr(not(target_os = "linux"), allow(unused))]
fn reserve(file: &File, length: usize) {
    #[cfg(target_os = "linux")]
    if length >= 4 << 20 {
        let _ = rustix::fs::fallocate(file, rustix::fs::FallocateFlags::empty(), 0, length as u64);
    }
}

fn write_all(mut file: &File, mut pieces: &mut [IoSlice<'_>]) -> io::Result<()> {
    while !pieces.is_empty() {
        match file.write_vectored(pieces)? {
            0 => return Err(ErrorKind::WriteZero.into()),
            written => IoSlice::advance_slices(&mut pieces, written),
        }
    }
    Ok(())
}
