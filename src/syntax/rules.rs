//! How each language writes its comments and strings.

use super::Language;
use super::delimited::Delimited;
use super::literals::{self, LiteralReader};

#[derive(Debug)]
pub struct LexerRules {
    /// The first that fits is taken, so longer marks come first. Comments come before strings.
    pub spans: &'static [Delimited],
    /// Literals that no fixed mark describes, by the byte that starts them. They are tried first.
    pub readers: &'static [(u8, LiteralReader)],
    /// The bytes at which the lexer has to look.
    pub stops: [bool; 256],
}

impl LexerRules {
    const fn new(spans: &'static [Delimited], readers: &'static [(u8, LiteralReader)]) -> Self {
        let mut stops = [false; 256];
        let (mut bytes, mut other_spans, mut other_readers) = (b"()[]{}\\".as_slice(), spans, readers);
        while let [byte, rest @ ..] = bytes {
            (stops[*byte as usize], bytes) = (true, rest);
        }
        while let [span, rest @ ..] = other_spans {
            (stops[span.open[0] as usize], other_spans) = (true, rest);
        }
        while let [(byte, _), rest @ ..] = other_readers {
            (stops[*byte as usize], other_readers) = (true, rest);
        }
        Self { spans, readers, stops }
    }
}

const SLASHES: Delimited = Delimited::comment(b"//", b"");
const HASH: Delimited = Delimited::comment(b"#", b"");
const DASHES: Delimited = Delimited::comment(b"--", b"");
const STARS: Delimited = Delimited::comment(b"/*", b"*/");
const NESTED_STARS: Delimited = Delimited { nests: true, ..STARS };
const DOUBLE: Delimited = Delimited::string(b"\"");
const SINGLE: Delimited = Delimited::string(b"'");
const BACKTICK: Delimited = Delimited::string(b"`").multiline();
const THREE_DOUBLE: Delimited = Delimited::string(b"\"\"\"").multiline();
const THREE_SINGLE: Delimited = Delimited::string(b"'''").multiline();
const CHARACTER: (u8, LiteralReader) = (b'\'', literals::character);
const HEREDOC: (u8, LiteralReader) = (b'<', literals::heredoc);
const REGEX: (u8, LiteralReader) = (b'/', literals::regex);

static NONE: LexerRules = LexerRules::new(&[], &[]);
static BASH: LexerRules = LexerRules::new(
    &[
        HASH.apart(),
        DOUBLE.with_holes(&[b"$(", b"${"]),
        Delimited { open: b"$'", ..SINGLE.multiline() },
        SINGLE.raw().multiline(),
    ],
    &[(b'<', literals::shell_heredoc)],
);
static C: LexerRules = LexerRules::new(&[SLASHES, STARS, DOUBLE], &[CHARACTER, (b'"', literals::cpp_raw)]);
static C_LIKE: LexerRules = LexerRules::new(&[SLASHES, STARS, THREE_DOUBLE, THREE_SINGLE, DOUBLE, SINGLE], &[]);
static C_SHARP: LexerRules = LexerRules::new(&[SLASHES, STARS, DOUBLE], &[CHARACTER, (b'"', literals::c_sharp_raw)]);
static CSS: LexerRules = LexerRules::new(&[SLASHES.apart(), STARS, DOUBLE, SINGLE], &[]);
static GO: LexerRules = LexerRules::new(&[SLASHES, STARS, DOUBLE, BACKTICK.raw()], &[CHARACTER]);
static HASH_LIKE: LexerRules = LexerRules::new(&[HASH.apart(), DOUBLE, SINGLE], &[]);
static INI: LexerRules = LexerRules::new(&[HASH.apart(), Delimited::comment(b";", b"").apart()], &[]);
static JAVA: LexerRules = LexerRules::new(&[SLASHES, STARS, THREE_DOUBLE, DOUBLE], &[CHARACTER]);
static JSON: LexerRules = LexerRules::new(&[SLASHES, STARS, DOUBLE], &[]);
static KOTLIN: LexerRules = LexerRules::new(&[SLASHES, NESTED_STARS, THREE_DOUBLE.raw(), DOUBLE], &[CHARACTER]);
static LUA: LexerRules =
    LexerRules::new(&[DASHES, DOUBLE, SINGLE], &[(b'-', literals::lua_long), (b'[', literals::lua_long)]);
static MARKUP: LexerRules = LexerRules::new(
    &[
        Delimited::comment(b"<!--", b"-->"),
        Delimited { close: b"]]>", ..Delimited::string(b"<![CDATA[").raw().multiline() },
    ],
    &[],
);
static PHP: LexerRules = LexerRules::new(
    &[SLASHES, STARS, HASH, DOUBLE.multiline(), SINGLE.multiline()],
    &[HEREDOC, (b'#', literals::php_attribute), (b'?', literals::php_markup)],
);
static PYTHON: LexerRules = LexerRules::new(&[HASH, THREE_DOUBLE, THREE_SINGLE, DOUBLE, SINGLE], &[]);
static RUBY: LexerRules = LexerRules::new(
    &[HASH, Delimited::comment(b"=begin", b"=end").apart(), DOUBLE.with_holes(&[b"#{"]), SINGLE],
    &[HEREDOC, REGEX, (b'%', literals::ruby_percent), (b'_', literals::ruby_data)],
);
static RUST: LexerRules =
    LexerRules::new(&[SLASHES, NESTED_STARS, DOUBLE.multiline()], &[CHARACTER, (b'"', literals::rust_raw)]);
static SCRIPT: LexerRules = LexerRules::new(
    &[SLASHES, STARS, DOUBLE, SINGLE, BACKTICK.with_holes(&[b"${"])],
    &[REGEX, (b'\'', literals::apostrophe)],
);
static SQL: LexerRules = LexerRules::new(
    &[DASHES, STARS, DOUBLE.raw(), SINGLE.raw().multiline(), Delimited::string(b"$$").raw().multiline()],
    &[],
);
static SWIFT: LexerRules = LexerRules::new(&[SLASHES, NESTED_STARS, THREE_DOUBLE, DOUBLE], &[]);
static TOML: LexerRules = LexerRules::new(&[HASH, THREE_DOUBLE, THREE_SINGLE.raw(), DOUBLE, SINGLE.raw()], &[]);
static YAML: LexerRules = LexerRules::new(&[HASH.apart(), DOUBLE, SINGLE.raw()], &[(b'\'', literals::apostrophe)]);

impl Language {
    pub(super) fn rules(self) -> &'static LexerRules {
        match self {
            Self::Plain | Self::Markdown | Self::Rst => &NONE,
            Self::Bash => &BASH,
            Self::C | Self::Cpp => &C,
            Self::CLike => &C_LIKE,
            Self::CSharp => &C_SHARP,
            Self::Css => &CSS,
            Self::Go => &GO,
            Self::HashLike | Self::Dockerfile | Self::Makefile => &HASH_LIKE,
            Self::Html | Self::Xml => &MARKUP,
            Self::Ini => &INI,
            Self::Java => &JAVA,
            Self::JavaScript | Self::TypeScript | Self::Tsx => &SCRIPT,
            Self::Json | Self::Jsonc => &JSON,
            Self::Kotlin => &KOTLIN,
            Self::Lua => &LUA,
            Self::Php => &PHP,
            Self::Python => &PYTHON,
            Self::Ruby => &RUBY,
            Self::Rust => &RUST,
            Self::Sql => &SQL,
            Self::Swift => &SWIFT,
            Self::Toml => &TOML,
            Self::Yaml => &YAML,
        }
    }
}
