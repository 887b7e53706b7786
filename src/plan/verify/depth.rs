//! Content lands at its own depth.

use bstr::ByteSlice;

use super::site::{REACH, Site};
use super::source::SourceLine;
use super::{EditKind, Flaw, Objection};
use crate::syntax::{self, BlockKind, DefinitionKind, Language, Role, first_word, is_among, is_word_byte, words};

/// How far up the header of a block is looked for.
const LONGEST_BLOCK: usize = 2000;

pub fn check(site: &Site<'_>) -> Option<Objection> {
    above_first_line(site).or_else(|| match site.language {
        _ if site.edit.kind == EditKind::WholeFile => None,
        Language::Python => site.added().find_map(|line| stray_method(site, line)),
        language if language.is_indented() || language.is_prose() => None,
        Language::Ini | Language::Toml | Language::Dockerfile | Language::Sql => None,
        _ => inside_block(site).or_else(|| outside_block(site)).or_else(|| member_at_top(site)),
    })
}

fn above_first_line(site: &Site<'_>) -> Option<Objection> {
    let first = site.added().next()?;
    if site.old.end == 0 {
        let top = site.before.lines(0..1).next().filter(|top| heads_the_file(site.language, top.text));
        if let Some(top) = top.filter(|top| !(first.text.starts_with(b"#!") && top.text.starts_with(b"<?php"))) {
            return Some(site.object(Flaw::AboveFirstLine(top.shown()), first.rows()));
        }
    }
    let is_file_docstring = |line: SourceLine<'_>| {
        site.language == Language::Python && site.above.is_none() && syntax::starts_docstring(line.text)
    };
    let comes_first =
        |below: &SourceLine<'_>| precedes_all_code(site.language, below.text) || is_file_docstring(*below);
    let below = site.below.filter(|below| site.is_insert() && comes_first(below))?;
    let is_preamble = |line: &SourceLine<'_>| {
        precedes_all_code(site.language, line.text) || matches!(line.text[0], b'"' | b'\'' | b'@' | b'#')
    };
    let code = site.after.code(site.new.clone()).find(|line| !is_preamble(line) && site.after.is_code(*line))?;
    site.after.is_code(below).then(|| site.object(Flaw::AboveFirstLine(below.shown()), code.row..below.row + 1))
}

/// Whether the line works only as the very first.
fn heads_the_file(language: Language, line: &[u8]) -> bool {
    match language {
        _ if line.starts_with(b"#!") => !line.starts_with(b"#!["),
        Language::Markdown => line == b"---",
        Language::Dockerfile => line.starts_with(b"# syntax="),
        Language::Css => line.starts_with(b"@charset"),
        _ => line.starts_with(b"<?php") || line.starts_with(b"<?xml"),
    }
}

/// Whether only comments may stand above the line.
fn precedes_all_code(language: Language, line: &[u8]) -> bool {
    match language {
        Language::Go | Language::Java | Language::Kotlin => line.starts_with(b"package "),
        Language::Python => line.starts_with(b"from __future__ "),
        Language::Rust => line.starts_with(b"#!["),
        Language::Php => line.starts_with(b"declare(strict_types"),
        _ => language.is_script() && matches!(line, [b'"' | b'\'', b'u', b's', b'e', b' ', ..]),
    }
}

/// A block that is written as the sibling of another, and stands above that one's closer.
fn inside_block(site: &Site<'_>) -> Option<Objection> {
    let below = site.below?;
    let mut previous = site.after.code(site.new.start.saturating_sub(REACH)..site.new.start).next_back()?;
    let header = site.after.code(site.new.clone()).find(|&line| {
        let above = std::mem::replace(&mut previous, line);
        let is_still_open = below.depth() > line.depth() || below.depth() == line.depth() && below.closes();
        let steps_out = above.depth() > line.depth() && !line.closes();
        is_still_open && steps_out && !site.alters_one_like(line) && is_sibling_block(site, line)
    })?;
    let is_added = site.added().any(|line| line.row == header.row);
    (is_added && site.after.is_code(header) && site.after.is_code(below))
        .then(|| site.object(Flaw::InsideBlock(header.shown()), header.rows()))
}

/// Whether a whole declaration starts on the line, or a block that starts as the one around it does.
fn is_sibling_block(site: &Site<'_>, line: SourceLine<'_>) -> bool {
    let mut upward = site.after.code(line.row.saturating_sub(LONGEST_BLOCK)..line.row).rev();
    let is_header = |outer: &SourceLine<'_>| outer.trimmed[0] != b'#' && !Role::of(outer.trimmed).is_branch();
    let Some(outer) = upward.find(|outer| outer.depth() <= line.depth() && is_header(outer)) else { return false };
    let block = site.after.block(line);
    if block.is_some_and(|block| block.end > site.new.end) {
        return false;
    }
    let content: Vec<&[u8]> = (line.row..site.new.end).map(|row| site.after.rows.line(row)).collect();
    let starts_alike = site.language == Language::Css || first_word(outer.trimmed) == first_word(line.trimmed);
    let is_like_outer =
        outer.depth() == line.depth() && starts_alike && block.is_some_and(|it| it.kind == BlockKind::Data);
    // The block around it may be long, so it is read last.
    (is_like_outer || syntax::declaration(site.language, &content).is_some())
        && site.after.block(outer).is_some_and(|around| around.end > site.new.end)
}

