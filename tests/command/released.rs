//! What was saved with a release opens whole in every later one. Nothing under tests/released/ is ever changed.

use crate::support::*;
use serde_json::Value;
use std::fs;

fn of_each_release(file: &str) -> Vec<String> {
    let folders = fs::read_dir("tests/released").unwrap().map(|entry| entry.unwrap().path());
    folders.map(|folder| fs::read_to_string(folder.join(file)).unwrap()).collect()
}

/// Whether all that was there still is. There may be more keys.
fn holds(now: &Value, then: &Value) -> bool {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => {
            then.iter().all(|(key, then)| now.get(key).is_some_and(|now| holds(now, then)))
        }
        (Value::Array(now), Value::Array(then)) => {
            now.len() == then.len() && now.iter().zip(then).all(|(now, then)| holds(now, then))
        }
        _ => now
            .as_f64()
            .zip(then.as_f64())
            .map_or(now == then, |(now, then)| (now - then).abs() <= 1e-9 * (1.0 + then.abs())),
    }
}

/// Takes away the parts of a gallery scene that a later release may mend.
fn forget_presentation(value: &mut Value) {
    const MENDABLE: [&str; 7] = ["title", "description", "answer", "look", "view", "plots", "controls"];
    match value {
        Value::Object(members) => {
            members.retain(|key, _| !MENDABLE.contains(&key.as_str()));
            members.values_mut().for_each(forget_presentation);
        }
        Value::Array(items) => items.iter_mut().for_each(forget_presentation),
        _ => {}
    }
}

#[test]
fn scenes_and_links_open_as_they_did() {
    for line in of_each_release("opened.jsonl").concat().lines() {
        let mut then: Value = serde_json::from_str(line).unwrap();
        let input = then["input"].as_str().unwrap().to_owned();
        if input.contains("#scene=") {
            forget_presentation(&mut then);
        }
        for (key, arguments) in [("scene", "convert"), ("start", "run --time 0"), ("end", "run")] {
            if let Some(then) = then.get(key) {
                let Outcome { out, messages, .. } = kinelab(&format!("{arguments} {input}"), "");
                assert!(holds(&serde_json::from_str(&out).expect(&messages), then), "{key} of {input} is now {out}");
                assert!(!messages.contains("is not known, and is ignored"), "{messages}");
            }
        }
        assert_eq!(kinelab(&format!("run --time 0.2 {input}"), "").status, 0);
    }
}

/// A place in a JSON Schema.
#[derive(Clone, Copy)]
struct Shape<'a> {
    schema: &'a Value,
    own: &'a Value,
}

impl<'a> Shape<'a> {
    fn at(self, own: &'a Value) -> Self {
        Self { own, ..self }
    }

    fn alternatives(self) -> Vec<Self> {
        let own = self.own["$ref"].as_str().map_or(self.own, |path| self.schema.pointer(&path[1..]).unwrap());
        let choices = own["oneOf"].as_array().or(own["anyOf"].as_array());
        choices
            .map_or(vec![self.at(own)], |choices| choices.iter().flat_map(|own| self.at(own).alternatives()).collect())
    }

    /// The path of something that `then` allowed and this does not, or whose default has changed.
    fn lost_since(self, then: Self) -> Option<String> {
        let lost = |then: Self| {
            self.alternatives()
                .iter()
                .map(|now| now.narrowed(then))
                .max_by_key(|lost| lost.as_ref().map_or(usize::MAX, String::len))?
        };
        then.alternatives()
            .into_iter()
            .find_map(lost)
            .or((!holds(&self.own["default"], &then.own["default"])).then(|| " default".into()))
    }

    fn narrowed(self, then: Self) -> Option<String> {
        let items =
            |value: &Value| value.as_array().cloned().unwrap_or(value.as_str().map(Value::from).into_iter().collect());
        let is_among = |some: &Value, all: &Value| items(some).iter().all(|item| items(all).contains(item));
        let kept = |(key, old): (&String, &Value)| match (key.as_str(), &self.own[key]) {
            ("type" | "enum" | "const", new) => is_among(old, new),
            ("required", new) => is_among(new, old),
            ("minimum" | "minItems", new) => new.as_f64() <= old.as_f64(),
            ("maximum" | "maxItems" | "maxLength", new) => new.is_null() || new.as_f64() >= old.as_f64(),
            _ => true,
        };
        let properties = then.own["properties"].as_object().into_iter().flatten();
        let properties = properties.map(|(key, old)| (key.as_str(), &self.own["properties"][key], old));
        let mut inner = properties.chain(then.own.get("items").map(|old| ("0", &self.own["items"], old)));
        let own = then.own.as_object()?.iter().find(|&member| !kept(member)).map(|(key, _)| format!(" {key}"));
        own.or_else(|| {
            inner.find_map(|(key, new, old)| Some(format!(".{key}{}", self.at(new).lost_since(then.at(old))?)))
        })
    }
}

#[test]
fn format_keeps_every_key_choice_range_and_default() {
    let lost = |now: &str, then: &str| {
        let [now, then] = [now, then].map(|text| serde_json::from_str::<Value>(text).unwrap());
        Shape { schema: &now, own: &now }.lost_since(Shape { schema: &then, own: &then })
    };
    let now = printed("schema");
    for then in of_each_release("schema.json") {
        assert_eq!(lost(&now, &then), None);
        for (from, to) in
            [("\"smoothing\"", "\"width\""), ("\"wendland\",", "\"other\","), ("0.05", "0.06"), (": 2.5,", ": 2.4,")]
        {
            assert!(lost(&now.replace(from, to), &then).is_some(), "the check misses {from}");
        }
    }
}
