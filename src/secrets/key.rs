//! The user's key for masks.

use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::sync::LazyLock;

use etcetera::BaseStrategy;
use siphasher::sip::SipHasher24;

use super::MASK_PREFIX;

pub const DIGITS: usize = 10;

type Key = [u8; 16];

pub fn mask_of(secret: &str) -> String {
    static KEY: LazyLock<Key> = LazyLock::new(|| if cfg!(test) { Key::default() } else { users_key() });
    let hash = SipHasher24::new_with_key(&KEY).hash(secret.as_bytes());
    format!("{MASK_PREFIX}{:0DIGITS$x}", hash >> (64 - 4 * DIGITS))
}

/// Where no key can be kept, one serves for this run. Its masks hide as well, and a later patch with one is refused.
fn users_key() -> Key {
    let mut fresh = Key::default();
    getrandom::fill(&mut fresh).expect("the system gives random bytes");
    let Ok(folders) = etcetera::choose_base_strategy() else { return fresh };
    let folder = folders.state_dir().unwrap_or_else(|| folders.data_dir()).join("ap");
    let path = folder.join("mask-key.v1");
    let read = || fs::read(&path).ok().and_then(|bytes| Key::try_from(bytes).ok());
    read().or_else(|| create(&folder, &path, &fresh).ok().and(Some(fresh))).or_else(read).unwrap_or(fresh)
}

/// Of two runs at once, the first wins. Only its owner can read a temporary file.
fn create(folder: &Path, path: &Path, key: &Key) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(key)?;
    file.as_file().sync_all()?;
    file.persist_noclobber(path)?;
    Ok(())
}
