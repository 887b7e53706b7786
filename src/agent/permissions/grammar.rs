//! Reading words off the grammar's tree as bash would, and noticing where the two disagree.

use tree_sitter::Node;

use super::command::Word;

pub(super) fn children(node: Node) -> Vec<Node> {
    node.children(&mut node.walk()).collect()
}

fn field<'a>(node: Node<'a>, name: &str) -> Vec<Node<'a>> {
    node.children_by_field_name(name, &mut node.walk()).collect()
}

/// The grammar takes the words after a redirection for more of its targets. Bash gives them to the command.
pub(super) fn words(command: Node, text: &str) -> Vec<Word> {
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
pub(super) fn has_stray_words(statement: Node) -> bool {
    let mut last = statement.child_by_field_name("body");
    while let Some(node) = last.filter(|node| matches!(node.kind(), "list" | "pipeline" | "negated_command")) {
        last = children(node).pop();
    }
    last.is_none_or(|node| node.kind() != "command") && !words_after(field(statement, "redirect")).is_empty()
}

pub(super) fn literal(node: Node, text: &str) -> Word {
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
pub(super) fn is_harmless_redirect(redirect: Node, text: &str) -> bool {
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
pub(super) fn hides_command(text: &str) -> bool {
    let plain = text.replace("\\\\", "").replace("\\\n", "").replace("\\`", "_").replace("\\$", "_");
    plain.contains('`') || plain.contains("$(")
}

/// Whether bash would cut the text into other words or lines than the grammar did. The grammar skips more
/// kinds of blanks, lets a command run on over some line ends, and sees comments inside words.
pub(super) fn is_split_otherwise(root: Node, text: &str) -> bool {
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
