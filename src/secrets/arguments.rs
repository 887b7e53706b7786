//! Secrets that show by their place: among the arguments of a command, or beside another.
//!
//! These are the places where even a plain word is a password.

use std::ops::Range;

use bstr::ByteSlice;

use super::looks::is_mixed;
use super::passwords::looks_like_password;
use super::place::{REACH, blanks, line_before, quoted, run};
use super::shapes::is_base64;
use super::stand_ins::is_placeholder;

/// The short options that some command takes a password with.
pub const OPTIONS: &[&str] = &[" -p", " -P", " -a ", " -w "];
/// The commands in which an option is sure to mean that.
#[rustfmt::skip]
const COMMANDS: &[(&str, &str)] = &[
    ("docker login", " -p"), ("podman login", " -p"), ("az login", " -p"), ("mongo", " -p"), ("sqlcmd", " -P"),
    ("mosquitto_", " -P"), ("redis-cli", " -a "), ("ldap", " -w "),
];
/// In these the password is joined to `-p`, and the next word is a database.
const MYSQL: &[&str] = &["mysql ", "mysqldump ", "mysqladmin ", "mariadb "];

fn within_reach(text: &[u8], from: usize) -> &[u8] {
    &text[..text.len().min(from + REACH)]
}

/// The word at `from`, without its quotes, unless it stands in for a password.
pub fn password_at(text: &[u8], from: usize) -> Option<Range<usize>> {
    let text = within_reach(text, from);
    let in_word = |byte: u8| byte > b' ' && !b"\"'`\\;".contains(&byte);
    let word = quoted(text, from).unwrap_or_else(|| run(text, from, in_word));
    (word.len() >= 4 && !is_placeholder(&text[word.clone()])).then_some(word)
}

/// The password in `IDENTIFIED BY …` or `IDENTIFIED WITH plugin BY …`, where `from` follows the `BY`.
pub fn sql_password(text: &[u8], from: usize) -> Option<Range<usize>> {
    let lead = line_before(text, from);
    // In lower case it is mostly English.
    let is_sql =
        lead.contains_str("IDENTIFIED ") || lead.contains_str("create user ") || lead.contains_str("alter user ");
    password_at(text, from).filter(|_| is_sql)
}

/// The text that PowerShell's `ConvertTo-SecureString` is given or piped, where `from` follows the command.
pub fn secure_string(text: &[u8], from: usize) -> Option<Range<usize>> {
    let (text, lead) = (within_reach(text, from), line_before(text, from));
    let command = lead.to_ascii_lowercase().rfind("convertto-securestring ")?;
    if let Some(piped @ [start @ .., quote]) =
        lead[..command].trim_ascii_end().strip_suffix(b"|").map(<[u8]>::trim_ascii_end)
    {
        let open = start.rfind_byte(*quote).filter(|_| piped.ends_with(b"'") || piped.ends_with(b"\""))?;
        return password_at(text, from - lead.len() + open);
    }
    let mut at = from;
    while text.get(at) == Some(&b'-') {
        at = run(text, run(text, at, |byte| byte > b' ').end, |byte| byte == b' ').end;
    }
    // Without the switch it is prose about the command.
    let is_call = text[from..].to_ascii_lowercase().contains_str("-asplaintext");
    password_at(text, at).filter(|_| is_call && !matches!(text[at], b'$' | b'('))
}

/// The password of `htpasswd -b FILE USER …` or `echo … | docker login --password-stdin`, by the word at `name`.
pub fn command_password(text: &[u8], name: Range<usize>) -> Option<Range<usize>> {
    match &text[name.clone()] {
        b"--password-stdin" => piped_password(text, name.start),
        // Redis Sentinel names the server first.
        b"auth-pass" if line_before(text, name.start).ends_with(b"sentinel ") => {
            let server = run(text, blanks(text, name.end), |byte| byte > b' ');
            password_at(text, blanks(text, server.end))
        }
        b"htpasswd" => {
            let rest = &text[run(within_reach(text, name.end), name.end, |byte| !b"\r\n|;&>)`#".contains(&byte))];
            let is_batch = rest.fields().next().is_some_and(|it| it.starts_with(b"-") && it.contains(&b'b'));
            let last = rest.trim_ascii_end().rfind_byte(b' ').filter(|_| is_batch && rest.fields().count() >= 3)?;
            password_at(text, name.end + last + 1)
        }
        _ => None,
    }
}

/// What `echo` pipes into the command that holds `at`.
pub fn piped_password(text: &[u8], at: usize) -> Option<Range<usize>> {
    let lead = line_before(text, at);
    let echo = lead[..lead.rfind_byte(b'|')?].rfind("echo ")? + "echo ".len();
    let start = echo + if lead[echo..].starts_with(b"-n ") { "-n ".len() } else { 0 };
    password_at(text, at - lead.len() + start).filter(|word| text[word.start] != b'$')
}

/// The value of the option at `option`, if the command or the value shows it to be a password.
pub fn option_password(text: &[u8], option: Range<usize>) -> Option<Range<usize>> {
    let command = line_before(text, option.end).rsplit(|byte| b"|;&".contains(byte)).next()?;
    let is_apart = text.get(option.end) == Some(&b' ');
    let takes_it = |(name, flag): &(&str, &str)| command.contains_str(name) && flag.as_bytes() == &text[option.clone()];
    // A second `-p` after sshpass is the port of ssh.
    let is_sure = command.ends_with(b"sshpass -p") || COMMANDS.iter().any(takes_it);
    let is_mysql = command.ends_with(b"-p") && MYSQL.iter().any(|name| command.contains_str(name));
    let word = password_at(text, option.end + usize::from(is_apart))?;
    let is_word_of_its_own = is_apart || text[option.end - 1] == b' ';
    let is_sure = if is_word_of_its_own { is_sure } else { is_mysql || command.ends_with(b"sshpass -p") };
    (is_sure || (is_word_of_its_own && looks_like_password(&text[word.clone()]))).then_some(word)
}

/// The secret half of an AWS key has no prefix, but tends to follow the ID that ends at `from`.
pub fn aws_secret(text: &[u8], from: usize) -> Option<Range<usize>> {
    let text = within_reach(text, from);
    let in_key = |byte: u8| is_base64(byte) && byte != b'=';
    let starts = (from..text.len()).filter(|&at| !in_key(text[at - 1]));
    starts.map(|at| run(text, at, in_key)).find(|word| word.len() == 40 && is_mixed(&text[word.clone()]))
}
