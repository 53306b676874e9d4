//! Emitters on the GPU. The CPU counts the births of each step, and emitters.wgsl makes each point from its birth number.

use super::layout::{PointKind, PointProperties, RowLayout};
use super::structs::{self, Births, InstanceUniforms, MAX_EMITTERS, SceneTable, StepUniforms, split_u64, vec3f};
use super::subsystem::GpuSubsystem;
use super::support::{Rule, is_xpbd};
use super::transfer::PointRows;
use crate::base::math::Vec3;
use crate::dynamics::points::Points;
use crate::pipeline::model::Model;
use crate::pipeline::state::State;
use crate::subsystems::emitters::EmitterStates;
use crate::subsystems::emitters::emitter::{Emitter, Outlet};
use crate::subsystems::emitters::pool::{EmissionProgress, EmitterPool, EmitterState};

/// The emitters' section of the table in [`super::support`].
pub const RULES: &[Rule] = &[
    Rule::runs(&[
        (
            "Emitter",
            "type count rate speed spread mass position direction shape radius size start duration dies_on_impact vary",
        ),
        ("Variation", "count rate speed lifetime spread mass"),
    ]),
    Rule::refused(&[("Emitter", "parent inherit")], "an emitter with a \"parent\"", |model| {
        model.emitter_pools().iter().any(|pool| pool.emitter.parent.is_some())
    }),
    Rule::runs_unless(
        &[("Emitter", "lifetime timing interval")],
        "lives or bursts that are shorter than a step",
        |model| model.emitter_pools().iter().any(|pool| is_faster_than_step(&pool.emitter, model.solver.dt)),
    ),
    Rule::runs_unless(&[], "gravitation between emitted points", |model| {
        let is_coupled =
            |pool: &EmitterPool| !pool.slots.is_empty() && model.parts[model.part_at(pool.slots.start)].is_coupled;
        model.emitter_pools().iter().any(is_coupled)
    }),
    Rule::limit("emitters", MAX_EMITTERS, |model| model.emitter_pools().len()),
];

/// The section of the table in [`super::support`] that keeps emitters from XPBD.
pub const XPBD_RULES: &[Rule] = &[Rule::runs_unless(&[], "emitters and fluids under XPBD", |model| {
    is_xpbd(model) && !model.emitter_pools().is_empty()
})];

/// The earliest time of birth that goes to the device, in s. It is `EXPIRED_BIRTH_TIME` in emitters.wgsl.
const EXPIRED_BIRTH_TIME: f32 = -1e30;
/// The number of a stream's last births in a step that are checked one by one. A random delay of up to one interval, and
/// rounding, could put them after the end of the step.
const UNCERTAIN_BIRTHS: f64 = 2.0;

/// Whether an emitter's mean lifetime, or its shortest time between two bursts, is less than a step of `dt` seconds.
fn is_faster_than_step(emitter: &Emitter, dt: f64) -> bool {
    emitter.lifetime < dt || (!emitter.is_stream() && emitter.frequency() * dt > 1.0 - emitter.vary.rate)
}

/// An emitter's rows, used as a ring buffer: a point's row is its birth number modulo the ring's size.
#[derive(Clone, Copy)]
struct Ring {
    size: usize,
    /// How many births and emission events the emitter has had.
    progress: EmissionProgress,
}

impl Ring {
    fn new(pool: &EmitterPool, state: &EmitterState<f32>, points: &Points<f32>) -> Self {
        // A point that died before an older one has left a gap, which a ring cannot close. The ring is that much larger.
        let living = points.vacant[pool.vacancy].start - pool.slots.start;
        let span = (0..living).map(|index| state.progress.births - state.number(index)).max().unwrap_or(0) as usize;
        Self { size: pool.slots.len() + span - living, progress: state.progress }
    }

    /// The row of the point with this birth number, counted from the start of the ring.
    fn row_of(&self, number: u64) -> usize {
        (number % self.size.max(1) as u64) as usize
    }

    /// The birth number of the latest point in a row of the ring.
    fn number_in(&self, row: usize) -> u64 {
        self.progress.births - 1 - self.row_of(self.progress.births + (self.size - 1 - row) as u64) as u64
    }

    /// The ring's position and clock at a time in s, with no births due.
    fn no_births(&self, time: f64) -> Births {
        Births {
            first_number: self.progress.births as u32,
            first_row: self.row_of(self.progress.births) as u32,
            clock: (time - self.progress.epoch) as f32,
            ..bytemuck::Zeroable::zeroed()
        }
    }

    /// Returns the births of a step of `dt` seconds from `time`, and counts them as made.
    fn advance(&mut self, pool: &EmitterPool, time: f64, dt: f64) -> Births {
        let emitter = &pool.emitter;
        let frequency = emitter.frequency();
        let deadline = crate::pipeline::clock::deadline(time, dt);
        let epoch_shift = self.progress.advance_epoch(emitter, time).unwrap_or(0.0);
        let mut next = self.progress;
        let mut first_time = pool.next_time(&next) - time;
        let mut interval = 0.0;
        if emitter.is_stream() && frequency > 0.0 {
            let EmissionProgress { anchor_time, anchor_events, .. } = next;
            let end = deadline.min(emitter.start + emitter.duration.unwrap_or(f64::INFINITY));
            first_time = anchor_time + (next.events as f64 - anchor_events) / frequency - time;
            interval = 1.0 / frequency;
            // A stream's births up to the last few are certain to be due, and are counted at once.
            let certain_events = ((end - anchor_time) * frequency + anchor_events - UNCERTAIN_BIRTHS) as u64;
            let certain_births = certain_events.saturating_sub(next.events);
            next.births += certain_births;
            next.events += certain_births;
        }
        while let due = pool.next_time(&next)
            && due < deadline
            && pool.is_active(due)
        {
            next.births += pool.next_event(&next).count as u64;
            next.events += 1;
        }
        let mut births = Births { epoch_shift: epoch_shift as f32, ..self.no_births(time) };
        if next.births > self.progress.births {
            births.count = (next.births - self.progress.births) as u32;
            births.first_time = first_time as f32;
            births.interval = interval as f32;
        }
        self.progress = next;
        births
    }
}

