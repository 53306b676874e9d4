// Box: 100,000 points bouncing under gravity in f32, beside a plain JavaScript loop over typed arrays.

import { loadEngine, open, race, row, verify } from "./support.js";

const SIDE = 10;
const GRAVITY = -9.81;
const DT = 1 / 240;
const STEPS = 256;

export function boxScene(count, integrator = "velocity-verlet") {
  const region = { min: [0, 1, 0], max: [SIDE, 9, SIDE] };
  return {
    gravity: [0, GRAVITY, 0],
    solver: { integrator, dt: DT, precision: "f32" },
    obstacles: [{ type: "container", min: [0, 0, 0], max: [SIDE, SIDE, SIDE] }],
    groups: [{ type: "scatter", id: "dust", count, region, speed: 2 }],
  };
}

/**
 * One step of the same motion in plain JavaScript, with each bounce at its time within the step. It keeps no ledger, and
 * assumes that gravity is along y. `lead` is the fraction of the step's kick that comes before its drift: ½ for Verlet,
 * and 1 for Euler-Cromer.
 */
function plainStep({ x, y, z, vx, vy, vz }, lead) {
  const gained = GRAVITY * DT;
  for (let i = 0; i < x.length; i++) {
    let px = x[i] + vx[i] * DT;
    let py = y[i] + (vy[i] + lead * gained) * DT;
    let pz = z[i] + vz[i] * DT;
    let up = vy[i] + gained;
    if (px < 0 || px > SIDE) {
      px = px < 0 ? -px : 2 * SIDE - px;
      vx[i] = -vx[i];
    }
    if (pz < 0 || pz > SIDE) {
      pz = pz < 0 ? -pz : 2 * SIDE - pz;
      vz[i] = -vz[i];
    }
    if (py < 0) {
      const slope = vy[i] + (lead - 0.5) * gained;
      const left = DT - (2 * y[i]) / (Math.sqrt(slope * slope - 2 * GRAVITY * y[i]) - slope);
      const kick = -2 * (up - GRAVITY * left);
      up += kick;
      py += kick * left;
    }
    x[i] = px;
    y[i] = py;
    z[i] = pz;
    vy[i] = up;
  }
}

export async function box() {
  const engine = await loadEngine();
  return Object.entries({ "velocity-verlet": 0.5, "euler-cromer": 1 }).map(([integrator, lead]) => {
    const ours = open(engine, boxScene(100_000, integrator));
    const start = ours.snapshot("all").bodies;
    const column = (key, axis) => Float32Array.from(start, (body) => body[key][axis]);
    const [[x, y, z], [vx, vy, vz]] = ["position", "velocity"].map((key) => [0, 1, 2].map((axis) => column(key, axis)));
    const plain = () => {
      for (let step = 0; step < STEPS; step++) plainStep({ x, y, z, vx, vy, vz }, lead);
    };
    const [kinelab, peer] = race([() => ours.run(STEPS), plain]).map((time) => time / STEPS);

    // The tolerance allows for nearly 3,000 steps, each rounded to a part in ten million of a 10 m box.
    const apart = ours
      .snapshot("all")
      .bodies.map(({ position: [a, b, c] }, i) => Math.hypot(a - x[i], b - y[i], c - z[i]));
    const worst = apart.reduce((a, b) => Math.max(a, b));
    verify(worst < 0.02, `Box: the two trajectories are ${worst} m apart.`);
    ours.free();
    const measured = `${(peer / kinelab).toFixed(2)}× (${kinelab.toFixed(3)} ms a step against ${peer.toFixed(3)}; within ${(1000 * worst).toFixed(1)} mm)`;
    return row(`Box, ${integrator}`, measured, "2× plain JavaScript", peer / kinelab >= 2);
  });
}
