//! Gives the edits of diffs, envelopes and SEARCH/REPLACE blocks their file and their round.

use std::borrow::Cow;

use foldhash::HashSet;

use super::Reader;
use super::named_path::Named;
use crate::patch::{FaultKind, FileBlock, SlipKind, Span};

impl<'a> Reader<'a> {
    /// The path for a block that does not name its own.
    pub(super) fn take_named_path(&mut self, block: Span) -> Option<(Cow<'a, str>, Span)> {
        let above = self.patch.files.last().filter(|_| self.format_goes_on);
        match (self.mentions.path(above.map(|file| &*file.path)), above) {
            (Named::Plainly(path), _) => Some((path.text.into(), path.span())),
            (Named::InASentence(path), _) => {
                self.patch.slip(SlipKind::PathFromProse, path.span());
                Some((path.text.into(), path.span()))
            }
            (Named::Nothing, Some(above)) => Some((above.path.clone(), above.path_span.clone())),
            (Named::Unclear, _) => {
                self.patch.fault(FaultKind::UnclearPath, block);
                None
            }
            (Named::Nothing, None) => {
                self.patch.fault(FaultKind::MissingPath, block);
                None
            }
        }
    }

    /// Adds the edits of a format that has no header to start a round. In diffs and envelopes, a file
    /// that comes again starts one.
    pub(super) fn add_block(&mut self, mut block: FileBlock<'a>) {
        let goes_on = std::mem::replace(&mut self.format_goes_on, true);
        match self.patch.files.last_mut() {
            _ if block.edits.is_empty() => return,
            Some(last)
                if goes_on && last.path == block.path && (!block.ordered || last.path_span == block.path_span) =>
            {
                return last.edits.append(&mut block.edits);
            }
            Some(last) if goes_on && !self.named.contains(&block.path) => block.round = last.round,
            _ => {
                block.round = self.patch.next_round();
                self.named = HashSet::default();
            }
        }
        if block.ordered {
            self.named.insert(block.path.clone());
        }
        self.patch.files.push(block);
    }
}
