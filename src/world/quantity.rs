//! Single numbers of a run, by path, for plots and for live values in a page.

use super::World;
use super::model::Model;
use super::names::Names;
use super::snapshot::{Energy, Ledger};
use crate::error::{Error, Result, quoted, suggestion};
use crate::forces::gravity;
use crate::math::Vec3;
use crate::points::Point;
use crate::scene::format::SceneSpec;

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
    ("ledger.dissipated.damping", |_, ledger| ledger.dissipated.damping),
    ("ledger.dissipated.drag", |_, ledger| ledger.dissipated.drag),
    ("ledger.dissipated.impacts", |_, ledger| ledger.dissipated.impacts),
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
    Time,
    Steps,
    Account(Account),
    /// One axis of a property of a member, or of everything.
    Points(Option<usize>, Property, usize),
}

#[derive(Clone)]
pub struct Quantity {
    pub path: String,
    source: Source,
}

impl Quantity {
    pub fn parse(path: &str, model: &Model) -> Result<Self> {
        let source = match ACCOUNTS.iter().find(|(known, _)| *known == path) {
            Some((_, account)) => Source::Account(*account),
            None if path == "time" => Source::Time,
            None if path == "steps" => Source::Steps,
            None => of_points(path, model)?,
        };
        Ok(Self { path: path.into(), source })
    }

    /// The body or the group that it belongs to.
    pub fn member(&self) -> Option<usize> {
        if let Source::Points(member, ..) = self.source { member } else { None }
    }

    /// A few words for it, such as "Velocity x".
    pub fn name(&self) -> String {
        let words = match self.source {
            Source::Points(_, property, axis) if property.is_vector => {
                format!("{} {}", property.key, ["x", "y", "z"][axis])
            }
            _ => self.path.rsplit('.').next().unwrap_or_default().to_owned(),
        };
        words[..1].to_uppercase() + &words[1..].replace('_', " ")
    }

    pub fn unit(&self) -> &'static str {
        match self.source {
            Source::Time => "s",
            Source::Steps => "",
            Source::Account(_) => "J",
            Source::Points(_, property, _) => property.unit,
        }
    }

    /// `books` is the world's ledger, which is costly enough to share among several quantities.
    pub fn measure(&self, world: &World, books: &(Energy, Ledger)) -> f64 {
        match self.source {
            Source::Time => world.time(),
            Source::Steps => world.clock().steps as f64,
            Source::Account(account) => account(&books.0, &books.1),
            Source::Points(member, property, axis) => {
                let model = world.model();
                let slots = member.map_or(&model.free, |member| &model.members[member].slots);
                let values =
                    slots.clone().map(|slot| (property.of)(&world.point(slot), model.gravity).to_array()[axis]);
                values.fold(0.0, |sum, value| sum + value) / if property.adds { 1.0 } else { slots.len().max(1) as f64 }
            }
        }
    }
}

fn of_points(path: &str, model: &Model) -> Result<Source> {
    let (front, last) = path.rsplit_once('.').unwrap_or(("", path));
    let axis = ["x", "y", "z", "0", "1", "2"].iter().position(|axis| *axis == last).map(|index| index % 3);
    let (owner, key) = if axis.is_some() { front.rsplit_once('.').unwrap_or(("", front)) } else { (front, last) };
    let member = owner.strip_prefix("bodies.").or(owner.strip_prefix("groups."));
    let property = PROPERTIES.iter().find(|property| property.key == key);
    let hint = match (member, property) {
        (_, Some(property)) if property.is_vector && axis.is_none() => "It is a vector, so add .x, .y or .z.".into(),
        (_, Some(property)) if !property.is_vector && axis.is_some() => "It is one number, and has no axes.".into(),
        (Some(name), Some(&property)) => {
            return Ok(Source::Points(Some(Names::new(&model.members)?.member(name)?), property, axis.unwrap_or(0)));
        }
        (None, Some(&property)) if owner.is_empty() && property.is_vector && property.adds => {
            return Ok(Source::Points(None, property, axis.unwrap_or(0)));
        }
        (Some(_), None) => suggestion(key, PROPERTIES.iter().map(|property| property.key)),
        (None, _) => suggestion(
            path,
            ["time", "momentum.x", "bodies.ID.position.y"].into_iter().chain(ACCOUNTS.iter().map(|a| a.0)),
        ),
    };
    Err(Error::new(format!("{} is not a quantity. {hint}", quoted(path))))
}

/// The lines of each of a scene's plots.
pub fn plotted(spec: &SceneSpec, model: &Model) -> Result<Vec<Vec<Quantity>>> {
    let plots = spec.plots.iter().enumerate().map(|(plot, declared)| {
        let lines = declared.y.iter().enumerate();
        lines
            .map(|(line, path)| Quantity::parse(path, model).map_err(|e| e.within(format!("plots.{plot}.y.{line}"))))
            .collect()
    });
    plots.collect()
}
