//! Markdown with `key: value` lines between two `---` lines at its top: rules, modes and skills.
//!
//! Each value is YAML by itself, or else its plain text, since real files say `filePattern: **/*` and
//! `description: Use it for: tests`.

use std::collections::BTreeMap;

use serde_json::Value;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {problem}")]
pub struct Malformed {
    pub line: usize,
    pub problem: String,
}

#[derive(Debug)]
pub struct FrontMatter<'a> {
    fields: Vec<FrontMatterField<'a>>,
    /// What follows it.
    pub body: &'a str,
}

#[derive(Debug)]
struct FrontMatterField<'a> {
    key: &'a str,
    line: usize,
    /// All after the colon, with the lines that continue it.
    value: String,
}

impl<'a> FrontMatter<'a> {
    /// A text without front matter is all body.
    pub fn parse(text: &'a str) -> Result<Self, Malformed> {
        let mut lines = text.split_inclusive('\n').zip(1..).skip_while(|(line, _)| line.trim().is_empty());
        let Some((_, opening)) = lines.next().filter(|(line, _)| line.trim_end() == "---") else {
            return Ok(Self { fields: Vec::new(), body: text.trim() });
        };
        let header: Vec<_> = lines.clone().take_while(|(line, _)| line.trim_end() != "---").collect();
        if lines.nth(header.len()).is_none() {
            return Err(Malformed { line: opening, problem: "no `---` line closes the front matter".into() });
        }
        let body = &text[text.len() - lines.map(|(line, _)| line.len()).sum::<usize>()..];
        // Claude writes examples into a description without indenting them.
        let has_examples = header.iter().any(|(line, _)| line.contains("<example>"));
        let mut fields: Vec<FrontMatterField> = Vec::new();
        for (text, line) in header {
            match (key_and_value(text), fields.last_mut()) {
                (Some((key, value)), _) => fields.push(FrontMatterField { key, line, value: value.into() }),
                (None, Some(field)) if has_examples || text.starts_with([' ', '\t', '-', ']', '#', '\r', '\n']) => {
                    field.value += text;
                }
                (None, None) if text.trim().is_empty() || text.starts_with('#') => {}
                (None, _) => return Err(Malformed { line, problem: "expected `key: value`".into() }),
            }
        }
        Ok(Self { fields, body: body.trim() })
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.fields.iter().map(|field| field.key)
    }

    /// A problem at the key's last line, or at the top if the key is missing.
    pub fn fault(&self, key: &str, problem: impl ToString) -> Malformed {
        let line = self.fields.iter().rfind(|field| field.key == key).map_or(1, |field| field.line);
        Malformed { line, problem: problem.to_string() }
    }

    pub fn text(&self, key: &str) -> Result<Option<String>, Malformed> {
        self.value(key)?.filter(|value| !value.is_null()).map(|value| self.scalar(key, value)).transpose()
    }

    /// As it is written, for a hint such as `[file] [reason]`, which is no YAML.
    pub fn raw(&self, key: &str) -> Option<&str> {
        self.fields.iter().find(|field| field.key == key).map(|field| field.value.trim().trim_matches(['"', '\'']))
    }

    /// A YAML list, or one text with commas outside its brackets.
    pub fn list(&self, key: &str) -> Result<Option<Vec<String>>, Malformed> {
        match self.value(key)? {
            None => Ok(None),
            Some(Value::Null) => Ok(Some(Vec::new())),
            Some(Value::Array(items)) => items.into_iter().map(|item| self.scalar(key, item).map(Some)).collect(),
            Some(value) => Ok(Some(split_at_commas(&self.scalar(key, value)?))),
        }
    }

    fn scalar(&self, key: &str, value: Value) -> Result<String, Malformed> {
        match value {
            Value::String(text) => Ok(text.trim().into()),
            Value::Bool(_) | Value::Number(_) => Ok(value.to_string()),
            _ => Err(self.fault(key, format_args!("`{key}` must be text"))),
        }
    }

    fn value(&self, key: &str) -> Result<Option<Value>, Malformed> {
        let mut fields = self.fields.iter().filter(|field| field.key == key);
        let Some(field) = fields.next() else { return Ok(None) };
        if fields.next().is_some() {
            return Err(self.fault(key, format_args!("`{key}` is given twice")));
        }
        let plain = field.value.trim();
        // Else a mode named `on` or `no` would be a boolean.
        let options = serde_saphyr::options! { strict_booleans: true };
        match serde_saphyr::from_str_with_options::<BTreeMap<String, Value>>(&format!("value:{}", field.value), options)
        {
            Ok(mut parsed) if parsed.len() == 1 => Ok(parsed.remove("value")),
            _ if !plain.starts_with(['"', '\'', '[', '{', '|', '>', '-']) => Ok(Some(plain.into())),
            _ => {
                Err(self
                    .fault(key, format_args!("the value of `{key}` is not valid YAML: check its quotes and brackets")))
            }
        }
    }
}

fn key_and_value(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.split_once(':')?;
    let is_key =
        key.starts_with(char::is_alphabetic) && key.chars().all(|it| it.is_alphanumeric() || "-_".contains(it));
    (is_key && value.starts_with(char::is_whitespace)).then_some((key, value))
}

fn split_at_commas(text: &str) -> Vec<String> {
    let mut depth = 0;
    let parts = text.split(|character| {
        depth += i32::from("({[".contains(character)) - i32::from(")}]".contains(character));
        character == ',' && depth <= 0
    });
    parts.map(str::trim).filter(|part| !part.is_empty()).map(String::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list(header: &str) -> Result<Vec<String>, usize> {
        let text = format!("---\n{header}\n---\nbody\n");
        FrontMatter::parse(&text).and_then(|it| it.list("a")).map(Option::unwrap).map_err(|fault| fault.line)
    }

    #[test]
    fn values_are_read_as_people_write_them() {
        for header in ["a: x, y", "a: [x, 'y'] # two", "a:\n  - x\n  - y", "a:\n- x\n- y\nb: 1", "a: >\n  x,\n  y"] {
            assert_eq!(list(header).unwrap(), ["x", "y"], "{header}");
        }
        assert_eq!(list("a: **/*.{c,h}, *.py").unwrap(), ["**/*.{c,h}", "*.py"]);
        assert_eq!(list("a: Use for: tests").unwrap(), ["Use for: tests"]);
        assert_eq!(list("b: Such as\n<example>\nuser: hi\nuser: ho\n</example>\na: x").unwrap(), ["x"]);
    }

    #[test]
    fn a_fault_has_its_line() {
        assert_eq!(["b: 1\na: [x", "a: x\nwords", "a: x\n\na: y", "a: {b: c}"].map(list), [3, 3, 4, 2].map(Err));
        assert_eq!(FrontMatter::parse("\n---\na: x\n").unwrap_err().line, 2);
    }
}
