//! `kinelab bench`, which times the GPU against one thread of the CPU. It needs no other file, so it runs on any
//! machine that has the command.

use super::Failure;
use crate::backend::Device;
use crate::backend::gpu::Gpu;
use crate::base::error::Error;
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

/// The steps that both the CPU and the GPU take, after which their kinetic energies are compared.
const COMPARED_STEPS: u32 = 4;
/// The further steps over which the GPU is timed.
const TIMED_STEPS: u32 = 200;
/// The further steps over which each of the GPU's passes is timed.
const PROFILED_STEPS: u32 = 20;

/// A cube of water in a tank, at a step that needs no sub-steps.
fn water(count: f64) -> Value {
    let spacing = 0.01;
    let side = 0.01 * libm::cbrt(count).round();
    json!({
        "obstacles": [{ "type": "container", "min": [0, 0, 0], "max": [4.0 * side, 2.0 * side, side] }],
        "groups": [{ "type": "fluid", "id": "water", "region": { "min": [0, 0, 0], "max": [side, side, side] }, "spacing": spacing }],
        "solver": { "dt": 2e-4, "precision": "f32" },
    })
}

/// Free particles in four Gaussian fields.
fn sparks(count: f64) -> Value {
    let field =
        |x: i32| json!({ "type": "gaussian-field", "position": [x, -2 * x, 1], "strength": 10, "steepness": 6 });
    json!({
        "groups": [{ "type": "scatter", "id": "sparks", "count": count, "region": { "min": [-3, -3, -3], "max": [3, 3, 3] }, "speed": 2 }],
        "forces": ([-3, -1, 1, 3].map(field)),
        "solver": { "precision": "f32" },
    })
}

/// The result of timing some steps.
struct Timing {
    /// The mean time that a step took, in ms.
    milliseconds: f64,
    /// The kinetic energy after the last step, in J.
    kinetic_energy: f64,
}

/// Takes some steps, and waits until the last is known to be done.
fn time(world: &mut World, steps: u32) -> Result<Timing, Failure> {
    let start = Instant::now();
    (0..steps).try_for_each(|_| world.step())?;
    world.poll(false, true)?;
    while world.poll(false, true)? {}
    let milliseconds = 1000.0 * start.elapsed().as_secs_f64() / f64::from(steps);
    Ok(Timing { milliseconds, kinetic_energy: world.ledger().0.kinetic })
}

/// The time that each of the GPU's passes takes, if the device can measure it. Measuring slows the passes a little, so
/// this runs last.
fn profile(world: &mut World) -> Result<String, Failure> {
    let timings = |world: &World| world.backend().timings();
    // The first request for timings turns the timestamp queries on, from the next readback.
    timings(world);
    time(world, 1).and(time(world, PROFILED_STEPS))?;
    Ok(timings(world).iter().map(|(stage, time)| format!("; {} {time:.2}", stage.to_lowercase())).collect())
}

impl Bench {
    pub(super) fn execute(self, out: &mut impl Write) -> Result<(), Failure> {
        let host: Arc<dyn Device> = Arc::new(Gpu::open().map_err(Error::new)?);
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
            scene["version"] = 1.into();
            scene["gravity"] = json!([0, -9.81, 0]);
            let mut world = World::new(&Scene::parse(scene.to_string(), name)?)?;
            let mut on_gpu = world.fork();
            on_gpu.move_to_device(&host).map_err(Error::new)?;
            // The first step has an extra evaluation, and on the GPU builds the kernels.
            time(&mut world, 1).and(time(&mut on_gpu, 1))?;
            let Timing { milliseconds: cpu, kinetic_energy: expected } = time(&mut world, COMPARED_STEPS)?;
            let found = time(&mut on_gpu, COMPARED_STEPS)?.kinetic_energy;
            let gpu = time(&mut on_gpu, TIMED_STEPS)?.milliseconds;
            let stages = profile(&mut on_gpu)?;
            if on_gpu.take_device_loss() || (found / expected - 1.0).abs() > 1e-3 {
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
