//! docs/swarm.schema.json, made from the configuration's types and their comments. Only tests link the generator.

use std::{env, fs};

use schemars::Schema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde_json::Value;

use super::Config;

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/swarm.schema.json");

/// TOML has no null: an optional key is left out. And a comment's line breaks are not part of its text.
fn fit_to_toml(schema: &mut Schema) {
    if let Some(Value::Array(types)) = schema.get("type").cloned() {
        schema.insert("type".into(), types.into_iter().find(|name| name != "null").unwrap_or_default());
    }
    if schema.get("default").is_some_and(Value::is_null) {
        schema.remove("default");
    }
    schema.remove("format");
    if let Some(Value::String(description)) = schema.get_mut("description") {
        *description = description.replace('\n', " ");
    }
}

#[test]
fn the_published_schema_is_current() {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    let generator = settings.with_transform(RecursiveTransform(fit_to_toml)).into_generator();
    let mut schema = generator.into_root_schema_for::<Config>();
    schema.insert("title".into(), super::PATH.into());
    if env::var_os("SWARM_WRITE_DOCS").is_some() {
        fs::write(FILE, serde_json::to_string_pretty(&schema).unwrap() + "\n").unwrap();
    }
    let published: Value = serde_json::from_str(&fs::read_to_string(FILE).unwrap()).unwrap();
    assert!(published == schema.to_value(), "docs/swarm.schema.json is out of date; run `npm run docs`");
}
