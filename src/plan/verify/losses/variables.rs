//! A remark stands for code if the lines below it read a variable that only the lost lines set.
//!
//! ```text
//! -    total = weigh(crates)
//! +    # weighed as ever
//! +    return total
//! ```

use super::names::{is_used, variables_set};
use crate::plan::verify::site::{REACH, Site};
use crate::plan::verify::source::SourceLine;
use crate::syntax::{is_among, words};

/// Words with which a line may bring in a name of its own.
const BINDERS: &str = "as case catch class const def fn for func function import lambda let var";

/// The remark nearest above the first such read, and the lost line that set the variable.
pub fn left_unset<'a>(
    site: &Site<'a>,
    remarks: &[SourceLine<'a>],
    lost: impl Iterator<Item = SourceLine<'a>>,
) -> Option<(SourceLine<'a>, SourceLine<'a>)> {
    if remarks.is_empty() || site.language.is_prose() {
        return None;
    }
    // The search starts at the top-level declaration, so that a parameter or an outer variable counts.
    let floor = site.new.start.saturating_sub(REACH);
    let top = site.after.code(floor..site.new.start + 1).rfind(|line| line.depth() == 0).map_or(floor, |it| it.row);
    let code = site.after.code(top..site.new.end.min(site.new.start + REACH)).filter(|line| site.after.is_code(*line));
    let code = Vec::from_iter(code.map(|line| (line.row, site.after.masked(line))));
    lost.take(REACH).filter(|line| site.before.is_code(*line)).find_map(|setter| {
        let old = site.before.masked(setter);
        let mut reads = variables_set(&old).filter_map(|name| {
            let (row, first) = code.iter().find(|(_, line)| is_used(line, name))?;
            let may_bind =
                variables_set(first).any(|own| own == name) || words(first).any(|word| is_among(word, BINDERS));
            (!may_bind).then_some(*row)
        });
        reads.find_map(|read| Some((*remarks.iter().rfind(|remark| remark.row < read)?, setter)))
    })
}
