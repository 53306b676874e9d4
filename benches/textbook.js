// Textbook: four collisions with known answers, in Kinelab, Rapier and Jolt, all in f32 at 1/60 s.

import { jolt, rapier } from "./peers.js";
import { loadEngine, open, row, verify } from "./support.js";

const G = 9.81;
const ROOM = { type: "container", min: [-5, 0, -5], max: [5, 50, 5] };
const sphere = (position, velocity, radius = 0.5) => ({ position, velocity, radius });
const worst = (values) => Math.max(...values.map(Math.abs));

/** A strip of thirteen squares, each of two triangles that face up. */
const STRIP = {
  type: "mesh",
  vertices: Array.from({ length: 28 }, (_, index) => [(index >> 1) - 1, 0, index % 2 ? 1 : -1]),
  faces: Array.from({ length: 13 }, (_, square) => 2 * square).flatMap((a) => [
    [a, a + 1, a + 2],
    [a + 2, a + 1, a + 3],
  ]),
};

/** The test cases. Each `error` gives a relative error, from the states of the bodies after every step. */
const CASES = {
  "Elastic ball: its energy after a minute of bouncing from 2 m": {
    scene: { gravity: [0, -G, 0], bodies: [sphere([0, 2.1, 0], [0, 0, 0], 0.1)], obstacles: [ROOM] },
    seconds: 60,
    error: (run) =>
      worst(
        run.at(-1).map(({ position: [, y], velocity }) => (y - 0.1 + Math.hypot(...velocity) ** 2 / (2 * G)) / 2 - 1),
      ),
  },
  "Touching row: the worst final speed of five balls, after one hits the other four at 2 m/s": {
    scene: { bodies: [-1, 1, 2, 3, 4].map((x) => sphere([x, 0, 0], [x < 0 ? 2 : 0, 0, 0])) },
    seconds: 1,
    error: (run) => worst(run.at(-1).map(({ velocity }, index) => velocity[0] / 2 - (index === 4))),
  },
  "Slow collision: the worst final speed, after an elastic collision at 1 mm/s": {
    scene: { bodies: [sphere([0, 0, 0], [1e-3, 0, 0]), sphere([1.001, 0, 0], [0, 0, 0])] },
    seconds: 3,
    error: (run) => worst(run.at(-1).map(({ velocity }, index) => velocity[0] / 1e-3 - index)),
  },
  "Mesh seam: the worst change of velocity, sliding over 19 seams at 4.7 m/s": {
    scene: {
      gravity: [0, -G, 0],
      contact: { restitution: 0, friction: 0 },
      bodies: [sphere([0, 0.1, 0], [4.7, 0, 0], 0.1)],
      obstacles: [STRIP],
    },
    seconds: 2,
    error: (run) =>
      worst(
        run.map(
          ([
            {
              velocity: [x, y, z],
            },
          ]) => Math.hypot(x - 4.7, y, z) / 4.7,
        ),
      ),
  },
};

export async function textbook() {
  const engine = await loadEngine();
  const rows = [];
  for (const [name, { scene: keys, seconds, error }] of Object.entries(CASES)) {
    const scene = { solver: { dt: 1 / 60, precision: "f32" }, contact: { restitution: 1, friction: 0 }, ...keys };
    const errorOf = (run) => {
      const steps = Array.from({ length: 60 * seconds }, () => run.run(1) ?? run.bodies());
      run.free();
      return error(steps);
    };
    // A peer is run with and without continuous collision detection, and the better result counts.
    const best = async (peer) => Math.min(errorOf(await peer(scene)), errorOf(await peer(scene, { isFast: true })));
    const errors = { Kinelab: errorOf(open(engine, scene)), Rapier: await best(rapier), Jolt: await best(jolt) };
    verify(errors.Kinelab < 1e-3, `${name} is out by ${errors.Kinelab}.`);
    const each = Object.entries(errors).map(([name, error]) => `${name} ${Number((100 * error).toPrecision(2))}%`);
    rows.push(row(name, each.join(", ")));
  }
  return rows;
}
