//! Where `scope_end` stops in a statement with branches: at the first, or past them all.

use crate::locate::{Pattern, RowRange, blanks_above};
use crate::patch::Verb;
use crate::plan::Cause;
use crate::plan::lines::edit::TextEdit;
use crate::plan::lines::haystack::Haystack;
use crate::plan::refusal::Rejection;
use crate::syntax::{self, Arm, Construct, Role, depth};
use crate::text::{Rows, indent, is_blank, trim, trim_end};

/// An edit's content, as statements.
struct ContentStatements<'a> {
    lines: Vec<&'a [u8]>,
    statements: Vec<Construct>,
    /// A last line that closes what the content did not open.
    closer: Option<&'a [u8]>,
}

/// One past the last row that `scope_end` takes. None if the snippet opens no block.
pub(super) fn scope_end(
    file: &Haystack<'_>,
    edit: &TextEdit<'_>,
    snippet: &RowRange,
) -> Result<Option<usize>, Rejection> {
    let rows = snippet.clone().filter(|&row| !is_blank(file.text.line(row)));
    let opens_block = |it: &Construct| {
        let first = &it.first().rows;
        let is_section = || file.block_at(first.start).is_some();
        it.end() >= snippet.end && (it.end() > first.start + 1 || is_section())
    };
    // An `#ifdef` or `#region` above a function is only its context.
    let (directives, code): (Vec<_>, Vec<_>) = rows.partition(|&row| trim(file.text.line(row)).starts_with(b"#"));
    let rows = if file.language.is_prose() { [directives, code] } else { [code, directives] };
    let mut constructs = rows.into_iter().flatten().map(|row| Construct::at(file.language, file.text, row));
    let documented = || {
        let row = syntax::documented_by(file.language, file.text, snippet.clone())?;
        Some(Construct::at(file.language, file.text, row))
    };
    let Some(old) = constructs.find(opens_block).or_else(documented) else { return Ok(None) };
    // The snippet itself may reach into a later branch.
    let own = old.arms.iter().position(|arm| arm.rows.end >= snippet.end).unwrap_or_default();
    let end = match (edit.verb(), edit.new_side()) {
        (Verb::InsertBefore, _) => Some(old.arms[own].rows.end),
        (Verb::InsertAfter, Some(content)) => {
            insert_end(file, edit, content, &old.arms[own..]).map(|end| end.max(snippet.end))
        }
        (_, Some(content)) => replaced_end(file, &read(file, content), &old, own),
        (_, None) if old.first().role.is_branch() => Some(old.arms[own].rows.end),
        (_, None) => Some(old.end()),
    };
    let end = end.filter(|&end| !old.is_partial || end < old.end());
    end.map(Some).ok_or_else(|| unclear_end(old.arms[own].rows.end.min(old.end() - 1), old.end()))
}

fn read<'a>(file: &Haystack<'_>, content: Pattern<'a>) -> ContentStatements<'a> {
    let lines: Vec<&[u8]> = content.written().collect();
    let mut statements: Vec<Construct> = Construct::all(file.language, &lines, 0..lines.len()).collect();
    let closer = statements.pop_if(|last| last.first().role == Role::End).map(|it| lines[it.first().rows.start]);
    ContentStatements { lines, statements, closer }
}

/// Where INSERT_AFTER puts its content, by what that starts with.
///
/// ```text
/// if a:
///     one()
///               <- an indented line, or an `elif`
/// else:
///     two()
///               <- a new statement
/// ```
fn insert_end(file: &Haystack<'_>, edit: &TextEdit<'_>, content: Pattern<'_>, arms: &[Arm]) -> Option<usize> {
    let (role, own) = (Role::of(content.first()), indent(content.first()));
    let is_in_body = depth(content.first()) > depth(file.text.line(arms[0].rows.start))
        && edit.snippet.is_some_and(|snippet| indent(snippet.first()) != own);
    let follows = |arm: &Arm| match role {
        Role::Branch => true,
        Role::Else => arm.role != Role::Branch,
        Role::Finally => arm.role == Role::Finally,
        _ => is_in_body && !arm.is_joined,
    };
    let above = match arms.windows(2).find(|pair| follows(&pair[1])) {
        Some([_, below]) if below.is_joined && header_of(file, below).starts_with(b"}") => return None,
        Some(pair) => &pair[0].rows,
        None => &arms.last()?.rows,
    };
    // Lines that an earlier run added to the body have become a part of it.
    let is_copy = |rows: &RowRange| {
        let written = content.lines().iter().map(|line| trim_end(line.as_bytes()));
        is_in_body && rows.start > above.start && written.eq(rows.clone().map(|row| trim_end(file.text.line(row))))
    };
    let added = content.ending_above(file.text, above.end).filter(is_copy);
    Some(added.map_or(above.end, |rows| rows.start - blanks_above(file.text, rows.start, usize::MAX)))
}

