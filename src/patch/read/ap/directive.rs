//! The grammar of one line of AP.

use nom::bytes::complete::take_while1;
use nom::character::complete::{char, digit1, space0};
use nom::combinator::{all_consuming, map_opt, opt, recognize, rest, verify};
use nom::multi::separated_list1;
use nom::sequence::preceded;
use nom::{IResult, Parser};

use crate::patch::Verb;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Keyword {
    Header,
    File,
    Action(FileOperation),
    Field(Field),
    Chat(ChatDirective),
    End,
}

/// The directives that speak of the conversation, and not of a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ChatDirective {
    Amend,
    Read,
    Grep,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileOperation {
    Lines(Verb),
    ReplaceAll,
    Move,
    Create,
    Recreate,
    Rename,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Field {
    Anchor,
    Snippet,
    Tail,
    Content,
    ScopeEnd,
    LeadingBlankLines,
    TrailingBlankLines,
    To,
    After,
    Before,
}

impl Field {
    /// Whether lines of a file stand below it.
    pub fn takes_text(self) -> bool {
        matches!(self, Self::Anchor | Self::Snippet | Self::Tail | Self::Content | Self::After | Self::Before)
    }
}

const KEYWORDS: &[(&str, Keyword)] = &[
    ("snippet", Keyword::Field(Field::Snippet)),
    ("content", Keyword::Field(Field::Content)),
    ("REPLACE", Keyword::Action(FileOperation::Lines(Verb::Replace))),
    ("anchor", Keyword::Field(Field::Anchor)),
    ("FILE", Keyword::File),
    ("INSERT_AFTER", Keyword::Action(FileOperation::Lines(Verb::InsertAfter))),
    ("INSERT_BEFORE", Keyword::Action(FileOperation::Lines(Verb::InsertBefore))),
    ("DELETE", Keyword::Action(FileOperation::Lines(Verb::Delete))),
    ("CREATE", Keyword::Action(FileOperation::Create)),
    ("CREATE_FILE", Keyword::Action(FileOperation::Create)),
    ("RECREATE", Keyword::Action(FileOperation::Recreate)),
    ("RENAME", Keyword::Action(FileOperation::Rename)),
    ("REPLACE_ALL", Keyword::Action(FileOperation::ReplaceAll)),
    ("MOVE", Keyword::Action(FileOperation::Move)),
    ("to", Keyword::Field(Field::To)),
    ("after", Keyword::Field(Field::After)),
    ("before", Keyword::Field(Field::Before)),
    ("snippet_tail", Keyword::Field(Field::Tail)),
    ("start_snippet", Keyword::Field(Field::Snippet)),
    ("end_snippet", Keyword::Field(Field::Tail)),
    ("scope_end", Keyword::Field(Field::ScopeEnd)),
    ("include_leading_blank_lines", Keyword::Field(Field::LeadingBlankLines)),
    ("include_trailing_blank_lines", Keyword::Field(Field::TrailingBlankLines)),
    ("AP", Keyword::Header),
    ("END", Keyword::End),
    ("AMEND", Keyword::Chat(ChatDirective::Amend)),
    ("READ", Keyword::Chat(ChatDirective::Read)),
    ("GREP", Keyword::Chat(ChatDirective::Grep)),
];

/// A directive's line, after the ID.
#[derive(Debug, Clone, Copy)]
pub struct Directive<'a> {
    pub keyword: Keyword,
    pub argument: &'a str,
    /// No other letter case, and no colon.
    pub well_spelled: bool,
}

type Parsed<'a, T> = IResult<&'a str, T, ()>;

fn keyword(input: &str) -> Parsed<'_, (Keyword, bool)> {
    let word = take_while1(|letter: char| letter.is_ascii_alphabetic() || letter == '_');
    map_opt(word, |word: &str| {
        let (name, keyword) = KEYWORDS.iter().find(|(name, _)| name.eq_ignore_ascii_case(word))?;
        Some((*keyword, *name == word))
    })
    .parse(input)
}

fn version(input: &str) -> Parsed<'_, &str> {
    all_consuming(preceded(opt(char('v')), recognize(separated_list1(char('.'), digit1)))).parse(input)
}

impl<'a> Directive<'a> {
    /// A well-spelled keyword with nothing after it, as nearly all directives are.
    #[inline]
    pub fn bare(text: &str) -> Option<Self> {
        let &(_, keyword) = KEYWORDS.iter().find(|&&(name, keyword)| name == text && keyword != Keyword::Header)?;
        Some(Self { keyword, argument: "", well_spelled: true })
    }

    pub fn parse(text: &'a str) -> Option<Self> {
        let colon = opt(preceded(space0, char(':')));
        let parts = verify((keyword, colon, rest), |(_, colon, rest): &(_, Option<char>, &str)| {
            colon.is_some() || rest.is_empty() || rest.starts_with(char::is_whitespace)
        })
        .parse(text);
        let (_, ((keyword, exact), colon, argument)) = parts.ok()?;
        let mut argument = argument.trim();
        if keyword == Keyword::Header {
            argument = version(argument).ok()?.1;
        }
        Some(Self { keyword, argument, well_spelled: exact && colon.is_none() })
    }
}

/// The word that a line starts with, if it could be an ID, and what follows the blanks after it.
#[inline]
pub fn split_id(line: &str) -> Option<(&str, &str)> {
    let length =
        line.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.')).count();
    let (word, gap) = line.split_at(length);
    let gap = gap.strip_prefix(':').filter(|gap| gap.starts_with([' ', '\t'])).unwrap_or(gap);
    let rest = gap.trim_start_matches([' ', '\t', '\u{a0}']);
    (!word.is_empty() && rest.len() < gap.len()).then_some((word, rest))
}

/// A line that is a known directive, under whatever ID.
pub fn with_any_id(line: &str) -> Option<(&str, Directive<'_>)> {
    let (id, rest) = split_id(line)?;
    Some((id, Directive::parse(rest)?))
}

pub fn is_standard_id(id: &str) -> bool {
    id.len() == 8 && id.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Our guide gives an ID of eight equal digits.
pub fn is_guide_id(id: &str) -> bool {
    is_standard_id(id) && id.bytes().all(|digit| digit == id.as_bytes()[0])
}

/// A well-spelled directive, other than a header, under a word that can only be an ID.
pub fn with_coined_id(line: &str) -> Option<(&str, Directive<'_>)> {
    let is_coined = |id: &str| is_standard_id(id) || id.len() >= 6 && id.contains(|it: char| it.is_ascii_digit());
    with_any_id(line).filter(|(id, it)| is_coined(id) && it.well_spelled && it.keyword != Keyword::Header)
}

/// Whether `other` is `id` with a character or two mistyped. Plain words never are: `updated` is
/// text in a patch whose ID is `update`.
pub fn has_drifted(id: &str, other: &str) -> bool {
    let coined = |word: &str| is_standard_id(word) || word.contains(|letter: char| !letter.is_ascii_alphabetic());
    (6..=64).contains(&id.len())
        && id.len().abs_diff(other.len()) <= 2
        && coined(other)
        && (id.eq_ignore_ascii_case(other) || strsim::osa_distance(id, other) <= 2)
}