/// The emitters of a run on the GPU.
pub struct GpuEmitters {
    /// Each emitter's ring after the last queued step.
    rings: Vec<Ring>,
    /// Each emitter's ring at the instant of the last report that was requested.
    reported_rings: Vec<Ring>,
}

impl GpuEmitters {
    pub fn new(model: &Model, state: &State<f32>) -> Self {
        let emitters = model.emitter_pools().iter().zip(state.emitters());
        let rings = emitters.map(|(pool, emitter_state)| Ring::new(pool, emitter_state, &state.points)).collect();
        Self { rings, reported_rings: Vec::new() }
    }
}

impl GpuSubsystem for GpuEmitters {
    fn describe_member(&self, model: &Model, member: usize, properties: &mut PointProperties) {
        if let Some(emitter) = model.emitter_index(member) {
            properties.kind = PointKind::Emitted;
            properties.group = emitter;
        }
    }

    fn row_count(&self, model: &Model, member: usize) -> Option<usize> {
        model.emitter_index(member).map(|emitter| self.rings[emitter].size)
    }

    fn write_table(&self, model: &Model, _: &Points<f32>, table: &mut SceneTable) {
        for (entry, pool) in table.emitters.iter_mut().zip(model.emitter_pools()) {
            let emitter = &pool.emitter;
            let axis = emitter.direction.direction().unwrap_or(Vec3::Y);
            *entry = structs::Emitter {
                position: vec3f(emitter.position),
                // The numbers are the `OUTLET_` constants of emitters.wgsl.
                shape: match emitter.shape {
                    Outlet::Point => 0,
                    Outlet::Sphere => 1,
                    Outlet::Disc => 2,
                    Outlet::Box => 3,
                    Outlet::Cone => 4,
                },
                axis: vec3f(axis),
                radius: emitter.radius as f32,
                perpendicular: vec3f(axis.any_perpendicular()),
                dies_on_impact: emitter.dies_on_impact.into(),
                size: vec3f(emitter.size),
                rate_variation: emitter.vary.rate as f32,
                lifetime: emitter.lifetime as f32,
                lifetime_variation: emitter.vary.lifetime as f32,
                spread: emitter.spread as f32,
                spread_variation: emitter.vary.spread as f32,
                speed: emitter.speed as f32,
                speed_variation: emitter.vary.speed as f32,
                mass: emitter.mass as f32,
                mass_variation: emitter.vary.mass as f32,
                seed: split_u64(pool.random.bits()),
                _padding: [0; 2],
            };
        }
    }

    fn upload(&self, model: &Model, layout: &RowLayout, state: &State<f32>, rows: &mut PointRows) {
        for (member, placed) in layout.members.iter().enumerate() {
            let Some(emitter) = model.emitter_index(member) else { continue };
            let emitter_state = &state.emitters()[emitter];
            for (index, slot) in state.points.living(model.members[member].slots.clone()).flatten().enumerate() {
                let row = placed.rows.start + self.rings[emitter].row_of(emitter_state.number(index));
                rows.set_row(row, model, &state.points, slot);
                rows.velocities[row].birth_or_density = emitter_state.born[index].max(EXPIRED_BIRTH_TIME);
            }
        }
    }

    /// Packs each ring's living points into the front of its emitter's slots.
    fn download(&self, model: &Model, layout: &RowLayout, rows: &PointRows, state: &mut State<f32>) {
        for (member, placed) in layout.members.iter().enumerate() {
            let Some(emitter) = model.emitter_index(member) else { continue };
            let slots = &model.members[member].slots;
            let ring = &self.reported_rings[emitter];
            let emitter_state = &mut EmitterStates::of_mut(&mut state.subsystems)[emitter];
            let living_rows = placed.rows.clone().filter(|&row| rows.positions[row].signed_mass > 0.0);
            let mut living = 0;
            for (slot, row) in slots.clone().zip(living_rows) {
                rows.copy_row_to(row, &mut state.points, slot);
                state.points.mass[slot] = rows.positions[row].signed_mass;
                emitter_state.born[living] = rows.velocities[row].birth_or_density;
                emitter_state.numbers[living] = ring.number_in(row - placed.rows.start) as u32;
                living += 1;
            }
            emitter_state.progress = ring.progress;
            state.points.vacant[model.emitter_pools()[emitter].vacancy].start = slots.start + living;
        }
    }

    fn begin_substep(&mut self, model: &Model, time: f64, dt: f64, uniforms: &mut StepUniforms) {
        for ((ring, pool), births) in self.rings.iter_mut().zip(model.emitter_pools()).zip(&mut uniforms.births) {
            *births = ring.advance(pool, time, dt);
        }
    }

    fn on_report_requested(&mut self) {
        self.reported_rings.clone_from(&self.rings);
    }

    fn describe_instances(&self, model: &Model, member: usize, time: f64, uniforms: &mut InstanceUniforms) {
        if let Some(emitter) = model.emitter_index(member) {
            uniforms.births = self.rings[emitter].no_births(time);
        }
    }
}
