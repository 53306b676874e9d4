//! The formulas in a scene: where they are, how much work they may ask for, and which could mean two things.

use super::format::{ROOT, SceneSpec};
use crate::base::error::{Error, Result, quoted};
use crate::base::limits;
use crate::formula::syntax::{self, Mistake, Statement};
use crate::formula::{Mentions, Parameters, ambiguity};
use crate::schema::{Field, FormulaParser, Kind, Language};
use Part::{Index, Key};
use serde_json::Value;

/// The names that a typed integrator starts with.
const STEP_VARIABLES: [&str; 5] = ["x", "v", "t", "dt", "m"];
/// The names that a typed integrator may set without reading them. Advancing `t` is a harmless habit.
const STEP_RESULTS: [&str; 5] = ["x", "v", "t", "x_error", "v_error"];
/// The quantities of the clock that a parameter could hide.
const CLOCK: [&str; 5] = ["t", "dt", "time", "steps", "force_evaluations"];

/// What a formula stands for, which says what its names mean.
#[derive(Clone, Copy)]
pub enum Role<'a> {
    /// A number, which is worked out as the scene opens.
    Number,
    /// A function of the variables that this parser knows.
    Function(FormulaParser),
    /// A statement among these steps of a typed integrator.
    Step(&'a [Value]),
    /// A quantity of the run, for a measurement, a plot or the stop.
    Quantity,
}

/// One formula in a scene.
pub struct Site<'a> {
    /// Keys and list positions, with dots between.
    pub path: String,
    pub text: &'a str,
    pub role: Role<'a>,
}

/// Every formula in a checked document.
pub fn sites(document: &Value) -> Vec<Site<'_>> {
    let mut sites = Vec::new();
    collect(document, ROOT.kind, &mut Vec::new(), None, &mut sites);
    sites
}

/// One part of a path.
#[derive(Clone, Copy)]
enum Part {
    Key(&'static Field),
    Index(usize),
}

impl Part {
    fn field(self) -> Option<&'static Field> {
        if let Key(field) = self { Some(field) } else { None }
    }

    fn text(self) -> String {
        match self {
            Key(field) => field.key.into(),
            Index(index) => index.to_string(),
        }
    }
}

/// `list` is the one that holds `value`, if any does.
fn collect<'a>(
    value: &'a Value,
    kind: Kind,
    path: &mut Vec<Part>,
    list: Option<&'a [Value]>,
    sites: &mut Vec<Site<'a>>,
) {
    let mut descend = |step, value, kind, list| {
        path.push(step);
        collect(value, kind, path, list, sites);
        path.pop();
    };
    match (kind.of(value), value) {
        (Kind::List(item) | Kind::Tuple(item, _), Value::Array(items)) => {
            items.iter().enumerate().for_each(|(index, own)| descend(Index(index), own, *item, Some(items.as_slice())));
        }
        (kind @ (Kind::Record(_) | Kind::Family(_)), Value::Object(members)) => {
            for field in kind.fields_of(value) {
                members.get(field.key).into_iter().for_each(|own| descend(Key(field), own, field.kind, None));
            }
        }
        (kind, Value::String(text)) => {
            let language = path.iter().rev().find_map(|part| part.field()).and_then(|field| field.language);
            let role = match (kind, language) {
                (Kind::Number | Kind::Integer, _) => Role::Number,
                (Kind::Formula(parse), _) => Role::Function(parse),
                (_, Some(Language::Statement)) => Role::Step(list.unwrap_or_default()),
                (_, Some(Language::Quantities)) => Role::Quantity,
                _ => return,
            };
            let steps: Vec<_> = path.iter().map(|step| step.text()).collect();
            sites.push(Site { path: steps.join("."), text, role });
        }
        _ => {}
    }
}

impl Site<'_> {
    /// Whether it may be run on every point of the scene.
    fn reads_points(&self) -> bool {
        match self.role {
            Role::Number => false,
            Role::Function(parse) => parse("x", &Parameters::default()).is_ok(),
            Role::Step(_) | Role::Quantity => true,
        }
    }

    /// Whether a name has a meaning here that is neither a parameter's nor a constant's.
    fn has_variable(&self, name: &str, spec: &SceneSpec) -> bool {
        let none = Parameters::default();
        match self.role {
            Role::Number => false,
            Role::Function(parse) => parse(name, &none).is_ok() && none.evaluate(name).is_err(),
            Role::Step(_) => STEP_VARIABLES.contains(&name),
            Role::Quantity => {
                name.contains('.') || CLOCK.contains(&name) || spec.measurements.iter().any(|own| own.id == name)
            }
        }
    }

    fn warning(&self, mistake: Mistake) -> Error {
        mistake.shown_in(self.text).within(&self.path)
    }
}

