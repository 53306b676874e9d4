//! Single numbers of a run, by path or as a formula of paths: for plots, measurements and live values in a page.

use super::snapshot::{Energy, Ledger};
use crate::base::error::{Error, Result, quoted};
use crate::base::math::{Real, Vec3};
use crate::dynamics::forces::gravity;
use crate::dynamics::points::Point;
use crate::formula::hints::misspelt;
use crate::formula::{Formula, Graph, Program, Scope, Term, is_path};
use crate::pipeline::model::Model;
use crate::pipeline::state::{Clock, State};
use crate::scene::format::SceneSpec;

/// Each with its name, its unit and how it is read.
type Dial = (&'static str, &'static str, &'static str, fn(&Clock) -> f64);

const DIALS: &[Dial] = &[
    ("time", "Time", "s", |clock| clock.time),
    ("steps", "Steps", "", |clock| clock.steps as f64),
    ("dt", "Step", "s", |clock| if clock.steps == 0 { f64::NAN } else { clock.dt }),
    ("force_evaluations", "Force evaluations", "", |clock| clock.force_evaluations as f64),
];

type Account = fn(&Energy, &Ledger) -> f64;

const ACCOUNTS: &[(&str, Account)] = &[
    ("energy.kinetic", |energy, _| energy.kinetic),
    ("energy.potential", |energy, _| energy.potential),
    ("energy.total", |energy, _| energy.total),
    ("energy.dissipated", |energy, _| energy.dissipated),
    ("energy.supplied", |energy, _| energy.supplied),
    ("energy.error", |energy, _| energy.error),
    ("ledger.kinetic.translation", |_, ledger| ledger.kinetic.translation),
    ("ledger.kinetic.rotation", |_, ledger| ledger.kinetic.rotation),
    ("ledger.potential.gravity", |_, ledger| ledger.potential.gravity),
    ("ledger.potential.springs", |_, ledger| ledger.potential.springs),
    ("ledger.potential.fields", |_, ledger| ledger.potential.fields),
    ("ledger.potential.compression", |_, ledger| ledger.potential.compression),
    ("ledger.potential.surface", |_, ledger| ledger.potential.surface),
    ("ledger.dissipated.damping", |_, ledger| ledger.dissipated.damping),
    ("ledger.dissipated.drag", |_, ledger| ledger.dissipated.drag),
    ("ledger.dissipated.impacts", |_, ledger| ledger.dissipated.impacts),
    ("ledger.dissipated.friction", |_, ledger| ledger.dissipated.friction),
    ("ledger.dissipated.tearing", |_, ledger| ledger.dissipated.tearing),
    ("ledger.dissipated.viscosity", |_, ledger| ledger.dissipated.viscosity),
    ("ledger.supplied.obstacles", |_, ledger| ledger.supplied.obstacles),
    ("ledger.supplied.driving", |_, ledger| ledger.supplied.driving),
    ("ledger.supplied.emitters", |_, ledger| ledger.supplied.emitters),
    ("ledger.supplied.hand", |_, ledger| ledger.supplied.hand),
    ("ledger.supplied.edits", |_, ledger| ledger.supplied.edits),
];

/// A property of one point, given the gravity. A number stands in the x of its vector.
#[derive(Clone, Copy)]
struct Property {
    key: &'static str,
    unit: &'static str,
    is_vector: bool,
    /// Whether several points have its sum, and not its mean.
    adds: bool,
    of: fn(&Point, Vec3) -> Vec3,
}

const PROPERTIES: &[Property] = &[
    Property { key: "count", unit: "", is_vector: false, adds: true, of: |_, _| Vec3::splat(1.0) },
    Property { key: "position", unit: "m", is_vector: true, adds: false, of: |point, _| point.position },
    Property { key: "velocity", unit: "m/s", is_vector: true, adds: false, of: |point, _| point.velocity },
    Property { key: "angular_velocity", unit: "rad/s", is_vector: true, adds: false, of: |point, _| point.spin },
    Property { key: "momentum", unit: "kg·m/s", is_vector: true, adds: true, of: |point, _| point.momentum() },
    Property {
        key: "angular_momentum",
        unit: "kg·m²/s",
        is_vector: true,
        adds: true,
        of: |point, _| point.angular_momentum(),
    },
    Property {
        key: "speed",
        unit: "m/s",
        is_vector: false,
        adds: false,
        of: |point, _| Vec3::splat(point.velocity.length()),
    },
    Property {
        key: "energy",
        unit: "J",
        is_vector: false,
        adds: true,
        of: |point, g| Vec3::splat(point.kinetic_energy().0 + point.kinetic_energy().1 + gravity::potential(g, point)),
    },
];

#[derive(Clone, Copy)]
enum Source {
    Clock(&'static Dial),
    Account(Account),
    /// One axis of a property of a member, or of everything.
    Points(Option<usize>, Property, usize),
    Measurement(usize),
    /// A fluid, and one of its probes.
    Probe(usize, usize),
}

#[derive(Clone)]
pub struct Quantity {
    /// As it was written.
    pub path: String,
    sources: Vec<Source>,
    /// The formula of those, unless it is just the one.
    program: Option<Program>,
}

/// The names in a formula of quantities.
struct Paths<'a> {
    model: &'a Model,
    sources: Vec<Source>,
    /// What each name so far has turned out to be. A long formula repeats its names, and each search goes through the scene.
    found: Vec<(String, Option<Term>)>,
}

impl Paths<'_> {
    fn search(&mut self, name: &str, graph: &mut Graph) -> Result<Option<Term>, String> {
        let mut input = |path: &str| {
            self.sources.push(source(path, self.model)?);
            Ok::<_, Error>(graph.input(self.sources.len() - 1))
        };
        let error = match input(name) {
            Ok(node) => return Ok(Some(Term::Number(node))),
            Err(error) => error,
        };
        match ["x", "y", "z"].map(|axis| input(&format!("{name}.{axis}"))) {
            [Ok(x), Ok(y), Ok(z)] => Ok(Some(Term::Vector([x, y, z]))),
            _ if name.contains('.') => Err(error.message),
            _ => Ok(None),
        }
    }
}

