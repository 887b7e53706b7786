//! Ranges whose tail is a closing tag or word, and may so belong to an inner block.

use crate::locate::{Pattern, RowRange};
use crate::plan::lines::edit::TextEdit;
use crate::syntax::{Construct, Language, Role, Tags, depth};
use crate::text::{Rows, indent};

/// Finds the real end of a range whose tail has matched the closer of an inner block. Gives the row after it.
///
/// ```text
/// <div>         <- the snippet
///   <div>
///   </div>      <- the first match of the tail `</div>`
/// </div>        <- the real end
/// ```
pub fn missed_closer(language: Language, text: &dyn Rows, edit: &TextEdit<'_>, range: RowRange) -> Option<usize> {
    let tail = edit.tail()?;
    let content = || edit.new_side().filter(|_| !edit.is_insert()).into_iter().flat_map(Pattern::written);
    // Counting tags is unreliable in templates, strings and broken markup, so the indentation has to agree.
    let (top, last) = (indent(text.line(range.start)), indent(text.line(range.end - 1)));
    let is_inner = depth(last) > depth(top);
    let ends_deeper = || content().next().zip(content().last()).is_some_and(|(first, last)| depth(last) > depth(first));
    if is_inner && (indent(tail.last()) == last || ends_deeper()) {
        return None;
    }
    if let Some(mut tags) = tail.keys().rev().find_map(Tags::closed_by) {
        if !is_inner {
            return None;
        }
        content().for_each(|line| tags.feed(line));
        if tags.open() != 0 {
            return None;
        }
        let closer = (range.start..text.count()).find(|&row| {
            tags.feed(text.line(row));
            row + 1 >= range.end && tags.open() <= 0
        })?;
        return Some(closer + 1).filter(|&end| end > range.end);
    }
    if Role::of(tail.last()) != Role::End {
        return None;
    }
    let lines: Vec<&[u8]> = content().collect();
    if Construct::all(language, &lines, 0..lines.len()).any(|it| it.is_open) {
        return None;
    }
    let cut = Construct::all(language, text, range.clone()).last()?;
    (cut.end() > range.end && !cut.first().role.is_branch() && cut.ends_in_word(text)).then_some(cut.end())
}
