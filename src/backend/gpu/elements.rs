//! The springs and the cells of a model, in colours that can each be solved at once, and then the faces of its cloth.

use super::table::Rows;
use crate::base::math::sort;
use crate::dynamics::forces::spring::DampingMode;
use crate::dynamics::points::Points;
use crate::pipeline::model::Model;
use crate::subsystems::soft::Law;
use std::ops::Range;

#[derive(Default)]
pub struct Elements {
    pub rows: Rows,
    pub colours: Vec<Range<usize>>,
    /// Each one's place in the wear, and its strain at the start.
    pub ids: Vec<usize>,
    pub strains: Vec<[f32; 4]>,
    /// For each deformable member, the rows of its faces' corners.
    pub faces: Vec<(usize, Range<usize>)>,
}

struct Element {
    id: usize,
    corners: [usize; 4],
    /// Its law, its stiffness and its damping.
    law: [f64; 3],
    shape: [f64; 6],
    strain: f64,
}

fn link(id: usize, [from, to]: [usize; 2], law: [f64; 3], rest_length: f64, strain: f64) -> Element {
    Element { id, corners: [from, to, from, from], law, shape: [rest_length, 0.0, 0.0, 0.0, 0.0, 0.0], strain }
}

/// Those that are whole, in the order that the CPU takes them.
fn list(model: &Model, points: &Points<f32>) -> Vec<Element> {
    let mut all = Vec::new();
    for own in model.structures() {
        let slot = |row: u32| own.origin + row as usize;
        for (cell, id) in own.cells.iter().zip(own.cell_id(0)..) {
            let strain =
                points.wear.strain(id).unwrap_or_else(|| cell.strain(|row| points.position.get(slot(row)).cast()).0);
            let law = [if cell.law == Law::Shear { 2.0 } else { 3.0 }, cell.stiffness, 0.0];
            all.push(Element {
                id,
                corners: cell.corners.map(slot),
                law,
                shape: std::array::from_fn(|at| cell.shape[at]),
                strain,
            });
        }
        for (index, each) in own.links.iter().enumerate() {
            let law = [0.0, each.stiffness, each.damping];
            all.push(link(own.link_id(index), each.ends.map(slot), law, each.rest_length, own.stretch(points, index)));
        }
    }
    all.retain(|element| !points.wear.broken[element.id]);
    for (id, spring) in model.springs.iter().enumerate() {
        let law = [f64::from(spring.mode == DampingMode::Relative), spring.stiffness, spring.damping];
        let strain = points.wear.strain(id).unwrap_or_else(|| spring.length(points) - spring.rest_length);
        all.push(link(id, spring.slots(), law, spring.rest_length, strain));
    }
    all
}

impl Elements {
    pub fn new(model: &Model, points: &Points<f32>) -> Result<Self, String> {
        let (all, mut elements, mut order) = (list(model, points), Self::default(), Vec::new());
        // Cells are solved before links, so each has colours of its own.
        for (kind, alike) in all.chunk_by(|a, b| (a.law[0] < 2.0) == (b.law[0] < 2.0)).enumerate() {
            let mut taken = vec![0_u128; model.free.end];
            for element in alike {
                let moving = element.corners.into_iter().filter(|&slot| !model.is_held(slot));
                let colour = moving.clone().fold(0, |used, slot| used | taken[slot]).trailing_ones();
                let bit = 1_u128
                    .checked_shl(colour)
                    .ok_or("A point has over a hundred springs, which is too many for the GPU.")?;
                moving.for_each(|slot| taken[slot] |= bit);
                order.push(((128 * kind) as f64 + f64::from(colour), order.len()));
            }
        }
        sort(&mut order);
        for colour in order.chunk_by(|a, b| a.0 == b.0) {
            elements.colours.push(elements.ids.len()..elements.ids.len() + colour.len());
            for element in colour.iter().map(|&(_, index)| &all[index]) {
                elements.rows.put(&element.corners.map(|slot| slot as f64)).put(&element.law).put(&element.shape);
                elements.ids.push(element.id);
                elements.strains.push([element.strain as f32, 0.0, 0.0, 0.0]);
            }
        }
        for (own, piece) in model.structures().flat_map(|own| own.pieces.iter().map(move |piece| (own, piece))) {
            let first = elements.rows.0.len() / 4;
            for face in
                piece.faces.clone().filter(|&face| !points.wear.broken[own.face_id(face)]).map(|face| &own.faces[face])
            {
                for (row, [u, v]) in face.corners.into_iter().zip(face.uv) {
                    elements.rows.put(&[(row as usize - piece.rows.start) as f64, u.into(), v.into()]);
                }
            }
            elements.faces.push((piece.member, first..elements.rows.0.len() / 4));
        }
        Ok(elements)
    }
}
