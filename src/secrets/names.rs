//! How surely a name speaks of a secret.

/// What a telling name holds. The first letter is left off where that saves a spelling.
#[rustfmt::skip]
pub const HINTS: &[&str] = &[
    "pass", "Pass", "PASS", "pwd", "Pwd", "PWD", "_pw", "_PW", "rootpw", "bindpw", "psk", "PSK", "ecret", "ECRET",
    "oken", "OKEN", "key", "Key", "KEY", "auth", "Auth", "AUTH", "redential", "REDENTIAL", "salt", "SALT",
];

#[rustfmt::skip]
const SURE_ENDINGS: &[&str] = &[
    "password", "passwd", "passphrase", "passcode", "pwd", "secret", "secretkey", "secretkeybase", "apikey",
    "accesskey", "privatekey", "accountkey", "signingkey", "encryptionkey", "masterkey", "sharedkey", "jwtkey",
    "hmackey", "authtoken", "accesstoken", "apitoken", "refreshtoken", "secrettoken", "requirepass", "storepass",
    "keypass", "dbpass", "sshpass", "masterauth", "rootpw", "bindpw", "adminpass", "controlpass", "ftppass",
    "mailpass", "rootpass", "smtppass", "sqlpass", "userpass",
];
/// These count only as a word of their own: `db_pass`, but not `bypass`.
const SURE_WORDS: &[&str] = &["pass", "psk", "pw"];
const LIKELY_PARTS: &[&str] = &["passw", "secret", "credential", "apikey", "accesskey"];
#[rustfmt::skip]
const LIKELY_WORDS: &[&str] = &["auth", "authorization", "bearer", "cred", "creds", "pepper", "pwd", "salt", "token"];
const STAGES: &[&str] = &["dev", "live", "prod", "production", "staging", "test"];
/// A name that starts so is about a secret and holds none: `forgot_password`, nginx's `proxy_pass`.
#[rustfmt::skip]
const OPENERS_OF_OTHER_THINGS: &[&str] = &[
    "ask", "change", "enable", "enter", "fastcgi", "first", "forgot", "has", "hide", "high", "incorrect", "invalid",
    "is", "label", "low", "missing", "render", "reset", "show", "use", "uwsgi", "wrong",
];
/// So is one that ends so: `secretName`, `token_url`.
#[rustfmt::skip]
const ENDINGS_OF_OTHER_THINGS: &[&str] = &[
    "algorithm", "arn", "chars", "class", "endpoint", "error", "field", "file", "format", "header", "id", "label",
    "length", "message", "method", "name", "path", "pattern", "prefix", "ref", "regex", "type", "uri", "url", "version",
];
/// The words of functions and commands that take a secret among their arguments.
#[rustfmt::skip]
const USES: &[&str] = &[
    "authenticate", "authenticator", "basic", "bcrypt", "bind", "community", "connect", "connection", "csrf", "ftp",
    "imap", "keystore", "ldap", "login", "logon", "mysqli", "pdo", "rocommunity", "rwcommunity", "securestring",
    "sequelize", "signin", "smtp", "ssh", "ssid", "truststore", "unlock", "wifi",
];
/// Beside these, a `key` is a secret one.
#[rustfmt::skip]
const CRYPTOGRAPHY: &[&str] = &[
    "aes", "cipher", "cipheriv", "crypto", "decipheriv", "decrypt", "encrypt", "encryption", "fernet", "hmac", "jwt",
    "sign", "signed", "signer", "signing",
];

#[rustfmt::skip]
const PUBLIC_WORDS: &[&str] = &[
    "assert", "base", "checksum", "commit", "decode", "digest", "eq", "equal", "equals", "etag", "expect",
    "fingerprint", "format", "guid", "hash", "hex", "host", "id", "md", "name", "oid", "parse", "pub", "public", "rev",
    "revision", "sha", "test", "tree", "user", "username", "uuid",
];

/// The surer the name, the less its value has to look like a secret.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum NameStrength {
    No,
    /// `sortKey`, `token_id`: only a generated value is secret.
    Faint,
    /// `token`, `PASSWORD_FOR_ADMIN`: so is one that looks like a password.
    Likely,
    /// `db_password`: so is a plain word.
    Sure,
}

pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')
}

