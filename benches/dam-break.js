// Dam break: 16 × 32 × 16 particles collapse into a tank 4 m long, beside Salva, natively on one thread.

import { execFileSync } from "node:child_process";
import { loadEngine, median, open, race, row, runCommand, verify } from "./support.js";

const SPACING = 0.05;
const STEPS = 36;
/** The settings that match Salva's: an implicit pressure solver, and a kernel whose support is two spacings. */
const TUNED = { pressure_solver: "implicit", integrator: "euler-cromer", smoothing: 1 };

/** The dam break with about `count` particles. Only the tank's extent along z changes, so the flow is the same. */
export const damScene = (count = 8192, settings = {}) => {
  const deep = Math.round(count / (16 * 32)) * SPACING;
  const region = { min: [0, 0, 0], max: [0.8, 1.6, deep] };
  const probes = [{ id: "squeeze", reads: "compression" }];
  return {
    version: 1,
    gravity: [0, -9.81, 0],
    solver: { dt: 1 / 60, precision: "f32" },
    obstacles: [{ type: "container", min: [0, 0, 0], max: [4, 4, deep] }],
    groups: [{ type: "fluid", id: "water", region, spacing: SPACING, probes, ...settings }],
    measurements: [{ id: "compression", value: "squeeze" }],
  };
};

/** The position of the wave's front, as a `front` probe finds it: the leading one particle in 500 is left out as spray. */
const frontOf = (along) => along.toSorted((a, b) => b - a)[Math.floor(along.length / 500)] + SPACING / 2;

function salva() {
  const command = [
    "run",
    "--quiet",
    "--release",
    "--manifest-path=benches/salva/Cargo.toml",
    "--target-dir=target/salva",
  ];
  return JSON.parse(execFileSync("cargo", command));
}

/** Checks a scene's results, and gives the tasks that time it. */
function prepare(engine, scene) {
  const samples = runCommand(scene, "--time=0.6", "--threads=1", `--every=${1 / 60}`, "--bodies=all");
  const squeeze = Math.max(...samples.map(({ measurements }) => measurements.compression));
  verify(squeeze < 0.01, `Dam break: the mean compression reaches ${squeeze}.`);
  return {
    squeeze,
    front: frontOf(samples.at(-1).bodies.map(({ position }) => position[0])),
    natively: () => runCommand(scene, "--time=0.6", "--threads=1", "--bodies=none"),
    inWasm() {
      const run = open(engine, scene);
      run.run(STEPS);
      verify(run.snapshot("none").hash === samples.at(-1).hash, "Dam break: the wasm and the command end differently.");
      run.free();
    },
  };
}

export async function damBreak() {
  const engine = await loadEngine();
  const peers = [];
  const [tuned, plain] = [TUNED, {}].map((settings) => prepare(engine, damScene(8192, settings)));
  const tasks = [tuned.natively, tuned.inWasm, plain.natively, () => peers.push(salva())];
  const [native, wasm, byDefault] = race(tasks, { warmUps: 0, rounds: 3 });
  const peer = median(peers.map(({ time }) => time));
  const peerFront = frontOf(peers[0].along);
  for (const { front } of [tuned, plain]) {
    verify(Math.abs(front / peerFront - 1) < 0.15, `Dam break: the fronts are at ${front} and ${peerFront} m.`);
  }

  const beside = (time) => `${(peer / time).toFixed(1)}× (${(time / STEPS).toFixed(0)} ms`;
  const found = ({ squeeze, front }) => `compression ${(100 * squeeze).toFixed(2)}%, front at ${front.toFixed(2)} m`;
  const salvas = `Salva ${(peer / STEPS).toFixed(0)} ms, front at ${peerFront.toFixed(2)} m`;
  return [
    row("Dam break", `${beside(native)}, ${found(tuned)}; ${salvas})`, "10× Salva", peer >= 10 * native),
    row("Dam break, in wasm", `${beside(wasm)})`),
    row("Dam break, at the defaults", `${beside(byDefault)}, ${found(plain)})`, "10× Salva", peer >= 10 * byDefault),
  ];
}
