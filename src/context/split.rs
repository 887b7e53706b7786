//! Cuts a prompt into messages for a chat that limits their length.

use std::borrow::Cow;

use super::block::PromptBlock;
use super::layout::SIGNATURE;
use super::{ContextError, count_tokens};

/// One message.
#[derive(Debug, Clone)]
pub struct PackPart<'a>(pub(super) Vec<Cow<'a, PromptBlock>>);

impl PackPart<'_> {
    /// Its text, in pieces.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|block| block.text())
    }

    pub fn text(&self) -> String {
        self.texts().collect::<Vec<_>>().concat()
    }

    /// Zero if the pack was not counted.
    pub fn tokens(&self) -> usize {
        self.0.iter().map(|block| block.tokens).sum()
    }
}

/// Parts of at most `limit` tokens. A block is cut only if no part could hold it.
pub fn split(whole: PackPart<'_>, limit: usize) -> Result<Vec<PackPart<'_>>, ContextError> {
    if whole.tokens() <= limit {
        return Ok(vec![whole]);
    }
    let frame = |last| frame(999_998, last).iter().map(|block| block.tokens).sum::<usize>();
    let room = limit.saturating_sub(frame(999_998).max(frame(999_999)));
    let (mut parts, mut used) = (vec![PackPart(Vec::new())], 0);
    for block in whole.0 {
        let pieces = if block.tokens <= room {
            vec![block]
        } else {
            cut(&block, room).ok_or(ContextError::SplitTooSmall(limit))?
        };
        for piece in pieces {
            if used + piece.tokens > room {
                parts.push(PackPart(Vec::new()));
                used = 0;
            }
            used += piece.tokens;
            parts.last_mut().expect("there is a first part").0.push(piece);
        }
    }
    let last = parts.len();
    for (part, number) in parts.iter_mut().zip(1..) {
        let [opening, closing] = self::frame(number, last).map(Cow::Owned);
        part.0.insert(0, opening);
        part.0.extend((number < last).then_some(closing));
    }
    Ok(parts)
}

fn frame(number: usize, last: usize) -> [PromptBlock; 2] {
    let advice =
        if number < last { "Wait for the last part before you answer." } else { "This is the last part: answer now." };
    [
        PromptBlock::prose(&format!("# Part {number} of {last}{SIGNATURE}\n"), advice),
        PromptBlock::prose(
            &format!("# End of part {number} of {last}\n"),
            "More follows. Reply only \"OK\", and wait.",
        ),
    ]
    .map(|block| block.counted(true))
}

/// Pieces whose bodies add up to the block's, cut between lines where a line fits.
fn cut<'a>(block: &PromptBlock, room: usize) -> Option<Vec<Cow<'a, PromptBlock>>> {
    let piece = |number: usize, body: &str, is_last: bool| {
        let rest = if is_last { ", the last" } else { "; more follows" };
        block.variant(&format!("(piece {number}{rest})\n"), body).counted(true)
    };
    let for_body = room.checked_sub(count_tokens(piece(999, ".", false).text())).filter(|&tokens| tokens >= 20)?;
    let (mut pieces, mut rest) = (Vec::new(), block.body());
    let guess = rest.len() as f64 * for_body as f64 / block.tokens as f64;
    while !rest.is_empty() {
        let mut length = guess as usize;
        loop {
            let body = start_of(rest, length)?;
            let piece = piece(pieces.len() + 1, body, body.len() == rest.len());
            if piece.tokens <= room {
                rest = &rest[body.len()..];
                break pieces.push(Cow::Owned(piece));
            }
            length = (body.len() * room / piece.tokens).min(body.len() * 9 / 10);
        }
    }
    Some(pieces)
}

fn start_of(text: &str, length: usize) -> Option<&str> {
    if length >= text.len() {
        return Some(text);
    }
    let start = &text[..(1..=length).rfind(|&end| text.is_char_boundary(end))?];
    Some(start.rfind('\n').map_or(start, |end| &start[..=end]))
}
