//! The energy ledger, against closed forms for each kind of energy.

use crate::support::*;
use serde_json::json;

#[test]
fn dissipation_converges_at_the_order_of_the_integrator() {
    let [x, v] = damped_motion(3.0, 0.4, 4.0);
    let lost = 1.5 - (1.5 * x * x + 0.5 * v * v);
    for (integrator, order) in INTEGRATORS {
        let error =
            |dt| (run(with_solver(oscillator(3.0, 0.4), integrator, dt), 4.0).ledger.dissipated.damping - lost).abs();
        near((error(0.008) / error(0.004)).log2(), order, 0.2);
    }
}

#[test]
fn each_loss_is_booked_to_its_own_cause() {
    let scene = json!({
        "solver": { "integrator": "rk4" },
        "contact": { "restitution": 0.5 },
        "bodies": [
            { "id": "slowed", "mass": 2, "position": [0, 5, 0], "velocity": [3, 0, 0] },
            { "id": "bounced", "position": [0, 1, 0], "velocity": [0, -4, 0] },
        ],
        "forces": [{ "type": "drag", "linear": 1, "acts_on": ["slowed"] }],
        "obstacles": [floor()],
    });
    let end = run(scene, 2.0);
    let lost = end.ledger.dissipated;
    close([lost.drag, lost.impacts, lost.damping], [9.0 * (1.0 - (-2.0_f64).exp()), 8.0 * 0.75, 0.0], 1e-9);
    near(end.energy.error, 0.0, 1e-9);
}

#[test]
fn euler_gains_energy_and_none_of_it_is_called_supplied() {
    let energy = run(with_solver(oscillator(4.0, 0.0), "euler", 0.05), 5.0).energy;
    near(energy.error, 2.0 * (1.01_f64.powi(100) - 1.0), 1e-9);
    assert_eq!((energy.supplied, energy.dissipated), (0.0, 0.0));
}

#[test]
fn energies_and_momenta_of_a_spinning_sphere_match_their_formulas() {
    let ball =
        json!({ "mass": 5, "radius": 2, "position": [1, 3, 0], "velocity": [2, 0, 0], "angular_velocity": [0, 0, 3] });
    let start = run(
        json!({ "gravity": [0, -10, 0], "bodies": [ball, { "fixed": true, "mass": 99, "position": [9, 9, 9] }] }),
        0.0,
    );
    let ledger = start.ledger;
    close([ledger.kinetic.translation, ledger.kinetic.rotation, ledger.potential.gravity], [10.0, 36.0, 150.0], 1e-12);
    close(start.momentum, [10.0, 0.0, 0.0], 1e-12);
    close(start.angular_momentum, [0.0, 0.0, 24.0 - 30.0], 1e-12);
}

#[test]
fn quadratic_drag_gives_the_terminal_speed() {
    let scene = json!({ "gravity": [0, -G, 0], "bodies": [{ "id": "drop", "mass": 3 }], "forces": [{ "type": "drag", "quadratic": 0.2 }] });
    let terminal = (3.0 * G / 0.2).sqrt();
    near(
        body(&run(with_solver(scene, "rk4", 0.01), 2.0), "drop").velocity[1],
        -terminal * (2.0 * G / terminal).tanh(),
        1e-8,
    );
}
