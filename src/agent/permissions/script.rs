//! The simple commands in a shell script, as far as they can be known without running it.

use std::fmt;

use tree_sitter::{Node, Parser};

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

/// Programs that run their arguments.
const RUNNERS: &[&str] = &[
    "builtin", "busybox", "chroot", "command", "coproc", "doas", "env", "exec", "flock", "ionice", "nice", "nohup",
    "parallel", "setsid", "stdbuf", "strace", "sudo", "taskset", "time", "timeout", "watch", "xargs",
];

/// One argument. It is unknown if the shell expands it, and may then be any number of arguments.
pub type Word = Option<String>;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Simple(pub Vec<Word>);

#[derive(Debug, Default)]
pub struct Script {
    pub commands: Vec<Simple>,
    /// It does more than run those: it sets variables, defines functions or redirects to files.
    pub does_more: bool,
}

impl Script {
    pub fn parse(text: &str) -> Self {
        let mut script = Self::default();
        script.read(text, 0);
        script
    }

    /// Notes a part that could run anything.
    fn unknown(&mut self) {
        self.does_more = true;
        self.commands.push(Simple(vec![None]));
    }

    fn read(&mut self, text: &str, depth: usize) {
        let mut parser = Parser::new();
        let is_fit = text.len() <= MAX_BYTES && depth <= MAX_DEPTH;
        let is_ready = is_fit && parser.set_language(&tree_sitter_bash::LANGUAGE.into()).is_ok();
        let Some(tree) = is_ready.then(|| parser.parse(text, None)).flatten() else { return self.unknown() };
        if tree.root_node().has_error() || is_split_otherwise(tree.root_node(), text) {
            self.unknown();
        }
        let mut waiting = vec![tree.root_node()];
        while let Some(node) = waiting.pop() {
            self.visit(node, text, depth);
            waiting.extend(children(node).into_iter().rev().filter(Node::is_named));
        }
    }

    fn visit(&mut self, node: Node, text: &str, depth: usize) {
        let source = &text[node.byte_range()];
        match node.kind() {
            "command" => self.add(Simple(words(node, text)), depth),
            "declaration_command" | "unset_command" => {
                self.does_more = true;
                self.commands.push(Simple(children(node).into_iter().map(|part| literal(part, text)).collect()));
            }
            // Bash expands a file name after `>&` twice.
            "file_redirect" if source.contains(">&") && source.contains(['$', '`']) => self.unknown(),
            "redirected_statement" if has_stray_words(node) => self.unknown(),
            "file_redirect" => self.does_more |= !is_harmless_redirect(node, text),
            // The grammar and bash disagree on what backquotes hold once they are nested or stand side by side.
            "command_substitution"
                if source.starts_with('`') && source.matches(['`', '\\', '#', '\'', '"']).count() > 2 =>
            {
                self.unknown();
            }
            "command_substitution" => self.does_more |= source.starts_with("$(("),
            "heredoc_redirect" => {
                let is_quoted =
                    |part: &Node| part.kind() == "heredoc_start" && text[part.byte_range()].starts_with(['\'', '"']);
                self.does_more = true;
                if !children(node).iter().any(is_quoted) && hides_command(source) {
                    self.unknown();
                }
            }
            "word" | "string_content" | "regex" | "extglob_pattern" if hides_command(source) => self.unknown(),
            "word" | "string_content" | "comment" => {}
            "compound_statement" => self.does_more |= !source.starts_with('{'),
            kind => self.does_more |= !PLAIN.contains(&kind),
        }
    }

    /// Adds a command, and those of a script that it hands to a shell.
    fn add(&mut self, command: Simple, depth: usize) {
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
            for script in scripts {
                match script {
                    Some(script) if self.commands.len() < MAX_BYTES => self.read(&script, depth + 1),
                    _ => self.unknown(),
                }
            }
        }
        self.commands.push(command);
    }
}

impl Simple {
    /// Whether its arguments name another command to run.
    pub fn is_runner(&self) -> bool {
        let is_exec = |word: &Word| matches!(word.as_deref(), None | Some("-exec" | "-execdir" | "-ok" | "-okdir"));
        match self.0.first().and_then(Option::as_deref).map(base_name) {
            Some("find") => self.0.iter().any(is_exec),
            program => program.is_some_and(|program| RUNNERS.contains(&program)),
        }
    }

    /// The command, and for a runner every tail of it, since any argument may be where the other one starts.
    pub fn runs(&self) -> impl Iterator<Item = &[Word]> {
        let starts = if self.is_runner() { self.0.len() } else { self.0.len().min(1) };
        (0..starts).map(|start| &self.0[start..])
    }

    /// The command in one spelling, if all its words are known.
    pub fn spelling(&self) -> Option<String> {
        self.0.iter().all(Option::is_some).then(|| self.to_string())
    }
}

impl fmt::Display for Simple {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spelled = |word: &Word| word.as_deref().and_then(|word| Some(shlex::try_quote(word).ok()?.into_owned()));
        let words: Vec<_> = self.0.iter().map(|word| spelled(word).unwrap_or("…".into())).collect();
        formatter.write_str(&words.join(" "))
    }
}

pub fn base_name(program: &str) -> &str {
    program.rsplit('/').next().unwrap_or(program)
}

fn children(node: Node) -> Vec<Node> {
    node.children(&mut node.walk()).collect()
}

fn field<'a>(node: Node<'a>, name: &str) -> Vec<Node<'a>> {
    node.children_by_field_name(name, &mut node.walk()).collect()
}

