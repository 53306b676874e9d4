//! The [switches](crate::dynamics::switching) of typed forces, as events of an island.
//!
//! Each switch of each body has two guards, which follow the contacts'. The impulse of a step in a potential goes through the
//! island's rods, welds and loaded contacts, so the energy that decides is that of the whole mechanism along its way.

use super::island::IslandBody;
use super::island_step::{Interruption, IslandStep, Sample, Workspace};
use super::mechanics::{Mechanics, Surroundings};
use super::settings::SETTINGS;
use crate::base::math::Vec3;
use crate::dynamics::branches::Branches;
use crate::dynamics::constraints::rows::{Level, Mode, Twist};
use crate::dynamics::forces::{EnergyFlow, EnergyFlows};
use crate::dynamics::points::Point;
use crate::dynamics::switching::crossing::{Arrival, CrossingScratch};
use crate::dynamics::switching::point::{Motion, StepScales, SwitchedPoint};
use crate::dynamics::switching::search::{Guard, GuardSearch};
use crate::ode::Stepper;
use crate::ode::events::End;

/// The working memory for an island's switches.
#[derive(Default)]
pub struct IslandSwitches {
    /// The tolerance of each switch of each free body, in the present sub-step.
    tolerances: Vec<f64>,
    guards: Vec<Guard>,
    search: GuardSearch,
    /// The interval that is being searched for an event, in s from the start of the sub-step.
    pub interval: [f64; 2],
    /// The length of the latest probe, in s.
    pub probed: f64,
    /// A time within the interval by which a switch's guard seems to have crossed, in s from the start of the sub-step.
    pub suspected: Option<f64>,
    crossing: CrossingScratch,
}

fn switched_point<'a>(surroundings: Surroundings<'a>, body: &IslandBody, point: &Point) -> SwitchedPoint<'a> {
    SwitchedPoint { fields: &surroundings.model.forces.fields, slot: body.slot, mass: point.mass }
}

fn motion_of(point: &Point, time: f64) -> Motion {
    Motion { position: point.position, velocity: point.velocity, time }
}

/// The motion on the cubic Hermite curve between two others, at a time.
fn interpolate(from: Motion, to: Motion, length: f64, elapsed: f64) -> Motion {
    if elapsed >= length {
        return to;
    }
    let fraction = elapsed / length;
    let mean_velocity = (to.position - from.position) / length;
    let square = mean_velocity * 3.0 - from.velocity * 2.0 - to.velocity;
    let cube = from.velocity + to.velocity - mean_velocity * 2.0;
    Motion {
        position: from.position + (from.velocity + (square + cube * fraction) * fraction) * elapsed,
        velocity: from.velocity + (to.velocity - from.velocity) * fraction,
        time: from.time + elapsed,
    }
}

impl IslandSwitches {
    /// Begins an island's step, with its bodies on the branches that they have in `start`.
    pub fn begin(&mut self, mechanics: &mut Mechanics, start: &Branches) {
        self.tolerances.clear();
        for body in mechanics.island.free_bodies() {
            mechanics.branches.copy_point_from(start, body.slot);
        }
    }

    pub fn has_guards(&self) -> bool {
        !self.tolerances.is_empty()
    }

    /// Replaces [`Self::guards`] with those of an island's bodies in some state.
    fn measure(&mut self, surroundings: Surroundings, mechanics: &Mechanics, points: &[Point], time: f64) {
        let branches = &mechanics.branches;
        self.guards.clear();
        let bodies = mechanics.island.free_bodies().iter().zip(points);
        for ((body, point), tolerances) in bodies.zip(self.tolerances.chunks(branches.width.max(1))) {
            switched_point(surroundings, body, point).add_guards(
                motion_of(point, time),
                branches,
                tolerances,
                &mut self.guards,
            );
        }
    }

    /// Sets the switches' guards in a sample at a time. The first is no switch's own, and stands for any that may have crossed
    /// and come back.
    pub fn set_guards(&mut self, surroundings: Surroundings, mechanics: &Mechanics, sample: &mut Sample, time: f64) {
        sample.guards.truncate(mechanics.contact_guard_count());
        if self.has_guards() {
            self.measure(surroundings, mechanics, &sample.points, time);
            sample.guards.push(f64::NAN);
            sample.guards.extend(self.guards.iter().map(|guard| guard.margin));
        }
    }
}

