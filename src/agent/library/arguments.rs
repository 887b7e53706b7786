//! The placeholders for the words that follow `/NAME`.

use std::sync::LazyLock;

use regex::{Captures, Regex};

static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$(?:ARGUMENTS\[([0-9]+)\]|(ARGUMENTS)|([0-9]+)\b|(\w+))").expect("it is valid"));

#[derive(Debug, Default)]
pub struct Parameters {
    /// Those that `$name` stands for, in order.
    pub names: Vec<String>,
    /// Whether `$1` is a placeholder. In a skill that declares no arguments it is more likely part of a script.
    pub are_numbered: bool,
}

impl Parameters {
    /// The text with the arguments in their places, or after it if one of them has no place.
    ///
    /// Claude Code first counted from `$1` and now counts from `$0`, so a text counts from 0 only if it has a `$0`.
    pub fn fill(&self, text: &str, arguments: &str) -> String {
        let words = shlex::split(arguments).filter(|_| !arguments.contains(['#', '\\']));
        let words = words.unwrap_or_else(|| arguments.split_whitespace().map(String::from).collect());
        let first = usize::from(!PLACEHOLDER.captures_iter(text).any(|found| &found[0] == "$0"));
        let mut is_placed = vec![false; words.len()];
        let filled = PLACEHOLDER.replace_all(text, |found: &Captures| {
            if found.get(2).is_some() {
                is_placed.fill(true);
                return arguments.to_owned();
            }
            let number = |group: usize| found.get(group)?.as_str().parse::<usize>().ok();
            let numbered = number(3).filter(|_| self.are_numbered).and_then(|number| number.checked_sub(first));
            let named = self.names.iter().position(|name| *name == found[0][1..]);
            match number(1).or(numbered).or(named).filter(|index| *index < words.len()) {
                Some(index) => {
                    is_placed[index] = true;
                    words[index].clone()
                }
                None => found[0].to_owned(),
            }
        });
        if is_placed.contains(&false) { format!("{filled}\n\n{arguments}") } else { filled.into() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_take_their_places_and_none_is_lost() {
        let parameters = Parameters { names: vec!["issue".into()], are_numbered: true };
        for (text, arguments, filled) in [
            ("Fix $ARGUMENTS.", "it's $1", "Fix it's $1."),
            ("$2, $1", "a 'b c'", "b c, a"),
            ("$1, $0", "a b", "b, a"),
            ("$ARGUMENTS[1] $issue $HOME $100", "#7 b", "b #7 $HOME $100"),
            ("Only $1", "a b", "Only a\n\na b"),
            ("Plain", "", "Plain"),
        ] {
            assert_eq!(parameters.fill(text, arguments), filled);
        }
        assert_eq!(Parameters::default().fill("awk '{print $1}'", "a"), "awk '{print $1}'\n\na");
    }
}
