//! The language that a code fence's label names.

use crate::syntax::Language;

/// Whether a fence's label could be that of the file's own code.
pub fn label_fits(label: &str, path: &str) -> bool {
    let family = |language| match language {
        Language::TypeScript | Language::Tsx => Language::JavaScript,
        Language::Cpp => Language::C,
        Language::Jsonc => Language::Json,
        other => other,
    };
    match (Language::of_label(label), Language::of(path)) {
        (None, _) | (_, Language::Plain | Language::Html | Language::CLike | Language::HashLike) => true,
        (Some(stated), own) => family(stated) == family(own),
    }
}