impl Mechanics {
    /// Adds the forces that hold the sliding bodies on their switches to the applied ones. Returns their power, in W.
    pub fn hold_sliding_bodies(&mut self, surroundings: Surroundings, points: &[Point], time: f64) -> EnergyFlows {
        let mut power = EnergyFlows::default();
        for (index, point) in points.iter().enumerate().take(self.island.free_count) {
            let body = self.island.bodies[index];
            if !self.branches.is_sliding(body.slot) {
                continue;
            }
            self.move_obstacles(surroundings.model, time);
            self.build_rows(surroundings.model, points);
            let Self { rows, solver, applied, accelerations, branches, .. } = self;
            let acceleration_with = &mut |force: Vec3| {
                accelerations.clone_from(applied);
                accelerations[index].linear += force / point.mass;
                if !rows.constraints.is_empty() {
                    solver.solve(rows, Level::Acceleration, accelerations);
                }
                accelerations[index].linear
            };
            let switched = switched_point(surroundings, &body, point);
            let force = switched.holding_force(motion_of(point, time), branches, acceleration_with, &mut power);
            applied[index].linear += force / point.mass;
        }
        power
    }
}

impl IslandStep<'_> {
    /// Resolves the impacts at the start of a sub-step, and takes the bodies across the switches that they have reached.
    /// Returns the number of impacts.
    pub fn settle_with_switches(&mut self) -> Result<usize, Interruption> {
        let mut impacts = self.settle()?;
        if self.work.mechanics.branches.of_points.is_empty() {
            return Ok(impacts);
        }
        // A method whose stages lie off the path would have them damped as drift, and lose its order. Its drift ends at a guard.
        let stays_on_path = matches!(
            self.stepper,
            Stepper::Euler | Stepper::EulerCromer | Stepper::PositionVerlet | Stepper::VelocityVerlet
        );
        self.work.mechanics.branches.drift_decay =
            if stays_on_path { self.surroundings.store.branches.drift_decay } else { 0.0 };
        for _ in 0..SETTINGS.max_stalls {
            let Some((body, guard)) = self.crossed_guard() else {
                self.find_switch_tolerances();
                return Ok(impacts);
            };
            self.check_budget()?;
            self.cross_switch(body, guard)?;
            impacts += self.settle()?;
        }
        Err(Interruption::Unsolvable)
    }

    fn switch_scales(&self) -> StepScales {
        StepScales { dt: self.dt, epsilon: self.surroundings.epsilon }
    }

    fn find_switch_tolerances(&mut self) {
        let scales = self.switch_scales();
        let Workspace { mechanics, start, free_ends, switches, .. } = &mut *self.work;
        switches.tolerances.clear();
        for ((body, point), end) in mechanics.island.free_bodies().iter().zip(&start.points).zip(free_ends.iter()) {
            let acceleration = (end.velocity - point.velocity) / self.dt;
            let motion = motion_of(point, self.substep.time);
            let switched = switched_point(self.surroundings, body, point);
            switched.add_tolerances(motion, acceleration, scales, &mechanics.branches, &mut switches.tolerances);
            // The free motion held a sliding body without regard to its rows.
            self.progress.is_disturbed |= mechanics.branches.is_sliding(body.slot);
        }
    }

    /// The index of a body that has crossed a guard by the start of the sub-step, and that of the guard among the body's own.
    fn crossed_guard(&mut self) -> Option<(usize, usize)> {
        if !self.work.switches.has_guards() {
            self.find_switch_tolerances();
        }
        let Workspace { mechanics, start, switches, .. } = &mut *self.work;
        let branches = &mechanics.branches;
        switches.measure(self.surroundings, mechanics, &start.points, self.substep.time);
        if let Some(index) = switches.guards.iter().position(|guard| guard.has_crossed()) {
            return Some((index / (2 * branches.width), index % (2 * branches.width)));
        }
        let bodies = mechanics.island.free_bodies().iter().zip(&start.points).enumerate();
        bodies.filter(|(_, (body, _))| branches.is_sliding(body.slot)).find_map(|(index, (body, point))| {
            let switched = switched_point(self.surroundings, body, point);
            Some((index, switched.struck_slide(motion_of(point, self.substep.time), self.dt, branches)?))
        })
    }

    /// Takes the body with an index across one of its guards.
    fn cross_switch(&mut self, index: usize, guard: usize) -> Result<(), Interruption> {
        let model = self.surroundings.model;
        let scales = self.switch_scales();
        self.find_pressing_accelerations();
        let Workspace { mechanics, start, switches, touching, velocities: [_, response], .. } = &mut *self.work;
        let point = start.points[index];
        let arrival = Arrival {
            guard,
            motion: motion_of(&point, self.substep.time),
            acceleration: mechanics.accelerations[index].linear,
            scales,
            tolerance: switches.tolerances[index * mechanics.branches.width + guard / 2],
            shortest_flight: SETTINGS.shortest_elastic_hop * self.dt,
            is_adaptive: model.solver.is_adaptive,
        };

        // The rows pass an impulse on, and add nothing of their own. The friction of a mere load needs time to act.
        mechanics.touches.clear();
        mechanics.touches.extend(touching.iter().copied());
        mechanics.build_rows(model, &start.points);
        let Mechanics { island, rows, solver, branches, .. } = mechanics;
        for constraint in &mut rows.constraints {
            constraint.acceleration_bias = Vec3::ZERO;
            if constraint.is_friction() {
                constraint.mode = Mode::Open;
            }
        }
        let mut trial_impulse = None;
        let mut outcome = Ok(());
        let inverse_mass = &mut |impulse: Vec3| {
            trial_impulse = Some(impulse);
            response.clear();
            response.resize(start.points.len(), Twist::ZERO);
            response[index].linear = impulse / point.mass;
            if !rows.constraints.is_empty() {
                outcome = solver.find_modes(rows, Level::Acceleration, response).map(|_| ());
            }
            impulse.dot(response[index].linear)
        };
        let switched = switched_point(self.surroundings, &island.bodies[index], &point);
        let crossing = switched.cross(arrival, inverse_mass, branches, &mut switches.crossing);
        outcome?;
        if crossing.is_singular {
            return Err(Interruption::Unsolvable);
        }

        match trial_impulse.filter(|_| crossing.impulse != Vec3::ZERO) {
            Some(trial) => {
                let factor = crossing.impulse.dot(trial) / trial.length_squared();
                for (point, change) in start.points.iter_mut().zip(response.iter()) {
                    point.velocity += change.linear * factor;
                    point.angular_velocity += change.angular * factor;
                }
                let by_obstacles =
                    rows.constraints.iter().map(|constraint| constraint.multiplier.dot(constraint.velocity_bias));
                self.progress.flows[EnergyFlow::Obstacles] -= factor * by_obstacles.sum::<f64>();
            }
            None => start.points[index].velocity += crossing.impulse / point.mass,
        }
        start.points[index].position += crossing.displacement;
        start.history.clear();
        self.progress.flows[EnergyFlow::Driving] += crossing.supplied;
        self.progress.is_disturbed = true;
        self.progress.last_event = Some(self.substep.time);
        Ok(())
    }

    /// Notes that the latest probe has become one end of the interval, and looks for a crossing on the cubics between the ends.
    pub fn suspect_switches(&mut self, end: End) {
        let Workspace { mechanics, ends: [early, late], switches, .. } = &mut *self.work;
        switches.interval[end as usize] = switches.probed;
        let [from, to] = switches.interval;
        let branches = &mechanics.branches;
        let length = to - from;
        let mut earliest = length;
        let bodies = mechanics.island.free_bodies().iter().zip(early.points.iter().zip(&late.points));
        for ((body, (first, last)), tolerances) in bodies.zip(switches.tolerances.chunks(branches.width.max(1))) {
            let switched = switched_point(self.surroundings, body, first);
            let [first, last] =
                [(first, from), (last, to)].map(|(point, time)| motion_of(point, self.substep.time + time));
            let guards_at = &mut |elapsed: f64, guards: &mut Vec<Guard>| {
                let own = guards.len();
                switched.add_guards(interpolate(first, last, length, elapsed), branches, tolerances, guards);
                // A curve strays from a slide's narrow band even where the motion does not.
                for switch in (0..branches.width).filter(|&switch| branches.slide(body.slot, switch).is_some()) {
                    guards[own + 2 * switch..][..2].fill(Guard::FAR);
                }
            };
            let bracket = switches.search.bracket(guards_at, [0.0, length]);
            earliest = bracket.filter(|&[_, end]| end > 0.0).map_or(earliest, |[_, end]| end.min(earliest));
        }
        switches.suspected = (earliest < length).then_some(from + earliest);
    }
}
