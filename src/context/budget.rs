//! Fits a pack into a number of tokens.
//!
//! The pieces are taken in one order until the first does not fit. So more budget never shows less.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use foldhash::HashMap;
use rayon::prelude::*;

use super::block::PromptBlock;
use super::layout::PromptLayout;
use super::parts::with_small_gaps;
use super::rank::{Mention, Ranking, RankingSignals, rank};
use super::structure::Structure;
use super::tree::tree;
use super::{ContextError, Extent, File, RowSet, Shown, count_tokens};
use crate::text::Rows;

const MAX_DEPTH: usize = 8;
/// The room is divided by this to give the share that is kept for the tree.
const TREE_SHARE: usize = 30;
/// A pack that stops where relevance drops spends about this much on what the task does not name, and on the tree.
const RELEVANT_TOKENS: usize = 6000;
const SHORT_TREE_TOKENS: usize = 1500;
const GAP_MARK_TOKENS: usize = 10;
/// For a file's fences and its note, and for each name of its path in the tree.
const FRAME_TOKENS: usize = 10;
const TREE_LINE_TOKENS: usize = 4;
/// The rest of a file comes along if it is this small, or up to the second size if it is at most a quarter.
const SMALL_REST_BYTES: [usize; 2] = [600, 6000];

/// Only a very long line makes a piece this large. It goes last, so that it does not hold up all the others.
const OVERSIZED_BYTES: usize = 12_000;

/// Keeps the rules and the named files, and of the others what the task most likely needs. Returns the depth at which
/// the tree must fold.
pub fn fit<'a>(
    files: &mut [File],
    layout: &PromptLayout,
    budget: usize,
    signals: impl FnOnce(&[File]) -> RankingSignals<'a>,
) -> Result<usize, ContextError> {
    let extent = layout.request.extent;
    let is_all_wanted = extent != Extent::Named && !files.iter().any(|file| file.is_optional);
    if is_all_wanted && fits_whole(files, layout, budget) {
        return Ok(usize::MAX);
    }
    let ranking = rank(files, &signals(files));
    let mut offers = HashMap::default();
    for (index, file) in files.iter_mut().enumerate().filter(|(_, file)| file.is_shown()) {
        if file.is_named || file.is_rule {
            file.count();
        } else {
            offers.insert(index, Offer::of(file, extent));
        }
    }
    let needed = layout.tokens(files, 0);
    let spare = budget.checked_sub(needed).ok_or(ContextError::OverBudget { budget, needed })?;
    let mut choice =
        BudgetChoice { files, offers, steps: Vec::new(), oversized: Vec::new(), room: spare - spare / TREE_SHARE };
    choice.take(ranking, extent);
    choice.show();
    // What a step adds was only estimated.
    while layout.tokens(choice.files, 0) > budget && choice.take_back() {}
    let left = budget.saturating_sub(layout.tokens(files, 0));
    Ok(depth_within(files, if extent == Extent::Budget { left } else { left.min(SHORT_TREE_TOKENS) }))
}

/// Counting stops as soon as the answer is no.
fn fits_whole(files: &mut [File], layout: &PromptLayout, budget: usize) -> bool {
    let total = AtomicUsize::new(0);
    let fits = |file: &mut File| {
        file.count();
        total.fetch_add(file.tokens(), Ordering::Relaxed) + file.tokens() <= budget
    };
    files.par_iter_mut().all(fits) && layout.tokens(files, usize::MAX) <= budget
}

/// The greatest depth at which the tree costs at most `room` more than when it is folded up.
fn depth_within(files: &[File], room: usize) -> usize {
    let cost = |depth: usize| tree(files, depth).counted(true).tokens;
    let limit = cost(0) + room;
    (1..=MAX_DEPTH).chain([usize::MAX]).take_while(|&depth| cost(depth) <= limit).last().unwrap_or(0)
}

/// What a file would show if there were room.
struct Offer {
    /// None for all rows.
    rows: Option<RowSet>,
    /// An outline is taken whole or not at all.
    outline: Option<PromptBlock>,
    is_optional: bool,
    structure: Option<Structure>,
    taken: RowSet,
}

impl Offer {
    /// Leaves the file out.
    fn of(file: &mut File, extent: Extent) -> Self {
        let rows = (file.shown == Shown::Parts).then(|| file.rows.clone());
        let outline = (file.shown == Shown::Outline).then(|| file.block().clone());
        let is_optional = file.is_optional || extent != Extent::Budget;
        file.leave_out(file.reason_to_wait());
        Self { rows, outline, is_optional, structure: None, taken: RowSet::default() }
    }

    /// The rows that come with a piece and are not taken yet.
    fn new_rows(&self, structure: &Structure, piece: Range<usize>) -> RowSet {
        let all = RowSet::from(0..structure.lines.count());
        let offered = self.rows.as_ref().unwrap_or(&all);
        if self.outline.is_some() {
            return all.without(&self.taken);
        } else if RowSet::from(piece.clone()).common(offered).without(&self.taken).is_empty() {
            return RowSet::default();
        }
        let mut rows = structure.with_context(piece).common(offered);
        rows.extend(self.taken.ranges());
        let bytes = |rows: &RowSet| rows.ranges().map(|rows| structure.text(rows).len()).sum::<usize>();
        let rest = bytes(&offered.without(&rows));
        let [small, large] = SMALL_REST_BYTES;
        if rest <= (bytes(offered) / 4).clamp(small, large) {
            rows = offered.clone();
        }
        with_small_gaps(&rows, &structure.lines).without(&self.taken)
    }

