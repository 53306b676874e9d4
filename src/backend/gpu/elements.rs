//! The elastic elements of a model, graph-coloured so that the elements of one colour can be solved in parallel.

use super::structs::{Element, FaceCorner, ROW_BYTES};
use super::subsystem::GpuSubsystem;
use crate::base::math::sort;
use crate::dynamics::forces::spring::DampingMode;
use crate::pipeline::model::Model;
use crate::pipeline::state::State;
use bytemuck::Zeroable;
use std::ops::Range;

/// A set of colours, with one bit for each.
type ColourSet = u128;

/// The law of an element. The values are the `LAW_` constants of elements.wgsl.
#[derive(Clone, Copy)]
pub enum ElementLaw {
    AxialLink,
    RelativeLink,
    Shear,
    Bend,
}

/// Where the state keeps an element's strain.
#[derive(Clone, Copy)]
pub enum ElementId {
    /// The scene's spring with this index.
    Spring(usize),
    /// A subsystem's element with this id.
    InSubsystem(usize),
}

/// An element before it is coloured.
pub struct ElementSource {
    pub id: ElementId,
    pub element: Element,
    /// The element's present strain, from which XPBD's damping starts.
    pub strain: f64,
}

/// A spring and a damper between two slots.
pub fn link(law: ElementLaw, ends: [usize; 2], rest_length: f64, stiffness: f64, damping: f64) -> Element {
    let [from, to] = ends.map(|slot| slot as u32);
    Element {
        points: [from, to, from, from],
        law: law as u32,
        stiffness: stiffness as f32,
        damping: damping as f32,
        rest_length: rest_length as f32,
        ..Element::zeroed()
    }
}

/// Where the elements and the faces of cloth are in the device's buffer of elements.
#[derive(Default)]
pub struct ElementLayout {
    /// The elements of each colour, in the order in which the colours are solved.
    pub colours: Vec<Range<usize>>,
    /// Each element's id, in the order of the buffer.
    pub ids: Vec<ElementId>,
    /// Each member that has faces, with the rows of those faces' corners.
    pub face_corners: Vec<(usize, Range<usize>)>,
}

/// What the device's buffers start with.
#[derive(Default)]
pub struct ElementData {
    /// The contents of `element_rows` in state.wgsl.
    pub bytes: Vec<u8>,
    /// One row of `scratch` for each element, whose first number is the element's strain.
    pub strain_rows: Vec<[f32; 4]>,
}

/// Lists a model's unbroken elements by colour, followed by the corners of its faces.
pub fn build(
    model: &Model,
    state: &State<f32>,
    subsystems: &[Box<dyn GpuSubsystem>],
) -> Result<(ElementLayout, ElementData), String> {
    let mut sources = Vec::new();
    for subsystem in subsystems {
        subsystem.add_elements(model, state, &mut sources);
    }
    add_springs(model, state, &mut sources);

    let mut layout = ElementLayout::default();
    let mut data = ElementData::default();
    for colour in colour_greedily(model, &sources)?.chunk_by(|a, b| a.0 == b.0) {
        layout.colours.push(layout.ids.len()..layout.ids.len() + colour.len());
        for source in colour.iter().map(|&(_, index)| &sources[index]) {
            layout.ids.push(source.id);
            data.bytes.extend_from_slice(bytemuck::bytes_of(&source.element));
            data.strain_rows.push([source.strain as f32, 0.0, 0.0, 0.0]);
        }
    }
    for member in 0..model.members.len() {
        let mut corners: Vec<FaceCorner> = Vec::new();
        for subsystem in subsystems {
            subsystem.add_face_corners(model, state, member, &mut corners);
        }
        if !corners.is_empty() {
            let first_row = data.bytes.len() / ROW_BYTES;
            layout.face_corners.push((member, first_row..first_row + corners.len()));
            data.bytes.extend_from_slice(bytemuck::cast_slice(&corners));
        }
    }
    Ok((layout, data))
}

/// Adds the springs that the scene lists.
fn add_springs(model: &Model, state: &State<f32>, sources: &mut Vec<ElementSource>) {
    for (id, spring) in model.forces.springs.iter().enumerate() {
        let law = match spring.mode {
            DampingMode::Axial => ElementLaw::AxialLink,
            DampingMode::Relative => ElementLaw::RelativeLink,
        };
        sources.push(ElementSource {
            id: ElementId::Spring(id),
            element: link(law, spring.slots(), spring.rest_length, spring.stiffness, spring.damping),
            strain: state.spring_strains.get(id).unwrap_or_else(|| spring.length(&state.points) - spring.rest_length),
        });
    }
}

/// Gives each element the first colour that none of its moving points has yet. Returns each element's colour and index,
/// sorted by colour.
fn colour_greedily(model: &Model, sources: &[ElementSource]) -> Result<Vec<(f64, usize)>, String> {
    let is_link = |source: &ElementSource| source.element.law <= ElementLaw::RelativeLink as u32;
    let mut order = Vec::new();
    // The CPU solves cells before links. To keep that order, each run of cells or of links has its own colours.
    for (run_index, run) in sources.chunk_by(|a, b| is_link(a) == is_link(b)).enumerate() {
        let first_colour = ColourSet::BITS as usize * run_index;
        let mut colours_at_slot: Vec<ColourSet> = vec![0; model.free.end];
        for source in run {
            let moving =
                source.element.points.into_iter().map(|slot| slot as usize).filter(|&slot| !model.is_held(slot));
            let colour = moving.clone().fold(0, |used, slot| used | colours_at_slot[slot]).trailing_ones();
            let bit = ColourSet::checked_shl(1, colour)
                .ok_or("A point has over a hundred springs, which is too many for the GPU.")?;
            moving.for_each(|slot| colours_at_slot[slot] |= bit);
            order.push(((first_colour + colour as usize) as f64, order.len()));
        }
    }
    sort(&mut order);
    Ok(order)
}