impl Scope for Paths<'_> {
    fn find(&mut self, name: &str, graph: &mut Graph) -> Result<Option<Term>, String> {
        if let Some((_, term)) = self.found.iter().find(|(known, _)| known == name) {
            return Ok(*term);
        }
        let term = self.search(name, graph)?;
        self.found.push((name.into(), term));
        Ok(term)
    }

    fn names(&self) -> Vec<String> {
        let bodies = self.model.members.iter().take(8).map(|member| format!("{}.x", member.name));
        let measured = self.model.watch.gauges.iter().map(|gauge| gauge.id.clone());
        ["t", "energy.total"].map(String::from).into_iter().chain(measured).chain(bodies).collect()
    }
}

impl Quantity {
    pub fn parse(text: &str, model: &Model) -> Result<Self> {
        let (sources, program) = match source(text, model) {
            Ok(source) if model.parameters.get(text).is_none() => (vec![source], None),
            Err(error) if text.contains('.') && is_path(text) => return Err(error),
            _ => {
                let mut paths = Paths { model, sources: Vec::new(), found: Vec::new() };
                let program = Formula::in_scope(text, &mut paths, &model.parameters)?.program();
                (paths.sources, Some(program))
            }
        };
        Ok(Self { path: text.into(), sources, program })
    }

    fn source(&self) -> Option<Source> {
        self.sources.first().copied().filter(|_| self.program.is_none())
    }

    /// The body or the group that it belongs to.
    pub fn member(&self) -> Option<usize> {
        if let Some(Source::Points(member, ..)) = self.source() { member } else { None }
    }

    /// Whether it is a property of the motion alone, which any way of computing that motion would agree on.
    pub fn is_of_motion(&self) -> bool {
        self.sources.iter().all(|source| matches!(source, Source::Points(..) | Source::Clock(("time", ..))))
    }

    pub fn reads_points(&self) -> bool {
        self.sources.iter().any(|source| matches!(source, Source::Points(..) | Source::Probe(..)))
    }

    /// A few words for it, such as "Velocity x".
    pub fn name(&self, model: &Model) -> String {
        let words = match self.source() {
            None => return self.path.clone(),
            Some(Source::Clock(dial)) => return dial.1.into(),
            Some(Source::Measurement(index)) => return model.watch.gauges[index].label.clone(),
            Some(Source::Points(_, property, axis)) if property.is_vector => {
                format!("{} {}", property.key, ["x", "y", "z"][axis])
            }
            Some(_) => self.path.rsplit('.').next().unwrap_or_default().to_owned(),
        };
        words.chars().take(1).flat_map(char::to_uppercase).chain(words.replace('_', " ").chars().skip(1)).collect()
    }

