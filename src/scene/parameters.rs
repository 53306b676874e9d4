//! A scene's named numbers, and the formulas that use them.

use super::format::{Parameter, SceneSpec};
use crate::base::error::{Error, Result, quoted};
use crate::formula::{Mentions, Parameters, is_name};
use crate::schema::path::{ResolvedPath, Segment};
use crate::schema::{Formulas, check};
use serde_json::Value;

/// The names that a parameter may not have, since it would shadow a variable that formulas rely on.
const RESERVED: [&str; 10] = ["x", "y", "z", "v", "vx", "vy", "vz", "t", "dt", "if"];

/// Evaluates the parameters of a checked document in order, each from those before it.
pub fn read(document: &Value) -> Result<Parameters> {
    let mut parameters = Parameters::default();
    for (index, declared) in document["parameters"].as_array().into_iter().flatten().enumerate() {
        let id = declared["id"].as_str().unwrap_or_default();
        let mut value = declared["value"].clone();
        let objection = match id {
            _ if !is_name(id) => Some("a formula could not spell. Use letters, digits and _, with a letter first"),
            _ if RESERVED.contains(&id) => Some("formulas already use. Choose another"),
            _ => parameters.get(id).map(|_| "another parameter has. Give each its own"),
        };
        if let Some(objection) = objection {
            return Err(Error::at(
                format!("parameters.{index}.id"),
                format!("{} is a name that {objection}.", quoted(id)),
            ));
        }
        let mut later = document["parameters"]
            .as_array()
            .into_iter()
            .flatten()
            .skip(index)
            .filter_map(|later| later["id"].as_str());
        let mentions = Mentions::of(value.as_str().unwrap_or_default());
        if let Some(name) = later.find(|name| mentions.has(name) && parameters.evaluate(name).is_err()) {
            let message =
                format!("this uses {}, and a parameter can use only those before it. Move that one up.", quoted(name));
            return Err(Error::at(format!("parameters.{index}.value"), message));
        }
        let field = &Parameter::RECORD.fields[1];
        check(&mut value, field.kind, field, &mut Formulas::Evaluate(&parameters))
            .map_err(|error| error.within(format!("parameters.{index}.value")))?;
        parameters.0.push((id.into(), value.as_f64().unwrap_or_default()));
    }
    Ok(parameters)
}

/// The paths of the formulas that depend on the parameter whose value is at `place`, directly or through other
/// parameters. It is empty for any other place.
pub fn dependants(place: &ResolvedPath, spec: &SceneSpec, document: &Value, evaluated: &Value) -> Vec<String> {
    let [Segment::Key(list), Segment::Index(changed), Segment::Key(key)] = place.segments[..] else {
        return Vec::new();
    };
    if (list.key, key.key) != ("parameters", "value") {
        return Vec::new();
    }
    let mut names = vec![spec.parameters[changed].id.as_str()];
    let uses = |text: &str, names: &[&str]| {
        let mentions = Mentions::of(text);
        names.iter().any(|name| mentions.has(name))
    };
    for (index, later) in spec.parameters.iter().enumerate().skip(changed + 1) {
        if document["parameters"][index]["value"].as_str().is_some_and(|text| uses(text, &names)) {
            names.push(&later.id);
        }
    }
    let mut paths = Vec::new();
    visit_formulas(document, evaluated, "", &mut |path, text| {
        paths.extend(uses(text, &names).then(|| path[1..].to_owned()))
    });
    paths
}

/// Calls `visit` with the path and the text of each formula: each string in the document that evaluation has changed.
fn visit_formulas(written: &Value, evaluated: &Value, path: &str, visit: &mut dyn FnMut(&str, &str)) {
    match written {
        _ if written == evaluated => {}
        Value::String(text) => visit(path, text),
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                let name = item["id"].as_str().map_or_else(|| index.to_string(), str::to_owned);
                visit_formulas(item, &evaluated[index], &format!("{path}.{name}"), visit);
            }
        }
        Value::Object(members) => {
            members
                .iter()
                .for_each(|(key, member)| visit_formulas(member, &evaluated[key], &format!("{path}.{key}"), visit));
        }
        _ => {}
    }
}