pub fn strength(name: &[u8]) -> NameStrength {
    // Most names that hold a hint are these.
    if matches!(name, b"key" | b"keys" | b"author" | b"authors" | b"keyword" | b"keywords") {
        return NameStrength::No;
    }
    let mut words = words(name);
    words.pop_if(|last| STAGES.contains(&last.as_str()));
    let (Some(first), Some(last), letters) = (words.first(), words.last(), words.concat()) else {
        return NameStrength::No;
    };
    let is_sure = SURE_WORDS.contains(&last.as_str()) || SURE_ENDINGS.iter().any(|ending| letters.ends_with(ending));
    let is_likely = LIKELY_PARTS.iter().any(|part| letters.contains(part))
        || words.iter().any(|word| LIKELY_WORDS.contains(&word.as_str()) || word.ends_with("token"))
        || (last.ends_with("pass") && !["bypass", "compass"].contains(&last.as_str()));
    let is_key =
        letters.ends_with("key") && letters != "key" && !["pub", "cache"].iter().any(|it| letters.contains(it));
    if !(is_sure || is_likely) {
        return if is_key || last == "tokens" { NameStrength::Faint } else { NameStrength::No };
    }
    // In Kubernetes these name a Secret.
    let refers = ["existing", "pullsecret", "tlssecret"].iter().any(|part| letters.contains(part));
    if refers || ENDINGS_OF_OTHER_THINGS.contains(&last.as_str()) {
        NameStrength::Faint
    } else if is_sure && !OPENERS_OF_OTHER_THINGS.contains(&first.as_str()) {
        NameStrength::Sure
    } else {
        NameStrength::Likely
    }
}

/// Whether the name may be given a user and a password together, as `BASIC_AUTH` is.
pub fn holds_a_login(name: &[u8]) -> bool {
    words(name).last().is_some_and(|last| ["auth", "credentials", "creds"].contains(&last.as_str()))
}

/// Whether the name is that of something which is given a secret, such as `getConnection` or `createHmac`.
pub fn uses_a_secret(name: &[u8]) -> bool {
    let words = words(name);
    words.iter().any(|word| USES.contains(&word.as_str()) || CRYPTOGRAPHY.contains(&word.as_str()))
        || words.windows(2).any(|pair| USES.contains(&pair.concat().as_str()))
}

pub fn speaks_of_cryptography(text: &[u8]) -> bool {
    words(text).iter().any(|word| CRYPTOGRAPHY.contains(&word.as_str()))
}

/// Whether the name tells that a random string beside it is public: a hash, an ID, or what a test expects.
pub fn is_public(name: &[u8]) -> bool {
    words(name).iter().any(|word| PUBLIC_WORDS.contains(&word.as_str()))
}

/// Whether the name heads a list of secrets, each under a name of its own.
pub fn heads_secrets(name: &[u8]) -> bool {
    let endings = ["passwords", "secrets", "tokens", "credentials", "apikeys"];
    matches!(name, [.., b's' | b'S']) && endings.iter().any(|ending| letters(name).ends_with(ending))
}

/// Whether the name says only that a value follows, and leaves it to another to say of what.
pub fn is_neutral(name: &[u8]) -> bool {
    let letters = letters(name);
    letters.ends_with("value") || ["content", "default", "fallback", "string", "val"].contains(&letters.as_str())
}

/// In lower case: `HTTPBasic_auth2` has `http`, `basic` and `auth`.
pub fn words(name: &[u8]) -> Vec<String> {
    let mut words = Vec::new();
    for part in name.split(|byte| !byte.is_ascii_alphabetic()).filter(|part| !part.is_empty()) {
        let starts_word = |&at: &usize| {
            let is_next_lower = part.get(at + 1).is_some_and(u8::is_ascii_lowercase);
            part[at].is_ascii_uppercase() && (part[at - 1].is_ascii_lowercase() || is_next_lower)
        };
        let mut start = 0;
        for end in (1..part.len()).filter(starts_word).chain([part.len()]) {
            words.push(letters(&part[start..end]));
            start = end;
        }
    }
    words
}

pub fn letters(name: &[u8]) -> String {
    let mut letters = String::with_capacity(name.len());
    letters.extend(name.iter().filter(|it| it.is_ascii_alphabetic()).map(|it| char::from(it.to_ascii_lowercase())));
    letters
}