    pub fn unit<'a>(&self, model: &'a Model) -> &'a str {
        match self.source() {
            None => "",
            Some(Source::Clock(dial)) => dial.2,
            Some(Source::Account(_)) => "J",
            Some(Source::Points(_, property, _)) => property.unit,
            Some(Source::Probe(fluid, probe)) => model.waters.fluids[fluid].declared.probes[probe].reads.unit(),
            Some(Source::Measurement(index)) => &model.watch.gauges[index].unit,
        }
    }

    pub(super) fn measure<R: Real>(&self, model: &Model, state: &State<R>) -> f64 {
        let read = |input: usize| match self.sources[input] {
            Source::Clock(dial) => dial.3(&state.clock),
            Source::Measurement(index) => state.readings[index].value.unwrap_or(f64::NAN),
            Source::Probe(fluid, probe) => {
                let water = &model.waters.fluids[fluid];
                super::probes::read(model, &state.points, water, &water.declared.probes[probe])
            }
            Source::Account(account) => {
                let (energy, ledger) = state.books(model);
                account(&energy, &ledger)
            }
            Source::Points(member, property, axis) => {
                let slots = member.map_or(&model.free, |member| &model.members[member].slots);
                let value = |slot: usize| (property.of)(&state.points.get(slot), model.gravity).to_array()[axis];
                let counts = |slot: &usize| property.key != "energy" || model.pins.binary_search(slot).is_err();
                let living = state.points.living(slots.clone()).flatten().filter(counts);
                let (sum, count) = living.fold((0.0, 0.0_f64), |(sum, count), slot| (sum + value(slot), count + 1.0));
                if property.adds { sum } else { sum / count.max(1.0) }
            }
        };
        self.program.as_ref().map_or_else(|| read(0), |program| program.values::<1>(&read)[0])
    }
}

/// The keys of the quantities that are offered for each body and group: the short one, and the long one that it stands for.
const OFFERED: [(&str, &str); 9] = [
    ("x", "position.x"),
    ("y", "position.y"),
    ("z", "position.z"),
    ("vx", "velocity.x"),
    ("vy", "velocity.y"),
    ("vz", "velocity.z"),
    ("speed", "speed"),
    ("energy", "energy"),
    ("count", "count"),
];

/// Every path that a scene has, for a reader to choose from. Only its first members are listed. Each is in its short form,
/// unless an id or a parameter gives that another meaning.
pub fn paths(model: &Model) -> Vec<String> {
    let mut paths = Vec::new();
    let mut offer = |spellings: &[String], is_meant: &dyn Fn(Source) -> bool| {
        let is_right = |path: &&String| model.parameters.get(path).is_none() && find(path, model).is_ok_and(is_meant);
        paths.extend(spellings.iter().find(is_right).cloned());
    };
    for (index, gauge) in model.watch.gauges.iter().enumerate() {
        let spellings = [gauge.id.clone(), format!("measurements.{}", gauge.id)];
        offer(&spellings, &|source| matches!(source, Source::Measurement(found) if found == index));
    }
    for (id, _) in probes(model) {
        offer(&[id.into()], &|source| matches!(source, Source::Probe(..)));
    }
    for (index, member) in model.members.iter().enumerate().filter(|(_, member)| !member.fixed).take(12) {
        let list = if member.is_group { "groups" } else { "bodies" };
        let is_counted = member.nursery.or(member.fluid).is_some();
        for (short, long) in OFFERED.into_iter().filter(|(key, _)| is_counted || *key != "count") {
            let spellings = [format!("{}.{short}", member.name), format!("{list}.{}.{long}", member.name)];
            offer(&spellings, &|source| matches!(source, Source::Points(Some(found), ..) if found == index));
        }
    }
    for path in
        ["momentum", "angular_momentum"].iter().flat_map(|key| ["x", "y", "z"].map(|axis| format!("{key}.{axis}")))
    {
        offer(&[path], &|source| matches!(source, Source::Points(None, ..)));
    }
    for path in DIALS.iter().map(|dial| dial.0).chain(ACCOUNTS.iter().map(|account| account.0)) {
        offer(&[path.into()], &|source| matches!(source, Source::Clock(_) | Source::Account(_)));
    }
    paths
}

fn probes(model: &Model) -> impl Iterator<Item = (&str, Source)> {
    let fluids = model.waters.fluids.iter().enumerate();
    fluids.flat_map(|(fluid, water)| {
        water.declared.probes.iter().enumerate().map(move |(index, probe)| (&*probe.id, Source::Probe(fluid, index)))
    })
}

