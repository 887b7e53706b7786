//! Values that stand where a secret would, and are none.

use bstr::ByteSlice;

use super::looks::{has, has_odd_number, is_noise, is_version, looks_random};
use super::names::letters;

#[rustfmt::skip]
const STAND_INS: &[&str] = &[
    "bool", "boolean", "empty", "example", "false", "hidden", "include", "inherit", "key", "nil", "none", "null",
    "omit", "optional", "pass", "passwd", "password", "placeholder", "pwd", "redacted", "required", "str", "string",
    "test", "text", "todo", "token", "true", "undefined", "value",
];
/// "Password" in other languages that are written in Latin letters.
#[rustfmt::skip]
const TRANSLATIONS: &[&str] = &[
    "adgangskode", "clave", "contrasenya", "contraseña", "geslo", "hasło", "heslo", "jelszó", "kata sandi", "kennwort",
    "kodeord", "lozinka", "lösenord", "mot de passe", "mật khẩu", "palavra-passe", "parola", "parole", "parolă",
    "parool", "passord", "passwort", "salasana", "senha", "slaptažodis", "wachtwoord", "şifre",
];

/// Whether the value speaks of a secret, as a name or a prompt does.
pub fn repeats(value: &[u8]) -> bool {
    let letters = letters(value);
    ["password", "secret", "token"].iter().any(|word| letters.contains(word))
}

/// Whether the value only names the thing: `OLD_PASSWORD = "old-password"`, `api_key = "STRIPE_API_KEY"`,
/// `"password": "Passwort"`.
pub fn is_label(value: &[u8], name: &[u8]) -> bool {
    let is_constant = value.contains(&b'_') && value.iter().all(|&byte| byte.is_ascii_uppercase() || byte == b'_');
    let is_path = ["/", "./", "~/", "http://", "https://"].iter().any(|start| value.starts_with_str(start));
    let is_name = || value.is_ascii() && letters(name).ends_with(&letters(value));
    let is_translation = || {
        let text = value.to_str_lossy().to_lowercase();
        let is_other_script = !value.is_ascii() && !has(value, u8::is_ascii_alphabetic);
        is_other_script || TRANSLATIONS.iter().any(|word| text.contains(word))
    };
    is_constant
        || is_version(value)
        || (is_path && !looks_random(value))
        || (!has(value, u8::is_ascii_digit) && (is_name() || is_translation()))
}

/// Whether a word without quotes is code that gets or describes a secret: `var.db_password`, `z.string().min(8)`,
/// `String!`.
pub fn is_expression(value: &[u8]) -> bool {
    const ROOTS: &[&str] = &["config", "data", "each", "env", "local", "module", "process", "self", "this", "var"];
    let in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.".contains(byte);
    let (path, rest) = value.split_at(value.iter().take_while(|byte| in_name(byte)).count());
    let is_name = !path.is_empty() && !path[0].is_ascii_digit() && !has_odd_number(path);
    let has_root = path.split_once_str(".").is_some_and(|(root, field)| {
        ROOTS.iter().any(|known| known.as_bytes() == root) || repeats(path) || letters(field).ends_with("key")
    });
    match rest {
        [b'(' | b'[' | b'<', ..] => is_name,
        [] => is_name && has_root,
        [b'!' | b'?' | b';'] => is_placeholder(path) || (is_name && has_root),
        _ => false,
    }
}

/// Whether the value stands in for a secret: a variable, a template's hole, or a word such as `changeme`.
pub fn is_placeholder(value: &[u8]) -> bool {
    let is_variable = |name: &[u8]| {
        let all = |case: fn(&u8) -> bool| name.iter().all(|byte| case(byte) || *byte == b'_');
        all(u8::is_ascii_uppercase) || all(u8::is_ascii_lowercase)
    };
    let holds = |marks: &[&str]| marks.iter().any(|mark| value.contains_str(mark));
    match value {
        [] | [b'<', .., b'>'] | [b'{', .., b'}'] | [b'[', .., b']'] | [b'%', .., b'%'] | [b'%', b's' | b'v'] => true,
        // What lies between two strings, as in `"password="+word+"&"`.
        [b'+', .., b'+'] | [b'.', .., b'.'] | [b',', .., b','] => true,
        [b'$', name @ ..] if is_variable(name) => true,
        [first, rest @ ..] => {
            (b"*xX.-#0".contains(first) && rest.iter().all(|byte| byte == first))
                || holds(&[super::MASK_PREFIX])
                // A generated key can hold these by chance.
                || (holds(&["${", "{{", "#{", "{%", "<%", "..."]) && !is_noise(value))
                || (holds(&["$(", "%(", "%s"]) && !looks_random(value) && !is_noise(value))
                || STAND_INS.iter().any(|word| value.eq_ignore_ascii_case(word.as_bytes()))
                || value
                    .get(..5)
                    .is_some_and(|start| matches!(&start.to_ascii_lowercase()[..], b"your_" | b"your-" | b"your "))
        }
    }
}
