//! One search for every sign of a secret, and a closer look at each.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, Match, MatchKind};

use super::arguments::{self, OPTIONS};
use super::names::{HINTS, is_name_byte};
use super::place::run;
use super::shapes::{self, ISSUED};
use super::{TextKind, calls, literals, looks, named, stand_ins};

pub const KEY_HEADERS: [&str; 3] = ["PRIVATE KEY-----", "PRIVATE KEY BLOCK-----", "Private-Lines: "];
const HASH_SCHEMES: &[&str] = &["$2a$", "$2b$", "$2y$", "$5$", "$6$", "$y$", "$apr1$", "$argon2id$"];
const LEADS: &[&str] =
    &["://", "Bearer ", " -u ", ":AA", "sig=", " BY ", "identified by ", "SecureString ", "securestring ", "sudo -S"];

/// The SIMD search takes at most 64 patterns, and compares only as many bytes as the shortest of them has. So three
/// searches are several times as fast as one.
pub fn grouped_signs() -> [Vec<&'static str>; 3] {
    let issued = ISSUED.iter().map(|(prefix, _)| *prefix);
    let others = [HINTS, &KEY_HEADERS, HASH_SCHEMES, LEADS, OPTIONS].concat().into_iter();
    let is_short = |sign: &&str| sign.len() < 4;
    let (short_issued, issued): (Vec<_>, _) = issued.partition(is_short);
    let (short_others, others): (Vec<_>, _) = others.partition(is_short);
    [[short_issued, short_others].concat(), issued, others]
}

/// The places that deserve a closer look, in order.
fn signs(text: &[u8]) -> Vec<Match> {
    static SEARCHERS: LazyLock<[AhoCorasick; 3]> = LazyLock::new(|| grouped_signs().map(searcher));
    let mut signs: Vec<Match> = SEARCHERS.iter().flat_map(|searcher| searcher.find_iter(text)).collect();
    signs.sort_by_key(Match::start);
    signs
}

/// Where the secrets stand, in order for each source. None spans lines.
pub fn find(text: &[u8], sources: &[TextKind]) -> Vec<Range<usize>> {
    let signs = signs(text);
    sources.iter().flat_map(|&source| find_as(text, &signs, source)).collect()
}

fn find_as(text: &[u8], signs: &[Match], source: TextKind) -> Vec<Range<usize>> {
    let mut found = at_signs(text, signs, source);
    found = with_others(found, memchr::memchr_iter(b'@', text).filter_map(|at| shapes::dsn_password(text, at)));
    // Translations are large, full of strings, and have no calls.
    if source != TextKind::Translations {
        found = with_others(found, calls::secrets(text));
        found = with_others(found, literals::in_quotes(text));
    }
    match source {
        TextKind::Settings | TextKind::Script => found = with_others(found, literals::bare(text)),
        TextKind::Excerpt => found.extend(shapes::stray_key_lines(text)),
        _ => {}
    }
    // A scan that stopped at its bound may have stopped inside a character.
    for secret in &mut found {
        secret.end = run(text, secret.end, |byte| byte & 0xC0 == 0x80).end;
    }
    found.extend(echoes(text, &found));
    apart(found)
}

/// Where a more exact rule has found the secret inside a string, the rest of that string is none.
fn with_others(found: Vec<Range<usize>>, others: impl Iterator<Item = Range<usize>>) -> Vec<Range<usize>> {
    let found = apart(found);
    let is_new = |other: &Range<usize>| {
        let next = found.get(found.partition_point(|known| known.end <= other.start));
        next.is_none_or(|known| known.start >= other.end)
    };
    let new: Vec<_> = others.filter(is_new).collect();
    [found, new].concat()
}

fn at_signs(text: &[u8], signs: &[Match], source: TextKind) -> Vec<Range<usize>> {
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
            [b' ', b'-', ..] if spelling != b" -u " => found.extend(arguments::option_password(text, sign.range())),
            [b'$', ..] => found.extend(shapes::password_hash(text, sign.end())),
            [.., b'-'] | b"Private-Lines: " => found.extend(shapes::key_lines(text, sign.end())),
            _ if LEADS.iter().any(|lead| lead.as_bytes() == spelling) => found.extend(behind_lead(text, sign)),
            _ if sign.start() < name_end => {}
            _ => {
                let before = text[..sign.start()].iter().rev().take_while(|&&byte| is_name_byte(byte)).count();
                name_end = run(text, sign.end(), is_name_byte).end;
                found.extend(named::secrets(text, sign.start() - before..name_end, source));
            }
        }
    }
    found
}

/// The secret that one of [`LEADS`] points to.
fn behind_lead(text: &[u8], sign: &Match) -> Option<Range<usize>> {
    match &text[sign.range()] {
        b"://" => shapes::url_password(text, sign.end()),
        b" -u " => shapes::login_password(text, sign.end()),
        b"sudo -S" => arguments::piped_password(text, sign.start()),
        b":AA" => shapes::bot_token(text, sign.start()),
        b" BY " | b"identified by " => arguments::sql_password(text, sign.end()),
        b"SecureString " | b"securestring " => arguments::secure_string(text, sign.end()),
        b"sig=" if !matches!(text[..sign.start()], [.., b'?' | b'&' | b';']) => None,
        _bearer_or_signature => {
            let token = run(text, sign.end(), |byte| byte.is_ascii_alphanumeric() || b"-._~+/=%".contains(&byte));
            looks::looks_generated(&text[token.clone()]).then_some(token)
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
    secret.len() >= 8 && is_mixed && !stand_ins::repeats(secret)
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
