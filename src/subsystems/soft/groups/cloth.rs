//! A woven sheet: threads along two directions, which resist shear and bending apart from stretch.

use super::SoftGroup;
use super::block::{Block, Side, halves};
use crate::base::error::{Error, Result};
use crate::base::math::{Random, Vec3};
use crate::dynamics::constraints::RIGID;
use crate::pipeline::group::{GroupSource, Representation};
use crate::schema::{Effect, record};
use crate::subsystems::soft::{Cell, Face, Link, SoftMesh, SoftProperties};

/// The shear stiffness of a cloth that cannot stretch, in N/m. It is that of a loose weave.
const LOOSE_WEAVE: f64 = 30.0;

record! {
    /// A [cloth](deformables.md#cloth). Point j·nu + i is at step i along `u` and j along `v`.
    pub struct Cloth {
        /// Where its first point is.
        origin: Vec3 = [0, 0, 0], unit("m"), effect(Effect::Restart), place(), example("[0, 1, 0]"), heading("Shape");
        /// One edge, from there.
        u: Vec3 = [1, 0, 0], unit("m"), effect(Effect::Restart);
        /// The other edge.
        v: Vec3 = [0, 0, 1], unit("m"), effect(Effect::Restart);
        /// How many points there are along each, as `[nu, nv]`.
        nodes: [u64; 2] = [16, 16], min(2.0), effect(Effect::Restart), example("[10, 10]");
        /// The numbers of the points that never move.
        pinned: Vec<u64> = [], min(0.0), example("[0, 9]");
        /// Whole edges that never move: `left` and `right` along `u`, `bottom` and `top` along `v`.
        pinned_sides: Vec<Side> = [], items(6);
        /// How the other points start to move.
        velocity: Vec3 = [0, 0, 0], unit("m/s"), effect(Effect::Restart);
        /// How far apart its layers stay. The default is a quarter of the distance between points.
        thickness: Option<f64>, unit("m"), positive();
        /// Whether it collides with itself.
        self_collision: bool = false;
        /// The mass of the whole.
        mass: f64 = 1, unit("kg"), positive(), heading("Material");
        /// The tension in each metre of width for each unit of strain. Without it the cloth cannot stretch, which needs `xpbd`.
        stiffness: Option<f64>, unit("N/m"), positive(), example("100");
        /// The same for shear. The default is a tenth of `stiffness`, or 30 without one.
        shear_stiffness: Option<f64>, unit("N/m"), min(0.0);
        /// The bending moment in each metre of width for each unit of curvature.
        bending_stiffness: f64 = 0, unit("N·m"), min(0.0);
        /// The tension in each metre of width for each unit of strain per second.
        damping: f64 = 0, unit("N·s/m"), min(0.0);
        /// The tension in each metre of width that tears it.
        strength: Option<f64>, unit("N/m"), positive();
        /// Each point feels −drag·m·v.
        drag: f64 = 0, unit("1/s"), min(0.0);
        /// The density of any wind, vortex or turbulence that blows on its triangles.
        air_density: f64 = 1.2, unit("kg/m³"), min(0.0);
    }
}

impl Cloth {
    fn block(&self) -> Block {
        Block([self.nodes[0] as usize, self.nodes[1] as usize, 1])
    }

    /// From one point to the next, along u and along v.
    fn steps(&self) -> Result<[Vec3; 2]> {
        for (key, edge) in [("u", self.u), ("v", self.v)] {
            edge.direction()
                .ok_or_else(|| Error::at(key, "an edge cannot be zero, or its segments would have no length."))?;
        }
        if self.u.cross(self.v).length() < 1e-6 * self.u.length() * self.v.length() {
            return Err(Error::at(
                "v",
                "the edges \"u\" and \"v\" are parallel, so the cloth would have no area. Turn one.",
            ));
        }
        Ok([self.u / (self.nodes[0] - 1) as f64, self.v / (self.nodes[1] - 1) as f64])
    }
}

