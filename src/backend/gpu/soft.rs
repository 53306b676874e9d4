//! Soft bodies on the GPU. Their links and cells become the elements of elements.wgsl.

use super::elements::{ElementLaw, ElementSource, link};
use super::layout::PointProperties;
use super::structs::{Element, FaceCorner};
use super::subsystem::GpuSubsystem;
use super::support::Rule;
use crate::dynamics::points::Points;
use crate::pipeline::model::Model;
use crate::subsystems::soft::{Cell, Law};
use bytemuck::Zeroable;

/// The soft bodies' section of the table in [`super::support`].
pub const RULES: &[Rule] = &[
    Rule::runs(&[
        (
            "Rope",
            "type from to length segments pinned velocity thickness mass stiffness damping bending_stiffness drag",
        ),
        ("Strands", "type count position direction radius spread lean length length_variation segments thickness"),
        ("Strands", "mass stiffness damping bending_stiffness drag"),
        ("Cloth", "type origin u v nodes pinned pinned_sides velocity thickness"),
        ("Cloth", "mass stiffness shear_stiffness bending_stiffness damping drag"),
        ("Cube", "type center size nodes scale orientation velocity angular_velocity pinned pinned_sides"),
        ("Cube", "mass stiffness bending_stiffness damping drag"),
    ]),
    Rule::runs_unless(&[("Cloth", "self_collision")], "surfaces that collide with each other or themselves", |model| {
        model.parts.iter().any(|part| part.joints.skin.has_pairs())
    }),
    Rule::refused(&[("SoftSolid", "type")], "a solid", |model| {
        model.structures().any(|bodies| bodies.cells.iter().any(|cell| cell.law == Law::Solid))
    }),
    Rule::refused(&[("Rope", "strength"), ("Cloth", "strength")], "tearing", |model| {
        model.structures().any(|bodies| bodies.links.iter().any(|link| link.strength.is_finite()))
    }),
    Rule::runs_unless(&[("Cloth", "air_density")], "wind on cloth", |model| {
        // Cloth and tracers both sample the air's velocity, and the tracers' slots come after the free ones.
        model.forces.iter().any(|(_, reach)| reach.sails.iter().any(|slots| slots.start < model.free.end))
    }),
];

/// The soft bodies of a run on the GPU. All their state is in the points and in the elements' strains.
pub struct GpuSoftBodies;

/// A shear or bending cell as an element on these slots.
fn cell_element(cell: &Cell, slots: [u32; 4]) -> Element {
    let shape = |index: usize| cell.shape[index] as f32;
    let common = Element { points: slots, stiffness: cell.stiffness as f32, ..Element::zeroed() };
    match cell.law {
        Law::Shear => Element { law: ElementLaw::Shear as u32, shear_scale: shape(0), shear_rest: shape(1), ..common },
        Law::Bend => Element {
            law: ElementLaw::Bend as u32,
            bend_weights: [shape(0), shape(1), shape(2)],
            bend_rest: [shape(3), shape(4), shape(5)],
            ..common
        },
        Law::Solid => unreachable!("a solid was refused"),
    }
}

impl GpuSubsystem for GpuSoftBodies {
    fn describe_member(&self, model: &Model, member: usize, properties: &mut PointProperties) {
        if let Some((_, body)) = model.piece(member) {
            properties.drag_rate = body.character.drag;
            properties.contact_margin = body.character.clearance;
        }
    }

    fn add_elements(&self, model: &Model, points: &Points<f32>, elements: &mut Vec<ElementSource>) {
        let damage = &points.wear;
        for bodies in model.structures() {
            let slot_of = |row: u32| bodies.origin + row as usize;
            for (cell, id) in bodies.cells.iter().zip(bodies.cell_id(0)..).filter(|(_, id)| !damage.broken[*id]) {
                let element = cell_element(cell, cell.corners.map(|row| slot_of(row) as u32));
                let strain =
                    damage.strain(id).unwrap_or_else(|| cell.strain(|row| points.position.get(slot_of(row)).cast()).0);
                elements.push(ElementSource { id, element, strain });
            }
            for (index, spring) in bodies.links.iter().enumerate() {
                let id = bodies.link_id(index);
                if !damage.broken[id] {
                    let ends = spring.ends.map(slot_of);
                    let element =
                        link(ElementLaw::AxialLink, ends, spring.rest_length, spring.stiffness, spring.damping);
                    elements.push(ElementSource { id, element, strain: bodies.stretch(points, index) });
                }
            }
        }
    }

    fn add_face_corners(&self, model: &Model, points: &Points<f32>, member: usize, corners: &mut Vec<FaceCorner>) {
        let Some((bodies, body)) = model.piece(member) else { return };
        for index in body.faces.clone().filter(|&index| !points.wear.broken[bodies.face_id(index)]) {
            let face = &bodies.faces[index];
            for (row, uv) in face.corners.into_iter().zip(face.uv) {
                corners.push(FaceCorner { node: row - body.rows.start as u32, _padding: 0, uv });
            }
        }
    }
}