fn replaced_end(file: &Haystack<'_>, content: &ContentStatements<'_>, old: &Construct, own: usize) -> Option<usize> {
    let text = file.text;
    let end = match content.statements.last() {
        _ if content.statements.iter().any(|it| it.is_partial) => return None,
        Some(new) if own + 1 < old.arms.len() => last_replaced(file, content, new, old, own)?.rows.end,
        _ => old.end(),
    };
    if let Some(closer) = content.closer.filter(|_| old.first().role.is_branch()) {
        // The closing word is no part of a branch, unless the content has it too.
        let next = (end..text.count()).find(|&row| !is_blank(text.line(row)))?;
        return (trim(text.line(next)) == trim(closer)).then_some(next + 1);
    }
    let takes_word = end == old.end() && old.ends_in_word(text);
    (!takes_word || content.statements.iter().all(|it| !it.is_open)).then_some(end)
}

/// The last branch of `old` that the content replaces. `new` is the content's last statement, and `own` the index of
/// the branch that the snippet ends in.
///
/// In Python, content with only an `if` replaces just the `if` of an `if`/`else`, and content with an `else` replaces
/// both. None if it is not clear.
fn last_replaced<'o>(
    file: &Haystack<'_>,
    content: &ContentStatements<'_>,
    new: &Construct,
    old: &'o Construct,
    own: usize,
) -> Option<&'o Arm> {
    let (first, later, last) = (&old.arms[own], &old.arms[own + 1..], old.last());
    let (head, foot) = (new.first(), new.last());
    let key = |row: usize| content.lines.get(row).map(|line| trim(line));
    let is_from_branch = old.first().role.is_branch();
    // A statement without its closer was parsed as just its first line, with its body as further statements.
    if let Some(open) = content.statements.iter().find(|it| it.is_open).filter(|_| later[0].is_joined) {
        let (header, body) = content.lines[open.first().rows.start..].split_first()?;
        let is_one_arm = !body.is_empty() && body.iter().all(|line| depth(line) > depth(header));
        return (is_one_arm && own == 0).then_some(first);
    }
    if head.role != old.first().role && !head.role.is_branch() && !(is_from_branch && head.role.is_head()) {
        // No branch could follow this content.
        return (!is_from_branch).then_some(last);
    }
    if foot.role == Role::Finally || foot.role == Role::Else && last.role != Role::Finally {
        let has_body = foot.rows.len() > 1 || key(foot.rows.start).is_some_and(|line| !line.ends_with(b":"));
        return has_body.then_some(last);
    }
    if new.arms.len() <= own + 1 {
        let is_namesake = |it: &&Construct| it.first().role == head.role;
        let is_replacement = key(head.rows.start) == Some(header_of(file, old.first()))
            || content.statements.iter().filter(is_namesake).count() == 1;
        if !later[0].is_joined {
            return is_replacement.then_some(first);
        }
        // Content that repeats the first arm can only be there to drop the others.
        let kept = (old.first().rows.start..first.rows.end).map(|row| trim(file.text.line(row)));
        let repeats = kept.filter(|line| !line.is_empty()).eq((head.rows.start..foot.rows.end - 1).filter_map(key));
        return repeats.then_some(last);
    }
    let is_rewritten = |arm: &&Arm| {
        let line = |offset: usize| (offset < arm.rows.len()).then(|| trim(file.text.line(arm.rows.start + offset)));
        let is_same = |offset| line(offset).is_some_and(|it| it != b"{" && Some(it) == key(foot.rows.start + offset));
        is_same(0) || is_same(1) && arm.rows == last.rows
    };
    match later.iter().find(is_rewritten) {
        Some(arm) if arm.rows == last.rows || is_from_branch && !arm.is_joined => Some(arm),
        _ if last.is_joined => (foot.role == last.role && new.arms.len() >= old.arms.len()).then_some(last),
        None if is_from_branch && !later.iter().any(|arm| content.has(header_of(file, arm))) => Some(first),
        _ => None,
    }
}

fn header_of<'t>(file: &Haystack<'t>, arm: &Arm) -> &'t [u8] {
    trim(file.text.line(arm.rows.start))
}

impl ContentStatements<'_> {
    fn has(&self, key: &[u8]) -> bool {
        self.statements.iter().flat_map(|it| &it.arms).any(|arm| trim(self.lines[arm.rows.start]) == key)
    }
}

/// The refusal of a range that may end above either row.
pub(super) fn unclear_end(near: usize, far: usize) -> Rejection {
    Cause::UnclearRange.at([near - 1..near, far - 1..far])
}
