//! What joins a part's points besides the scene's springs: pins, rods, and the elements and surfaces of deformable groups.

use super::substeps;
use crate::base::error::{Error, Result, figure};
use crate::base::math::{Random, Real, Vec3, sort};
use crate::dynamics::constraints::rods;
use crate::dynamics::constraints::rods::RodSystem;
use crate::dynamics::points::{Damage, Points};
use crate::pipeline::model::{Member, Model, Part};
use crate::scene::format::SceneSpec;
use crate::subsystems::soft::contact::{Collider, CollisionMesh};
use crate::subsystems::soft::{RIGID, SoftBodies, SoftMesh};
use std::sync::Arc;

#[derive(Default)]
pub struct Joints {
    /// Slots, in order.
    pub pins: Vec<usize>,
    pub truss: RodSystem,
    /// Its groups come last in the part.
    pub structure: SoftBodies,
    pub skin: CollisionMesh,
    /// The slots of the fixed spheres, which the skin knows by the rows after the part's own.
    pub anvils: Vec<usize>,
}

impl Joints {
    #[inline]
    pub fn deforms(&self) -> bool {
        !self.structure.pieces.is_empty()
    }
}

/// One for each member. Only a deformable group has anything in its own.
pub fn drafts(spec: &SceneSpec) -> Result<Vec<SoftMesh>> {
    let mut drafts: Vec<SoftMesh> = Vec::new();
    drafts.resize_with(spec.bodies.len(), SoftMesh::default);
    for (index, group) in spec.groups.iter().enumerate() {
        let within = |error: Error| error.within(format!("groups.{index}"));
        let mut draft = group.source().draft(&mut Random::new(spec.seed, &group.common.id)).map_err(within)?;
        let integrator = group.common.integrator.as_ref().unwrap_or(&spec.solver.integrator);
        if !integrator.is_xpbd() && draft.links.iter().any(|link| link.stiffness >= RIGID) {
            let message = format!(
                "without a finite \"stiffness\" this cannot stretch, which {} cannot do. Give it one, or use the integrator \"xpbd\".",
                integrator.title()
            );
            return Err(within(Error::at("stiffness", message)));
        }
        let mut order: Vec<_> = draft.pins.iter().map(|&pin| (0.0, pin)).collect();
        sort(&mut order);
        order.dedup();
        draft.pins = order.into_iter().map(|(_, pin)| pin).collect();
        drafts.push(draft);
    }
    Ok(drafts)
}

/// Gives each part its joints and its sub-steps, and the points their wear.
pub fn join<R: Real>(spec: &SceneSpec, model: &mut Model, drafts: &[SoftMesh], points: &mut Points<R>) {
    let mut elements = model.springs.len();
    for index in 0..model.parts.len() {
        let part = &model.parts[index];
        if part.is_coupled {
            let joints = Joints::of(model, part, drafts, points, elements);
            elements = joints.structure.face_id(joints.structure.faces.len());
            model.parts[index].adopt(joints, &mut model.springs);
        }
        let part = &model.parts[index];
        let substeps =
            spec.solver.substeps.map_or_else(|| substeps::enough(model, part, points), |given| given as usize);
        let substeps = if model.steppers[part.stepper].integrator.is_xpbd() { substeps } else { 1 };
        let effort = part.joints.structure.effort() + part.joints.truss.effort();
        model.effort += effort + (substeps - 1) * (effort + part.slots.len() + 3 * part.springs.len());
        model.parts[index].substeps = substeps;
    }
    if elements > model.springs.len() || model.steppers.iter().any(|stepper| stepper.integrator.is_xpbd()) {
        points.wear = Damage::new(elements);
    }
}

