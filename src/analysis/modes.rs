//! The modes of small motions about a state.
//!
//! Near a state the equations are linear, y″ = −K·y − C·y′, where y is each displacement times the root of its mass.
//! Products with K and C are finite differences of the forces. Repeating them builds a small basis that soon holds the
//! stiffest motions (Arnoldi's process), and all motions if the scene is small. The modes are those of K and C within it.

use crate::base::math::eigen::{Complex, Matrix, eigenvalues, null_vector};
use crate::base::math::{Random, Vec3};
use crate::collision::shapes::Bounds;
use crate::dynamics::points::Points;
use crate::ode::stability::Mode;
use crate::ode::{Phase, System, Vector};
use crate::pipeline::model::Model;
use crate::pipeline::part::Part;
use crate::pipeline::part_system::{ForceScratch, PartSystem, visit_net_forces};
use crate::pipeline::state::Configuration;
use crate::pipeline::type_map::{SubsystemScratch, SubsystemStates};
use crate::world::World;
use std::sync::Arc;

/// Finite differences move points by this fraction of the scene's size.
const NUDGE: f64 = 1e-6;
/// A stiffness or a damping below this fraction of the largest is their rounding.
const NOISE: f64 = 1e-7;

/// The search goes one basis vector at a time, so that it can be spread over several frames.
pub struct Search {
    setting: Setting,
    /// The points of each integrator, which are searched in turn.
    families: Vec<Family>,
    /// Each mode with the place of its integrator in the model.
    pub found: Vec<(usize, Mode)>,
    random: Random,
}

struct Setting {
    model: Arc<Model>,
    points: Points<f64>,
    subsystems: SubsystemStates,
    time: f64,
    /// Typical of the scene's positions and velocities.
    sizes: [f64; 2],
}

#[derive(Default)]
struct Family {
    stepper: usize,
    parts: Vec<usize>,
    /// For each coordinate of those parts: the root of its mass, and its axis, or 3 for a turn.
    coordinates: Vec<(f64, usize)>,
    /// Those of them that cannot move.
    pinned: Vec<usize>,
    /// Orthonormal vectors, each with K and C times it.
    basis: Vec<[Vec<f64>; 3]>,
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn norm(vector: &[f64]) -> f64 {
    dot(vector, vector).sqrt()
}

fn add(sum: &mut [f64], vector: &[f64], factor: f64) {
    sum.iter_mut().zip(vector).for_each(|(sum, number)| *sum += factor * number);
}

impl Search {
    pub fn new(world: &World) -> Self {
        let model = world.shared_model();
        let mut points = world.points_in_f64();
        model.admit_samples(&mut points);
        let (mut bounds, mut speed) = (Bounds::EMPTY, 0.0_f64);
        for point in (0..points.len()).map(|slot| points.get(slot)) {
            bounds.include(point.position, point.radius);
            speed = speed.max(point.velocity.length());
        }
        let lengths =
            model.forces.springs.iter().filter(|spring| spring.rest_length > 0.0).map(|spring| spring.length(&points));
        let spacings = model.members.iter().filter_map(|member| member.mesh_spacing);
        let shortest = lengths.chain(spacings).filter(|length| *length > 0.0).fold(f64::INFINITY, f64::min);
        let size = Some(bounds.size().length().min(100.0 * shortest).max(1e-3 * bounds.centre().length()))
            .filter(|size| *size > 0.0)
            .unwrap_or(1.0);
        let sizes = [size, if speed > 0.0 { speed } else { size / (100.0 * model.solver.dt) }];
        let setting =
            Setting { model, points, subsystems: world.subsystem_states().clone(), time: world.time(), sizes };

        let mut families: Vec<Family> = (0..setting.model.solver.integrators.len())
            .map(|stepper| Family { stepper, ..Family::default() })
            .collect();
        for (index, part) in setting.model.parts.iter().enumerate() {
            // Points that nothing couples are many copies of one problem, so the first of each member stand for the rest.
            let leads = setting.model.members.iter().any(|member| part.slots.contains(&member.slots.start));
            // A fluid divides the step as it needs.
            if part.meshless.is_empty() && (part.is_coupled || (leads && !setting.model.forces.fields.is_empty())) {
                let room = &mut Default::default();
                let (system, family) = (setting.system(part, room), &mut families[part.integrator]);
                let coordinate = |index: usize| (system.inertia(index).sqrt(), (index / part.slots.len()).min(3));
                let (first, rows) = (family.coordinates.len(), part.pins.iter().map(|slot| slot - part.slots.start));
                family.pinned.extend(rows.flat_map(|row| [0, 1, 2].map(|axis| first + axis * part.slots.len() + row)));
                family.parts.push(index);
                family.coordinates.extend((0..part.layout().moving()).map(coordinate));
            }
        }
        families.retain(|family| !family.parts.is_empty());
        Self { setting, families, found: Vec::new(), random: Random::new(0, "modes") }
    }

