//! The folded tallies of ledger.wgsl, added up in f64.

use super::transfer::Row;
use crate::base::math::Vec3;
use crate::dynamics::forces::{Flow, Flows};
use crate::sim::remote::Report;
use crate::sim::snapshot::{Kinetic, Potential};

pub const TALLIES: usize = 7;
pub const FOLDS: usize = 256;
/// With the row that says that they are there.
pub const ROWS: usize = TALLIES * FOLDS + 1;

/// What a fluid's sub-step goes by: its largest speed and acceleration, and the most that its density has grown by.
#[derive(Clone, Copy)]
pub struct Extremes {
    pub speed: f64,
    pub acceleration: f64,
    pub squeeze: f64,
}

/// There is none if the kernels have not run, as after an allocation has failed.
pub fn read(rows: &[Row]) -> Option<(Report, Extremes)> {
    let fold = |tally: usize, with: fn(f64, f64) -> f64| {
        [0, 1, 2, 3].map(|lane| rows[tally * FOLDS..][..FOLDS].iter().map(|row| f64::from(row[lane])).fold(0.0, with))
    };
    let [
        outer,
        inner,
        [friction, touches, compression, surface],
        [translation, gravity, fields, springs],
        momentum,
        angular,
    ] = [0, 1, 2, 3, 4, 5].map(|tally| fold(tally, |sum, own| sum + own));
    let [speed, acceleration, squeeze, crushed] = fold(6, f64::max);
    let mut flows = Flows::default();
    let kinds = [
        [Flow::Drag, Flow::Driving, Flow::Hand, Flow::Emitters],
        [Flow::Damping, Flow::Viscosity, Flow::Obstacles, Flow::Impacts],
    ];
    kinds.as_flattened().iter().zip([outer, inner].as_flattened()).for_each(|(&kind, &amount)| flows[kind] = amount);
    flows[Flow::Friction] = friction;
    let vector = |[x, y, z, _]: [f64; 4]| Vec3::new(x, y, z);
    let report = Report {
        flows,
        kinetic: Kinetic { translation, rotation: 0.0 },
        potential: Potential { gravity, springs, fields, compression, surface },
        momenta: (vector(momentum), vector(angular)),
        population: momentum[3] as usize,
        has_touched: touches > 0.0,
        is_crushed: crushed > 0.0,
    };
    (rows[ROWS - 1][0] == 1.0)
        .then_some((report, Extremes { speed: speed.sqrt(), acceleration: acceleration.sqrt(), squeeze }))
}
