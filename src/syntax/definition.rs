//! The name that a line defines: a key, a function, a type or a constant.

use bstr::ByteSlice;

use super::Language;
use super::code::net_brackets;
use super::lexer::Lexer;
use super::words::{first_word, is_among, is_word_byte, last_word, words};
use crate::text::{indent, trim};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum DefinitionKind {
    /// A key of a mapping, a field, or a property in CSS.
    Key,
    Constant,
    Function,
    Type,
    /// A heading, a `[section]` or a make target.
    Section,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Definition<'a> {
    pub kind: DefinitionKind,
    pub name: &'a [u8],
}

impl<'a> Definition<'a> {
    /// Judges by the line alone, so a line of a string or the start of a long call may pass for one.
    pub fn on(language: Language, line: &'a [u8]) -> Option<Self> {
        use DefinitionKind::{Constant, Function, Key, Section};
        let (text, is_top_level) = (trim(line), indent(line).is_empty());
        let of = |kind, name: Option<&'a [u8]>| name.filter(|name| !name.is_empty()).map(|name| Self { kind, name });
        let capitals = || of(Constant, assigned_capitals(text).filter(|_| is_top_level));
        match language {
            Language::Plain | Language::Rst | Language::Html | Language::Xml | Language::Sql => None,
            Language::Markdown => of(Section, text.starts_with(b"#").then_some(text)),
            Language::Yaml => of(Key, yaml_key(past_dashes(text))),
            Language::Ini | Language::Toml if text.starts_with(b"[") => of(Section, Some(text)),
            Language::Ini => of(Key, text.find_byteset(b"=:").map(|at| trim(&text[..at]))),
            Language::Toml => of(Key, text.split_once_str(" =").map(|(name, _)| name).filter(|_| is_top_level)),
            Language::Json | Language::Jsonc => of(Key, key(text)),
            Language::Css => of(Key, text.split_once_str(":").filter(|_| text.ends_with(b";")).map(|it| it.0)),
            Language::Dockerfile if text.starts_with(b"ENV ") => capitals(),
            Language::C | Language::Cpp if text.starts_with(b"#define ") => of(Constant, words(text).nth(1)),
            Language::Java | Language::CSharp | Language::Php if field(text).is_some() => of(Constant, field(text)),
            Language::Dockerfile => of(Key, Some(first_word(line)).filter(|word| is_among(word, "CMD ENTRYPOINT"))),
            Language::Makefile => capitals().or_else(|| of(Section, make_target(line))),
            Language::Bash => capitals()
                .filter(|_| !sets_for_a_command(text))
                .or_else(|| by_keyword(language, text))
                .or_else(|| of(Function, signed(text))),
            Language::Python | Language::Ruby => {
                by_keyword(language, text).or_else(|| of(Key, key(text))).or_else(capitals)
            }
            Language::Go | Language::Rust | Language::Php | Language::Lua | Language::Kotlin | Language::Swift => {
                by_keyword(language, text).or_else(|| of(Key, key(text)))
            }
            _ => by_keyword(language, text).or_else(|| of(Key, key(text))).or_else(|| of(Function, signed(text))),
        }
    }
}

/// A line of YAML past the dashes of the items that it starts.
pub fn past_dashes(mut text: &[u8]) -> &[u8] {
    while let [b'-', b' ', rest @ ..] = text {
        text = rest.trim_ascii_start();
    }
    text
}

fn yaml_key(text: &[u8]) -> Option<&[u8]> {
    if matches!(text.first()?, b'"' | b'\'') {
        return key(text);
    }
    let colon = text.find(": ").or(text.ends_with(b":").then(|| text.len() - 1))?;
    Some(&text[..colon]).filter(|_| is_word_byte(text[0]) || matches!(text[0], b'.' | b'/'))
}

/// `name: 1`, `name?: number`, `"name": 1`, `"name" => 1` or `case 1:`.
fn key(text: &[u8]) -> Option<&[u8]> {
    if text.starts_with(b"case ") {
        return text.strip_suffix(b":").or(text.strip_suffix(b": {"));
    }
    let (name, rest) = match *text.first()? {
        quote @ (b'"' | b'\'') => text[1..].split_once_str(&[quote])?,
        _ => text.split_at(first_word(text).len()),
    };
    let is_key = match (rest.trim_ascii_start(), is_word_byte(text[0])) {
        ([b':', ..] | [b'=', b'>', ..], false) => true,
        (_, true) => (rest.starts_with(b": ") || rest.starts_with(b"?: ")) && !is_among(name, "default else"),
        _ => false,
    };
    is_key.then_some(name)
}

