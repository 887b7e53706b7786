//! Content that overwrites a file is the whole file.

use bstr::ByteSlice;
use foldhash::HashSet;

use super::names::{is_assigned, is_used};
use crate::patch::Action;
use crate::plan::verify::site::Site;
use crate::plan::verify::source::{SourceLine, SourceText};
use crate::plan::verify::{EditKind, Flaw, Objection};
use crate::syntax::{BlockKind, Definition, DefinitionKind, Language, first_word, is_among, words};

pub fn check(site: &Site<'_>) -> Option<Objection> {
    if site.edit.kind != EditKind::WholeFile || site.language.is_prose() {
        return None;
    }
    let (old_first, first) = (site.before.code(site.old.clone()).next()?, site.after.code(site.new.clone()).next()?);
    if first.depth() > old_first.depth() && site.after.is_code(first) {
        return Some(site.object(Flaw::StartsIndented, first.rows()));
    }
    let [old_package, package] =
        [site.before, site.after].map(|source| source.all().find(|line| names_package(source, *line)));
    if let (Some(lost), None) = (old_package, package) {
        return Some(site.object(Flaw::DropsLine(lost.shown()), first.rows()));
    }
    dropped_definition(site)
}

fn names_package(source: &SourceText<'_>, line: SourceLine<'_>) -> bool {
    match source.language {
        Language::Go | Language::Java | Language::Kotlin => line.text.starts_with(b"package "),
        Language::Php => line.text.starts_with(b"<?php"),
        Language::Dockerfile => first_word(line.text).eq_ignore_ascii_case(b"from"),
        _ => false,
    }
}

fn is_import(line: SourceLine<'_>) -> bool {
    let text = line.trimmed.strip_prefix(b"#").unwrap_or(line.trimmed);
    is_among(first_word(text), "import from use using include require require_relative require_once source")
        || text.starts_with(b". ")
        || text.contains_str("require(")
}

fn dropped_definition(site: &Site<'_>) -> Option<Objection> {
    let mut dropped: HashSet<&[u8]> = site.removed().filter_map(|line| callable_name(site.before, line)).collect();
    let imports: Vec<_> = site.after.all().filter(|line| is_import(*line)).collect();
    if imports.is_empty() {
        dropped.extend(site.removed().flat_map(|line| imported_names(site.language, line)));
    }
    // A new import may bring in any name, where imports do not list them.
    let lists_names = site.language.is_script() || matches!(site.language, Language::Python | Language::Rust);
    let brings_any = |line: &SourceLine<'_>| (!lists_names || line.trimmed.contains(&b'*')) && !site.before.has(*line);
    if dropped.is_empty() || imports.iter().any(brings_any) {
        return None;
    }
    let mut uses = Vec::new();
    let mut import_end = 0;
    for line in site.after.code(site.new.clone()).filter(|line| site.after.is_code(*line)) {
        if is_import(line) {
            import_end = site.after.block(line).map_or(line.row + 1, |block| block.end);
        }
        let code = site.after.masked(line);
        let own = site.after.definition(line).filter(|_| callable_name(site.after, line).is_some());
        for name in Vec::from_iter(words(&code).filter_map(|word| dropped.get(word).copied())) {
            if line.row < import_end || own.is_some_and(|own| own.name == name) || is_assigned(&code, name) {
                dropped.remove(name);
            } else if is_used(&code, name) {
                uses.push((name, line));
            }
        }
    }
    if !lists_names && !uses.is_empty() {
        for name in names_in_other_edits(site) {
            dropped.remove(name);
        }
    }
    let (name, line) = uses.into_iter().find(|(name, _)| dropped.contains(name))?;
    Some(site.object(Flaw::DropsDefinition(name.to_str_lossy().into()), line.rows()))
}

/// What the rest of the patch defines. In Go, Java or C a name may move to another file and need no import.
fn names_in_other_edits<'a>(site: &Site<'a>) -> impl Iterator<Item = &'a [u8]> {
    let others = site.patch.edits().filter(|(number, ..)| *number != site.edit.number);
    let contents = others.filter_map(|(.., edit)| match &edit.action {
        Action::Lines(edit) => Some(&edit.content),
        Action::Create { content, .. } | Action::Recreate { content } | Action::CodeBlock { content, .. } => {
            Some(content)
        }
        _ => None,
    });
    let lines = contents.flat_map(|content| &content.lines);
    lines.filter_map(|line| Some(Definition::on(site.language, line.as_bytes())?.name))
}

/// The name of a function, a type, or a constant of the top level.
fn callable_name<'a>(source: &SourceText<'a>, line: SourceLine<'a>) -> Option<&'a [u8]> {
    let Definition { kind, name } = source.definition(line)?;
    let is_declared = match kind {
        DefinitionKind::Constant => line.depth() == 0,
        // What ends in a bracket and opens no block is a call.
        DefinitionKind::Function => {
            !line.trimmed.ends_with(b")") && !line.trimmed.ends_with(b",")
                || source.block(line).is_some_and(|block| block.kind == BlockKind::Function)
        }
        DefinitionKind::Type => true,
        DefinitionKind::Key | DefinitionKind::Section => false,
    };
    (is_declared && source.is_code(line)).then_some(name)
}

/// The names of `import a`, `from a import b, c` and `import { b } from "a"`.
fn imported_names<'a>(language: Language, line: SourceLine<'a>) -> impl Iterator<Item = &'a [u8]> {
    let is_bare = line.text.starts_with(b"import \"") || line.text.starts_with(b"import '");
    let lists_names = (language.is_script() || language == Language::Python) && is_import(line) && !is_bare;
    let names = words(line.text).skip_while(|&word| word != b"import").skip(1).take_while(|&word| word != b"from");
    names.filter(move |name| lists_names && !is_among(name, "as type"))
}
