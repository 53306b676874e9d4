use super::rewrite;
use crate::base::math::Random;
use crate::scene::changes::same;
use crate::scene::json;
use serde_json::{Value, json};

fn edited(text: &str, edit: impl FnOnce(&mut Value)) -> String {
    let before = json::parse(text).unwrap();
    let mut after = before.clone();
    edit(&mut after);
    rewrite(text, &before, &after)
}

const TEXT: &str = "// Week 3
{
\tbodies: [ // two of them
\t\t// the hook
\t\t{ id: 'hook', position: [0, 2.50, /* up */ 0] }, // fixed soon
\t\t{ id: 'bob', mass: 1e0 } // heavy
\t],
\tversion: 1,
}
";

#[test]
fn a_new_value_changes_only_its_own_characters() {
    let text = edited(TEXT, |scene| scene["bodies"][0]["position"][2] = 7.0.into());
    assert_eq!(text, TEXT.replace("/* up */ 0", "/* up */ 7"));
}

#[test]
fn new_keys_and_items_are_laid_out_as_their_neighbours_are() {
    let text = edited(TEXT, |scene| {
        scene["bodies"][0]["fixed"] = true.into();
        scene["bodies"].as_array_mut().unwrap().push(json!({ "id": "c" }));
        scene["gravity"] = json!([0, -9.81, 0]);
    });
    let expected = TEXT
        .replace("0] }", "0], \"fixed\": true }")
        .replace("1e0 } // heavy", "1e0 }, // heavy\n\t\t{ \"id\": \"c\" }")
        .replace("version: 1,", "version: 1,\n\t\"gravity\": [0, -9.81, 0],");
    assert_eq!(text, expected);
}

#[test]
fn a_deleted_item_leaves_its_comments_and_takes_none_of_its_neighbour() {
    let without = |index: usize| edited(TEXT, |scene| _ = scene["bodies"].as_array_mut().unwrap().remove(index));
    let hook = "{ id: 'hook', position: [0, 2.50, /* up */ 0] }, // fixed soon";
    assert_eq!(without(0), TEXT.replace(hook, "/* up */\n\t\t// fixed soon"));
    assert_eq!(without(1), TEXT.replace("}, // fixed", "} // fixed").replace("{ id: 'bob', mass: 1e0 } ", ""));
}

#[test]
fn small_containers_stay_tidy() {
    for (text, after, expected) in [
        ("[1, 2, 3]", json!([2, 3]), "[2, 3]"),
        ("[1, 2, 3]", json!([1, 3]), "[1, 3]"),
        ("[1, 2, 3]", json!([1, 2]), "[1, 2]"),
        ("[\n  1\n]", json!([]), "[]"),
        ("[]", json!([1, 2]), "[1, 2]"),
        ("{}", json!({ "a": 1, "b": 2 }), "{ \"a\": 1, \"b\": 2 }"),
        ("{ a: 1, b: 2 }", json!({ "b": 2 }), "{ b: 2 }"),
    ] {
        assert_eq!(edited(text, |value| *value = after), expected);
    }
}

#[test]
fn a_key_is_found_however_it_is_spelled() {
    let text = "{ '$schema': 'x', restLength: 1, damping: null }";
    let after = json!({ "rest_length": 2, "damping": 3 });
    assert_eq!(rewrite(text, &json!({ "rest_length": 1 }), &after), "{ '$schema': 'x', restLength: 2, damping: 3 }");
}

#[test]
fn a_list_that_outgrows_its_line_is_wrapped() {
    let body = |index: usize| json!({ "id": format!("body{index}"), "position": [index, 0, 0] });
    let mut text = "{\n  \"bodies\": []\n}".to_owned();
    for index in 0..5 {
        text = edited(&text, |scene| scene["bodies"].as_array_mut().unwrap().push(body(index)));
    }
    assert_eq!(text + "\n", json::pretty(&json!({ "bodies": (0..5).map(body).collect::<Value>() })));
}

/// Generates random JSON values, texts and edits.
struct Generator {
    random: Random,
    comments: usize,
}

impl Generator {
    fn below(&mut self, count: usize) -> usize {
        self.random.uniform(0.0, count as f64) as usize
    }

    fn value(&mut self, depth: usize) -> Value {
        match self.below(if depth == 0 { 2 } else { 5 }) {
            0 => self.below(4).into(),
            1 => ["a // b", "/* c", "d, ]"][self.below(3)].into(),
            2 => (0..self.below(4)).map(|_| self.value(depth - 1)).collect(),
            _ => (0..self.below(4)).map(|_| (format!("k{}", self.below(6)), self.value(depth - 1))).collect(),
        }
    }

    fn gap(&mut self) -> String {
        let mut piece = |_| match self.below(6) {
            kind @ 0..3 => {
                self.comments += 1;
                ["// <N>, ]\n", "/* <N> */", "/* <N>,\n } */"][kind].replace('N', &self.comments.to_string())
            }
            kind => ["", " ", "\n  "][kind - 3].into(),
        };
        (0..2).map(&mut piece).collect()
    }

    /// A value with comments and spaces between all its tokens.
    fn text(&mut self, value: &Value) -> String {
        let (open, close, entries): (_, _, Vec<String>) = match value {
            Value::Array(items) => ("[", "]", items.iter().map(|item| self.text(item)).collect()),
            Value::Object(members) => (
                "{",
                "}",
                members.iter().map(|(key, member)| format!("{}{key}:{}", self.gap(), self.text(member))).collect(),
            ),
            _ => return format!("{}{value}{}", self.gap(), self.gap()),
        };
        let comma = if !entries.is_empty() && self.below(2) == 0 { "," } else { "" };
        format!("{}{open}{}{comma}{}{close}{}", self.gap(), entries.join(","), self.gap(), self.gap())
    }

    fn change(&mut self, value: &mut Value) {
        let choice = self.below(8);
        let new = self.value(2);
        match value {
            Value::Array(items) if choice == 0 => items.insert(self.below(items.len() + 1), new),
            Value::Array(items) if choice == 1 && !items.is_empty() => _ = items.remove(self.below(items.len())),
            Value::Array(items) if choice < 7 => items.iter_mut().for_each(|item| self.change(item)),
            Value::Object(members) if choice == 0 => _ = members.insert(format!("k{}", self.below(6)), new),
            Value::Object(members) if choice == 1 => members.retain(|_, _| self.below(2) == 0),
            Value::Object(members) if choice < 7 => members.values_mut().for_each(|member| self.change(member)),
            _ if choice == 7 => *value = new,
            _ => {}
        }
    }
}

#[test]
fn any_changes_to_any_text_give_the_new_value_with_every_comment_once() {
    for seed in 0..600 {
        let mut generator = Generator { random: Random::new(seed, "rewrite"), comments: 0 };
        let mut value = generator.value(4);
        let mut text = generator.text(&value);
        for _ in 0..6 {
            let mut changed = value.clone();
            generator.change(&mut changed);
            let rewritten = rewrite(&text, &value, &changed);
            let read = json::parse(&rewritten).unwrap_or_else(|error| panic!("{error}\n{text}\n---\n{rewritten}"));
            assert!(same(&read, &changed), "seed {seed}:\n{text}\n---\n{rewritten}\n---\n{changed}");
            for comment in 1..=generator.comments {
                assert_eq!(rewritten.matches(&format!("<{comment}>")).count(), 1, "{text}\n---\n{rewritten}");
            }
            text = rewritten;
            value = changed;
        }
    }
}
