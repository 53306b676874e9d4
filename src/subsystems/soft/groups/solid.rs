//! A box or a ball of an elastic material, cut into tetrahedra.

use super::SoftGroup;
use super::block::{Block, Side, Start};
use crate::base::error::{Error, Result};
use crate::base::math::{Random, Vec3, sort};
use crate::collision::shapes::Orientation;
use crate::pipeline::group::{GroupSource, Representation};
use crate::schema::{Effect, choice, record};
use crate::subsystems::soft::{Cell, Link, SoftMesh};

choice! {
    pub enum Form {
        Box = "box",
        Ball = "ball",
    }
}

record! {
    /// A [neo-Hookean solid](deformables.md#cubes-and-solids). Its points are numbered along x, then y, then z.
    pub struct SoftSolid {
        /// A ball fills the same box.
        shape: Form = "box", effect(Effect::Restart), heading("Shape");
        /// Its middle.
        center: Vec3 = [0, 0, 0], unit("m"), effect(Effect::Restart), place(), example("[0, 1, 0]");
        /// Its width, height and depth at rest.
        size: Vec3 = [1, 1, 1], unit("m"), positive(), effect(Effect::Restart), example("[0.5, 0.5, 0.5]");
        /// How many points there are along each.
        nodes: [u64; 3] = [5, 5, 5], min(2.0), effect(Effect::Restart), example("[4, 4, 4]");
        /// It starts stretched by these factors along its own axes. Zero is crushed flat, and less is inside out.
        scale: Vec3 = [1, 1, 1], effect(Effect::Restart);
        /// How it is turned: by an axis and an angle, or by a quaternion `[x, y, z, w]` of any length.
        orientation: Orientation = [0, 0, 0, 1], effect(Effect::Restart);
        /// How its middle starts to move.
        velocity: Vec3 = [0, 0, 0], unit("m/s"), effect(Effect::Restart);
        /// How it starts to turn.
        angular_velocity: Vec3 = [0, 0, 0], unit("rad/s"), effect(Effect::Restart);
        /// The numbers of the points that never move.
        pinned: Vec<u64> = [], min(0.0);
        /// Whole sides that never move.
        pinned_sides: Vec<Side> = [], items(6);
        /// Its density at rest.
        density: f64 = 1000, unit("kg/m³"), positive(), heading("Material");
        /// Young's modulus: the stress for each unit of strain, in a bar that is free to narrow.
        youngs_modulus: f64, unit("Pa"), positive(), example("30000");
        /// Poisson's ratio: how much such a bar narrows for each unit that it stretches. It must be under 0.5.
        poissons_ratio: f64 = 0.3, range(0.0, 0.5);
        /// The stress for each unit of shear per second, roughly. It comes from dampers along the edges of the mesh.
        viscosity: f64 = 0, unit("Pa·s"), min(0.0), example("30");
        /// Each point feels −drag·m·v.
        drag: f64 = 0, unit("1/s"), min(0.0);
    }
}

impl SoftSolid {
    fn block(&self) -> Block {
        Block(self.nodes.map(|count| count as usize))
    }

    /// Kuhn's six tetrahedra about one diagonal of each cell. That diagonal points away from the middle, so the mesh is
    /// symmetric, and none of a ball's tetrahedra lies flat in its surface.
    fn tetrahedra(&self) -> impl Iterator<Item = [usize; 4]> {
        let block = self.block();
        block.nodes().filter(move |&node| block.beside(node, [1; 3]).is_some()).flat_map(move |node| {
            let is_low = [0, 1, 2].map(|axis| 2 * node[axis] + 2 < block.0[axis]);
            [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]].map(|turns: [usize; 3]| {
                let after = |steps: usize| {
                    [0, 1, 2].map(|axis| node[axis] + usize::from((turns[axis] < steps) != is_low[axis]))
                };
                [0, 1, 2, 3].map(|steps| block.number(after(steps)))
            })
        })
    }
}

impl GroupSource for SoftSolid {
    fn count(&self) -> usize {
        self.block().count()
    }

    fn size_key(&self) -> &'static str {
        "nodes"
    }

    fn representation(&self) -> Representation {
        Representation::Meshed
    }
}

impl SoftGroup for SoftSolid {
    fn mesh(&self, _: &mut Random) -> Result<SoftMesh> {
        let (block, nu, is_ball, mut draft) =
            (self.block(), self.poissons_ratio, self.shape == Form::Ball, SoftMesh::default());
        if nu >= 0.5 {
            let message =
                "at 0.5 a solid cannot be compressed at all, and its stiffness is infinite. Rubber is about 0.49.";
            return Err(Error::at("poissons_ratio", message));
        }
        if is_ball && self.nodes.contains(&2) {
            return Err(Error::at("nodes", "a ball needs at least 3 points each way. Odd numbers suit it best."));
        }
        for at in block.nodes().map(|node| block.centred(node)) {
            let shell = at.to_array().into_iter().fold(0.0, |most, along| along.abs().max(most));
            let at = if is_ball { at.direction().unwrap_or(at) * shell } else { at };
            draft.add(at.zip(self.size, |along, side| along * side / 2.0), Vec3::ZERO, 0.0);
        }
        let mu = self.youngs_modulus / (2.0 * (1.0 + nu));
        let mut edges = Vec::new();
        for corners @ [a, b, c, d] in self.tetrahedra() {
            let offsets = [b, c, d].map(|corner| draft.points[corner].position - draft.points[a].position);
            let (cell, volume) = Cell::solid(corners, offsets, mu, 2.0 * mu * nu / (1.0 - 2.0 * nu));
            corners.iter().for_each(|&corner| draft.points[corner].mass += self.density * volume / 4.0);
            let own = [[a, b], [a, c], [a, d], [b, c], [b, d], [c, d]];
            edges.extend(own.map(|[from, to]| {
                ((from.min(to) as f64) * block.count() as f64 + from.max(to) as f64, draft.cells.len())
            }));
            draft.cells.push(cell);
        }
        sort(&mut edges);
        for shared in edges.chunk_by(|a, b| a.0 == b.0) {
            let ends = [shared[0].0 / block.count() as f64, shared[0].0 % block.count() as f64].map(|end| end as usize);
            let length = (draft.points[ends[1]].position - draft.points[ends[0]].position).length();
            // Dampers in all directions with Σ c·ℓ² = 15·η·V give the volume V a shear viscosity of η.
            let volume: f64 = shared.iter().map(|&(_, cell)| draft.cells[cell].stiffness / mu / 6.0).sum();
            draft.links.push(Link::new(ends, length, 0.0, 15.0 * self.viscosity * volume / (length * length)));
        }
        draft.character.drag = self.drag;
        block.wrap(&mut draft, self.size, is_ball);
        let Self { center, scale, ref orientation, velocity, angular_velocity, .. } = *self;
        Start { center, scale, orientation, velocity, angular_velocity }.apply(&mut draft)?;
        block.pin(&mut draft, &self.pinned, &self.pinned_sides).map(|()| draft)
    }
}
