//! Where a model's points go on the device, and whether all of the model has a twin.
//!
//! The lasting points keep their slots. After them come the simple particles, and then a ring for each emitter.

use super::births::Ring;
use super::table::{EMITTERS, FORCES, LIQUIDS, STANCES, SWARMS, WALLS, WAVES};
use crate::base::error::quoted;
use crate::base::math::Vec3;
use crate::collision::geometry::Surface;
use crate::dynamics::forces::spring::DampingMode;
use crate::ode::Method;
use crate::pipeline::model::{Member, Model};
use crate::pipeline::state::State;
use crate::subsystems::sph::Solving;
use std::ops::Range;

/// In the order of their numbers in integrate.wgsl.
pub const METHODS: [Method; 8] = [
    Method::Euler,
    Method::EulerCromer,
    Method::PositionVerlet,
    Method::VelocityVerlet,
    Method::Midpoint,
    Method::Rk4,
    Method::Yoshida4,
    Method::Xpbd,
];
/// The most points whose every pair is summed. One evaluation of more takes a laptop seconds.
const STARS: usize = 1 << 18;
/// The most threads in a dispatch, each of which has its own tallies.
const THREADS: usize = 1 << 18;

pub struct Plan {
    pub method: Method,
    pub traits: super::Traits,
    /// Where each member is.
    pub places: Vec<Range<usize>>,
    pub points: usize,
    /// The free points that feel no others, those that do, and the simple particles. The emitted ones follow.
    pub loose: Range<usize>,
    pub coupled: Range<usize>,
    pub simple: Range<usize>,
    pub threads: usize,
    pub buckets: usize,
}

impl Plan {
    pub fn new(model: &Model, rings: &[Ring]) -> Result<Self, String> {
        let method = method(model)?;
        let lacking = lacking(model, method).map(|what| format!("There is no GPU twin of {what}."));
        lacking.or_else(|| excess(model)).map_or(Ok(()), Err)?;

        let lasting = |member: &&Member| member.nursery.or(member.swarm).is_none();
        let end = model.members.iter().filter(lasting).map(|member| member.slots.end).max().unwrap_or(0);
        let mut places: Vec<_> = model.members.iter().map(|member| member.slots.clone()).collect();
        let mut next = end;
        let mut append = |room: &dyn Fn(&Member) -> Option<usize>| {
            for (place, count) in
                places.iter_mut().zip(&model.members).filter_map(|(place, own)| Some((place, room(own)?)))
            {
                (*place, next) = (next..next + count, next + count);
            }
            next
        };
        let simple = end..append(&|member| member.swarm.map(|_| member.slots.len()));
        let points = append(&|member| member.nursery.map(|nursery| rings[nursery].size));
        // XPBD takes all the points through its sub-steps together.
        let first = model.free.start.min(end);
        let joined = model.parts.iter().find(|part| part.is_coupled).map_or(end, |part| part.slots.start);
        let joined = if method == Method::Xpbd { first } else { joined };
        let has = |is_it: fn(&Surface) -> bool| model.scenery.walls.iter().any(|wall| is_it(&wall.surface));
        Ok(Self {
            method,
            traits: [
                !model.forces.is_empty(),
                !rings.is_empty(),
                has(|_| true),
                has(Surface::is_thin),
                has(|surface| matches!(surface, Surface::Convex(_))),
                !model.scenery.motions.is_empty(),
            ],
            places,
            points,
            loose: first..joined,
            coupled: joined..end,
            simple,
            threads: points.clamp(1, THREADS).next_multiple_of(64),
            buckets: (points / 4).next_power_of_two().clamp(1 << 12, 1 << 20),
        })
    }

    /// How many rows each plane of the work has.
    pub fn staged(&self) -> usize {
        if self.coupled.is_empty() { 0 } else { self.coupled.end }
    }

    pub fn emitted(&self) -> Range<usize> {
        self.simple.end..self.points
    }
}

pub fn rings(model: &Model, state: &State<f32>) -> Vec<Ring> {
    model.nurseries.iter().zip(&state.broods).map(|(nursery, brood)| Ring::new(nursery, brood, &state.points)).collect()
}

fn method(model: &Model) -> Result<Method, String> {
    let stepper = model.parts.first().map_or(0, |part| part.stepper);
    let integrator = &model.steppers[stepper].integrator;
    if model.parts.iter().any(|part| part.stepper != stepper) {
        return Err("There is no GPU twin of a scene with several integrators.".into());
    }
    let method = integrator.method().filter(|method| METHODS.contains(method));
    method.ok_or_else(|| format!("There is no GPU twin of the integrator {}.", quoted(integrator.name())))
}

