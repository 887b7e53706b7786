//! The text that edits are placed in.

use std::cell::RefCell;

use foldhash::HashMap;

use crate::locate::Finder;
use crate::syntax::{self, Block, Language, LineStart, LineStarts};
use crate::text::{Lines, Rows};

pub struct Haystack<'t> {
    pub text: &'t Lines,
    pub language: Language,
    pub finder: Finder<'t>,
    /// Many edits may have one long class for their anchor.
    blocks: RefCell<HashMap<usize, Option<Block>>>,
    starts: LineStarts,
}

impl<'t> Haystack<'t> {
    pub fn new(text: &'t Lines, language: Language) -> Self {
        Self {
            text,
            language,
            finder: Finder::new(text),
            blocks: RefCell::default(),
            starts: LineStarts::new(language),
        }
    }

    pub fn block_at(&self, row: usize) -> Option<Block> {
        *self.blocks.borrow_mut().entry(row).or_insert_with(|| syntax::block_at(self.language, self.text, row))
    }

    /// It reads the file down to the row, so it is for the rare edit that depends on it.
    pub fn start_of(&self, row: usize) -> LineStart {
        self.starts.at(self.text, row)
    }

    pub fn starts_in_string(&self, row: usize) -> bool {
        row < self.text.count() && self.start_of(row) == LineStart::String
    }
}
