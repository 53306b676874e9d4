// Pile: the gallery's 4,096 spheres beside Rapier and Jolt, the same pile ten times larger, and on two native threads.

import { readFileSync } from "node:fs";
import { jolt, rapier } from "./peers.js";
import { freshEngine, inFreshProcess, loadEngine, mean, open, race, row, runCommand, verify } from "./support.js";

const SCENE = JSON.parse(readFileSync("scenes/sphere-pile.json", "utf8"));
const { radius, spacing } = SCENE.groups[0];

/** The number of spheres along x and z: in the gallery's pile, and in a pile with ten times as many. */
const FLOORS = [
  [16, 16],
  [40, 64],
];

function pileScene([across, deep]) {
  const [x, z] = [across, deep].map((count) => 9 + ((count - 16) * spacing) / 2);
  const obstacles = [{ type: "container", min: [-x, 0, -z], max: [x, 20, z] }];
  return { ...SCENE, groups: [{ ...SCENE.groups[0], nodes: [across, 16, deep] }], obstacles };
}

/** A pile's deepest overlap, with a wall or between spheres, as a fraction of the radius, and its root-mean-square speed. */
function stateOf(bodies, { obstacles: [{ min, max }] }) {
  const sorted = bodies.map(({ position }) => position).sort((a, b) => a[0] - b[0]);
  let deepest = 0;
  for (const [index, [x, y, z]] of sorted.entries()) {
    deepest = Math.max(deepest, ...[x, y, z].map((at, axis) => radius - Math.min(at - min[axis], max[axis] - at)));
    for (let next = index + 1; next < sorted.length && sorted[next][0] - x < 2 * radius; next++) {
      const [a, b, c] = sorted[next];
      if (Math.abs(c - z) < 2 * radius) deepest = Math.max(deepest, 2 * radius - Math.hypot(a - x, b - y, c - z));
    }
  }
  return {
    overlap: deepest / radius,
    speed: Math.sqrt(mean(bodies.map(({ velocity }) => Math.hypot(...velocity) ** 2))),
  };
}

function settled(bodies, scene) {
  const state = stateOf(bodies, scene);
  verify(state.overlap < 0.02 && state.speed < 0.01, `Pile: it ends with ${JSON.stringify(state)}.`);
}

/** The mean milliseconds for each sixtieth of a second, over ten seconds in which the runs take turns. */
function tenSeconds(runs, steps) {
  const thirds = runs.map((run, index) => () => run.run(Math.round(1 / 3 / steps[index])));
  return race(thirds, { warmUps: 0, rounds: 30, pick: mean }).map((time) => time / 20);
}

export async function pile() {
  const engine = await loadEngine();
  const ours = open(engine, SCENE);
  // The peers keep their own default step, at which they already overlap more than is allowed.
  const solver = { ...SCENE.solver, dt: 1 / 60 };
  const scene = { ...SCENE, solver, bodies: ours.bodies().map(({ position }) => ({ position, radius })) };
  const runs = [ours, open(engine, { ...SCENE, solver }), await rapier(scene), await jolt(scene)];
  const times = tenSeconds(runs, [SCENE.solver.dt, solver.dt, solver.dt, solver.dt]);
  for (const run of runs.slice(0, 2)) settled(run.bodies(), SCENE);
  const [kinelab, short, ...peers] = runs.map((run, index) => {
    const { overlap, speed } = stateOf(run.bodies(), SCENE);
    run.free();
    return `${times[index].toFixed(1)} ms, overlap ${(100 * overlap).toFixed(1)}%, ${(1000 * speed).toFixed(1)} mm/s`;
  });
  const [ratio, atTheirStep] = times.map((time) => Math.min(times[2], times[3]) / time);
  return [
    row(
      "Pile",
      `${ratio.toFixed(1)}× (${kinelab}; Rapier ${peers[0]}; Jolt ${peers[1]})`,
      "8× the faster peer",
      ratio >= 8,
    ),
    row("Pile, at the peers' step", `${atTheirStep.toFixed(1)}× (${short})`),
  ];
}

export async function pileMemory(floor) {
  const engine = await freshEngine();
  open(engine, pileScene(floor)).run(75);
  return engine.growth();
}

export async function piles() {
  const engine = await loadEngine();
  const runs = FLOORS.map((floor) => open(engine, pileScene(floor)));
  const [few, many] = tenSeconds(runs, [SCENE.solver.dt, SCENE.solver.dt]);
  for (const [index, run] of runs.entries()) {
    settled(run.bodies(), pileScene(FLOORS[index]));
    run.free();
  }
  const [small, large] = FLOORS.map((floor) => inFreshProcess(pileMemory, floor) / 2 ** 20);
  return [
    row(
      "Any, piles: time",
      `${(many / few).toFixed(1)}× (${few.toFixed(1)} to ${many.toFixed(1)} ms)`,
      "at most 15×",
      many <= 15 * few,
    ),
    row(
      "Any, piles: memory",
      `${(large / small).toFixed(1)}× (${small.toFixed(1)} to ${large.toFixed(1)} MiB)`,
      "at most 11×",
      large <= 11 * small,
    ),
  ];
}

export function threads() {
  return FLOORS.map((floor) => {
    const scene = pileScene(floor);
    const hashes = new Set();
    const on = (count) => () =>
      hashes.add(runCommand(scene, "--time=10", `--threads=${count}`, "--bodies=none")[0].hash);
    const [one, two] = race([on(1), on(2)], { warmUps: 0, rounds: floor[0] > 16 ? 1 : 5 }).map((time) => time / 600);
    verify(hashes.size === 1, "Threads: the runs ended differently.");
    const measured = `${(one / two).toFixed(2)}× (${one.toFixed(2)} to ${two.toFixed(2)} ms)`;
    return row(
      `Two threads, ${(16 * floor[0] * floor[1]).toLocaleString("en")} spheres`,
      measured,
      "1.5× one",
      one >= 1.5 * two,
    );
  });
}
