//! A crowd's step, one contact at a time and in plain numbers. It is the version to read, and the tuned one is held to it.

use super::law::SLOP;
use super::{Cell, Crowd, PARTINGS, Pace};
use crate::base::math::{Random, Real, Vec3, unrow};
use crate::collision::geometry::{Plane, Surface};
use crate::collision::{Contact, MaterialTable, StaticColliders};
use crate::dynamics::contact::pair::Other;
use crate::dynamics::contact::pairs::PUSH;
use crate::dynamics::contact::{
    CachedContact, ContactSolver, ContactStep, MassProperties, SolverBody, Workspace, load,
};

const FRICTION: f64 = 0.4;
const ROLLING: f64 = 0.05;

#[derive(Clone, Copy, Default)]
struct Sphere {
    velocity: Vec3,
    spin: Vec3,
    shift: Vec3,
    radius: f64,
    inverse_mass: f64,
    inverse_inertia: f64,
}

struct Touching {
    /// A wall is the last sphere, which has no radius and cannot be moved.
    sides: [usize; 2],
    normal: Vec3,
    first_gap: f64,
    gap: f64,
    push: f64,
    grip: Vec3,
    roll: Vec3,
}

fn at_most(vector: Vec3, limit: f64) -> Vec3 {
    if vector.length() > limit { vector * (limit / vector.length()) } else { vector }
}

impl Touching {
    fn give(&self, spheres: &mut [Sphere], impulse: Vec3, turning: Vec3) {
        for (side, sign) in self.sides.into_iter().zip([1.0, -1.0]) {
            let sphere = &mut spheres[side];
            let arm = self.normal * (-sign * sphere.radius);
            sphere.velocity += impulse * (sign * sphere.inverse_mass);
            sphere.spin += (arm.cross(impulse) + turning) * (sign * sphere.inverse_inertia);
        }
    }

    fn press(&mut self, spheres: &mut [Sphere], step: f64) {
        let ([a, b], normal) = (self.sides.map(|side| spheres[side]), self.normal);
        let relative = a.velocity - a.spin.cross(normal * a.radius) - b.velocity - b.spin.cross(normal * b.radius);
        let (parting, ease) = (relative.dot(normal), a.inverse_mass + b.inverse_mass);
        let push = (self.push - (parting + self.gap.max(0.0) / step) / ease).max(0.0);
        self.gap += (parting + (push - self.push) * ease) * step;
        let ease = ease + a.radius * a.radius * a.inverse_inertia + b.radius * b.radius * b.inverse_inertia;
        let grip = at_most(self.grip - (relative - normal * parting) / ease, FRICTION * push);
        self.give(spheres, normal * (push - self.push) + grip - self.grip, Vec3::ZERO);
        (self.push, self.grip) = (push, grip);
    }

    fn brake(&mut self, spheres: &mut [Sphere]) {
        let [a, b] = self.sides.map(|side| spheres[side]);
        let radius = if b.radius > 0.0 { a.radius * b.radius / (a.radius + b.radius) } else { a.radius };
        let wanted = self.roll - (a.spin - b.spin) / (a.inverse_inertia + b.inverse_inertia);
        let roll = at_most(wanted, ROLLING * radius * self.push);
        self.give(spheres, Vec3::ZERO, roll - self.roll);
        self.roll = roll;
    }

    fn part(&self, spheres: &mut [Sphere]) {
        let [a, b] = self.sides.map(|side| spheres[side]);
        let (gap, clearance) = (self.first_gap + (a.shift - b.shift).dot(self.normal), a.radius + b.radius);
        let clearance = clearance + if b.radius > 0.0 { 0.0 } else { self.first_gap.abs() - self.first_gap };
        let depth = (-gap - SLOP * clearance).clamp(0.0, PUSH / 2.0 * clearance);
        let push = self.normal * (depth / (a.inverse_mass + b.inverse_mass));
        spheres[self.sides[0]].shift += push * a.inverse_mass;
        spheres[self.sides[1]].shift -= push * b.inverse_mass;
    }
}

/// `lots` are the contacts of each cell, in the order that they are swept in.
fn solve(movers: &[SolverBody], lots: &mut [Vec<Touching>], Pace { count, step, .. }: Pace) -> Vec<Sphere> {
    let sphere = |&SolverBody { start_velocity, spin, radius, inverse_mass, inverse_inertia, .. }: &SolverBody| {
        Sphere { velocity: start_velocity, spin, shift: Vec3::ZERO, radius, inverse_mass, inverse_inertia }
    };
    let mut spheres: Vec<_> = movers.iter().map(sphere).chain([Sphere::default()]).collect();
    for _ in 0..count {
        spheres.iter_mut().zip(movers).for_each(|(sphere, mover)| sphere.velocity += mover.free_acceleration * step);
        lots.iter().flatten().for_each(|own| own.give(&mut spheres, own.normal * own.push + own.grip, own.roll));
        for lot in lots.iter_mut() {
            lot.iter_mut().for_each(|contact| contact.press(&mut spheres, step));
            lot.iter_mut().for_each(|contact| contact.brake(&mut spheres));
        }
        spheres.iter_mut().for_each(|sphere| sphere.shift += sphere.velocity * step);
    }
    for _ in 0..PARTINGS {
        lots.iter().flatten().for_each(|contact| contact.part(&mut spheres));
    }
    spheres
}

