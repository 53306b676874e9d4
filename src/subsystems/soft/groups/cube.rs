//! A cube of equal masses on equal springs.

use super::SoftGroup;
use super::block::{Block, Side, Start};
use crate::base::error::Result;
use crate::base::math::{Random, Vec3};
use crate::collision::shapes::Orientation;
use crate::pipeline::group::{GroupSource, Representation};
use crate::schema::{Effect, record};
use crate::subsystems::soft::{Link, SoftMesh};

record! {
    /// A [spring cube](deformables.md#cubes-and-solids): equal masses, each on springs to its 26 neighbours. They are numbered along x, then y, then z.
    pub struct Cube {
        /// Its middle.
        center: Vec3 = [0, 0, 0], unit("m"), effect(Effect::Restart), place(), example("[0, 1, 0]"), heading("Shape");
        /// The length of an edge.
        size: f64 = 1, unit("m"), positive(), effect(Effect::Restart), example("0.5");
        /// How many points there are along an edge.
        nodes: u64 = 4, min(2.0), effect(Effect::Restart);
        /// It starts stretched by these factors along its own axes.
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
        /// The mass of the whole.
        mass: f64 = 1, unit("kg"), positive(), heading("Material");
        /// That of each structural spring, along an axis, and each shear spring, along a diagonal.
        stiffness: f64, unit("N/m"), positive(), example("60");
        /// That of each bending spring, which skips a point along an axis.
        bending_stiffness: f64 = 0, unit("N/m"), min(0.0);
        /// That of each spring.
        damping: f64 = 0, unit("kg/s"), min(0.0), example("0.05");
        /// Each point feels −drag·m·v.
        drag: f64 = 0, unit("1/s"), min(0.0);
    }
}

impl GroupSource for Cube {
    fn count(&self) -> usize {
        Block([self.nodes as usize; 3]).count()
    }

    fn size_key(&self) -> &'static str {
        "nodes"
    }

    fn representation(&self) -> Representation {
        Representation::Meshed
    }
}

impl SoftGroup for Cube {
    fn mesh(&self, _: &mut Random) -> Result<SoftMesh> {
        let (block, spacing, mut draft) =
            (Block([self.nodes as usize; 3]), self.size / (self.nodes - 1) as f64, SoftMesh::default());
        // Half of the neighbours, since the other half have this point for theirs.
        let neighbours = Block([3; 3]).nodes().skip(14).map(|node| (node.map(|at| at as isize - 1), self.stiffness));
        let further = [[2, 0, 0], [0, 2, 0], [0, 0, 2]].map(|steps| (steps, self.bending_stiffness));
        let springs: Vec<_> = neighbours.chain(further).filter(|(_, stiffness)| *stiffness > 0.0).collect();
        for (number, node) in block.nodes().enumerate() {
            draft.add(block.centred(node) * (self.size / 2.0), Vec3::ZERO, self.mass / block.count() as f64);
            for &(steps, stiffness) in &springs {
                let length = Vec3::from(steps.map(|step| step as f64)).length() * spacing;
                draft.links.extend(
                    block.beside(node, steps).map(|other| Link::new([number, other], length, stiffness, self.damping)),
                );
            }
        }
        draft.character.drag = self.drag;
        block.wrap(&mut draft, Vec3::splat(self.size), false);
        let Self { center, scale, ref orientation, velocity, angular_velocity, .. } = *self;
        Start { center, scale, orientation, velocity, angular_velocity }.apply(&mut draft)?;
        block.pin(&mut draft, &self.pinned, &self.pinned_sides).map(|()| draft)
    }
}