    /// Does a little more, and says whether the search is over.
    pub fn work(&mut self) -> bool {
        let Some(family) = self.families.last_mut() else { return true };
        let size = family.coordinates.len() - family.pinned.len();
        if family.basis.len() < size.min(if size.max(self.setting.model.cost.step) <= 30_000 { 48 } else { 12 }) {
            let direction = family.next_direction(&mut self.random);
            let [stiffness, damping] = [0, 1].map(|which| self.setting.response(family, &direction, which));
            family.basis.push([direction, stiffness, damping]);
        } else {
            self.found.extend(family.modes(self.setting.still_axes()).into_iter().map(|mode| (family.stepper, mode)));
            self.families.pop();
        }
        self.families.is_empty()
    }
}

impl Setting {
    fn system<'a>(
        &'a self,
        part: &'a Part,
        scratch: &'a mut (ForceScratch<f64>, SubsystemScratch),
    ) -> PartSystem<'a, f64> {
        let mut system = PartSystem::new(&self.model, part, self.configuration(), &mut scratch.0, &mut scratch.1);
        system.must_be_smooth = true;
        system
    }

    fn configuration(&self) -> Configuration<'_, f64> {
        Configuration { points: &self.points, subsystems: &self.subsystems, hand: None, time: self.time }
    }

    /// K times a direction for `which` 0, and C times it for 1.
    fn response(&self, family: &Family, direction: &[f64], which: usize) -> Vec<f64> {
        let reach = |(number, (root, axis)): (&f64, &(f64, usize))| {
            number.abs() / root * if *axis == 3 { self.sizes[0] } else { 1.0 }
        };
        let nudge =
            NUDGE * self.sizes[which] / direction.iter().zip(&family.coordinates).map(reach).fold(0.0, f64::max);
        // A central difference. That in the velocity is also extrapolated, since drag has a kink at rest.
        let stencil: &[(f64, f64)] = if which == 0 {
            &[(1.0, 0.5), (-1.0, -0.5)]
        } else {
            &[(1.0, -0.5), (-1.0, 0.5), (0.5, 2.0), (-0.5, -2.0)]
        };
        let (mut response, mut rounding) = (vec![0.0; direction.len()], 0.0_f64);
        let (mut phase, mut room, mut a, mut first) = (Phase::default(), Default::default(), Vector::default(), 0);
        for part in family.parts.iter().map(|&part| &self.model.parts[part]) {
            let (mut system, own) = (self.system(part, &mut room), first..first + part.layout().moving());
            for &(offset, weight) in if which == 0 || system.feels_velocity() { stencil } else { &[] } {
                part.load(&self.points, &mut phase);
                let moved = if which == 0 { &mut phase.x } else { &mut phase.v };
                own.clone().for_each(|index| {
                    moved[index - first] += offset * nudge * direction[index] / family.coordinates[index].0
                });
                system.accelerate(&phase.x, &phase.v, &mut a);
                for index in own.clone() {
                    let term = a[index - first] * family.coordinates[index].0 / nudge;
                    response[index] -= weight * term;
                    rounding = rounding.max(100.0 * f64::EPSILON * term.abs());
                }
            }
            first = own.end;
        }
        response
            .iter_mut()
            .filter(|number| !number.is_finite() || number.abs() <= rounding)
            .for_each(|number| *number = 0.0);
        response
    }

    /// The axes that the scene never leaves: it is flat along them, and nothing moves or is pushed that way.
    fn still_axes(&self) -> [bool; 4] {
        let mut stirred = Vec3::ZERO;
        let mut stir = |by: Vec3| stirred = stirred.max(by).max(-by);
        for point in (0..self.points.len()).map(|slot| self.points.get(slot)) {
            stir(point.position - self.points.position.get(0));
            stir(point.velocity);
        }
        visit_net_forces(&self.model, self.configuration(), &mut |_, force| stir(force));
        let can_turn = self.model.parts.iter().any(|part| !part.rotors.is_empty());
        let [x, y, z] = stirred.to_array().map(|size| size == 0.0 && !can_turn && stirred != Vec3::ZERO);
        [x, y, z, false]
    }
}

impl Family {
    /// The largest stiffness and the largest damping that have been seen.
    fn extremes(&self) -> [f64; 2] {
        [1, 2].map(|which| self.basis.iter().map(|vectors| norm(&vectors[which])).fold(0.0, f64::max))
    }

