//! A box or a ball of an elastic material, as a mesh of linear finite elements (tetrahedra).

use super::SoftGroup;
use super::node_grid::{InitialState, NodeGrid, Side};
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

/// Dampers c on edges ℓ that point in all directions give a volume V the shear viscosity η if Σ c·ℓ² = 15·η·V.
const DAMPING_PER_VISCOSITY: f64 = 15.0;

record! {
    /// A [neo-Hookean solid](deformables.md#cubes-and-solids). Its points are numbered along x, then y, then z.
    pub struct SoftSolid {
        /// The solid's shape. A ball is the ellipsoid that fits inside `size`.
        shape: Form = "box", effect(Effect::Restart), heading("Shape");
        /// The initial position of the solid's centre.
        center: Vec3 = [0, 0, 0], unit("m"), effect(Effect::Restart), place(), example("[0, 1, 0]");
        /// The width, height and depth at rest.
        size: Vec3 = [1, 1, 1], unit("m"), positive(), effect(Effect::Restart), example("[0.5, 0.5, 0.5]");
        /// The number of points along x, y and z.
        nodes: [u64; 3] = [5, 5, 5], min(2.0), effect(Effect::Restart), example("[4, 4, 4]");
        /// The initial stretch along each of the solid's axes. A factor of 0 flattens the solid, and a negative one inverts it.
        scale: Vec3 = [1, 1, 1], effect(Effect::Restart);
        /// The initial orientation: an axis and an angle, or a quaternion `[x, y, z, w]` of any length.
        orientation: Orientation = [0, 0, 0, 1], effect(Effect::Restart);
        /// The initial velocity of the solid's centre.
        velocity: Vec3 = [0, 0, 0], unit("m/s"), effect(Effect::Restart);
        /// The initial angular velocity.
        angular_velocity: Vec3 = [0, 0, 0], unit("rad/s"), effect(Effect::Restart);
        /// The numbers of the points that are held fixed.
        pinned: Vec<u64> = [], min(0.0);
        /// The sides whose points are all held fixed.
        pinned_sides: Vec<Side> = [], items(6);
        /// The density at rest.
        density: f64 = 1000, unit("kg/m³"), positive(), heading("Material");
        /// Young's modulus: the stress per unit strain, in a bar that is free to narrow.
        youngs_modulus: f64, unit("Pa"), positive(), example("30000");
        /// Poisson's ratio: a stretched bar's sideways contraction per unit of lengthwise strain. It must be under 0.5.
        poissons_ratio: f64 = 0.3, range(0.0, 0.5);
        /// The approximate shear viscosity, which comes from dampers along the edges of the mesh.
        viscosity: f64 = 0, unit("Pa·s"), min(0.0), example("30");
        /// The rate of linear drag. Each point feels the force −drag·m·v.
        drag: f64 = 0, unit("1/s"), min(0.0);
    }
}

impl SoftSolid {
    fn grid(&self) -> NodeGrid {
        NodeGrid { counts: self.nodes.map(|count| count as usize) }
    }

    /// The corners of each tetrahedron, by Kuhn's triangulation: six tetrahedra about one diagonal of each grid cell.
    /// Each diagonal points away from the grid's centre, so the mesh is symmetric, and none of a ball's tetrahedra lies
    /// flat in its surface.
    fn tetrahedra(&self) -> impl Iterator<Item = [usize; 4]> {
        let grid = self.grid();
        grid.nodes().filter(move |&node| grid.neighbour(node, [1; 3]).is_some()).flat_map(move |node| {
            let is_mirrored = [0, 1, 2].map(|axis| grid.is_in_lower_half(node, axis));
            // A tetrahedron's corners are a path of three moves, one along each axis. `order[axis]` is that move's rank.
            [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]].map(|order: [usize; 3]| {
                let node_after = |moves: usize| {
                    [0, 1, 2].map(|axis| node[axis] + usize::from((order[axis] < moves) != is_mirrored[axis]))
                };
                [0, 1, 2, 3].map(|moves| grid.index(node_after(moves)))
            })
        })
    }

    /// Adds a cell for each tetrahedron, and lumps a quarter of its mass at each corner. Then adds a link along each
    /// edge, as a damper with no spring.
    fn add_elements(&self, mesh: &mut SoftMesh) {
        let nu = self.poissons_ratio;
        let mu = self.youngs_modulus / (2.0 * (1.0 + nu));
        let lambda = 2.0 * mu * nu / (1.0 - 2.0 * nu);
        let point_count = self.grid().count() as f64;
        // Each entry is an edge's two ends packed into one sort key, with the index of a cell that has the edge.
        let mut edges = Vec::new();
        for corners @ [a, b, c, d] in self.tetrahedra() {
            let offsets = [b, c, d].map(|corner| mesh.points[corner].position - mesh.points[a].position);
            let (cell, volume) = Cell::solid(corners, offsets, mu, lambda);
            corners.iter().for_each(|&corner| mesh.points[corner].mass += self.density * volume / 4.0);
            let key = |[from, to]: [usize; 2]| from.min(to) as f64 * point_count + from.max(to) as f64;
            edges.extend([[a, b], [a, c], [a, d], [b, c], [b, d], [c, d]].map(|ends| (key(ends), mesh.cells.len())));
            mesh.cells.push(cell);
        }
        sort(&mut edges);
        for same_edge in edges.chunk_by(|a, b| a.0 == b.0) {
            let (key, _) = same_edge[0];
            let ends = [key / point_count, key % point_count].map(|end| end as usize);
            let length = (mesh.points[ends[1]].position - mesh.points[ends[0]].position).length();
            // A cell's stiffness is μ·V, and each of its six edges takes a sixth of the volume V.
            let volume: f64 = same_edge.iter().map(|&(_, cell)| mesh.cells[cell].stiffness / mu / 6.0).sum();
            let damping = DAMPING_PER_VISCOSITY * self.viscosity * volume / (length * length);
            mesh.links.push(Link::new(ends, length, 0.0, damping));
        }
    }
}

impl GroupSource for SoftSolid {
    fn count(&self) -> usize {
        self.grid().count()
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
        let is_ball = self.shape == Form::Ball;
        if self.poissons_ratio >= 0.5 {
            let message =
                "at 0.5 a solid cannot be compressed at all, and its stiffness is infinite. Rubber is about 0.49.";
            return Err(Error::at("poissons_ratio", message));
        }
        if is_ball && self.nodes.contains(&2) {
            return Err(Error::at("nodes", "a ball needs at least 3 points each way. Odd numbers suit it best."));
        }
        let grid = self.grid();
        let mut mesh = SoftMesh::default();
        for in_cube in grid.nodes().map(|node| grid.normalized_position(node)) {
            // A ball maps each cubic shell of the grid onto a sphere.
            let shell_radius = in_cube.to_array().into_iter().fold(0.0, |most, coordinate| coordinate.abs().max(most));
            let position = if is_ball { in_cube.direction().unwrap_or(in_cube) * shell_radius } else { in_cube };
            mesh.add_point(position.zip(self.size, |coordinate, side| coordinate * side / 2.0), Vec3::ZERO, 0.0);
        }
        self.add_elements(&mut mesh);
        mesh.properties.drag = self.drag;
        grid.add_surface(&mut mesh, self.size, is_ball);
        let Self { center, scale, ref orientation, velocity, angular_velocity, .. } = *self;
        InitialState { center, scale, orientation, velocity, angular_velocity }.apply(&mut mesh)?;
        grid.pin(&mut mesh, &self.pinned, &self.pinned_sides)?;
        Ok(mesh)
    }
}
