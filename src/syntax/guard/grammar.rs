//! The errors that a tree-sitter grammar finds.

use std::ops::ControlFlow;

use bstr::ByteSlice;
use tree_sitter::{Node, ParseOptions, ParseState, Parser};

use super::ParseFault;
use crate::syntax::Language;
use crate::syntax::lexer::lines;
use crate::syntax::words::{first_word, is_among};

/// Parsing more than this would take seconds.
const LARGEST_TEXT: usize = 4 << 20;
/// The parser reports after each hundred steps. Valid code takes a few steps for each byte at most.
const BYTES_PER_REPORT: usize = 16;
const SPARE_REPORTS: usize = 500;
const MOST_FAULTS: usize = 10_000;

fn of(language: Language) -> Option<tree_sitter::Language> {
    let grammar = match language {
        Language::Bash => tree_sitter_bash::LANGUAGE,
        Language::C => tree_sitter_c::LANGUAGE,
        Language::Cpp => tree_sitter_cpp::LANGUAGE,
        Language::CSharp => tree_sitter_c_sharp::LANGUAGE,
        Language::Go => tree_sitter_go::LANGUAGE,
        Language::Java => tree_sitter_java::LANGUAGE,
        Language::JavaScript => tree_sitter_javascript::LANGUAGE,
        Language::Python => tree_sitter_python::LANGUAGE,
        Language::Rust => tree_sitter_rust::LANGUAGE,
        Language::Tsx => tree_sitter_typescript::LANGUAGE_TSX,
        Language::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
        Language::Yaml => tree_sitter_yaml::LANGUAGE,
        _ => return None,
    };
    Some(grammar.into())
}

/// A scanner saves its state in 1024 bytes, and these three abort the process when it does not fit.
fn overflows_scanner(language: Language, text: &[u8]) -> bool {
    let deepest = |marks: &[u8]| lines(text).map(|line| line.iter().take_while(|it| marks.contains(it)).count()).max();
    match language {
        // YAML's also counts rows in 16 bits.
        Language::Yaml => deepest(b" \t-?:") > Some(120) || lines(text).count() >= i16::MAX as usize,
        Language::Python => deepest(b" \t") > Some(250),
        Language::Bash => {
            let tags =
                text.find_iter("<<").map(|at| text[at..].iter().take(1000).take_while(|&&it| it != b'\n').count());
            tags.map(|length| length + 8).sum::<usize>() > 1000
        }
        _ => false,
    }
}

/// The faults in the order of the text, or `None` if finding them is too much work.
pub fn faults(language: Language, text: &[u8]) -> Option<Vec<ParseFault>> {
    if text.len() > LARGEST_TEXT || overflows_scanner(language, text) {
        return None;
    }
    let mut parser = Parser::new();
    parser.set_language(&of(language)?).expect("the grammars are built for this version of tree-sitter");
    let mut reports = 0..SPARE_REPORTS + text.len() / BYTES_PER_REPORT;
    let mut on_report = |_: &ParseState| reports.next().map_or(ControlFlow::Break(()), |_| ControlFlow::Continue(()));
    let options = ParseOptions::new().progress_callback(&mut on_report);
    let tree = parser.parse_with_options(&mut |at, _| text.get(at..).unwrap_or_default(), None, Some(options))?;

    let (mut faults, mut cursor) = (Vec::new(), tree.walk());
    let mut pending = vec![(tree.root_node(), 0, !language.has_macros())];
    while let Some((node, parent, is_judged)) = pending.pop().filter(|_| faults.len() < MOST_FAULTS) {
        let inner: Vec<_> = node.children(&mut cursor).filter(Node::has_error).collect();
        if node.is_error() || node.has_error() && inner.is_empty() {
            faults.push(fault(node, parent, is_judged, text));
        } else {
            let is_judged = match node.kind() {
                "compound_statement" => is_judged || is_body_of_function(node, text),
                "macro_definition" | "token_tree" => false,
                _ => is_judged,
            };
            pending.extend(inner.into_iter().rev().map(|child| (child, node.kind_id(), is_judged)));
        }
    }
    if faults.is_empty() && matches!(language, Language::JavaScript | Language::Tsx) {
        faults.extend(mismatched_tags(tree.root_node(), text));
    }
    Some(faults)
}

/// The grammars of JSX let any closing tag end an element.
fn mismatched_tags(root: Node, text: &[u8]) -> impl Iterator<Item = ParseFault> {
    let name = move |tag: Node| tag.child_by_field_name("name").map_or(&[][..], |name| &text[name.byte_range()]);
    text.find_iter("</").take(MOST_FAULTS).filter_map(move |at| {
        let closing =
            root.named_descendant_for_byte_range(at, at + 2).filter(|it| it.kind() == "jsx_closing_element")?;
        let element = closing.parent()?;
        let opening = element.child_by_field_name("open_tag").filter(|&opening| name(opening) != name(closing))?;
        let (row, shape) = (opening.start_position().row, (closing.kind_id(), element.kind_id()));
        let problem = format!("`<{}>` is closed by `</{}>`", name(opening).as_bstr(), name(closing).as_bstr());
        Some(ParseFault { row, rows: row..row + 1, shape, is_judged: true, problem })
    })
}

/// The grammar of C++ also takes `class EXPORT Name { … }` for a function.
fn is_body_of_function(body: Node, text: &[u8]) -> bool {
    let header = &text[body.parent().map_or(0, |parent| parent.start_byte())..body.start_byte()];
    header.contains(&b')') && !lines(header).any(|line| is_among(first_word(line.trim_ascii()), "class namespace"))
}

fn fault(node: Node, parent: u16, is_judged: bool, text: &[u8]) -> ParseFault {
    let rows = node.start_position().row..node.end_position().row + 1;
    // An error holds the finished nodes that came before it, and then the tokens that led nowhere.
    let loose = node.children(&mut node.walk()).find(|child| child.child_count() == 0 && !child.is_extra());
    let token = loose.unwrap_or(node);
    let excerpt: String = text[token.start_byte()..].chars().take_while(|&it| it != '\n').take(40).collect();
    let problem = match node.kind() {
        kind if node.is_missing() && node.is_named() => format!("something is missing ({})", kind.replace('_', " ")),
        kind if node.is_missing() => format!("a `{kind}` is missing"),
        _ => format!("the code does not parse at `{}`", excerpt.trim()),
    };
    ParseFault { row: token.start_position().row, rows, shape: (token.kind_id(), parent), is_judged, problem }
}
