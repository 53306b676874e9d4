//! A deformable group as its own file lays it out, before it joins a world.

use super::elements::{Cell, Link};
use crate::base::error::{Error, Result};
use crate::base::math::Vec3;
use crate::dynamics::points::Point;

/// A triangle of a surface.
#[derive(Clone, Copy)]
pub struct Face {
    pub corners: [u32; 3],
    /// The links that it goes with when they tear. One that is past their number is none.
    pub needs: [u32; 2],
    pub uv: [[f32; 2]; 3],
    /// A run of faces with one number is shaded as one smooth surface.
    pub side: u8,
}

/// What holds for a whole group.
#[derive(Clone, Copy, Default)]
pub struct SoftProperties {
    /// The least distance between neighbours at rest, and the most across the whole.
    pub spacing: f64,
    pub size: f64,
    /// How many threads share its weight when it hangs.
    pub bearers: f64,
    /// Half its thickness against other groups and spheres, and against obstacles.
    pub skin: f64,
    pub clearance: f64,
    /// Each point feels −drag·m·v.
    pub drag: f64,
    /// That of the moving air that blows on its faces. Without one, air acts on its points.
    pub air_density: Option<f64>,
    /// The points in each strand, or 0 for a surface.
    pub strand: usize,
    /// A cloth's points along each side.
    pub weave: Option<[u64; 2]>,
    pub collides_with_itself: bool,
    pub can_be_cut: bool,
}

/// Its elements name points and links by their numbers within it.
#[derive(Default)]
pub struct SoftMesh {
    pub points: Vec<Point>,
    pub pins: Vec<usize>,
    pub links: Vec<Link>,
    pub cells: Vec<Cell>,
    pub faces: Vec<Face>,
    pub character: SoftProperties,
}

impl SoftMesh {
    pub fn add(&mut self, position: Vec3, velocity: Vec3, mass: f64) {
        self.points.push(Point { position, velocity, mass, ..Point::AT_REST });
    }

    /// Adds a cell, unless it resists nothing.
    pub fn resist(&mut self, cell: Cell) {
        self.cells.extend((cell.stiffness > 0.0).then_some(cell));
    }

    /// Pins the points that a scene lists under `pinned`.
    pub fn pin(&mut self, numbers: &[u64]) -> Result<()> {
        let count = self.points.len();
        if let Some(index) = numbers.iter().position(|&number| number >= count as u64) {
            let (number, last) = (numbers[index], count - 1);
            let message = format!("there is no point {number} to pin. This group's points go from 0 to {last}.");
            return Err(Error::at(format!("pinned.{index}"), message));
        }
        self.pins.extend(numbers.iter().map(|&number| number as usize));
        Ok(())
    }
}
