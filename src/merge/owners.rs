//! Whether each line of a merge stands under the header that it was written for.
//!
//! If one side adds a line to the end of `if admin:` and the other removes that block, the line would join the block
//! above. But where the other side only rewrote the header, the line goes along with the lines beside it.

use foldhash::HashSet;

use super::lines::{MergeSide, Merged};
use crate::syntax::Language;
use crate::text::{indent, is_blank, trim};

/// The row of the header that a line stands under. One at the top has none.
type Owner = Option<usize>;

/// The rows of the result that have another owner than on any side that has them.
pub fn strays(language: Language, base: &[&[u8]], sides: &[MergeSide<'_>; 2], merged: &Merged<'_>) -> Vec<usize> {
    let (in_base, in_result) = (owners(language, base), owners(language, &merged.lines));
    let in_side = sides.each_ref().map(|side| owners(language, &side.lines));
    // On each side, the owners before and after of the lines that it kept.
    let handovers: [HashSet<(Owner, Owner)>; 2] = [0, 1].map(|side| {
        let kept = (0..sides[side].lines.len()).filter(|&row| !is_blank(sides[side].lines[row].trim_ascii_end()));
        kept.filter_map(|row| Some((in_base[sides[side].base_row(row)?], in_side[side][row]))).collect()
    });
    let is_at_home = |row: usize, side: usize| {
        let Some(meant) = merged.origins[row][side].map(|origin| in_side[side][origin]) else { return false };
        let found_on = |side: usize| translated(in_result[row], |header| merged.origins[header][side]);
        let handover = translated(meant, |header| sides[side].base_row(header)).zip(found_on(1 - side));
        found_on(side) == Some(meant) || handover.is_some_and(|handover| handovers[1 - side].contains(&handover))
    };
    (0..merged.lines.len()).filter(|&row| !is_at_home(row, 0) && !is_at_home(row, 1)).collect()
}

/// The same owner in another version of the file, if that has the header.
fn translated(owner: Owner, row_there: impl Fn(usize) -> Option<usize>) -> Option<Owner> {
    owner.map_or(Some(None), |header| row_there(header).map(Some))
}

/// A line's owner is the nearest line above it with a lesser depth. Blank lines have none.
fn owners(language: Language, lines: &[&[u8]]) -> Vec<Owner> {
    let mut open = Vec::<(LineDepth, usize)>::new();
    let owner = |(row, line): (usize, &&[u8])| {
        let depth = depth(language, line.trim_ascii_end())?;
        open.truncate(open.partition_point(|(above, _)| *above < depth));
        let owner = open.last().map(|(_, header)| *header);
        open.push((depth, row));
        owner
    };
    lines.iter().enumerate().map(owner).collect()
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum LineDepth {
    /// A `[section]`, or a heading of this level.
    Heading(usize),
    Indented(usize),
}

fn depth(language: Language, line: &[u8]) -> Option<LineDepth> {
    let columns = indent(line).len();
    let hashes = line.iter().take_while(|&&byte| byte == b'#').count();
    Some(match (language, trim(line)) {
        (_, []) => return None,
        (Language::Toml | Language::Ini | Language::Plain, [b'[', .., b']']) if columns == 0 => LineDepth::Heading(0),
        (Language::Toml | Language::Ini, [b'[', ..]) if columns == 0 => LineDepth::Heading(0),
        (Language::Markdown, _) if hashes > 0 && line.get(hashes) == Some(&b' ') => LineDepth::Heading(hashes),
        // A list may stand in the column of its key.
        (Language::Yaml, [b'-'] | [b'-', b' ', ..]) => LineDepth::Indented(columns + 1),
        _ => LineDepth::Indented(columns),
    })
}