/// The first thing in a model that has no twin.
fn lacking(model: &Model, method: Method) -> Option<String> {
    let (is_xpbd, fluids) = (method == Method::Xpbd, &model.waters.fluids);
    let is_coupled = |slots: &Range<usize>| !slots.is_empty() && model.parts[model.part_at(slots.start)].is_coupled;
    let (links, cells) =
        (|| model.structures().flat_map(|own| &own.links), || model.structures().flat_map(|own| &own.cells));
    let emitters = || model.nurseries.iter().map(|nursery| &nursery.emitter);
    let is_hasty = |own: &crate::subsystems::emitters::emitter::Emitter| {
        own.lifetime < model.dt || (!own.is_stream() && own.frequency() * model.dt > 1.0 - own.vary.rate)
    };
    let blows_on_cloth = |sail: &Range<usize>| sail.start < model.free.end;
    let cases = [
        (model.has_spheres, "rigid spheres"),
        (!model.rods.is_empty(), "rods"),
        (model.watch.is_active(), "measurements, or of a \"stop\""),
        (model.energy_tolerance.is_some(), "an \"energy_tolerance\""),
        (model.materials.impact_damping > 0.0, "\"impact_damping\""),
        (model.scenery.walls.iter().any(|wall| matches!(wall.surface, Surface::Trough(_))), "a tube"),
        (model.springs.iter().flat_map(|own| own.ends).any(|end| end.offset != Vec3::ZERO), "a spring's \"offsets\""),
        (is_xpbd && model.springs.iter().any(|own| own.mode == DampingMode::Relative), "relative damping under XPBD"),
        (
            model.parts.iter().any(|part| part.joints.skin.has_pairs()),
            "surfaces that collide with each other or themselves",
        ),
        (cells().any(|cell| cell.law == crate::subsystems::soft::Law::Solid), "a solid"),
        (links().any(|link| link.strength.is_finite()), "tearing"),
        (model.forces.iter().flat_map(|(_, reach)| &reach.sails).any(blows_on_cloth), "wind on cloth"),
        (emitters().any(|own| own.parent.is_some()), "an emitter with a \"parent\""),
        (emitters().any(is_hasty), "lives or bursts that are shorter than a step"),
        (model.nurseries.iter().any(|own| is_coupled(&own.slots)), "gravitation between emitted points"),
        (model.waters.pools.len() > 1, "fluids that differ in their spacing or their kernel"),
        (fluids.iter().any(|own| own.declared.pressure_solver == Solving::Implicit), "implicit pressure"),
        (fluids.iter().any(|own| own.declared.taps.len() + own.declared.drains.len() > 0), "taps and drains"),
        (is_xpbd && model.nurseries.len() + fluids.len() > 0, "emitters and fluids under XPBD"),
        (is_xpbd && model.forces.iter().any(|(force, _)| force.nature().couples), "gravitation under XPBD"),
    ];
    let force = model.forces.iter().position(|(force, _)| force.law::<f32>().twin().is_none());
    let case = cases.into_iter().find(|(holds, _)| *holds).map(|(_, what)| what.into());
    case.or(force.map(|index| format!("forces.{index}")))
}

/// The first count that is past what the table has room for.
fn excess(model: &Model) -> Option<String> {
    let stars = model.forces.iter().filter(|(force, _)| force.nature().couples).map(|(_, reach)| reach.count());
    let counts = [
        (model.forces.len(), FORCES, "forces"),
        (model.forces.iter().map(|(_, reach)| reach.drawn.len() / 8).sum(), WAVES, "waves of turbulence"),
        (model.scenery.walls.len(), WALLS, "planes, triangles and solids among its obstacles"),
        (model.scenery.motions.len(), STANCES, "obstacles that move"),
        (model.nurseries.len(), EMITTERS, "emitters"),
        (model.waters.fluids.len(), LIQUIDS, "fluids"),
        (model.waters.swarms.len(), SWARMS, "groups of simple particles"),
        (stars.max().unwrap_or(0), STARS, "points under gravitation"),
    ];
    counts.into_iter().find(|(count, most, _)| count > most).map(|(count, most, what)| too_many(count, most, what))
}

pub fn too_many(count: usize, most: usize, what: &str) -> String {
    format!("The scene has {count} {what}, and the GPU takes {most}.")
}