/// Why a path names no quantity.
enum Miss<'a> {
    NeedsAxis,
    HasNoAxes,
    Member(&'a str),
    Property(&'a str),
    Unknown,
}

/// What a path reads, or an error that helps to mend the path.
fn source(path: &str, model: &Model) -> Result<Source> {
    let hint = match find(path, model) {
        Ok(source) => return Ok(source),
        Err(Miss::Member(name)) => {
            let ids: Vec<_> = model.members.iter().map(|member| member.name.as_str()).collect();
            return Err(Error::new(format!("no body or group has the id {}. {}", quoted(name), misspelt(name, &ids))));
        }
        Err(Miss::NeedsAxis) => "It is a vector, so add .x, .y or .z.".into(),
        Err(Miss::HasNoAxes) => "It is one number, and has no axes.".into(),
        Err(Miss::Property(key)) => {
            let keys = PROPERTIES.iter().map(|property| property.key).chain(["x", "y", "z", "vx", "vy", "vz"]);
            misspelt(key, &keys.collect::<Vec<_>>())
        }
        Err(Miss::Unknown) => {
            misspelt(without_list(path).unwrap_or(path), &paths(model).iter().map(String::as_str).collect::<Vec<_>>())
        }
    };
    Err(Error::new(format!("{} is not a quantity. {hint}", quoted(path))))
}

fn find<'a>(path: &'a str, model: &Model) -> Result<Source, Miss<'a>> {
    let id = path.strip_prefix("measurements.").unwrap_or(path);
    if let Some(index) = model.watch.gauges.iter().position(|gauge| gauge.id == id) {
        Ok(Source::Measurement(index))
    } else if let Some((_, probe)) = probes(model).find(|(id, _)| *id == path) {
        Ok(probe)
    } else if let Some(dial) = DIALS.iter().find(|dial| dial.0 == if path == "t" { "time" } else { path }) {
        Ok(Source::Clock(dial))
    } else if let Some((_, account)) = ACCOUNTS.iter().find(|(known, _)| *known == path) {
        Ok(Source::Account(*account))
    } else {
        of_points(path, model)
    }
}

fn without_list(path: &str) -> Option<&str> {
    path.strip_prefix("bodies.").or(path.strip_prefix("groups."))
}

/// The place of the member that `bodies.ID`, `groups.ID` or a bare name stands for. A body with no id is named `bodies.N`.
fn member_named(owner: &str, model: &Model) -> Option<usize> {
    let place = |name: &str| model.members.iter().position(|member| member.name == name);
    without_list(owner).and_then(place).or_else(|| place(owner))
}

fn of_points<'a>(path: &'a str, model: &Model) -> Result<Source, Miss<'a>> {
    let (front, last) = path.rsplit_once('.').unwrap_or(("", path));
    let axis = ["x", "y", "z", "0", "1", "2", "vx", "vy", "vz"].iter().position(|axis| *axis == last);
    let (mut owner, mut key) =
        if axis.is_some() { front.rsplit_once('.').unwrap_or(("", front)) } else { (front, last) };
    // `bob.x` and `bob.vx` are short for a position and a velocity.
    let is_short = !PROPERTIES.iter().any(|property| property.key == key) && member_named(front, model).is_some();
    match axis {
        Some(axis) if is_short => (owner, key) = (front, if axis < 6 { "position" } else { "velocity" }),
        Some(6..) => key = last,
        _ => {}
    }
    let (member, axis) = (member_named(owner, model), axis.map(|index| index % 3));
    let Some(&property) = PROPERTIES.iter().find(|property| property.key == key) else {
        return Err(if member.is_some() || without_list(owner).is_some() {
            Miss::Property(key)
        } else {
            Miss::Unknown
        });
    };
    let is_of_everything = owner.is_empty() && property.is_vector && property.adds;
    match axis {
        None if property.is_vector => Err(Miss::NeedsAxis),
        Some(_) if !property.is_vector => Err(Miss::HasNoAxes),
        _ if member.is_some() || is_of_everything => Ok(Source::Points(member, property, axis.unwrap_or(0))),
        _ => Err(without_list(owner).map_or(Miss::Unknown, Miss::Member)),
    }
}

/// For each of a scene's plots, the quantity along the bottom and then that of each line.
pub fn plotted(spec: &SceneSpec, model: &Model) -> Result<Vec<Vec<Quantity>>> {
    let plots = spec.plots.iter().enumerate().map(|(plot, declared)| {
        let key =
            |index: usize| if index == 0 { format!("plots.{plot}.x") } else { format!("plots.{plot}.y.{}", index - 1) };
        let paths = [&declared.x].into_iter().chain(&declared.y).enumerate();
        paths.map(|(index, path)| Quantity::parse(path, model).map_err(|error| error.within(key(index)))).collect()
    });
    plots.collect()
}