impl Part {
    fn adopt(&mut self, joints: Joints, springs: &mut [crate::dynamics::forces::spring::Spring]) {
        let Joints { structure, skin, truss, .. } = &joints;
        let is_damped = structure.links.iter().any(|link| link.damping > 0.0);
        self.is_conservative &= !is_damped && structure.pieces.iter().all(|piece| piece.character.drag == 0.0);
        self.has_rods = !truss.rods.is_empty();
        // Friction against a surface can turn any sphere.
        if joints.deforms() {
            let spheres = skin.things.iter().filter(|thing| thing.is_sphere).flat_map(|thing| thing.rows.clone());
            self.rotors = spheres.map(|row| self.slots.start + row).filter(|slot| self.slots.contains(slot)).collect();
        }
        for &spring in &self.springs {
            springs[spring].ends.iter_mut().for_each(|end| end.rotor = self.rotors.binary_search(&end.slot).ok());
        }
        self.joints = Arc::new(joints);
    }
}

impl Joints {
    /// `first` counts the elements of earlier parts.
    fn of<R: Real>(model: &Model, part: &Part, drafts: &[SoftMesh], points: &Points<R>, first: usize) -> Self {
        let (origin, mut joints) = (part.slots.start, Self::default());
        let is_own = |member: &Member| !member.fixed && part.slots.contains(&member.slots.start);
        let own = || model.members.iter().enumerate().filter(|(_, member)| is_own(member) && member.is_deformable);
        joints.pins = model.pins.iter().copied().filter(|slot| part.slots.contains(slot)).collect();
        for rod in model
            .rods
            .iter()
            .filter(|rod| rod.weights != [0.0; 2] && rod.ends.iter().any(|end| part.slots.contains(end)))
        {
            joints.truss.add(*rod);
        }
        let placed = own().map(|(index, member)| (index, member.slots.start - origin, &drafts[index]));
        joints.structure = SoftBodies::new(origin, part.slots.len(), first, placed);
        if !joints.deforms() {
            return joints;
        }

        let Self { structure, skin, anvils, .. } = &mut joints;
        let place = |row: u32| points.position.get(origin + row as usize).cast();
        for member in model.members.iter().filter(|member| member.radius > 0.0 && (member.fixed || is_own(member))) {
            let first = if member.fixed { part.slots.len() + anvils.len() } else { member.slots.start - origin };
            anvils.extend(member.slots.clone().filter(|_| member.fixed));
            let (rows, finish) = (first..first + member.slots.len(), model.finish_at(member.slots.start));
            skin.add_spheres(Collider {
                rows,
                is_sphere: true,
                skin: member.radius,
                clearance: member.radius,
                finish,
                ..Collider::default()
            });
        }
        skin.spacing = structure.pieces.iter().map(|piece| piece.character.spacing).fold(f64::INFINITY, f64::min);
        for piece in &structure.pieces {
            let (own, finish) = (piece.character, model.finish_at(origin + piece.rows.start));
            let (rows, collides_with_itself) = (piece.rows.clone(), own.collides_with_itself);
            let thing = Collider {
                rows,
                is_sphere: false,
                skin: own.skin,
                clearance: own.clearance,
                finish,
                collides_with_itself,
            };
            if piece.faces.is_empty() {
                skin.add_strands(
                    thing,
                    piece.links.clone().map(|link| (structure.links[link].ends, structure.link_id(link))),
                );
            } else {
                skin.add_surface(
                    thing,
                    piece.faces.clone().map(|face| (structure.faces[face].corners, structure.face_id(face))),
                    &place,
                );
            }
        }

        // A rope may be tied on anywhere in a sphere, which must not then throw it out.
        let ties = model
            .springs
            .iter()
            .map(|spring| spring.ends.map(|end| end.slot))
            .chain(model.rods.iter().map(|rod| rod.ends));
        let mut tied = Vec::new();
        for [sphere, point] in ties.flat_map(|[first, second]| [[first, second], [second, first]]) {
            let own = part.slots.contains(&sphere).then(|| sphere - origin);
            let row = own.or_else(|| Some(part.slots.len() + anvils.iter().position(|&slot| slot == sphere)?));
            let piece = structure.pieces.iter().find(|piece| piece.rows.contains(&point.wrapping_sub(origin)));
            if let (Some(row), Some(piece), sphere) = (row, piece, points.get(sphere)) {
                let is_within = |own: &usize| {
                    (place(*own as u32) - sphere.position).length() < sphere.radius + 2.0 * piece.character.skin
                };
                tied.extend(
                    piece.rows.clone().filter(|own| sphere.radius > 0.0 && is_within(own)).map(|own| (row as f64, own)),
                );
            }
        }
        sort(&mut tied);
        skin.tied = tied.into_iter().map(|(sphere, point)| [sphere as u32, point as u32]).collect();
        joints
    }
}

