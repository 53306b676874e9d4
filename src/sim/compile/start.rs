//! The points at the start, and what springs and rods take from them.

use crate::base::error::{Error, Result};
use crate::base::math::{Quat, Random, Real, Vec3, sort};
use crate::collision::geometry::Ball;
use crate::dynamics::constraints::rods::Rod;
use crate::dynamics::forces::spring::End;
use crate::dynamics::points::{Point, Points};
use crate::pipeline::model::{Member, Model};
use crate::scene::format::{Body, SceneSpec};
use crate::subsystems::soft::SoftMesh;

pub fn point_of(body: &Body) -> Point {
    Point {
        position: body.position,
        velocity: body.velocity,
        orientation: body.orientation.checked_rotation(),
        spin: body.angular_velocity,
        mass: body.mass,
        radius: body.radius,
        ..Point::AT_REST
    }
}

/// A point of its member's make, without the motion that that cannot have.
pub fn restrained(mut point: Point, member: &Member) -> Point {
    point.inertia_factor = member.inertia_factor;
    if member.fixed {
        point.velocity = Vec3::ZERO;
    }
    if member.fixed || member.radius == 0.0 {
        point.spin = Vec3::ZERO;
    }
    point
}

pub fn populate<R: Real>(
    spec: &SceneSpec,
    Model { members, nurseries, dt, .. }: &Model,
    drafts: &[SoftMesh],
) -> Result<Points<R>> {
    let turned = spec.bodies.iter().any(|body| point_of(body).orientation != Quat::IDENTITY);
    let count = members.iter().map(|member| member.slots.len()).sum();
    let mut points = Points::<R>::new(count, turned || members.iter().any(|member| member.radius > 0.0));
    let mut spheres = Vec::new();
    for (index, member) in members.iter().enumerate().filter(|(_, member)| member.fluid.or(member.swarm).is_none()) {
        let mut slots = member.slots.clone();
        let mut add =
            |point: Point| points.set(slots.next().expect("a group makes its count"), restrained(point, member));
        let path = if let Some(body) = spec.bodies.get(index) {
            add(point_of(body));
            format!("bodies.{index}")
        } else {
            let (index, mut random) = (index - spec.bodies.len(), Random::new(spec.seed, &member.name));
            let path = format!("groups.{index}");
            spec.groups[index].source().make(&mut random, &spheres, &mut add).map_err(|error| error.within(&path))?;
            drafts[spec.bodies.len() + index].points.iter().copied().for_each(&mut add);
            // An emitter's slots hold samples of its points, which tell how lively the scene will be.
            for (nursery, number) in
                member.nursery.iter().flat_map(|&own| std::iter::repeat(&nurseries[own]).zip(0..member.slots.len()))
            {
                let (point, age) =
                    (nursery.newborn(number as u32).0, dt * (number + 1) as f64 / member.slots.len() as f64);
                add(Point { position: point.position + point.velocity * age, ..point });
            }
            path
        };
        for point in member.slots.clone().map(|slot| points.get(slot)) {
            let sizes = [point.mass, 1.0 / point.mass, point.radius];
            if !point.motion().chain(sizes).all(f64::is_finite) {
                return Err(Error::at(
                    path,
                    "a number here is too large or too small for f32. Set solver.precision to \"f64\".",
                ));
            }
            if point.radius > 0.0 {
                spheres.push(Ball { centre: point.position, radius: point.radius });
            }
        }
    }
    points.vacant = vec![0..0; nurseries.len() + members.iter().filter(|member| member.fluid.is_some()).count()];
    nurseries.iter().for_each(|nursery| points.vacant[nursery.vacancy] = nursery.slots.clone());
    Ok(points)
}

/// A spring or a rod that is given no length takes it from the start, and keeps it even if the start is moved later.
pub fn take_lengths(
    spec: &SceneSpec,
    model: &mut Model,
    earlier: Option<&Model>,
    point: &dyn Fn(usize) -> Point,
) -> Result<()> {
    for (index, (spring, declared)) in model.springs.iter_mut().zip(&spec.springs).enumerate() {
        let ([from, to], kept) =
            (spring.ends.map(|end| end.on(&point(end.slot))), earlier.and_then(|old| old.springs.get(index)));
        spring.rest_length = declared.rest_length.or(kept.map(|kept| kept.rest_length)).unwrap_or((to - from).length());
    }
    for (index, declared) in spec.rods.iter().enumerate() {
        let (ends, kept) = (model.rods[index].ends, earlier.and_then(|old| old.rods.get(index)));
        let span = point(ends[1]).position - point(ends[0]).position;
        let length = declared.length.or(kept.map(|kept| kept.length)).unwrap_or(span.length());
        if length == 0.0 {
            let message =
                "both ends start in one place, so it has no length. Move one, or join them with a stiff spring.";
            return Err(Error::at(format!("rods.{index}.between"), message));
        }
        model.rods[index] =
            Rod { ends, length, weights: ends.map(|end| f64::from(!model.is_held(end)) / point(end).mass) };
    }
    Ok(())
}

/// Lists each spring in the part that it moves.
pub fn attach_springs(Model { springs, parts, .. }: &mut Model, point: &dyn Fn(usize) -> Point) {
    let mut turned = Vec::new();
    let mut order: Vec<_> = springs.iter().map(|spring| spring.slots()[0] as f64).zip(0..).collect();
    sort(&mut order);
    for (_, index) in order {
        let spring = &springs[index];
        if let Some(part) = parts.iter_mut().find(|part| spring.ends.iter().any(|end| part.slots.contains(&end.slot))) {
            let turns =
                |end: &&End| part.slots.contains(&end.slot) && end.offset != Vec3::ZERO && point(end.slot).radius > 0.0;
            turned.extend(spring.ends.iter().filter(turns).map(|end| (0.0, end.slot)));
            part.springs.push(index);
            part.is_conservative &= spring.damping == 0.0;
        }
    }
    sort(&mut turned);
    turned.dedup();
    for part in parts.iter_mut().filter(|part| part.is_coupled) {
        part.rotors = turned.iter().map(|(_, slot)| *slot).filter(|slot| part.slots.contains(slot)).collect();
    }
}
