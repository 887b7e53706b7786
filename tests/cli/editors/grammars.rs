//! Each grammar, run by its real engine, against our reader.

use std::collections::BTreeSet;
use std::fs;

use ap::internals::config::Config;
use ap::internals::model::{Client, Message, Model, ModelChoice, Request, Stop};
use ap::internals::patch::{self, Format};
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};
use regex::Regex;

use super::source;
use crate::support::{Project, Run};

const SAMPLE: &str = include_str!("../../../grammar/samples/every-directive.ap");

/// The samples and fixtures, but for what the grammars do not know: slips, margins and drafts in reasoning.
fn patches() -> Vec<String> {
    let mut texts = vec![SAMPLE.replace('\n', "\r\n")];
    let mut folders = ignore::WalkBuilder::new(source("grammar/samples"));
    for path in folders.add(source("fixtures")).build().flatten().map(ignore::DirEntry::into_path) {
        match path.extension().and_then(|it| it.to_str()) {
            Some("ap") => texts.push(fs::read_to_string(path).unwrap()),
            Some("toml") => {
                let table: toml::Table = toml::from_str(&fs::read_to_string(path).unwrap()).unwrap();
                let cases = table.get("case").and_then(|it| it.as_array()).into_iter().flatten();
                texts.extend(cases.filter_map(|case| case["patch"].as_str().map(String::from)));
            }
            _ => {}
        }
    }
    texts.retain(|text| {
        let patch = patch::read(text, None);
        let is_flush = |span: &patch::Span| text[..span.start].chars().next_back().is_none_or(|it| it == '\n');
        let is_clean = patch.format == Format::Ap && patch.faults.is_empty() && patch.slips.is_empty();
        is_clean && !text.contains("<think>") && patch.directives.iter().all(is_flush)
    });
    texts
}

fn assert_agrees(directive_rows: impl Fn(&str) -> BTreeSet<usize>) {
    let differs = |text: &String| {
        let row = |span: &patch::Span| text[..span.start].matches('\n').count();
        directive_rows(text) != patch::read(text, None).directives.iter().map(row).collect()
    };
    let patches = patches();
    let differing: Vec<_> = patches.iter().filter(|text| differs(text)).collect();
    println!("{} of {} patches differ", differing.len(), patches.len());
    assert!(differing.is_empty(), "{differing:#?}");
}

/// The rows of an engine's report that match.
fn rows_with(report: &str, pattern: &str) -> BTreeSet<usize> {
    let pattern = Regex::new(pattern).unwrap();
    report.lines().enumerate().filter(|(_, line)| pattern.is_match(line)).map(|(row, _)| row).collect()
}

/// What a report on the sample says about the line that starts so.
fn about<'a>(report: &'a str, start: &str) -> &'a str {
    report.lines().zip(SAMPLE.lines()).find(|(_, line)| line.starts_with(start)).unwrap().0
}

#[test]
fn every_grammar_names_every_directive() {
    let patch = patch::read(SAMPLE, None);
    assert_eq!(patch.faults, []);
    let keywords: BTreeSet<_> =
        patch.directives.iter().flat_map(|span| SAMPLE[span.clone()].split(' ').nth(1)).collect();
    assert_eq!(keywords.len(), 28);
    for path in ["ap.ebnf", "textmate/ap.tmLanguage.json", "vim/syntax/ap.vim", "tree-sitter/src/scanner.c"] {
        let grammar = fs::read_to_string(source("grammar").join(path)).unwrap();
        let words: BTreeSet<_> = grammar.split(|it: char| !it.is_alphabetic() && it != '_').collect();
        assert_eq!(keywords.difference(&words).next(), None, "{path}");
    }
}

#[test]
#[ignore = "needs editors/check"]
fn textmate() {
    let scopes = |text: &str| {
        let node = Project::new(&[("a.ap", text)]);
        let run = Run::of(node.program("node").arg(source("editors/test/textmate.mjs")).arg("a.ap"), None);
        run.expect(0).stdout
    };
    assert_agrees(|text| rows_with(&scopes(text), r"keyword\.\S+\.ap\b"));
    let report = scopes(SAMPLE);
    assert!(about(&report, "return 0").contains("keyword.control.flow.python"));
    assert!(about(&report, "fn added").contains("keyword.other.fn.rust"));
    assert!(about(&report, "import os").contains("comment.block.ap"));
}

#[test]
#[ignore = "needs editors/check"]
fn vim_and_neovim() {
    for editor in ["vim", "nvim"] {
        let groups = |text: &str| {
            let project = Project::new(&[("a.ap", text)]);
            let mut vim = project.program(editor);
            vim.env("GRAMMAR", source("grammar/vim")).args(["-Nes", "-u", "NONE", "-i", "NONE"]);
            vim.args(["--cmd", "set fileformats=unix,dos runtimepath^=$GRAMMAR | filetype plugin on | syntax on"]);
            Run::of(vim.args(["a.ap", "-S"]).arg(source("editors/test/groups.vim")), None).expect(0);
            project.read("groups.txt")
        };
        assert_agrees(|text| rows_with(&groups(text), r"ap(Header|\w+Line|Field|QuotedAction|QuotedField)"));
        let report = groups(SAMPLE);
        assert!(about(&report, "return 0").starts_with("fold2") && about(&report, "return 0").contains("python"));
        assert!(about(&report, "src/main.rs").starts_with("fold1"));
        assert!(about(&report, "import os").contains("apDisabled"));
    }
}

