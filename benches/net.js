// Net: 10,224 stiff springs under implicit Euler at 1/60 s, beside velocity Verlet at its stable step.

import { loadEngine, open, race, row, verify } from "./support.js";

const SIDE = 72;
const GRAVITY = 9.81;
const FRAME = 1 / 60;
const FRAMES = 6;
const MASS = 1 / SIDE ** 2;

/** A square metre of net, of 1 kg, that hangs from its top edge. It starts slack, so it drops and rings. */
function netScene(stiffness, solver) {
  const bodies = [];
  const springs = [];
  for (let index = 0; index < SIDE ** 2; index++) {
    const [across, down] = [index % SIDE, Math.floor(index / SIDE)];
    bodies.push({
      id: `n${index}`,
      mass: MASS,
      fixed: down === 0,
      position: [across / (SIDE - 1), -down / (SIDE - 1), 0],
    });
    const neighbours = [across > 0 && index - 1, down > 0 && index - SIDE].filter((other) => other !== false);
    springs.push(...neighbours.map((other) => ({ between: [`n${other}`, `n${index}`], stiffness })));
  }
  // A push on one side makes every thread differ.
  const forces = [{ type: "formula", force: [`${0.05 * MASS * GRAVITY} * x`, 0, 0] }];
  return { gravity: [0, -GRAVITY, 0], solver, bodies, springs, forces };
}

export async function net() {
  const engine = await loadEngine();
  return [1e4, 1e7].map((stiffness) => {
    const probe = open(engine, netScene(stiffness, { dt: FRAME }));
    const parts = Math.ceil(FRAME / (0.9 * probe.stableStep()));
    probe.free();
    const implicit = open(engine, netScene(stiffness, { integrator: "implicit-euler", dt: FRAME }));
    const verlet = open(engine, netScene(stiffness, { dt: FRAME / parts }));
    const [implicitTime, verletTime] = race([() => implicit.run(1), () => verlet.run(parts)], {
      warmUps: 1,
      rounds: FRAMES - 1,
    });

    const [first, second] = [implicit, verlet].map((run) => run.snapshot("all"));
    const apart = Math.max(
      ...first.bodies.map(({ position }, i) =>
        Math.hypot(...position.map((at, axis) => at - second.bodies[i].position[axis])),
      ),
    );
    // Verlet oscillates about the sag that implicit Euler settles at, and n first-order steps overshoot the swing by
    // 1/n.
    const sag = (MASS * GRAVITY * SIDE ** 2) / 2 / stiffness;
    const swing = (0.025 * GRAVITY * (FRAMES * FRAME) ** 2) / 2;
    verify(first.steps === FRAMES && apart < 1.5 * (sag + swing / FRAMES), `Net: the two runs are ${apart} m apart.`);
    for (const run of [implicit, verlet]) run.free();
    const cost = (time, { force_evaluations }) =>
      `${time.toFixed(0)} ms and ${Math.round(force_evaluations / FRAMES)} evaluations`;
    const measured = `${(verletTime / implicitTime).toFixed(2)}× (${cost(implicitTime, first)} a frame, against ${cost(verletTime, second)}; within ${(1000 * apart).toFixed(2)} mm)`;
    return row(`Net, ${stiffness.toExponential()} N/m: implicit Euler beside velocity Verlet`, measured);
  });
}
