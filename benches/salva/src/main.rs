//! The dam-break benchmark in Salva. It prints the milliseconds that the steps took, and each particle's x along the
//! tank.

use salva3d::LiquidWorld;
use salva3d::math::Vector;
use salva3d::object::interaction_groups::InteractionGroups;
use salva3d::object::{Boundary, Fluid};
use salva3d::solver::DFSPHSolver;
use std::ops::Range;
use std::time::Instant;

const SPACING: f32 = 0.05;
const DT: f32 = 0.005;
const STEPS: usize = 120;

fn cells(across: Range<i32>, up: Range<i32>, deep: Range<i32>) -> impl Iterator<Item = [i32; 3]> {
    let rows = up.flat_map(move |y| deep.clone().map(move |z| [y, z]));
    rows.flat_map(move |[y, z]| across.clone().map(move |x| [x, y, z]))
}

fn centre(cell: [i32; 3]) -> Vector<f32> {
    cell.map(|step| (step as f32 + 0.5) * SPACING).into()
}

fn main() {
    let solver: DFSPHSolver = DFSPHSolver::new();
    let mut world = LiquidWorld::new(solver, SPACING / 2.0, 2.0, 1.0);
    let places = cells(0..16, 0..32, 0..16).map(centre).collect();
    let mut fluid = Fluid::new(places, SPACING / 2.0, 1000.0, InteractionGroups::default());
    // Salva takes a particle to fill four fifths of its cell, so the column would start by shrinking.
    fluid.volumes.fill(SPACING.powi(3));
    let fluid = world.add_fluid(fluid);
    // Salva's boundary particles cost time, so the walls are one layer thick, and no higher than the water.
    let is_wall = |&[x, y, z]: &[i32; 3]| y < 0 || !(0..80).contains(&x) || !(0..16).contains(&z);
    let walls = cells(-1..81, -1..32, -1..17).filter(is_wall).map(centre).collect();
    world.add_boundary(Boundary::new(walls, InteractionGroups::default()));

    let start = Instant::now();
    (0..STEPS).for_each(|_| world.step(DT, &Vector::new(0.0, -9.81, 0.0)));
    let time = start.elapsed().as_secs_f64() * 1000.0;
    let along: Vec<_> = world.fluids()[fluid].positions.iter().map(|place| place.x).collect();
    println!(r#"{{ "time": {time}, "along": {along:?} }}"#);
}
