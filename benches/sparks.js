// Sparks: 200,000 points under gravity and four Gaussian fields in f32, beside a plain JavaScript loop over typed arrays.

import { freshEngine, inFreshProcess, loadEngine, mean, open, race, row, verify } from "./support.js";

const COUNT = 200_000;
const GRAVITY = -9.81;
const DT = 1 / 240;
const STEPS = 64;
/** Each Gaussian field, as `[x, y, z, strength, steepness]`. */
const FIELDS = [
  [-3, -2, 0, 12, 6],
  [3, -6, 1, -9, 4],
  [0, -12, -3, 15, 9],
  [1, -22, 3, 10, 12],
];

const sceneOf = (group, dt = DT) => ({
  gravity: [0, GRAVITY, 0],
  solver: { integrator: "velocity-verlet", dt, precision: "f32" },
  forces: FIELDS.map(([x, y, z, strength, steepness]) => ({
    type: "gaussian-field",
    position: [x, y, z],
    strength,
    steepness,
  })),
  groups: [{ id: "sparks", ...group }],
});

const emitted = (count, dt) =>
  sceneOf({ type: "emitter", count, lifetime: 2, speed: 4, spread: 3, shape: "sphere", radius: 3 }, dt);

/** One step of velocity Verlet in plain JavaScript, with one force evaluation. It keeps no ledger, and assumes unit masses. */
function plainStep({ x, y, z, vx, vy, vz, ax, ay, az }, fields, dt) {
  for (let i = 0; i < x.length; i++) {
    const ux = vx[i] + 0.5 * dt * ax[i];
    const uy = vy[i] + 0.5 * dt * ay[i];
    const uz = vz[i] + 0.5 * dt * az[i];
    const px = x[i] + dt * ux;
    const py = y[i] + dt * uy;
    const pz = z[i] + dt * uz;
    let fx = 0;
    let fy = GRAVITY;
    let fz = 0;
    for (let f = 0; f < fields.length; f += 5) {
      const dx = fields[f] - px;
      const dy = fields[f + 1] - py;
      const dz = fields[f + 2] - pz;
      const squared = dx * dx + dy * dy + dz * dz;
      const pull = (fields[f + 3] * Math.exp(-squared / fields[f + 4])) / Math.sqrt(squared);
      fx += pull * dx;
      fy += pull * dy;
      fz += pull * dz;
    }
    x[i] = px;
    y[i] = py;
    z[i] = pz;
    vx[i] = ux + 0.5 * dt * fx;
    vy[i] = uy + 0.5 * dt * fy;
    vz[i] = uz + 0.5 * dt * fz;
    ax[i] = fx;
    ay[i] = fy;
    az[i] = fz;
  }
}

/** The bytes that the wasm memory has grown by at each of the given times, for an emitter that keeps `count` points alive. */
export async function sparkMemory(count, ...seconds) {
  const engine = await freshEngine();
  const run = open(engine, emitted(count, 1 / 60));
  const growths = seconds.map((time, index) => {
    run.run(60 * (time - (seconds[index - 1] ?? 0)));
    return engine.growth();
  });
  verify(Math.abs(run.snapshot("none").points - count) < 10, "Sparks: the emitter does not keep its count.");
  return growths;
}

export async function sparks() {
  const engine = await loadEngine();
  const region = { min: [-3, -3, -3], max: [3, 3, 3] };
  const ours = open(engine, sceneOf({ type: "scatter", count: COUNT, region, speed: 2 }));
  const stream = open(engine, emitted(COUNT));
  stream.run(2 / DT);
  const start = ours.snapshot("all").bodies;
  const column = (key, axis) => Float32Array.from(start, (body) => body[key]?.[axis] ?? 0);
  const [[x, y, z], [vx, vy, vz], [ax, ay, az]] = ["position", "velocity", "acceleration"].map((key) =>
    [0, 1, 2].map((axis) => column(key, axis)),
  );
  const state = { x, y, z, vx, vy, vz, ax, ay, az };
  const fields = Float32Array.from(FIELDS.flat());
  plainStep(state, fields, 0);
  const plain = () => {
    for (let step = 0; step < STEPS; step++) plainStep(state, fields, DT);
  };
  // A large scene is audited every 256 steps, so the mean is taken over a multiple of 256 to include the audits' cost.
  const tasks = [() => ours.run(STEPS), () => stream.run(STEPS), plain];
  const [kinelab, emitting, peer] = race(tasks, { warmUps: 1, rounds: 8, pick: mean }).map((time) => time / STEPS);

  // Rounding decides which way a point goes at a field's very centre, so the 99.9th percentile is compared and not the
  // worst.
  const apart = Float64Array.from(ours.snapshot("all").bodies, ({ position: [a, b, c] }, i) =>
    Math.hypot(a - x[i], b - y[i], c - z[i]),
  ).sort()[0.999 * COUNT];
  verify(apart < 1e-3, `Sparks: the two trajectories are ${apart} m apart.`);
  for (const run of [ours, stream]) run.free();

  const [early, late] = inFreshProcess(sparkMemory, COUNT, 10, 600);
  const against = (time) => `${(peer / time).toFixed(1)}× (${time.toFixed(2)} ms a step against ${peer.toFixed(1)}`;
  return [
    row(
      "Sparks",
      `${against(kinelab)}; within ${(1000 * apart).toFixed(2)} mm)`,
      "5× plain JavaScript",
      peer >= 5 * kinelab,
    ),
    row("Sparks, from an emitter", `${against(emitting)})`),
    row("Sparks: memory", `${(late / COUNT).toFixed(0)} bytes a particle`, "at most 100", late <= 100 * COUNT),
    row("Sparks: ten minutes", `${late - early} bytes more than after ten seconds`, "no growth", late === early),
  ];
}
