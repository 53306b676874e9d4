// Fluid editor: the gallery's scene, beside a plain JavaScript loop that only moves its tracers.

import { readFileSync } from "node:fs";
import { loadEngine, mean, open, race, row, runCommand, verify } from "./support.js";

const SCENE = JSON.parse(readFileSync("scenes/fluid-editor.json", "utf8"));
const [FLUID, TRACERS] = SCENE.groups;
const [{ min: LOW, max: HIGH }] = SCENE.obstacles;
const DT = SCENE.solver.dt;
const [START] = runCommand(SCENE, "--time=0", "--bodies=all");
/** The kernel's support radius, which is two spacings. The first particle starts half a spacing from the region's corner. */
const SUPPORT = 4 * (START.bodies[0].position[1] - FLUID.region.min[1]);

/** Packs each body's position and velocity into one array, six numbers to a body. */
const pack = (bodies) => Float32Array.from(bodies.flatMap(({ position, velocity }) => [...position, ...velocity]));

/** A cell of margin on each side keeps every neighbour of a cell inside the grid. */
const [NX, NY, NZ] = HIGH.map((high, axis) => Math.ceil((high - LOW[axis]) / SUPPORT) + 2);
const along = (at, axis, count) => Math.min(Math.max(Math.floor((at - LOW[axis]) / SUPPORT) + 1, 1), count - 2);
const cellOf = (x, y, z) => along(x, 0, NX) + NX * (along(y, 1, NY) + NY * along(z, 2, NZ));

/** Moves the tracers by the Wendland-weighted mean velocity of the SPH particles, sampled where each tracer is heading. */
function plainStep(particles, tracers, { starts, sorted, densities }) {
  starts.fill(0);
  for (let i = 0; i < particles.length; i += 6) starts[cellOf(particles[i], particles[i + 1], particles[i + 2])]++;
  for (let cell = 1; cell < starts.length; cell++) starts[cell] += starts[cell - 1];
  for (let i = 0; i < particles.length; i += 6) {
    const to = 7 * --starts[cellOf(particles[i], particles[i + 1], particles[i + 2])];
    for (let k = 0; k < 6; k++) sorted[to + k] = particles[i + k];
    sorted[to + 6] = 1000;
  }
  const scale = 1 / (SUPPORT * SUPPORT);
  for (let i = 0; i < tracers.length; i += 6) {
    const x = tracers[i] + DT * tracers[i + 3];
    const y = tracers[i + 1] + DT * tracers[i + 4];
    const z = tracers[i + 2] + DT * tracers[i + 5];
    const cell = cellOf(x, y, z);
    let weights = 1e-20;
    let density = 0;
    let u = 0;
    let v = 0;
    let w = 0;
    for (let dz = -1; dz <= 1; dz++) {
      for (let dy = -1; dy <= 1; dy++) {
        const middle = cell + NX * (dy + NY * dz);
        for (let j = 7 * starts[middle - 1], end = 7 * starts[middle + 2]; j < end; j += 7) {
          const a = sorted[j] - x;
          const b = sorted[j + 1] - y;
          const c = sorted[j + 2] - z;
          const square = (a * a + b * b + c * c) * scale;
          if (square >= 1) continue;
          const q = Math.sqrt(square);
          const weight = (1 - q) * (1 - q) * (1 - q) * (1 - q) * (1 + 4 * q);
          weights += weight;
          u += weight * sorted[j + 3];
          v += weight * sorted[j + 4];
          w += weight * sorted[j + 5];
          density += weight * sorted[j + 6];
        }
      }
    }
    densities[i / 6] = density / weights;
    tracers[i] += 0.5 * DT * (tracers[i + 3] + u / weights);
    tracers[i + 1] += 0.5 * DT * (tracers[i + 4] + v / weights);
    tracers[i + 2] += 0.5 * DT * (tracers[i + 5] + w / weights);
    tracers[i + 3] = u / weights;
    tracers[i + 4] = v / weights;
    tracers[i + 5] = w / weights;
  }
}

export async function fluidEditor() {
  const still = { ...SCENE, forces: [], controls: [] };
  const scenes = [SCENE, still, { ...still, groups: [FLUID] }];
  const engine = await loadEngine();
  const [whole, calm, bare] = scenes.map((scene) => open(engine, scene));
  const split = () => {
    const bodies = calm.bodies();
    return [bodies.slice(0, -TRACERS.count), bodies.slice(-TRACERS.count)].map(pack);
  };
  const scratch = {
    starts: new Int32Array(NX * NY * NZ + 1),
    sorted: new Float32Array(7 * FLUID.count),
    densities: new Float32Array(TRACERS.count),
  };
  const times = [];
  for (let round = 0; round < 16; round++) {
    for (const run of [whole, calm, bare]) run.run(7);
    const [, tracers] = split();
    const kinelab = race(
      [whole, calm, bare].map((run) => () => run.run(1)),
      { warmUps: 0, rounds: 1 },
    );
    const [particles, expected] = split();
    times.push([...kinelab, ...race([() => plainStep(particles, tracers, scratch)], { warmUps: 0, rounds: 1 })]);
    // The other tracers have hit an obstacle, left the fluid or been put back, none of which the plain loop handles.
    const agree = scratch.densities.filter((_, i) =>
      [0, 1, 2].every((k) => Math.abs(tracers[6 * i + k] - expected[6 * i + k]) < 1e-5),
    );
    verify(agree.length > 0.7 * TRACERS.count, `Fluid editor: only ${agree.length} tracers move alike.`);
  }
  for (const run of [whole, calm, bare]) run.free();

  const [all, unstirred, fluidOnly, peer] = [0, 1, 2, 3].map((task) =>
    mean(times.slice(2).map((round) => round[task])),
  );
  const against = (time) => `${(peer / time).toFixed(1)}× (${time.toFixed(1)} ms a step against ${peer.toFixed(1)})`;
  const tracersOnly = unstirred - fluidOnly;
  return [
    row("Fluid editor: the whole step", against(all), "3× plain JavaScript", peer >= 3 * all),
    row("Fluid editor: what the loop does too", against(tracersOnly), "3× plain JavaScript", peer >= 3 * tracersOnly),
  ];
}
