//! Measures the order of some integrators on a mass on a spring: `cargo run --example convergence`.

use kinelab::{Bodies, Scene, World};
use std::error::Error;

/// Its motion is x = cos t.
const SPRING: &str = r#"{
  "version": 1,
  "bodies": [{ "id": "pin", "fixed": true }, { "id": "bob", "position": [1, 0, 0] }],
  "springs": [{ "between": ["pin", "bob"], "stiffness": 1, "rest_length": 0 }]
}"#;

fn error_after_a_second(integrator: &str, dt: f64) -> Result<f64, Box<dyn Error>> {
    let mut scene = Scene::parse(SPRING, "spring")?;
    scene.set("solver.integrator", integrator)?;
    scene.set("solver.dt", &dt.to_string())?;
    let mut world = World::new(&scene)?;
    world.run_until(1.0)?;
    Ok((world.snapshot(Bodies::Named).bodies[1].position[0] - 1_f64.cos()).abs())
}

fn main() -> Result<(), Box<dyn Error>> {
    for integrator in ["euler", "velocity-verlet", "rk4"] {
        let ratio = error_after_a_second(integrator, 0.01)? / error_after_a_second(integrator, 0.005)?;
        println!("{integrator}: order {:.1}", ratio.log2());
    }
    Ok(())
}

#[test]
fn halving_the_step_of_rk4_divides_its_error_by_sixteen() {
    let [coarse, fine] = [0.01, 0.005].map(|dt| error_after_a_second("rk4", dt).unwrap());
    assert!((coarse / fine - 16.0).abs() < 0.5 && main().is_ok());
}