    fn next_direction(&self, random: &mut Random) -> Vec<f64> {
        let [stiffness, damping] = self.extremes();
        let mut candidate = self.basis.last().map(|[_, by_stiffness, by_damping]| {
            let mut sum = by_stiffness.clone();
            add(&mut sum, by_damping, stiffness.sqrt().max(damping));
            sum
        });
        loop {
            let mut vector = candidate
                .take()
                .unwrap_or_else(|| self.coordinates.iter().map(|_| random.uniform(-1.0, 1.0)).collect());
            self.pinned.iter().for_each(|&coordinate| vector[coordinate] = 0.0);
            let before = norm(&vector);
            for [known, ..] in self.basis.iter().chain(&self.basis) {
                let share = dot(known, &vector);
                add(&mut vector, known, -share);
            }
            let length = norm(&vector);
            if length > 1e-6 * before {
                return vector.iter().map(|number| number / length).collect();
            }
        }
    }

    /// Those that swing or die away.
    fn modes(&self, still_axes: [bool; 4]) -> Vec<Mode> {
        let ([most_stiffness, most_damping], size) = (self.extremes(), self.basis.len());
        let unit = most_stiffness.sqrt().max(most_damping);
        if !unit.is_normal() {
            return Vec::new();
        }
        let project = |image: &dyn Fn(&[Vec<f64>; 3]) -> Vec<f64>, scale: f64| -> Matrix {
            let images: Vec<Vec<f64>> = self.basis.iter().map(image).collect();
            self.basis
                .iter()
                .map(|[row, ..]| images.iter().map(|image| (dot(row, image) / scale).into()).collect())
                .collect()
        };
        let (k, c) = (project(&|[_, k, _]| k.clone(), unit * unit), project(&|[.., c]| c.clone(), unit));
        let on_still_axes = |[y, ..]: &[Vec<f64>; 3]| {
            y.iter().zip(&self.coordinates).map(|(y, (_, axis))| y * f64::from(still_axes[*axis])).collect()
        };
        let still = project(&on_still_axes, 1.0);
        let square = |size: usize, entry: &dyn Fn(usize, usize) -> Complex| -> Matrix {
            (0..size).map(|row| (0..size).map(|column| entry(row, column)).collect()).collect()
        };
        let first_order = square(2 * size, &|row, column| match row.checked_sub(size) {
            None => f64::from(column == row + size).into(),
            Some(row) => -(if column < size { k[row][column] } else { c[row][column - size] }),
        });

        let mass = self.coordinates.iter().map(|(root, _)| root * root).sum::<f64>() / self.coordinates.len() as f64;
        let mut modes = Vec::new();
        for rate in eigenvalues(first_order).into_iter().filter(|rate| rate.im >= -NOISE) {
            if rate.re > 1e-4 * rate.norm() {
                // Its growth is not the integrator's doing. But if it swings as it grows, the step must follow the swing.
                modes.extend((rate.im > 1e-3).then(|| (Mode::with_rate(Complex::I * rate.im * unit, mass), false)));
                continue;
            }
            let shape = null_vector(square(size, &|row, column| {
                k[row][column] + c[row][column] * rate + rate * rate * f64::from(row == column)
            }));
            let along = |matrix: &Matrix, largest: f64| {
                let row = |(entries, left): (&Vec<Complex>, &Complex)| {
                    left.conj() * entries.iter().zip(&shape).map(|(a, b)| a * b).sum::<Complex>()
                };
                let value: Complex = matrix.iter().zip(&shape).map(row).sum();
                let clean = |part: f64| if part.abs() > NOISE * largest { part } else { 0.0 };
                Complex::new(clean(value.re), clean(value.im))
            };
            let (stiffness, damping) =
                (along(&k, most_stiffness / (unit * unit)) * unit * unit, along(&c, most_damping / unit) * unit);
            // Of a saddle, what is left to be stable about is its damping.
            let mode = Mode {
                stiffness: if stiffness.re < 0.0 && damping.im == 0.0 { Complex::ZERO } else { stiffness },
                damping,
                mass,
            };
            // In sheared air, one that dies away can share its shape with one that grows.
            let has_growing_twin = mode.rates().iter().any(|rate| rate.re > NOISE * rate.norm());
            let mode = if has_growing_twin {
                Mode::with_rate(Complex::new(rate.re.min(0.0), rate.im) * unit, mass)
            } else {
                mode
            };
            if mode.speed() > 0.0 && damping.re >= 0.0 {
                modes.push((mode, along(&still, 1.0).re > 0.99));
            }
        }
        // A mode that nothing will stir counts only if it is the stiffest, since then the least touch is enough.
        let fastest = modes.iter().filter(|(_, is_still)| !is_still).map(|(mode, _)| mode.speed()).fold(0.0, f64::max);
        modes
            .into_iter()
            .filter(|(mode, is_still)| !is_still || mode.speed() > 1.001 * fastest)
            .map(|(mode, _)| mode)
            .collect()
    }
}