/// The contacts of a tuned crowd, made afresh. Only their order is taken from it.
fn lots<R: Real>(cells: &[Cell<R>], space: &Workspace, loads: &[CachedContact], pace: Pace) -> Vec<Vec<Touching>> {
    let (left, [own, right @ ..]) = cells.split_at(cells.len() / 2) else { return Vec::new() };
    let contact = |&(link, _): &(super::Link, _)| {
        let a = &space.movers[link.movers[0] as usize];
        let (second, other, normal, gap, ease) =
            match space.pairs.get(link.pair as usize).map(|pair| (pair.other, pair)) {
                Some((Other::Wall(wall), pair)) => {
                    (space.movers.len(), wall | load::WALL, pair.side.normal, pair.start_gap, a.inverse_mass)
                }
                _ => {
                    let b = &space.movers[link.movers[1] as usize];
                    let (offset, ease) = (a.start - b.start, a.inverse_mass + b.inverse_mass);
                    (b.slot, b.slot as u32, offset / offset.length(), offset.length() - a.radius - b.radius, ease)
                }
            };
        let mut contact = Touching {
            sides: [a.slot, second],
            normal,
            first_gap: gap,
            gap,
            push: 0.0,
            grip: Vec3::ZERO,
            roll: Vec3::ZERO,
        };
        if let Some(load) = loads.iter().find(|load| load.key == [a.slot as u32, other]) {
            let (scale, grip) = (pace.step / ease, load.grip.cast::<f64>());
            contact.push = f64::from(load.push + (load.mean - load.push) * pace.relaxing) * scale;
            (contact.grip, contact.roll) = ((grip - normal * grip.dot(normal)) * scale, load.roll.cast() * scale);
        }
        contact
    };
    let own = own.order.iter().filter_map(|&link| own.links.get(link as usize)).map(contact).collect();
    [left, right].into_iter().flat_map(|half| lots(half, space, loads, pace)).chain([own]).collect()
}

/// Takes a heap of unlike spheres through some steps, and returns the worst difference from the plain version.
fn worst_difference<R: Real>(count: usize) -> f64 {
    let contact = Contact { restitution: 0.0, friction: FRICTION, rolling_resistance: ROLLING, impact_damping: 0.0 };
    let scenery = StaticColliders::new(vec![(vec![Surface::HalfSpace(Plane::through(Vec3::ZERO, Vec3::Y))], 0, None)]);
    let setting = &ContactStep {
        scenery: &scenery,
        passages: &[],
        materials: &MaterialTable::new(&contact),
        dt: 0.01,
        epsilon: R::EPSILON,
    };
    let (random, ContactSolver { space, crowd }) =
        (&mut Random::new(count as u64, "heap"), &mut ContactSolver::<R>::default());
    let falling = |slot: usize, position: Vec3, velocity: Vec3, matter: MassProperties| {
        let gain = Vec3::Y * -0.1;
        SolverBody::new(
            slot,
            (position, velocity),
            (position + (velocity + gain / 2.0) * 0.01, velocity + gain),
            0.01,
            matter,
        )
    };
    for slot in 0..count {
        let mut shake = |size: f64| random.in_box(Vec3::splat(-size), Vec3::splat(size));
        let place = Vec3::from([slot % 13, slot / 13 % 4, slot / 52].map(|place| place as f64 + 0.5)) + shake(0.01);
        let (velocity, spin, inverse_mass) = (shake(0.5), shake(2.0), 1.0 + shake(0.8).x);
        let matter = MassProperties {
            inverse_mass,
            radius: 0.508 + shake(0.01).x,
            inverse_inertia: 10.0 * inverse_mass,
            spin,
            finish: 0,
        };
        space.movers.push(falling(slot, place, velocity, matter));
    }
    let (mut loads, mut worst) = (Vec::new(), 0.0_f64);
    for _ in 0..3 {
        space.index.fill(&loads);
        assert!(space.find_pairs(setting).is_ok());
        space.find_clusters(setting);
        let (before, pace) = (space.movers.clone(), Pace::new(setting.dt, space.index.strain, space.links.len()));
        crowd.hold(space, setting, &loads);
        let ended = std::mem::replace(&mut space.movers, before);
        let Crowd { cells, used, bodies, homes, .. } = &*crowd;
        for (sphere, [_, row]) in
            solve(&space.movers, &mut lots(&cells[..*used], space, &loads, pace), pace).iter().zip(homes)
        {
            let Some(body) = bodies.get(*row as usize) else { continue };
            let pairs = [
                (body.velocity, sphere.velocity),
                (body.spin, sphere.spin * sphere.radius),
                (body.shift, sphere.shift),
            ];
            worst =
                pairs.into_iter().fold(worst, |worst, (tuned, plain)| worst.max((unrow::<R>(tuned) - plain).length()));
        }
        loads.clear();
        crowd.remember_loads(&mut loads);
        assert!(loads.len() > count / 2, "the heap does press on itself");
        let next =
            |&SolverBody { slot, position, velocity, spin, inverse_mass, radius, inverse_inertia, .. }: &SolverBody| {
                falling(
                    slot,
                    position,
                    velocity,
                    MassProperties { inverse_mass, radius, inverse_inertia, spin, finish: 0 },
                )
            };
        space.movers = ended.iter().map(next).collect();
    }
    worst
}

#[test]
fn batches_and_cells_do_what_the_plain_version_does() {
    for count in [53, 601, 1303] {
        let (wide, narrow) = (worst_difference::<f64>(count), worst_difference::<f32>(count));
        assert!(wide < 1e-11 && narrow < 1e-4, "{count} spheres differ by {wide} in f64, and {narrow} in f32");
    }
}
