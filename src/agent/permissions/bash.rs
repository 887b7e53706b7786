//! Scripts as bash reads them.

use tree_sitter::{Node, Parser};

use super::command::{SimpleCommand, Word, base_name};
use super::grammar::{
    children, has_stray_words, hides_command, is_harmless_redirect, is_split_otherwise, literal, words,
};
use super::script::Script;

/// Longer scripts, and shells nested deeper, are not looked into.
const MAX_BYTES: usize = 64 << 10;
const MAX_DEPTH: usize = 4;

/// Constructs that only put commands and words together, and those whose parts are looked at one by one.
const PLAIN: &[&str] = &[
    "program",
    "list",
    "pipeline",
    "subshell",
    "negated_command",
    "if_statement",
    "elif_clause",
    "else_clause",
    "while_statement",
    "do_group",
    "redirected_statement",
    "process_substitution",
    "command_name",
    "concatenation",
    "string",
    "raw_string",
    "number",
    "simple_expansion",
    "variable_name",
    "special_variable_name",
    "file_descriptor",
    "herestring_redirect",
];

const SHELLS: &[&str] = &["sh", "bash", "dash", "zsh", "ksh", "ash", "fish"];

pub fn parse(text: &str) -> Script {
    let mut script = Script::default();
    read(&mut script, text, 0);
    script
}

fn read(script: &mut Script, text: &str, depth: usize) {
    let mut parser = Parser::new();
    let is_fit = text.len() <= MAX_BYTES && depth <= MAX_DEPTH;
    let is_ready = is_fit && parser.set_language(&tree_sitter_bash::LANGUAGE.into()).is_ok();
    let Some(tree) = is_ready.then(|| parser.parse(text, None)).flatten() else { return script.unknown() };
    if tree.root_node().has_error() || is_split_otherwise(tree.root_node(), text) {
        script.unknown();
    }
    let mut waiting = vec![tree.root_node()];
    while let Some(node) = waiting.pop() {
        visit(script, node, text, depth);
        waiting.extend(children(node).into_iter().rev().filter(Node::is_named));
    }
}

fn visit(script: &mut Script, node: Node, text: &str, depth: usize) {
    let source = &text[node.byte_range()];
    if node.kind().ends_with("_redirect") {
        script.redirects |= !matches!(source, "2>&1" | "2>/dev/null" | "2> /dev/null");
        script.feeds_input |= source.contains('<');
    }
    match node.kind() {
        "command" => add(script, SimpleCommand(words(node, text)), depth),
        "declaration_command" | "unset_command" => {
            script.does_more = true;
            script.commands.push(SimpleCommand(children(node).into_iter().map(|part| literal(part, text)).collect()));
        }
        // Bash expands a file name after `>&` twice.
        "file_redirect" if source.contains(">&") && source.contains(['$', '`']) => script.unknown(),
        "redirected_statement" if has_stray_words(node) => script.unknown(),
        "file_redirect" => script.does_more |= !is_harmless_redirect(node, text),
        // The grammar and bash disagree on what backquotes hold once they are nested or stand side by side.
        "command_substitution"
            if source.starts_with('`') && source.matches(['`', '\\', '#', '\'', '"']).count() > 2 =>
        {
            script.unknown();
        }
        "command_substitution" => script.does_more |= source.starts_with("$(("),
        "heredoc_redirect" => {
            let is_quoted =
                |part: &Node| part.kind() == "heredoc_start" && text[part.byte_range()].starts_with(['\'', '"']);
            script.does_more = true;
            if !children(node).iter().any(is_quoted) && hides_command(source) {
                script.unknown();
            }
        }
        "word" | "string_content" | "regex" | "extglob_pattern" if hides_command(source) => script.unknown(),
        "word" | "string_content" | "comment" => {}
        "compound_statement" => script.does_more |= !source.starts_with('{'),
        kind => script.does_more |= !PLAIN.contains(&kind),
    }
}

/// Adds a command, and those of a script that it hands to a shell.
fn add(script: &mut Script, command: SimpleCommand, depth: usize) {
    let runs: Vec<_> = command.runs().collect();
    for (position, run) in runs.iter().enumerate() {
        let Some((Some(program), arguments)) = run.split_first() else { continue };
        let is_option = |word: &&Word| word.as_ref().is_some_and(|word| word.starts_with(['-', '+']));
        let has_flag = |letter| {
            arguments
                .iter()
                .flatten()
                .any(|word| word.starts_with('-') && !word.starts_with("--") && word.contains(letter))
        };
        let operands: Vec<_> = arguments.iter().filter(|word| !is_option(word)).cloned().collect();
        let scripts = match base_name(program) {
            "eval" | "watch" => {
                vec![arguments.iter().cloned().collect::<Option<Vec<_>>>().map(|words| words.join(" "))]
            }
            "trap" => operands.into_iter().take(1).collect(),
            "env" if has_flag('S') => vec![None],
            shell if SHELLS.contains(&shell) && has_flag('c') => operands,
            // It reads its commands from its input.
            shell if SHELLS.contains(&shell) && (operands.is_empty() || has_flag('s')) => vec![None],
            shell if SHELLS.contains(&shell) && position == 0 && operands[0].is_none() => vec![None],
            _ => continue,
        };
        for text in scripts {
            match text {
                Some(text) if script.commands.len() < MAX_BYTES => read(script, &text, depth + 1),
                _ => script.unknown(),
            }
        }
    }
    script.commands.push(command);
}
