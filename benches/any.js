// Scaling ("any"): ten times the points may take at most 15 times the time per step, and 11 times the memory.

import { boxScene } from "./box.js";
import { damScene } from "./dam-break.js";
import { freshEngine, inFreshProcess, loadEngine, open, race, row, verify } from "./support.js";

/** Elastic spheres that fill a twentieth of their box, whatever their number. */
function gasScene(count) {
  const side = Math.cbrt((count * (4 / 3) * Math.PI * 0.1 ** 3) / 0.05);
  const region = { min: [0.1, 0.1, 0.1], max: [side - 0.1, side - 0.1, side - 0.1] };
  return {
    solver: { dt: 1 / 240 },
    obstacles: [{ type: "container", min: [0, 0, 0], max: [side, side, side] }],
    groups: [{ type: "scatter", id: "gas", count, radius: 0.1, region, speed: 2 }],
  };
}

const WORKLOADS = {
  points: { scene: boxScene, steps: 256, drift: 1e-4 },
  spheres: { scene: gasScene, steps: 8, drift: 1e-10 },
  "fluid particles": { scene: damScene, steps: 1, drift: 1e-3 },
};
const COUNTS = [10_000, 100_000];

/** The bytes that the wasm memory grows by, for a scene and its first steps. */
export async function measureMemory(name, count) {
  const engine = await freshEngine();
  open(engine, WORKLOADS[name].scene(count)).run(WORKLOADS[name].steps);
  return engine.growth();
}

export async function any() {
  const engine = await loadEngine();
  return Object.entries(WORKLOADS).flatMap(([name, { scene, steps, drift }]) => {
    const runs = COUNTS.map((count) => open(engine, scene(count)));
    const [few, many] = race(runs.map((run) => () => run.run(steps))).map((time) => time / steps);
    for (const run of runs) {
      const { energy } = run.snapshot("none");
      verify(
        Math.abs(energy.error) < drift * energy.total,
        `Any: the ${name} have an energy error of ${energy.error} J.`,
      );
      run.free();
    }
    const [small, large] = COUNTS.map((count) => inFreshProcess(measureMemory, name, count) / 2 ** 20);
    return [
      row(
        `Any, ${name}: time`,
        `${(many / few).toFixed(1)}× (${few.toFixed(3)} to ${many.toFixed(3)} ms a step)`,
        "at most 15×",
        many <= 15 * few,
      ),
      row(
        `Any, ${name}: memory`,
        `${(large / small).toFixed(1)}× (${small.toFixed(1)} to ${large.toFixed(1)} MiB)`,
        "at most 11×",
        large <= 11 * small,
      ),
    ];
  });
}
