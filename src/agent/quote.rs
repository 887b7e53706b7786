//! Making a text fit for a message: without secrets, short enough, and in a fence.

use std::borrow::Cow;

use crate::model::{Reply, without_keys};
use crate::report::followup::fence_for;
use crate::secrets::mask;

/// A text as a model or a log may see it.
pub(super) fn masked(text: &str) -> String {
    mask(&without_keys(text)).into_owned()
}

/// The text, or its start and its end in about `bytes`.
pub(super) fn clip(text: &str, bytes: usize) -> Cow<'_, str> {
    if text.len() <= bytes {
        return text.into();
    }
    let boundary = |near: usize| (0..=near).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0);
    let (head, tail) = (boundary(bytes / 2), boundary(text.len() - bytes / 2));
    format!("{}\n[{} bytes left out]\n{}", &text[..head], tail - head, &text[tail..]).into()
}

pub(super) fn fenced(text: &str) -> String {
    format!("{fence}\n{}\n{fence}\n\n", text.trim_end_matches('\n'), fence = fence_for(text))
}

/// A reply with its calls, for a model that is not offered those tools.
pub(super) fn retold(reply: &Reply) -> String {
    let calls = reply.calls.iter().map(|call| format!("\nCalled {} with {}", call.name, call.arguments));
    calls.fold(reply.text.clone(), |text, call| text + &call)
}

/// A command's output without the times and addresses that differ in each run.
pub fn without_numbers(output: &str) -> String {
    output.replace(|character: char| character.is_ascii_digit(), "")
}
