//! The JSON Schema of a tool's arguments, from their type.

use rmcp::schemars::generate::SchemaSettings;
use rmcp::schemars::transform::RecursiveTransform;
use rmcp::schemars::{JsonSchema, Schema};
use serde_json::Value;

/// Every request pays for a schema, and these say all that a model needs. Every provider takes them, too.
const KEYWORDS: [&str; 5] = ["type", "properties", "required", "items", "enum"];

pub fn of<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    let generator = settings.with_transform(RecursiveTransform(simplify)).into_generator();
    generator.into_root_schema_for::<T>().into()
}

fn simplify(schema: &mut Schema) {
    let Some(keywords) = schema.as_object_mut() else { return };
    keywords.retain(|keyword, _| KEYWORDS.contains(&keyword.as_str()));
    // An `Option` is `["integer", "null"]`. Not being required says the same.
    if let Some(first) = keywords.get("type").and_then(|types| types.get(0)).cloned() {
        keywords.insert("type".into(), first);
    }
}

#[cfg(test)]
mod tests {
    use rmcp::schemars;
    use serde_json::json;

    use super::*;

    #[test]
    #[expect(dead_code, reason = "only their schemas are made")]
    fn a_schema_holds_only_names_types_and_choices() {
        /// A comment.
        #[derive(JsonSchema)]
        struct Outer {
            title: String,
            count: Option<u32>,
            inner: Vec<Inner>,
        }
        #[derive(JsonSchema)]
        enum Inner {
            A,
            B,
        }
        let inner = json!({"type": "array", "items": {"type": "string", "enum": ["A", "B"]}});
        let properties = json!({"title": {"type": "string"}, "count": {"type": "integer"}, "inner": inner});
        assert_eq!(of::<Outer>(), json!({"type": "object", "properties": properties, "required": ["title", "inner"]}));
    }
}
