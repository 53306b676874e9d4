//! The difference between two scenes, as a list of paths and new values. Paths name items by id where they have one.

use super::Scene;
use super::format::ROOT;
use crate::schema::{Field, Kind};
use serde_json::Value;

/// A list of changes to a scene, each a path and its new value.
pub type Changes = Vec<(String, Value)>;

/// The changes that turn `before` into `after`.
pub fn between(before: &Scene, after: &Scene) -> Changes {
    let mut changes = Vec::new();
    compare(ROOT.kind, before.document(), after.document(), "", &mut changes);
    changes
}

/// Whether two values mean the same, however their numbers are written and their keys ordered.
pub fn same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) => a.as_f64().map(f64::to_bits) == b.as_f64().map(f64::to_bits),
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b)),
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| same(a, b)))
        }
        _ => a == b,
    }
}

fn compare(kind: Kind, before: &Value, after: &Value, path: &str, changes: &mut Changes) {
    if same(before, after) {
        return;
    }
    let inner = |name: &str| if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") };
    let mut fields = |fields: &mut dyn Iterator<Item = &Field>| {
        for field in fields {
            let default = field.default.map_or(Value::Null, |default| default());
            let [before, after] = [before, after].map(|record| record.get(field.key).unwrap_or(&default));
            compare(field.kind, before, after, &inner(field.key), changes);
        }
    };
    match (kind.of(before), before, after) {
        (Kind::Record(record), Value::Object(_), Value::Object(_)) => fields(&mut record.fields.iter()),
        (Kind::Family(family), ..) if before["type"] == after["type"] => {
            fields(&mut family.record(before).into_iter().chain([family.common]).flat_map(|record| record.fields));
        }
        (Kind::Tuple(item, _) | Kind::List(item), Value::Array(old), Value::Array(new))
            // A link has a short form for the whole list of compared runs.
            if path != "compare.runs" && old.iter().map(|item| &item["id"]).eq(new.iter().map(|item| &item["id"])) =>
        {
            for (index, (before, after)) in old.iter().zip(new).enumerate() {
                let axis = matches!(kind.without_optional(), Kind::Tuple(Kind::Number, 3)).then(|| ["x", "y", "z"][index]);
                let name = before["id"].as_str().or(axis).map_or_else(|| index.to_string(), str::to_owned);
                compare(*item, before, after, &inner(&name), changes);
            }
        }
        _ => changes.push((path.into(), after.clone())),
    }
}