/// `LIMIT = 5`, unless the value builds on the old one.
fn assigned_capitals(text: &[u8]) -> Option<&[u8]> {
    let text = text.strip_prefix(b"export ").or(text.strip_prefix(b"ENV ")).unwrap_or(text);
    let name = first_word(text);
    let rest = text[name.len()..].trim_ascii_start();
    let value = rest.strip_prefix(b":=").or(rest.strip_prefix(b"="))?;
    let is_capitals = name.len() > 1 && name[0].is_ascii_uppercase() && !name.iter().any(u8::is_ascii_lowercase);
    (is_capitals && !value.contains_str(name)).then_some(name)
}

/// `GOOS=linux go build`: a word follows the value, outside its quotes and brackets.
fn sets_for_a_command(text: &[u8]) -> bool {
    let value = text.split_once_str("=").map_or(text, |(_, value)| value);
    let mut code = Vec::new();
    Lexer::new(Language::Bash).mask(value, &mut code);
    let code = trim(&code);
    code.find_iter(" ").any(|at| net_brackets(&code[..at]) == 0)
}

/// The name in `private int size = 0;` or `public int Size { get; }`.
fn field(text: &[u8]) -> Option<&[u8]> {
    let end = text.find_byteset(b"=;({")?;
    let is_property = text[end..].starts_with(b"{ get");
    (matches!(text[end], b'=' | b';') || is_property).then_some(())?;
    is_among(first_word(text), "public protected private").then(|| last_word(trim(&text[..end])))
}

fn make_target(line: &[u8]) -> Option<&[u8]> {
    let (name, rest) = line.split_once_str(":")?;
    (is_word_byte(*name.first()?) && !line.contains(&b'=') && !rest.starts_with(b":")).then(|| trim(name))
}

/// The name after `def`, `class`, `const` and the like, past modifiers such as `pub` or `export`.
fn by_keyword(language: Language, mut text: &[u8]) -> Option<Definition<'_>> {
    loop {
        let word = first_word(text);
        let rest = text[word.len()..].strip_prefix(b"(crate)").unwrap_or(&text[word.len()..]);
        text = rest.strip_prefix(b" ").filter(|_| !word.is_empty())?;
        let kind = match word {
            b"def" | b"fn" | b"func" | b"fun" | b"function" if !language.has_macros() => DefinitionKind::Function,
            // Ruby reopens classes, and in C `struct a` also names the type of a variable.
            b"class" | b"struct" | b"enum" | b"trait" if language != Language::Ruby && !language.has_macros() => {
                DefinitionKind::Type
            }
            b"type" if language == Language::Go || language.is_script() && text.contains(&b'=') => DefinitionKind::Type,
            b"const" | b"static" if language == Language::Rust && !text.starts_with(b"fn ") => DefinitionKind::Constant,
            b"const" | b"let" if language.is_script() => DefinitionKind::Constant,
            b"const" | b"var" if language == Language::Go => DefinitionKind::Constant,
            b"val" if language == Language::Kotlin => DefinitionKind::Constant,
            b"import" | b"partial" | b"return" | b"new" | b"echo" => return None,
            _ => continue,
        };
        if language == Language::Go && kind == DefinitionKind::Function && text.starts_with(b"(") {
            text = text.split_once_str(") ")?.1;
        }
        // `self.name`, `Module:name`, `valid?` and `name=` are names of functions.
        let marks: &[u8] = if matches!(language, Language::Ruby | Language::Lua) { b".:?!=" } else { b".-" };
        let name = &text[..text.iter().take_while(|&&byte| is_word_byte(byte) || marks.contains(&byte)).count()];
        let is_keyword = is_among(name, "_ mut unsafe extern async class enum func var extends");
        return (!name.is_empty() && !is_keyword).then_some(Definition { kind, name });
    }
}

/// The name in `int size(...) {`, where no keyword introduces a function.
fn signed(text: &[u8]) -> Option<&[u8]> {
    let head = trim(&text[..text.find_byte(b'(').filter(|_| !text.ends_with(b";"))?]);
    let is_typed =
        !head.starts_with(b">") && head.iter().all(|&byte| is_word_byte(byte) || b" <>[],*&:?~".contains(&byte));
    let is_statement = || words(head).any(|word| is_among(word, "if for while switch catch return new await"));
    (is_typed && !is_statement()).then(|| last_word(head))
}
