//! Secrets that show by their own shape: issued tokens, private keys, and passwords in URLs.

use std::ops::Range;

use bstr::ByteSlice;

use super::looks::{is_mixed, looks_generated, looks_random};
use super::names::is_name_byte;
use super::passwords::looks_like_password;
use super::place::{line_around, run};
use super::stand_ins::is_placeholder;

/// How issuers start their tokens, and the least that follows.
pub const ISSUED: &[(&str, usize)] = &[
    ("1//0", 40),
    ("AGE-SECRET-KEY-", 40),
    ("AIza", 30),
    ("AKIA", 16),
    ("ASIA", 16),
    ("GOCSPX-", 20),
    ("SG.", 40),
    ("api/webhooks/", 40),
    ("ATATT3", 40),
    ("dapi", 32),
    ("dckr_pat_", 20),
    ("dop_v1_", 40),
    ("dp.st.", 40),
    ("eyJ", 30),
    ("gho_", 20),
    ("ghp_", 20),
    ("ghr_", 20),
    ("ghs_", 20),
    ("ghu_", 20),
    ("github_pat_", 20),
    ("glpat-", 16),
    ("glrt-", 16),
    ("glsa_", 32),
    ("gsk_", 40),
    ("hf_", 30),
    ("hvs.", 24),
    ("key-", 32),
    ("lin_api_", 30),
    ("npm_", 30),
    ("ntn_", 40),
    ("PMAK-", 40),
    ("pplx-", 40),
    ("pypi-AgE", 30),
    ("r8_", 36),
    ("rk_live_", 10),
    ("sbp_", 40),
    ("shpat_", 24),
    ("sntrys_", 40),
    ("sk-", 20),
    ("sk_live_", 10),
    ("sk_test_", 16),
    ("slack.com/services/", 20),
    ("sq0atp-", 20),
    ("sq0csp-", 20),
    ("whsec_", 20),
    ("xai-", 40),
    ("xapp-", 20),
    ("xkeysib-", 40),
    ("xox", 20),
    ("ya29.", 20),
];

/// The token that starts with the prefix at `found`. No byte before `scanned` is looked at again.
pub fn issued(text: &[u8], found: Range<usize>, least: usize, scanned: &mut usize) -> Option<Range<usize>> {
    let is_inside_word = match text[..found.start] {
        [] | [.., b'\\', b'n' | b't'] | [.., b'%', _, _] => false,
        [.., before] => before.is_ascii_alphanumeric() || before == b'+',
    };
    if is_inside_word || found.start < *scanned {
        return None;
    }
    let prefix = &text[found.clone()];
    let in_url = prefix.ends_with(b"/");
    let dotted = prefix.ends_with(b".") || prefix == b"eyJ";
    let fits = |byte: u8| {
        byte.is_ascii_alphanumeric()
            || matches!(byte, b'-' | b'_')
            || (dotted && byte == b'.')
            || (in_url && byte == b'/')
    };
    let rest = run(text, found.end, fits);
    *scanned = rest.end;
    let body = text[rest].trim_end_with(|it| it == '.');
    let longest_word = body.split(|byte| !byte.is_ascii_alphanumeric()).map(<[u8]>::len).max().unwrap_or(0);
    let genuine = match prefix {
        b"AKIA" | b"ASIA" => body.len() <= 24 && body.iter().all(|it| it.is_ascii_uppercase() || it.is_ascii_digit()),
        b"eyJ" => body.split_str(".").count() >= 3,
        b"xox" => body.get(1) == Some(&b'-'),
        b"sk-" if body.starts_with(b"ant-") || body.starts_with(b"proj-") => true,
        // Ordinary names start with these too.
        _ => longest_word >= least.min(20) || looks_random(body),
    };
    let start = if in_url { found.end } else { found.start };
    (genuine && body.len() >= least).then_some(start..found.end + body.len())
}

/// The password in `scheme://user:password@host`, or the token in `scheme://token@host`, where `from` follows the slashes.
pub fn url_password(text: &[u8], from: usize) -> Option<Range<usize>> {
    let text = &text[..text.len().min(from + 512)];
    let in_url = |byte: u8| !byte.is_ascii_whitespace() && !b"\"'`<>\\".contains(&byte);
    let user = run(text, from, |byte| in_url(byte) && !b":/[,".contains(&byte));
    if text.get(user.end) != Some(&b':') {
        let token = from..from + text[user].find_byte(b'@')?;
        return looks_generated(&text[token.clone()]).then_some(token);
    }
    let rest = &text[run(text, user.end + 1, in_url)];
    let first = rest.find_byte(b'@')?;
    // A password may hold an unescaped `@` or `/`, but what starts as a port and a path is none.
    let host = run(rest, first, |byte| !b"/?,;".contains(&byte));
    let is_host = rest[host.clone()].find_byteset(".:").is_some();
    let reach = if is_host { host } else { run(rest, first, |byte| !b"?,;".contains(&byte)) };
    let password = &rest[..rest[..reach.end].rfind_byte(b'@')?];
    let is_port = password.find_byteset("/?,").is_some_and(|end| password[..end].iter().all(u8::is_ascii_digit));
    (!is_port && !is_placeholder(password)).then_some(user.end + 1..user.end + 1 + password.len())
}

