// Cloth: a sheet that swings from one edge, beside Rapier and Jolt at the same stretch, and the cost of self-collision.

import { readFileSync } from "node:fs";
import { joltCloth, rapierCloth } from "./cloth-peers.js";
import { loadEngine, open, race, row, verify } from "./support.js";

// The cheapest settings found that hold the stretch under 1%. Softer threads save no sub-steps in either peer.
const JOLT = { substeps: 67 };
const TETHERED_JOLT = { substeps: 28, isTethered: true };
const RAPIER = { substeps: 55, passes: 2 };

const read = (name) => JSON.parse(readFileSync(`scenes/${name}.json`, "utf8"));

const withSelfCollision = (scene, self_collision) => ({
  ...scene,
  groups: scene.groups.with(0, { ...scene.groups[0], self_collision }),
});

/** The mean strain of the threads that run from the pinned edge to the free one. */
function stretchOf(points, { v, nodes: [across] }) {
  let length = 0;
  for (let index = across; index < points.length; index++)
    length += Math.hypot(...points[index].map((at, axis) => at - points[index - across][axis]));
  return length / across / Math.hypot(...v) - 1;
}

/**
 * Steps the named runs in turn. For each run it returns the mean milliseconds per sixtieth of a simulated second, and
 * the result of `sample` on its points after every step. Sampling is not timed.
 */
function follow(runs, { solver: { dt } }, seconds, sample = () => {}) {
  const steps = Math.round(seconds / dt);
  const tracks = Object.entries(runs).map(([name, run]) => ({ name, run, time: 0, samples: [] }));
  const tasks = tracks.map((track) => () => track.run.run(1));
  for (let step = 0; step < steps; step++) {
    const times = race(tasks, { warmUps: 0, rounds: 1 });
    for (const [index, track] of tracks.entries()) {
      const points = track.run.bodies().map(({ position }) => position);
      verify(points.flat().every(Number.isFinite), `Cloth: ${track.name} is not finite at step ${step + 1}.`);
      track.time += times[index] / (60 * seconds);
      track.samples.push(sample(points));
    }
  }
  return tracks.map(({ run, ...track }) => {
    // Kinelab halts a run that blows up, and a halted run is quick.
    verify(!run.snapshot || run.snapshot("all").steps === steps, `Cloth: ${track.name} did not take ${steps} steps.`);
    run.free();
    return track;
  });
}

/** Times each run over two simulated seconds, and verifies that its sheet kept its length and swung through. */
function swing(runs, scene) {
  const [sheet] = scene.groups;
  const sample = (points) => ({ stretch: stretchOf(points, sheet), tip: points.at(-(sheet.nodes[0] >> 1)) });
  return follow(runs, scene, 2, sample).map(({ name, time, samples }) => {
    const worst = Math.max(...samples.map(({ stretch }) => stretch));
    const percent = `${(100 * worst).toFixed(2)}%`;
    verify(worst < 0.01, `Cloth: ${name} stretches by ${percent}.`);
    // Damping would hide stretch, so the middle of the free edge has to come up on the far side.
    const [y, z] = [1, 2].map((axis) => Math.min(...samples.map(({ tip }) => tip[axis])));
    verify(y < -0.95 && z < -0.8, `Cloth: ${name} swings only to y = ${y} and z = ${z}.`);
    return { time, text: `${time.toFixed(1)} ms, stretch ${percent}` };
  });
}

function selfCollisionRow(workload, plain, colliding) {
  const ratio = colliding.time / plain.time;
  const measured = `${ratio.toFixed(1)}× (${plain.time.toFixed(1)} to ${colliding.time.toFixed(1)} ms)`;
  return row(workload, measured, "at most 3× the plain step", ratio <= 3);
}

export async function cloth() {
  const engine = await loadEngine();
  const [scene, drape] = ["cloth", "drape"].map(read);
  // The peers take their pins by number.
  scene.groups[0].pinned = Array.from({ length: scene.groups[0].nodes[0] }, (_, index) => index);
  const [kinelab, colliding, jolt, tethered, rapier] = swing(
    {
      Kinelab: open(engine, scene),
      "Kinelab with self-collision": open(engine, withSelfCollision(scene, true)),
      Jolt: await joltCloth(scene, JOLT),
      "Jolt with long-range attachments": await joltCloth(scene, TETHERED_JOLT),
      Rapier: await rapierCloth(scene, RAPIER),
    },
    scene,
  );
  const drapes = {
    "the plain drape": open(engine, withSelfCollision(drape, false)),
    "the drape with self-collision": open(engine, withSelfCollision(drape, true)),
  };
  const beside = (workload, name, peer, times) => {
    const ratio = peer.time / kinelab.time;
    const measured = `${ratio.toFixed(1)}× (${kinelab.text}; ${name} ${peer.text})`;
    return row(workload, measured, `${times}× ${name}`, ratio >= times);
  };
  return [
    beside("Cloth: Jolt", "Jolt", jolt, 3),
    beside("Cloth: Jolt with long-range attachments", "Jolt", tethered, 3),
    beside("Cloth: Rapier", "Rapier", rapier, 10),
    selfCollisionRow("Cloth: self-collision", kinelab, colliding),
    selfCollisionRow("Cloth: self-collision, draped", ...follow(drapes, drape, 3)),
  ];
}
