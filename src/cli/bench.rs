//! `kinelab bench`: the GPU beside one thread of the CPU. It needs no other file, so the command can be carried to any machine.

use super::Failure;
use crate::backend::gpu::Gpu;
use crate::base::error::Error;
use crate::sim::remote::Host;
use crate::{Scene, World};
use serde_json::{Value, json};
use std::io::Write;
use std::sync::Arc;
use std::time::Instant;

#[derive(clap::Args)]
pub struct Bench {
    /// Run on a software adapter too, at a thousandth of the size. That checks the results, and says nothing of a GPU's speed
    #[arg(long)]
    allow_software: bool,
}

/// The steps that are compared, the further ones that are timed on the GPU, and those whose stages are timed.
const COMPARED: u32 = 4;
const TIMED: u32 = 200;
const PROFILED: u32 = 20;

/// A cube of water in a tank, at a step that needs no sub-steps.
fn water(count: f64) -> Value {
    let (side, spacing) = (0.01 * libm::cbrt(count).round(), 0.01);
    json!({
        "obstacles": [{ "type": "container", "min": [0, 0, 0], "max": [4.0 * side, 2.0 * side, side] }],
        "groups": [{ "type": "fluid", "id": "water", "region": { "min": [0, 0, 0], "max": [side, side, side] }, "spacing": spacing }],
        "solver": { "dt": 2e-4, "precision": "f32" },
    })
}

fn sparks(count: f64) -> Value {
    let field =
        |x: i32| json!({ "type": "gaussian-field", "position": [x, -2 * x, 1], "strength": 10, "steepness": 6 });
    json!({
        "groups": [{ "type": "scatter", "id": "sparks", "count": count, "region": { "min": [-3, -3, -3], "max": [3, 3, 3] }, "speed": 2 }],
        "forces": ([-3, -1, 1, 3].map(field)),
        "solver": { "precision": "f32" },
    })
}

/// The milliseconds that each of some steps takes, until the last is known to be done, and the kinetic energy then.
fn time(world: &mut World, steps: u32) -> Result<(f64, f64), Failure> {
    let start = Instant::now();
    (0..steps).try_for_each(|_| world.step())?;
    world.listen(false, true)?;
    while world.listen(false, true)? {}
    Ok((1000.0 * start.elapsed().as_secs_f64() / f64::from(steps), world.ledger().0.kinetic))
}

/// Where a step's time goes, if the device can say. Timing the stages slows them a little, so this comes last.
fn profile(world: &mut World) -> Result<String, Failure> {
    let timings = |world: &World| world.twin().map(|twin| twin.timings()).unwrap_or_default();
    // Asking for them starts the stopwatch, at the next answer.
    timings(world);
    time(world, 1).and(time(world, PROFILED))?;
    Ok(timings(world).iter().map(|(stage, time)| format!("; {} {time:.2}", stage.to_lowercase())).collect())
}

impl Bench {
    pub(super) fn execute(self, out: &mut impl Write) -> Result<(), Failure> {
        let host: Arc<dyn Host> = Arc::new(Gpu::open().map_err(Error::new)?);
        if !host.is_hardware() && !self.allow_software {
            return Err(Error::new(format!(
                "{} is a software adapter, so a GPU's speed cannot be measured here.",
                host.name()
            ))
            .into());
        }
        _ = rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global();
        let (scale, device) =
            if host.is_hardware() { (1.0, host.name()) } else { (1e-3, "a software adapter, which is no GPU") };
        writeln!(out, "| Workload | Measured | Target | Met |\n|---|---|---|---|")?;
        for (name, mut scene, target) in [("SPH", water(1e6 * scale), 4.0), ("Sparks", sparks(4e6 * scale), 1.0)] {
            (scene["version"], scene["gravity"]) = (1.into(), json!([0, -9.81, 0]));
            let mut world = World::new(&Scene::parse(scene.to_string(), name)?)?;
            let mut twin = world.fork();
            twin.tether_to(&host).map_err(Error::new)?;
            // The first step has an extra evaluation, and on the GPU builds the kernels.
            time(&mut world, 1).and(time(&mut twin, 1))?;
            let ((cpu, expected), (_, found)) = (time(&mut world, COMPARED)?, time(&mut twin, COMPARED)?);
            let ((gpu, _), stages) = (time(&mut twin, TIMED)?, profile(&mut twin)?);
            if twin.take_loss() || (found / expected - 1.0).abs() > 1e-3 {
                return Err(Failure::Halted(format!(
                    "{name}: the GPU was lost, or its kinetic energy of {found} J is not the CPU's {expected} J."
                )));
            }
            let met = match host.is_hardware() {
                true if gpu <= target && cpu >= 100.0 * gpu => "yes",
                true => "NO",
                false => "not measured",
            };
            let measured = format!("{:.1}× ({gpu:.2} ms a step on {device}, against {cpu:.1}{stages})", cpu / gpu);
            writeln!(
                out,
                "| GPU: {name}, {} points | {measured} | {target} ms, and 100× one thread | {met} |",
                world.population()
            )?;
        }
        Ok(())
    }
}