/// Refuses long formulas on so many points that one step would hold up a page.
pub fn check_work(spec: &SceneSpec, document: &Value) -> Result<()> {
    let points = spec.bodies.len() + spec.groups.iter().map(|group| group.source().count()).sum::<usize>();
    let mut excess = 0;
    for site in sites(document) {
        let length = site.text.chars().count();
        if length > limits::SHORT_FORMULA && site.reads_points() {
            excess += length - limits::SHORT_FORMULA;
            if excess.saturating_mul(points) > limits::FORMULA_WORK {
                let message = format!(
                    "this formula is too long for a scene of {points} points. Its formulas may have {} characters each \
                     and {} more between them, and have {excess} more. Shorten it, or use fewer points.",
                    limits::SHORT_FORMULA,
                    limits::FORMULA_WORK / points,
                );
                return Err(Error::at(site.path, message));
            }
        }
    }
    Ok(())
}

/// A warning for each formula that its writer may have meant otherwise.
pub fn warnings(spec: &SceneSpec, document: &Value) -> Vec<Error> {
    let parameters = spec.parameter_values();
    let mut warnings = Vec::new();
    let mut hiding: Vec<&str> = Vec::new();
    let mut statements: Vec<Statement> = Vec::new();
    for site in sites(document) {
        match site.role {
            Role::Step(steps) if site.path.ends_with(".0") => {
                let parse = |step: &Value| syntax::statement(step.as_str()?).ok();
                statements = steps.iter().map(parse).collect::<Option<_>>().unwrap_or_default();
                warnings.extend(unused_names(&statements, steps, site.path.trim_end_matches('0')));
            }
            Role::Step(_) => {}
            _ => statements.clear(),
        }
        let assignments = || statements.iter().flat_map(|statement| &statement.assignments);
        let is_variable = |name: &str| site.has_variable(name, spec) || assignments().any(|own| own.target == name);
        let is_known = |name: &str| is_variable(name) || parameters.evaluate(name).is_ok();
        warnings.extend(ambiguity::division_in_comment(site.text, &is_known).map(|mistake| site.warning(mistake)));
        if parameters.get("e").is_none() && !is_variable("e") {
            warnings.extend(ambiguity::lone_e(site.text).map(|mistake| site.warning(mistake)));
        }
        let mentions = Mentions::of(site.text);
        for (index, name) in parameters.names().enumerate() {
            if !hiding.contains(&name)
                && mentions.has(name)
                && site.has_variable(name, spec)
                && !is_every_mass(name, spec, &parameters)
            {
                hiding.push(name);
                let message = format!(
                    "the parameter {} hides the variable of that name in {}, which therefore uses the parameter. \
                     If the variable is meant there, give the parameter another name everywhere but in that formula.",
                    quoted(name),
                    site.path
                );
                warnings.push(Error::at(format!("parameters.{index}.id"), message));
            }
        }
    }
    warnings
}

/// Whether this is a parameter `m` that equals the `m` of each point, so that it matters not which a formula means.
fn is_every_mass(name: &str, spec: &SceneSpec, parameters: &Parameters) -> bool {
    let mut free = spec.bodies.iter().filter(|body| !body.fixed);
    name == "m" && spec.groups.is_empty() && free.all(|body| Some(body.mass) == parameters.get(name))
}

/// `prefix` is the path of the list of steps, with a dot after it.
fn unused_names(statements: &[Statement], steps: &[Value], prefix: &str) -> Vec<Error> {
    let warning = |(line, column, name): (usize, usize, String)| {
        let message = format!("{} is set here and never used. Only x and v move the bodies.", quoted(&name));
        Mistake { column, message }.shown_in(steps[line].as_str().unwrap_or_default()).within(format!("{prefix}{line}"))
    };
    ambiguity::unused_names(statements, &STEP_RESULTS).into_iter().map(warning).collect()
}
