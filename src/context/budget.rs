//! Fits a pack into a number of tokens.

use rayon::prelude::*;

use super::block::Block;
use super::layout::Layout;
use super::relevance::ranked;
use super::tree::tree;
use super::{ContextError, File, Reason, Shown, count_tokens};

/// Parsing is slow, so outlines are made a few at a time, and only while there is room.
const OUTLINES_AT_ONCE: usize = 16;
const MAX_DEPTH: usize = 8;

/// Keeps rules and named files, then the nearest files whole, then outlines of the next. Returns the depth at
/// which the tree must fold.
pub fn fit(files: &mut [File], layout: &Layout, budget: usize) -> Result<usize, ContextError> {
    let content: usize = files.iter().map(File::tokens).sum();
    if content <= budget && layout.tokens(files, usize::MAX) <= budget {
        return Ok(usize::MAX);
    }
    let mut order = ranked(files, layout.request.task.unwrap_or_default());
    order.retain(|&index| files[index].is_shown() && !files[index].is_named && !files[index].is_rule);
    let mut waiting: Vec<(usize, File)> =
        order.into_iter().map(|index| (index, set_aside(&mut files[index]))).collect();

    let needed = layout.tokens(files, 0);
    let spare = budget.checked_sub(needed).ok_or(ContextError::OverBudget { budget, needed })?;
    let depth = depth_within(files, spare / 5);
    let mut fitting =
        Fitting { room: budget.saturating_sub(layout.tokens(files, depth)), files, depth, taken: Vec::new() };
    let for_outlines = fitting.room / 4;
    fitting.take_whole(&mut waiting, for_outlines);
    fitting.take_outlines(&mut waiting);
    fitting.take_whole(&mut waiting, 0);

    // What a file adds to the tree and the notes was only estimated.
    let Fitting { files, mut taken, .. } = fitting;
    loop {
        let mut excess = layout.tokens(files, depth).saturating_sub(budget);
        if excess == 0 || taken.is_empty() {
            return Ok(if excess == 0 { depth } else { 0 });
        }
        while let Some(index) = taken.pop_if(|_| excess > 0) {
            excess = excess.saturating_sub(set_aside(&mut files[index]).tokens());
        }
    }
}

/// Leaves the file out, and returns it as it was.
fn set_aside(file: &mut File) -> File {
    let block = std::mem::take(&mut file.block);
    let whole = File { block, ..file.clone() };
    file.leave_out(Reason::Budget);
    whole
}

/// The greatest depth at which the tree costs at most `room` more than when it is folded up.
fn depth_within(files: &[File], room: usize) -> usize {
    let cost = |depth: usize| tree(files, depth).counted(true).tokens;
    let limit = cost(0) + room;
    (1..=MAX_DEPTH).chain([usize::MAX]).take_while(|&depth| cost(depth) <= limit).last().unwrap_or(0)
}

struct Fitting<'a> {
    files: &'a mut [File],
    room: usize,
    depth: usize,
    taken: Vec<usize>,
}

impl Fitting<'_> {
    /// Takes files as they are. They may not eat into `reserve`, but for the nearest of all.
    fn take_whole(&mut self, waiting: &mut Vec<(usize, File)>, reserve: usize) {
        let mut reserved = 0;
        waiting.retain_mut(|(index, file)| {
            let fits = self.pay(*index, file.tokens(), std::mem::replace(&mut reserved, reserve));
            if fits {
                std::mem::swap(&mut self.files[*index], file);
            }
            !fits
        });
    }

    fn take_outlines(&mut self, waiting: &mut Vec<(usize, File)>) {
        let mut misses = 0;
        for batch in waiting.chunks_mut(OUTLINES_AT_ONCE) {
            let outline =
                |(_, file): &(usize, File)| (file.shown == Shown::Whole).then(|| file.outline(true)).flatten();
            let outlines: Vec<Option<Block>> = batch.par_iter().map(outline).collect();
            for ((index, file), outline) in batch.iter_mut().zip(outlines) {
                let Some(outline) = outline.filter(|outline| outline.tokens < file.tokens()) else { continue };
                if self.pay(*index, outline.tokens, 0) {
                    file.show_outline(outline);
                    std::mem::swap(&mut self.files[*index], file);
                } else {
                    misses += 1;
                }
            }
            if misses >= OUTLINES_AT_ONCE / 2 || self.room < 30 {
                break;
            }
        }
        waiting.retain(|(_, file)| file.is_shown());
    }

    fn pay(&mut self, index: usize, tokens: usize, reserve: usize) -> bool {
        if tokens + reserve > self.room {
            return false;
        }
        let folded = self.files[index].path.split('/').skip(self.depth);
        let cost = tokens + folded.map(|name| count_tokens(name) + 4).sum::<usize>();
        let fits = cost + reserve <= self.room;
        if fits {
            self.room -= cost;
            self.taken.push(index);
        }
        fits
    }
}
