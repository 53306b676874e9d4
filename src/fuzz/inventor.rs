//! Random scenes, made from the format's own declarations, so that a new key or type is tried without being listed here.

use crate::base::math::Random;
use crate::scene::format::SceneSpec;
use crate::schema::{Field, Kind, Record};
use serde_json::{Map, Value, json};

const FORMULAS: [&str; 9] =
    ["0", "t", "0.3 * sin(5 * t)", "-x", "x^2 + y^2", "-0.1 * vy", "1 / t", "energy.kinetic", "t > 0.02"];

pub struct Inventor {
    random: Random,
    named: usize,
    /// The scene so far, whose ids the next item may use.
    pub document: Value,
}

impl Inventor {
    pub fn new(seed: u64) -> Self {
        Self { random: Random::new(seed, "inventor"), named: 0, document: json!({ "version": 1 }) }
    }

    pub fn chance(&mut self, of: f64) -> bool {
        self.random.uniform(0.0, 1.0) < of
    }

    fn pick<'a, T>(&mut self, among: &'a [T]) -> &'a T {
        &among[self.random.uniform(0.0, among.len() as f64) as usize]
    }

    /// A key of the scene, and a new value for it. A list gets one more item.
    pub fn addition(&mut self) -> (String, Value) {
        let physical = ["gravity", "solver", "bodies", "bodies", "springs", "obstacles", "forces", "groups", "groups"];
        let (any, key) = (self.pick(SceneSpec::RECORD.fields), *self.pick(&physical));
        let field =
            SceneSpec::RECORD.fields.iter().find(|own| own.key == key).filter(|_| self.chance(0.6)).unwrap_or(any);
        let value = match field.kind {
            Kind::List(item) => {
                let mut items = self.document[field.key].as_array().cloned().unwrap_or_default();
                items.push(self.value(*item, field, &Value::Null));
                items.into()
            }
            kind => self.value(kind, field, &example(field)),
        };
        (field.key.into(), value)
    }

    /// A fluid with what depends on it, which chance alone would seldom bring together.
    pub fn combination(&mut self) -> Vec<(String, Value)> {
        let mut groups = self.document["groups"].as_array().cloned().unwrap_or_default();
        let (region, is_implicit) = (json!({ "min": [0, 0, 0], "max": [0.4, 0.3, 0.3] }), self.chance(0.5));
        let solver = if is_implicit { "implicit" } else { "explicit" };
        groups
            .push(json!({ "type": "fluid", "id": "wet", "region": region, "spacing": 0.1, "pressure_solver": solver }));
        groups.push(json!({ "type": "tracers", "id": "simple", "follows": "wet", "count": 9 }));
        let integrator = is_implicit.then(|| ("solver.integrator".into(), "euler-cromer".into()));
        integrator.into_iter().chain([("groups".into(), groups.into())]).collect()
    }

    /// The path of a key of some item, and a new value for it.
    pub fn amendment(&mut self) -> Option<(String, Value)> {
        let lists = ["bodies", "springs", "obstacles", "forces", "groups"];
        let list = *self.pick(&lists);
        let items = self.document[list].as_array().filter(|items| !items.is_empty())?.clone();
        let index = self.random.uniform(0.0, items.len() as f64) as usize;
        let record = match SceneSpec::RECORD.fields.iter().find(|own| own.key == list)?.kind {
            Kind::List(Kind::Record(record)) => record,
            Kind::List(Kind::Family(family)) => family.record(&items[index])?,
            _ => return None,
        };
        let field = self.pick(record.fields);
        Some((format!("{list}.{index}.{}", field.key), self.value(field.kind, field, &example(field))))
    }

    fn record(&mut self, record: &Record, like: &Value, into: &mut Map<String, Value>) {
        for field in record.fields {
            let given = like.get(field.key).cloned();
            let odds = if field.example.is_empty() { 0.2 } else { 0.85 };
            let is_many = matches!(field.kind, Kind::Integer) && example(field).as_f64() > Some(20.0);
            if field.required() || field.key == "id" || is_many || given.is_some() || self.chance(odds) {
                let value = self.value(field.kind, field, &given.unwrap_or_else(|| example(field)));
                into.insert(field.key.into(), value);
                into.remove(field.instead_of);
            }
        }
    }

    /// Something like an example, where there is one.
    fn value(&mut self, kind: Kind, field: &Field, like: &Value) -> Value {
        let mut members = Map::new();
        match kind {
            Kind::Number => {
                let plain = like.as_f64().unwrap_or(0.0);
                let near =
                    plain * self.random.uniform(0.6, 1.5) + f64::from(plain == 0.0) * self.random.uniform(-0.5, 1.0);
                let extreme = *self.pick(&[0.0, 1e-9, 1e-4, 1e4, 1e9, -1e9]);
                (if self.chance(0.01) { extreme } else { near }).clamp(field.min, field.max).into()
            }
            Kind::Integer => {
                let most = like.as_f64().unwrap_or(6.0).clamp(2.0, 20.0);
                (self.random.uniform(0.0, most).round().clamp(field.min.max(0.0), field.max) as u64).into()
            }
            Kind::Flag => self.chance(0.5).into(),
            Kind::Color => "#3366cc".into(),
            Kind::Choice(choices) => (*self.pick(choices)).into(),
            Kind::Text if field.key == "id" => {
                self.named += 1;
                format!("n{}", self.named).into()
            }
            Kind::Text if !field.names.is_empty() => {
                let list = *self.pick(field.names);
                let items = self.document[list].as_array().cloned().unwrap_or_default();
                let id = (!items.is_empty()).then(|| self.pick(&items)["id"].as_str().unwrap_or_default().to_owned());
                let point = if (list, field.key) == ("groups", "between") { *self.pick(&["/0", "/1"]) } else { "" };
                (id.unwrap_or_default() + point).into()
            }
            Kind::Text | Kind::Formula(_) if like.is_string() && self.chance(0.7) => like.clone(),
            Kind::Text | Kind::Formula(_) => (*self.pick(&FORMULAS)).into(),
            Kind::Tuple(item, length) => (0..length).map(|index| self.value(*item, field, &like[index])).collect(),
            Kind::List(_) if like.as_array().is_some_and(|items| !items.is_empty()) => like.clone(),
            Kind::List(item) => (0..*self.pick(&[1, 1, 2])).map(|_| self.value(*item, field, &Value::Null)).collect(),
            Kind::Optional(inner) => self.value(*inner, field, like),
            Kind::Either(plain, record) => {
                let kind = if self.chance(0.9) { *plain } else { *record };
                self.value(kind, field, like)
            }
            Kind::Record(record) => {
                self.record(record, like, &mut members);
                members.into()
            }
            Kind::Family(family) => {
                let (name, record) = *self.pick(family.types);
                members.insert("type".into(), name.into());
                [record, family.common].into_iter().for_each(|record| self.record(record, &Value::Null, &mut members));
                members.into()
            }
        }
    }
}

fn example(field: &Field) -> Value {
    serde_json::from_str(field.example).ok().or(field.default.map(|default| default())).unwrap_or_default()
}