/// The grammar takes the words after a redirection for more of its targets. Bash gives them to the command.
fn words(command: Node, text: &str) -> Vec<Word> {
    let mut parts = [field(command, "name"), field(command, "argument")].concat();
    let mut redirects = field(command, "redirect");
    let mut last = command;
    while let Some(parent) = last.parent() {
        match parent.kind() {
            "redirected_statement" => redirects.extend(field(parent, "redirect")),
            "list" | "pipeline" | "negated_command" if parent.end_byte() == last.end_byte() => {}
            _ => break,
        }
        last = parent;
    }
    parts.extend(words_after(redirects));
    parts.sort_by_key(Node::start_byte);
    // It also cuts some words in two, such as those with a backslash after a quote.
    let word = |pieces: &[Node]| pieces.iter().map(|piece| literal(*piece, text)).collect();
    parts.chunk_by(|left, right| left.end_byte() == right.start_byte()).map(word).collect()
}

fn words_after(mut redirects: Vec<Node>) -> Vec<Node> {
    let mut words = Vec::new();
    while let Some(redirect) = redirects.pop() {
        let closes = children(redirect).iter().any(|part| part.kind().ends_with("&-"));
        words.extend(field(redirect, "destination").into_iter().skip(usize::from(!closes)));
        words.extend(field(redirect, "argument"));
        redirects.extend(field(redirect, "redirect"));
    }
    words
}

/// Whether words follow a redirection that has no command, so that they are the command.
fn has_stray_words(statement: Node) -> bool {
    let mut last = statement.child_by_field_name("body");
    while let Some(node) = last.filter(|node| matches!(node.kind(), "list" | "pipeline" | "negated_command")) {
        last = children(node).pop();
    }
    last.is_none_or(|node| node.kind() != "command") && !words_after(field(statement, "redirect")).is_empty()
}

fn literal(node: Node, text: &str) -> Word {
    let source = &text[node.byte_range()];
    let is_fixed = |part: &Node| match part.kind() {
        "word" | "number" => !text[part.byte_range()].contains(['*', '?', '[', '$', '`']),
        "string" => children(*part).iter().all(|inner| matches!(inner.kind(), "\"" | "string_content")),
        kind => matches!(kind, "raw_string" | "variable_name") || kind == &text[part.byte_range()] && kind != "$",
    };
    let whole = if node.kind() == "command_name" { node.child(0)? } else { node };
    let parts = if whole.kind() == "concatenation" { children(whole) } else { vec![whole] };
    let has_braces =
        parts.iter().any(|part| part.kind() == "word" && text[part.byte_range()].contains('{')) && source != "{}";
    if has_braces || source.starts_with('~') || !parts.iter().all(is_fixed) {
        return None;
    }
    <[String; 1]>::try_from(shlex::split(source)?).ok().map(|[word]| word)
}

/// One that joins or drops streams, or reads a plain file.
fn is_harmless_redirect(redirect: Node, text: &str) -> bool {
    let operator = children(redirect).into_iter().find(|part| !part.is_named()).map(|part| part.kind());
    let Some(target) = field(redirect, "destination").first().and_then(|target| literal(*target, text)) else {
        return false;
    };
    match operator {
        Some(">&" | "<&") => target.parse::<u8>().is_ok(),
        Some("<") => target == "/dev/null" || !target.starts_with("/dev/"),
        _ => target == "/dev/null",
    }
}

/// Whether text that the grammar takes for plain holds a substitution.
fn hides_command(text: &str) -> bool {
    let plain = text.replace("\\\\", "").replace("\\\n", "").replace("\\`", "_").replace("\\$", "_");
    plain.contains('`') || plain.contains("$(")
}

/// Whether bash would cut the text into other words or lines than the grammar did. The grammar skips more
/// kinds of blanks, lets a command run on over some line ends, and sees comments inside words.
fn is_split_otherwise(root: Node, text: &str) -> bool {
    let mut waiting = vec![root];
    while let Some(node) = waiting.pop() {
        let (before, source) = (&text[..node.start_byte()], &text[node.byte_range()]);
        let is_odd = match node.kind() {
            "comment" => !before.is_empty() && !before.ends_with([' ', '\t', '\n']) || before.ends_with("\\ "),
            "word" | "simple_expansion" => source.replace("\\\\", "").replace("\\ ", "").contains(char::is_whitespace),
            "``" => true,
            _ => false,
        };
        let parts = children(node);
        if is_odd || has_odd_gap(node, &parts, text) {
            return true;
        }
        waiting.extend(parts);
    }
    false
}

fn has_odd_gap(node: Node, parts: &[Node], text: &str) -> bool {
    let range = if node.parent().is_none() { 0..text.len() } else { node.byte_range() };
    if parts.is_empty() && node.parent().is_some() || matches!(node.kind(), "string" | "heredoc_body") {
        return false;
    }
    let is_one_line = matches!(
        node.kind(),
        "command"
            | "command_name"
            | "concatenation"
            | "redirected_statement"
            | "file_redirect"
            | "herestring_redirect"
            | "declaration_command"
            | "unset_command"
            | "variable_assignment"
            | "variable_assignments"
    );
    let starts = [range.start].into_iter().chain(parts.iter().map(Node::end_byte));
    let ends = parts.iter().map(Node::start_byte).chain([range.end]);
    starts.zip(ends).any(|(start, end)| {
        let gap = text.get(start..end).unwrap_or("?");
        let joined = if is_one_line { gap.replace(" \\\n", " ") } else { gap.replace(" \\\n", " ").replace('\n', " ") };
        joined.contains(|blank| blank != ' ' && blank != '\t')
    })
}