impl GroupSource for Cloth {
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

impl SoftGroup for Cloth {
    fn mesh(&self, _: &mut Random) -> Result<SoftMesh> {
        let (block @ Block([nu, nv, _]), steps, mut draft) = (self.block(), self.steps()?, SoftMesh::default());
        let (area, lengths) = (steps[0].cross(steps[1]).length(), steps.map(Vec3::length));
        // What a point or a thread stands for is half as wide at an edge.
        let share =
            |node: [usize; 3], axis: usize| if node[axis].is_multiple_of(block.0[axis] - 1) { 0.5 } else { 1.0 };
        for node @ [i, j, _] in block.nodes() {
            let mass = self.mass * share(node, 0) * share(node, 1) / ((nu - 1) * (nv - 1)) as f64;
            draft.add(self.origin + steps[0] * i as f64 + steps[1] * j as f64, self.velocity, mass);
        }
        // The number of the link that leaves a point along u, or along v.
        let link =
            |[i, j]: [usize; 2], axis: usize| if axis == 0 { j * (nu - 1) + i } else { nv * (nu - 1) + j * nu + i };
        for (axis, stride) in [1, nu].into_iter().enumerate() {
            for node @ [i, j, _] in block.nodes().filter(|node| node[axis] + 1 < block.0[axis]) {
                let (at, length) = (block.number(node), lengths[axis]);
                let width = share(node, 1 - axis) * area / length;
                let stiffness = self.stiffness.map_or(RIGID, |own| own * width / length);
                let strength = self.strength.map_or(f64::INFINITY, |own| own * width);
                draft.links.push(Link {
                    strength,
                    ..Link::new([at, at + stride], length, stiffness, self.damping * width / length)
                });
                if node[axis] > 0 {
                    let bending = self.bending_stiffness * width / length.powi(3);
                    let cell = Cell::bend([at, at - stride, at + stride, at], [1.0, 1.0, 0.0], Vec3::ZERO, bending);
                    draft.resist(cell.needing(&[link([i, j], axis), link([i + axis - 1, j - axis], axis)]));
                }
            }
        }
        let shear = self.shear_stiffness.unwrap_or(self.stiffness.map_or(LOOSE_WEAVE, |stiffness| stiffness / 10.0));
        for [i, j, _] in block.nodes().filter(|&[i, j, _]| i + 1 < nu && j + 1 < nv) {
            let (at, sides) =
                (j * nu + i, [link([i, j], 0), link([i, j + 1], 0), link([i, j], 1), link([i + 1, j], 1)]);
            let (corners, twisting) = ([at, at + 1, at + nu, at + nu + 1], 2.0 * self.bending_stiffness / area);
            draft.resist(Cell::shear(corners, steps, shear * area).needing(&sides));
            draft.resist(Cell::bend(corners, [-1.0, -1.0, 1.0], Vec3::ZERO, twisting).needing(&sides));
            draft.faces.extend(halves((i + j) % 2 == 0).map(|half @ [[right, up], ..]| Face {
                corners: half.map(|[right, up]| corners[2 * up + right] as u32),
                needs: [sides[up] as u32, sides[2 + right] as u32],
                uv: half.map(|[right, up]| [(i + right) as f32 / (nu - 1) as f32, (j + up) as f32 / (nv - 1) as f32]),
                side: 0,
            }));
        }
        let spacing = area / lengths[0].max(lengths[1]);
        if self.self_collision && self.thickness.is_some_and(|thickness| thickness > 0.6 * spacing) {
            let most = crate::base::error::rounded_number(0.6 * spacing);
            let message = format!(
                "at this thickness its own neighbouring points would collide. Keep it under {most} m, or use fewer nodes."
            );
            return Err(Error::at("thickness", message));
        }
        let skin = self.thickness.unwrap_or(0.25 * spacing) / 2.0;
        draft.character = SoftProperties {
            spacing,
            size: self.u.length().max(self.v.length()),
            bearers: nu.min(nv) as f64,
            skin,
            clearance: if self.thickness.is_some() { skin } else { 0.03 * spacing },
            drag: self.drag,
            air_density: Some(self.air_density),
            strand: 0,
            weave: Some(self.nodes),
            collides_with_itself: self.self_collision,
            can_be_cut: true,
        };
        block.pin(&mut draft, &self.pinned, &self.pinned_sides).map(|()| draft)
    }
}
