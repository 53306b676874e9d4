// Gravitation: the direct sum beside a plain JavaScript loop, and the Barnes-Hut tree beside the direct sum.

import { loadEngine, open, race, row, verify } from "./support.js";

const DT = 0.001;
const SOFTENING = 0.02;
const CUBE = { type: "scatter", region: { min: [-1, -1, -1], max: [1, 1, 1] } };
const DISC = { type: "disc", radius: 1, thickness: 0.02, constant: 0 };

function starScene(shape, count, sum, integrator = "velocity-verlet") {
  return {
    solver: { integrator, dt: DT, precision: "f32" },
    groups: [{ ...shape, id: "stars", count, mass: 1 / count }],
    forces: [{ type: "gravitation", constant: 1, softening: SOFTENING, sum }],
  };
}

/** The direct sum of gravitation in plain JavaScript. It visits each pair once, as the engine does. */
function plainAccelerations(x, y, z, ax, ay, az, mass) {
  ax.fill(0);
  ay.fill(0);
  az.fill(0);
  for (let i = 0; i < x.length; i++) {
    const xi = x[i];
    const yi = y[i];
    const zi = z[i];
    const mi = mass[i];
    let sx = 0;
    let sy = 0;
    let sz = 0;
    for (let j = i + 1; j < x.length; j++) {
      const dx = x[j] - xi;
      const dy = y[j] - yi;
      const dz = z[j] - zi;
      const squared = dx * dx + dy * dy + dz * dz + SOFTENING * SOFTENING;
      const inverseCube = 1 / (squared * Math.sqrt(squared));
      const onFirst = mass[j] * inverseCube;
      const onSecond = mi * inverseCube;
      sx += dx * onFirst;
      sy += dy * onFirst;
      sz += dz * onFirst;
      ax[j] -= dx * onSecond;
      ay[j] -= dy * onSecond;
      az[j] -= dz * onSecond;
    }
    ax[i] += sx;
    ay[i] += sy;
    az[i] += sz;
  }
}

export async function stars() {
  const count = 2000;
  const steps = 32;
  const ours = open(await loadEngine(), starScene(CUBE, count, "direct"));
  const start = ours.snapshot("all").bodies;
  const columns = (value) => [0, 1, 2].map((axis) => Float32Array.from(start, (body) => value(body, axis)));
  const [x, v, a] = [columns((body, axis) => body.position[axis]), columns(() => 0), columns(() => 0)];
  const mass = new Float32Array(count).fill(1 / count);
  const add = (sum, rate, time) => {
    for (const [axis, column] of sum.entries()) for (let i = 0; i < count; i++) column[i] += rate[axis][i] * time;
  };
  plainAccelerations(...x, ...a, mass);
  const plain = () => {
    for (let step = 0; step < steps; step++) {
      add(v, a, DT / 2);
      add(x, v, DT);
      plainAccelerations(...x, ...a, mass);
      add(v, a, DT / 2);
    }
  };
  const [kinelab, peer] = race([() => ours.run(steps), plain]).map((time) => time / steps);
  const apart = ours
    .snapshot("all")
    .bodies.map(({ position }, i) => Math.hypot(...position.map((at, axis) => at - x[axis][i])));
  verify(Math.max(...apart) < 1e-4, `Stars: the two trajectories are ${Math.max(...apart)} m apart.`);
  ours.free();
  const measured = `${(peer / kinelab).toFixed(1)}× (${kinelab.toFixed(2)} ms a step against ${peer.toFixed(1)})`;
  return [row("Stars", measured, "5× plain JavaScript", peer / kinelab >= 5)];
}

/** The tree's RMS relative error in force. From rest, one Euler step gives each star the velocity a·dt, which reveals its force. */
function forceError(engine, shape, count) {
  const [direct, tree] = ["direct", "barnes-hut"].map((sum) => {
    const run = open(engine, starScene(shape, count, sum, "euler"));
    run.run(1);
    const { bodies } = run.snapshot("all");
    run.free();
    return bodies.map(({ velocity }) => velocity);
  });
  const relative = (exact, i) =>
    Math.hypot(...exact.map((value, axis) => value - tree[i][axis])) / Math.hypot(...exact);
  return Math.sqrt(direct.reduce((sum, exact, i) => sum + relative(exact, i) ** 2, 0) / count);
}

export async function tree() {
  const engine = await loadEngine();
  return Object.entries({ cube: CUBE, disc: DISC }).flatMap(([name, shape]) => {
    const error = forceError(engine, shape, 20_000);
    verify(error < 0.01, `Barnes-Hut: the force on the ${name} is ${100 * error}% off.`);
    const runs = [
      [10_000, "barnes-hut"],
      [100_000, "barnes-hut"],
      [10_000, "direct"],
    ].map(([count, sum]) => open(engine, starScene(shape, count, sum)));
    const [few, many, direct] = race(
      runs.map((run) => () => run.run(2)),
      { rounds: 5 },
    ).map((time) => time / 2);
    for (const run of runs) run.free();
    const times = `${few.toFixed(1)} ms a step for 10,000, ${many.toFixed(0)} for 100,000; ${direct.toFixed(0)} for 10,000 direct`;
    return [
      row(
        `Barnes-Hut, ${name}: force`,
        `${(100 * error).toFixed(2)}% RMS at 20,000`,
        "within 1% of direct",
        error < 0.01,
      ),
      row(
        `Barnes-Hut, ${name}: ten times the stars`,
        `${(many / few).toFixed(1)}× (${times})`,
        "at most 20×",
        many / few <= 20,
      ),
    ];
  });
}
