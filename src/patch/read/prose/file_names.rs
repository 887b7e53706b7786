//! Which words of prose are names of files.

use super::words::{has_word, without_list_mark};

const EXTENSIONS: &str = "astro bash bat bzl c cc cfg cjs clj cmake conf cpp cs css csv cxx dart elm env erb erl ex exs go \
                          gradle graphql h hcl hh hpp hs htm html ini java jl js json jsonc jsx kt kts less lua md mdx mjs \
                          mk ml mts nim nix php pl prisma properties proto ps1 py pyi r rb rs rst sass scala scss sh sql svelte svg \
                          swift tex tf toml ts tsx txt vue xml yaml yml zig zsh";
const WHOLE_NAMES: &str = ".editorconfig .gitattributes .gitkeep .keep .nojekyll Brewfile CHANGELOG CODEOWNERS Caddyfile Containerfile Dockerfile \
                           Gemfile Jenkinsfile Justfile LICENSE Makefile Pipfile Podfile Procfile README Rakefile \
                           Vagrantfile dockerfile go.mod justfile makefile py.typed";
const PRODUCTS: &str = "D3.js Express.js Nest.js Next.js Node.js Nuxt.js React.js Three.js Vue.js";

/// The path that a line consists of, apart from Markdown, a label, a comment opener or a tag.
pub fn alone(line: &str) -> Option<&str> {
    let mut text = line.trim();
    for (opener, closer) in [("<!--", "-->"), ("/*", "*/"), ("<path>", "</path>"), ("<file>", "</file>")] {
        text = text.strip_prefix(opener).and_then(|text| text.strip_suffix(closer)).unwrap_or(text);
    }
    let text = without_list_mark(text.trim_start_matches(['#', ' '])).trim_start_matches("// ");
    let decoration = ['*', '`', '"', '\'', ' ', ':'];
    let is_label = |label: &str| {
        ["file", "filename", "path", "filepath"].contains(&&*label.trim_matches(decoration).to_lowercase())
    };
    let text = text.split_once(':').filter(|(label, _)| is_label(label)).map_or(text, |(_, path)| path);
    let path = text.trim_matches(decoration);
    let path = path
        .strip_prefix('[')
        .and_then(|link| link.split_once("]("))
        .map_or(path, |(name, _)| name.trim_matches(decoration));
    let is_path = match path.split_once(' ') {
        _ if path.contains(['`', '*', '<', '>', '"', '|', '?', ';', '=', ':']) || path.ends_with(['.', '!', ',']) => {
            false
        }
        Some((first_word, _)) => {
            let introduces = line.trim_end().ends_with(':') && !line.contains(['`', '*']);
            has_extension(path) && !introduces && !path.contains(", ") && !starts_a_sentence(first_word)
        }
        // A single word may be a heading.
        None => path.contains(['/', '.']) || path.ends_with("file") || (path == line.trim() && is_plain_name(path)),
    };
    is_path.then_some(path)
}

pub fn is_bare_path(line: &str) -> bool {
    alone(line).is_some_and(|path| path == line.trim() && file_names(path).next() == Some(path))
}

/// `LICENSE` and `configure` are names, but not `Next`, or the label of a fence that was copied as text.
fn is_plain_name(word: &str) -> bool {
    let labels =
        "bash c cpp diff go java javascript js json markdown plaintext python ruby rust sh text ts typescript yaml";
    let is_one_case = !word.contains(char::is_lowercase) || !word.contains(char::is_uppercase);
    word.contains(char::is_alphanumeric) && is_one_case && !has_word(labels, word)
}

fn starts_a_sentence(word: &str) -> bool {
    let words = "a add also and change create edit file finally first fix for here here's i i'll in let's make modify new \
                 next now replace the then this to update we";
    let is_verb = !word.contains('/') && (word.ends_with("ing") || word.ends_with("ed"));
    is_verb || !word.contains(char::is_alphanumeric) || words.split(' ').any(|known| word.eq_ignore_ascii_case(known))
}

fn has_extension(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, extension)| {
        extension.starts_with(|first: char| first.is_ascii_alphabetic())
            && extension.bytes().all(|byte| byte.is_ascii_alphanumeric())
    })
}

/// Whether a file, and hardly anything else, would be called so.
fn is_well_known(name: &str) -> bool {
    let is_setting = name.starts_with('.') && (name.ends_with("ignore") || name.ends_with("rc") && name != ".src");
    is_setting
        || has_word(WHOLE_NAMES, name)
        || name.starts_with("Dockerfile.")
        || name.starts_with(".env.")
        || name.rsplit_once('.').is_some_and(|(_, extension)| has_word(EXTENSIONS, extension))
}

/// Whether the path's last name is that of a file, and hardly of a folder.
pub fn names_a_file(path: &str) -> bool {
    is_well_known(last_name(path))
}

/// `main.rs` of `src/main.rs`, also where the path is in quotes or has backslashes.
pub fn last_name(path: &str) -> &str {
    path.trim_matches(['`', '"', '\'']).rsplit(['/', '\\']).next().unwrap_or(path)
}

/// The words of a sentence that name files. `self.name` and `e.g.` do not, so without a folder only
/// well-known names count.
pub fn file_names(sentence: &str) -> impl Iterator<Item = &str> {
    let words = sentence.split(|letter: char| letter.is_whitespace() || "`*\"'(),:;=<>".contains(letter));
    words.map(|word| word.trim_end_matches('.')).filter(|word| {
        let is_quoted = || sentence.contains(&format!("`{word}`"));
        match word.rsplit_once('/') {
            _ if word.starts_with("//") => false,
            Some((_, name)) => has_extension(name) || is_well_known(name),
            // In the midst of a sentence, "the Dockerfile" is as likely an aside.
            None if !word.contains('.') => {
                let is_set_off = || sentence.starts_with('#') || sentence.starts_with(&format!("The {word}"));
                is_well_known(word) && (is_set_off() || !sentence.contains(&format!("{word} ")))
            }
            None => is_well_known(word) && (!has_word(PRODUCTS, word) || is_quoted()),
        }
    })
}
