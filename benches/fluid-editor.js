// Fluid editor: the gallery's scene, beside a plain JavaScript loop that only moves its simple particles.

import { readFileSync } from "node:fs";
import { loadEngine, mean, open, race, row, runCommand, verify } from "./support.js";

const SCENE = JSON.parse(readFileSync("scenes/fluid-editor.json", "utf8"));
const [SPECIAL, SIMPLE] = SCENE.groups;
const [{ min: LOW, max: HIGH }] = SCENE.obstacles;
const DT = SCENE.solver.dt;
const [START] = runCommand(SCENE, "--time=0", "--bodies=all");
/** Two spacings. The first particle starts half of one from the region's corner. */
const SUPPORT = 4 * (START.bodies[0].position[1] - SPECIAL.region.min[1]);

/** Each body's position and velocity, one after another. */
const pack = (bodies) => Float32Array.from(bodies.flatMap(({ position, velocity }) => [...position, ...velocity]));

/** A cell of margin on each side keeps every neighbour of a cell inside the grid. */
const [NX, NY, NZ] = HIGH.map((high, axis) => Math.ceil((high - LOW[axis]) / SUPPORT) + 2);
const along = (at, axis, count) => Math.min(Math.max(Math.floor((at - LOW[axis]) / SUPPORT) + 1, 1), count - 2);
const cellOf = (x, y, z) => along(x, 0, NX) + NX * (along(y, 1, NY) + NY * along(z, 2, NZ));

/** The Wendland mean of the special ones' density and velocity, where each simple one is heading. */
function plainStep(special, simple, { starts, sorted, densities }) {
  starts.fill(0);
  for (let i = 0; i < special.length; i += 6) starts[cellOf(special[i], special[i + 1], special[i + 2])]++;
  for (let cell = 1; cell < starts.length; cell++) starts[cell] += starts[cell - 1];
  for (let i = 0; i < special.length; i += 6) {
    const to = 7 * --starts[cellOf(special[i], special[i + 1], special[i + 2])];
    for (let k = 0; k < 6; k++) sorted[to + k] = special[i + k];
    sorted[to + 6] = 1000;
  }
  const scale = 1 / (SUPPORT * SUPPORT);
  for (let i = 0; i < simple.length; i += 6) {
    const x = simple[i] + DT * simple[i + 3];
    const y = simple[i + 1] + DT * simple[i + 4];
    const z = simple[i + 2] + DT * simple[i + 5];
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
    simple[i] += 0.5 * DT * (simple[i + 3] + u / weights);
    simple[i + 1] += 0.5 * DT * (simple[i + 4] + v / weights);
    simple[i + 2] += 0.5 * DT * (simple[i + 5] + w / weights);
    simple[i + 3] = u / weights;
    simple[i + 4] = v / weights;
    simple[i + 5] = w / weights;
  }
}

export async function fluidEditor() {
  const still = { ...SCENE, forces: [], controls: [] };
  const scenes = [SCENE, still, { ...still, groups: [SPECIAL] }];
  const engine = await loadEngine();
  const [whole, calm, bare] = scenes.map((scene) => open(engine, scene));
  const split = () => {
    const bodies = calm.bodies();
    return [bodies.slice(0, -SIMPLE.count), bodies.slice(-SIMPLE.count)].map(pack);
  };
  const room = {
    starts: new Int32Array(NX * NY * NZ + 1),
    sorted: new Float32Array(7 * SPECIAL.count),
    densities: new Float32Array(SIMPLE.count),
  };
  const times = [];
  for (let round = 0; round < 16; round++) {
    for (const run of [whole, calm, bare]) run.run(7);
    const [, simple] = split();
    const own = race(
      [whole, calm, bare].map((run) => () => run.run(1)),
      { warmUps: 0, rounds: 1 },
    );
    const [special, expected] = split();
    times.push([...own, ...race([() => plainStep(special, simple, room)], { warmUps: 0, rounds: 1 })]);
    // The rest have met an obstacle, left the fluid or been put back, which the plain loop knows nothing of.
    const agree = room.densities.filter((_, i) =>
      [0, 1, 2].every((k) => Math.abs(simple[6 * i + k] - expected[6 * i + k]) < 1e-5),
    );
    verify(agree.length > 0.7 * SIMPLE.count, `Fluid editor: only ${agree.length} simple particles move alike.`);
  }
  for (const run of [whole, calm, bare]) run.free();

  const [all, unstirred, special, peer] = [0, 1, 2, 3].map((task) => mean(times.slice(2).map((own) => own[task])));
  const against = (time) => `${(peer / time).toFixed(1)}× (${time.toFixed(1)} ms a step against ${peer.toFixed(1)})`;
  const simple = unstirred - special;
  return [
    row("Fluid editor: the whole step", against(all), "3× plain JavaScript", peer >= 3 * all),
    row("Fluid editor: what the loop does too", against(simple), "3× plain JavaScript", peer >= 3 * simple),
  ];
}
