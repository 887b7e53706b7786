//! One search for every sign of a secret, and a closer look at each.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, Match, MatchKind};

use super::named::{self, HINTS};
use super::shapes::{self, ISSUED, run};
use super::{Source, arguments};

pub const KEY_HEADERS: [&str; 2] = ["PRIVATE KEY-----", "PRIVATE KEY BLOCK-----"];
const LEADS: &[&str] = &["://", "Bearer ", " -u ", " -p", ":AA", "sig=", "IDENTIFIED BY ", "login(", "auth=(", "Auth("];

/// The places that deserve a closer look, in order.
fn signs(text: &[u8]) -> Vec<Match> {
    // The SIMD search compares only as many bytes as its shortest pattern has, so two searches beat one fivefold.
    static SEARCHERS: LazyLock<[AhoCorasick; 2]> = LazyLock::new(|| {
        let issued = ISSUED.iter().map(|(prefix, _)| prefix);
        let all = issued.chain(HINTS).chain(&KEY_HEADERS).chain(LEADS);
        [true, false].map(|is_short| searcher(all.clone().filter(|sign| (sign.len() < 4) == is_short)))
    });
    let mut signs: Vec<Match> = SEARCHERS.iter().flat_map(|searcher| searcher.find_iter(text)).collect();
    signs.sort_by_key(Match::start);
    signs
}

/// Where the secrets stand, in order for each source. None spans lines.
pub fn find(text: &[u8], sources: &[Source]) -> Vec<Range<usize>> {
    let signs = signs(text);
    sources.iter().flat_map(|&source| find_at(text, &signs, source)).collect()
}

fn find_at(text: &[u8], signs: &[Match], source: Source) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = Vec::new();
    let (mut token_end, mut name_end) = (0, 0);
    for sign in signs {
        if found.last().is_some_and(|last| last.contains(&sign.start())) {
            continue;
        }
        let spelling = &text[sign.range()];
        if let Some(&(_, least)) = ISSUED.iter().find(|(prefix, _)| prefix.as_bytes() == spelling) {
            let token = shapes::issued(text, sign.range(), least, &mut token_end);
            let id = token.as_ref().filter(|_| matches!(spelling, b"AKIA" | b"ASIA"));
            found.extend(id.and_then(|id| arguments::aws_secret(text, id.end)));
            found.extend(token);
            continue;
        }
        match spelling {
            [.., b'-'] => found.extend(shapes::key_lines(text, sign.end())),
            _ if LEADS.iter().any(|lead| lead.as_bytes() == spelling) => found.extend(behind_lead(text, sign)),
            _ if sign.start() < name_end => {}
            _ => {
                let before = text[..sign.start()].iter().rev().take_while(|&&byte| named::is_name_byte(byte)).count();
                name_end = run(text, sign.end(), named::is_name_byte).end;
                found.extend(named::assigned(text, sign.start() - before..name_end, source));
            }
        }
    }
    if source == Source::Excerpt {
        found.extend(shapes::stray_key_lines(text));
    }
    // A scan that stopped at its bound may have stopped inside a character.
    for secret in &mut found {
        secret.end = run(text, secret.end, |byte| byte & 0xC0 == 0x80).end;
    }
    found.extend(echoes(text, &found));
    apart(found)
}

/// The secret that one of [`LEADS`] points to.
fn behind_lead(text: &[u8], sign: &Match) -> Option<Range<usize>> {
    match &text[sign.range()] {
        b"://" => shapes::url_password(text, sign.end()),
        b" -u " => shapes::login_password(text, sign.end()),
        b":AA" => shapes::bot_token(text, sign.start()),
        b" -p" => arguments::option_password(text, sign.end()),
        b"IDENTIFIED BY " => arguments::password_at(text, sign.end()),
        b"login(" | b"auth=(" | b"Auth(" => arguments::call_password(text, sign.end()),
        b"sig=" if !matches!(text[..sign.start()], [.., b'?' | b'&' | b';']) => None,
        _bearer_or_signature => {
            let token = run(text, sign.end(), |byte| byte.is_ascii_alphanumeric() || b"-._~+/=%".contains(&byte));
            named::looks_generated(&text[token.clone()]).then_some(token)
        }
    }
}

/// The other places where the secrets stand. One that could be an ordinary word is not looked for.
fn echoes(text: &[u8], secrets: &[Range<usize>]) -> Vec<Range<usize>> {
    let distinct: Vec<&[u8]> =
        secrets.iter().map(|secret| &text[secret.clone()]).filter(|it| is_distinct(it)).collect();
    if distinct.is_empty() {
        return Vec::new();
    }
    searcher(distinct).find_iter(text).map(|echo| echo.range()).collect()
}

pub fn is_distinct(secret: &[u8]) -> bool {
    let is_mixed = secret.iter().any(u8::is_ascii_digit) && secret.iter().any(u8::is_ascii_alphabetic);
    secret.len() >= 8 && is_mixed && !named::repeats(secret)
}

pub fn searcher(patterns: impl IntoIterator<Item: AsRef<[u8]>>) -> AhoCorasick {
    AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(patterns).expect("the patterns are under 2 GiB")
}

/// In order, with overlapping ones made one.
pub fn apart(mut secrets: Vec<Range<usize>>) -> Vec<Range<usize>> {
    secrets.sort_unstable_by_key(|secret| secret.start);
    secrets.dedup_by(|next, kept| {
        let overlaps = next.start < kept.end;
        if overlaps {
            kept.end = kept.end.max(next.end);
        }
        overlaps
    });
    secrets
}
