//! Force fields and moving air, against their closed forms and spectra.

use crate::support::*;
use serde_json::{Value, json};
use std::f64::consts::{PI, TAU};

/// The air's velocity at some positions. With a drag of 1/s, it equals the acceleration of a probe at rest.
fn air(force: &Value, seed: u64, positions: &[[f64; 3]]) -> Vec<[f64; 3]> {
    let bodies: Vec<_> = positions.iter().map(|position| json!({ "position": position })).collect();
    let scene = with_solver(json!({ "seed": seed, "forces": [force], "bodies": bodies }), "euler", 0.5);
    run(scene, 0.5).bodies.iter().map(|probe| probe.velocity.map(|component| 2.0 * component)).collect()
}

fn turbulence(octaves: f64) -> Value {
    json!({ "type": "turbulence", "speed": 2, "size": 1, "octaves": octaves, "waves": 63 })
}

#[test]
fn turbulence_has_no_divergence() {
    const H: f64 = 1e-6;
    for seed in 0..20 {
        let centre = [0.37 * seed as f64, 1.1, -0.6];
        let beside = |index: usize| {
            let mut position = centre;
            position[index / 2] += if index.is_multiple_of(2) { H } else { -H };
            position
        };
        let u = air(&turbulence(4.0), seed, &[0, 1, 2, 3, 4, 5].map(beside));
        let slopes = [0, 1, 2].map(|axis| (u[2 * axis][axis] - u[2 * axis + 1][axis]) / (2.0 * H));
        let size = distance(slopes, [0.0; 3]);
        assert!(size > 1.0, "the air does vary");
        near(slopes.iter().sum::<f64>() / size, 0.0, 1e-6);
    }
}

/// Along any line through isotropic turbulence, the spectrum has the same exponent as in space.
#[test]
fn turbulence_has_kolmogorovs_spectrum_and_the_speed_that_was_asked_for() {
    const SAMPLES: usize = 4096;
    const SEEDS: u64 = 24;
    let line: Vec<_> = (0..SAMPLES).map(|index| [index as f64 / SAMPLES as f64, 0.0, 0.0]).collect();
    let circle: Vec<_> = line.iter().map(|position| (TAU * position[0]).sin_cos()).collect();
    // The mean power in each octave of wavenumber, from 4 to 256 turns a metre, through a Hann window.
    let mut octaves = [0.0; 6];
    let mut mean_square = 0.0;
    for seed in 0..SEEDS {
        let u = air(&turbulence(12.0), seed, &line);
        mean_square +=
            u.iter().flatten().map(|component| component * component).sum::<f64>() / (SEEDS as f64 * SAMPLES as f64);
        for (turns, axis) in (4..256_usize).flat_map(|turns| (0..3).map(move |axis| (turns, axis))) {
            let (re, im) = u.iter().enumerate().fold((0.0, 0.0), |(re, im), (index, u)| {
                let value = u[axis] * (1.0 - circle[index].1);
                let (sine, cosine) = circle[index * turns % SAMPLES];
                (re + value * cosine, im + value * sine)
            });
            octaves[turns.ilog2() as usize - 2] += (re * re + im * im) / f64::from(1 << turns.ilog2());
        }
    }
    let slope =
        octaves.iter().enumerate().map(|(index, power)| (index as f64 - 2.5) * power.log2()).sum::<f64>() / 17.5;
    near(slope, -5.0 / 3.0, 0.08);
    near(mean_square.sqrt(), 2.0, 0.2);
}

#[test]
fn a_vortex_is_fastest_at_the_edge_of_its_core_and_irrotational_far_away() {
    let vortex = json!({ "type": "vortex", "speed": 3, "radius": 0.5, "inflow": 1, "updraft": 4 });
    let u = air(&vortex, 0, &[[0.0, 2.0, 0.0], [0.5, 0.0, 0.0], [0.0, 0.0, 500.0]]);
    close(u[0], [0.0, 4.0, 0.0], 1e-12);
    close(u[1], [-1.0, 2.0, -3.0], 1e-12);
    near(u[2][0] * 500.0, 2.0 * 3.0 * 0.5, 1e-5);
}

#[test]
fn wind_brings_a_point_to_the_air_speed_and_its_work_is_booked() {
    let scene = json!({ "forces": [{ "type": "wind", "velocity": [3, 0, 0], "drag": 2 }], "bodies": [{ "mass": 5 }] });
    let end = run(with_solver(scene, "rk4", 0.005), 1.5);
    let speed = 3.0 * (1.0 - (-3.0_f64).exp());
    near(end.bodies[0].velocity[0], speed, 1e-9);
    near(end.ledger.supplied.driving, 5.0 * speed * 3.0, 1e-7);
    near(end.ledger.dissipated.drag, 5.0 * speed * (3.0 - speed / 2.0), 1e-7);
}

#[test]
fn a_charge_circles_at_the_cyclotron_radius_and_gains_nothing() {
    for (mass, charge, field, speed) in [(1.0, 1.0, 2.0, 3.0), (4.0, -0.5, 3.0, 1.5), (1e-3, 2e-3, -0.7, 10.0_f64)] {
        let radius = mass * speed / (charge * field);
        let period = TAU * mass / f64::abs(charge * field);
        let scene = json!({
            "forces": [{ "type": "magnetic", "field": [0, 0, field] }],
            "bodies": [{ "mass": mass, "charge": charge, "velocity": [speed, 0, 0.25] }, { "velocity": [1, 0, 0] }],
        });
        let turn = history(with_solver(scene, "rk4", period / 400.0), 400);
        for moment in &turn {
            let [x, y, z] = moment.bodies[0].position;
            near(x.hypot(y + radius), radius.abs(), 1e-8 * radius.abs());
            near(z, 0.25 * moment.time, 1e-12);
            assert_eq!(moment.bodies[1].velocity, [1.0, 0.0, 0.0], "what has no charge goes straight");
        }
        close(turn[400].bodies[0].position, [0.0, 0.0, 0.25 * period], 1e-7 * radius.abs());
        near(turn[400].energy.kinetic / turn[0].energy.kinetic, 1.0, 1e-9);
    }
}

/// Rutherford (1911): tan(θ/2) = k/(m·v²·b).
#[test]
fn an_inverse_square_field_scatters_by_rutherfords_angle() {
    for impact_parameter in [0.5, 1.0, 3.0_f64] {
        let scene = json!({
            "forces": [{ "type": "inverse-square", "strength": -2, "scales_with": "charge" }],
            "bodies": [{ "charge": 2, "position": [-1e5, impact_parameter, 0], "velocity": [2, 0, 0] }],
            "solver": { "tolerance": 1e-11 },
        });
        let [vx, vy, _] = run(with_solver(scene, "dormand-prince", 100.0), 1e5).bodies[0].velocity;
        near(vy.atan2(vx), 2.0 * (4.0 / (4.0 * impact_parameter)).atan(), 1e-4);
    }
}

#[test]
fn a_fall_into_a_gaussian_field_gains_the_depth_of_its_well() {
    let scene = json!({
        "forces": [{ "type": "gaussian-field", "strength": 5, "steepness": 2 }],
        "bodies": [{ "position": [-10, 0, 0], "velocity": [1, 0, 0] }],
    });
    let fastest =
        history(with_solver(scene, "rk4", 1e-3), 10_000).iter().map(|at| at.energy.kinetic).fold(0.0, f64::max);
    near(fastest, 0.5 + 5.0 * (PI * 2.0).sqrt() / 2.0, 0.02);
}
