//! The order of a prompt, and its fixed words.

use bstr::ByteSlice;

use super::block::PromptBlock;
use super::guide::guide_for;
use super::tree::tree;
use super::{File, PackRequest, Shown};
use crate::secrets::MASK_PREFIX;

/// Ends the first line of a prompt and of each part, so that a saved one is not packed into the next.
pub const SIGNATURE: &str = ", packed by ap";

/// Tells a model how to treat files that are shown in part.
pub const PARTS_NOTE: &str = "In a file shown in part, a line `[lines A-B not shown]` marks a gap and is not in the file. \
    Edit the lines that you see, but never a range across a gap or the whole file. \
    If you need more, ask for `path`, `path#name` or `path:A-B`.\n";

/// Tells a model how to treat masks.
pub fn masks_note() -> String {
    format!("A word that starts with {MASK_PREFIX} hides a secret. Copy it as it is; the real value is kept.\n")
}

pub fn is_prompt(text: &[u8]) -> bool {
    text.starts_with(b"# ") && text.lines().next().is_some_and(|line| line.ends_with(SIGNATURE.as_bytes()))
}

/// A block of the prompt.
#[derive(Debug)]
pub enum BlockPosition {
    Own(PromptBlock),
    File(usize),
}

impl BlockPosition {
    pub fn block<'a>(&'a self, files: &'a [File]) -> &'a PromptBlock {
        match self {
            Self::Own(block) => block,
            Self::File(index) => files[*index].block(),
        }
    }
}

pub struct PromptLayout<'a> {
    pub request: &'a PackRequest<'a>,
    /// Git's diff and log, and the output of commands.
    pub attachments: Vec<PromptBlock>,
}

impl PromptLayout<'_> {
    /// The tree, the files, the attachments, the guide, the rules, and last the task, where a model heeds it most.
    pub fn places(&self, files: &[File], depth: usize) -> Vec<BlockPosition> {
        let request = self.request;
        let own = |block: PromptBlock| BlockPosition::Own(block.counted(request.counts()));
        let section = |head: &str, is_rule: bool| {
            let shown =
                (0..files.len()).filter(move |&index| files[index].is_shown() && files[index].is_rule == is_rule);
            let head = shown.clone().next().map(|_| own(PromptBlock::prose(head, "")));
            head.into_iter().chain(shown.map(BlockPosition::File))
        };
        let mut places = vec![own(self.opening(files)), own(tree(files, depth))];
        places.extend(section("## Files\n", false));
        places.extend(self.attachments.iter().cloned().map(BlockPosition::Own));
        let texts = files.iter().filter(|file| file.is_shown()).map(|file| file.block().text());
        places.extend(request.guide.then(|| own(PromptBlock::prose("## How to answer\n\n", &guide_for(texts)))));
        places.extend(section("## Rules of this project\n", true));
        places.extend(request.task.map(|task| own(PromptBlock::prose("## Task\n\n", task))));
        places
    }

    pub fn tokens(&self, files: &[File], depth: usize) -> usize {
        self.places(files, depth).iter().map(|place| place.block(files).tokens).sum()
    }

    fn opening(&self, files: &[File]) -> PromptBlock {
        let mut notes = String::new();
        if files.iter().any(|file| file.masks > 0) {
            notes += &masks_note();
        }
        let is_cut = |file: &File| file.shown != Shown::Whole && file.digest != 0;
        if files.iter().any(|file| file.shown == Shown::Parts) {
            notes += PARTS_NOTE;
            if self.request.seen.is_some() {
                notes += "Lines that you saw earlier in a gap are as they were.\n";
            }
        } else if files.iter().any(is_cut) && self.request.seen.is_none() {
            notes += "Patch only files that are shown whole. If you need another, ask for it.\n";
        }
        let title =
            if self.request.seen.is_some() { "What changed since you last saw the project" } else { "Project files" };
        PromptBlock::prose(&format!("# {title}{SIGNATURE}\n"), &notes)
    }
}