    /// The tokens that these rows add. Closing a gap saves its mark.
    fn cost(&self, path: &str, structure: &Structure, rows: &RowSet) -> isize {
        let names = count_tokens(path) + TREE_LINE_TOKENS * path.split('/').count();
        let frame = if self.taken.is_empty() { FRAME_TOKENS + 2 * names } else { 0 };
        if let Some(outline) = &self.outline {
            return (frame + count_tokens(outline.body())) as isize;
        }
        let text: usize = rows.ranges().map(|rows| count_tokens(&String::from_utf8_lossy(structure.text(rows)))).sum();
        let gaps = self.taken.complement(structure.lines.count());
        let marks_before = if self.taken.is_empty() { 0 } else { gaps.ranges().count() };
        let marks = gaps.without(rows).ranges().count();
        (frame + text + marks * GAP_MARK_TOKENS) as isize - (marks_before * GAP_MARK_TOKENS) as isize
    }
}

struct BudgetChoice<'a> {
    files: &'a mut [File],
    offers: HashMap<usize, Offer>,
    /// Each a file, and the rows that it gained.
    steps: Vec<(usize, RowSet)>,
    /// The pieces that wait until all others are taken, with their files.
    oversized: Vec<(usize, Range<usize>)>,
    room: usize,
}

impl BudgetChoice<'_> {
    /// All that must be shown goes first, and then what is optional and near the task.
    fn take(&mut self, ranking: Ranking, extent: Extent) {
        let Ranking { pieces, relevant, structures, rest } = ranking;
        for (file, structure) in structures {
            self.offers.entry(file).and_modify(|offer| offer.structure = Some(structure));
        }
        let is_optional = |file: usize| self.offers.get(&file).map(|offer| offer.is_optional);
        let required = Vec::from_iter(pieces.iter().filter(|piece| is_optional(piece.file) == Some(false)));
        let rest = Vec::from_iter(rest.into_iter().filter(|&file| is_optional(file) == Some(false)));
        let relevant = if extent == Extent::Named { 0 } else { relevant };
        let near = pieces.iter().enumerate().filter(|(rank, piece)| *rank < relevant || piece.mention != Mention::None);
        let near = Vec::from_iter(near.map(|(_, piece)| piece).filter(|piece| is_optional(piece.file) == Some(true)));
        let has_room = required.iter().all(|piece| self.take_piece(piece.file, piece.rows.clone()))
            && rest.into_iter().all(|file| self.take_file(file))
            && std::mem::take(&mut self.oversized).into_iter().all(|(file, rows)| self.take_rows(file, rows));
        let mut unnamed_tokens = 0;
        for piece in near.into_iter().filter(|_| has_room) {
            let (room, is_named) = (self.room, piece.mention != Mention::None);
            if !is_named && unnamed_tokens >= RELEVANT_TOKENS {
                continue;
            } else if !self.take_piece(piece.file, piece.rows.clone()) {
                break;
            }
            unnamed_tokens += if is_named { 0 } else { room.saturating_sub(self.room) };
        }
    }

    /// From the top down. Returns whether all of it fitted.
    fn take_file(&mut self, file: usize) -> bool {
        let structure = self.files[file].structure();
        let pieces = Vec::from_iter(structure.pieces.iter().map(|piece| piece.rows.clone()));
        self.offers.entry(file).and_modify(|offer| offer.structure = Some(structure));
        pieces.into_iter().all(|piece| self.take_piece(file, piece))
    }

    /// Returns whether there may be room for more.
    fn take_piece(&mut self, file: usize, piece: Range<usize>) -> bool {
        let size = self.offers[&file].structure.as_ref().map_or(0, |it| it.text(piece.clone()).len());
        if size > OVERSIZED_BYTES {
            self.oversized.push((file, piece));
            return true;
        }
        self.take_rows(file, piece)
    }

    /// Returns whether they fitted.
    fn take_rows(&mut self, file: usize, piece: Range<usize>) -> bool {
        let offer = self.offers.get_mut(&file).expect("only offered files are taken");
        let structure = offer.structure.as_ref().expect("a file is parsed before its pieces are taken");
        let rows = offer.new_rows(structure, piece);
        if rows.is_empty() {
            return true;
        }
        let cost = offer.cost(&self.files[file].path, structure, &rows);
        let Some(room) = self.room.checked_add_signed(-cost) else { return false };
        self.room = room;
        offer.taken.extend(rows.ranges());
        self.steps.push((file, rows));
        true
    }

    fn show(&mut self) {
        let offers = &self.offers;
        self.files.par_iter_mut().enumerate().for_each(|(index, file)| {
            if let Some(offer) = offers.get(&index) {
                show(file, offer);
            }
        });
    }

    /// Undoes the last step, if there is one.
    fn take_back(&mut self) -> bool {
        let Some((file, rows)) = self.steps.pop() else { return false };
        let offer = self.offers.get_mut(&file).expect("only offered files are taken");
        offer.taken = offer.taken.without(&rows);
        show(&mut self.files[file], offer);
        true
    }
}

fn show(file: &mut File, offer: &Offer) {
    match (&offer.structure, &offer.outline) {
        (Some(_), Some(outline)) if !offer.taken.is_empty() => file.show_outline(outline.clone()),
        (Some(structure), None) if !offer.taken.is_empty() => file.show_rows(&offer.taken, &structure.lines),
        _ => return file.leave_out(file.reason_to_wait()),
    }
    file.count();
}