/// The password in a connection string with no scheme, where `at` is its `@`: Go's `user:password@tcp(host)/db` and
/// Oracle's `user/password@host`.
pub fn dsn_password(text: &[u8], at: usize) -> Option<Range<usize>> {
    const ORACLE: &[&str] = &["oracle", "connect ", "sqlplus", "sqlldr", "expdp", "impdp", "rman ", "godror"];
    let in_login = |byte: &&u8| **byte > b' ' && !b"\"'`=(<>\\".contains(byte);
    let start = at - text[at.saturating_sub(128)..at].iter().rev().take_while(in_login).count();
    let start = start + text[start..at].find("jdbc:oracle:").map_or(0, |found| found + "jdbc:oracle:".len());
    let driver = ["thin:", "oci:"].iter().find(|driver| text[start..at].starts_with_str(driver));
    let user = run(&text[..at], start + driver.map_or(0, |driver| driver.len()), is_name_byte);
    let (separator, host) = (*text.get(user.end).filter(|_| user.end < at && !user.is_empty())?, &text[at + 1..]);
    let password = &text[user.end + 1..at];
    let is_sure = match separator {
        _ if password.starts_with(b"//") || host.starts_with(b"sha256:") || &text[user.clone()] == b"mailto" => {
            return None;
        }
        b':' => ["tcp(", "unix(", "(", "/"].iter().any(|address| host.starts_with_str(address)),
        b'/' => {
            let line = text[line_around(text, at)].to_ascii_lowercase();
            host.starts_with(b"//") || ORACLE.iter().any(|word| line.contains_str(word))
        }
        _ => return None,
    };
    let is_password = if is_sure { password.len() >= 4 } else { looks_like_password(password) };
    (is_password && !is_placeholder(password)).then_some(user.end + 1..at)
}

/// The password in curl's `-u user:password`, where `from` follows the option.
pub fn login_password(text: &[u8], from: usize) -> Option<Range<usize>> {
    let user = run(text, from, |byte| byte.is_ascii_alphanumeric() || b"\"'@._-".contains(&byte));
    if text.get(user.end) != Some(&b':') || !text[from.saturating_sub(200)..from].contains_str("curl") {
        return None;
    }
    let password = run(text, user.end + 1, |byte| byte > b' ' && !b"\"'`\\".contains(&byte));
    (!is_placeholder(&text[password.clone()])).then_some(password)
}

/// A password's hash as crypt(3) writes it, which can be cracked. `from` follows its scheme, such as `$2b$`.
pub fn password_hash(text: &[u8], from: usize) -> Option<Range<usize>> {
    let text = &text[..text.len().min(from + 256)];
    let hash = run(text, from, |byte| is_base64(byte) || b".$,".contains(&byte));
    (hash.len() >= 30 && looks_random(&text[hash.clone()])).then_some(hash)
}

/// What follows the number in a Telegram bot's token, where `colon` is between them.
pub fn bot_token(text: &[u8], colon: usize) -> Option<Range<usize>> {
    let is_numbered = colon >= 8 && text[colon - 8..colon].iter().all(u8::is_ascii_digit);
    Some(run(text, colon + 1, is_name_byte)).filter(|token| is_numbered && token.len() >= 30)
}

pub fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}

/// The lines of a private key whose `BEGIN` line ends at `from`. Each is a secret of its own, so that masking keeps
/// the number of lines, and the quotes or escapes around them.
pub fn key_lines(text: &[u8], from: usize) -> Vec<Range<usize>> {
    let mut lines: Vec<Range<usize>> = Vec::new();
    let mut at = from;
    // Headers may stand above the first line.
    while at < text.len().min(lines.last().map_or(from + 200, |last| last.end + 80))
        && !text[at..].starts_with(b"-----")
        && !text[at..].starts_with(b"Private-MAC")
    {
        let word = run(text, at, is_base64);
        let ends_line = matches!(text.get(word.end), None | Some(b'\r' | b'\n' | b'\\' | b'"' | b'\'' | b'-' | b' '));
        let follows = lines.last().is_some_and(|last| last.len() >= 16) && word.len() >= 4 && ends_line;
        let is_name = word.len() < 40 && !text[word.clone()].iter().any(u8::is_ascii_uppercase);
        at = word.end.max(at + if text[at] == b'\\' { 2 } else { 1 });
        if !is_name && (follows || (word.len() >= 16 && ends_line && is_mixed(&text[word.clone()]))) {
            lines.push(word);
        }
    }
    let is_closed = text.get(at..).is_some_and(|rest| rest.starts_with(b"-----END"));
    if is_closed || lines.first().is_some_and(|first| first.len() >= 40) { lines } else { Vec::new() }
}

/// Lines as wide as a key's, for an excerpt that lacks the `BEGIN` line.
pub fn stray_key_lines(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    memchr::memchr_iter(b'\n', text).chain([text.len()]).filter_map(|end| {
        let end = end - usize::from(text[..end].ends_with(b"\r"));
        let start = end - text[..end].iter().rev().take_while(|&&byte| is_base64(byte)).count();
        // A diff puts its `+` in front.
        let start = start + usize::from(matches!(end - start, 65 | 71) && text[start] == b'+');
        let line = &text[start..end];
        let is_key = matches!(line.len(), 64 | 70) && is_mixed(line) && !line.iter().all(u8::is_ascii_hexdigit);
        (is_key && looks_random(line)).then_some(start..end)
    })
}
