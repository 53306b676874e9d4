//! Writes the changes to a scene into the text that it was read from.
//!
//! Whatever has not changed keeps its text: comments, layout, the order of keys and the spelling of numbers. No comment
//! is ever dropped. A comment inside or beside a deleted item stays where that item was.

mod layout;
#[cfg(test)]
mod tests;

use super::changes::same;
use super::json;
use crate::schema::same_name;
use jsonc_parser::ast::{Array, Object, Value as Node};
use jsonc_parser::common::Ranged;
use layout::{Container, Entry, indent_at, replaced};
use serde_json::{Map, Value};

/// Edits `text`, which holds the document `before`, as little as possible so that it holds the document `after`.
pub fn rewrite(text: &str, before: &Value, after: &Value) -> String {
    match json::tree(text) {
        Ok(Some(root)) => [&text[..root.start()], &value(text, &root, before, after), &text[root.end()..]].concat(),
        _ => json::pretty(after),
    }
}

pub fn has_comments(text: &str) -> bool {
    layout::comments(text).next().is_some()
}

fn value(text: &str, node: &Node, before: &Value, after: &Value) -> String {
    match (node, before, after) {
        _ if same(before, after) => text[node.start()..node.end()].into(),
        (Node::Object(node), Value::Object(before), Value::Object(after)) => object(text, node, before, after),
        (Node::Array(node), Value::Array(before), Value::Array(after)) if node.elements.len() == before.len() => {
            array(text, node, before, after)
        }
        _ => replaced(&text[node.start()..node.end()], after, indent_at(text, node.start())),
    }
}

fn object(text: &str, node: &Object, before: &Map<String, Value>, after: &Map<String, Value>) -> String {
    let members = &node.properties;
    let mut container =
        Container::read(text, node.start()..node.end(), members.iter().map(|entry| entry.start()..entry.end()));
    // A key may be spelled in several ways, and may also be present as `null`, which counts as absent.
    let index_of = |key: &str| {
        let spellings = (0..members.len()).filter(|&index| same_name(members[index].name.as_str(), key));
        spellings.min_by_key(|&index| matches!(members[index].value, Node::NullKeyword(_)))
    };
    for index in before.keys().filter(|key| !after.contains_key(*key)).filter_map(|key| index_of(key)) {
        container.entries[index].remove();
    }
    for (key, new) in after {
        let old = before.get(key).unwrap_or(&Value::Null);
        match index_of(key) {
            _ if same(old, new) => {}
            Some(index) => {
                let member = &members[index];
                let name = &text[member.start()..member.value.start()];
                container.entries[index].replace(name.to_owned() + &value(text, &member.value, old, new));
            }
            None => {
                let entry = container.new_entry(&format!("{}: ", Value::from(key.as_str())), new);
                container.entries.push(entry);
            }
        }
    }
    container.write()
}

fn array(text: &str, node: &Array, before: &[Value], after: &[Value]) -> String {
    let items = &node.elements;
    let mut container =
        Container::read(text, node.start()..node.end(), items.iter().map(|entry| entry.start()..entry.end()));
    let mut added: Vec<(usize, Entry)> = Vec::new();
    let mut next = 0;
    for (origin, new) in origins(before, after).into_iter().zip(after) {
        match origin {
            Some(index) => {
                container.entries[next..index].iter_mut().for_each(Entry::remove);
                container.entries[index].replace(value(text, &items[index], &before[index], new));
                next = index + 1;
            }
            None => added.push((next, container.new_entry("", new))),
        }
    }
    container.entries[next..].iter_mut().for_each(Entry::remove);
    let has_grown = !added.is_empty();
    container.insert(added);
    if has_grown && after.iter().all(|item| item.is_object() || item.is_array()) {
        container.wrap_if_long();
    }
    container.write()
}

/// The index in `before` of each item of `after`, or `None` for a new item. Items are assumed to keep their order.
fn origins(before: &[Value], after: &[Value]) -> Vec<Option<usize>> {
    if after.len() <= before.len() {
        return match_items(after, before).into_iter().map(Some).collect();
    }
    let mut origins = vec![None; after.len()];
    for (origin, position) in match_items(before, after).into_iter().enumerate() {
        origins[position] = Some(origin);
    }
    origins
}

/// Greedily matches each item of `shorter`, in order, with the most similar item of `longer`, and returns their
/// indices.
fn match_items(shorter: &[Value], longer: &[Value]) -> Vec<usize> {
    /// The most items ahead to search for a match. A wrong match affects only the layout, and never the scene.
    const LOOK_AHEAD: usize = 64;
    let mut next = 0;
    let position = |(index, item): (usize, &Value)| {
        let last = (longer.len() - shorter.len() + index).min(next + LOOK_AHEAD);
        let equal = (next..=last).find(|&position| same(item, &longer[position]));
        let most_similar = || (next..=last).rev().max_by_key(|&position| similarity(item, &longer[position]));
        let position = equal.or_else(most_similar).unwrap_or(next);
        next = position + 1;
        position
    };
    shorter.iter().enumerate().map(position).collect()
}

/// How alike two records are, for ranking: whether they have the same id, and then how many of their values are equal.
fn similarity(a: &Value, b: &Value) -> (bool, usize) {
    let shared = a.as_object().into_iter().flatten().filter(|(key, value)| same(value, &b[key.as_str()]));
    (a["id"].is_string() && a["id"] == b["id"], shared.count())
}
