//! Gives the edits of diffs, envelopes and SEARCH/REPLACE blocks their file and their round.

use std::borrow::Cow;

use foldhash::HashSet;

use super::prose::{NamedFile, Prose};
use crate::patch::{FaultKind, FileBlock, Patch, SlipKind, Span};

#[derive(Default)]
pub struct FileBlocks<'a> {
    /// Whether the block above has the format of the one being read.
    pub format_goes_on: bool,
    /// The files that this round's diff or envelope has named.
    named: HashSet<Cow<'a, str>>,
}

impl<'a> FileBlocks<'a> {
    /// The path for a block that does not name its own.
    pub fn path_for(&self, block: Span, prose: &Prose<'a>, patch: &mut Patch<'a>) -> Option<(Cow<'a, str>, Span)> {
        let above = patch.files.last().filter(|_| self.format_goes_on);
        match (prose.path(above.map(|file| &*file.path)), above) {
            (NamedFile::Plainly(path), _) => Some((path.text.into(), path.span())),
            (NamedFile::InASentence(path), _) => {
                patch.slip(SlipKind::PathFromProse, path.span());
                Some((path.text.into(), path.span()))
            }
            (NamedFile::Nothing, Some(above)) => Some((above.path.clone(), above.path_span.clone())),
            (NamedFile::Unclear, _) => {
                patch.fault(FaultKind::UnclearPath, block);
                None
            }
            (NamedFile::Nothing, None) => {
                patch.fault(FaultKind::MissingPath, block);
                None
            }
        }
    }

    /// Adds the edits of a format that has no header to start a round. In diffs and envelopes, a file
    /// that comes again starts one.
    pub fn add(&mut self, mut block: FileBlock<'a>, patch: &mut Patch<'a>) {
        let goes_on = std::mem::replace(&mut self.format_goes_on, true);
        match patch.files.last_mut() {
            _ if block.edits.is_empty() => return,
            Some(last)
                if goes_on && last.path == block.path && (!block.ordered || last.path_span == block.path_span) =>
            {
                return last.edits.append(&mut block.edits);
            }
            Some(last) if goes_on && !self.named.contains(&block.path) => block.round = last.round,
            _ => {
                block.round = patch.next_round();
                self.named = HashSet::default();
            }
        }
        if block.ordered {
            self.named.insert(block.path.clone());
        }
        patch.files.push(block);
    }
}
