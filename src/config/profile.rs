use serde::de::Error;
use serde::{Deserialize, Deserializer};

/// A saved set of `ap context` arguments. Its paths and globs start at the project's root.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ContextProfile {
    #[serde(alias = "include")]
    pub paths: Vec<String>,
    pub exclude: Vec<String>,
    pub outline: Vec<String>,
    pub grep: Option<String>,
    #[serde(deserialize_with = "tokens")]
    pub budget: Option<usize>,
    #[serde(deserialize_with = "tokens")]
    pub split: Option<usize>,
}

/// A number of tokens, such as `8000`, `120k` or `1m`.
pub fn parse_tokens(text: &str) -> Result<usize, &'static str> {
    let text = text.to_ascii_lowercase().replace([',', '_'], "");
    let units = [("k", 1e3), ("m", 1e6), ("", 1.0)];
    let number = units.iter().find_map(|(unit, size)| Some(text.strip_suffix(unit)?.parse::<f64>().ok()? * size));
    number
        .filter(|&it| it >= 1.0)
        .map(|it| it.round() as usize)
        .ok_or("expected a number of tokens, such as 8000 or 120k")
}

fn tokens<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<usize>, D::Error> {
    let text = match toml::Value::deserialize(deserializer)? {
        toml::Value::Integer(number) => number.to_string(),
        other => other.as_str().unwrap_or_default().into(),
    };
    parse_tokens(&text).map(Some).map_err(D::Error::custom)
}
