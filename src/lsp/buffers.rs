//! The editor's unsaved text of the files that patches are about.

use std::path::{Path, PathBuf};

use bytes::Bytes;
use foldhash::HashMap;
use gen_lsp_types::Uri;

use crate::plan::{RelPath, slashed};
use crate::text::decode_input;

/// The buffers that differ from their files, by real path.
///
/// One that matched its file is not kept: if the file changes later, it is the buffer that is out of date.
#[derive(Clone, Default)]
pub struct UnsavedBuffers(HashMap<PathBuf, Bytes>);

impl UnsavedBuffers {
    /// Takes a buffer's new text, or `None` once it is saved or closed. Tells whether that changed anything.
    pub fn update(&mut self, uri: &Uri, text: Option<String>) -> bool {
        let Some(path) = real_path(uri) else { return false };
        match text.filter(|text| !is_saved(text, &path)) {
            Some(text) => {
                self.0.insert(path, text.into());
                true
            }
            None => self.0.remove(&path).is_some(),
        }
    }

    /// Those of one project.
    pub fn below(&self, root: &Path) -> HashMap<RelPath, Bytes> {
        let relative = |path: &Path| RelPath::new(&slashed(path.strip_prefix(root).ok()?)).ok();
        self.0.iter().filter_map(|(path, text)| Some((relative(path)?, text.clone()))).collect()
    }
}

/// The path through no link. A new buffer's file need not exist yet.
pub fn real_path(uri: &Uri) -> Option<PathBuf> {
    let path = uri.to_file_path().ok().filter(|_| uri.scheme() == "file")?;
    dunce::canonicalize(&path).ok().or_else(|| Some(dunce::canonicalize(path.parent()?).ok()?.join(path.file_name()?)))
}

/// Editors drop a BOM, even out line endings and may add a last one, and none of that is an edit.
fn is_saved(text: &str, path: &Path) -> bool {
    let bytes = std::fs::read(path).unwrap_or_default();
    match decode_input(&bytes) {
        Ok(saved) => saved.lines().eq(text.lines()),
        // The protocol does not say in which encoding the editor read the file.
        Err(_) => ascii_text(&bytes).eq(ascii_text(text.as_bytes())),
    }
}

fn ascii_text(bytes: &[u8]) -> impl Iterator<Item = &u8> {
    bytes.trim_ascii_end().iter().filter(|&&byte| byte.is_ascii() && byte != b'\r')
}