/// Brings a part's points to the lengths of its rods, and takes away any velocity along those. Returns the largest
/// fraction by which a length is still wrong.
///
/// After a step of `dt` it is Andersen's RATTLE: the rods pull as they lay when the step began, and so add the velocity
/// that the move took. That keeps a symplectic method from drifting.
pub fn fit_rods<R: Real>(truss: &RodSystem, points: &mut Points<R>, room: &mut rods::Room, dt: Option<f64>) -> f64 {
    let span = |columns: &crate::dynamics::points::Columns<R>, [from, to]: [usize; 2]| {
        columns.get(to).cast::<f64>() - columns.get(from).cast()
    };
    let misfit = |points: &Points<R>| {
        truss
            .rods
            .iter()
            .map(|rod| (span(&points.position, rod.ends).length() / rod.length - 1.0).abs())
            .fold(0.0, f64::max)
    };
    let add = |columns: &mut crate::dynamics::points::Columns<R>, slot: usize, change: Vec3| {
        columns.set(slot, columns.get(slot) + change.cast())
    };
    let is_gentle =
        |dt: &f64| truss.rods.iter().all(|rod| span(&points.velocity, rod.ends).length() * dt < 0.3 * rod.length);
    let (tries, dt) = (if dt.is_some() { 8 } else { 100 }, dt.filter(is_gentle));
    for _ in 0..tries {
        truss.factor(
            &|slot| points.position.get(slot).cast() - points.velocity.get(slot).cast() * dt.unwrap_or(0.0),
            room,
        );
        truss.solve(&|rod, _| span(&points.position, rod.ends).length() - rod.length, room);
        truss.pull(room, &mut |slot, change| {
            add(&mut points.position, slot, change);
            add(&mut points.velocity, slot, dt.map_or(Vec3::ZERO, |dt| change / dt));
        });
        if misfit(points) < 8.0 * R::EPSILON {
            break;
        }
    }
    truss.factor(&|slot| points.position.get(slot).cast(), room);
    truss.solve(&|rod, axis| span(&points.velocity, rod.ends).dot(axis), room);
    truss.pull(room, &mut |slot, change| add(&mut points.velocity, slot, change));
    misfit(points)
}

/// Makes some points fit the pins and the rods of a model that is new to them.
pub fn restrain<R: Real>(model: &Model, points: &mut Points<R>) -> Result<()> {
    model.pins.iter().for_each(|&slot| points.velocity.set(slot, Vec3::ZERO));
    for part in model.parts.iter().filter(|part| part.has_rods) {
        fit_rods(&part.joints.truss, points, &mut rods::Room::default(), None);
    }
    for (index, rod) in model.rods.iter().enumerate() {
        let [from, to] = rod.ends.map(|end| points.get(end).position);
        let fits = ((to - from).length() - rod.length).abs() < 1e-3 * rod.length + 8.0 * R::EPSILON * from.taxicab();
        if !fits {
            let message = format!(
                "no way was found to put its ends {} m apart, and keep the other rods' lengths.",
                figure(rod.length)
            );
            return Err(Error::at(format!("rods.{index}.length"), message));
        }
    }
    Ok(())
}