#[test]
#[ignore = "needs editors/check"]
fn tree_sitter() {
    let project = Project::new(&[]);
    let run = |arguments: &[&str], text: &str| {
        project.write("a.ap", text);
        let mut command = project.program("tree-sitter");
        command.current_dir(source("grammar/tree-sitter")).args(arguments).arg(project.path("a.ap"));
        Run::of(&mut command, None).expect(0).stdout
    };
    let keyword = Regex::new(r"\(keyword \[(\d+),").unwrap();
    assert_agrees(|text| keyword.captures_iter(&run(&["parse"], text)).map(|row| row[1].parse().unwrap()).collect());
    for query in ["highlights", "injections", "folds"] {
        assert!(run(&["query", &format!("queries/{query}.scm")], SAMPLE).contains("capture:"), "{query}");
    }
    // A half-typed patch has no error node, which would make the run fail.
    for end in (0..SAMPLE.len()).step_by(41).filter(|&end| SAMPLE.is_char_boundary(end)) {
        run(&["parse"], &SAMPLE[..end]);
    }
}

const GBNF: &str = include_str!("../../../grammar/ap.gbnf");

/// No rule of the GBNF calls itself, so each is a regular expression.
fn gbnf_as_regex(rule: &str) -> String {
    let mut rules = GBNF.lines().filter_map(|line| line.split_once("::="));
    let (_, body) = rules.find(|(name, _)| name.trim() == rule).unwrap();
    let piece = Regex::new(r#""(?<text>[^"]*)"|\[(?:\\.|[^\]])*\]|(?<rule>[a-z]+)|\S"#).unwrap();
    let pieces = piece.captures_iter(body).map(|piece| match (piece.name("text"), piece.name("rule")) {
        (Some(text), _) => format!("(?:{})", regex::escape(&text.as_str().replace("\\n", "\n"))),
        (_, Some(rule)) => format!("(?:{})", gbnf_as_regex(rule.as_str())),
        _ if &piece[0] == "*" => "{0,3}".into(),
        _ if &piece[0] == "+" => "{1,3}".into(),
        _ => piece[0].into(),
    });
    pieces.collect()
}

#[test]
fn all_that_the_gbnf_allows_is_a_clean_patch() {
    let config = ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() };
    let texts = proptest::string::string_regex(&gbnf_as_regex("root")).unwrap();
    let verdict = TestRunner::new(ProptestConfig { failure_persistence: None, ..config }).run(&texts, |text| {
        let patch = patch::read(&text, None);
        prop_assert!(patch.faults.is_empty() && patch.slips.is_empty(), "{:?} {:?}", patch.faults, patch.slips);
        Ok(())
    });
    verdict.unwrap();
}

#[test]
#[cfg(unix)]
fn the_agent_sends_the_gbnf_only_where_it_wants_a_patch() {
    use crate::model_server::{Answer, Server};
    for (mode, grammar) in [("code", Some(GBNF)), ("ask", None)] {
        let (project, server) = (crate::agent::project(), Server::new([Answer::text("Done.")]));
        project.write(".ap/config.toml", "[models.compatible]\ngrammar = true");
        crate::agent::agent(&project, &server, &["--mode", mode, "hi"]).expect(0);
        let body = &server.requests()[0].body;
        assert_eq!((body["grammar"].as_str(), body.get("tools")), (grammar, None));
    }
}

#[test]
#[ignore = "needs a llama.cpp server at AP_TEST_LLAMA"]
fn llama_cpp() {
    let base_url = Some(std::env::var("AP_TEST_LLAMA").unwrap());
    let settings = "[models.compatible]\ngrammar = true\nmax-output = 150\nbody = { temperature = 0 }";
    let config = Config { user: toml::from_str(settings).unwrap(), ..Config::default() };
    let model = Model::resolve(ModelChoice { name: "compatible/any".into(), base_url }, &config).unwrap();
    // The version is wrong, so a model that is free to copy the example fails.
    let example = crate::support::patch("@ FILE\nhello.py\n@ REPLACE\n@ snippet\nhello\n@ content\nbye");
    let example = example.replace("1a2b3c4d", "ffffffff").replace("3.2", "3.9");
    let messages = [Message::user(format!("Repeat this text:\n\n{example}"))];
    let request = Request { system: "", messages: &messages, tools: &[], wants_patch: true, cache_key: "" };
    let reply = Client::new(model).unwrap().send(&request, &|| false, &mut |_| {}).unwrap();
    let patch = patch::read(&reply.text, None);
    assert_eq!((reply.stop, &patch.faults[..], &patch.slips[..]), (Stop::Done, &[][..], &[][..]), "{}", reply.text);
}