/// An insert that is deeper than the closer above it, or a method with nothing around it.
fn outside_block(site: &Site<'_>) -> Option<Objection> {
    let first = site.after.code(site.new.clone()).next().filter(|first| site.is_insert() && first.depth() > 0)?;
    let is_shallower = |line: SourceLine<'_>| line.depth() < first.depth();
    if !site.above.is_none_or(is_shallower) || !site.below.is_none_or(is_shallower) {
        return None;
    }
    let starts_statement = is_word_byte(first.trimmed[0]) || b"@#[<".contains(&first.trimmed[0]);
    let follows_closer = site.above.is_some_and(|above| {
        let code = site.after.masked(above);
        above.closes() && words(&code).count() <= 1 && !matches!(code[..], [.., b'{' | b'(' | b'[' | b':' | b','])
    });
    let is_function = site.after.definition(first).is_some_and(|it| it.kind == DefinitionKind::Function);
    let is_at_top = site.above.is_none_or(|above| above.depth() == 0 && above.trimmed.ends_with(b";"));
    (starts_statement && (follows_closer || is_function && is_at_top) && site.after.is_code(first))
        .then(|| site.object(Flaw::OutsideBlock(first.shown()), first.rows()))
}

/// A function in column 0 that only a class can have: `private void run()`, or Rust's `fn run(&self)`.
fn member_at_top(site: &Site<'_>) -> Option<Objection> {
    site.above.filter(|above| site.is_insert() && above.text == b"}")?;
    let first = site.after.code(site.new.clone()).find(|line| site.after.decorator_end(*line).is_none())?;
    let is_member = match site.language {
        Language::Java | Language::CSharp | Language::Php => {
            is_among(first_word(first.text), "public protected private")
        }
        Language::Rust => ["(self", "(&self", "(&mut self"].iter().any(|own| first.text.contains_str(own)),
        _ => false,
    };
    let is_function = site.after.definition(first).is_some_and(|it| it.kind == DefinitionKind::Function);
    let is_record = words(first.text).any(|word| word == b"record");
    (is_member && is_function && !is_record && site.after.is_code(first))
        .then(|| site.object(Flaw::OutsideBlock(first.shown()), first.rows()))
}

/// A Python function that nothing can call: a method outside a class, or the last statement of another function.
fn stray_method(site: &Site<'_>, line: SourceLine<'_>) -> Option<Objection> {
    let is_def = |line: SourceLine<'_>| line.trimmed.starts_with(b"def ") || line.trimmed.starts_with(b"async def ");
    let name = Some(line).filter(|&line| is_def(line)).and_then(|line| site.after.definition(line))?.name;
    let is_method = |line: SourceLine<'_>| syntax::is_method(&[line.text]);
    let takes_self = is_method(line);
    let is_changed = |old: SourceLine<'_>| is_def(old) && old.depth() == line.depth();
    if !takes_self && line.depth() == 0 || site.removed().any(is_changed) {
        return None;
    }
    // Beside another method it is at home, and the class's header may be far away.
    let mut nearby = site.after.code(line.row.saturating_sub(REACH)..line.row);
    let sibling = nearby.rfind(|above| above.depth() <= line.depth()).filter(|above| above.depth() == line.depth());
    if sibling.is_some_and(|sibling| is_def(sibling) && is_method(sibling)) {
        return None;
    }
    let mut margin = line.depth();
    let upward =
        site.after.code(if margin > 0 { line.row.saturating_sub(LONGEST_BLOCK)..line.row } else { 0..0 }).rev();
    let mut outer = upward.filter(|above| {
        let is_outer = above.depth() < margin && !above.closes() && site.after.is_code(*above);
        margin = if is_outer { above.depth() } else { margin };
        is_outer
    });
    let owner = outer.find(|above| above.depth() == 0 || is_def(*above) || above.trimmed.starts_with(b"class "));
    let is_at_home = |owner: SourceLine<'_>| owner.trimmed.starts_with(b"class ") || site.new.contains(&owner.row);
    if owner.map_or(line.depth() > 0, is_at_home) {
        return None;
    }
    let decorators = site.after.lines(syntax::decorators_above(site.language, site.after.rows, line.row));
    let is_registered =
        decorators.clone().any(|it| !matches!(it.trimmed, b"@property" | b"@staticmethod" | b"@classmethod"));
    let scope =
        owner.and_then(|owner| site.after.block(owner)).map_or(0..site.after.rows.count(), |it| it.body..it.end);
    let is_named = |other: SourceLine<'_>| {
        let is_use = |at: usize| !other.trimmed[..at].ends_with(b".");
        other.row != line.row
            && words(other.trimmed).any(|word| word == name)
            && other.trimmed.find_iter(name).any(is_use)
    };
    let is_in_function = owner.is_some_and(is_def);
    let follows_class = || site.after.code(0..line.row).any(|above| above.text.starts_with(b"class "));
    let is_stray = is_in_function || takes_self && follows_class();
    let flaw = if is_in_function { Flaw::InsideBlock } else { Flaw::OutsideBlock };
    (is_stray && !is_registered && site.after.is_code(line) && !site.after.code(scope).any(is_named))
        .then(|| site.object(flaw(line.shown()), line.rows()))
}
