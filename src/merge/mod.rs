//! A three-way merge that checks its result.
//!
//! Two changes to different lines can still be wrong together. So the result must parse if both sides do, each
//! line must stay in the block or on the declaration that it was written for, and no name may be defined twice.

mod declarations;
mod lines;
mod owners;
#[cfg(test)]
mod tests;

use bytes::Bytes;
use lines::{Conflict, MergeSide};

use crate::syntax::{Language, new_error};
use crate::text::{Form, decode, whole_lines};

/// The file at `path` with the changes of both sides, or every conflict.
///
/// If both changed a binary file, or one changed the encoding, the whole file is one conflict.
pub fn merge(path: &str, base: &[u8], ours: &[u8], theirs: &[u8]) -> Result<Vec<u8>, Vec<Conflict>> {
    if ours == base || ours == theirs {
        return Ok(theirs.into());
    }
    if theirs == base {
        return Ok(ours.into());
    }
    let is_wide = |form| matches!(form, Form::Utf16 { .. });
    let texts = [base, ours, theirs].map(|bytes| decode(Bytes::copy_from_slice(bytes), None));
    if let [Ok((base, base_form)), Ok((ours, our_form)), Ok((theirs, their_form))] = &texts
        && (is_wide(*base_form) == is_wide(*our_form) && is_wide(*base_form) == is_wide(*their_form))
    {
        let form = if our_form == base_form { their_form } else { our_form };
        let merged = merge_text(Language::of(path), base, [ours, theirs])?;
        return Ok(form.encode(merged.into()).to_bytes().into());
    }
    let whole_file = 0..whole_lines(ours).len();
    Err(vec![whole_file])
}

fn merge_text(language: Language, base: &[u8], texts: [&[u8]; 2]) -> Result<Vec<u8>, Vec<Conflict>> {
    let base = whole_lines(base);
    let sides = texts.map(|text| MergeSide::new(&base, text));
    let merged = lines::merge(&base, &sides)?;
    let mut wrong_rows = owners::strays(language, &base, &sides, &merged);
    wrong_rows.extend(declarations::clashes(language, &merged));
    wrong_rows.sort_unstable();
    let text = merged.lines.concat();
    if wrong_rows.is_empty()
        && let Some(error) = new_error(language, texts[0], &text)
        && new_error(language, texts[1], &text).is_some()
    {
        wrong_rows.push(error.row);
    }
    if wrong_rows.is_empty() { Ok(text) } else { Err(merged.our_rows_near(&wrong_rows)) }
}
